import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from perform.models import counts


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
