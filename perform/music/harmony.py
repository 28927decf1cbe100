"""The harmony under a stretch of music: its keys and chords, as spans of beats."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias, TypeVar

from perform.music.beat import Exact, Ticks
from perform.music.chord import likely_root
from perform.music.key import MusicalKey, key_of
from perform.music.notes import START, FigureNote, PitchClasses
from perform.music.pitch import Spelling

_Value = TypeVar("_Value")
TimedValues: TypeAlias = list[tuple[Ticks, _Value]]
"""Values, each of which holds from its time until the next."""


def value_at(steps: TimedValues[_Value], time: Ticks) -> _Value:
    """Return the value that holds at `time`. Before the first, that is the first."""
    return steps[max(0, bisect_right(steps, time, key=START) - 1)][1]


class RootedChord(NamedTuple):
    """A chord as pitch classes from 0 (C) to 11 (B). The root is one of the `tones`."""

    root: int
    tones: PitchClasses


class HarmonySpan(NamedTuple):
    """The key and the chord from `beat` until the next span. Either may be unknown."""

    beat: Exact
    key: MusicalKey | None
    chord: RootedChord | None = None

    def __reduce__(self) -> tuple[Callable[..., "HarmonySpan"], tuple[object, ...]]:
        """Cross a pipe with the key by name, so that equal keys stay one object."""
        return _span_of, (self.beat, self.key and (self.key.tonic, self.key.scale), self.chord)


def _span_of(
    beat: Exact, key: tuple[Spelling, tuple[int, ...]] | None, chord: RootedChord | None
) -> HarmonySpan:
    return HarmonySpan(beat, key_of(*key) if key else None, chord)


def with_likely_root(tones: PitchClasses) -> RootedChord:
    """Return the chord of some tones, rooted on the one that has a fifth and a third above it."""
    return RootedChord(likely_root(sorted(tones)), tones)


def counted_from(origin: Exact, spans: Sequence[HarmonySpan]) -> tuple[HarmonySpan, ...]:
    """Return the spans with their beats counted from `origin`."""
    return tuple(span._replace(beat=span.beat - origin) for span in spans)


class Placement(NamedTuple):
    """Where a phrase lay in the band's music, in beats from the start of its turn or bar."""

    beats: tuple[float, ...]
    """The start of each note, with any swing taken out. Those of a pickup are below 0."""
    tempo: float
    harmony: tuple[HarmonySpan, ...] = ()


def refitted(
    notes: Sequence[FigureNote], before: Sequence[HarmonySpan], now: Sequence[HarmonySpan]
) -> list[FigureNote]:
    """Return a line that was made for one harmony, moved as little as will suit another.

    A note on a beat, a long one and the last go to the chord. Others need only be in the key.
    """
    fitted = []
    for note in notes:
        (_, old_key, old_chord), (_, key, chord) = _at(before, note.beat), _at(now, note.beat)
        if not note.is_drum and (key != old_key or chord not in (None, old_chord)):
            tones = chord.tones if chord else frozenset()
            stands_out = note.beat % 1 == 0 or note.length >= 1 or note.beat == notes[-1].beat
            if not (chord and stands_out):
                tones = scale_with_chord(key.pitch_classes if key else frozenset(range(12)), tones)
            pitches = (pitch for pitch in range(128) if pitch % 12 in tones)
            note = note._replace(pitch=min((abs(each - note.pitch), each) for each in pitches)[1])
        fitted.append(note)
    return fitted


def _at(spans: Sequence[HarmonySpan], beat: Exact) -> HarmonySpan:
    return next((span for span in reversed(spans) if span.beat <= beat), spans[0])


def scale_with_chord(scale: PitchClasses, tones: PitchClasses) -> PitchClasses:
    """Return a scale with a chord's tones, and without its own next to those that it lacked."""
    return tones | scale - {(tone + step) % 12 for tone in tones - scale for step in (-1, 1)}
