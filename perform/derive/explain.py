"""Shows a derivation: an L-system's string at each generation, or the tree of rules."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from perform.derive.chance import ChoiceKey, salt_of
from perform.derive.derivation import Derivation
from perform.derive.limits import BURST, Fault
from perform.derive.players.lsystem import ShownText, String, root_of
from perform.derive.players.operands import CompiledItem
from perform.derive.players.rules import GrownSymbol
from perform.derive.runtime.line import NO_LOCALS, Line, Locals
from perform.derive.runtime.scope import DerivedOutput, Join, Scope
from perform.derive.trace import Site, Trace, TraceStep
from perform.language import syntax as s
from perform.language.arithmetic import known_value
from perform.language.operators import OPERATORS
from perform.music.beat import Exact, Ticks, to_beats
from perform.music.notes import NoteEvent
from perform.music.pitch import note_name

MOST_SHOWN = 100_000


class GrowCall(NamedTuple):
    """A `grow` as the derivation met it."""

    line: Line
    item: CompiledItem
    times: int
    local: Locals
    place: ChoiceKey


def watch_growth(derivation: Derivation) -> dict[int, GrowCall]:
    """Return a table, by offset, that the derivation fills with each `grow` at its deepest."""
    calls: dict[int, GrowCall] = {}
    lsystem = derivation.compiler.lsystem
    lsystem.layout.shows = True

    def note(*met: Any) -> None:
        call = GrowCall(*met)
        at = call.item.node.at
        calls[at] = max(calls.get(at, call), call, key=lambda each: each.times)

    lsystem.watcher = note
    return calls


def implicit_grow_call(derivation: Derivation, seed: int) -> GrowCall:
    """Return a growth of the first rule, for a grammar with growth rules and no `grow`."""
    name = derivation.grammar.start
    first = next(iter(derivation.grammar.rules.values()))
    axiom = derivation.compiler.axiom(name if first.arity else first.name)
    line = Line(
        Scope(DerivedOutput(derivation.bars, False)), Site(name, axiom.node.at), Join(0), 0, 0
    )
    return GrowCall(line, axiom, 4, NO_LOCALS, salt_of("seed", seed))


def generations(derivation: Derivation, call: GrowCall, times: int) -> Iterator[str]:
    """Return the axiom and the strings that follow it, until they are too long to be of use."""
    line, item, _, local, place = call
    names = derivation.grammar.production_at(item.node.at).parameters
    root = root_of(local, place)
    shown = 0
    try:
        for string in derivation.compiler.lsystem.strings(line, root, item.node, times, names):
            line.steps_left = BURST
            if string is not None:
                yield _written(string)
                shown += len(string) + 100
                if shown > MOST_SHOWN:
                    return
    except Fault as fault:
        raise fault.located(derivation.grammar.source) from None


def _written(string: String) -> str:
    text = " ".join(filter(None, map(_word, string)))
    return re.sub(r"(?<=[(\[{]) | (?=[)\]}*/])", "", text)


def _word(each: object) -> str:
    if isinstance(each, GrownSymbol):
        return _call(each.rule.name, map(str, each.arguments))
    if not isinstance(each, ShownText):
        return ""
    text, known = each.text, dict(zip(each.names, each.values, strict=False))
    match text:
        case str():
            return text
        case s.Stretch():
            factor = _number(text.factor, known)
            return factor[1:] if re.fullmatch(r"1/\d+", factor) else f"*{factor}"
        case s.Operator(name=name) | s.ChangeItem(kind=name) | s.LearnedItem(name=name):
            return _call(name, (_number(argument, known) for argument in text.arguments))
        case s.ComputedDegree():
            return _call("degree", [_number(text.degree, known)])
    return _number(text, known)


def _call(name: str, arguments: Iterable[str]) -> str:
    listed = ", ".join(arguments)
    return f"{name}({listed})" if listed else name


def _number(node: s.Node, known: dict[str, Exact]) -> str:
    if (value := known_value(node, known)) is not None:
        return str(+value)
    if isinstance(node, s.Word):
        return node.text
    if not isinstance(node, s.Formula):
        return node.name if isinstance(node, s.Name) else ""
    operands = [_number(operand, known) for operand in node.operands]
    if node.function.isalpha() and node.function not in ("and", "or"):
        return _call(node.function, operands)
    return f"({f' {node.function} '.join(operands)})"


@dataclass
class TreeNode:
    """A rule's alternative, an operator or a binding, with what came of it in time order."""

    label: str
    beat: Ticks
    children: dict[int, "TreeNode"] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def label(step: TraceStep) -> str:
    """Return a step of a trace as the tree shows it."""
    kind, name, _, number = step.cause
    if kind in ("rule", "growth"):
        return _call(f"{name}.{number}", map(str, step.arguments)) + (
            " =>" if kind == "growth" else ""
        )
    if kind == "operator":
        return _call(name, map(_argument, OPERATORS[name].arguments, step.arguments))
    return {"choice": f"choice {number}", "pass": "pass", "binding": f"{name} ="}.get(kind, name)


def _argument(kind: str, value: object) -> str:
    """Write an argument as the grammar would."""
    text = str(value[0] if isinstance(value, tuple) else value)
    return f"${text}" if kind.startswith("$") else f'"{text}"' if kind == '"file"' else text


def tree(events: Iterable[NoteEvent], deepest: int | None) -> list[str]:
    """Return the lines of a picture of the ways that led to these traced events."""
    root = TreeNode("", 0)
    kept: list[Trace] = []  # steps are told apart by identity, so they must outlive the loop
    for note in events:
        if not isinstance(origin := note.origin, Trace):
            continue  # deep in a very long draw
        kept.append(origin)
        node = root
        for step in list(origin.steps())[:deepest]:
            node = node.children.setdefault(id(step), TreeNode(label(step), note.start))
        beats = to_beats(note.length)
        stretch = (
            "" if beats == 1 else f"/{beats.denominator}" if beats.numerator == 1 else f"*{beats}"
        )
        node.notes.append(note_name(note.pitch) + stretch)
    lines = []
    waiting = [(node, "", "") for node in reversed(root.children.values())]
    while waiting:
        node, first, rest = waiting.pop()
        words = [node.label]
        while len(node.children) == 1 and not node.notes and words[-1][0].islower():
            (node,) = node.children.values()
            words.append(node.label)
        notes = f"  at {to_beats(node.beat)}: {' '.join(node.notes)}" if node.notes else ""
        lines.append(first + " ".join(words) + notes)
        for index, child in enumerate(reversed(node.children.values())):
            waiting.append(
                (child, rest + ("├─ " if index else "└─ "), rest + ("│  " if index else "   "))
            )
    return lines
