"""Puts compiled items together, keeping count of how many calls deep each goes."""

from itertools import groupby
from typing import TypeAlias, cast

from perform.derive.compiler import literals
from perform.derive.compiler.literals import Literal
from perform.derive.limits import PARTS_A_STEP
from perform.derive.players import structure
from perform.derive.players.operands import CompiledItem
from perform.derive.runtime.emit import play_motif
from perform.derive.runtime.line import Player
from perform.derive.trace import Cause
from perform.language import syntax as s

Compiled: TypeAlias = CompiledItem | Literal

_TALLEST = 48


class Assembly:
    """A builder of one player from compiled items. With `tracing`, notes record their origins."""

    def __init__(self, tracing: bool) -> None:
        self.tracing = tracing
        self.sound: structure.MotifPlayer = structure.play_traced if tracing else play_motif

    def as_part(self, compiled: Compiled, node: s.Node) -> CompiledItem:
        """Give a literal a player. Any other item is returned as it is."""
        if isinstance(compiled, CompiledItem):
            return compiled
        return CompiledItem(structure.literal(compiled.motif(), self.sound), 1, node)

    def around(self, play: Player, calls: int, node: s.Node, *inside: CompiledItem) -> CompiledItem:
        """Make the item for a player that goes `calls` deep before it plays the items `inside`."""
        heights = [part.height for part in inside]
        height = calls + max(heights) + (sum(heights) - max(heights)) // PARTS_A_STEP
        if height > _TALLEST:
            play, height = structure.checkpoint(play, height), 1
        has_operand = any(part.has_operand for part in inside)
        return CompiledItem(
            play, height, node, has_operand, any(part.meets_context for part in inside)
        )

    def traced(
        self, cause: Cause, part: CompiledItem, arguments: tuple[object, ...] | slice = ()
    ) -> CompiledItem:
        """Make an item add a step to the trace, if there is one."""
        if not self.tracing:
            return part
        return self.around(structure.traced(cause, part.play, arguments), 1, part.node, part)

    def in_a_row(self, items: list[Compiled], node: s.Node) -> Compiled:
        """Join items in sequence, merging neighbours that are literal."""
        merged: list[Compiled] = []
        for is_literal, group in groupby(items, lambda item: isinstance(item, Literal)):
            run = list(group)
            merged += [literals.one_after_another(cast(list[Literal], run))] if is_literal else run
        if len(merged) < 2:
            only = merged[0] if merged else Literal([], 0)
            return only if isinstance(only, Literal) else only._replace(node=node)
        parts = [self.as_part(item, node) for item in merged]
        return self.around(structure.sequence([part.play for part in parts]), 1, node, *parts)
