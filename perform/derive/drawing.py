"""Drawing an item apart from the piece, for an operator or a binding to work on."""

from collections.abc import Callable, Generator, Iterator
from heapq import heappop, heappush
from typing import Any

from perform.derive.chance import Place
from perform.derive.context import Context
from perform.derive.line import Join, Line, Locals, Player, Scope
from perform.derive.marks import Tone
from perform.derive.motif import Motif, Shape
from perform.derive.trace import Site
from perform.music.beat import Ticks


def draw_whole(
    line: Line,
    site: Site,
    item: Player,
    context: Context,
    local: Locals,
    place: Place,
    then: Callable[..., bool],
    *arguments: Any,
) -> bool:
    """Draw all of an item, with the knobs as they are now. ``then(line, motif, *arguments)``."""
    scope = Scope(line.scope.output, line.scope.depth + 1, line.now)
    inner = context.afresh()
    drawer = line.fork(scope, site, Join(line.time), item, inner, local, place)
    if scope.queue:
        line.inner = scope
        return line.pause(_finish, drawer, inner.shape, then, arguments)
    return _finish(line, drawer, inner.shape, then, arguments)


def _finish(
    line: Line, drawer: Line, shape: Shape, then: Callable[..., bool], arguments: tuple[Any, ...]
) -> bool:
    scope, now = drawer.scope, line.time
    tones = [
        (start - now, length, pitch, mark, origin)
        for start, length, pitch, mark, origin in scope.tones
    ]
    line.cursor = drawer.cursor
    return then(line, Motif(tones, drawer.join.time - now, shape, scope.has_changes), *arguments)


def proceed(line: Line, work: Iterator[None]) -> bool:
    """Play by a generator, which yields whenever its line has to wait."""
    for _ in work:
        return line.pause(proceed, work)
    return False


class Reader:
    """Draws an item, which may be endless, one onset at a time and no further than it is asked."""

    def __init__(
        self, line: Line, site: Site, item: Player, context: Context, local: Locals, place: Place
    ) -> None:
        inner = context.afresh()
        self.scope = Scope(line.scope.output, line.scope.depth + 1, line.now)
        self.drawer = Line(self.scope, site, Join(line.time), line.cursor, self.scope.horizon)
        self.drawer.floor = line.floor
        self.drawer.begin(item, inner, local, place)
        self.onsets: dict[Ticks, list[Tone]] = {}
        self._starts: list[Ticks] = []

    @property
    def end(self) -> Ticks | None:
        """Where the item's length ends, once that is known."""
        return None if self.drawer.join.lines else self.drawer.join.time

    def next_time(self) -> Ticks | None:
        """The earliest time at which there can be another tone."""
        if not self.scope.queue:
            return self._starts[0] if self._starts else None
        time = self.scope.queue[0][0]
        return min(time, self._starts[0]) if self._starts else time

    def reach(self, line: Line, time: Ticks) -> Iterator[None]:
        """Draw every tone that starts by `time` into `onsets`."""
        scope = self.scope
        scope.horizon = time // 1 + 1
        if not scope.is_due:
            return
        scope.now = line.now
        line.inner = scope
        yield
        for tone in scope.tones:
            if tone[0] not in self.onsets:
                self.onsets[tone[0]] = []
                heappush(self._starts, tone[0])
            self.onsets[tone[0]].append(tone)
        scope.tones.clear()

    def take(self, line: Line, time: Ticks) -> Generator[None, None, list[Tone]]:
        """The tones that start at `time`, which is what `next_time` gave."""
        line.fuel -= 1
        if line.fuel <= 0 or line.time >= line.horizon:
            yield
        yield from self.reach(line, time)
        if self._starts and self._starts[0] == time:
            return self.onsets.pop(heappop(self._starts))
        return []
