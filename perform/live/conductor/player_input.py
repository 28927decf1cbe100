"""The player's input: logs their notes in the take, and runs the continuator that answers them."""

from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from math import inf
from pathlib import Path

from perform.derive.timeline import HeldChord
from perform.errors import PerformError
from perform.files.patch.schema import ContinuatorPatch, Mode
from perform.files.take.folder import dated
from perform.files.take.state import phrase_row
from perform.language.syntax import HELD
from perform.live.conductor.clock import ConductorClock
from perform.live.conductor.handover import Version
from perform.live.conductor.playback import Playback
from perform.live.conductor.services import Services
from perform.live.conductor.take_log import TakeLog
from perform.live.conductor.wiring import PARTNER, PARTNER_DRUMS
from perform.live.ipc.pipe import PipeClosedError
from perform.live.ipc.worker import Worker
from perform.live.messages import PartnerState, Sounded, Sounds
from perform.live.port import protocol
from perform.live.recording.player_rows import PlayerRows
from perform.models.taste.taste import Taste
from perform.music.bars import BarGrid
from perform.music.beat import Ticks, nearest_tick
from perform.music.chord import chord_symbol
from perform.music.harmony import HarmonySpan
from perform.music.notes import (
    STRAIGHT,
    Figure,
    FigureNote,
    Heading,
    LearnedPhrase,
    Passage,
    Role,
    drums_of,
    events_of,
)
from perform.piece.actions import ANSWER_SETTINGS
from perform.piece.guests import continuator_of
from perform.piece.patch_check import ANSWER
from perform.runners import continuator_jobs as jobs
from perform.runners.band_harmony import BandHarmony
from perform.runners.held_chord import HeldChordReader
from perform.runners.turn_taking import TurnTaking


class PlayerInput:
    """The player's notes and the continuator's worker. It is the host of its `partner`."""

    def __init__(
        self, clock: ConductorClock, services: Services, log: TakeLog, playback: Playback
    ) -> None:
        self._clock, self._services, self._log, self._playback = clock, services, log, playback
        self.partner = TurnTaking(self, self._ask)
        playback.take_answers_from(self.partner)
        self._hand = HeldChordReader(self, self._hold_chord)
        self._harmony: tuple[Version, BandHarmony] | None = None
        self._has_played = self._knows_harmony = False
        self.is_catching_up = False
        """Whether the scout has yet to reach the present, so that the next tick should be soon."""
        self._rows = PlayerRows(log.add, self._show)
        self._notes_learned = 0
        self.styles = dict.fromkeys(log.journal.checkpoint.styles)
        self.phrased_until = -inf
        self._worker = Worker(services.start_continuator, self._first_jobs)
        self._settings: ContinuatorPatch | None = None
        self._given = self._answer_settings()
        self._lessons: list[jobs.Learn] = []
        self._unanswered: deque[jobs.ContinuatorJob] = deque()  # each job has one result, in order

    @property
    def heading(self) -> Heading:
        """The heading of the piece that is playing."""
        return self._playback.heading

    @property
    def seed(self) -> int:
        """The seed that is playing."""
        return self._playback.version.seed

    @property
    def bars(self) -> BarGrid:
        """The barlines of the text that is playing."""
        return self._playback.bars

    @property
    def tempo(self) -> float:
        """The beats a minute."""
        return self._playback.tempo

    @property
    def lead(self) -> float:
        """The seconds that a note needs to reach its port, with a small margin."""
        return self._playback.lead + 0.005

    def beat_at(self, time: float) -> float:
        """Return the beat at `time`, even before the map's own: a phrase may have begun then."""
        since, beat, tempo, running = self._playback.beats
        return beat + (time - since) * tempo / 60 if running else beat

    def harmony(self, start: Ticks, end: Ticks) -> Sequence[HarmonySpan]:
        """Return the band's keys and chords, as far as the scout can see them in time."""
        return self._band_harmony().spans(self._tick, start, end)

    def band_roles(self, at: Ticks) -> set[Role]:
        """Return the roles that the band covers."""
        return self._band_harmony().roles(at)

    @property
    def _tick(self) -> Ticks:
        return nearest_tick(self._playback.beat)

    def _band_harmony(self) -> BandHarmony:
        version, reading = self._playback.version, self._services.reading
        if self._harmony is None or self._harmony[0] is not version:
            made = version.piece, version.seed, version.timeline, version.start
            build = partial(reading.run, failed=self._services.warn)
            self._harmony = version, BandHarmony(*made, self._playback.model_client, build)
        return self._harmony[1]

    def follow_band(self) -> None:
        """Keep the scout up with the music, if the continuator or a screen may ask it."""
        playback = self._playback
        has_player = self._has_played or playback.wiring.order.inputs
        mode, on_beat = self.partner.settings.mode, self.partner.settings.on_beat
        answers = has_player and mode != "off" and (mode != "answer" or on_beat)
        self._knows_harmony = bool(
            answers or (playback.plan.watched and playback.grammar.has_changes)
        )
        self.is_catching_up = self._knows_harmony and self._band_harmony().keep_up(self._tick)
        if self._knows_harmony and self._band_harmony().take_news():
            self.partner.follow_harmony(self._clock.now)

    def chord(self) -> str:
        """Return the symbol of the band's chord now, for a screen. It is empty if not known."""
        playback = self._playback
        if HELD in playback.grammar.played and not playback.grammar.has_changes:
            return playback.knobs.held_chord or self.heading.key.tonic_chord
        if not self._knows_harmony:
            return ""
        _, key, chord = self.harmony(now := self._tick, now + 1)[0]
        return (
            chord_symbol(key.written(key.spell(chord.root, key.signature()[0] <= 0)), chord.tones)
            if key and chord
            else ""
        )

    def heard(self, figure: Figure, began: Ticks) -> None:
        """Give the player's last phrase to the grammar, as `$heard`."""
        self._playback.knobs.heard(figure, began)

    def sound(self, notes: Sequence[FigureNote], start: Ticks, swings: bool) -> None:
        """Queue the continuator's notes from `start`, unless the transport stands still."""
        if notes and self._playback.is_running:
            swing = self.heading.swing if swings else STRAIGHT
            passage = Passage(events_of(notes, ANSWER, start=start), (), start, swing)
            voice, sent_as = self._playback.wiring.answers_in, PARTNER
            if notes[0].is_drum:
                voice, sent_as = drums_of(voice), PARTNER_DRUMS
            self._playback.sender.queue(passage, [voice], sent_as=sent_as)

    def stop_answer(self, start: Ticks | None = None) -> None:
        """Cancel the continuator's notes, sounding and to come; or only those from `start` on."""
        # Not by `start`, which swing moves: all that the port has yet to send is to be replaced.
        beat = -1e9 if start is None else self.beat_at(self._clock.now + self.lead)
        self._playback.order(protocol.Cancel(beat, (PARTNER, PARTNER_DRUMS), cut=start is None))
        for voice in (PARTNER, PARTNER_DRUMS):
            self._playback.sender.drop_coming(voice)

    def _hold_chord(self, chord: HeldChord) -> None:
        self._playback.hold_chord(chord)
        if chord.restrikes_at is not None:
            self.partner.follow_harmony(self._clock.now)

    def follow_piece(self) -> None:
        """Take up what the patch says of the continuator, if that is new."""
        plan, settings = self._playback.plan, continuator_of(self._playback.piece)
        style = Path(plan.style) if plan.style else settings.style
        settings = replace(settings, mode=plan.mode or settings.mode, style=style)
        if settings != self._settings:
            self._settings = settings
            self.partner.configure(settings)
            self._given = self._answer_settings()
        self._hand.configure(
            self._playback.piece, keeps_chord=bool(self._playback.knobs.held_chord)
        )
        if self._playback.wiring.order.inputs:
            self._worker.start()  # so that it is ready for the first phrase

    def answer_setting(self, name: str) -> float:
        """Return one of `ANSWER_SETTINGS`."""
        return float(getattr(self.partner, name))

    def set_answer_setting(self, name: str, value: float) -> None:
        """Set one of them, for the answers to come."""
        setattr(self.partner, name, value)

    def changed_answer_setting(self, name: str) -> float | None:
        """Return one of them, or None if it is the patch's."""
        return None if (value := self.answer_setting(name)) == self._given.get(name) else value

    def _answer_settings(self) -> dict[str, float]:
        return {name: self.answer_setting(name) for name in ANSWER_SETTINGS}

    def changed_mode(self) -> Mode | None:
        """Return the continuator's mode, or None if it is the patch's."""
        mode = self.partner.settings.mode
        return None if mode == continuator_of(self._playback.piece).mode else mode

    def set_taste(self, taste: Taste) -> None:
        """Have `taste` choose among the continuator's answers."""
        self.partner.taste = taste

    def levels(self, now: float) -> Sequence[float]:
        """Return the player's density, loudness and register, each from 0 to 1."""
        return self.partner.listener.levels(now)

    def state(self) -> PartnerState:
        """Describe the continuator for a screen."""
        partner = self.partner
        doing = partner.state(self._clock.now)
        turn, beat = partner.whose_turn(self._clock.now), self.beat_at(self._clock.now)
        ends = turn and (turn.who, round(beat + turn.beats_left, 6))
        mode, role = partner.settings.mode, partner.role
        playing = (role or "", not partner.settings.role) if mode == "accompany" else ("", True)
        return PartnerState(mode, doing, partner.phrases, self._notes_learned, ends, *playing)

    def save_style(self, name: str) -> None:
        """Have the worker write what it has learned, by default to the plan's file or a new one."""
        self._ask(
            jobs.SaveStyle(name or self._playback.plan.save_style or f"{dated('style')}.style")
        )

    def _first_jobs(self) -> deque[jobs.ContinuatorJob]:
        """Return the jobs that teach a new worker all that the last one knew."""
        saves = [job for job in self._unanswered if isinstance(job, jobs.SaveStyle)]
        self._unanswered = deque([*map(jobs.LoadStyle, self.styles), *self._lessons, *saves])
        return self._unanswered

    def _ask(self, job: jobs.ContinuatorJob) -> None:
        self._worker.send(job)
        self._unanswered.append(job)
        match job:
            case jobs.Learn(phrase, barline):
                self._lessons.append(job)
                self.phrased_until = phrase.notes[-1].start
                self._log.add(phrase_row(LearnedPhrase(phrase, barline, self.tempo)))
            case jobs.Forget():
                del self._lessons[-1:]
                self._log.add(["forget"])
            case jobs.ForgetAll():
                for _ in self._lessons:
                    self._log.add(["forget"])
                self._lessons.clear()
            case jobs.LoadStyle(path):
                self.styles[path] = None

    def recall(self, phrases: list[LearnedPhrase]) -> None:
        """Take up the phrases of an earlier performance, which the journal has already."""
        for phrase, barline, _ in phrases:
            self._worker.send(lesson := jobs.Learn(phrase, barline))
            self._unanswered.append(lesson)
            self._lessons.append(lesson)
        self.partner.recall(phrases)

    def deadline(self) -> float:
        """Return the time at which `run` next has something to do."""
        return min(self.partner.deadline(self._clock.now), self._hand.deadline)

    def run(self) -> None:
        """Let the partner take its turn, take in the worker's results, and restart it if dead."""
        self._hand.poll(self._clock.now)
        self.partner.poll(self._clock.now)
        try:
            results = self._worker.poll(self._clock.now)
        except PipeClosedError:
            self._worker.start()
            self.partner.ask_again()
            raise PerformError(
                "the continuator has stopped, and starts again with its memory"
            ) from None
        for result in results:
            self._take(result)

    def _take(self, result: jobs.ContinuatorResult) -> None:
        self._unanswered.popleft()
        if isinstance(result, jobs.Answered):
            self.partner.receive(result)
        else:
            self._tell_news(result)

    def _tell_news(self, result: jobs.ContinuatorStatus) -> None:
        self._notes_learned = result.notes
        if result.news:
            (self._services.warn if result.failed else self._services.tell)(result.news)

    def follow(self, beats: protocol.BeatMap) -> None:
        """Place the player's notes from now on by this map of the beat."""
        self._rows.follow(beats)

    def hear(self, heard: protocol.InputMessage) -> None:
        """Log a message from the player's keyboard, and pass it to the continuator."""
        self._rows.hear(heard, self._playback.wiring.order.thru)
        self._has_played = True
        if self._hand.hear(heard.time, heard.message):
            self.partner.hear(heard.time, heard.message)

    def _show(self, note: Sounded) -> None:
        if self._playback.plan.watched:
            self._services.report(Sounds((note,)))

    def lose_input(self) -> list[tuple[str, int]]:
        """Release the keys that were down when the port process died. Return those it echoed."""
        now = self._clock.now
        echoed = [(voice, pitch) for (_, pitch), voice in self._rows.echoes.items()]
        self._rows.echoes.clear()
        self._rows.release_all(self.beat_at(now), now)
        self._hand.release_all(now)
        self.partner.listener.release_all(now)
        if self.partner.listener.playing:  # the next port process could not vouch for its start
            self.partner.end_phrase(now)
        return echoed

    def end_run(self) -> None:
        """Stop answering, and end the player's held notes in the take."""
        self.partner.give_way()
        self._rows.release_all(self._playback.reached, self._clock.now)

    def finish(self) -> None:
        """Learn the phrase that the player is in the middle of, before leaving."""
        self.partner.finish(self._clock.now)

    def close(self) -> None:
        """Stop the worker, after waiting for a style that is being saved."""
        for result in self._worker.close():
            if isinstance(result, jobs.ContinuatorStatus):
                self._tell_news(result)
