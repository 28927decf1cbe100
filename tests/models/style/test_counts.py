from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from perform.models.style import counts


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.lists(st.lists(st.integers(0, 2), max_size=9), min_size=1, max_size=4), st.integers(0, 3))
def test_counts_are_those_that_a_loop_finds(sequences, order):
    symbols = np.array([symbol for each in sequences for symbol in each], np.int64)
    contexts = counts.contexts_before(symbols, counts.openings([*map(len, sequences)]), order)[-1]
    pasts = [
        each[at - order : at] if at >= order else None
        for each in sequences
        for at in range(len(each))
    ]

    def following(place, end):
        alike = [i for i in range(end) if pasts[place] is not None and pasts[i] == pasts[place]]
        return np.bincount(symbols[alike], minlength=3).tolist()

    places, learned = range(len(symbols)), len(sequences[0])
    assert counts.running_counts(contexts, symbols, 3).tolist() == [following(i, i) for i in places]
    assert counts.learned_counts(contexts, symbols, 3, learned).tolist() == [
        following(i, learned) for i in places[learned:]
    ]


def test_the_code_is_complete():
    lengths = [
        counts.code_lengths(np.array(each), counts.openings([3, 1]), 3, 2).sum()
        for each in product(range(3), repeat=4)
    ]
    assert np.exp2(-np.array(lengths)).sum() == pytest.approx(1)


def test_a_repeat_costs_little():
    bits = counts.code_lengths(np.tile([0, 5, 3, 5, 9], 20), counts.openings([100]), 1000, 3)
    assert bits[0] == pytest.approx(np.log2(1000))
    assert bits[-20:].max() < 0.05
