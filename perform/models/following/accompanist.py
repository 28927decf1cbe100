"""Makes a bass line, chords or a counter-melody to go with a live player, a beat at a time.

Times are in seconds, and beats are quarter notes. Pitch classes run from 0 (C) to 11 (B).
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import combinations, pairwise
from math import exp, inf
from random import Random
from typing import NamedTuple

from perform.models.following.held_chord import ChordRecognizer
from perform.models.following.recent_keys import SPREAD, RecentKeys
from perform.music.beat import TICKS_PER_BEAT, Exact, Ticks, divided, float_beats, to_ticks
from perform.music.general_midi import DRUM_CHANNEL, NOTE_OFF, NOTE_ON
from perform.music.harmony import HarmonySpan, RootedChord
from perform.music.key import SCALES, MusicalKey
from perform.music.notes import FigureNote, Meter, PitchClasses, Role


class _Range(NamedTuple):
    """The MIDI pitches that a role may play, and the one that it likes to be near."""

    lowest: int
    home: int
    highest: int


_RANGES = {"bass": _Range(28, 40, 55), "chords": _Range(48, 60, 88), "counter": _Range(50, 67, 91)}
_LOUDNESS = {"bass": 0.95, "chords": 0.75, "counter": 0.85}  # of the player's
_CLEARANCE = 3  # semitones between the player's register and ours
_ROOM = 9  # a range so wide holds two tones of any triad
_RECENT_SECONDS, _KEY_SECONDS = 8.0, 20.0
_ROLE_CHANGE_SECONDS = _RECENT_SECONDS + 2  # so that a stray note changes nothing
_LEAST_SILENCE, _MOST_SILENCE = 1.5, 2.5  # a bar of silence ends the playing, within these
_LONGEST_NOTE = 2.0
_LEAD = 0.1  # about how long before its beat `play` is called
_BASS_TOP = 48
# The share of bass notes at which the player has the bass: to take it from us, and to keep it.
_BASS_SHARES_OF_CHORDS, _BASS_SHARES_OF_LINE = (0.06, 0.0), (0.5, 0.25)
_SETTLING_BEATS = 8  # at first, the role and key may change at any beat

# Rhythms in eighth notes, calm ones first, by the length of the group from one strong beat to the
# next. `x` starts a note, `-` holds it and `.` rests. The groups of a bar take the words in turn.
_BASS_RHYTHMS = {
    3: ("x--", "x--", "x-- x-x"),
    4: ("x---", "x--x x---", "x-x-"),
    6: ("x-----", "x---x-", "x-x-x-"),
}
_CHORD_RHYTHMS = {
    3: ("x-- ...", "..x", "x-. ..x", "x-x x.."),
    4: ("x--- ....", "x--x ....", "..x.", "x-.x ..x."),
    6: ("x---..", "..x-..", "..x.x.", "x-.x-."),
}
# For a chord that the player has yet to show: these begin after the strong beat.
_LATE_RHYTHMS = {3: ("..x",), 4: ("..x- ....", "..x."), 6: ("..x-..", "..x.x.")}

# What speaks for a triad under a melody, in beats of its tones: its degree of the scale, that it
# is in force, and the notes from before the strong beat.
_DEGREE_BONUSES = (0.3, 0.0, -0.15, 0.15, 0.25, 0.0, 0.0)
_STAYING_BONUSES = (0.1, 0.25)  # on a strong beat, and after it
_EARLIER_WEIGHT = 0.4
_MOST_CHANGES = 2000  # that are remembered
_LONGEST_CHORD = 9  # beats; longer ones are not told apart


def _clashes(pitch: int, others: Iterable[int]) -> bool:
    """Return whether a pitch is a semitone from one of the others, in any octave."""
    return any((pitch - other) % 12 in (1, 11) for other in others)


class _Press(NamedTuple):
    time: float
    pitch: int


class _PlayerState:
    """What the player has lately played: where, how loud, how busily and how thickly."""

    def __init__(self) -> None:
        self.keys = RecentKeys()
        self.presses: deque[_Press] = deque(maxlen=96)
        self.strikes: deque[float] = deque(maxlen=32)  # the times of chords and drum strokes
        self.active_at = -inf
        self.velocity = 0.0
        self.histogram = [0.0] * 12
        self._chord_at = -inf
        self._weight = 0.0  # of the notes in `velocity`

    def hear(self, time: float, message: Sequence[int], is_drum: bool) -> None:
        kind, pitch, velocity = message[0] & 0xF0, message[1], message[2]
        pressed = kind == NOTE_ON and velocity > 0
        if pressed or (kind in (NOTE_ON, NOTE_OFF) and pitch in self.keys.held):
            self.active_at = time
        if not is_drum:
            self.keys.hear(time, message)
        if not pressed:
            return
        gap = abs(time - self.strikes[-1]) if self.strikes else inf
        if gap > SPREAD:
            self.strikes.append(time)
        self._weight = self._weight * exp(-gap) + 1
        self.velocity += (velocity - self.velocity) / self._weight
        if not is_drum:
            self.presses.append(_Press(time, pitch))
            kept = exp(-gap / _KEY_SECONDS)
            self.histogram = [count * kept for count in self.histogram]
            self.histogram[pitch % 12] += 1
            sounding = self.keys.sounding
            if len(self.keys.strike) > 2 or max(sounding) - min(sounding) > 12:
                self._chord_at = time

    @property
    def has_chords(self) -> bool:
        """Whether the player has lately played chords, or with two hands."""
        return self.active_at - self._chord_at < _RECENT_SECONDS

    def silence(self, now: float) -> float:
        return 0.0 if self.keys.held else now - self.active_at

    def pitches(self) -> list[int]:
        """Return the pitches that are held, or were struck in the last seconds of playing."""
        since = self.active_at - _RECENT_SECONDS
        return [*self.keys.held, *(pitch for time, pitch in self.presses if time >= since)]

    def register(self) -> tuple[int, int] | None:
        """Return the lowest and highest recent pitch, widened if they are too near to go by."""
        if not (pitches := self.pitches()):
            return None
        low, high = min(pitches), max(pitches)
        padding = max(0, 8 - (high - low)) // 2
        return low - padding, high + padding

    def strikes_since(self, time: float) -> int:
        return sum(struck >= time for struck in self.strikes)


class _Scale(NamedTuple):
    """Seven pitch classes, from the tonic up."""

    tones: tuple[int, ...]

    def triad(self, degree: int) -> RootedChord:
        tones = [self.tones[(degree + step) % 7] for step in (0, 2, 4)]
        return RootedChord(tones[0], frozenset(tones))

    def fit(self, histogram: Sequence[float]) -> float:
        counts = [histogram[tone] for tone in self.tones]
        return sum(counts) + 0.25 * (1.5 * counts[0] + counts[2] + counts[4])

    def over(self, chord: RootedChord) -> PitchClasses:
        """Return the scale with the chord's own tones in place of those that they alter."""
        foreign = chord.tones.difference(self.tones)
        return chord.tones.union(tone for tone in self.tones if not _clashes(tone, foreign))


def _scale_on(tonic: int, steps: Sequence[int]) -> _Scale:
    return _Scale(tuple((tonic + step) % 12 for step in steps))


def _scale_of(key: MusicalKey) -> _Scale:
    nearest = SCALES["minor" if key.signature()[1] else "major"]
    return _scale_on(key.tonic.semitone, key.scale if len(key.scale) == 7 else nearest)


_KEYS = [_scale_on(tonic, SCALES[mode]) for mode in ("major", "minor") for tonic in range(12)]


class _ChordContext(NamedTuple):
    """Where the player is in their chords, just before a beat."""

    before: int | None = None  # the root of the chord before
    root: int | None = None
    beats: int = 0  # for which the root has lasted
    into_bar: Ticks = 0

    def then(self, root: int, into_bar: Ticks) -> "_ChordContext":
        if root == self.root:
            return _ChordContext(self.before, root, min(self.beats + 1, _LONGEST_CHORD), into_bar)
        return _ChordContext(self.root, root, 1, into_bar)

    def shortened(self) -> "_ChordContext":
        return _ChordContext(None, *self[1:])


class _Change(NamedTuple):
    """A chord, and when it starts from the beat that is being made."""

    start: Ticks
    chord: RootedChord


class _ImpliedHarmony:
    """The key and chords that the playing implies, for when the band names none."""

    def __init__(self, player: _PlayerState) -> None:
        self._player = player
        self.recognizer = ChordRecognizer()
        self.scale = _KEYS[0]
        self._degree = 0
        self._context = _ChordContext()
        self._went_to: dict[_ChordContext, RootedChord] = {}
        self._foresaw = False  # the last change of chord
        self._last_length = _LONGEST_CHORD  # of the chord before, in beats
        self.may_change = False
        """Whether the player may be about to strike a chord that cannot be foreseen."""
        self.is_guess = False
        """Whether the chords are only guessed from a bare melody."""

    def find_scale(self, key: MusicalKey | None) -> None:
        """Take the band's key, unless the playing is plainly in another."""
        histogram = self._player.histogram
        favourite, margin = (_scale_of(key), 0.15) if key else (self.scale, 0.04)
        best = max(_KEYS, key=lambda scale: scale.fit(histogram))
        lead = best.fit(histogram) - favourite.fit(histogram)
        self.scale = best if lead > margin * sum(histogram) + 2 * bool(key) else favourite
        self.recognizer.scale = self.scale.tones

    def changes(self, meter: Meter, start: Ticks, now: float, beat: float) -> list[_Change]:
        """Return the chords from the beat at `start` in the bar, which lasts `beat` seconds."""
        found, register = self.recognizer.chord(), self._player.register()
        self.may_change = self.is_guess = False
        if found and register and (self._player.has_chords or register[1] < 60):
            chord = RootedChord(found.root, frozenset(found.pitch_classes))
            return self._expected(chord, start, meter.bar)
        self.is_guess = True
        changes: list[_Change] = []
        for offset, slot in _slots_from(meter, start):
            into_group = slot.place * slot.length
            if not changes or not into_group:
                if into_group <= TICKS_PER_BEAT:
                    self._fit_melody(now, beat, float_beats(into_group))
                changes.append(_Change(offset, self.scale.triad(self._degree)))
        return changes

    def _expected(self, chord: RootedChord, start: Ticks, bar: Ticks) -> list[_Change]:
        """Return the chords of three beats, given the one that the player has held until now.

        A chord is struck too late to be heard before its beat, so it is expected to go where it
        went the last time, for as long as that proves right.
        """
        went_to, context = self._went_to, self._context
        foreseen = self._after(context)
        if {chord.root, foreseen.root if foreseen else context.root} != {context.root}:
            self._foresaw = foreseen is not None and foreseen.root == chord.root
        if context.root is not None and chord.root != context.root:
            self._last_length = context.beats
        if len(went_to) > _MOST_CHANGES:
            went_to.clear()
        went_to[context] = went_to[context.shortened()] = chord
        context = self._context = context.then(chord.root, start)
        if not (self._foresaw and self._after(context)):
            has_barline = start == 0 or start + TICKS_PER_BEAT > bar
            is_due = has_barline or context.beats == self._last_length
            self.may_change = is_due and context.beats < _LONGEST_CHORD
            return [_Change(0, chord)]
        changes = []
        for offset in range(0, 3 * TICKS_PER_BEAT, TICKS_PER_BEAT):
            expected = self._after(context) or chord
            chord = chord if expected.root == chord.root else expected
            changes.append(_Change(offset, chord))
            context = context.then(chord.root, (context.into_bar + TICKS_PER_BEAT) % bar)
        return changes

    def _after(self, context: _ChordContext) -> RootedChord | None:
        return self._went_to.get(context) or self._went_to.get(context.shortened())

    def _fit_melody(self, now: float, beat: float, into_group: float) -> None:
        """Choose a triad of the key for a bare melody, `into_group` beats after a strong beat.

        On the strong beat it is a guess, which is put right once the melody has been heard there.
        """
        weights, end = [0.0] * 12, now
        for time, pitch in reversed(self._player.presses):
            if end < now - 4 * beat:
                break
            is_new = into_group and time > now - (into_group + 0.1) * beat
            weight = 1 if is_new else _EARLIER_WEIGHT * exp((end - now) / beat)
            weights[pitch % 12] += weight * min(1, (end - time) / beat + 0.2)
            end = time

        def score(degree: int) -> float:
            chord = self.scale.triad(degree)
            if (chord.root + 7) % 12 not in chord.tones:
                return -inf
            stays = _STAYING_BONUSES[into_group > 0] if degree == self._degree else 0
            return sum(weights[tone] for tone in chord.tones) + _DEGREE_BONUSES[degree] + stays

        self._degree = max(range(7), key=score)


class _Slot(NamedTuple):
    """A place in the bar at which a note may start: an eighth note, in most meters."""

    start: Ticks
    length: Ticks
    group: int  # counts the strong beats of the bar
    place: int  # from the group's strong beat
    size: int  # of the group

    @property
    def is_pulse(self) -> bool:
        return self.place == 0 or (self.size != 3 and self.place % 2 == 0)


@cache
def _slots_of(meter: Meter) -> tuple[_Slot, ...]:
    """Divide a bar into groups of 3, 4 or 6 slots. The barline may cut the last one short."""
    compound = meter.is_compound
    step = divided(meter.pulse, 3) if compound else divided(max(meter.pulse, TICKS_PER_BEAT), 2)
    count = -(-meter.bar // step)
    slots: list[_Slot] = []
    while left := count - len(slots):
        size = 3 if compound or left in (3, 9) else 6 if left % 4 == 2 and left > 2 else 4
        group = slots[-1].group + 1 if slots else 0
        for place in range(min(size, left)):
            start = len(slots) * step
            slots.append(_Slot(start, min(step, meter.bar - start), group, place, size))
    return tuple(slots)


def _slots_from(meter: Meter, start: Ticks) -> Iterator[tuple[Ticks, _Slot]]:
    """Yield each slot of the beat at `start` in the bar, with its time from there."""
    bar = meter.bar
    for barline in range(-(-(start + TICKS_PER_BEAT) // bar)):
        for slot in _slots_of(meter):
            if 0 <= (offset := barline * bar + slot.start - start) < TICKS_PER_BEAT:
                yield offset, slot


class _SlotHarmony(NamedTuple):
    """A slot of the beat that is being made, with its harmony."""

    offset: Ticks
    slot: _Slot
    chord: RootedChord
    is_named: bool  # by the band, not implied by the player
    lasts: Ticks  # until the next chord, or else to the end of the group
    following: RootedChord | None


def _moment(offset: Ticks, slot: _Slot, changes: Sequence[_Change], is_named: bool) -> _SlotHarmony:
    chord = next((each for at, each in reversed(changes) if at <= offset), changes[0].chord)
    later = ((at, each) for at, each in changes if at > offset and each != chord)
    end, following = next(later, (offset + (slot.size - slot.place) * slot.length, None))
    return _SlotHarmony(offset, slot, chord, is_named, end - offset, following)


class Accompanist:
    """A second player, who takes one role and keeps clear of the first.

    Give it every message with `hear`. While `is_playing`, call `play` shortly before each beat.
    """

    def __init__(self) -> None:
        self._player = _PlayerState()
        self._implied = _ImpliedHarmony(self._player)
        self._role: Role | None = None
        self._beats = 0  # that it has played
        self._wrong_for = 0.0  # seconds for which another role would have been better
        self._bars = 0
        self._energy = 0.0  # from 0 to 1: picks the rhythm, and is held for two bars
        self._silence_allowed = _MOST_SILENCE
        self._now, self._beat_seconds = -inf, 0.5
        self._random = Random(0)
        self._pitches: tuple[int, ...] = ()  # the last that were played
        self._chord: RootedChord | None = None  # that they were played over
        self._key: MusicalKey | None = None
        self._direction = 1
        self._free_in: Ticks = 0  # from the start of the next beat, when the last note is over
        self._sounding_until: dict[int, float] = {}

    @property
    def role(self) -> Role | None:
        """The role that it last played, or `None` before it has."""
        return self._role

    def is_playing(self, now: float) -> bool:
        """Return whether the player has played lately enough to be accompanied."""
        return self._player.silence(now) <= self._silence_allowed

    def hear(self, time: float, message: Sequence[int]) -> bool:
        """Take a MIDI message. Return whether the notes from `play` should now be stopped.

        They should if the player has struck one of them, or the key next to one.
        """
        if len(message) != 3 or message[1] > 127 or message[2] > 127:
            return False
        is_drum = message[0] & 0x0F == DRUM_CHANNEL - 1
        self._player.hear(time, message, is_drum)
        if is_drum:
            return False
        self._implied.recognizer.hear(time, message)
        near = (self._sounding_until.get(message[1] + step, -inf) for step in (-1, 0, 1))
        if message[0] & 0xF0 != NOTE_ON or not message[2] or max(near) <= time:
            return False
        self._sounding_until.clear()
        return True

    def play(
        self,
        role: Role | None,
        harmony: Sequence[HarmonySpan],
        meter: Meter,
        into_bar: Exact,
        tempo: float,
        now: float,
        seed: int,
    ) -> tuple[FigureNote, ...]:
        """Return the notes that start in the next beat, which lies `into_bar` beats into its bar.

        They and `harmony` are counted from that beat, and a note may last beyond it. With no
        `role`, it plays the one that the player leaves free.
        """
        beat, bar = 60 / tempo, meter.bar
        self._silence_allowed = min(max(float_beats(bar) * beat, _LEAST_SILENCE), _MOST_SILENCE)
        if not self.is_playing(now):
            return ()
        if not 0 <= now - self._now < 1.9 * beat:  # it comes in afresh
            self._free_in, self._chord = 0, None
        self._now, self._beat_seconds, start = now, beat, to_ticks(into_bar) % bar
        self._random.seed(seed * 1009 + self._beats)
        spans = [span for span in harmony if span.beat <= 0][-1:]
        spans += [span for span in harmony if span.beat > 0]
        key = spans[0].key if spans else None
        self._take_stock(role, key, new_bar=start < TICKS_PER_BEAT)

        changes = [_Change(to_ticks(span.beat), span.chord) for span in spans if span.chord]
        is_named = bool(changes) and changes[0].start <= 0
        if not is_named:
            # Drums imply no key.
            has_key = key or self._player.presses
            changes = self._implied.changes(meter, start, now, beat) if has_key else []
        notes: list[FigureNote] = []
        for offset, slot in _slots_from(meter, start) if changes else ():
            if offset >= self._free_in:
                notes += self._notes_at(_moment(offset, slot, changes, is_named))
        self._free_in -= TICKS_PER_BEAT
        for note in notes:
            self._sounding_until[note.pitch] = now + _LEAD + float(note.beat + note.length) * beat
        return tuple(notes)

    def _take_stock(self, role: Role | None, key: MusicalKey | None, new_bar: bool) -> None:
        """Count a beat, and reconsider the role, the key and the rhythm if it is time to."""
        is_settling = self._beats < _SETTLING_BEATS
        wanted = role or self._free_role()
        self._wrong_for = self._wrong_for + self._beat_seconds if wanted != self._role else 0.0
        is_overdue = new_bar and self._wrong_for >= _ROLE_CHANGE_SECONDS
        if wanted != self._role and (role or is_settling or is_overdue):
            self._role, self._pitches, self._chord = wanted, (), None
            self._wrong_for = 0.0
        if new_bar or is_settling or key is not self._key:
            self._implied.find_scale(key)
        if new_bar and self._bars % 2 == 0:
            busy = self._player.strikes_since(self._now - 8 * self._beat_seconds) / 16
            self._energy = min(0.99, max(0.0, busy + self._random.uniform(-0.2, 0.2)))
        self._key = key
        self._bars += new_bar
        self._beats += 1

    def _free_role(self) -> Role:
        pitches, has_chords = self._player.pitches(), self._player.has_chords
        takes, keeps = _BASS_SHARES_OF_CHORDS if has_chords else _BASS_SHARES_OF_LINE
        enough = takes if self._role in (None, "bass") else keeps
        if sum(pitch < _BASS_TOP for pitch in pitches) <= enough * len(pitches):
            return "bass"
        return "counter" if has_chords else "chords"

    @property
    def _seconds_left(self) -> float:
        """For how long it will go on, if the player plays no more."""
        return self._silence_allowed - self._player.silence(self._now)

    @property
    def _is_ending(self) -> bool:
        return self._seconds_left < min(2 * self._beat_seconds, self._silence_allowed / 2)

    def _waits_to_hear(self, moment: _SlotHarmony) -> bool:
        """Return whether to leave a strong beat to the player, sooner than risk a wrong chord."""
        is_unheard = moment.offset >= moment.slot.place * moment.slot.length
        # Under a melody, a bass that is on the beat is worth the risk.
        is_risky = self._implied.may_change or (self._implied.is_guess and self._role != "bass")
        return is_unheard and is_risky and not moment.is_named

    def _notes_at(self, moment: _SlotHarmony) -> list[FigureNote]:
        role, slot = self._role, moment.slot
        assert role is not None
        if self._waits_to_hear(moment):
            self._chord = None  # so that it is owed
            return []
        slots = self._counter_slots(moment) if role == "counter" else self._rhythm_slots(moment)
        if not slots or not (allowed := self._free_range(_RANGES[role])):
            return []
        longest = min(_LONGEST_NOTE, self._seconds_left + 0.5) / self._beat_seconds
        slots = min(slots, max(1, int(longest / float_beats(slot.length))))
        length = min(slots * slot.length, moment.lasts)
        choose = {"bass": self._bass, "chords": self._voicing, "counter": self._counter}[role]
        if not (pitches := choose(moment, allowed, length)):
            return []
        self._pitches, self._chord, self._free_in = pitches, moment.chord, moment.offset + length
        accent = 1.05 if slot.place == 0 else 0.97 if slot.is_pulse else 0.88
        level = self._player.velocity * _LOUDNESS[role] * accent * self._random.uniform(0.96, 1.04)
        start, beats = divided(moment.offset, TICKS_PER_BEAT), divided(length, TICKS_PER_BEAT)
        velocity = min(127, max(1, round(level)))
        return [FigureNote(start, beats, pitch, velocity) for pitch in pitches]

    def _free_range(self, whole: _Range) -> range:
        """Return the part of a role's range, below the player or above, that suits it best."""
        if not (register := self._player.register()):
            return range(whole.lowest, whole.highest + 1)
        below = range(whole.lowest, min(whole.highest, register[0] - _CLEARANCE) + 1)
        above = range(max(whole.lowest, register[1] + _CLEARANCE), whole.highest + 1)
        if self._role == "bass":
            return below
        near = self._pitches[0] if self._pitches else whole.home

        def cost(side: range) -> float:
            away = max(0, side.start - near, near - side.stop)
            return away + 6 * max(0, _ROOM - len(side))

        return min(below, above, key=cost)

    def _rhythm_slots(self, moment: _SlotHarmony) -> int:
        """Return the length in slots of the bass note or chord that starts now, or 0 for none."""
        slot, is_bass = moment.slot, self._role == "bass"
        table = _BASS_RHYTHMS if is_bass else _CHORD_RHYTHMS if moment.is_named else _LATE_RHYTHMS
        words = table[slot.size][int(self._energy * len(table[slot.size]))].split()
        ahead = words[slot.group % len(words)][slot.place :]
        held = len(ahead) - len(ahead[1:].lstrip("-"))
        # A new chord is not left unplayed: the bass gives it at once, the chords in this group.
        is_owed = moment.chord != self._chord and (is_bass or "x" not in ahead)
        leads_on = is_bass and moment.following and not self._is_ending
        pickup = 1 if slot.size == 3 else 2  # slots for a note that leads to the next root
        is_pickup = leads_on and moment.lasts == pickup * slot.length
        if not (ahead[0] == "x" or is_pickup or (is_owed and slot.is_pulse)):
            return 0
        if leads_on and held * slot.length >= moment.lasts and self._bars % 2 == 0:
            return held - pickup if held > pickup else held
        return held

    def _counter_slots(self, moment: _SlotHarmony) -> int:
        """Return the length in slots of the counter-melody's next note, or 0 for none."""
        slot, now, beat = moment.slot, self._now, self._beat_seconds
        left = slot.size - slot.place
        if not self._player.strikes_since(now - 1.2 * beat):
            if slot.place == 0 and self._random.random() < 0.5:
                return self._random.choice((3 if slot.size == 4 else 2, left))
            is_quick = beat > 0.3 and self._random.random() < 0.5
            return 2 if left > 1 and slot.is_pulse and not is_quick else 1
        if slot.place != (0 if moment.is_named else 2):
            return 0
        if self._player.strikes_since(now - 3 * beat) > 4:
            return left if slot.group == 0 and self._bars % 2 else 0  # so as not to seem dead
        return min(left, 4) if self._bars % 4 else 0

    def _bass(self, moment: _SlotHarmony, allowed: range, length: Ticks) -> tuple[int, ...]:
        chord, slot, held = moment.chord, moment.slot, self._player.keys.held
        home = _RANGES["bass"].home
        last = self._pitches[0] if self._pitches else home

        def effort(pitch: int) -> float:
            return abs(pitch - last) + 0.6 * abs(pitch - home)

        def nearest(tone: int) -> int | None:
            return min((p for p in allowed if p % 12 == tone), key=effort, default=None)

        is_new = not self._chord or self._chord.root != chord.root
        if (is_new or slot.start == 0 or self._is_ending) and (
            root := nearest(chord.root)
        ) is not None:
            return (root,)
        goal = (
            nearest(moment.following.root) if moment.following and length == moment.lasts else None
        )
        passing = goal is not None and slot.place > 0
        tones = self._implied.scale.over(chord) if passing else chord.tones

        def cost(pitch: int) -> float:
            # Toward a new root, a step from it is best; within a chord, its fifth.
            total = 0.3 * effort(pitch) + 5 * (pitch == last) + 6 * _clashes(pitch, held)
            if goal is not None:
                total += {0: 4, 1: 0, 2: 0, 5: 2, 7: 2}.get(abs(pitch - goal), 5)
            if not passing:
                total += {7: 0, 0: 0.5}.get(
                    (pitch - chord.root) % 12, 2.5 if slot.place == 0 else 0.7
                )
            elif pitch % 12 not in chord.tones and abs(pitch - (goal or 0)) > 2:
                return inf
            return total + self._random.random()

        return _cheapest([pitch for pitch in allowed if pitch % 12 in tones], cost)

    def _voicing(self, moment: _SlotHarmony, allowed: range, _length: Ticks) -> tuple[int, ...]:
        """Return two or three tones of the chord, as near as may be to the last voicing."""
        chord, held, home = moment.chord, self._player.keys.held, _RANGES["chords"].home
        last = self._pitches or (home,)
        centre = (2 * sum(last) / len(last) + home) / 3
        usable = [p for p in allowed if p % 12 in chord.tones and not _clashes(p, held)]
        usable = sorted(sorted(usable, key=lambda pitch: abs(pitch - centre))[:6])
        # The third and seventh say the most about a chord.
        worth = {p: 5 if (p - chord.root) % 12 in (3, 4, 10, 11) else 3 for p in usable}
        moves = {p: min(abs(p - old) for old in last) + 0.2 * abs(p - home) for p in usable}

        def cost(pitches: tuple[int, ...]) -> float:
            said = sum({pitch % 12: worth[pitch] for pitch in pitches}.values())
            tight = sum(b - a < (2 if a > 54 else 3) for a, b in pairwise(pitches))
            wide = max(0, pitches[-1] - pitches[0] - 10)
            moved = 3 * sum(map(moves.__getitem__, pitches)) / len(pitches)
            return moved - 2 * said + 10 * tight + 2 * wide

        return min([*combinations(usable, 3), *combinations(usable, 2)], key=cost, default=())

    def _counter(self, moment: _SlotHarmony, allowed: range, length: Ticks) -> tuple[int, ...]:
        """Return the line's next note: by step if it can, and on a tone that the player leaves."""
        chord, keys = moment.chord, self._player.keys
        home = min(max(_RANGES["counter"].home, allowed[0] + 5), allowed[-1] - 5)
        last = self._pitches[0] if self._pitches else home
        if abs(last - home) > 4:
            self._direction = 1 if last < home else -1
        # A tone outside the chord is short, off the strong beat, and straight after one inside it.
        follows = self._chord and last % 12 in self._chord.tones and moment.offset == self._free_in
        is_light = moment.slot.place > 0 and length <= 2 * moment.slot.length
        may_pass = follows and is_light and not self._is_ending
        tones = self._implied.scale.over(chord) if may_pass else chord.tones
        theirs = {pitch % 12 for pitch in keys.held or keys.strike}

        def cost(pitch: int) -> float:
            step = pitch - last
            if pitch % 12 not in chord.tones and abs(step) > 2:
                return inf
            total = (max(2, abs(step)) if step else 9) + 3.5 * (step * self._direction < 0)
            total += 2.5 * (pitch % 12 in theirs) + 0.2 * abs(pitch - home)
            return total + 1.5 * self._random.random()

        near = [p for p in allowed if abs(p - home) < 10 and p % 12 in tones]
        return _cheapest([pitch for pitch in near if not _clashes(pitch, keys.held)], cost)


def _cheapest(pitches: Iterable[int], cost: Callable[[int], float]) -> tuple[int, ...]:
    """Return the pitch of least cost alone, or none if every cost is infinite."""
    least, pitch = min(((cost(pitch), pitch) for pitch in pitches), default=(inf, 0))
    return (pitch,) if least < inf else ()
