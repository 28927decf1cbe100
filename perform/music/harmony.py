"""The harmony under a stretch of music: its keys and chords, as spans of beats."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from perform.music.beat import Exact
from perform.music.key import MusicalKey, key_of
from perform.music.notes import PitchClasses
from perform.music.pitch import Spelling

# How much a tone at each number of semitones above another speaks for that one being the root.
_ROOT_SUPPORT = (0, 0, 0, 3, 4, 0, 1, 5, 0, 0, 2, 1)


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

    def support(root: int) -> int:
        return sum(_ROOT_SUPPORT[(tone - root) % 12] for tone in tones)

    return RootedChord(max(sorted(tones), key=support), tones)


def counted_from(origin: Exact, spans: Sequence[HarmonySpan]) -> tuple[HarmonySpan, ...]:
    """Return the spans with their beats counted from `origin`."""
    return tuple(span._replace(beat=span.beat - origin) for span in spans)


class Placement(NamedTuple):
    """Where a phrase lay in the band's music, in beats from the start of its turn or bar."""

    beats: tuple[float, ...]
    """The start of each note, with any swing taken out. Those of a pickup are below 0."""
    tempo: float
    harmony: tuple[HarmonySpan, ...] = ()
