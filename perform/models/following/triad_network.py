"""The learned model that scores the major and the minor triad on each root.

It is a neural network with one hidden layer, whose weights are the same for all twelve roots.
`benchmarks/partner/fit_chords.py` makes its table.
"""

import json
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from operator import mul
from pathlib import Path
from struct import unpack
from typing import Any

from perform.models.following.recent_keys import MEASURES

WEIGHTS = Path(__file__).with_name("chord_weights.json")

_LEVELS = 64  # a feature is rounded to so many steps
_ZERO = 1 << 30  # added to each field, so that none is negative


class TriadNetwork:
    """Runs the network in plain Python.

    The hidden units of all twelve roots are 32-bit fields of one long integer, so that a feature
    costs one multiplication and not hundreds.
    """

    def __init__(self, table: Mapping[str, Any]) -> None:
        hidden, self._output = table["hidden"], table["output"]
        self._units, self._scale = len(hidden), table["scale"] ** 2 * _LEVELS
        columns = [_pack(column, 32) for column in zip(*hidden, strict=True)]
        self._inputs = [
            _pack([columns[place] for place in places], 32 * self._units)
            for places in weight_places(len(columns))
        ]
        self._bias = _pack([_ZERO + _LEVELS * bias for bias in table["bias"]] * 12, 32)

    def scores(self, features: Sequence[float]) -> dict[tuple[int, int], float]:
        """Return the log odds of each (root, semitones up to the third)."""
        total, units = self._bias, self._units
        for value, weights in zip(features, self._inputs, strict=True):
            if value and (level := int(value * _LEVELS + 0.5)):
                total += level * weights
        fields = unpack(f"<{12 * units}I", total.to_bytes(48 * units, "little"))
        active = [field - _ZERO if field > _ZERO else 0 for field in fields]
        return {
            (root, third): sum(map(mul, row, active[root * units : (root + 1) * units]))
            / self._scale
            for root in range(12)
            for third, row in zip((4, 3), self._output, strict=True)
        }


@cache
def shipped_network() -> TriadNetwork:
    """Return the network with the weights that ship."""
    return TriadNetwork(json.loads(WEIGHTS.read_text(encoding="utf-8")))


def weight_places(features: int) -> list[list[int]]:
    """Return for each feature, and each root, which weight applies: that of their interval."""
    return [
        [i - i % 12 + (i - root) % 12 if i < features - MEASURES else i for root in range(12)]
        for i in range(features)
    ]


def _pack(numbers: Iterable[int], bits: int) -> int:
    return sum(number << bits * place for place, number in enumerate(numbers))
