"""Decides when the continuator listens, when it answers, and when it gives way to the player.

It reads no clock and opens no port, so the stage and ``render --in`` share it.
"""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import count
from math import ceil, inf
from statistics import median
from typing import TYPE_CHECKING, Literal, NamedTuple

from perform.derive.chance import salt_of
from perform.files.learned.taste import taste_fields
from perform.files.patch.schema import MOST_PATIENCE, ContinuatorPatch, Mode
from perform.midi.swing import swung, unswung
from perform.models.analysis.grid import on_grid
from perform.models.analysis.listener import Listener
from perform.models.taste.taste import Taste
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
from perform.music.general_midi import is_note_on
from perform.music.harmony import HarmonySpan, Placement, counted_from, refitted, with_likely_root
from perform.music.key import MusicalKey
from perform.music.notes import (
    STRAIGHT,
    Figure,
    FigureNote,
    LearnedPhrase,
    Passage,
    Phrase,
    PlayedNote,
    Role,
    events_of,
)
from perform.runners import continuator_jobs as jobs
from perform.runners.host import TurnTakingHost, soonest_beat, time_to_ask
from perform.runners.trade_form import TradedTurn, TradeForm

if TYPE_CHECKING:  # its module cannot be the first of `derive` to be imported
    from perform.derive.players.learned import Question
    from perform.runners.accompaniment import Accompaniment

_DEFAULT_DARING, _DEFAULT_LENGTH, _DEFAULT_DEVELOP = 0.3, 1.0, 0.5
_CARRY_ON_SECONDS = 1.0  # a player who is back this soon after we came in had not finished
_MOST_JOINED = 256  # notes
_MOST_PLACED = 2048  # notes whose beats are remembered
_MOST_RESTS = 2  # turns that the player may sit out and still be answered
_MOST_PREPARED = 8
_RECENT_PHRASES = 8
_LONGEST_ANSWER = 64  # beats
_HALF_BEAT = TICKS_PER_BEAT // 2


def _timed_from(zero: float, phrase: Phrase) -> Phrase:
    return Phrase(tuple(note._replace(start=note.start - zero) for note in phrase.notes))


def _swing_played(beats: Sequence[float], swing: Exact) -> Exact:
    """Return the band's swing, or none if a phrase's off-beats are nearer to straight."""
    off_beats = [beat % 1 for beat in beats if 0.4 < beat % 1 < 0.8]
    middle = median(off_beats) if off_beats else float(swing)
    return swing if abs(middle - swing) <= abs(middle - STRAIGHT) else STRAIGHT


class _PlannedAnswer(NamedTuple):
    """An answer on the beat, with the harmony that it was made for. Both count from `start`."""

    start: Ticks
    notes: tuple[FigureNote, ...]
    harmony: Sequence[HarmonySpan]
    fitted: Sequence[FigureNote]  # as they are now to be played


class TurnTaking:
    """The turns of a player and the continuator.

    `ask` takes a job to the model, whose result must come back through `receive`.
    """

    def __init__(self, host: TurnTakingHost, ask: Callable[[jobs.ContinuatorJob], object]) -> None:
        self.listener = Listener()
        self.settings = ContinuatorPatch()
        self.daring, self.length = _DEFAULT_DARING, _DEFAULT_LENGTH
        self.develop = _DEFAULT_DEVELOP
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
        self._next_entry: float | None = None  # in `trade`, the beat at which our turn starts
        self._beats: dict[float, float] = {}  # of recent notes by their time, while the band played
        self._first_half: Phrase | None = None  # the last phrase, if the next may go on from it
        self._carry_on_by = -inf
        self._our_turn: int | None = None  # in `trade`, the next that we play
        self._turn_notes: list[PlayedNote] = []  # of the phrases that have ended since our last
        self._call: tuple[Phrase, Placement | None] | None = None
        self._rests = 0
        self._accompaniment: Accompaniment | None = None
        self._on_beats: _PlannedAnswer | None = None

    @property
    def patience(self) -> float:
        """The factor on the silence that ends a phrase. At its top, no silence does."""
        return min(self.listener.patience, MOST_PATIENCE)

    @patience.setter
    def patience(self, factor: float) -> None:
        self.listener.patience = factor if factor < MOST_PATIENCE else inf

    @property
    def role(self) -> Role | None:
        """The part that it plays in `accompany`: the one asked for, or else the one it chose."""
        return self.settings.role or (self._accompaniment.role if self._accompaniment else None)

    def set_role(self, role: Role | None) -> None:
        """Choose the part to play in `accompany`. With none, it plays one that is free."""
        self.settings = replace(self.settings, role=role)

    def configure(self, settings: ContinuatorPatch) -> None:
        """Apply a patch's settings, and have the model load any style that they name."""
        if (settings.mode, settings.bars) != (self.settings.mode, self.settings.bars):
            self.give_way()
        self.settings = settings
        self.daring = _DEFAULT_DARING if settings.daring is None else settings.daring
        self.length = settings.length or _DEFAULT_LENGTH
        self.develop = _DEFAULT_DEVELOP if settings.develop is None else settings.develop
        self.patience = settings.patience or 1.0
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

    def whose_turn(self, now: float) -> TradedTurn | None:
        """Return whose turn it is in `trade`. Until the player comes in, any turn may be theirs."""
        if self.settings.mode != "trade":
            return None
        beat, form = self._host.beat_at(now), self._form
        turn = form.turn_at(beat)
        is_ours = self._our_turn is not None and (self._our_turn - turn) % 2 == 0
        left = float_beats(form.start(turn + 1)) - beat
        return TradedTurn("continuator" if is_ours else "player", left)

    @property
    def _form(self) -> TradeForm:
        return TradeForm(self._host.bars, self.settings.bars)

    def give_way(self) -> None:
        """Stop answering, and drop what was planned. The player may then take any turn."""
        self._next_entry = self._our_turn = self._call = self._first_half = None
        self._accompaniment = None
        self._beats.clear()
        self._turn_notes.clear()
        self._stop_answer()

    def _stop_answer(self) -> None:
        self._generation += 1
        self._on_beats = None
        if self._answering_until > -inf:
            self._answering_until = -inf
            self._host.stop_answer()

    def hear(self, time: float, message: bytes) -> None:
        """Take in one MIDI message from the player. A new note may stop an answer or plan one."""
        self._now = max(self._now, time)
        self._end(self.listener.hear(time, message))
        if (mode := self.settings.mode) == "accompany":
            self._accompaniment = self._accompaniment or self._begin_accompanying()
            self._accompaniment.hear(time, message)
        if not is_note_on(message):
            return
        beat = self._host.beat_at(time)
        if band_plays := self._host.beat_at(time + 1) > beat:
            self._beats[time] = beat
            if len(self._beats) > _MOST_PLACED:
                del self._beats[next(iter(self._beats))]
        if mode == "answer":
            self._stop_answer()
        elif mode == "trade" and band_plays:
            self._hear_in_trade(beat)

    def _begin_accompanying(self) -> "Accompaniment":
        from perform.runners.accompaniment import Accompaniment  # few performances need it

        sound = partial(self._sound, swings=True)
        return Accompaniment(self._host, self._harmony, sound, self._stop_answer)

    def _hear_in_trade(self, beat: float) -> None:
        """Fix the turns by the player's first note. Give way to one in the midst of our turn."""
        form = self._form
        if self._our_turn is None:
            self._plan_turn(max(0, form.turn_led_into(beat)) + 1)
        elif form.turn_spilled_from(beat) == form.turn_led_into(beat) == self._our_turn - 2:
            self._stop_answer()

    def _plan_turn(self, turn: int) -> None:
        self._our_turn, self._next_entry = turn, float_beats(self._form.start(turn))

    def _take_turn(self, turn: int, so_far: Phrase) -> None:
        """Answer all that the player played in the turn before, or else their last call again."""
        form, beats = self._form, self._beats
        self._plan_turn(turn + 2)
        notes = tuple(
            note
            for note in (*self._turn_notes, *so_far.notes)
            if note.start in beats and form.turn_led_into(beats[note.start]) >= turn - 1
        )
        self._turn_notes.clear()
        self._rests = 0 if notes else self._rests + 1
        if notes:
            self._call = Phrase(notes), self._placement(Phrase(notes), form.start(turn - 1))
        start, end = form.start(turn), form.start(turn + 1)
        is_missed = self._host.beat_at(self._now) > float_beats(start) + 1
        if self._call and self._rests <= _MOST_RESTS and not is_missed:
            call, placement = self._call
            self._play_on_beats(start, end, so_far=call, placement=placement)

    def end_phrase(self, now: float) -> None:
        """End the player's phrase now, as a footswitch does. With none under way, answer again."""
        self._now = now
        phrase = self.listener.end_phrase(now)
        if phrase is None and self.phrases and self.settings.mode == "answer":
            self._stop_answer()
            self._answer(Phrase(()))
        self._end(phrase)
        self._first_half = None

    def forget(self) -> None:
        """Unlearn the last phrase, and stop any answer."""
        if self._recent:
            self._recent.pop()
        self._unlearn(jobs.Forget())

    def forget_all(self) -> None:
        """Unlearn every phrase, and stop any answer. A style that was loaded stays."""
        self._recent.clear()
        self._unlearn(jobs.ForgetAll())

    def _unlearn(self, job: jobs.Forget | jobs.ForgetAll) -> None:
        self._stop_answer()
        self._call = self._first_half = None
        self._turn_notes.clear()
        self._ask(job)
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
            self._host.heard(on_grid(phrase, lambda time: (time - barline) * tempo / 60, bar), 0)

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
        ends, entry = self.listener.deadline, time_to_ask(self._host, now, self._next_entry)
        if self._accompaniment:
            entry = self._accompaniment.deadline(now)
        return min(entry, inf if ends is None else ends)

    def poll(self, now: float) -> None:
        """End a phrase that has fallen silent, and ask for an answer whose turn has come."""
        self._now = now
        self._end(self.listener.poll(now))
        if self._accompaniment:
            self._accompaniment.poll(now, self.settings.role)
        entry, turn = self._next_entry, self._our_turn
        if turn is not None and entry is not None and soonest_beat(self._host, now) >= entry - 1e-6:
            self._take_turn(turn, self.listener.so_far(now))

    def follow_harmony(self, now: float) -> None:
        """Fit the rest of an answer to a chord or a key that has changed since it was made."""
        if (planned := self._on_beats) is None or self._host.beat_at(now) >= self._answering_until:
            return
        (start, notes, before, sent), host = planned, self._host
        soonest = nearest_tick(host.beat_at(now + host.lead))
        harmony = self._harmony(max(start, soonest), nearest_tick(self._answering_until), start)
        fitted = refitted(notes, before, harmony)
        heard = swung(Passage(events_of(sent, "", start=start), (), 0, host.heading.swing)).notes
        changed = [
            sounding
            for old, new, sounding in zip(sent, fitted, heard, strict=True)
            if old != new and (sounding.start >= soonest or sounding.end > soonest + _HALF_BEAT)
        ]
        if changed:
            self._on_beats = planned._replace(fitted=fitted)
            coming = [new for new, old in zip(fitted, heard, strict=True) if old.start >= soonest]
            is_wrong = changed[0].start < soonest
            host.stop_answer(None if is_wrong else start + to_ticks(coming[0].beat))
            host.sound(coming, start, swings=True)

    def receive(self, answered: jobs.Answered) -> None:
        """Take the model's answer to an earlier job."""
        if then := self._awaited.pop(answered.ticket, None):
            then(answered.notes)

    def answer(self, question: "Question", at: Ticks) -> Figure | None:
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

    def _prepare(self, question: "Question") -> None:
        self._prepared[question], phrases = None, self.phrases

        def keep(notes: tuple[FigureNote, ...]) -> None:
            if phrases == self.phrases and question in self._prepared:
                self._prepared[question] = Figure(notes, question.beats)

        if phrases:
            beats, key, chords = question
            spans = (
                HarmonySpan(beat, key, with_likely_root(tones) if tones else None)
                for beat, tones in chords or [(0, None)]
            )
            meter = self._host.heading.meter
            self._request(keep, "beats", key, beats=beats, harmony=tuple(spans), meter=meter)

    def _prepare_again(self) -> None:
        for question in self._prepared:
            self._prepare(question)

    def _end(self, phrase: Phrase | None) -> None:
        """Learn a phrase that has ended, answer it if that is the mode, and tell the host."""
        if phrase is None:
            return
        if self._our_turn is not None:
            self._turn_notes += phrase.notes
        # A lone note is more likely a slip, or our own coming back, than the rest of a phrase.
        if self._first_half and len(phrase.notes) > 1 and phrase.notes[0].start < self._carry_on_by:
            phrase = Phrase(self._first_half.notes + phrase.notes)
            self._recent.pop()
            self._ask(jobs.Forget(quietly=True))
        else:
            self.phrases += 1
        self._first_half = None
        self._recent.append(_timed_from(barline := self._barline(phrase), phrase))
        self._ask(jobs.Learn(phrase, barline, self._placement(phrase)))
        if self.settings.mode == "answer":
            self._answer(phrase)
            if len(phrase.notes) < _MOST_JOINED:
                self._first_half, self._carry_on_by = phrase, self._now + _CARRY_ON_SECONDS
        self._prepare_again()
        host = self._host
        beat = host.beat_at(phrase.notes[0].start)
        start, meter, _ = host.bars.bar_at_beat(beat).section
        origin, bar = float_beats(start), to_beats(meter.bar)
        figure = on_grid(phrase, lambda time: host.beat_at(time) - origin, bar)
        # The first note was moved to the grid, so its barline is only the nearest one.
        host.heard(figure, host.bars.bar_at_beat(beat - figure.notes[0].beat + bar / 2).start)

    def _placement(self, phrase: Phrase, origin: Ticks | None = None) -> Placement | None:
        """Return where a phrase lay in the band's music, from `origin` or else its turn or bar."""
        if any(note.start not in self._beats for note in phrase.notes):
            return None
        host, beats = self._host, [self._beats[note.start] for note in phrase.notes]
        if origin is None:
            form = self._form if self.settings.mode == "trade" else TradeForm(host.bars, 1)
            origin = form.start(form.turn_led_into(beats[0]))
        since = nearest_tick(max(0.0, beats[0], beats[-1] - _LONGEST_ANSWER))
        harmony = self._harmony(since, max(since, nearest_tick(beats[-1])) + TICKS_PER_BEAT, origin)
        swing, zero = _swing_played(beats, host.heading.swing), float_beats(origin)
        return Placement(tuple(unswung(beat, swing) - zero for beat in beats), host.tempo, harmony)

    def _harmony(self, start: Ticks, end: Ticks, origin: Ticks) -> tuple[HarmonySpan, ...]:
        """Return the band's harmony in beats from `origin`, with its keys only if `in_key`."""
        spans = counted_from(to_beats(origin), self._host.harmony(start, end))
        return spans if self.settings.in_key else tuple(span._replace(key=None) for span in spans)

    def _answer(self, phrase: Phrase) -> None:
        if not self.settings.on_beat:
            self._play_freely()
            return
        notes = phrase.notes
        seconds = max(note.start + note.length for note in notes) - notes[0].start if notes else 2
        beats = min(_LONGEST_ANSWER, max(2, round(seconds * self._host.tempo / 60 * self.length)))
        start = ceil(soonest_beat(self._host, self._now))
        self._play_on_beats(to_ticks(start), to_ticks(start + beats))

    def _play_freely(self) -> None:
        """Ask for an answer in free time, and play it as soon as it comes."""
        generation, host = self._generation, self._host

        def play(notes: tuple[FigureNote, ...]) -> None:
            if generation == self._generation:
                self._sound(notes, nearest_tick(host.beat_at(self._now + host.lead)), swings=False)

        self._request(play, "free", self._key)

    def _play_on_beats(self, start: Ticks, end: Ticks, **details: object) -> None:
        generation, bar = self._generation, self._host.bars.bar_at(start)
        harmony = self._harmony(start, end, start)

        def play(notes: tuple[FigureNote, ...]) -> None:
            if generation == self._generation:
                self._on_beats = _PlannedAnswer(start, notes, harmony, notes)
                self._sound(notes, start, swings=True)

        self._request(
            play,
            "beats",
            self._key,
            beats=exact(to_beats(end - start)),
            harmony=harmony,
            meter=bar.section.meter,
            into_bar=exact(to_beats(start - bar.start)),
            **details,
        )

    @property
    def _key(self) -> MusicalKey | None:
        return self._host.heading.key if self.settings.in_key else None

    def _sound(self, notes: Sequence[FigureNote], start: Ticks, swings: bool) -> None:
        if notes:
            end = float_beats(start) + max(note.beat + note.length for note in notes)
            self._answering_until = max(self._answering_until, end)
            self._host.sound(notes, start, swings)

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
            ticket,
            way,
            seed,
            self._host.tempo,
            self.daring,
            self.length,
            self.settings.fade,
            self.develop,
        )
        if key:
            ask = ask._replace(key=(key.tonic, key.scale))
        if self.taste != Taste():
            ask = ask._replace(taste=taste_fields(self.taste))
        self._ask(ask._replace(**details))  # type: ignore[arg-type]
