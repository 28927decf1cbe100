"""A table that fills itself in. Looking a value up costs far less than a cached call."""

from collections.abc import Callable
from typing import TypeVar

Asked = TypeVar("Asked")
Answer = TypeVar("Answer")


class Memo(dict[Asked, Answer]):
    """Remembers what `compute` gave, and starts over when full, so that memory stays flat."""

    __slots__ = ("_compute", "_most")

    def __init__(self, compute: Callable[[Asked], Answer], most: int = 2048) -> None:
        self._compute = compute
        self._most = most

    def __missing__(self, asked: Asked) -> Answer:
        if len(self) >= self._most:
            self.clear()
        answer = self[asked] = self._compute(asked)
        return answer
