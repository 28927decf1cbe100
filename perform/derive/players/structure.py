"""The players for the language's structure: sequence, ``&``, branches, braces and bindings."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

from perform.derive.chance import ChoiceKey
from perform.derive.runtime.context import Binding, Context
from perform.derive.runtime.drawing import draw_whole
from perform.derive.runtime.emit import play_motif
from perform.derive.runtime.line import Line, Locals, Player, put_cursor_back
from perform.derive.runtime.motif import Motif
from perform.derive.runtime.scope import Join
from perform.derive.runtime.tone import Tone
from perform.derive.trace import Cause, Site, Trace, TraceStep

_MOST_TRACED_IN_A_DRAW = 20_000  # or a runaway's ways would take a gigabyte


def nothing(line: Line, context: Context, local: Locals, place: ChoiceKey) -> bool:
    """Play no notes, and take no time."""
    return False


MotifPlayer: TypeAlias = Callable[[Line, Context, Motif, int], bool]
"""Plays a motif at a cursor: `play_motif`, or `play_traced`."""


def literal(motif: Motif, sound: MotifPlayer) -> Player:
    """Make the player for notes that are written out."""

    def play(line: Line, context: Context, local: Locals, place: ChoiceKey) -> bool:
        return sound(line, context, motif, line.cursor)

    return play


def cursor_move(steps: int) -> Player:
    """Make the player for ``+`` or ``-``."""

    def play(line: Line, context: Context, local: Locals, place: ChoiceKey) -> bool:
        line.cursor += steps
        return False

    return play


def sequence(items: Sequence[Player]) -> Player:
    """Make the player for items in a row.

    This is where a line stops at the horizon, so that no choice is made before its time.
    """
    last = items[-1]
    final = len(items) - 1

    def play(line: Line, context: Context, local: Locals, place: ChoiceKey, index: int = 0) -> bool:
        while index < final:
            waits = items[index](line, context, local, place)
            index += 1
            if waits or line.time >= line.horizon:
                return line.pause(play, context, local, place, index)
        return last(line, context, local, place)

    return play


def checkpoint(item: Player, steps: int) -> Player:
    """Wrap a deeply nested item so that it can give way, as a rule's use does."""

    def play(line: Line, context: Context, local: Locals, place: ChoiceKey) -> bool:
        if line.steps_left <= 0:
            return line.pause(play, context, local, place)
        line.steps_left -= steps
        return item(line, context, local, place)

    return play


def together(site: Site, sides: Sequence[Player]) -> Player:
    """Make the player for ``&``, which forks a line for each side and waits for them all."""

    def play(line: Line, context: Context, local: Locals, place: ChoiceKey) -> bool:
        if line.is_crowded(site):
            return line.pause(play, context, local, place)
        line.forks += 1
        join = Join(line.time)
        for side in sides:
            line.fork(line.scope, site, join, side, context, local, place)
        if join.lines:
            line.awaits = join
            return True
        line.time = join.time
        return False

    return play


def branch(site: Site, item: Player) -> Player:
    """Make the player for ``[ ]``, which forks a line and does not wait for it."""

    def play(line: Line, context: Context, local: Locals, place: ChoiceKey) -> bool:
        if line.kept_branches and site in line.kept_branches:
            line.kept_branches.remove(site)  # still playing from before the line started again
            return False
        if line.is_crowded(site):
            return line.pause(play, context, local, place)
        line.forks += 1
        join = Join(line.time)
        line.fork(line.scope, site, join, item, context, local, place)
        if join.lines:
            line.branches = {**(line.branches or {}), site: join}
        return False

    return play


def braces(item: Player) -> Player:
    """Make the player for ``{ }``, which puts the cursor back afterwards."""

    def play(line: Line, context: Context, local: Locals, place: ChoiceKey) -> bool:
        cursor = line.cursor
        if item(line, context, local, place):
            return line.pause(put_cursor_back, cursor)
        return put_cursor_back(line, cursor)

    return play


def binding(site: Site, name: str, item: Player, rest: Player) -> Player:
    """Make the player that draws `item` whole, binds it to a name, and then plays `rest`."""

    def play(line: Line, context: Context, local: Locals, place: ChoiceKey) -> bool:
        cursor, line.cursor = line.cursor, 0
        args = (context, local, place)
        return draw_whole(line, site, item, *args, go_on, *args, cursor, is_bound=True)

    def go_on(
        line: Line, motif: Motif, context: Context, local: Locals, place: ChoiceKey, cursor: int
    ) -> bool:
        line.cursor = cursor
        return rest(line, context.with_binding(name, Binding(motif, line.time)), local, place)

    return play


def traced(cause: Cause, item: Player, arguments: tuple[object, ...] | slice = ()) -> Player:
    """Wrap a player so that it adds a step to the trace.

    A slice for `arguments` takes them from the rule's parameters.
    """

    may_pass = cause.kind != "pass"  # a hold needs to know the pass, however long ago it began

    def play(line: Line, context: Context, local: Locals, place: ChoiceKey) -> bool:
        first, last = line.scope.output.untraced
        if first < line.time < last and may_pass:
            return item(line, context, local, place)
        inner = context.copy()
        given = local[arguments] if isinstance(arguments, slice) else arguments
        inner.step = TraceStep(context.step, cause, given, place, context.defaults.part)
        return item(line, inner, local, place)

    return play


def play_traced(line: Line, context: Context, motif: Motif, cursor: int) -> bool:
    """Play a motif whose notes remember the way that led here."""
    first, last = line.scope.output.untraced
    if first < line.time < last or len(line.scope.tones) > _MOST_TRACED_IN_A_DRAW:
        return play_motif(line, context, motif, cursor)
    tones, length, has_changes = motif.fit(context.shape)
    assert context.step is not None
    marked: list[Tone] = [(*tone[:4], Trace(tone[4], context.step)) for tone in tones]
    return play_motif(line, context, Motif(marked, length, context.shape, has_changes), cursor)
