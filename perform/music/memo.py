"""A dictionary that computes its own values. A look-up costs far less than a cached call."""

from collections.abc import Callable
from typing import TypeVar

Argument = TypeVar("Argument")
Computed = TypeVar("Computed")


class Memo(dict[Argument, Computed]):
    """A cache of what `compute` returns. It is emptied when full, so that memory stays flat."""

    __slots__ = ("_compute", "_most")

    def __init__(self, compute: Callable[[Argument], Computed], most: int = 2048) -> None:
        self._compute = compute
        self._most = most

    def __missing__(self, argument: Argument) -> Computed:
        if len(self) >= self._most:
            self.clear()
        value = self[argument] = self._compute(argument)
        return value
