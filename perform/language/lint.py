"""Warnings: what loads, but is rarely meant."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from perform.language import syntax as s
from perform.language.flow import reachable
from perform.music.beat import Exact
from perform.music.notes import Voice

_BARE_NOTES = (s.Degree, s.FixedPitch, s.ChordSymbol, s.ComputedDegree, s.Drum)
_FOR_A_PHRASE = {"voice": "voice(…)", "harmonize": "harmonize", "best": "best(…)"}
_USEFUL_RANGES: dict[str, tuple[Exact, Exact]] = {
    "velocity": (1, 127),
    "crescendo": (1, 127),
    "thin": (0, 1),
    "cc": (0, 127),
    "bend": (-1, 1),
}


class LintWarning(NamedTuple):
    at: int
    message: str


def doubts(grammar: s.Grammar) -> list[LintWarning]:
    """Every warning, in the order of the text."""
    nodes = [node for rule in grammar.rules.values() for node in s.walk(*rule.productions)]
    found = [*_unused(grammar, nodes), *_shared_programs(grammar)]
    return sorted([*found, *(doubt for node in nodes for doubt in _about(node))])


def _unused(grammar: s.Grammar, nodes: list[s.Node]) -> Iterator[LintWarning]:
    reached = reachable([grammar.start], lambda name: grammar.rules[name].uses)
    grows = any(isinstance(node, s.Operator) and node.name == "grow" for node in nodes)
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


def _operators(node: s.Node) -> list[str]:
    stack = node.operators if isinstance(node, s.Apply) else ()
    return [each.name for each in stack if isinstance(each, s.Operator)]


def _is_bare_note(node: s.Node) -> bool:
    return isinstance(node.item if isinstance(node, s.Stretch) else node, _BARE_NOTES)


def _about(node: s.Node) -> Iterator[LintWarning]:
    match node:
        case s.Sequence():
            for item, after in pairwise(node.items):
                names = _operators(item)
                on_note = isinstance(item, s.Apply) and _is_bare_note(item.item)
                if "loop" in names and "truncate" not in names[: names.index("loop")]:
                    yield LintWarning(
                        after.at, "this never plays, as the loop before it never ends"
                    )
                elif on_note and _is_bare_note(after):
                    for name in _FOR_A_PHRASE.keys() & names:
                        said = f"{_FOR_A_PHRASE[name]} takes only the first note"
                        yield LintWarning(item.at, f"{said}: put them all in ( )")
        case s.Stretch(factor=s.Number(value=factor)) if factor <= 0:
            yield LintWarning(node.at, f"a stretch of {factor} gives nothing")
        case s.Operator(name=name) | s.ChangeItem(kind=name) if name in _USEFUL_RANGES:
            low, high = _USEFUL_RANGES[name]
            for argument in node.arguments:
                if isinstance(argument, s.Number) and not low <= argument.value <= high:
                    yield LintWarning(argument.at, f"{name} is kept within {low} to {high}")
