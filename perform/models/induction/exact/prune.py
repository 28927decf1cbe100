"""Drops the motifs that save nothing, and writes the others in the form that is used most."""

from collections import defaultdict
from collections.abc import Sequence
from typing import TypeAlias

from perform.models.induction.exact.costs import IMPOSSIBLE
from perform.models.induction.exact.index import SearchIndex
from perform.models.induction.exact.motifs import FoundMotif, Matcher
from perform.models.induction.exact.segments import Body, Segment, Segmenter, motifs_of

Uses: TypeAlias = list[tuple[Body, Segment]]

_MOST_PRUNINGS = 4


def uses_in(bodies: Sequence[Body]) -> dict[FoundMotif, Uses]:
    """Return the uses of each motif: the body and the item."""
    uses = defaultdict(list)
    for body in bodies:
        for item in body.items:
            if item.match:
                uses[item.match.motif].append((body, item))
    return uses


def pruned(bodies: list[Body], segmenter: Segmenter) -> list[Body]:
    """Return the grammar without the motifs that cost as much as they save.

    A motif may be cheap to lose only because another is there, so two such never go together.
    """
    rule_cost = segmenter.matcher.costs.rule
    for _ in range(_MOST_PRUNINGS):
        uses, losses = uses_in(bodies), []
        for body in bodies:
            if motif := body.motif:
                instead = [each for user, item in uses[motif] for each in user.without(motif, item)]
                now = sum(item.cost for _, item in uses[motif]) + body.cost + rule_cost
                if (worth := sum(item.cost for item in instead) - now) <= 0:
                    bound = {item.match.motif for item in instead if item.match}
                    bound |= {user.motif for user, _ in uses[motif] if user.motif}
                    losses.append((worth, motif, bound))
        if not losses:
            break
        dropped: set[FoundMotif] = set()
        needed: set[FoundMotif] = set()
        for _, motif, bound in sorted(losses, key=lambda loss: loss[0]):
            if motif not in needed and not bound & dropped:
                dropped.add(motif)
                needed |= bound
        bodies = segmenter.parse(motif for motif in motifs_of(bodies) if motif not in dropped)
    return bodies


def in_commonest_forms(bodies: list[Body], segmenter: Segmenter) -> list[Body]:
    """Return the grammar with each motif written as it most often comes, or else first does."""
    motifs = [_best_form(motif, uses, segmenter.matcher) for motif, uses in uses_in(bodies).items()]
    return bodies if set(motifs) == set(motifs_of(bodies)) else segmenter.parse(motifs)


def _best_form(motif: FoundMotif, uses: Uses, matcher: Matcher) -> FoundMotif:
    start, events = _commonest(motif, uses, matcher.index), matcher.index.events
    if events[start : start + motif.size] == events[motif.start : motif.start + motif.size]:
        return motif
    options = [*matcher.motifs_at(start, motif.size), motif]
    return min(options, key=lambda option: _cost_of_uses(option, uses))


def _commonest(motif: FoundMotif, uses: Uses, index: SearchIndex) -> int:
    """Where the form that is used most is first used."""
    alike = defaultdict(list)
    for _, (start, _, _, match) in uses:
        if match and match.size == motif.size:
            alike[match.forms, match.pitch, index.ticks[start]].append(start)
    firsts = [(len(each), min(each, key=index.onsets.__getitem__)) for each in alike.values()]
    if not firsts:
        return motif.start
    return min(firsts, key=lambda each: (-each[0], index.onsets[each[1]]))[1]


def _cost_of_uses(motif: FoundMotif, uses: Uses) -> int:
    matches = defaultdict(list)
    for match in motif.matches:
        matches[match.start, match.stop].append(match)
    return sum(
        min(
            (match.cost(body.shift, body.strict) for match in matches[item.start, item.stop]),
            default=IMPOSSIBLE,
        )
        for body, item in uses
    )
