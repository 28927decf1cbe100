"""Finds what loads without error, but is rarely meant."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from perform.language import syntax as s
from perform.language.flow import reachable
from perform.language.operators import BuiltIn, Extent
from perform.music.notes import Voice

_BARE_NOTES = (s.Degree, s.FixedPitch, s.ChordSymbol, s.ComputedDegree, s.Drum)


class LintWarning(NamedTuple):
    """A warning, and the offset in the text that it is about."""

    at: int
    message: str


def lint_warnings(grammar: s.Grammar) -> list[LintWarning]:
    """Return every warning, in the order of the text."""
    nodes = [node for rule in grammar.rules.values() for node in s.walk(*rule.productions)]
    found = [*_unused(grammar, nodes), *_shared_programs(grammar)]
    return sorted([*found, *(doubt for node in nodes for doubt in _about(node))])


def _unused(grammar: s.Grammar, nodes: list[s.Node]) -> Iterator[LintWarning]:
    reached = reachable([grammar.start], lambda name: grammar.rules[name].uses)
    grows = any(isinstance(node, s.Operator) and node.row.extent is Extent.GROWN for node in nodes)
    for rule in grammar.rules.values():
        if rule.name not in reached:
            yield LintWarning(
                rule.at, f"unused rule {rule.name}: {grammar.start} never leads to it"
            )
        elif rule.growths and not grows:
            yield LintWarning(
                rule.growths[0].at, "=> rules act only inside grow(n), and there is none"
            )
    named = {node.name for node in nodes if isinstance(node, s.Name)}
    for knob in grammar.knobs.values():
        if knob.name not in named:
            yield LintWarning(knob.at, f"unused knob {knob.name}")
    recalled = {node.name for node in nodes if isinstance(node, s.Recall)}
    for node in nodes:
        if isinstance(node, s.Bind) and node.name not in recalled:
            yield LintWarning(node.at, f"${node.name} is drawn silently and never played")


def _shared_programs(grammar: s.Grammar) -> Iterator[LintWarning]:
    first_on_channel: dict[int, Voice] = {}
    for voice in grammar.heading.voices:
        if voice.program is None:
            continue
        other = first_on_channel.setdefault(voice.channel, voice)
        if other.program != voice.program:
            yield LintWarning(
                grammar.declared_at[voice.name],
                f"{voice.name} and {other.name} share a channel, so they get one instrument",
            )


def _operators(node: s.Node) -> list[BuiltIn]:
    stack = node.operators if isinstance(node, s.Apply) else ()
    return [each.row for each in stack if isinstance(each, s.Operator)]


def _never_ends(stack: list[BuiltIn]) -> bool:
    """Tell whether a stack of operators has a loop, with nothing outside it that may cut it."""
    deciding = (Extent.ENDLESS, Extent.CUT, Extent.UNKNOWN)
    return next((row.extent for row in stack if row.extent in deciding), None) is Extent.ENDLESS


def _is_bare_note(node: s.Node) -> bool:
    return isinstance(node.item if isinstance(node, s.Stretch) else node, _BARE_NOTES)


def _about(node: s.Node) -> Iterator[LintWarning]:
    match node:
        case s.Sequence():
            for item, after in pairwise(node.items):
                rows = _operators(item)
                on_note = isinstance(item, s.Apply) and _is_bare_note(item.item)
                if _never_ends(rows):
                    yield LintWarning(
                        after.at, "this never plays, as the loop before it never ends"
                    )
                elif on_note and _is_bare_note(after):
                    for row in {row for row in rows if row.takes_phrase}:
                        word = f"{row.name}(…)" if row.arguments else row.name
                        said = f"{word} takes only the first note: put them all in ( )"
                        yield LintWarning(item.at, said)
        case s.Stretch(factor=s.Number(value=factor)) if factor <= 0:
            yield LintWarning(node.at, f"a stretch of {factor} gives nothing")
        case s.Operator(row=row) | s.ChangeItem(row=row) if row.useful:
            low, high = row.useful
            for argument in node.arguments:
                if isinstance(argument, s.Number) and not low <= argument.value <= high:
                    yield LintWarning(argument.at, f"{row.name} is kept within {low} to {high}")
