"""Playing an item again and again, each pass at a place of its own."""

from typing import NamedTuple

from perform.derive.chance import ChoiceKey, nth
from perform.derive.limits import Fault
from perform.derive.players.operands import CompiledItem, reaching_operand
from perform.derive.runtime.context import Context
from perform.derive.runtime.line import Line, Locals, Player, next_pass
from perform.derive.timeline import Controls
from perform.derive.trace import Site
from perform.music.beat import Ticks


class Passes(NamedTuple):
    """An item that is to be played again and again.

    `name` is what a hold or a redraw calls the loop.
    """

    item: CompiledItem
    site: Site
    name: str
    controls: Controls

    def repeating(self, times: int, sounding: int) -> Player:
        """Make a player of so many passes.

        The `sounding` passes are spread evenly, and the others are rests.
        """
        item, height, _, has_operand, _ = self.item
        site = self.site

        def play(
            line: Line, context: Context, local: Locals, place: ChoiceKey, done: int = 0
        ) -> bool:
            silenced = context.silenced() if sounding < times else context
            while done < times:
                line.culprit = site
                if line.steps_left <= 0 or line.time >= line.horizon:
                    return line.pause(play, context, local, place, done)
                line.steps_left -= height
                inner = context if done * sounding % times < sounding else silenced
                done += 1
                seen = reaching_operand(local, done) if has_operand else local
                if item(line, inner, seen, nth(place, done)):
                    return done == times or line.pause(play, context, local, place, done)
            return False

        return play

    def looping(self) -> Player:
        """Make a player of endless passes. One that takes no time rests until the next barline."""
        item, height, _, has_operand, _ = self.item
        site, name, controls = self.site, self.name, self.controls

        def play(
            line: Line,
            context: Context,
            local: Locals,
            place: ChoiceKey,
            done: int = 0,
            began: Ticks | None = None,
        ) -> bool:
            try:
                while True:
                    line.culprit, was = site, (line.cut, line.cursor)
                    if line.time == began:
                        line.time = line.scope.output.bars.bar_at(began).end
                    if line.steps_left <= 0 or line.time >= line.horizon:
                        return line.pause(next_pass, was, play, context, local, place, done)
                    line.steps_left -= height
                    began, done = line.time, done + 1
                    here = nth(place, done)
                    if name in controls.steered:
                        here = controls.steer(name, context.defaults.part, line.now, here)
                    seen = reaching_operand(local, here) if has_operand else local
                    if item(line, context, seen, here):
                        return line.pause(next_pass, was, play, context, local, place, done, began)
            except Fault:
                line.pause(next_pass, was, play, context, local, place, done)
                raise

        return play
