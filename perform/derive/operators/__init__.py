"""What each built-in operator does. Each takes its use and its arguments, and makes a player."""

from perform.derive.operators import learned, manner, pitch, time  # noqa: F401 (they fill MAKERS)
from perform.derive.operators.making import MAKERS, Use

__all__ = ["MAKERS", "Use"]
