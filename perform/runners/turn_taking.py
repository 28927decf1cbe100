"""The continuator as a partner: when it listens, when it answers, and when it gives way.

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

USUAL_DARING, USUAL_LENGTH = 0.3, 1.0
THINKING_SECONDS = 0.06
_GRACE_SECONDS = 0.15  # a turn's last note may come this late without taking our turn away
_MOST_SPARES = 8
_PHRASES_JOTTED = 8
_LONGEST_ANSWER = 64


class Band(Protocol):
    """The performance that a partner sits in. Times are seconds, and beats are its own."""

    @property
    def heading(self) -> Heading: ...

    @property
    def seed(self) -> int: ...

    @property
    def bars(self) -> BarGrid: ...

    @property
    def tempo(self) -> float: ...

    @property
    def lead(self) -> float:
        """The seconds that a note needs to reach its port."""

    def beat_at(self, time: float) -> float: ...

    def heard(self, figure: Figure, began: Ticks) -> None: ...

    def sound(self, notes: Sequence[FigureNote], start: Ticks, swings: bool) -> None: ...

    def hush(self) -> None:
        """Stop the partner's notes, sounding and to come."""


def _from(zero: float, phrase: Phrase) -> Phrase:
    return Phrase(tuple(note._replace(start=note.start - zero) for note in phrase.notes))


class TurnTaking:
    """`ask` takes a job to the model, whose result must come back through `receive`."""

    def __init__(self, band: Band, ask: Callable[[jobs.ContinuatorJob], object]) -> None:
        self.listener = Listener()
        self.settings = ContinuatorPatch()
        self.daring, self.length = USUAL_DARING, USUAL_LENGTH
        self.taste = Taste()
        self.phrases = 0
        self._band, self._ask = band, ask
        self._lately: deque[Phrase] = deque(maxlen=_PHRASES_JOTTED)
        self._tickets = count()
        self._now = 0.0
        self._awaited: dict[int, Callable[[tuple[FigureNote, ...]], None]] = {}
        self._spares: dict[Question, Figure | None] = {}
        self._era = 0  # what was asked for in an earlier one is no longer wanted
        self._answering_until = -inf
        self._next_entry: float | None = None  # in `trade` and `accompany`, a beat
        self._our_turn = -inf

    def configure(self, settings: ContinuatorPatch) -> None:
        if settings.mode != self.settings.mode:
            self.give_way()
        self.settings = settings
        self.daring = USUAL_DARING if settings.daring is None else settings.daring
        self.length = settings.length or USUAL_LENGTH
        if settings.style:
            self._ask(jobs.LoadStyle(str(settings.style)))

    def set_mode(self, mode: Mode) -> None:
        self.give_way()
        self.settings = replace(self.settings, mode=mode)

    def state(self, now: float) -> Literal["listening", "answering", "waiting"]:
        if self._band.beat_at(now) < self._answering_until:
            return "answering"
        return "listening" if self.listener.playing else "waiting"

    def give_way(self) -> None:
        """Stop answering, and drop what was planned."""
        self._era += 1
        self._next_entry, self._our_turn = None, -inf
        if self._answering_until > -inf:
            self._answering_until = -inf
            self._band.hush()

    def hear(self, time: float, message: bytes) -> None:
        self._now = max(self._now, time)
        self._end(self.listener.hear(time, message))
        if message[0] & 0xF0 != NOTE_ON or not message[2]:
            return
        beat, mode = self._band.beat_at(time), self.settings.mode
        is_straggler = self._band.beat_at(time - _GRACE_SECONDS) < self._our_turn
        if mode == "answer":
            self.give_way()
        elif mode == "accompany" and self._next_entry is None:
            self._next_entry = ceil(self._soonest(time))
        elif mode == "trade" and self._next_entry is None and not is_straggler:
            self.give_way()
            bars = self._band.bars
            pickup = min(1, float_beats(bars.bar_at_beat(beat).length) / 4)
            turn = bars.bar_at_beat(beat + pickup).number  # a pickup counts as the next bar
            self._next_entry = float_beats(bars.barline(turn + self.settings.bars))

    def end_phrase(self, now: float) -> None:
        """What a footswitch does."""
        self._now = now
        phrase = self.listener.end_phrase(now)
        if phrase is None and self.phrases and self.settings.mode == "answer":
            self.give_way()
            self._answer(Phrase(()))
        self._end(phrase)

    def forget(self) -> None:
        self.give_way()
        self._ask(jobs.Forget())
        if self._lately:
            self._lately.pop()
        self._restock()

    def just_played(self, now: float) -> tuple[Phrase, ...]:
        """The last few phrases and the unfinished one, each timed from a barline."""
        so_far = self.listener.so_far(now)
        return *self._lately, *([_from(self._barline(so_far), so_far)] if so_far.notes else [])

    def _barline(self, phrase: Phrase) -> float:
        """The time of the barline before a phrase."""
        band, first = self._band, phrase.notes[0].start
        beat = band.beat_at(first)
        return first - (beat - float_beats(band.bars.bar_at_beat(beat).start)) * 60 / band.tempo

    def recall(self, phrases: Sequence[LearnedPhrase]) -> None:
        """Go on as if these had just been played. The model must have been taught them."""
        self.phrases += len(phrases)
        self._lately += (_from(barline, each) for each, barline, _ in phrases[-_PHRASES_JOTTED:])
        if phrases:
            (phrase, barline, tempo), bar = phrases[-1], to_beats(self._band.bars.bar(0).length)
            notes, length = on_grid(phrase, lambda time: (time - barline) * tempo / 60, bar)
            self._band.heard(Figure(tuple(FigureNote(*note) for note in notes), length), 0)

    def ask_again(self) -> None:
        """The model has been replaced, so what was asked of the old one will not come."""
        self._awaited.clear()
        self._restock()

    def finish(self, now: float) -> None:
        """Learn the phrase that is under way, and give no answer: the performance is over."""
        if phrase := self.listener.end_phrase(now):
            self._ask(jobs.Learn(phrase, self._barline(phrase)))

    def deadline(self, now: float) -> float:
        """When `poll` is next needed."""
        ends = self.listener.deadline
        entry = inf
        if self._next_entry is not None:
            entry = now + (self._next_entry - self._soonest(now)) * 60 / self._band.tempo
        return min(entry, inf if ends is None else ends)

    def poll(self, now: float) -> None:
        self._now = now
        self._end(self.listener.poll(now))
        if self._next_entry is None or self._soonest(now) < self._next_entry - 1e-6:
            return
        entry, so_far = self._next_entry, self.listener.so_far(now)
        start = nearest_tick(entry)
        if self.settings.mode == "trade":
            self._next_entry, self._our_turn = None, entry
            beats = exact(to_beats(self._band.bars.span(start, self.settings.bars)))
            self._play_at(start, "beats", beats=beats, so_far=so_far)
        elif self.listener.playing:
            self._next_entry = max(entry + 1, ceil(self._band.beat_at(now)))
            self._play_at(start, "accompany", beats=1, held=self.listener.held, so_far=so_far)
        else:
            self._next_entry = None

    def receive(self, answered: jobs.Answered) -> None:
        if then := self._awaited.pop(answered.ticket, None):
            then(answered.notes)

    def answer(self, question: Question, at: Ticks) -> Figure | None:
        """The reply for an `answer` in the grammar. One is kept ready for each that is met."""
        rest = Figure((), question.beats)
        if at < (self._band.beat_at(self._now) - 1e-6) * TICKS_PER_BEAT:
            return rest
        if question not in self._spares:
            if len(self._spares) >= _MOST_SPARES:
                del self._spares[next(iter(self._spares))]
            self._stock(question)
        ready = self._spares[question] if self.phrases else rest
        if ready is not None and self.phrases:
            self._stock(question)
        return ready

    def _stock(self, question: Question) -> None:
        self._spares[question], phrases = None, self.phrases

        def keep(notes: tuple[FigureNote, ...]) -> None:
            if phrases == self.phrases and question in self._spares:
                self._spares[question] = Figure(notes, question.beats)

        if phrases:
            beats, key, chords = question
            self._request(keep, "beats", key, beats=beats, chords=chords)

    def _restock(self) -> None:
        for question in self._spares:
            self._stock(question)

    def _soonest(self, now: float) -> float:
        """The first beat at which a note can sound that is asked for now."""
        ahead = (self._band.lead + THINKING_SECONDS) * self._band.tempo / 60
        return self._band.beat_at(now) + ahead

    def _end(self, phrase: Phrase | None) -> None:
        if phrase is None:
            return
        self.phrases += 1
        self._lately.append(_from(barline := self._barline(phrase), phrase))
        self._ask(jobs.Learn(phrase, barline))
        if self.settings.mode == "answer":
            self._answer(phrase)
        self._restock()
        band = self._band
        beat = band.beat_at(phrase.notes[0].start)
        start, meter, _ = band.bars.bar_at_beat(beat).section
        origin, bar = float_beats(start), to_beats(meter.bar)
        notes, length = on_grid(phrase, lambda time: band.beat_at(time) - origin, bar)
        figure = Figure(tuple(FigureNote(*note) for note in notes), length)
        # The first note was moved to the grid, so its barline is only the nearest one.
        band.heard(figure, band.bars.bar_at_beat(beat - notes[0].beat + bar / 2).start)

    def _answer(self, phrase: Phrase) -> None:
        if not self.settings.on_beat:
            self._play_at(None, "free")
            return
        notes = phrase.notes
        seconds = max(note.start + note.length for note in notes) - notes[0].start if notes else 2
        beats = min(_LONGEST_ANSWER, max(2, round(seconds * self._band.tempo / 60 * self.length)))
        self._play_at(to_ticks(ceil(self._soonest(self._now))), "beats", beats=beats)

    def _play_at(self, start: Ticks | None, way: jobs.Way, **details: object) -> None:
        """With no `start`, it sounds as soon as it comes."""
        era, band = self._era, self._band

        def play(notes: tuple[FigureNote, ...]) -> None:
            if era != self._era or not notes:
                return
            begins = nearest_tick(band.beat_at(self._now + band.lead)) if start is None else start
            length: Exact = max(note.beat + note.length for note in notes)
            self._answering_until = float_beats(begins) + length
            band.sound(notes, begins, swings=start is not None)

        key = band.heading.key if self.settings.in_key else None
        self._request(play, way, key, **details)

    def _request(
        self,
        then: Callable[[tuple[FigureNote, ...]], None],
        way: jobs.Way,
        key: MusicalKey | None,
        **details: object,
    ) -> None:
        ticket = next(self._tickets)
        self._awaited[ticket] = then
        seed = salt_of(self._band.seed, ticket)
        ask = jobs.AskForAnswer(
            ticket, way, seed, self._band.tempo, self.daring, self.length, self.settings.fade
        )
        if key:
            ask = ask._replace(key=(key.tonic, key.scale))
        if self.taste != Taste():
            ask = ask._replace(taste=taste_fields(self.taste))
        self._ask(ask._replace(**details))  # type: ignore[arg-type]
