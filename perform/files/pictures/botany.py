"""Reads, from the traces of a piece's notes, what each `grow` grew into."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from perform.derive.chance import Place
from perform.derive.trace import Cause, Step, Trace
from perform.language import syntax as s
from perform.music.score import Event


@dataclass
class Bud:
    """A symbol that sounded, or a `grow` itself. Offsets are into the grammar's text."""

    cause: Cause
    place: Place
    buds: dict[tuple[str, Place], "Bud"] = field(default_factory=dict)  # by rule and place
    notes: dict[int, list[Event]] = field(default_factory=dict)  # by offset
    chosen: set[int] = field(default_factory=set)  # the offsets of alternatives in brackets

    def child(self, step: Step) -> "Bud":
        key = step.cause.name, step.place
        return self.buds.get(key) or self.buds.setdefault(key, Bud(step.cause, step.place))


def has_branches(grammar: s.Grammar) -> bool:
    growths = [each for rule in grammar.rules.values() for each in rule.growths]
    return any(isinstance(node, s.Branch) for node in s.walk(*growths))


def roots_of(grammar: s.Grammar, events: Iterable[Event]) -> list[Bud]:
    """A root for each time that a `grow` was played, in time order."""
    roots: dict[Place, Bud] = {}
    # For each step: the last growth above it, and the first plain rule since then.
    known: dict[Step | None, tuple[Bud | None, Step | None]] = {None: (None, None)}

    def follow(step: Step) -> tuple[Bud | None, Step | None]:
        bud, rule = known[step.parent]
        kind, name, site, _ = step.cause
        if (kind, name) == ("operator", "grow"):
            return roots.setdefault(step.place ^ site.at, Bud(step.cause, step.place)), None
        if bud and kind == "growth":
            return bud.child(step), None
        if bud and kind == "choice":
            bud.chosen.add(site.at)
        return bud, rule or (step if kind == "rule" else None)

    for event in events:
        if not isinstance(origin := event[5], Trace):
            continue
        last = origin.ways[-1]  # where it was drawn, rather than recalled
        unknown: list[Step] = []
        above: Step | None = last
        while above and above not in known:
            unknown.append(above)
            above = above.parent
        for step in reversed(unknown):
            known[step] = follow(step)
        bud, rule = known[last]
        if bud:
            is_its_own = rule is None or grammar.production_at(origin.site.at).grows
            holder = bud.child(rule) if rule and not is_its_own else bud
            holder.notes.setdefault(origin.site.at if is_its_own else -1, []).append(event)
    return list(roots.values())
