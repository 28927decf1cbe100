"""Searches for the set of motifs that makes a piece shortest to write.

Each round adopts the runs that save most, writes everything afresh in the cheapest way, and then
drops the motifs that no longer pay.
"""

import gc
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from perform.models.induction.exact.candidates import Scout
from perform.models.induction.exact.effort import Effort
from perform.models.induction.exact.motifs import FoundMotif, Matcher
from perform.models.induction.exact.savings import SavingsCalculator
from perform.models.induction.exact.segmenting import Body, Segmenter, motifs_of
from perform.models.induction.exact.tidying import at_better_homes, pruned
from perform.progress import Progress

_MOST_ADOPTIONS = 2  # of one motif, which may be dropped again
_LEFT_AFTER_A_ROUND = 0.75  # roughly, of the time: later rounds have less to look at


@contextmanager
def _uncollected() -> Iterator[None]:
    """Looking for garbage among millions of live tuples would take a third of the time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@_uncollected()
def search(matcher: Matcher, progress: Progress | None = None) -> list[Body]:
    """The strands, and then the motifs, the longest first."""
    parser, scout, effort = (
        Segmenter(matcher),
        Scout(matcher),
        Effort.for_(len(matcher.fabric.events)),
    )
    best = bodies = parser.parse(())
    adoptions = Counter[FoundMotif]()
    for done in range(effort.rounds):
        if progress:
            progress(1 - _LEFT_AFTER_A_ROUND**done, 1, f"{len(motifs_of(best))} motifs so far")
        barred = [motif for motif, times in adoptions.items() if times == _MOST_ADOPTIONS]
        market = SavingsCalculator(matcher, parser, bodies, barred)
        adopted = list(market.best_buys(scout.candidates(bodies), effort))
        if not adopted:
            break
        adoptions.update(adopted)
        bodies = parser.parse([*motifs_of(bodies), *adopted])
        if effort.tidies_each_round:
            bodies = pruned(at_better_homes(bodies, matcher, parser), matcher, parser)
        gain = 1 - total_price(bodies, matcher) / total_price(best, matcher)
        best = bodies if gain > 0 else best
        if gain <= effort.least_gain:
            break
    return best if effort.tidies_each_round else pruned(best, matcher, parser)


def total_price(bodies: Sequence[Body], matcher: Matcher) -> int:
    return sum(body.price + (matcher.prices.rule if body.motif else 0) for body in bodies)
