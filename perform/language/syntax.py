"""The tree of a grammar. `at` is an offset into the text; equality ignores it."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeAlias

from perform.language.operators import ITEMS, OPERATORS, BuiltIn
from perform.language.source import Source
from perform.music.beat import Exact
from perform.music.chord import Chord
from perform.music.key import MusicalKey
from perform.music.notes import ChangeKind, Heading
from perform.music.pitch import Pitch, Spelling


@dataclass(slots=True)
class Node:
    at: int = field(compare=False)


@dataclass(slots=True)
class Number(Node):
    value: Exact


@dataclass(slots=True)
class Name(Node):
    """A parameter or a knob."""

    name: str


@dataclass(slots=True)
class Formula(Node):
    """An arithmetic sign or a function, and its operands."""

    function: str
    operands: tuple["Expression", ...]


Expression: TypeAlias = Number | Name | Formula


@dataclass(slots=True)
class Word(Node):
    """An item of one word, which keeps its text so that it can be shown as it was written."""

    text: str


@dataclass(slots=True)
class Degree(Word):
    pitch: Pitch


@dataclass(slots=True)
class FixedPitch(Word):
    note: Spelling


@dataclass(slots=True)
class ChordSymbol(Word):
    chord: Chord


@dataclass(slots=True)
class Drum(Word):
    note: int


@dataclass(slots=True)
class Rest(Word):
    """``r`` lasts a beat, and ``nothing`` none."""

    beats: int


@dataclass(slots=True)
class CursorMove(Word):
    steps: int


@dataclass(slots=True)
class Recall(Word):
    """``$name``, as an item or as an operator's argument."""

    name: str


@dataclass(slots=True)
class VoiceName(Word):
    pass


@dataclass(slots=True)
class KeyName(Word):
    key: MusicalKey


@dataclass(slots=True)
class FileName(Word):
    path: str


Argument: TypeAlias = Expression | Recall | VoiceName | KeyName | FileName

HEARD = "heard"
"""The one binding that needs no binding: the performer's last phrase."""


@dataclass(slots=True)
class ComputedDegree(Node):
    degree: Expression


@dataclass(slots=True)
class ChangeItem(Node):
    kind: ChangeKind
    arguments: tuple[Expression, ...]

    @property
    def row(self) -> BuiltIn:
        """Its row in the table of items."""
        return ITEMS[self.kind]


@dataclass(slots=True)
class LearnedItem(Node):
    """Music from outside the grammar."""

    name: str
    arguments: tuple[Argument, ...]


@dataclass(slots=True)
class Use(Node):
    name: str
    arguments: tuple[Expression, ...]


@dataclass(slots=True)
class Operator(Node):
    name: str
    arguments: tuple[Argument, ...]

    @property
    def row(self) -> BuiltIn:
        """Its row in the table of operators."""
        return OPERATORS[self.name]


@dataclass(slots=True)
class Apply(Node):
    """Operators, outermost first, and their item. Each is built in, a rule or a group."""

    operators: tuple[Node, ...]
    item: Node


@dataclass(slots=True)
class Operand(Node):
    """In an operator rule, the item that the rule will be given."""


@dataclass(slots=True)
class Stretch(Node):
    item: Node
    factor: Expression

    @property
    def operator(self) -> Operator:
        """The operator that it is short for."""
        return Operator(self.at, "augment", (self.factor,))


@dataclass(slots=True)
class Bind(Node):
    """``$name = item``. It holds for the rest of the `Sequence` that it stands in."""

    name: str
    item: Node


@dataclass(slots=True)
class Sequence(Node):
    items: tuple[Node, ...]


@dataclass(slots=True)
class Together(Node):
    sides: tuple[Node, ...]


@dataclass(slots=True)
class Branch(Node):
    item: Node


@dataclass(slots=True)
class Braces(Node):
    item: Node


@dataclass(slots=True)
class Alternative(Node):
    """`end` is where its item ends; `weight_span` holds what follows the ``@``, if any."""

    item: Node
    weight: Expression
    end: int = field(compare=False)
    weight_span: tuple[int, int] | None = field(compare=False)


@dataclass(slots=True)
class Choice(Node):
    alternatives: tuple[Alternative, ...]


@dataclass(slots=True)
class Pattern(Node):
    """A rule's name and parameters, left of its arrow."""

    name: str
    parameters: tuple[str, ...]


@dataclass(slots=True)
class Production(Node):
    """One ``->`` or ``=>`` statement. Its `wording` is its text less comments and layout."""

    wording: str
    head: Pattern
    grows: bool
    left: Pattern | None
    right: Pattern | None
    guard: Expression | None
    alternatives: tuple[Alternative, ...]

    @property
    def has_context(self) -> bool:
        return self.left is not None or self.right is not None

    @property
    def parameters(self) -> tuple[str, ...]:
        """Its own parameters, then its left neighbour's, then its right neighbour's."""
        patterns = (self.head, self.left, self.right)
        return tuple(name for pattern in patterns if pattern for name in pattern.parameters)


@dataclass
class Rule:
    """Every statement with one name, in the order of the file."""

    name: str
    productions: list[Production]
    is_operator: bool = False

    @property
    def at(self) -> int:
        return self.productions[0].head.at

    @property
    def arity(self) -> int:
        return len(self.productions[0].head.parameters)

    @property
    def wording(self) -> str:
        return "\n".join(production.wording for production in self.productions)

    @cached_property
    def uses(self) -> frozenset[str]:
        return frozenset(node.name for node in walk(*self.productions) if isinstance(node, Use))

    @cached_property
    def plays(self) -> list[Production]:
        return [production for production in self.productions if not production.grows]

    @cached_property
    def growths(self) -> list[Production]:
        return [production for production in self.productions if production.grows]

    @cached_property
    def alternatives(self) -> list[Alternative]:
        """In the order that numbers them: ``Tree.2`` is the second."""
        return [each for production in self.productions for each in production.alternatives]


@dataclass(slots=True)
class Knob(Node):
    name: str
    value: Exact
    value_span: tuple[int, int] = field(compare=False)
    lowest: Exact = 0
    highest: Exact = 1
    whole: bool = False

    @property
    def wording(self) -> str:
        return f"{self.value} in {self.lowest}..{self.highest}"


@dataclass(frozen=True)
class Grammar:
    """A checked grammar."""

    source: Source
    heading: Heading
    seed: int | None
    knobs: dict[str, Knob]
    rules: dict[str, Rule]
    start: str
    channel_given: frozenset[str]  # the voices whose statements give a channel
    declared_at: dict[str, int] = field(compare=False)  # by voice

    @cached_property
    def _productions(self) -> list[Production]:
        every = (each for rule in self.rules.values() for each in rule.productions)
        return sorted(every, key=lambda each: each.at)

    @cached_property
    def built_ins(self) -> list[Operator | LearnedItem]:
        """Every use of a built-in operator or a learned item, in the order of the text."""
        nodes = walk(*self._productions)
        return [each for each in nodes if isinstance(each, Operator | LearnedItem)]

    def production_at(self, at: int) -> Production:
        """The statement that an offset lies in."""
        return self._productions[bisect_right(self._productions, at, key=lambda each: each.at) - 1]


def children(node: Node) -> tuple[Node, ...]:
    """The nodes directly inside one, in the order of the text."""
    match node:
        case Word() | Number() | Name():
            return ()
        case Sequence(items=inside) | Together(sides=inside) | Choice(alternatives=inside):
            return inside
        case Use() | Operator() | ChangeItem() | LearnedItem():
            return node.arguments
        case Stretch():
            return node.item, node.factor
        case Alternative():
            return node.item, node.weight
        case Apply():
            return *node.operators, node.item
        case Bind() | Branch() | Braces():
            return (node.item,)
        case Formula():
            return node.operands
        case ComputedDegree():
            return (node.degree,)
        case Production():
            return (node.guard, *node.alternatives) if node.guard else node.alternatives
    return ()


def walk(*nodes: Node) -> Iterator[Node]:
    """The nodes and all that is inside them, in the order of the text."""
    waiting = list(reversed(nodes))
    while waiting:
        node = waiting.pop()
        yield node
        waiting += reversed(children(node))
