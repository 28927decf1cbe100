"""Works out the shape of each plant, the drawing of an L-system, from the traces of its notes."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from math import copysign, cos, radians, sin
from typing import Literal, NamedTuple, TypeAlias

from perform.derive.chance import ChoiceKey, within
from perform.derive.derivation import Derivation
from perform.derive.players.lsystem import FlatChoice, FlatItem, FlatSymbol
from perform.derive.trace import Cause, Trace, TraceStep
from perform.language import syntax as s
from perform.language.operators import OPERATORS, Extent
from perform.music.beat import TICKS_PER_BEAT
from perform.music.memo import Memo
from perform.music.notes import NoteEvent

# A step of the cursor turns a new branch further than it bends a stem.
_FORK, _BEND, _NARROWEST, _WIDEST = map(radians, (22, 9, 30, 62))
_STRAIGHTENING = 0.06  # the share of its lean that each stem loses
_SHORTENING = 0.85  # a beat is this much shorter on a branch than on what bears it


@dataclass
class _Symbol:
    """A symbol that sounded, or a `grow` itself.

    Its children are by rule and place. Offsets are into the grammar's text.
    """

    cause: Cause
    place: ChoiceKey
    children: dict[tuple[str, ChoiceKey], "_Symbol"] = field(default_factory=dict)
    notes: dict[int, list[NoteEvent]] = field(default_factory=dict)  # by offset
    chosen: set[int] = field(default_factory=set)  # the offsets of alternatives in brackets

    def child(self, step: TraceStep) -> "_Symbol":
        if (key := (step.cause.name, step.place)) not in self.children:
            self.children[key] = _Symbol(step.cause, step.place)
        return self.children[key]


def has_branches(grammar: s.Grammar) -> bool:
    """Return whether any growth rule has a ``[ ]`` branch, without which there is no plant."""
    growths = [each for rule in grammar.rules.values() for each in rule.growths]
    return any(isinstance(node, s.Branch) for node in s.walk(*growths))


def _roots_of(grammar: s.Grammar, events: Iterable[NoteEvent]) -> list[_Symbol]:
    """A root for each time that a `grow` was played, in time order."""
    roots: dict[ChoiceKey, _Symbol] = {}
    # For each step: the last growth above it, and the first plain rule since then.
    known: dict[TraceStep | None, tuple[_Symbol | None, TraceStep | None]] = {None: (None, None)}

    def follow(step: TraceStep) -> tuple[_Symbol | None, TraceStep | None]:
        grown, rule = known[step.parent]
        kind, name, site, _ = step.cause
        if kind == "operator" and OPERATORS[name].extent is Extent.GROWN:
            return roots.setdefault(step.place ^ site.at, _Symbol(step.cause, step.place)), None
        if grown and kind == "growth":
            return grown.child(step), None
        if grown and kind == "choice":
            grown.chosen.add(site.at)
        return grown, rule or (step if kind == "rule" else None)

    for event in events:
        if not isinstance(origin := event.origin, Trace):
            continue
        last = origin.ways[-1]  # where it was drawn, rather than recalled
        unknown: list[TraceStep] = []
        above: TraceStep | None = last
        while above and above not in known:
            unknown.append(above)
            above = above.parent
        for step in reversed(unknown):
            known[step] = follow(step)
        grown, rule = known[last]
        if grown:
            is_its_own = rule is None or grammar.production_at(origin.site.at).grows
            holder = grown.child(rule) if rule and not is_its_own else grown
            holder.notes.setdefault(origin.site.at if is_its_own else -1, []).append(event)
    return list(roots.values())


class Stem(NamedTuple):
    """One symbol or note of the grown string. `parent` is a place in the plant, or -1."""

    parent: int
    x: float  # of its tip; the root is at 0, 0, and y is up
    y: float
    order: int  # how many forks lie below it
    notes: list[NoteEvent]


Plant: TypeAlias = list[Stem]
_Move: TypeAlias = _Symbol | list[NoteEvent] | int | Literal["[", "]", "{", "}"]


class _Turtle(NamedTuple):
    stem: int = -1
    heading: float = 0
    order: int = 0
    fork: int | None = None  # the cursor's steps since a `[`, until the branch has a stem


def plants_of(derivation: Derivation, events: Iterable[NoteEvent]) -> list[Plant]:
    """Return the plants that have a branch, from the notes of a derivation that was traced."""
    roots = _roots_of(derivation.grammar, events)
    reader = _MoveReader(derivation)
    plants = (_walk(root, reader) for root in roots)
    return [plant for plant in plants if any(stem.order for stem in plant)]


class _MoveReader:
    """Turns a symbol into the turtle's moves, by finding its parts in the text that it grew by."""

    def __init__(self, derivation: Derivation) -> None:
        rules, layout = derivation.grammar.rules.values(), derivation.compiler.lsystem.layout
        productions = [each for rule in rules for each in rule.productions]
        texts = {("growth", each.at): each.item for rule in rules for each in rule.alternatives}
        self._choices: dict[int, list[int]] = {}
        for node in s.walk(*productions):
            if isinstance(node, s.Choice):
                self._choices[node.at] = [each.at for each in node.alternatives]
            elif isinstance(node, s.Apply):
                texts |= {("operator", each.at): node.item for each in node.operators}
        layout.shows = True
        self._layouts = Memo[tuple[str, int], FlatItem](
            lambda cause: layout.layout(texts[cause]) if cause in texts else []
        )

    def moves(self, grown: _Symbol) -> Iterator[_Move]:
        """Yield a symbol's moves, using it up. Parts that the text does not place come last."""
        yield from self._moves(grown, self._layouts[grown.cause.kind, grown.cause.site.at])
        yield from grown.notes.values()
        yield from grown.children.values()

    def _moves(self, grown: _Symbol, layout: FlatItem) -> Iterator[_Move]:
        for piece in layout:
            match piece:
                case FlatSymbol(symbol):
                    key = symbol.rule.name, within(grown.place, symbol.salt)
                    if child := grown.children.pop(key, None):
                        yield child
                case FlatChoice(group, layouts):
                    for at, inner in zip(self._choices[group.at], layouts.values(), strict=True):
                        if at in grown.chosen:
                            yield from self._moves(grown, inner)
                case s.CursorMove():
                    yield piece.steps
                case s.Node() if piece.at in grown.notes:
                    yield grown.notes.pop(piece.at)
                case "[" | "]" | "{" | "}":
                    yield piece


def _walk(root: _Symbol, reader: _MoveReader) -> Plant:
    """Move a turtle through the symbols under `root`, and return the stems that it draws."""
    plant: Plant = []
    turtle, side = _Turtle(), 1
    saved: list[_Turtle] = []
    waiting: list[_Move] = [root]  # growth may be deeper than Python's stack
    while waiting:
        match move := waiting.pop():
            case _Symbol():
                waiting += reversed([*reader.moves(move)])
            case int() if turtle.fork is not None:
                turtle = turtle._replace(fork=turtle.fork + move)
            case int():
                turtle = turtle._replace(heading=turtle.heading + move * _BEND)
            case "[":
                saved.append(turtle)
                turtle = turtle._replace(order=turtle.order + 1, fork=turtle.fork or 0)
            case "]":
                turtle = saved.pop()
            case "{":
                saved.append(turtle)
            case "}":
                turtle = turtle._replace(heading=saved.pop().heading)
            case list():
                heading = turtle.heading if plant else 0
                if turtle.fork is not None:
                    side = turtle.fork or -side  # branches that do not turn take turns
                    angle = min(max(abs(turtle.fork) * _FORK, _NARROWEST), _WIDEST)
                    heading += copysign(angle, side)
                x, y = plant[turtle.stem][1:3] if turtle.stem >= 0 else (0, 0)
                length = _beats(move) * _SHORTENING ** min(turtle.order, 8)
                tip = x - length * sin(heading), y + length * cos(heading)
                plant.append(Stem(turtle.stem, *tip, turtle.order, move))
                heading -= _STRAIGHTENING * sin(heading)
                turtle = _Turtle(len(plant) - 1, heading, turtle.order)
    return plant


def _beats(notes: list[NoteEvent]) -> float:
    """From the first note to the end of the last, less any long wait for a repeat."""
    written = [(note.start, note.length / note.legato) for note in notes]
    extent = max(start + length for start, length in written) - written[0][0]
    return float(min(extent, 2 * sum(length for _, length in written))) / TICKS_PER_BEAT
