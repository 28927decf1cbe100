"""An arithmetic coder, and the adaptive counts that every method in `bits.py` codes with.

A code is written once, as a function of a channel. `send` gives back the symbol: the one that it
was given when encoding, and the one that it reads when decoding.
"""

from bisect import bisect_right
from collections.abc import Callable, Hashable, Sequence
from itertools import accumulate
from math import log2
from typing import TypeAlias

Chance: TypeAlias = Callable[[int], float]

_WHOLE = 1 << 30


class Channel:
    """A channel for symbols. This base class only adds up their bits."""

    def __init__(self) -> None:
        self.totals = [0.0]

    def send(self, symbol: int, size: int, chance: Chance) -> int:
        self.totals.append(self.totals[-1] - log2(chance(symbol)))
        return symbol

    def uniform(self, symbol: int, size: int) -> int:
        return self.send(symbol, size, lambda _: 1 / size)

    def number(self, number: int) -> int:
        """Any number from 0 up, in Elias's gamma code."""
        digits = 0
        while self.uniform(int(number + 1 >= 2 << digits), 2):
            digits += 1
        return (1 << digits) + self.uniform(number + 1 - (1 << digits), 1 << digits) - 1


def _edges(size: int, chance: Chance) -> list[int]:
    return [0, *accumulate(1 + int(chance(symbol) * (_WHOLE - size)) for symbol in range(size))]


class Encoder(Channel):
    """An arithmetic encoder, on an interval of exact integers out of 2 to the power `_scale`."""

    _low, _width, _scale = 0, 1, 0

    def send(self, symbol: int, size: int, chance: Chance) -> int:
        low, high = _edges(size, chance)[symbol : symbol + 2]
        self._low, self._width = self._low * _WHOLE + self._width * low, self._width * (high - low)
        self._scale += _WHOLE.bit_length() - 1
        return symbol

    def message(self) -> str:
        """Bits that lie within the interval, whatever may follow them."""
        spare = max(0, self._width.bit_length() - 2)
        return format(-(-self._low >> spare), f"0{self._scale - spare}b")


class Decoder(Channel):
    """An arithmetic decoder. It ignores the symbols given, and returns those that it reads."""

    def __init__(self, message: str) -> None:
        self._above_low, self._width = int(message, 2), 1 << len(message)

    def send(self, symbol: int, size: int, chance: Chance) -> int:
        edges = _edges(size, chance)
        read = bisect_right(edges, self._above_low * _WHOLE // self._width) - 1
        self._above_low = self._above_low * _WHOLE - self._width * edges[read]
        self._width *= edges[read + 1] - edges[read]
        return read


class Counts:
    """An adaptive model of symbols, which blends longer contexts with shorter ones.

    Each count gives up a fixed part to the next shorter context, which learns a symbol only if the
    longer one had not met it (PPM's update exclusion, or Kneser and Ney's smoothing).
    """

    DISCOUNT = 0.75

    def __init__(self, size: int) -> None:
        self._size = size
        self._seen: dict[Hashable, dict[int, int]] = {}

    def send(self, channel: Channel, symbol: int, contexts: Sequence[Hashable] = ((),)) -> int:
        """`contexts` run from the shortest to the longest."""
        known = [(seen, sum(seen.values())) for each in contexts if (seen := self._seen.get(each))]

        def chance(symbol: int) -> float:
            blend = 1 / self._size
            for seen, total in known:
                own = seen[symbol] - self.DISCOUNT if symbol in seen else 0
                blend = (own + self.DISCOUNT * len(seen) * blend) / total
            return blend

        symbol = channel.send(symbol, self._size, chance)
        self.learn(symbol, contexts)
        return symbol

    def learn(self, symbol: int, contexts: Sequence[Hashable]) -> None:
        for context in reversed(contexts):
            seen = self._seen.setdefault(context, {})
            seen[symbol] = seen.get(symbol, 0) + 1
            if seen[symbol] > 1:
                break


class Flags:
    """An adaptive model of yes or no. Each context starts from a prior worth so many answers."""

    WORTH = 3

    def __init__(self) -> None:
        self._seen: dict[Hashable, tuple[float, float]] = {}

    def send(self, channel: Channel, answer: bool, prior: float, *context: Hashable) -> bool:
        weight = self.WORTH / (4 * min(prior, 1 - prior))
        yes, total = self._seen.get(context, (prior * weight, weight))
        answer = bool(
            channel.send(answer, 2, lambda said: yes / total if said else 1 - yes / total)
        )
        self._seen[context] = yes + answer, total + 1
        return answer
