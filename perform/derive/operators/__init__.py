"""What each built-in operator does. `perform.derive` explains the engine's words.

An operator is a row in `perform.language.operators`, and a function of the same name, marked
``@operator``, in `pitch`, `time`, `expression` or `learned`. The function takes an `OperatorUse`
(its item, its row, and the salt for its random choices) and the values that its row has read. It
returns a player: the closure that plays the item under the operator.

Start with `simple`, whose `each_note` and `whole_item` make a player from a few lines. For speed,
`registry` has helpers that change the item's context, pass its tones through a stage (a filter),
or draw it whole into a motif. The stages are in `stages`, `chords` and `ranges`; `retiming` reads
an item ahead of what is played.
"""

from perform.derive.operators import expression, learned, pitch, time  # noqa: F401 (fill MAKERS)
from perform.derive.operators.registry import MAKERS, OperatorUse

__all__ = ["MAKERS", "OperatorUse"]
