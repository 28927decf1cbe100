"""How long work tells of its progress."""

from collections.abc import Callable
from typing import TypeAlias

Progress: TypeAlias = Callable[[float, int, str], object]
"""Is told how much is done, how much there is in all, and what is in hand."""
