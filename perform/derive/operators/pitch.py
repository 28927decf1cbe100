"""The operators that change pitches."""

from perform.derive.chance import ChoiceKey
from perform.derive.limits import Fault
from perform.derive.operators.chords import FollowChords
from perform.derive.operators.held import FollowHeld, held_steps
from perform.derive.operators.ranges import Fold, Range, merge_folds
from perform.derive.operators.registry import (
    OperatorUse,
    inheriting,
    operator,
    restyling,
    streaming,
)
from perform.derive.operators.stages import Mirror, Repitch, Revoice, staged, tabled
from perform.derive.runtime.context import Context, Stage
from perform.derive.runtime.line import Line, Player
from perform.derive.runtime.motif import SHAPES
from perform.music.beat import Exact
from perform.music.key import MusicalKey
from perform.music.pitch import OCTAVE, SEMITONE, Pitch, parts


def _moved(use: OperatorUse, shift: Pitch, sign: int = 1) -> Player:
    return inheriting(use, lambda context: context.moved(shift, sign))


@operator
def transpose(use: OperatorUse, steps: int) -> Player:
    """Move the item by scale steps."""
    return _moved(use, steps)


@operator
def shift(use: OperatorUse, semitones: int) -> Player:
    """Move the item by semitones."""
    return _moved(use, semitones * SEMITONE)


@operator
def octave(use: OperatorUse, octaves: int) -> Player:
    """Move the item by octaves."""
    return _moved(use, octaves * OCTAVE)


@operator
def invert(use: OperatorUse, axis: Pitch | None = None) -> Player:
    """Turn each pitch into ``axis - pitch``. With no axis, the first note stays as it is."""
    if axis is None:
        return streaming(use, lambda line, context, place: Mirror(line))
    return _moved(use, axis, sign=-1)


@operator
def revoice(use: OperatorUse, times: Exact) -> Player:
    """Invert each chord so many times."""
    if not -1000 <= times <= 1000:
        raise Fault(use.site, f"{use.row.name} turns a chord at most 1,000 times")
    return streaming(use, lambda line, context, place: Revoice(line, times // 1))


@operator
def replace(use: OperatorUse, step: int, move: int) -> Player:
    """Move each note on one step of the scale, in any octave, by `move` steps."""
    tables = tabled(
        lambda key, pitch: pitch + move * ((parts(pitch)[0] - step) % len(key.scale) == 0)
    )
    return inheriting(use, lambda context: staged(context, use.site, Repitch(tables)))


@operator
def range_(use: OperatorUse, lowest: int, highest: int) -> Player:
    """Move each note by octaves until it lies between two MIDI numbers."""
    limits = Range(lowest, highest, use.keys)
    return inheriting(use, lambda context: staged(merge_folds(context), use.site, Fold(limits)))


@operator
def key(use: OperatorUse, new: MusicalKey) -> Player:
    """Read the item's degrees in another key."""
    return restyling(
        use,
        lambda shape: SHAPES[shape.unit, new, shape.legato],
        lambda defaults: defaults.but(key=new, keeps_key=True),
    )


def _following(use: OperatorUse, name: str, rank: int | None) -> Player:
    def follow(line: Line, context: Context, place: ChoiceKey) -> Stage:
        chords = use.learned.binding(line, context, name, use.site)
        if line.scope.is_detailed and (steps := held_steps(chords.motif)) is not None:
            return FollowHeld(use.learned.controls, steps, rank)
        return FollowChords(line, chords, context.shape.key, rank)

    return streaming(use, follow)


@operator
def over(use: OperatorUse, name: str) -> Player:
    """Count the item's degrees from the root of the binding's chord at that time."""
    return _following(use, name, None)


@operator
def snap(use: OperatorUse, name: str, rank: int) -> Player:
    """Move each note to the nearest tone of the binding's chord, or to the `rank`th above."""
    return _following(use, name, rank)
