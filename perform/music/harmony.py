"""The harmony under a stretch of music: its keys and chords, as spans of beats."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from perform.music.beat import Exact
from perform.music.chord import likely_root
from perform.music.key import MusicalKey, key_of
from perform.music.notes import PitchClasses
from perform.music.pitch import Spelling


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
