"""What has lately been played on a keyboard, and its features for the triad network."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from math import cos, exp, inf, tau
from typing import NamedTuple

from perform.music.general_midi import (
    ALL_NOTES_OFF,
    ALL_SOUND_OFF,
    CONTROLLER,
    NOTE_OFF,
    NOTE_ON,
    PEDAL,
    is_note_on,
)

SPREAD = 0.06
"""Keys pressed within so many seconds of the first are one strike."""
OVERLAP = 0.25
"""An older key or the pedal, let go within so many seconds of a strike, was no part of it."""
MEASURES = 20
"""So many features, the last ones, belong to no pitch class."""

_FADES = (0.25, 1.0, 3.0, 20.0, 120.0)  # seconds
_EARLY = 0.15  # beats by which a note may come before the beat that it belongs to


class _Bass(NamedTuple):
    key: int
    time: float
    tones: set[int]  # the pitch classes struck with it, and until the next bass note


class RecentKeys:
    """The keys that are down and that sound, the latest strike, and fading counts of the rest."""

    def __init__(self) -> None:
        self.held: set[int] = set()
        self.sounding: dict[int, float] = {}  # held or pedalled, with the time it was pressed
        self.strike: set[int] = set()
        self.struck_at = -inf
        self.gap = inf  # between the last two strikes
        self._pedal, self._pedal_lifted_at = False, -inf
        self._fading = [[0.0] * 12 for _ in _FADES]
        self._low = [0.0] * 12
        self._bass = self._earlier_bass = _Bass(0, -inf, set())
        # What was played over a bass note before, by its pitch class and that of the one before it.
        self._over_bass: defaultdict[tuple[int, ...], list[float]] = defaultdict(lambda: [0.0] * 12)
        self._bar = _KeysInBar()

    def begins_strike(self, time: float, message: Sequence[int]) -> bool:
        """Return whether a MIDI message is the first key of a new strike."""
        return _is_press(message) and not 0 <= time - self.struck_at <= SPREAD

    def hear(
        self, time: float, message: Sequence[int], beat: float | None = None, bar: float = 4
    ) -> bool:
        """Take in a MIDI message, and return whether it bears on the chord."""
        if len(message) != 3:
            return False
        kind, number, value = message[0] & 0xF0, message[1], message[2]
        if _is_press(message):
            if self.begins_strike(time, message):
                self._begin_strike(time, beat, bar)
            self._press(number)
            return True
        if kind in (NOTE_OFF, NOTE_ON):
            self.held.discard(number)
        elif kind == CONTROLLER and number == PEDAL:
            if self._pedal and value < 64:
                self._pedal_lifted_at = time
            self._pedal = value >= 64
        elif kind == CONTROLLER and number in (ALL_SOUND_OFF, ALL_NOTES_OFF):
            self.held.clear()
        # A strike counts whole, however short: fingers that lift change nothing.
        ended = [] if self._pedal else [key for key in self.sounding if key not in self.held]
        for key in ended:
            del self.sounding[key]
        older = any(key not in self.strike for key in ended)
        return older and time - self.struck_at <= OVERLAP and self.strike <= self.held

    def _begin_strike(self, time: float, beat: float | None, bar: float) -> None:
        with_bass = self._bass.time == self.struck_at
        if time < self.struck_at:  # the clock was set back
            self._bass = self._earlier_bass = _Bass(0, -inf, set())
            self.struck_at, self.sounding = -inf, dict.fromkeys(self.sounding, time)
        self._bass.tones.update(key % 12 for key in self.strike)
        self.gap, self.struck_at, self.strike = time - self.struck_at, time, set()
        self._bar.move(beat, bar, self.gap, with_bass)
        for row, seconds in zip([*self._fading, self._low], (*_FADES, 1.0), strict=True):
            kept = exp(-self.gap / seconds)
            row[:] = [value * kept for value in row]

    def _press(self, key: int) -> None:
        time, bass = self.struck_at, self._bass
        self.held.add(key)
        self.strike.add(key)
        self.sounding[key] = time
        self._bar.add(key)
        for row in self._fading:
            row[key % 12] += 1
        self._low[key % 12] += _depth(key)
        age = time - bass.time
        if age == 0:
            self._bass = bass._replace(key=min(bass.key, key))
        elif key <= bass.key + 2 + 4 * age or (age > 1 and key <= min(self.sounding) < 55):
            for row in self._played_over_bass():
                row[:] = [0.8 * count + (tone in bass.tones) for tone, count in enumerate(row)]
            self._earlier_bass, self._bass = bass, _Bass(key, time, set())

    def _played_over_bass(self) -> list[list[float]]:
        line = (self._earlier_bass.key % 12, self._bass.key % 12)
        return [self._over_bass[line[1:]], self._over_bass[line]]

    def features(self) -> list[float]:
        """Return rows of twelve numbers, one for each pitch class, and then the `MEASURES`."""
        now, bass, earlier = self.struck_at, self._bass, self._earlier_bass
        sounding, lowest = self.strike.union(self.sounding), min(self.strike)
        over_bass = bass.tones | {key % 12 for key in self.strike}
        *short, long, longest = self._fading
        rows = [
            *map(_marks, (self.held | self.strike, sounding, self.strike, [min(sounding)])),
            *map(_marks, ([bass.key], over_bass, earlier.tones, *self._bar.key_sets())),
            _row((key, exp(time - now)) for key, time in self.sounding.items()),
            _row((key, _depth(key - 12)) for key in sounding),
            _row([(lowest, _depth(lowest))]),
            _row([(bass.key, exp(bass.time - now))]),
            _row([(earlier.key, exp((earlier.time - now) / 3))]),
            *([2 * count / (1 + count) for count in row] for row in (*short, self._low)),
            [count / (1 + count) for count in longest],
            *map(_shares, (long, *self._played_over_bass())),
        ]
        return [
            *(value for row in rows for value in row),
            *self._bar.measures(),
            min(self.gap, 1),
            min(len(self.strike) / 4, 1),
            min(len(sounding) / 8, 1),
            len(over_bass) / 4,
            _depth(lowest),
            _depth(bass.key),
            bass.time == now,
            exp(bass.time - now),
            self._pedal,
            exp(-3 * abs(now - self._pedal_lifted_at)),
        ]


class _KeysInBar:
    """The latest strike's place in the band's bar, and how well the player keeps to that bar."""

    def __init__(self) -> None:
        self._place: float | None = None
        self._eighth = 0  # the eighth note of a bar of 4/4 that is most like the place
        self._since: list[set[int]] = [set(), set(), set()]  # the beat, half bar and barline
        self._on_grid = self._bass_on_strong_beat = 0.0  # running means

    def move(self, beat: float | None, bar: float, gap: float, had_bass: bool) -> None:
        """Go on to a new strike, `gap` seconds after one that had a bass note or had none."""
        before = self._place
        if had_bass and before is not None:
            self._bass_on_strong_beat += 0.15 * (
                (self._eighth % 4 == 0) - self._bass_on_strong_beat
            )
        if beat is None:
            self._place, self._since = None, [set(), set(), set()]
            return
        place = self._place = (beat + _EARLY) % bar
        half, count = bar / 2 if bar % 2 == 0 else bar, int(place)
        like = 0 if count == 0 else 2 if count == half else 3 if count + 1 >= bar else 1
        self._eighth = 2 * like + (place % 1 > 0.5)
        self._on_grid += 0.1 * (cos(4 * tau * beat) - self._on_grid)
        for keys, span in zip(self._since, (1, half, bar), strict=True):
            if before is None or place <= before or place // span != before // span or gap > span:
                keys.clear()

    def add(self, key: int) -> None:
        if self._place is not None:
            for keys in self._since:
                keys.add(key)

    def key_sets(self) -> list[Collection[int]]:
        """Return the keys since the beat, half bar and barline, and the lowest of the last two."""
        return [*self._since, *(sorted(keys)[:1] for keys in self._since[1:])]

    def measures(self) -> list[float]:
        if self._place is None:
            return [0.0] * 10
        eighths = [eighth == self._eighth for eighth in range(8)]
        return [*eighths, max(0, self._on_grid), self._bass_on_strong_beat]


def _is_press(message: Sequence[int]) -> bool:
    return len(message) == 3 and is_note_on(message)


def _depth(key: int) -> float:
    return min(1.5, max(0.0, (66 - key) / 24))


def _row(values: Iterable[tuple[int, float]]) -> list[float]:
    row = [0.0] * 12
    for key, value in values:
        row[key % 12] = max(row[key % 12], value)
    return row


def _marks(keys: Iterable[int]) -> list[float]:
    row = [0.0] * 12
    for key in keys:
        row[key % 12] = 1.0
    return row


def _shares(counts: list[float]) -> list[float]:
    most = max(counts) + 0.5
    return [count / most for count in counts]
