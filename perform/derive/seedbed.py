"""An item laid out flat, as an L-system sees it: symbols, brackets and the text between them."""

from collections.abc import Iterator, Mapping
from enum import Enum
from typing import NamedTuple, TypeAlias

from perform.derive.choices import Option
from perform.derive.rules import Group, Symbol
from perform.language import syntax as s


class Bracket(Enum):
    """The bounds of a branch, or of a side of ``&``."""

    OPEN = 1
    CLOSE = 2


class Seed(NamedTuple):
    symbol: Symbol
    tight: bool


class Fork(NamedTuple):
    group: Group
    layouts: dict[Option, "Layout"]


Text: TypeAlias = str | s.Node
"""To be shown only: words as they are, or a node whose numbers depend on the parameters."""

Layout: TypeAlias = list[Seed | Fork | Bracket | Text]


class Seedbed:
    def __init__(self, symbols: Mapping[int, Symbol], groups: Mapping[int, Group]) -> None:
        self._symbols = symbols
        self._groups = groups
        self.shows = False  # whether layouts keep their text

    def layout(self, node: s.Node, tight: bool = False) -> Layout:
        pieces = self._pieces(node, tight)
        return [piece for piece in pieces if self.shows or not isinstance(piece, str | s.Node)]

    def _pieces(self, node: s.Node, tight: bool) -> Iterator[Seed | Fork | Bracket | Text]:
        while isinstance(node, s.Apply):
            for operator in node.operators:
                if isinstance(operator, s.Operator) and operator.name == "grow":
                    yield from (operator, "…")  # it has a string of its own
                    return
                yield from self._pieces(operator, False)
            node, tight = node.item, True
        match node:
            case s.Use():
                yield Seed(self._symbols[node.at], tight)
            case s.Choice():
                group = self._groups[node.at]
                pairs = zip(group.statement.options, node.alternatives, strict=True)
                yield Fork(group, {option: self.layout(each.item, tight) for option, each in pairs})
            case s.Sequence():
                yield from ["("] * tight
                for item in node.items:
                    yield from self._pieces(item, False)
                yield from [")"] * tight
            case s.Together():
                for index, side in enumerate(node.sides):
                    yield from ("&" if index else "(", Bracket.OPEN)
                    yield from (*self._pieces(side, False), Bracket.CLOSE)
                yield ")"
            case s.Branch():
                yield from ("[", Bracket.OPEN, *self._pieces(node.item, False), Bracket.CLOSE, "]")
            case s.Bind():
                yield from (f"${node.name} =", Bracket.OPEN)
                yield from (*self._pieces(node.item, True), Bracket.CLOSE)
            case s.Braces():
                yield from ("{", *self._pieces(node.item, False), "}")
            case s.Stretch():
                yield from (*self._pieces(node.item, True), node)
            case s.Operand():
                pass
            case _:
                yield node
