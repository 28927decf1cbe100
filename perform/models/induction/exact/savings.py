"""Calculates what each new motif would really save, within a limit on the work."""

from collections.abc import Iterable, Iterator, Sequence
from heapq import heappop, heappush
from itertools import accumulate, count
from typing import NamedTuple

from perform.models.induction.exact.candidates import Candidate, rule_shares
from perform.models.induction.exact.costs import WORD
from perform.models.induction.exact.motifs import FoundMotif
from perform.models.induction.exact.segments import Body, Segmenter, motifs_of

_LONG = 5_000  # events; the longer the music, the more places each motif is compared with
_WORK_A_TRIAL, _COMPARISONS_A_MATCH = 40, 3  # in proportion to their time


class Effort(NamedTuple):
    """The limits on the number of rounds of a search, and on the work in each."""

    rounds: int
    least_gain: float
    """The share of the cost that a round must save for the search to go on."""
    saving_ratio: int
    """A round ends at savings this many times smaller than its best."""
    work: int
    """Or when the events and matches of the motifs that it has tried come to so many."""
    trust: float
    """How much of a guessed saving to believe, against one that has been worked out."""
    prunes_each_round: bool

    @staticmethod
    def for_events(events: int) -> "Effort":
        """Return the limits for a piece of so many events: thorough if it is short."""
        if events < _LONG:
            return Effort(30, 0, 3, 20 * _LONG, 1, prunes_each_round=True)
        return Effort(6, 0.01, 30, 2 * events, 0.75, prunes_each_round=False)


class MotifUse(NamedTuple):
    """A place where a new motif would save something, counted from the start of the body."""

    body: int
    start: int
    stop: int
    saving: int


class Saving(NamedTuple):
    """What a new motif would save in `total`: the savings of its `uses`, less its own `cost`."""

    total: int
    motif: FoundMotif
    cost: int
    uses: list[MotifUse]


class SavingsCalculator:
    """A chooser of one round's new motifs. Notes that one has taken are closed to the rest."""

    def __init__(
        self, segmenter: Segmenter, bodies: Sequence[Body], barred: Iterable[FoundMotif]
    ) -> None:
        matcher = segmenter.matcher
        self._matcher, self._segmenter, self._bodies = matcher, segmenter, bodies
        self._seen = {*barred, *motifs_of(bodies)}
        self._taken = [bytearray(len(body.arcs)) for body in bodies]
        self._costs_up_to = [body.costs_up_to() for body in bodies]
        self._holders: list[list[int]] = [[] for _ in matcher.index.events]
        self._shares_up_to = []
        shares = rule_shares(bodies, matcher.costs)
        for number, body in enumerate(bodies):
            for holders in self._holders[body.start : body.stop]:
                holders.append(number)
            by_place = [0] * (len(body.arcs) + 1)
            for item, share in zip(body.items, shares[number], strict=True):
                by_place[item.stop - body.start] = share
            self._shares_up_to.append(list(accumulate(by_place)))

    def best_motifs(self, candidates: Iterator[Candidate], effort: Effort) -> Iterator[FoundMotif]:
        """Yield the motifs to adopt, the greatest saving first.

        An estimate, or a saving that may be out of date, is calculated afresh when it leads.
        """
        heap: list[tuple[int, int, Saving]] = []
        order, least, work = count(), 0.0, effort.work
        candidate = next(candidates, None)
        while True:
            leading = max(least, -heap[0][0]) if heap else least
            if (
                candidate
                and work > 0
                and candidate.saving * (effort.trust if leading > least else 1) > leading
            ):
                for saving in self._savings_for(candidate, least):
                    work -= _work_of(saving.motif)
                    heappush(heap, (-saving.total, next(order), saving))
                candidate = next(candidates, None)
            elif leading == least:
                return
            elif (saving := self._updated(heappop(heap)[2])).total < leading:
                heappush(heap, (-saving.total, next(order), saving))
            else:
                for body, start, stop, _ in saving.uses:
                    self._taken[body][start:stop] = b"\1" * (stop - start)
                least = max(least, saving.total / effort.saving_ratio - WORD)
                yield saving.motif

    def _savings_for(self, candidate: Candidate, least: float) -> Iterator[Saving]:
        """Yield savings for the candidate's first occurrence, if it may save more than `least`."""
        bodies, onsets, free = self._bodies, self._matcher.index.onsets, []
        for body, start, stop in zip(*(each.tolist() for each in candidate[1:]), strict=True):
            if self._is_free(body, start - bodies[body].start, stop - bodies[body].start):
                free.append((onsets[start], start, stop - start))
        if candidate.saving * (len(free) - 1) / (len(candidate.starts) - 1) > least:
            _, start, size = min(free)
            sizes = sorted({size, self._matcher.index.period(start, size)} - {1} or {1})
            for motif in (each for n in sizes for each in self._matcher.motifs_at(start, n)):
                if motif not in self._seen:
                    self._seen.add(motif)
                    yield self._saving_of(motif)

    def _updated(self, saving: Saving) -> Saving:
        """Count only the uses that are still free. Of those that overlap, the first counts."""
        total, reached = -saving.cost, (0, 0)
        uses = [use for use in saving.uses if self._is_free(*use[:3])]
        for use in uses:
            if (use.body, use.start) >= reached:
                total, reached = total + use.saving, (use.body, use.stop)
        return saving._replace(total=total, uses=uses)

    def _is_free(self, body: int, start: int, stop: int) -> bool:
        return self._taken[body].find(1, start, stop) < 0

    def _saving_of(self, motif: FoundMotif) -> Saving:
        uses, nesting = [], self._matcher.costs.nesting
        for match in motif.matches:
            for number in self._holders[match.start]:
                body = self._bodies[number]
                if match.stop > body.stop or (body.motif and body.motif.size <= motif.size):
                    continue
                start, stop = match.start - body.start, match.stop - body.start
                shares = self._shares_up_to[number]
                saved = body.cost - self._costs_up_to[number][start] - body.cost_from[stop]
                saved += shares[stop] - shares[start] - (nesting if body.motif else 0)
                if saved > match.base_cost:
                    saved -= match.cost(body.shift, body.strict)
                    if saved > 0:
                        uses.append(MotifUse(number, start, stop, saved))
        uses.sort(key=lambda use: (use.body, use.start, -use.saving))
        body = self._segmenter.filled(Body(motif.start, motif.start + motif.size, motif))
        return self._updated(Saving(0, motif, body.cost + self._matcher.costs.rule, uses))


def _work_of(motif: FoundMotif) -> int:
    """Estimate the work that trying a motif took.

    In noise, a short motif is like very many places, and matches hardly any.
    """
    looking = max(len(motif.matches), motif.comparisons // _COMPARISONS_A_MATCH)
    return _WORK_A_TRIAL + motif.size + looking
