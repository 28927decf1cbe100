"""What lines share: an output, a clock with its queue, and the joins where they meet again."""

from heapq import heappush
from itertools import count
from typing import TYPE_CHECKING

from perform.derive.limits import FOREVER, Fault
from perform.derive.runtime.follow import Follow
from perform.derive.runtime.tone import Tone
from perform.derive.trace import Site
from perform.music.bars import BarGrid
from perform.music.beat import Ticks
from perform.music.notes import Change, EventTuple, NoteEvent

if TYPE_CHECKING:
    from perform.derive.runtime.line import Line, Player

_arrivals = count()


class DerivedOutput:
    """The notes, changes and faults that one derivation has collected."""

    def __init__(self, bars: BarGrid, forgiving: bool) -> None:
        self.bars = bars
        self.forgiving = forgiving
        self.events: list[EventTuple] = []
        self.changes: list[Change] = []
        self.charts: list[Tone] = []  # the uses of `changes`
        self.following: list[tuple[NoteEvent, Follow]] = []  # these are not among the `events`
        self.tones: list[Tone] | None = None  # if it is a list, notes go here and not to `events`
        self.faults: list[Fault] = []
        self.failed: dict[tuple[Player, str], Ticks] = {}  # when the latest to fail had begun
        self.beat_ends: Ticks = 0
        self.beat_steps = 0  # of all the lines together, until then
        self.untraced: tuple[Ticks, Ticks] = (0, 0)  # a stretch that is only being passed over
        self.present: Ticks = 0  # on stage, nothing before this will be played
        self.is_catching_up = False  # while another text plays, so it can wait for a model
        self.stalled = False  # the line that last ran is waiting for a model
        self.is_waiting = False  # so is some line, as the latest run left them

    def is_long_past(self, time: Ticks) -> bool:
        """Tell whether a time is only being passed over, so that it needs no trace."""
        return self.untraced[0] < time < self.untraced[1]

    def report_fault(self, fault: Fault) -> None:
        """Raise a fault offline. On stage, note it, and let the caller make the best of it."""
        if not self.forgiving:
            raise fault
        self.faults.append(fault.with_traceback(None))


class Scope:
    """Lines that share a clock: the piece's own, or those of an item that is drawn apart."""

    __slots__ = (
        "depth", "has_changes", "horizon", "is_bound", "is_detailed", "next_onset", "now", "output",
        "playing", "queue", "tones", "waiting",
    )  # fmt: skip

    def __init__(self, output: DerivedOutput, depth: int = 0, now: Ticks | None = None) -> None:
        self.output = output
        self.depth = depth
        self.now = now  # when knobs are read, if not at each line's own time
        self.horizon: Ticks = FOREVER
        self.queue: list[tuple[Ticks, int, int, Line]] = []
        self.playing: dict[Site, set[Line]] = {}  # the lines that are playing, by where they forked
        self.waiting: dict[Site, int] = {}  # and how many only wait for the sides of an `&`
        self.tones: list[Tone] = []  # the piece's own scope has none: they go to the output
        self.has_changes = False
        self.is_detailed = False  # tones must keep their marks to the end, and so skip short cuts
        self.is_bound = False  # what it draws may be played at any later time
        self.next_onset: Ticks | None = None  # under `rhythm`, where the next note will sound

    def inner(self, now: Ticks, is_bound: bool = False) -> "Scope":
        """Make a scope for an item that is drawn apart, which reads the knobs as at `now`."""
        scope = Scope(self.output, self.depth + 1, now)
        scope.is_bound, scope.is_detailed = is_bound or self.is_bound, self.is_detailed
        return scope

    @property
    def is_due(self) -> bool:
        """Whether a line in the queue is still short of the horizon."""
        return bool(self.queue) and self.queue[0][0] < self.horizon

    def enqueue(self, line: "Line", rank: int = 0) -> None:
        """Queue a line at its own time. At one instant, lower ranks go first."""
        heappush(self.queue, (line.time, rank, next(_arrivals), line))

    def enqueue_first(self, line: "Line", time: Ticks) -> None:
        """Queue a line ahead of all that are at `time` or later."""
        heappush(self.queue, (min(time, line.time), -1, -next(_arrivals), line))

    def settle(self, line: "Line") -> None:
        """Put a line that has stopped where it belongs: waiting, in the queue, or finished."""
        line.time = min(line.time, line.cut)
        sides, line.awaits = line.awaits, None
        if line.stack and sides is None:
            self.enqueue(line)
            return
        if others := self.playing.get(line.site):
            others.discard(line)
        if sides is not None:
            if line.stack:
                sides.waiter = line
                self.waiting[line.site] = self.waiting.get(line.site, 0) + 1
                return
            # Nothing follows the `&`, so its sides take this line's place.
            line.join.absorb(sides)
        self._leave(line, line.join)

    def detach(self, line: "Line") -> None:
        """Let a line that has failed play on, without its ``&`` waiting for it."""
        join = line.join
        if join.waiter is not None:
            line.join = Join(line.time)
            line.join.lines.add(line)
            join.detached += (line.join,)
            self._leave(line, join)

    def _leave(self, line: "Line", join: "Join") -> None:
        join.time = max(join.time, line.time)
        join.lines.discard(line)
        if (waiter := join.waiter) is None or join.lines:
            return
        waiter.time = min(join.time, waiter.cut)
        self.waiting[waiter.site] -= 1
        self.playing.setdefault(waiter.site, set()).add(waiter)
        self.enqueue(waiter)
        for detached in join.detached:
            for each in detached.lines:
                each.stops = join.time


class Join:
    """A meeting point: the lines still playing, the latest end of the others, and who waits."""

    __slots__ = ("detached", "lines", "time", "waiter")

    def __init__(self, time: Ticks) -> None:
        self.time = time
        self.lines: set[Line] = set()
        self.waiter: Line | None = None
        self.detached: tuple[Join, ...] = ()  # lines that failed, and try again until this ends

    def absorb(self, other: "Join") -> None:
        """Take over the lines of another join."""
        self.time = max(self.time, other.time)
        self.lines |= other.lines
        for line in other.lines:
            line.join = self
