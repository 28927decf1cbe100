"""Decides when the continuator listens, when it answers, and when it gives way to the player.

It reads no clock and opens no port, so the stage and ``render --in`` share it.
"""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import count
from math import ceil, inf
from typing import Literal, Protocol

from perform.derive.chance import salt_of
from perform.derive.players.learned import Question
from perform.files.learned.taste import taste_fields
from perform.files.patch.schema import ContinuatorPatch, Mode
from perform.models.analysis.grid import on_grid
from perform.models.analysis.listener import Listener
from perform.models.taste.taste import Taste
from perform.music.bars import BarGrid
from perform.music.beat import (
    TICKS_PER_BEAT,
    Exact,
    Ticks,
    exact,
    float_beats,
    nearest_tick,
    to_beats,
    to_ticks,
)
from perform.music.general_midi import NOTE_ON
from perform.music.key import MusicalKey
from perform.music.notes import Figure, FigureNote, Heading, LearnedPhrase, Phrase
from perform.runners import continuator_jobs as jobs

_DEFAULT_DARING, _DEFAULT_LENGTH = 0.3, 1.0
_ANSWER_SECONDS = 0.06  # allowed for the model to make an answer
_GRACE_SECONDS = 0.15  # a turn's last note may come this late without taking our turn away
_MOST_PREPARED = 8
_RECENT_PHRASES = 8
_LONGEST_ANSWER = 64  # beats


class TurnTakingHost(Protocol):
    """What `TurnTaking` needs of a performance. Times are seconds, and beats are the piece's."""

    @property
    def heading(self) -> Heading:
        """The title, voices, key and meter of the piece that is playing."""

    @property
    def seed(self) -> int:
        """The piece's seed, from which each answer's seed is made."""

    @property
    def bars(self) -> BarGrid:
        """Where the barlines are."""

    @property
    def tempo(self) -> float:
        """The beats a minute now."""

    @property
    def lead(self) -> float:
        """The seconds that a note needs to reach its port."""

    def beat_at(self, time: float) -> float:
        """Return the beat at `time`."""

    def heard(self, figure: Figure, began: Ticks) -> None:
        """Accept a finished phrase of the player's, counted from the barline `began`."""

    def sound(self, notes: Sequence[FigureNote], start: Ticks, swings: bool) -> None:
        """Play the continuator's notes from `start`, with the piece's swing if `swings`."""

    def stop_answer(self) -> None:
        """Stop the continuator's notes, sounding and to come."""


def _timed_from(zero: float, phrase: Phrase) -> Phrase:
    return Phrase(tuple(note._replace(start=note.start - zero) for note in phrase.notes))


class TurnTaking:
    """The turns of a player and the continuator.

    `ask` takes a job to the model, whose result must come back through `receive`.
    """

    def __init__(self, host: TurnTakingHost, ask: Callable[[jobs.ContinuatorJob], object]) -> None:
        self.listener = Listener()
        self.settings = ContinuatorPatch()
        self.daring, self.length = _DEFAULT_DARING, _DEFAULT_LENGTH
        self.taste = Taste()
        self.phrases = 0
        self._host, self._ask = host, ask
        self._recent: deque[Phrase] = deque(maxlen=_RECENT_PHRASES)
        self._tickets = count()
        self._now = 0.0
        self._awaited: dict[int, Callable[[tuple[FigureNote, ...]], None]] = {}
        self._prepared: dict[Question, Figure | None] = {}  # None while it is being made
        self._generation = 0  # what was asked for in an earlier one is no longer wanted
        self._answering_until = -inf
        self._next_entry: float | None = None  # in `trade` and `accompany`, a beat
        self._our_turn = -inf

    def configure(self, settings: ContinuatorPatch) -> None:
        """Apply a patch's settings, and have the model load any style that they name."""
        if settings.mode != self.settings.mode:
            self.give_way()
        self.settings = settings
        self.daring = _DEFAULT_DARING if settings.daring is None else settings.daring
        self.length = settings.length or _DEFAULT_LENGTH
        if settings.style:
            self._ask(jobs.LoadStyle(str(settings.style)))

    def set_mode(self, mode: Mode) -> None:
        """Change the mode, stopping any answer that is under way."""
        self.give_way()
        self.settings = replace(self.settings, mode=mode)

    def state(self, now: float) -> Literal["listening", "answering", "waiting"]:
        """Return what the continuator is doing, for the screens to show."""
        if self._host.beat_at(now) < self._answering_until:
            return "answering"
        return "listening" if self.listener.playing else "waiting"

    def give_way(self) -> None:
        """Stop answering, and drop what was planned."""
        self._generation += 1
        self._next_entry, self._our_turn = None, -inf
        if self._answering_until > -inf:
            self._answering_until = -inf
            self._host.stop_answer()

    def hear(self, time: float, message: bytes) -> None:
        """Take in one MIDI message from the player. A new note may stop an answer or plan one."""
        self._now = max(self._now, time)
        self._end(self.listener.hear(time, message))
        if message[0] & 0xF0 != NOTE_ON or not message[2]:
            return
        beat, mode = self._host.beat_at(time), self.settings.mode
        is_late = self._host.beat_at(time - _GRACE_SECONDS) < self._our_turn
        if mode == "answer":
            self.give_way()
        elif mode == "accompany" and self._next_entry is None:
            self._next_entry = ceil(self._soonest(time))
        elif mode == "trade" and self._next_entry is None and not is_late:
            self.give_way()
            bars = self._host.bars
            pickup = min(1, float_beats(bars.bar_at_beat(beat).length) / 4)
            turn = bars.bar_at_beat(beat + pickup).number  # a pickup counts as the next bar
            self._next_entry = float_beats(bars.barline(turn + self.settings.bars))

    def end_phrase(self, now: float) -> None:
        """End the player's phrase now, as a footswitch does. With none under way, answer again."""
        self._now = now
        phrase = self.listener.end_phrase(now)
        if phrase is None and self.phrases and self.settings.mode == "answer":
            self.give_way()
            self._answer(Phrase(()))
        self._end(phrase)

    def forget(self) -> None:
        """Unlearn the last phrase, and stop any answer."""
        self.give_way()
        self._ask(jobs.Forget())
        if self._recent:
            self._recent.pop()
        self._prepare_again()

    def just_played(self, now: float) -> tuple[Phrase, ...]:
        """Return the last few phrases and the unfinished one, each timed from a barline."""
        so_far = self.listener.so_far(now)
        unfinished = [_timed_from(self._barline(so_far), so_far)] if so_far.notes else []
        return *self._recent, *unfinished

    def _barline(self, phrase: Phrase) -> float:
        """The time of the barline before a phrase."""
        host, first = self._host, phrase.notes[0].start
        beat = host.beat_at(first)
        return first - (beat - float_beats(host.bars.bar_at_beat(beat).start)) * 60 / host.tempo

    def recall(self, phrases: Sequence[LearnedPhrase]) -> None:
        """Go on as if these had just been played. The model must have been taught them."""
        self.phrases += len(phrases)
        for phrase, barline, _ in phrases[-_RECENT_PHRASES:]:
            self._recent.append(_timed_from(barline, phrase))
        if phrases:
            (phrase, barline, tempo), bar = phrases[-1], to_beats(self._host.bars.bar(0).length)
            notes, length = on_grid(phrase, lambda time: (time - barline) * tempo / 60, bar)
            self._host.heard(Figure(tuple(FigureNote(*note) for note in notes), length), 0)

    def ask_again(self) -> None:
        """Ask again for the prepared replies, after the model's process has been replaced."""
        self._awaited.clear()
        self._prepare_again()

    def finish(self, now: float) -> None:
        """Learn the phrase that is under way, and give no answer: the performance is over."""
        if phrase := self.listener.end_phrase(now):
            self._ask(jobs.Learn(phrase, self._barline(phrase)))

    def deadline(self, now: float) -> float:
        """Return the time when `poll` is next needed, or infinity."""
        ends = self.listener.deadline
        entry = inf
        if self._next_entry is not None:
            entry = now + (self._next_entry - self._soonest(now)) * 60 / self._host.tempo
        return min(entry, inf if ends is None else ends)

    def poll(self, now: float) -> None:
        """End a phrase that has fallen silent, and ask for an answer whose turn has come."""
        self._now = now
        self._end(self.listener.poll(now))
        if self._next_entry is None or self._soonest(now) < self._next_entry - 1e-6:
            return
        entry, so_far = self._next_entry, self.listener.so_far(now)
        start = nearest_tick(entry)
        if self.settings.mode == "trade":
            self._next_entry, self._our_turn = None, entry
            beats = exact(to_beats(self._host.bars.span(start, self.settings.bars)))
            self._play_at(start, "beats", beats=beats, so_far=so_far)
        elif self.listener.playing:
            self._next_entry = max(entry + 1, ceil(self._host.beat_at(now)))
            self._play_at(start, "accompany", beats=1, held=self.listener.held, so_far=so_far)
        else:
            self._next_entry = None

    def receive(self, answered: jobs.Answered) -> None:
        """Take the model's answer to an earlier job."""
        if then := self._awaited.pop(answered.ticket, None):
            then(answered.notes)

    def answer(self, question: Question, at: Ticks) -> Figure | None:
        """Return the reply for an `answer` in the grammar, or `None` if it is not ready yet.

        One is kept prepared for each that is met.
        """
        rest = Figure((), question.beats)
        if at < (self._host.beat_at(self._now) - 1e-6) * TICKS_PER_BEAT:
            return rest
        if question not in self._prepared:
            if len(self._prepared) >= _MOST_PREPARED:
                del self._prepared[next(iter(self._prepared))]
            self._prepare(question)
        ready = self._prepared[question] if self.phrases else rest
        if ready is not None and self.phrases:
            self._prepare(question)
        return ready

    def _prepare(self, question: Question) -> None:
        self._prepared[question], phrases = None, self.phrases

        def keep(notes: tuple[FigureNote, ...]) -> None:
            if phrases == self.phrases and question in self._prepared:
                self._prepared[question] = Figure(notes, question.beats)

        if phrases:
            beats, key, chords = question
            self._request(keep, "beats", key, beats=beats, chords=chords)

    def _prepare_again(self) -> None:
        for question in self._prepared:
            self._prepare(question)

    def _soonest(self, now: float) -> float:
        """The first beat at which a note can sound that is asked for now."""
        ahead = (self._host.lead + _ANSWER_SECONDS) * self._host.tempo / 60
        return self._host.beat_at(now) + ahead

    def _end(self, phrase: Phrase | None) -> None:
        """Learn a phrase that has ended, answer it if that is the mode, and tell the host."""
        if phrase is None:
            return
        self.phrases += 1
        self._recent.append(_timed_from(barline := self._barline(phrase), phrase))
        self._ask(jobs.Learn(phrase, barline))
        if self.settings.mode == "answer":
            self._answer(phrase)
        self._prepare_again()
        host = self._host
        beat = host.beat_at(phrase.notes[0].start)
        start, meter, _ = host.bars.bar_at_beat(beat).section
        origin, bar = float_beats(start), to_beats(meter.bar)
        notes, length = on_grid(phrase, lambda time: host.beat_at(time) - origin, bar)
        figure = Figure(tuple(FigureNote(*note) for note in notes), length)
        # The first note was moved to the grid, so its barline is only the nearest one.
        host.heard(figure, host.bars.bar_at_beat(beat - notes[0].beat + bar / 2).start)

    def _answer(self, phrase: Phrase) -> None:
        if not self.settings.on_beat:
            self._play_at(None, "free")
            return
        notes = phrase.notes
        seconds = max(note.start + note.length for note in notes) - notes[0].start if notes else 2
        beats = min(_LONGEST_ANSWER, max(2, round(seconds * self._host.tempo / 60 * self.length)))
        self._play_at(to_ticks(ceil(self._soonest(self._now))), "beats", beats=beats)

    def _play_at(self, start: Ticks | None, way: jobs.AnswerKind, **details: object) -> None:
        """Ask for an answer, and play it when it comes.

        With no `start`, it sounds as soon as it comes.
        """
        generation, host = self._generation, self._host

        def play(notes: tuple[FigureNote, ...]) -> None:
            if generation != self._generation or not notes:
                return
            begins = nearest_tick(host.beat_at(self._now + host.lead)) if start is None else start
            length: Exact = max(note.beat + note.length for note in notes)
            self._answering_until = float_beats(begins) + length
            host.sound(notes, begins, swings=start is not None)

        key = host.heading.key if self.settings.in_key else None
        self._request(play, way, key, **details)

    def _request(
        self,
        then: Callable[[tuple[FigureNote, ...]], None],
        way: jobs.AnswerKind,
        key: MusicalKey | None,
        **details: object,
    ) -> None:
        ticket = next(self._tickets)
        self._awaited[ticket] = then
        seed = salt_of(self._host.seed, ticket)
        ask = jobs.AskForAnswer(
            ticket, way, seed, self._host.tempo, self.daring, self.length, self.settings.fade
        )
        if key:
            ask = ask._replace(key=(key.tonic, key.scale))
        if self.taste != Taste():
            ask = ask._replace(taste=taste_fields(self.taste))
        self._ask(ask._replace(**details))  # type: ignore[arg-type]
