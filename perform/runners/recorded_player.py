"""``render --in``: a recording stands in for the performer, on a clock that does not wait."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from operator import attrgetter

from perform.derive.derivation import Derivation
from perform.derive.library import STAGE_TASTE
from perform.derive.passages import BARS_OF_AN_ENDLESS_PIECE, cut_at
from perform.derive.players.learned import Question
from perform.derive.timeline import Heard, HeldChord, Move, Timeline
from perform.errors import PerformError
from perform.files.read.music import Music, read
from perform.language.knobs import edition
from perform.models.taste.taste import Taste
from perform.music.bars import BarGrid
from perform.music.beat import Ticks, float_beats, nearest_tick
from perform.music.general_midi import DRUM_CHANNEL
from perform.music.harmony import HarmonySpan
from perform.music.notes import (
    DRUM_VOICE,
    Figure,
    FigureNote,
    NoteEvent,
    Passage,
    Role,
    Voice,
    drums_of,
    events_of,
)
from perform.music.work import Work
from perform.piece.actions import ANSWER_SETTINGS, driven, is_own_setting
from perform.piece.guests import continuator_of, with_guests
from perform.piece.patch_check import ANSWER
from perform.piece.piece import Piece
from perform.runners import continuator_jobs as jobs
from perform.runners.band_harmony import BandHarmony
from perform.runners.continuator import ContinuatorRunner
from perform.runners.followed_tempo import FollowedTempo, from_first_note
from perform.runners.grammar_models import GrammarModels
from perform.runners.held_chord import HeldChordReader
from perform.runners.player_clock import DEFAULT_INERTIA
from perform.runners.turn_taking import TurnTaking

_STEP_SECONDS = 0.05
_SECONDS_BETWEEN_WORKS = 3.0
_TAIL_SECONDS = 30.0  # for the last phrase to end, and its turn to be answered
_BARS_PAST_THE_END = 16  # in which the player may still cut an answer short
_MOST_HOURS = 12

_IN_ORDER = attrgetter("start", "voice", "pitch", "length", "velocity")


def _messages_of(works: Sequence[Work], tempo: float) -> list[tuple[float, bytes]]:
    """Return the MIDI messages of some works, each with its time in seconds.

    A recording keeps its own time, and a score is played at `tempo`. Works follow on.
    """
    messages: list[tuple[float, bytes]] = []
    for work in works:
        start = messages[-1][0] + _SECONDS_BETWEEN_WORKS if messages else 0.0
        pace = float(work.tempo) / tempo if work.recording is None else 1.0
        messages += [(start + time * pace, message) for time, message in work.messages()]
    return messages


class RecordedPlayer:
    """A recording that takes the place of a live player. It is a `TurnTakingHost`.

    It plays the recording to a derivation, which leaves a timeline and the continuator's notes.
    """

    lead = 0.0  # there is no port to reach

    def __init__(
        self,
        piece: Piece,
        seed: int,
        moves: list[Move],
        own: dict[str, float],
        performer: Music,
        runner: GrammarModels,
    ) -> None:
        reading = read(performer)
        self.files, self.warnings = reading.files, reading.warnings
        self.seed, self.tempo = seed, own.get("tempo", float(piece.heading.tempo))
        self._pace = self.tempo / float(piece.heading.tempo)
        settings = continuator_of(piece)
        voice = settings.voice or ANSWER
        self.heading = piece.heading if settings.mode == "off" else with_guests(piece, voice)
        self.bars = BarGrid.played(self.heading)
        self.timeline = Timeline([*moves], open=True)
        self._piece, self._continuator = piece, ContinuatorRunner()
        names = [each.name for each in self.heading.voices]
        self._answer_voice = names.index(voice) if voice in names else 0
        self._answers: list[NoteEvent] = []
        self._positions: dict[str, int] = {}
        self._time = self._beat = 0.0
        self._turns = TurnTaking(self, self._work)
        self._turns.configure(settings)
        if isinstance(taste := piece.library.tastes.get(STAGE_TASTE), Taste):
            self._turns.taste = taste
        for name in ANSWER_SETTINGS:
            setattr(self._turns, name, own.get(f"answer.{name}", getattr(self._turns, name)))
        self._hand = HeldChordReader(self, self._hold_chord)
        self._hand.configure(piece)
        self._harmony = BandHarmony(piece, seed, self.timeline, runner=runner)
        self._derivation = Derivation(
            piece.grammar,
            seed,
            self.timeline,
            library=piece.library,
            models=self._turns,
            runner=runner,
        )
        self._messages = _messages_of(reading.works, self.tempo)
        self.followed: FollowedTempo | None = None
        self.skipped_seconds = 0.0  # of the recording, before a band that follows has started
        if piece.patch.clock_source == "player":
            self._messages, self.skipped_seconds = from_first_note(self._messages)
            inertia = own.get("clock.inertia", DEFAULT_INERTIA)
            self.followed = FollowedTempo(piece.heading, self.tempo, inertia)

    def perform(self, bars: int | None, is_endless: bool) -> Timeline:
        """Play the recording, and return the timeline of phrases heard and knobs moved.

        Only as much of the recording is played as the render can hold.
        """
        last = self._messages[-1][0] if self._messages else 0.0
        if bars is None and is_endless:
            bars = BARS_OF_AN_ENDLESS_PIECE + _BARS_PAST_THE_END
        end = bars and self.bars.barline(bars)
        needed = min(last, float_beats(end) * 60 / self.tempo) if end else last
        if needed > _MOST_HOURS * 3600:
            raise PerformError(
                f"music that stands in for a player is followed for up to {_MOST_HOURS} hours, "
                f"and this lasts {last / 3600:,.1f}: take the opening with --bars"
            )
        messages = self._messages[::-1]
        while self._time < last + _TAIL_SECONDS and not (end and self._derivation.frontier >= end):
            upcoming = messages[-1][0] if messages else float("inf")
            if self.followed:
                upcoming = min(upcoming, self.followed.clock.deadline())
            deadline = min(self._hand.deadline, self._turns.deadline(self._time))
            time = min(upcoming, self._time + _STEP_SECONDS, deadline)
            self._move_to(max(time, self._time), end)
            self._hand.poll(self._time)
            self._turns.poll(self._time)
            while messages and messages[-1][0] <= self._time:
                message = messages.pop()
                if self.followed:
                    self.followed.clock.hear(*message)
                if self._hand.hear(*message):
                    self._turns.hear(*message)
            self._turn_knobs()
            if (ended := self._derivation.end) is not None:
                latest = ended + self.bars.span(ended, _BARS_PAST_THE_END)
                if self._beat > float_beats(latest):
                    break
        self.timeline.open = False
        if end:
            self._answers = next(cut_at([Passage(self._answers, (), end)], end)).notes
        return self.timeline

    def _move_to(self, time: float, end: Ticks | None) -> None:
        beat = self.beat_at(time)
        until = nearest_tick(beat)
        changes = self._derivation.advance(min(until, end or until)).changes
        self._time, self._beat = time, beat
        if self.followed:
            self._beat, self.tempo = self.followed.move_to(time, changes), self.followed.tempo
        elif tempos := [each.value for each in changes if each.kind == "tempo"]:
            self.tempo = float(tempos[-1]) * self._pace

    def _turn_knobs(self) -> None:
        grammar, measures = self._piece.grammar, self._turns.listener.levels(self._time)
        for target, value in driven(grammar, self._piece.patch.controls, measures, self._positions):
            if not is_own_setting(grammar, target):
                move = Move(self._derivation.frontier, target, value, edition(grammar, target))
                self.timeline.events.append(move)
            elif self.followed and target == "clock.inertia":
                self.followed.clock.inertia = float(value)

    def _work(self, job: jobs.ContinuatorJob) -> None:
        result = self._continuator.work(job)
        if isinstance(result, jobs.Answered):
            self._turns.receive(result)
        elif result.failed:
            raise PerformError(result.news)

    def beat_at(self, time: float) -> float:
        """Return the beat at `time`, in seconds, if the present tempo holds."""
        return self._beat + (time - self._time) * self.tempo / 60

    def harmony(self, start: Ticks, end: Ticks) -> Sequence[HarmonySpan]:
        """Return the band's keys and chords."""
        return self._harmony.spans(nearest_tick(self._beat), start, end)

    def band_roles(self, at: Ticks) -> set[Role]:
        """Return the roles that the band covers."""
        return self._harmony.roles(at)

    def heard(self, figure: Figure, began: Ticks) -> None:
        """Put a phrase of the player's on the timeline, for the grammar to use."""
        self.timeline.events.append(Heard(self._derivation.frontier, figure, began))

    def sound(self, notes: Sequence[FigureNote], start: Ticks, swings: bool) -> None:
        """Keep the continuator's notes for `with_answers`."""
        if notes:
            voice = self._voice_of(notes[0].is_drum)
            self._answers += events_of(notes, ANSWER, voice, start)

    def _voice_of(self, is_drums: bool) -> int:
        """Return the index of the answers' voice. Their drums get one when they first need it."""
        voices, index = self.heading.voices, self._answer_voice
        name, channel, _ = voices[index]
        if not is_drums or channel == DRUM_CHANNEL or name == DRUM_VOICE:
            return index
        if (kit := Voice(drums_of(name), DRUM_CHANNEL)) not in voices:
            self.heading = replace(self.heading, voices=(*voices, kit))
        return self.heading.voices.index(kit)

    def stop_answer(self, start: Ticks | None = None) -> None:
        """Cut the continuator's notes off at the present beat, or drop those from `start` on."""
        if start is not None:
            self._answers = [note for note in self._answers if note.start < start]
            return
        now = nearest_tick(self._beat)
        self._answers = next(cut_at([Passage(self._answers, (), now)], now)).notes

    def _hold_chord(self, chord: HeldChord) -> None:
        self.timeline.events.append(chord)
        if chord.restrikes_at is not None:
            self._turns.follow_harmony(self._time)

    def answer(self, question: Question, at: Ticks) -> Figure | None:
        """Return the reply for an `answer` that the grammar reaches after the recording is over."""
        return self._turns.answer(question, at)

    def with_answers(self, passages: Iterable[Passage]) -> Iterator[Passage]:
        """Yield the passages with the continuator's notes merged in."""
        waiting = sorted(self._answers, reverse=True)
        for passage in passages:
            due = []
            while waiting and waiting[-1].start < passage.end:
                due.append(waiting.pop())
            yield passage._replace(events=sorted([*passage.notes, *due], key=_IN_ORDER))
