"""Runs the piece's lines in time order, a burst at a time, and holds each to its budgets."""

from heapq import heappop

from perform.derive.limits import (
    BURST,
    STEPS_A_BEAT,
    STEPS_DRAWN_WHOLE,
    STEPS_OF_ALL_LINES,
    Fault,
    in_bounds,
)
from perform.derive.runtime.line import Line
from perform.derive.runtime.scope import Scope
from perform.music.beat import TICKS_PER_BEAT, Ticks

_FAIR_SHARE = 4_000
_LATEST_PLAIN_TIME = 1 << 256
_FRACTION_COST = 5  # a step between ticks is slower, and the more so the longer its numbers
_SKIPS_TOO_FAR = f"skip has not reached the first note that it keeps in {STEPS_DRAWN_WHOLE:,} steps"
_NEVER_WHOLE = (
    f"an item that must be drawn whole has not ended after {STEPS_DRAWN_WHOLE:,} steps: "
    "move its loop outside, shorten it with truncate, or grow it less"
)


class Budget:
    """A count of the steps that a line has taken in one beat, to catch one that never ends."""

    __slots__ = ("drawn", "steps", "until", "waiting_for")

    def __init__(self) -> None:
        self.until: Ticks = 0
        self.steps = self.drawn = 0
        self.waiting_for: list[
            Line
        ] = []  # the line that it waits for, the one that that waits for, …


def run(piece: Scope, steps: int | None) -> int:
    """Derive up to the scope's horizon, or for about so many steps, and return the steps taken.

    On stage, a line that has had its share stands aside until the others are done, so that one
    heavy line cannot make the rest late. Offline it sees its beat out first, so that of many
    runaways only one has to spend its budget.
    """
    taken, output = 0, piece.output
    shares: dict[Line, int] = {}
    aside: list[Line] = []
    stalled: list[Line] = []
    while steps is None or taken < steps:
        if piece.is_due:
            line = heappop(piece.queue)[3]
            if shares.get(line, 0) > _FAIR_SHARE:
                aside.append(line)
                continue
        elif aside:
            line = aside.pop(0)
        else:
            break
        began, drawing = line.time, line.inner is not None
        spent = _turn(line)
        taken += spent
        if not output.forgiving and not drawing:
            _charge_piece(line, began, spent)
        if output.stalled:
            output.stalled = False
            stalled.append(line)
            continue
        if not output.forgiving and _is_busy(line):
            piece.enqueue_first(line, line.budget.until - TICKS_PER_BEAT)
            continue
        piece.settle(line)
        if output.forgiving and steps is not None:
            shares[line] = shares.get(line, 0) + spent
    output.is_waiting = bool(stalled)
    for line in (*aside, *stalled):
        piece.enqueue(line)
    return taken


def _is_busy(line: Line) -> bool:
    """Tell whether it has only given way, and could go straight on."""
    gave_way = line.steps_left <= 0 or line.inner is not None
    return gave_way and line.time < line.horizon and bool(line.stack) and line.awaits is None


def _turn(line: Line) -> int:
    """Run a line's turn. One that reads an item goes to and fro, for a burst's worth of steps."""
    spent, scope = _burst(line), line.scope
    while line.inner is not None and spent < BURST and line.time < scope.horizon:
        if scope.output.stalled:
            break
        spent += _burst(line)
    return spent


def _burst(line: Line) -> int:
    """Run one burst of a line of the piece, or of the innermost line that it is waiting for."""
    if line.budget is None:
        line.budget = Budget()
    budget: Budget = line.budget
    waiting_for = budget.waiting_for
    running = waiting_for[-1] if waiting_for else line
    while (inner := running.inner) is not None:
        if inner.is_due:
            running = heappop(inner.queue)[3]
            waiting_for.append(running)
        else:
            running.inner = None
    spent = 1
    try:
        spent = running.run()
        time = running.time
        if not isinstance(time, int) or time > _LATEST_PLAIN_TIME:
            time = running.time = in_bounds(running.culprit, time)
            spent *= _FRACTION_COST + time.denominator.bit_length() // 128
        if not line.scope.output.stalled:
            _charge(line, running, spent)
    except Fault as fault:
        line.recover(fault)
        running = line
    if running is not line and running.inner is None:
        running.scope.settle(waiting_for.pop())
    return spent


def _charge_piece(line: Line, began: Ticks, spent: int) -> None:
    """Catch a runaway that is spread over many lines. On stage, fair shares hold it back."""
    output = line.scope.output
    if began >= output.beat_ends:
        output.beat_ends, output.beat_steps = began + TICKS_PER_BEAT, 0
    elif line.floor <= line.time < output.beat_ends + TICKS_PER_BEAT:
        output.beat_steps += spent
        if output.beat_steps > STEPS_OF_ALL_LINES:
            problem = f"all the lines together take more than {STEPS_OF_ALL_LINES:,} steps a beat"
            raise Fault(line.culprit, problem)


def _charge(line: Line, running: Line, spent: int) -> None:
    budget: Budget = line.budget
    if line.now >= budget.until:
        # The burst is spread over the beats that it has passed.
        spent //= (line.now - budget.until) // TICKS_PER_BEAT + 1
        budget.until, budget.steps, budget.drawn = line.now + TICKS_PER_BEAT, 0, 0
    if running is line and line.time >= line.floor:
        budget.steps += spent
        if budget.steps > STEPS_A_BEAT:
            problem = f"more than {STEPS_A_BEAT:,} steps within one beat"
            raise Fault(line.culprit, problem, was_costly=True)
    else:
        budget.drawn += spent
        if budget.drawn > STEPS_DRAWN_WHOLE:
            problem = _SKIPS_TOO_FAR if running.time < running.floor else _NEVER_WHOLE
            raise Fault(running.culprit, problem, was_costly=True)
