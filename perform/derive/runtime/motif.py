"""A motif is a finished run of tones: written out in the text, or drawn whole."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from perform.derive.runtime.tone import Tone
from perform.music.beat import Exact, Ticks, divided, scaled
from perform.music.key import MusicalKey
from perform.music.memo import Memo
from perform.music.notes import START

_MOST_SHAPES = 64


class Shape:
    """The settings that a motif is fitted to: the ticks in a beat, the key and the legato."""

    __slots__ = ("key", "legato", "unit")

    def __init__(self, settings: tuple[Ticks, MusicalKey, Exact]) -> None:
        self.unit, self.key, self.legato = settings


SHAPES = Memo(Shape)


class Fitted(NamedTuple):
    """A motif's tones and length in one shape. `has_changes` says if any tone is not a note."""

    tones: list[Tone]
    length: Ticks
    has_changes: bool


class Motif:
    """Tones in order of start, counted from 0, in the `shape` that they were made in."""

    __slots__ = ("fitted", "length", "readings", "shape", "tones")

    def __init__(self, tones: list[Tone], length: Ticks, shape: Shape, has_changes: bool) -> None:
        tones.sort(key=START)
        self.tones = tones
        self.length = length
        self.shape = shape
        self.fitted = {shape: Fitted(tones, length, has_changes)}
        self.readings: dict[object, Any] = {}  # as chords or as a rhythm, for those who ask

    @property
    def extent(self) -> Ticks:
        """Its length in ticks, or the end of its last tone if that is later."""
        return max(self.length, *[tone[0] + tone[1] for tone in self.tones], 0)

    def varied(self, tones: list[Tone], length: Ticks) -> "Motif":
        """Return a motif of other tones, in the same shape."""
        return Motif(tones, length, self.shape, self.fitted[self.shape].has_changes)

    def fit(self, shape: Shape) -> Fitted:
        """Return the motif as it is played in `shape`."""
        if fitted := self.fitted.get(shape):
            return fitted
        if len(self.fitted) > _MOST_SHAPES:
            self.fitted = {self.shape: self.fitted[self.shape]}
        factor = divided(shape.unit, self.shape.unit)
        tones = stretched(self.tones, factor, scaled(factor, shape.legato))
        if shape.key is not self.shape.key:
            tones = [_in_key(tone, shape.key) for tone in tones]
        if has_changes := self.fitted[self.shape].has_changes:
            tones = with_charts_stretched(tones, factor)
        fitted = self.fitted[shape] = Fitted(tones, scaled(self.length, factor), has_changes)
        return fitted


def stretched(tones: Iterable[Tone], of_starts: Exact, of_lengths: Exact) -> list[Tone]:
    """Return the tones with their starts and their lengths scaled by two factors."""
    a, b = of_starts.numerator, of_starts.denominator
    c, d = of_lengths.numerator, of_lengths.denominator
    return [
        (divided(start * a, b), divided(length * c, d), pitch, mark, origin)
        for start, length, pitch, mark, origin in tones
    ]


def with_charts_stretched(tones: list[Tone], factor: Exact) -> list[Tone]:
    """Return the tones, with the chords of each `changes` among them scaled in time."""

    def scale(tone: Tone) -> Tone:
        start, length, pitch, mark, origin = tone
        if mark.traits.chart is None:
            return tone
        chords, age = mark.traits.chart
        longer = chords.varied(
            stretched(chords.tones, factor, factor), scaled(chords.length, factor)
        )
        return start, length, pitch, mark.but(chart=(longer, scaled(age, factor))), origin

    return tones if factor == 1 else list(map(scale, tones))


def _in_key(tone: Tone, key: MusicalKey) -> Tone:
    """Respell a fixed pitch: a new key does not move it, but is what it will be transposed in."""
    start, length, pitch, mark, origin = tone
    if mark.traits.kind != "fixed" or mark.traits.keeps_key:
        return tone
    return start, length, key.respell(pitch, mark.key), mark, origin
