"""Searches for the set of motifs that makes a piece shortest to write.

Each round adopts the runs that save most, writes everything afresh in the cheapest way, and then
drops the motifs that no longer pay.
"""

from collections import Counter
from collections.abc import Sequence

from perform.models.induction.exact.candidates import Scout
from perform.models.induction.exact.motifs import Matcher, Motif
from perform.models.induction.exact.offers import Market
from perform.models.induction.exact.parsing import Body, Parser, motifs_of
from perform.models.induction.exact.tidying import at_better_homes, pruned
from perform.progress import Progress

_MOST_ROUNDS, _MOST_IDLE_ROUNDS, _MOST_ADOPTIONS = 40, 2, 2
_LEFT_AFTER_A_ROUND = 0.75  # roughly, of the time: later rounds have less to look at


def search(matcher: Matcher, progress: Progress | None = None) -> list[Body]:
    """The strands, and then the motifs, the longest first."""
    parser, scout = Parser(matcher), Scout(matcher)
    best = bodies = parser.parse(())
    idle, adoptions = 0, Counter[Motif]()
    for done in range(_MOST_ROUNDS):
        if progress:
            progress(1 - _LEFT_AFTER_A_ROUND**done, 1, f"{len(motifs_of(best))} motifs so far")
        barred = [motif for motif, times in adoptions.items() if times == _MOST_ADOPTIONS]
        adopted = list(Market(matcher, parser, bodies, barred).best_buys(scout.candidates(bodies)))
        if not adopted:
            break
        adoptions.update(adopted)
        bodies = parser.parse([*motifs_of(bodies), *adopted])
        bodies = pruned(at_better_homes(bodies, matcher, parser), matcher, parser)
        if total_price(bodies, matcher) < total_price(best, matcher):
            best, idle = bodies, 0
        elif (idle := idle + 1) == _MOST_IDLE_ROUNDS:
            break
    return best


def total_price(bodies: Sequence[Body], matcher: Matcher) -> int:
    return sum(body.price + (matcher.prices.rule if body.motif else 0) for body in bodies)
