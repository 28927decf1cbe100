"""Paired significance tests and confidence intervals, for two models on the same melodies."""

from math import comb

import numpy as np

from perform.models.numeric import Flags, Floats

_DRAWS = 9_999


def sign_flip_test(gaps: Floats) -> float:
    """Return the two-sided p-value of the gaps' sum, if each could as well have the other sign."""
    if 2 ** min(len(gaps), 20) <= _DRAWS:
        flips = np.arange(2 ** len(gaps))[:, None] >> np.arange(len(gaps)) & 1
        sums = (1 - 2 * flips) @ gaps
    else:
        random = np.random.default_rng(0)
        drawn = (np.where(random.random(len(gaps)) < 0.5, gaps, -gaps) for _ in range(_DRAWS))
        sums = np.array([gaps.sum(), *map(np.sum, drawn)])
    return float(np.mean(abs(sums) >= abs(gaps.sum()) - 1e-9))


def bootstrap_interval(bits: Floats, notes: Floats) -> tuple[float, float]:
    """Return the 95% confidence interval of bits a note, by resampling the melodies."""
    random = np.random.default_rng(0)
    draws = (random.integers(len(bits), size=len(bits)) for _ in range(_DRAWS // 5))
    rates = [bits[each].sum() / notes[each].sum() for each in draws]
    low, high = np.quantile(rates, [0.025, 0.975])
    return float(low), float(high)


def mcnemar_test(first_right: Flags, second_right: Flags) -> float:
    """Return the exact two-sided p-value, from the melodies that just one classifier gets right."""
    disputed = int((first_right != second_right).sum())
    wins = int((first_right & ~second_right).sum())
    tail = sum(comb(disputed, count) for count in range(min(wins, disputed - wins) + 1))
    return min(1.0, 2 * tail / (1 << disputed))
