"""The operators that change pitches."""

from perform.derive.chance import ChoiceKey
from perform.derive.limits import Fault, distance
from perform.derive.operators.chords import Follow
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
def transpose(use: OperatorUse, steps: Exact) -> Player:
    return _moved(use, distance(use.site, steps))


@operator
def shift(use: OperatorUse, semitones: Exact) -> Player:
    return _moved(use, distance(use.site, semitones) * SEMITONE)


@operator
def octave(use: OperatorUse, octaves: Exact) -> Player:
    return _moved(use, distance(use.site, octaves) * OCTAVE)


@operator
def invert(use: OperatorUse, degree: Exact | None = None) -> Player:
    if degree is None:
        return streaming(use, lambda line, context, place: Mirror(line))
    return _moved(use, 2 * (distance(use.site, degree) - 1), sign=-1)


@operator
def revoice(use: OperatorUse, times: Exact) -> Player:
    if not -1000 <= times <= 1000:
        raise Fault(use.site, "revoice turns a chord at most 1,000 times")
    return streaming(use, lambda line, context, place: Revoice(line, times // 1))


@operator
def replace(use: OperatorUse, old: Exact, new: Exact) -> Player:
    step, move = old // 1 - 1, distance(use.site, new // 1 - old // 1)
    tables = tabled(
        lambda key, pitch: pitch + move * ((parts(pitch)[0] - step) % len(key.scale) == 0)
    )
    return inheriting(use, lambda context: staged(context, use.site, Repitch(tables)))


@operator
def range_(use: OperatorUse, low: Exact, high: Exact) -> Player:
    lowest = max(0, min(116, low // 1))
    limits = Range(lowest, max(lowest + 11, min(127, high // 1)), use.keys)
    return inheriting(use, lambda context: staged(merge_folds(context), use.site, Fold(limits)))


@operator
def key(use: OperatorUse, new: MusicalKey) -> Player:
    return restyling(
        use,
        lambda shape: SHAPES[shape.unit, new, shape.legato],
        lambda manner: manner.but(key=new, keeps_key=True),
    )


def _following(use: OperatorUse, name: str, rank: int | None) -> Player:
    def follow(line: Line, context: Context, place: ChoiceKey) -> Stage:
        chords = use.learned.binding(line, context, name, use.site)
        return Follow(line, chords, context.shape.key, rank)

    return streaming(use, follow)


@operator
def over(use: OperatorUse, name: str) -> Player:
    return _following(use, name, None)


@operator
def snap(use: OperatorUse, name: str, rank: Exact = 0) -> Player:
    return _following(use, name, distance(use.site, rank))
