"""Names chords: the one that a live player holds, and those of notes that are known ahead.

Pitch classes run from 0 for C to 11 for B.
"""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from fractions import Fraction
from functools import cache
from itertools import groupby
from math import ceil, exp, floor, inf
from operator import mul
from pathlib import Path
from struct import unpack
from typing import NamedTuple

from perform.music.chord import read_chord
from perform.music.notes import Note

WEIGHTS = Path(__file__).with_name("chord_weights.json")

SPREAD = 0.06
"""Keys pressed within so many seconds of the first are one strike."""
OVERLAP = 0.25
"""An older key or the pedal, let go within so many seconds of a strike, was no part of it."""

_FADES = (0.25, 1.0, 3.0, 20.0)  # seconds
_BASS_TOP = 60  # a lone note from middle C up is no bass note
_MARGINS = (0.8, 0.0, 1.5, 2.5)  # with no beat known; on a strong beat, a weak one, and between
_ROLL = 0.12  # seconds between the keys of a rolled chord, at most
_BASS_GAP = 0.4  # seconds; bass notes that come quicker are a figure, not a chord each

_SHARPS = ("C", "C#", "D", "Eb", "E", "F", "F#", "G", "G#", "A", "Bb", "B")
_FLATS = ("C", "Db", "D", "Eb", "E", "F", "F#", "G", "Ab", "A", "Bb", "B")
# Where notes spell several chords and the lowest is the root of none, the first here is taken.
_INVERTIBLE: tuple[str, ...] = ("", "m", "7", "m7", "maj7", "dim", "m7b5", "dim7", "aug", "sus4")
_INVERTIBLE += ("7sus4", "mmaj7", "aug7", "7b9", "7#9", "9", "m9", "maj9")
_ROOTED = ("6", "m6", "sus2", "add9", "madd9", "7b5", "69")
_FIFTHLESS = ("7", "m7", "maj7", "mmaj7", "9", "m9", "maj9", "7b9", "7#9")


def _steps(quality: str) -> tuple[int, ...]:
    chord = read_chord("C" + quality)
    assert chord is not None
    return tuple(size % 12 for _, size in chord.tones)


_STEPS = {quality: _steps(quality) for quality in _INVERTIBLE + _ROOTED}
_BY_STEPS = {frozenset(steps): quality for quality, steps in _STEPS.items()}
_BY_STEPS |= {frozenset(_STEPS[quality]) - {7}: quality for quality in _FIFTHLESS}


class RecognizedChord(NamedTuple):
    """A chord found in notes. `str()` gives its lead-sheet symbol, such as `Am7/G`."""

    root: int
    quality: str  # what follows the root in the symbol: "" for major, "m7", "sus4"
    bass: int

    @property
    def pitch_classes(self) -> tuple[int, ...]:
        """The pitch classes of its tones, from the root up."""
        return tuple((self.root + step) % 12 for step in _STEPS[self.quality])

    @property
    def symbol(self) -> str:
        """Its lead-sheet symbol without the bass, such as `Am7`."""
        return (_SHARPS if _STEPS[self.quality][1] == 3 else _FLATS)[self.root] + self.quality

    def __str__(self) -> str:
        names = _SHARPS if self.symbol[1:2] == "#" or self.root in (2, 4, 9, 11) else _FLATS
        return self.symbol if self.bass == self.root else f"{self.symbol}/{names[self.bass]}"


def _above(root: int, pitches: Iterable[int]) -> frozenset[int]:
    return frozenset((pitch - root) % 12 for pitch in pitches)


def _spell(pitches: Collection[int], inversions: bool) -> RecognizedChord | None:
    """Return the chord that has just these tones, on the lowest if it can be the root."""
    bass = min(pitches) % 12
    if (quality := _BY_STEPS.get(_above(bass, pitches))) is not None:
        return RecognizedChord(bass, quality, bass)
    found = []
    for root in {pitch % 12 for pitch in pitches} if inversions else ():
        if (quality := _BY_STEPS.get(_above(root, pitches))) in _INVERTIBLE:
            found.append((_INVERTIBLE.index(quality), root))
    return RecognizedChord(min(found)[1], _INVERTIBLE[min(found)[0]], bass) if found else None


class RecentKeys:
    """What has lately been played on a keyboard, and its features for the learned model."""

    def __init__(self) -> None:
        self.held: set[int] = set()
        self.sounding: dict[int, float] = {}  # held or pedalled, with the time it was pressed
        self.strike: set[int] = set()
        self.struck_at = -inf
        self.gap = inf  # between the last two strikes
        self._pedal = False
        self._fading = [[0.0] * 12 for _ in _FADES]
        self._low = [0.0] * 12
        self._bass = self._earlier_bass = (0, -inf)  # pitch and time
        self._pressed_at = [-inf] * 12

    def begins_strike(self, time: float, message: Sequence[int]) -> bool:
        """Return whether a MIDI message is the first key of a new strike."""
        return _is_press(message) and not 0 <= time - self.struck_at <= SPREAD

    def hear(self, time: float, message: Sequence[int]) -> bool:
        """Take in a MIDI message, and return whether it bears on the chord."""
        if len(message) != 3:
            return False
        kind, number, value = message[0] & 0xF0, message[1], message[2]
        if _is_press(message):
            if self.begins_strike(time, message):
                self._begin_strike(time)
            self._press(number)
            return True
        if kind in (0x80, 0x90):
            self.held.discard(number)
        elif kind == 0xB0 and number == 64:
            self._pedal = value >= 64
        elif kind == 0xB0 and number in (120, 123):  # all sound off, all notes off
            self.held.clear()
        # A strike counts whole, however short: fingers that lift change nothing.
        ended = [] if self._pedal else [key for key in self.sounding if key not in self.held]
        for key in ended:
            del self.sounding[key]
        older = any(key not in self.strike for key in ended)
        return older and time - self.struck_at <= OVERLAP and self.strike <= self.held

    def _begin_strike(self, time: float) -> None:
        if time < self.struck_at:  # the clock was set back
            self._bass = self._earlier_bass = (0, -inf)
            self._pressed_at, self.struck_at = [-inf] * 12, -inf
            self.sounding = dict.fromkeys(self.sounding, time)
        self.gap, self.struck_at, self.strike = time - self.struck_at, time, set()
        for row, seconds in zip([*self._fading, self._low], (*_FADES, 1.0), strict=True):
            kept = exp(-self.gap / seconds)
            row[:] = [value * kept for value in row]

    def _press(self, key: int) -> None:
        time = self.struck_at
        self.held.add(key)
        self.strike.add(key)
        self.sounding[key] = self._pressed_at[key % 12] = time
        for row in self._fading:
            row[key % 12] += 1
        self._low[key % 12] += _depth(key)
        bass, since = self._bass
        if since == time:
            self._bass = (min(bass, key), time)
        elif key <= bass + 2 + 4 * (time - since) or (
            time - since > 1 and key <= min(self.sounding) < 55
        ):
            self._earlier_bass, self._bass = self._bass, (key, time)

    def features(self) -> list[float]:
        """Return rows of twelve numbers, one for each pitch class, laid end to end."""
        now, (bass, since) = self.struck_at, self._bass
        sounding, first = self.strike.union(self.sounding), min(self.strike)
        commonest = max(self._fading[-1])
        rows = [
            _row((key, 1) for key in self.held | self.strike),
            _row((key, 1) for key in sounding),
            _row((key, exp(time - now)) for key, time in self.sounding.items()),
            _row((key, 1) for key in self.strike),
            _row([(min(sounding), 1)]),
            _row([(min(self.held | self.strike), 1)]),
            _row([(first, _depth(first))]),
            _row([(first, min(self.gap, 1))]),
            _row([(max(self.strike), len(self.strike) > 1)]),
            _row([(bass, 1)]),
            _row([(bass, exp(since - now))]),
            _row([(self._earlier_bass[0], exp((self._earlier_bass[1] - now) / 3))]),
            [float(time >= since) for time in self._pressed_at],
            *([2 * x / (1 + x) for x in row] for row in (*self._fading[:-1], self._low)),
            [x / commonest for x in self._fading[-1]],
            [x / (0.3 + x) for x in self._fading[-1]],
        ]
        return [value for row in rows for value in row]


def _is_press(message: Sequence[int]) -> bool:
    return len(message) == 3 and message[0] & 0xF0 == 0x90 and message[2] > 0


def _depth(key: int) -> float:
    return min(1.5, max(0.0, (66 - key) / 24))


def _row(values: Iterable[tuple[int, float]]) -> list[float]:
    row = [0.0] * 12
    for key, value in values:
        row[key % 12] = max(row[key % 12], value)
    return row


class _TriadNetwork:
    """The learned model: scores the major and the minor triad on each root.

    The hidden units of all twelve roots are 32-bit fields of one long integer, so that a feature
    costs one multiplication and not hundreds.
    """

    _LEVELS = 64  # a feature is rounded to so many steps
    _ZERO = 1 << 30  # added to each field, so that none is negative

    def __init__(self) -> None:
        table = json.loads(WEIGHTS.read_text(encoding="utf-8"))
        hidden, self._output = table["hidden"], table["output"]
        self._units, self._scale = len(hidden), table["scale"] ** 2 * self._LEVELS
        columns = [_pack(column, 32) for column in zip(*hidden, strict=True)]
        self._inputs = [
            _pack([columns[i - i % 12 + (i - root) % 12] for root in range(12)], 32 * self._units)
            for i in range(len(columns))
        ]
        self._bias = _pack([self._ZERO + self._LEVELS * bias for bias in table["bias"]] * 12, 32)

    def scores(self, features: list[float]) -> dict[tuple[int, int], float]:
        """Return the log odds of each (root, semitones up to the third)."""
        total, zero, units = self._bias, self._ZERO, self._units
        for value, weights in zip(features, self._inputs, strict=True):
            if level := int(value * self._LEVELS + 0.5):
                total += level * weights
        fields = unpack(f"<{12 * units}I", total.to_bytes(48 * units, "little"))
        active = [field - zero if field > zero else 0 for field in fields]
        return {
            (root, third): sum(map(mul, row, active[root * units : (root + 1) * units]))
            / self._scale
            for root in range(12)
            for third, row in zip((4, 3), self._output, strict=True)
        }


def _pack(numbers: Iterable[int], bits: int) -> int:
    return sum(number << bits * place for place, number in enumerate(numbers))


_network = cache(_TriadNetwork)


def _margin(beat: float | None) -> float:
    """Return by how much, in log odds, a triad must outscore the one in force."""
    if beat is None:
        return _MARGINS[0]
    if abs(beat - round(beat)) > 0.2:
        return _MARGINS[3]
    return _MARGINS[1 + round(beat) % 2]


class _Decision(NamedTuple):
    chord: RecognizedChord | None = None
    spelled: bool = False  # read from the keys by rule, not guessed by the model
    whole: bool = False  # spelled by three tones or more


class ChordRecognizer:
    """Names the chord that a live player holds, from the MIDI messages so far.

    A chord struck alone is what it spells, and a learned model reads all other playing. `scale`,
    the pitch classes of the key, supplies a third that the hand leaves out; it may be set anew.
    """

    def __init__(self, scale: Collection[int] = ()) -> None:
        self.scale = scale
        self._network = _network()
        self._keys = RecentKeys()
        self._margin = _margin(None)
        self._now = self._before = _Decision()  # `_before` stood before the latest strike
        self._spelled_keys: set[int] = set()  # sounding keys of chords that were spelled

    def hear(self, time: float, message: Sequence[int], beat: float | None = None) -> None:
        """Take in a MIDI message of any channel, at a time in seconds.

        `beat` is its place in the band's bar, from 0, if the player keeps time with one.
        """
        keys = self._keys
        if keys.begins_strike(time, message):
            self._before = self._now
            self._margin = _margin(beat)
            self._spelled_keys = set(keys.sounding) if self._now.spelled else set()
        if keys.hear(time, message):
            self._now = self._by_rule() or _Decision(self._by_model())

    def chord(self) -> RecognizedChord | None:
        """Return the chord in force, or `None` before any is played. Only `hear` changes it."""
        return self._now.chord

    @property
    def settled_at(self) -> float:
        """The time by which all keys of the latest strike are down. Until then, more may come."""
        return self._keys.struck_at + SPREAD

    def _by_rule(self) -> _Decision | None:
        keys, before = self._keys, self._before
        hand = keys.held | keys.strike
        # Keys held below the strike are its bass, unless they are left from a chord before.
        lowest, older = min(keys.strike) == min(hand), _above(0, hand - keys.strike)
        if (lowest or before.whole or len(older) > 2) and (chord := self._alone(keys.strike)):
            return _Decision(chord, spelled=True, whole=True)
        # A chord may be rolled, or keep tones of the last one. A held arpeggio spells no sus chord.
        rolled = keys.gap < _ROLL
        deliberate = rolled or (before.whole and keys.sounding.keys() <= hand)
        chord = self._alone(hand) if rolled or max(hand) - min(hand) <= 12 else None
        if chord and (deliberate or "sus" not in chord.quality):
            return _Decision(chord, spelled=True, whole=True)
        if before.whole and before.chord and not lowest and older >= {*before.chord.pitch_classes}:
            return before  # a melody over a chord that is still held
        return self._from_bass()

    def _alone(self, pressed: set[int]) -> RecognizedChord | None:
        """Return the chord that keys spell, unless they sound over the bass of something else."""
        low, others = min(pressed), self._keys.sounding.keys() - pressed - self._spelled_keys
        close = max(pressed) - low <= 12
        if len(_above(0, pressed)) < 3 or any(key < low or not close for key in others):
            return None
        return _spell(pressed, inversions=close)

    def _from_bass(self) -> _Decision | None:
        """Read a bass note struck alone, or with its octave, fifth or seventh, as a root."""
        keys, before = self._keys, self._before
        low = min(keys.strike)
        root, steps = low % 12, _above(low, keys.strike) - {7}
        if low >= _BASS_TOP or keys.gap < _BASS_GAP or steps not in ({0}, {0, 10}, {0, 11}):
            return None
        if before.chord and not before.spelled and len(keys.strike) == 1 and keys.gap < 4:
            return None  # part of a figure
        if keys.sounding.keys() - keys.strike - (set() if before.whole else self._spelled_keys):
            return None
        if any(key < low for key in keys.held):
            return None
        alternating = before.chord and root in before.chord.pitch_classes[:3:2]  # root or fifth
        if alternating and before.whole and len(keys.strike) == 1:
            return before._replace(whole=False)
        thirds = [third for third in (4, 3) if (root + third) % 12 in self.scale]
        if len(thirds) != 1 or 11 in steps:
            scores = self._network.scores(keys.features())
            minor = before.chord and 11 not in steps and scores[root, 3] > scores[root, 4]
            thirds = [3 if minor else 4]
        return _Decision(RecognizedChord(root, _BY_STEPS[steps | {thirds[0], 7}], root), True)

    def _by_model(self) -> RecognizedChord | None:
        keys, before = self._keys, self._before.chord
        scores = self._network.scores(keys.features())
        old = (before.root, _STEPS[before.quality][1]) if before else None
        if old in scores:
            scores[old] += self._margin
        root, third = max(scores, key=scores.__getitem__)
        if before and (root, third) == old:
            return before
        sounding = keys.strike.union(keys.sounding)
        # Only what is struck together colours a triad: the other notes may be passing.
        struck = _above(root, keys.strike)
        quality = _BY_STEPS.get(struck | {0}) if len(struck) > 2 else None
        if quality is None or _STEPS[quality][1] != third:
            quality = "m" if third == 3 else ""
        bass = min(sounding) % 12
        return RecognizedChord(
            root, quality, bass if (bass - root) % 12 in _STEPS[quality] else root
        )


# Notes that are known ahead are read in cells of half a beat.
_CANDIDATES = [
    (root, tuple((root + step) % 12 for step in _STEPS[quality]), cost)
    for quality, cost in {"": 0, "m": 0.01, "dim": 0.08, "7": 0.1, "m7": 0.14, "maj7": 0.16}.items()
    for root in range(12)
]  # the cost is what a cell must gain by the rarer or larger chord
# By position: on a barline, in the middle of the bar, on another beat, and between beats.
_CHANGE_COSTS = (0.15, 0.35, 0.42, 1.5)
_ROOT_BONUSES = (0.65, 0.1, 0.05, 0.0)  # for a cell whose bass is the root
_FULL_CELL = 6.0  # the weight of notes below which a cell counts for less


class _Span(NamedTuple):
    start: float  # in cells
    end: float
    pitch: int
    voice: str


def chords_of(notes: Iterable[Note], bar: float = 4) -> list[tuple[Fraction, RecognizedChord]]:
    """Name the chords of pitched notes, as (beat, chord) at each change.

    A barline falls at beat 0 and every `bar` beats. Each chord lasts until the next. A bare
    melody has none, unless it spells one out.
    """
    spans = sorted(
        _Span(start := 2 * float(n.beat), start + 2 * float(n.length), n.pitch, n.voice)
        for n in notes
    )
    cells: defaultdict[int, list[tuple[int, float]]] = defaultdict(list)  # (pitch, weight)
    for span in spans:
        for cell in _cells(span):
            share = min(span.end, cell + 1) - max(span.start, cell)
            accent = 1.5 if cell % 2 == 0 and abs(span.start - cell) < 0.3 else 1
            cells[cell].append((span.pitch, max(share, 0.1) * accent))
    blocks = _block_chords(spans, cells, 2 * bar)
    changes: list[tuple[Fraction, RecognizedChord]] = []
    for block, group in groupby(sorted(cells), blocks.get):
        run = list(group)
        for cell, chord in [(run[0], block)] if block else _likeliest_chords(run, cells, 2 * bar):
            if not changes or changes[-1][1] != chord:
                changes.append((Fraction(cell, 2), chord))
    return changes


def _cells(span: _Span) -> range:
    """Return the cells that a note sounds in, allowing for a player's timing."""
    first = floor(span.start + 0.25)
    return range(first, max(first + 1, ceil(span.end - 0.25)))


def _block_chords(
    spans: list[_Span], cells: dict[int, list[tuple[int, float]]], bar: float
) -> dict[int, RecognizedChord]:
    """Return the chord of each cell in which one voice holds a whole chord over its root."""
    struck = defaultdict(list)
    for span in spans:
        struck[_cells(span), span.voice, round(span.start * 2)].append(span.pitch)
    blocks: dict[int, RecognizedChord] = {}
    for (held, *_), pitches in sorted(struck.items(), key=lambda item: -len(item[0][0])):
        if len(pitches) < 3 or len(_above(0, pitches)) < 3:
            continue
        basses = [min(cells[cell])[0] for cell in held]
        chord = _spell([basses[0], *pitches], False) if len(_above(0, basses)) == 1 else None
        if chord and (len(_above(0, pitches)) == len(chord.pitch_classes) or len(held) > 3):
            blocks |= dict.fromkeys(held, chord)
    # Short stabs may be the upper part of a chord: they are read with the notes around them.
    for inside, group in groupby(sorted(cells), blocks.__contains__):
        if inside and len(run := list(group)) < min(bar, 6, len(cells)):
            for cell in run:
                del blocks[cell]
    return blocks


def _likeliest_chords(
    run: list[int], cells: dict[int, list[tuple[int, float]]], bar: float
) -> list[tuple[int, RecognizedChord]]:
    """Divide cells into chords by the Viterbi algorithm: the best fit, less a cost per change."""
    totals, starts = [0.0] * len(_CANDIDATES), [0] * len(_CANDIDATES)
    best_until = []  # for each cell, the best candidate that ends with it, and where that began
    for place, cell in enumerate(run):
        weights, whole = [0.0] * 12, max(_FULL_CELL, sum(weight for _, weight in cells[cell]))
        for pitch, weight in cells[cell]:
            weights[pitch % 12] += weight / whole
        low = min(cells[cell])[0]
        position = 0 if cell % bar == 0 else 3 if cell % 2 else 1 if 2 * cell % bar == 0 else 2
        bonus = _ROOT_BONUSES[position] * _depth(low - 6)
        changed = max(totals) - _CHANGE_COSTS[position]
        weigh, bass, presence = weights.__getitem__, low % 12, sum(weights)
        for i, (root, tones, cost) in enumerate(_CANDIDATES):
            if totals[i] < changed:
                totals[i], starts[i] = changed, place
            totals[i] += sum(map(weigh, tones)) - cost * presence + (bonus if root == bass else 0)
        best = totals.index(max(totals))
        best_until.append((best, starts[best]))
    found, end = [], len(run)
    while end:
        best, start = best_until[end - 1]
        if chord := _name(*_CANDIDATES[best][:2], [cells[cell] for cell in run[start:end]]):
            cell = run[start]  # a chord that enters after a rest on the beat belongs to that beat
            found.append((cell - 1 if cell % 2 and cell - 1 not in cells else cell, chord))
        end = start
    return found[::-1]


def _name(
    root: int, tones: tuple[int, ...], cells: list[list[tuple[int, float]]]
) -> RecognizedChord | None:
    """Name a stretch by its likeliest chord, or by what it spells if its tones sound at once."""
    weights: defaultdict[int, float] = defaultdict(float)
    for cell in cells:
        for pitch, weight in cell:
            weights[pitch % 12] += weight
    low = min(cells[0])[0]
    together = any(len({pitch % 12 for pitch, _ in cell}) == len(weights) for cell in cells)
    if together and (chord := _spell([low % 12 - 12, *weights], inversions=True)):
        return chord
    heard = [tone for tone in tones if tone in weights]
    if all(len(cell) == 1 for cell in cells):  # a bare melody
        if len(heard) < 3 or sum(weights[tone] for tone in heard) < 0.85 * sum(weights.values()):
            return None
    elif len(heard) < 2:
        return None
    bass = low % 12 if low % 12 in tones and low < _BASS_TOP else root
    return RecognizedChord(root, _BY_STEPS[_above(root, tones)], bass)
