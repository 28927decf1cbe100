"""Works out what a new motif would really save, in the grammar as it stands."""

from collections.abc import Iterable, Iterator, Sequence
from heapq import heappop, heappush
from itertools import accumulate, count
from typing import NamedTuple

from perform.models.induction.exact.candidates import Candidate, rule_shares
from perform.models.induction.exact.effort import Effort
from perform.models.induction.exact.motifs import FoundMotif, Matcher
from perform.models.induction.exact.prices import WORD
from perform.models.induction.exact.segmenting import Body, Segmenter, motifs_of

_WORK_A_TRIAL, _LIKENESSES_A_MATCH = 40, 3  # in proportion to their time


class MotifUse(NamedTuple):
    """Places are counted from the start of the body."""

    body: int
    start: int
    stop: int
    saving: int


class Saving(NamedTuple):
    saving: int
    motif: FoundMotif
    price: int
    uses: list[MotifUse]


class SavingsCalculator:
    """One round's offers. Notes that one has taken are closed to the rest."""

    def __init__(
        self,
        matcher: Matcher,
        parser: Segmenter,
        bodies: Sequence[Body],
        barred: Iterable[FoundMotif],
    ) -> None:
        self._matcher, self._parser, self._bodies = matcher, parser, bodies
        self._seen = {*barred, *motifs_of(bodies)}
        self._taken = [bytearray(len(body.arcs)) for body in bodies]
        self._prices_up_to = [body.prices_up_to() for body in bodies]
        self._holders: list[list[int]] = [[] for _ in matcher.fabric.events]
        self._shares_up_to = []
        shares = rule_shares(bodies, matcher.prices)
        for number, body in enumerate(bodies):
            for holders in self._holders[body.start : body.stop]:
                holders.append(number)
            by_place = [0] * (len(body.arcs) + 1)
            for item, share in zip(body.items, shares[number], strict=True):
                by_place[item.stop - body.start] = share
            self._shares_up_to.append(list(accumulate(by_place)))

    def best_buys(self, candidates: Iterator[Candidate], effort: Effort) -> Iterator[FoundMotif]:
        """Takes offers, the best first. A guess or an old offer is checked when it leads."""
        offers: list[tuple[int, int, Saving]] = []
        order, least, work = count(), 0.0, effort.work
        candidate = next(candidates, None)
        while True:
            leading = max(least, -offers[0][0]) if offers else least
            if (
                candidate
                and work > 0
                and candidate.saving * (effort.trust if leading > least else 1) > leading
            ):
                for offer in self._offers(candidate, least):
                    work -= _work_of(offer.motif)
                    heappush(offers, (-offer.saving, next(order), offer))
                candidate = next(candidates, None)
            elif leading == least:
                return
            elif (offer := self._renewed(heappop(offers)[2])).saving < leading:
                heappush(offers, (-offer.saving, next(order), offer))
            else:
                for body, start, stop, _ in offer.uses:
                    self._taken[body][start:stop] = b"\1" * (stop - start)
                least = max(least, offer.saving / effort.fall - WORD)
                yield offer.motif

    def _offers(self, candidate: Candidate, least: float) -> Iterator[Saving]:
        """For the candidate as it first comes, if it may still save more than `least`."""
        bodies, onsets, free = self._bodies, self._matcher.fabric.onsets, []
        for body, start, stop in zip(*(each.tolist() for each in candidate[1:]), strict=True):
            if self._is_free(body, start - bodies[body].start, stop - bodies[body].start):
                free.append((onsets[start], start, stop - start))
        if candidate.saving * (len(free) - 1) / (len(candidate.starts) - 1) > least:
            _, start, size = min(free)
            sizes = sorted({size, self._matcher.fabric.period(start, size)} - {1} or {1})
            for motif in (each for n in sizes for each in self._matcher.motifs_at(start, n)):
                if motif not in self._seen:
                    self._seen.add(motif)
                    yield self._offer(motif)

    def _renewed(self, offer: Saving) -> Saving:
        """With only the uses that are still free. Of those that overlap, the first counts."""
        saving, reached = -offer.price, (0, 0)
        uses = [use for use in offer.uses if self._is_free(*use[:3])]
        for use in uses:
            if (use.body, use.start) >= reached:
                saving, reached = saving + use.saving, (use.body, use.stop)
        return offer._replace(saving=saving, uses=uses)

    def _is_free(self, body: int, start: int, stop: int) -> bool:
        return self._taken[body].find(1, start, stop) < 0

    def _offer(self, motif: FoundMotif) -> Saving:
        uses, nesting = [], self._matcher.prices.nesting
        for match in motif.matches:
            for number in self._holders[match.start]:
                body = self._bodies[number]
                if match.stop > body.stop or (body.motif and body.motif.size <= motif.size):
                    continue
                start, stop = match.start - body.start, match.stop - body.start
                shares = self._shares_up_to[number]
                saving = body.price - self._prices_up_to[number][start] - body.price_from[stop]
                saving += shares[stop] - shares[start] - (nesting if body.motif else 0)
                if saving > match.surcharge:
                    saving -= match.price(body.shift, body.strict)
                    uses += [MotifUse(number, start, stop, saving)] * (saving > 0)
        uses.sort(key=lambda use: (use.body, use.start, -use.saving))
        body = self._parser.filled(Body(motif.start, motif.start + motif.size, motif))
        return self._renewed(Saving(0, motif, body.price + self._matcher.prices.rule, uses))


def _work_of(motif: FoundMotif) -> int:
    """In noise, a short motif is like very many places, and matches hardly any."""
    looking = max(len(motif.matches), motif.likenesses // _LIKENESSES_A_MATCH)
    return _WORK_A_TRIAL + motif.size + looking
