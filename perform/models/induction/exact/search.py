"""Searches for the set of motifs that makes a piece shortest to write.

Each round adopts the runs that save most, writes everything afresh in the cheapest way, and then
drops the motifs that no longer pay.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from heapq import heappop, heappush
from itertools import count

from perform.models.induction.exact.candidates import Candidate, Scout
from perform.models.induction.exact.motifs import Matcher, Motif
from perform.models.induction.exact.offers import Market, Offer
from perform.models.induction.exact.parsing import Body, Item, Parser
from perform.models.induction.exact.prices import WORD

MOST_ROUNDS = 24
_FALL_A_ROUND = 3  # a round ends at savings this many times smaller than its first
_PATIENCE = 3


def search(matcher: Matcher, on_round: Callable[[int], object] | None = None) -> list[Body]:
    """The strands, and then the motifs, the longest first."""
    parser, scout = Parser(matcher), Scout(matcher)
    best = bodies = parser.parse(())
    tried: Counter[Motif] = Counter()
    idle = 0
    for number in range(MOST_ROUNDS):
        if on_round:
            on_round(number)
        market = Market(matcher, parser, bodies, tried)
        adopted = list(_adopted(scout.candidates(bodies), market))
        if not adopted:
            break
        tried.update(adopted)
        bodies = parser.parse([*_motifs(bodies), *adopted])
        bodies = _pruned(_at_better_homes(bodies, matcher, parser), matcher, parser)
        idle += 1
        if total_price(bodies, matcher) < total_price(best, matcher):
            best, idle = bodies, 0
        if idle == _PATIENCE:
            break
    return best


def total_price(bodies: Sequence[Body], matcher: Matcher) -> int:
    return sum(body.price + (matcher.prices.rule if body.motif else 0) for body in bodies)


def _motifs(bodies: Sequence[Body]) -> list[Motif]:
    return [body.motif for body in bodies if body.motif]


def _uses(bodies: Sequence[Body]) -> dict[Motif, list[tuple[Body, Item]]]:
    uses = defaultdict(list)
    for body in bodies:
        for item in body.items:
            if item.match:
                uses[item.match.motif].append((body, item))
    return uses


def _adopted(candidates: Iterator[Candidate], market: Market) -> Iterator[Motif]:
    """The best offers that do not compete for the same notes. A guess is checked when it leads."""
    offers: list[tuple[float, int, Offer]] = []
    order, least = count(), 0.0
    candidate = next(candidates, None)
    while True:
        guess = candidate.saving if candidate else 0
        if max(guess, -offers[0][0] if offers else 0) <= least:
            return
        if candidate and (not offers or guess > -offers[0][0]):
            for offer in market.offers(candidate, least):
                heappush(offers, (-offer.saving, next(order), offer))
            candidate = next(candidates, None)
            continue
        offer = heappop(offers)[2]
        renewed = market.renewed(offer)
        if renewed.saving < offer.saving:
            heappush(offers, (-renewed.saving, next(order), renewed))
        else:
            market.take(renewed)
            least = max(least, offer.saving / _FALL_A_ROUND - WORD)
            yield offer.motif


def _at_better_homes(bodies: list[Body], matcher: Matcher, parser: Parser) -> list[Body]:
    """Each motif is written as it most often comes, or else as it first does."""
    fabric, homes = matcher.fabric, []
    for motif, uses in _uses(bodies).items():
        alike = defaultdict(list)
        for _, (start, _, _, match) in uses:
            if match and match.size == motif.size:
                alike[match.forms, match.pitch, fabric.ticks[start]].append(start)
        rivals = [motif]
        if alike:
            starts = min(
                alike.values(), key=lambda each: (-len(each), min(fabric.beats[p] for p in each))
            )
            if (
                fabric.events[starts[0] : starts[0] + motif.size]
                != fabric.events[motif.start : motif.start + motif.size]
            ):
                rivals[:0] = matcher.motifs_at(
                    min(starts, key=fabric.beats.__getitem__), motif.size
                )
        homes.append(
            min(rivals, key=lambda rival: _price_of_uses(rival, uses)) if rivals[1:] else motif
        )
    return bodies if set(homes) == set(_motifs(bodies)) else parser.parse(homes)


def _price_of_uses(motif: Motif, uses: Sequence[tuple[Body, Item]]) -> float:
    matches = defaultdict(list)
    for match in motif.matches:
        matches[match.start, match.stop].append(match)
    return sum(
        min(
            (
                match.surcharge + match.variation(body.shift, body.strict).price
                for match in matches[item.start, item.stop]
            ),
            default=float("inf"),
        )
        for body, item in uses
    )


def _pruned(bodies: list[Body], matcher: Matcher, parser: Parser) -> list[Body]:
    """Without the motifs that cost more than they save. None is dropped that another's loss needs."""
    while True:
        uses, losses = _uses(bodies), []
        for body in bodies:
            if motif := body.motif:
                instead = [each for user, item in uses[motif] for each in user.without(motif, item)]
                now = sum(item.price for _, item in uses[motif]) + body.price + matcher.prices.rule
                if (worth := sum(item.price for item in instead) - now) <= 0:
                    bound = {item.match.motif for item in instead if item.match}
                    bound |= {user.motif for user, _ in uses[motif] if user.motif}
                    losses.append((worth, motif, bound))
        if not losses:
            return bodies
        dropped: set[Motif] = set()
        needed: set[Motif] = set()
        for _, motif, bound in sorted(losses, key=lambda loss: loss[0]):
            if motif not in needed and not bound & dropped:
                dropped.add(motif)
                needed |= bound
        bodies = parser.parse(motif for motif in _motifs(bodies) if motif not in dropped)
