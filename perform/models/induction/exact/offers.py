"""Works out what a new motif would really save, in the grammar as it stands."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from perform.models.induction.exact.candidates import Candidate, rule_shares
from perform.models.induction.exact.motifs import Matcher, Motif
from perform.models.induction.exact.parsing import Body, Parser

_MOST_TRIES = 2


class Use(NamedTuple):
    """Places are counted from the start of the body."""

    body: int
    start: int
    stop: int
    saving: int


class Offer(NamedTuple):
    saving: int
    motif: Motif
    price: int
    uses: list[Use]


class Market:
    """One round's offers. Notes that one has taken are closed to the rest."""

    def __init__(
        self, matcher: Matcher, parser: Parser, bodies: Sequence[Body], tried: Counter[Motif]
    ) -> None:
        self._matcher, self._parser, self._bodies, self._tried = matcher, parser, bodies, tried
        self._seen = {body.motif for body in bodies}
        self._taken = [bytearray(len(body.arcs)) for body in bodies]
        self._prices_up_to = [body.prices_up_to() for body in bodies]
        self._holders: list[list[int]] = [[] for _ in matcher.fabric.events]
        self._shares_up_to = []
        shares = rule_shares(bodies, matcher.prices.use + matcher.prices.rule)
        for number, body in enumerate(bodies):
            for holders in self._holders[body.start : body.stop]:
                holders.append(number)
            by_place = [0] * (len(body.arcs) + 1)
            for item, share in zip(body.items, shares[number], strict=True):
                by_place[item.stop - body.start] = share
            self._shares_up_to.append(list(accumulate(by_place)))

    def offers(self, candidate: Candidate, least: float) -> Iterator[Offer]:
        """For the candidate as it first comes, if it may still save more than `least`."""
        members = zip(*(each.tolist() for each in candidate[1:]), strict=True)
        free = [
            (start, stop - start)
            for number, start, stop in members
            if self._is_free(
                number, start - self._bodies[number].start, stop - self._bodies[number].start
            )
        ]
        if (
            len(free) < 2
            or candidate.saving * (len(free) - 1) / (len(candidate.starts) - 1) <= least
        ):
            return
        beats = self._matcher.fabric.beats
        for motif in self._matcher.motifs_at(*min(free, key=lambda each: beats[each[0]])):
            if motif not in self._seen and self._tried[motif] < _MOST_TRIES:
                self._seen.add(motif)
                yield self._offer(motif)

    def renewed(self, offer: Offer) -> Offer:
        """With only the uses that are still free, and that do not overlap."""
        saving, reached = -offer.price, (0, 0)
        uses = [use for use in offer.uses if self._is_free(*use[:3])]
        for use in uses:
            if (use.body, use.start) >= reached:
                saving, reached = saving + use.saving, (use.body, use.stop)
        return offer._replace(saving=saving, uses=uses)

    def take(self, offer: Offer) -> None:
        for body, start, stop, _ in offer.uses:
            self._taken[body][start:stop] = b"\1" * (stop - start)

    def _is_free(self, body: int, start: int, stop: int) -> bool:
        return self._taken[body].find(1, start, stop) < 0

    def _offer(self, motif: Motif) -> Offer:
        uses = []
        for match in motif.matches:
            for number in self._holders[match.start]:
                body = self._bodies[number]
                if match.stop > body.stop or (body.motif and body.motif.size <= motif.size):
                    continue
                start, stop = match.start - body.start, match.stop - body.start
                shares = self._shares_up_to[number]
                saving = body.price - self._prices_up_to[number][start] - body.price_from[stop]
                saving += shares[stop] - shares[start] - match.surcharge
                if (
                    saving > 0
                    and (saving := saving - match.variation(body.shift, body.strict).price) > 0
                ):
                    uses.append(Use(number, start, stop, saving))
        uses.sort(key=lambda use: (use.body, use.start, -use.saving))
        body = self._parser.filled(Body(motif.start, motif.start + motif.size, motif))
        return self.renewed(Offer(0, motif, body.price + self._matcher.prices.rule, uses))
