"""Drops the motifs that do not pay, and writes the others in the form that is used most."""

from collections import defaultdict
from collections.abc import Sequence
from typing import TypeAlias

from perform.models.induction.exact.index import SearchIndex
from perform.models.induction.exact.motifs import FoundMotif, Matcher
from perform.models.induction.exact.prices import IMPOSSIBLE
from perform.models.induction.exact.segmenting import Body, Segment, Segmenter, motifs_of

Uses: TypeAlias = list[tuple[Body, Segment]]

_MOST_PRUNINGS = 4


def uses_in(bodies: Sequence[Body]) -> dict[FoundMotif, Uses]:
    uses = defaultdict(list)
    for body in bodies:
        for item in body.items:
            if item.match:
                uses[item.match.motif].append((body, item))
    return uses


def pruned(bodies: list[Body], matcher: Matcher, parser: Segmenter) -> list[Body]:
    """A motif may be cheap to lose only because another is there, so two such never go together."""
    for _ in range(_MOST_PRUNINGS):
        uses, losses = uses_in(bodies), []
        for body in bodies:
            if motif := body.motif:
                instead = [each for user, item in uses[motif] for each in user.without(motif, item)]
                now = sum(item.price for _, item in uses[motif]) + body.price + matcher.prices.rule
                if (worth := sum(item.price for item in instead) - now) <= 0:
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
        bodies = parser.parse(motif for motif in motifs_of(bodies) if motif not in dropped)
    return bodies


def at_better_homes(bodies: list[Body], matcher: Matcher, parser: Segmenter) -> list[Body]:
    """Each motif is written as it most often comes, or else as it first does."""
    homes = [_best_home(motif, uses, matcher) for motif, uses in uses_in(bodies).items()]
    return bodies if set(homes) == set(motifs_of(bodies)) else parser.parse(homes)


def _best_home(motif: FoundMotif, uses: Uses, matcher: Matcher) -> FoundMotif:
    start, events = _commonest(motif, uses, matcher.fabric), matcher.fabric.events
    if events[start : start + motif.size] == events[motif.start : motif.start + motif.size]:
        return motif
    rivals = [*matcher.motifs_at(start, motif.size), motif]
    return min(rivals, key=lambda rival: _price_of_uses(rival, uses))


def _commonest(motif: FoundMotif, uses: Uses, fabric: SearchIndex) -> int:
    """Where the form that is used most is first used."""
    alike = defaultdict(list)
    for _, (start, _, _, match) in uses:
        if match and match.size == motif.size:
            alike[match.forms, match.pitch, fabric.ticks[start]].append(start)
    firsts = [(len(each), min(each, key=fabric.onsets.__getitem__)) for each in alike.values()]
    return (
        min(firsts, key=lambda each: (-each[0], fabric.onsets[each[1]]))[1]
        if firsts
        else motif.start
    )


def _price_of_uses(motif: FoundMotif, uses: Uses) -> int:
    matches = defaultdict(list)
    for match in motif.matches:
        matches[match.start, match.stop].append(match)
    return sum(
        min(
            (match.price(body.shift, body.strict) for match in matches[item.start, item.stop]),
            default=IMPOSSIBLE,
        )
        for body, item in uses
    )
