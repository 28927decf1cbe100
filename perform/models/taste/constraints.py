"""The melodic constraints that a taste ranks.

To add one, give it a row in `CONSTRAINTS`, and a line in docs/taste.md.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from perform.models.taste.shape import MelodyShape, shape_of
from perform.music.key import MusicalKey

FEWEST_NOTES = 3
"""Fewer have no shape to judge."""
PHRASE = 16
"""Melodies of different lengths are compared by their violations in so many notes."""


class Constraint(NamedTuple):
    """Something that a melody should avoid, and the function that counts its violations."""

    name: str
    forbids: str
    violations: Callable[[MelodyShape], int]
    counted: bool = False
    """Whether it is violated at each place, and not just once or never."""
    case_of: str | None = None
    """The constraint whose graver violations these are."""


def _leaps(tune: MelodyShape) -> int:
    return sum(tune.intervals[7:])


def _off_the_tonic(tune: MelodyShape) -> bool:
    return len(tune.scale) < 12 and tune.ending[-1] != 0


def _no_cadence(tune: MelodyShape) -> bool:
    return len(tune.scale) < 12 and tune.ending not in ((11, 0), (2, 0), (7, 0))


def _outside_the_scale(tune: MelodyShape) -> int:
    return tune.notes - sum(map(tune.degrees.__getitem__, tune.scale))


def _one_way(tune: MelodyShape) -> bool:
    return 100 * max(tune.rises, tune.falls) > 85 * (tune.rises + tune.falls)


CONSTRAINTS = (
    Constraint("LEAP", "a fifth or more", _leaps, counted=True, case_of="NONSTEP"),
    Constraint("TRITONE", "a tritone", lambda tune: tune.intervals[6], counted=True),
    Constraint("NONSTEP", "more than a tone", lambda tune: sum(tune.intervals[3:]), counted=True),
    Constraint("REPEAT", "a repeated note", lambda tune: tune.intervals[0], counted=True),
    Constraint("SEMITONE", "a semitone", lambda tune: tune.intervals[1], counted=True),
    Constraint("WIDE-RANGE", "a range over an octave", lambda tune: tune.span > 12),
    Constraint("NARROW-RANGE", "a range under a fifth", lambda tune: tune.span < 7),
    Constraint("NON-SCALE", "a note outside the scale", _outside_the_scale, counted=True),
    Constraint("CADENCE", "an end with no cadence", _no_cadence),
    Constraint("END-ON-TONIC", "an end off the tonic", _off_the_tonic),
    Constraint("PEAK-EARLY", "a peak in the first half", lambda tune: 2 * tune.peak <= tune.notes),
    Constraint("PEAK-LATE", "a peak in the second half", lambda tune: 2 * tune.peak > tune.notes),
    Constraint(
        "ARC-SHAPE", "moves against the arc", lambda tune: 4 * tune.against_arc > tune.notes
    ),
    Constraint("DIR-CHANGE", "many turns", lambda tune: 3 * tune.turns > tune.notes),
    Constraint("MONOTONIC", "moving one way only", _one_way),
)
NAMES = tuple(constraint.name for constraint in CONSTRAINTS)
GENERAL = {
    NAMES.index(each.name): NAMES.index(each.case_of) for each in CONSTRAINTS if each.case_of
}
"""The index of the general constraint, by that of its special case."""


def violations(tune: MelodyShape) -> tuple[int, ...]:
    """Return how often each constraint is violated, in the order of the table."""
    return tuple([int(constraint.violations(tune)) for constraint in CONSTRAINTS])


def scaled_violations(pitches: Sequence[int], key: MusicalKey) -> tuple[float, ...]:
    """Return a melody's violations, scaled to the length of a `PHRASE`."""
    counts, notes = violations(shape_of(pitches, key)), len(pitches)
    return tuple(
        count * PHRASE / notes if constraint.counted else count
        for constraint, count in zip(CONSTRAINTS, counts, strict=True)
    )
