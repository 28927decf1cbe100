"""What can be known of each term before any melody is seen."""

from collections import deque
from math import inf

from perform.language.operators import ParsedAs
from perform.models.parsing import terms as t
from perform.models.parsing.cycles import components
from perform.models.parsing.operators import NOTE_BY_NOTE
from perform.music.beat import Ticks
from perform.music.pitch import parts

_MOST_USES_WITH_ARGUMENTS = 1000
_ADDS_FACT = {ParsedAs.KEY: "key", ParsedAs.LEGATO: "overhang", ParsedAs.ROTATE: "overhang"}
_ORDER_FREE = {*NOTE_BY_NOTE, ParsedAs.REVERSE, ParsedAs.FIT, ParsedAs.MUTE} - {ParsedAs.LEGATO}
_NOT_YET = -1  # a length, while a recursion is being worked out


def settle(start: t.Term) -> None:
    """Fill in the facts of all that `start` leads to, as far as parameters let it be listed."""
    graph = _explored(start)
    for members in components([start], lambda term: graph.get(term, ())):
        if members[0] not in graph:
            continue
        recurs, family = len(members) > 1 or members[0] in graph[members[0]], set(members)
        for term in members:
            term.length, term.recalls = _NOT_YET, frozenset()
            term.holds = frozenset({"recursion"} if recurs else ())
            if isinstance(term, t.SequenceTerm) and term.first in family and term.rest in family:
                term.holds |= {"branching"}
        _update(members[::-1], graph, recurs)
        if endless := [term for term in members if term.length == _NOT_YET]:
            for term in endless:
                term.length = None
            _update(members[::-1], graph, recurs)
        shift = _shift(members, graph, recurs)
        for term in members:
            term.recurs, term.shift = recurs or term.recalls is None, shift
    # A binding may be played anywhere, so what any of them holds is put down to every recall.
    bound = frozenset[str]().union(
        *(term.item.holds for term in graph if isinstance(term, t.BindTerm))
    )
    for term in graph:
        if term.recalls != frozenset():
            term.holds, term.shift = term.holds | bound, start.shift


def _explored(start: t.Term) -> dict[t.Term, list[t.Term]]:
    graph: dict[t.Term, list[t.Term]] = {}
    waiting, with_arguments = deque([start]), 0
    while waiting:
        if (term := waiting.popleft()) in graph:
            continue
        if isinstance(term, t.ChoiceTerm) and term.has_arguments:
            with_arguments += len(term.options) if with_arguments < _MOST_USES_WITH_ARGUMENTS else 0
            if with_arguments >= _MOST_USES_WITH_ARGUMENTS:
                continue
        graph[term] = t.inside(term)
        waiting += graph[term]
    return graph


def _update(members: list[t.Term], graph: dict[t.Term, list[t.Term]], recurs: bool) -> None:
    changed = True
    while changed:
        changed = False
        for term in members:
            holds = term.holds.union(*(each.holds for each in graph[term]))
            if isinstance(term, t.OperatorTerm) and term.operator.kind in _ADDS_FACT:
                holds |= {_ADDS_FACT[term.operator.kind]}
            if _depends_on_order(term):
                holds |= {"order"}
            length = None if term.length is None else _length(term, graph[term])
            if term.length not in (_NOT_YET, length):
                length = None
            facts = length, _recalls(term, graph[term]), holds
            changed |= recurs and facts != (term.length, term.recalls, term.holds)
            term.length, term.recalls, term.holds = facts


def _shift(members: list[t.Term], graph: dict[t.Term, list[t.Term]], recurs: bool) -> float:
    """Return the most of any member. A recursion that can add to it has no bound."""
    family = set(members)
    inside = (each for term in members for each in graph[term] if each not in family)
    below = most = max((each.shift for each in inside), default=0)
    for term in members:
        if isinstance(term, t.OperatorTerm) and term.operator.kind is ParsedAs.MOVE:
            most += abs(parts(term.operator.arguments[1])[2])
        elif isinstance(term, t.OperatorTerm) and term.operator.kind is ParsedAs.INVERT:
            most *= 3  # twice the pivot's, less the note's own
        elif isinstance(term, t.BindTerm):
            most += below if recurs else min(term.item.shift, term.rest.shift)
    return inf if recurs and most > below else most


def _depends_on_order(term: t.Term) -> bool:
    if isinstance(term, t.OperatorTerm):
        return term.operator.kind not in _ORDER_FREE
    return not isinstance(term, t.NotesTerm | t.SequenceTerm | t.ChoiceTerm)


def _recalls(term: t.Term, inside: list[t.Term]) -> frozenset[str] | None:
    if isinstance(term, t.RecallTerm):
        return frozenset({term.name})
    known = [each.recalls for each in inside if each.recalls is not None]
    if len(known) < len(inside):
        return None
    if isinstance(term, t.BindTerm):
        return known[0] | (known[1] - {term.name})
    return frozenset[str]().union(*known)


def _length(term: t.Term, inside: list[t.Term]) -> Ticks | None:
    if isinstance(term, t.NotesTerm):
        return term.motif.length
    if isinstance(term, t.BindTerm):
        return term.rest.length
    if isinstance(term, t.OperatorTerm) and term.operator.kind is ParsedAs.FIT:
        return term.operator.length_of(0)
    lengths = [each.length for each in inside if each.length is not None]
    if len(lengths) < len(inside) or isinstance(term, t.LoopTerm | t.RecallTerm):
        return None
    if isinstance(term, t.ChoiceTerm):
        distinct = set(lengths) - {_NOT_YET}
        return None if len(distinct) > 1 else next(iter(distinct), _NOT_YET)
    if _NOT_YET in lengths:
        return _NOT_YET
    if isinstance(term, t.OperatorTerm):
        overhangs = term.operator.kind is ParsedAs.REVERSE and (
            "overhang" in term.item.holds or term.item.recalls
        )
        return None if overhangs else term.operator.length_of(lengths[0])
    return sum(lengths)
