"""The limit on how many notes in a row may be copied, in any transposition."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

from perform.models.continuator.sampler import Path, PathStep, Veto


class CopyLimit(NamedTuple):
    """Some music, as its `intervals`, and the most notes of it that may be played in a row."""

    steps: bytes | bytearray
    most_notes: int


def copy_veto(
    pitches_of: Callable[[PathStep], list[int]], before: list[int], originals: Sequence[CopyLimit]
) -> Veto:
    """Return a test of whether a path's newest chord makes too long a copy of an original.

    `before` has the pitches that were played before the path.
    """
    reach = max(original.most_notes for original in originals) + 1

    def copies(path: Path) -> bool:
        played = before[-reach:]
        for step in path[-reach:]:
            played += pitches_of(step)
        steps = bytes([(later - earlier) % 256 for earlier, later in pairwise(played)])
        newest = len(pitches_of(path[-1]))
        return any(
            steps[end - most : end] in source
            for source, most in originals
            for end in range(max(most, len(steps) - newest + 1), len(steps) + 1)
        )

    return copies
