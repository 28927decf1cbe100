"""What each built-in operator does. Each takes its use and its arguments, and makes a player."""

from perform.derive.operators import (
    expression,  # noqa: F401 (they fill MAKERS)
    learned,  # noqa: F401 (they fill MAKERS)
    pitch,  # noqa: F401 (they fill MAKERS)
    time,  # noqa: F401 (they fill MAKERS)
)
from perform.derive.operators.registry import MAKERS, OperatorUse

__all__ = ["MAKERS", "OperatorUse"]
