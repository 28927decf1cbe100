"""Drawing an item apart from the piece, for an operator or a binding to work on."""

from collections.abc import Callable, Iterator
from typing import Any

from perform.derive.chance import ChoiceKey
from perform.derive.runtime.context import Context
from perform.derive.runtime.line import Line, Locals, Player
from perform.derive.runtime.motif import Motif, Shape
from perform.derive.runtime.scope import Join
from perform.derive.trace import Site


def draw_whole(
    line: Line,
    site: Site,
    item: Player,
    context: Context,
    local: Locals,
    place: ChoiceKey,
    then: Callable[..., bool],
    *arguments: Any,
    is_bound: bool = False,
) -> bool:
    """Draw all of an item, with the knobs as they are now. ``then(line, motif, *arguments)``."""
    scope = line.scope.inner(line.now, is_bound)
    inner = context.isolated()
    inner_line = line.fork(scope, site, Join(line.time), item, inner, local, place)
    if scope.queue:
        line.inner = scope
        return line.pause(_finish, inner_line, inner.shape, then, arguments)
    return _finish(line, inner_line, inner.shape, then, arguments)


def _finish(
    line: Line,
    inner_line: Line,
    shape: Shape,
    then: Callable[..., bool],
    arguments: tuple[Any, ...],
) -> bool:
    scope, now = inner_line.scope, line.time
    tones = [
        (start - now, length, pitch, mark, origin)
        for start, length, pitch, mark, origin in scope.tones
    ]
    line.cursor, line.improvised = inner_line.cursor, inner_line.improvised
    return then(
        line, Motif(tones, inner_line.join.time - now, shape, scope.has_changes), *arguments
    )


def proceed(line: Line, work: Iterator[None]) -> bool:
    """Run a generator as a player. It yields whenever its line has to wait."""
    for _ in work:
        return line.pause(proceed, work)
    return False
