"""Searches for the set of motifs that makes a piece shortest to write.

Each round adopts the runs that save most, writes everything afresh in the cheapest way, and then
drops the motifs that no longer save anything.
"""

import gc
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from perform.models.induction.exact.candidates import CandidateFinder
from perform.models.induction.exact.motifs import FoundMotif, Matcher
from perform.models.induction.exact.prune import in_commonest_forms, pruned
from perform.models.induction.exact.savings import Effort, SavingsCalculator
from perform.models.induction.exact.segments import Body, Segmenter, motifs_of
from perform.progress import Progress

_MOST_ADOPTIONS = 2  # of one motif, which may be dropped again
_LEFT_AFTER_A_ROUND = 0.75  # roughly, of the time: later rounds have less to look at


@contextmanager
def _without_gc() -> Iterator[None]:
    """Pause the garbage collector, which would take a third of the time over so many tuples."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@_without_gc()
def search(matcher: Matcher, progress: Progress | None = None) -> list[Body]:
    """Return the bodies of the cheapest grammar found: lines, then motifs, longest first."""
    segmenter, finder = Segmenter(matcher), CandidateFinder(matcher)
    effort = Effort.for_events(len(matcher.index.events))
    best = bodies = segmenter.parse(())
    adoptions = Counter[FoundMotif]()
    for done in range(effort.rounds):
        if progress:
            progress(1 - _LEFT_AFTER_A_ROUND**done, 1, f"{len(motifs_of(best))} motifs so far")
        barred = [motif for motif, times in adoptions.items() if times == _MOST_ADOPTIONS]
        calculator = SavingsCalculator(segmenter, bodies, barred)
        adopted = list(calculator.best_motifs(finder.candidates(bodies), effort))
        if not adopted:
            break
        adoptions.update(adopted)
        bodies = segmenter.parse([*motifs_of(bodies), *adopted])
        if effort.prunes_each_round:
            bodies = pruned(in_commonest_forms(bodies, segmenter), segmenter)
        gain = 1 - total_cost(bodies, matcher) / total_cost(best, matcher)
        best = bodies if gain > 0 else best
        if gain <= effort.least_gain:
            break
    return best if effort.prunes_each_round else pruned(best, segmenter)


def total_cost(bodies: Sequence[Body], matcher: Matcher) -> int:
    """Return the cost of a whole grammar."""
    return sum(body.cost + (matcher.costs.rule if body.motif else 0) for body in bodies)
