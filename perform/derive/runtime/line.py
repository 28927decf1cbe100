"""A line is one thread of the music: the piece, a branch, or a side of ``&``.

Items are played by plain nested calls, which is the fastest that Python has. A player that must
wait returns `True`, and each player that it returns through leaves a frame that says how to go
on. A tail call leaves none, so a rule that ends by using itself runs in constant memory.
"""

from collections.abc import Callable
from typing import Any, TypeAlias

from perform.derive.chance import ChoiceKey, nth
from perform.derive.limits import BURST, DEEPEST, FOREVER, MOST_LINES, Fault
from perform.derive.runtime.context import Context
from perform.derive.runtime.scope import Join, Scope
from perform.derive.trace import Site
from perform.music.beat import Ticks
from perform.music.notes import FigureNote

Locals: TypeAlias = tuple[Any, ...]
"""What a rule's text sees: the growth still to come, its operand, and then its parameters."""

Improvised: TypeAlias = tuple[str, tuple[FigureNote, ...]]
"""The style that a line last improvised in, and its last notes, to carry on from."""

Player: TypeAlias = Callable[["Line", Context, Locals, ChoiceKey], bool]
Frame: TypeAlias = tuple[Callable[..., bool], tuple[Any, ...]]

GROWTH, OPERAND, PARAMETERS = range(3)
NO_LOCALS: Locals = (0, None)

_STEPS_TO_FORK, _STEPS_TO_DRAW = 3, 12
_RECOVERY_DEPTH = 100
_FRAMES_A_LEVEL = 3  # a rule may use itself inside a sequence, braces and an operator
_TOO_DEEP = f"nested more than {DEEPEST:,} deep, with no end in sight"


class Line:
    """One thread of the music: its time, its cursor, and the frames that say how to go on."""

    __slots__ = (
        "awaits", "beginning", "branches", "budget", "culprit", "cursor", "cut", "floor", "forks",
        "horizon", "improvised", "inner", "join", "kept_branches", "scope", "site", "stack",
        "steps_left", "stops", "time", "unwound",
    )  # fmt: skip

    def __init__(self, scope: Scope, site: Site, join: Join, cursor: int, cut: Ticks) -> None:
        self.scope = scope
        self.site = site  # where it forked
        self.culprit = site  # the latest loop or recursive rule, to blame for a runaway
        self.join = join
        self.time = self.floor = join.time  # `skip` sets time back, but knobs are read at `floor`
        self.cursor = cursor
        self.cut = cut  # where `truncate` ends it
        self.stops: Ticks = FOREVER  # where a line detached from its `&` ends, whatever its cut
        self.horizon = cut  # the cut, or else how far its scope is being derived
        self.steps_left = 0  # steps until it gives way, which also bounds Python's stack
        self.forks = 0  # a count, by which a stage can tell that its item is still one line
        self.stack: list[Frame] = []  # what is left to do, the next thing last
        self.unwound: list[Frame] = []  # frames left while returning, innermost first
        self.awaits: Join | None = None  # the sides of an `&` that it must wait for
        self.inner: Scope | None = None  # to be derived before this line goes on
        self.beginning: tuple[Any, ...] = ()  # how it began, so that it can start again
        self.branches: dict[Site, Join] | None = None
        self.kept_branches: set[Site] | None = None  # branches not to fork again after a restart
        self.budget: Any = None
        self.improvised: Improvised = ("", ())

    @property
    def now(self) -> Ticks:
        """The time at which this line reads knobs and weights."""
        if (now := self.scope.now) is not None:
            return now
        return self.time if self.time > self.floor else self.floor

    def begin(self, play: Player, *args: Any) -> None:
        """Queue a new line, to play when its turn comes."""
        self.beginning = (self.time, self.cursor, self.cut, play, args)
        self.stack.append((play, args))
        self.join.lines.add(self)
        self.scope.enqueue(self)

    def pause(self, go_on: Callable[..., bool], *arguments: Any) -> bool:
        """Leave a frame: ``go_on(line, *arguments)`` is what the caller had still to do."""
        self.unwound.append((go_on, arguments))
        return True

    def stall(self, go_on: Callable[..., bool], *arguments: Any) -> bool:
        """Pause until a model has had more time."""
        self.scope.output.stalled = True
        return self.pause(go_on, *arguments)

    def cut_at(self, cut: Ticks) -> None:
        """Set the time at which `truncate` ends this line, and so its horizon."""
        stops, horizon = self.stops, self.scope.horizon
        self.cut = cut = cut if cut < stops else stops  # `min` costs twice as much
        self.horizon = cut if cut < horizon else horizon

    def run(self) -> int:
        """Go on for one burst, or until the horizon or a wait. Returns the steps taken."""
        self.steps_left = BURST
        self.cut_at(self.cut)
        stack = self.stack
        while stack:
            if self.time >= self.horizon:
                if self.time < self.cut:
                    break
                if stack[-1][0] is not end_truncation:
                    stack.pop()
                    continue
            go_on, arguments = stack.pop()
            if go_on(self, *arguments):
                self._keep_frames()
                break
        if len(stack) // _FRAMES_A_LEVEL + self.scope.depth > DEEPEST:
            raise Fault(self.culprit, _TOO_DEEP)
        return BURST - self.steps_left + 1

    def _keep_frames(self) -> None:
        stack, unwound = self.stack, self.unwound
        while unwound:
            frame = unwound.pop()
            # Of braces that close together only the outer count, so recursion in them stays flat.
            if not (frame[0] is put_cursor_back and stack and stack[-1][0] is put_cursor_back):
                stack.append(frame)

    def is_crowded(self, site: Site) -> bool:
        """Tell whether earlier lines must catch up before a fork here.

        Too many at once is a fault.
        """
        if self.scope.waiting.get(site, 0) > DEEPEST:
            raise Fault(site, _TOO_DEEP)
        others = self.scope.playing.get(site, ())
        if len(others) < MOST_LINES:
            return False
        if self.scope.queue and self.scope.queue[0][0] < self.time:
            return True
        if sum(line.beginning[0] <= self.time for line in others) >= MOST_LINES:
            raise Fault(site, f"more than {MOST_LINES} lines are playing from here at once")
        return False

    def fork(self, scope: Scope, site: Site, join: Join, play: Player, *args: Any) -> "Line":
        """Start a line, and play it at once as far as it will go. `args` is what `play` takes."""
        same_scope = scope is self.scope
        self.steps_left -= _STEPS_TO_FORK if same_scope else _STEPS_TO_DRAW + scope.depth // 32
        line = Line(scope, site, join, self.cursor, self.cut if same_scope else FOREVER)
        line.time, line.floor, line.steps_left = self.time, self.floor, self.steps_left
        line.improvised = self.improvised
        line.horizon = self.horizon if same_scope else scope.horizon
        line.beginning = (self.time, self.cursor, line.cut, play, args)
        try:
            waits = play(line, *args)
        except Fault as fault:
            if scope.depth:
                raise
            line.recover(fault)
            waits = True
        self.steps_left = line.steps_left
        if waits:
            scope.output.stalled = False  # it will say so again in its own turn
            line._keep_frames()
            join.lines.add(line)
            scope.playing.setdefault(site, set()).add(line)
            scope.settle(line)
        elif line.time > join.time:
            join.time = line.time
        return line

    def recover(self, fault: Fault) -> None:
        """Rest until the next barline, then try the loop's next pass, or else start again.

        A line that has spent a whole budget does not spend another for each bar that it has missed.
        """
        output = self.scope.output
        output.report_fault(fault)
        self.time = output.bars.bar_at(max(self.now, output.present if fault.was_costly else 0)).end
        for waiter in (self, *(self.budget.waiting_for if self.budget else ())):
            if waiter.inner:
                waiter.inner.tones.clear()  # now, rather than at some later collection
        self.inner = self.awaits = self.budget = None
        self._keep_frames()
        frames = self.stack[:_RECOVERY_DEPTH]
        while frames and frames[-1][0] is not next_pass:
            frames.pop()
        self.stack = frames
        if frames:
            self.cut, self.cursor = frames[-1][1][0]
        else:
            began, self.cursor, self.cut, play, (context, _, _) = self.beginning
            failed, music = self.scope.output.failed, (play, context.defaults.part)
            failed[music] = max(began, failed.get(music, began))
            self.stack.append((_start_again, ()))
            self.kept_branches = {
                site for site, join in (self.branches or {}).items() if join.lines
            }


def _start_again(line: Line) -> bool:
    """Restart a failed line, if it is the latest to fail at this music: or they would pile up."""
    began, _, _, play, (context, local, place) = line.beginning
    if line.scope.output.failed[play, context.defaults.part] > began:
        return False
    line.scope.detach(line)
    return line.pause(play, context, local, nth(place, line.time // 1))


def end_truncation(line: Line, end: Ticks, outer_cut: Ticks, cursor: int) -> bool:
    """Leave a `truncate`. This is the frame that a line drops back to when it reaches its cut."""
    line.time = min(line.time, end)
    line.cursor = cursor
    line.cut_at(outer_cut)
    return False


def put_cursor_back(line: Line, cursor: int) -> bool:
    """Restore the cursor. This is the frame that closes braces."""
    line.cursor = cursor
    return False


def next_pass(line: Line, was: tuple[Ticks, int], go_on: Callable[..., bool], *rest: Any) -> bool:
    """Go on with a `loop`.

    After a fault a line drops back to this frame, with its cut and cursor.
    """
    return go_on(line, *rest)
