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
    """Any part of the syntax tree. `at` is its offset in the text."""

    at: int = field(compare=False)


@dataclass(slots=True)
class Number(Node):
    """A constant, as written or as worked out from constants."""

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
    """A note given as a step of the scale, such as ``5`` or ``3b'``."""

    pitch: Pitch


@dataclass(slots=True)
class FixedPitch(Word):
    """A note given by letter and octave, such as ``c#4``."""

    note: Spelling


@dataclass(slots=True)
class ChordSymbol(Word):
    """A chord in quotes, such as ``"Dm7"`` or ``"V7"``."""

    chord: Chord


@dataclass(slots=True)
class Drum(Word):
    """A drum's name, such as ``kick``. `note` is its MIDI number."""

    note: int


@dataclass(slots=True)
class Rest(Word):
    """A silence: ``r`` lasts a beat, and ``nothing`` none."""

    beats: int


@dataclass(slots=True)
class CursorMove(Word):
    """A ``+`` or ``-``, which moves all later notes of the line by a scale step."""

    steps: int


@dataclass(slots=True)
class Recall(Word):
    """A use of a binding, ``$name``, as an item or as an operator's argument."""

    name: str


@dataclass(slots=True)
class VoiceName(Word):
    """A voice's name, as an argument."""


@dataclass(slots=True)
class KeyName(Word):
    """A key, such as ``D minor``, as an argument."""

    key: MusicalKey


@dataclass(slots=True)
class FileName(Word):
    """A path in quotes, as an argument."""

    path: str


Argument: TypeAlias = Expression | Recall | VoiceName | KeyName | FileName

HEARD, HELD = PLAYED = "heard", "held"
"""The bindings that need no binding: the performer's last phrase, and the chord that they hold."""


@dataclass(slots=True)
class ComputedDegree(Node):
    """A note whose step of the scale is an expression: ``degree(n)``."""

    degree: Expression


@dataclass(slots=True)
class ChangeItem(Node):
    """A change of a controller, the pitch bend or the tempo. It takes no time."""

    kind: ChangeKind
    arguments: tuple[Expression, ...]

    @property
    def row(self) -> BuiltIn:
        """Its row in the table of items."""
        return ITEMS[self.kind]


@dataclass(slots=True)
class ChordChart(Node):
    """``changes($c)``, which names the band's chords. It takes no time."""

    chords: Recall


@dataclass(slots=True)
class LearnedItem(Node):
    """Music from outside the grammar: `answer`, `motif` or `improvise`."""

    name: str
    arguments: tuple[Argument, ...]


@dataclass(slots=True)
class Use(Node):
    """A use of a rule, with its arguments."""

    name: str
    arguments: tuple[Expression, ...]


@dataclass(slots=True)
class Operator(Node):
    """A use of a built-in operator, with its arguments. An `Apply` gives it its item."""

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
    """An item with its length scaled: ``item*2`` or ``item/3``."""

    item: Node
    factor: Expression

    @property
    def operator(self) -> Operator:
        """The operator that it is short for."""
        return Operator(self.at, "augment", (self.factor,))


@dataclass(slots=True)
class Bind(Node):
    """A binding, ``$name = item``. It holds for the rest of the `Sequence` that it stands in."""

    name: str
    item: Node


@dataclass(slots=True)
class Sequence(Node):
    """Items that play one after another."""

    items: tuple[Node, ...]


@dataclass(slots=True)
class Together(Node):
    """Items joined by ``&``, which start together. The longest gives the length."""

    sides: tuple[Node, ...]


@dataclass(slots=True)
class Branch(Node):
    """An item in ``[ ]``, which plays beside what follows and takes no time itself."""

    item: Node


@dataclass(slots=True)
class Braces(Node):
    """An item in ``{ }``, after which the cursor is put back."""

    item: Node


@dataclass(slots=True)
class Alternative(Node):
    """One of the things that a rule or a group chooses among, with its weight.

    `end` is where its item ends; `weight_span` holds what follows the ``@``, if any.
    """

    item: Node
    weight: Expression
    end: int = field(compare=False)
    weight_span: tuple[int, int] | None = field(compare=False)


@dataclass(slots=True)
class Choice(Node):
    """Alternatives in brackets, of which one is chosen at random."""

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
        """Whether it asks for a left or a right neighbour."""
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
        """The offset of its name in its first statement."""
        return self.productions[0].head.at

    @property
    def arity(self) -> int:
        """How many arguments it takes."""
        return len(self.productions[0].head.parameters)

    @property
    def wording(self) -> str:
        """Its text without comments and layout, which tells whether it has been edited."""
        return "\n".join(production.wording for production in self.productions)

    @cached_property
    def uses(self) -> frozenset[str]:
        """The names of the rules that it uses directly."""
        return frozenset(node.name for node in walk(*self.productions) if isinstance(node, Use))

    @cached_property
    def plays(self) -> list[Production]:
        """Its ``->`` statements."""
        return [production for production in self.productions if not production.grows]

    @cached_property
    def growths(self) -> list[Production]:
        """Its ``=>`` statements."""
        return [production for production in self.productions if production.grows]

    @cached_property
    def alternatives(self) -> list[Alternative]:
        """All its alternatives, in the order that numbers them: ``Tree.2`` is the second."""
        return [each for production in self.productions for each in production.alternatives]


@dataclass(slots=True)
class Knob(Node):
    """A named number that a performer can change. If it is `whole`, it moves in steps of 1."""

    name: str
    value: Exact
    value_span: tuple[int, int] = field(compare=False)
    lowest: Exact = 0
    highest: Exact = 1
    whole: bool = False

    @property
    def wording(self) -> str:
        """Its value and range as text, which tells whether it has been edited."""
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
    played: frozenset[str] = frozenset()  # those of `PLAYED` that it takes from the performer
    transposition: int = 0  # the semitones that a performer has moved it by

    @cached_property
    def _productions(self) -> list[Production]:
        every = (each for rule in self.rules.values() for each in rule.productions)
        return sorted(every, key=lambda each: each.at)

    @cached_property
    def built_ins(self) -> list[Operator | LearnedItem]:
        """Every use of a built-in operator or a learned item, in the order of the text."""
        nodes = walk(*self._productions)
        return [each for each in nodes if isinstance(each, Operator | LearnedItem)]

    @cached_property
    def has_changes(self) -> bool:
        """Whether it names its chords with `changes`."""
        return any(isinstance(each, ChordChart) for each in walk(*self._productions))

    def production_at(self, at: int) -> Production:
        """Return the statement that an offset lies in."""
        return self._productions[bisect_right(self._productions, at, key=lambda each: each.at) - 1]


def children(node: Node) -> tuple[Node, ...]:
    """Return the nodes directly inside one, in the order of the text."""
    match node:
        case Word() | Number() | Name():
            return ()
        case Sequence(items=inside) | Together(sides=inside) | Choice(alternatives=inside):
            return inside
        case ChordChart():
            return (node.chords,)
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


def random_calls(*nodes: Node) -> list[Formula]:
    """Return each use of ``random`` in the nodes."""
    return [
        each for each in walk(*nodes) if isinstance(each, Formula) and each.function == "random"
    ]


def walk(*nodes: Node) -> Iterator[Node]:
    """Return the nodes and all that is inside them, in the order of the text."""
    waiting = list(reversed(nodes))
    while waiting:
        node = waiting.pop()
        yield node
        waiting += reversed(children(node))
