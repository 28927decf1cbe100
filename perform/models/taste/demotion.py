"""Recursive Constraint Demotion (Tesar and Smolensky), carried on past an inconsistency."""

from typing import NamedTuple

import numpy as np

from perform.models.numeric import Flags
from perform.models.taste.pairs import Pairs


class Demotion(NamedTuple):
    """The result of demotion: the constraints in strata, and the pairs left unresolved."""

    strata: list[list[int]]
    """The constraints' indexes, the highest stratum first."""
    certain: int
    """How many strata were found before demotion stuck, if it did. The rest are a best guess."""
    unresolved: Flags
    """The kinds of pair that could still be lost then. With none, one ranking wins them all."""


def demote(pairs: Pairs) -> Demotion:
    """Rank the constraints in strata, by Recursive Constraint Demotion.

    Rank next the constraints that favour no loser, and set aside the pairs that they decide.

    When all that are left favour some loser, the classic algorithm stops. This one goes on with
    the constraint that is most often right, for as long as one is right more often than wrong.
    """
    unranked = np.ones(pairs.for_winner.shape[1], bool)
    undecided = np.ones(len(pairs.counts), bool)
    strata: list[list[int]] = []
    stuck: tuple[int, Flags] | None = None
    while unranked.any():
        right, wrong = pairs.votes(undecided)
        chosen = unranked & (wrong == 0)
        if not chosen.any():
            stuck = stuck or (len(strata), undecided & pairs.for_loser.any(axis=1))
            trust = np.where(unranked, right / np.maximum(right + wrong, 1), 0)
            chosen = trust == trust.max() if trust.max() > 0.5 else unranked
        strata.append(np.flatnonzero(chosen).tolist())
        unranked = unranked & ~chosen
        deciding = pairs.for_winner[:, chosen] | pairs.for_loser[:, chosen]
        undecided = undecided & ~deciding.any(axis=1)
    return Demotion(strata, *(stuck or (len(strata), undecided)))
