"""Paired tests: could the gap between two models on the same melodies be luck?"""

from math import comb

import numpy as np

from perform.models.numeric import Flags, Floats

_DRAWS = 9_999


def sign_flip_test(gaps: Floats) -> float:
    """Two-sided: how often the gaps sum to as much, if each is as likely to have the other sign."""
    if 2 ** min(len(gaps), 20) <= _DRAWS:
        flips = np.arange(2 ** len(gaps))[:, None] >> np.arange(len(gaps)) & 1
        sums = (1 - 2 * flips) @ gaps
    else:
        random = np.random.default_rng(0)
        drawn = (np.where(random.random(len(gaps)) < 0.5, gaps, -gaps) for _ in range(_DRAWS))
        sums = np.array([gaps.sum(), *map(np.sum, drawn)])
    return float(np.mean(abs(sums) >= abs(gaps.sum()) - 1e-9))


def bootstrap_interval(bits: Floats, notes: Floats) -> tuple[float, float]:
    """Where bits a note falls in 95% of corpora that are drawn again from these melodies."""
    random = np.random.default_rng(0)
    draws = (random.integers(len(bits), size=len(bits)) for _ in range(_DRAWS // 5))
    low, high = np.quantile(
        [bits[each].sum() / notes[each].sum() for each in draws], [0.025, 0.975]
    )
    return float(low), float(high)


def mcnemar_test(first_right: Flags, second_right: Flags) -> float:
    """Exact and two-sided, on the melodies that just one of two classifiers gets right."""
    disputed = int((first_right != second_right).sum())
    wins = int((first_right & ~second_right).sum())
    tail = sum(comb(disputed, count) for count in range(min(wins, disputed - wins) + 1))
    return min(1.0, 2 * tail / (1 << disputed))
