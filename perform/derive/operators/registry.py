"""The registry of operators' functions, and the four patterns that most are made on."""

from collections.abc import Callable, Collection, Mapping
from typing import NamedTuple, TypeVar

from perform.derive.chance import ChoiceKey
from perform.derive.operators.stages import staged
from perform.derive.players.learned import Learned
from perform.derive.players.operands import CompiledItem, Grower
from perform.derive.players.repeats import Passes
from perform.derive.runtime.context import Context, Stage
from perform.derive.runtime.drawing import draw_whole
from perform.derive.runtime.emit import play_motif
from perform.derive.runtime.line import Line, Locals, Player
from perform.derive.runtime.motif import Motif, Shape
from perform.derive.runtime.tone import ToneDefaults
from perform.derive.trace import Site
from perform.language.operators import BuiltIn
from perform.music.key import MusicalKey
from perform.music.memo import Memo

Maker = TypeVar("Maker", bound=Callable[..., Player])

MAKERS: dict[str, Callable[..., Player]] = {}
"""By the names in `perform.language.operators.OPERATORS`."""


class OperatorUse(NamedTuple):
    """One use of an operator, and what it may need of the grammar around it."""

    row: BuiltIn
    item: CompiledItem
    site: Site  # where to report a `Fault`
    salt: int  # `within(place, use.salt)` is the key to this use's own random choices
    passes: Passes
    grow: Grower
    keys: Collection[MusicalKey]  # all that the grammar names
    voices: Mapping[str, int]
    learned: Learned


def operator(make: Maker) -> Maker:
    """Register a function as the operator of the same name, less any ``_`` at its end."""
    MAKERS[make.__name__.removesuffix("_")] = make
    return make


def inheriting(use: OperatorUse, change: Callable[[Context], Context]) -> Player:
    """Make the player of an operator that only changes the context.

    It keeps its last result, as a loop brings the same context again and again.
    """
    item = use.item.play
    outer = inner = None

    def play(line: Line, context: Context, local: Locals, place: ChoiceKey) -> bool:
        nonlocal outer, inner
        if context is not outer or inner is None:
            outer, inner = context, change(context)
        return item(line, inner, local, place)

    return play


def restyling(
    use: OperatorUse,
    shape: Callable[[Shape], Shape] = lambda same: same,
    defaults: Callable[[ToneDefaults], ToneDefaults] = lambda same: same,
) -> Player:
    """Make the player of an operator that changes the shape or the defaults, each only once."""
    shapes, new_defaults = Memo(shape, most=64), Memo(defaults, most=64)
    return inheriting(
        use, lambda context: context.restyled(shapes[context.shape], new_defaults[context.defaults])
    )


def streaming(use: OperatorUse, make: Callable[[Line, Context, ChoiceKey], Stage]) -> Player:
    """Make the player of an operator that is a stage, made anew each time that it is played."""

    def play(line: Line, context: Context, local: Locals, place: ChoiceKey) -> bool:
        inner = staged(context, use.site, make(line, context, place))
        return use.item.play(line, inner, local, place)

    return play


def varying(use: OperatorUse, vary: Callable[[Motif, Line], Motif]) -> Player:
    """Make the player of an operator that needs its item drawn whole."""

    def play(line: Line, context: Context, local: Locals, place: ChoiceKey) -> bool:
        return draw_whole(line, use.site, use.item.play, context, local, place, sound, context)

    def sound(line: Line, motif: Motif, context: Context) -> bool:
        return play_motif(line, context, vary(motif, line), 0)

    return play
