"""Styles and grammars on one scale: the bits for a melody's pitches and for when they start."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import inf, log

import numpy as np

from perform.models.evaluation.held_out import pitch_bits
from perform.models.melody import Melody
from perform.models.parsing.parser import BudgetError, Parser
from perform.models.style.style import Style

_MOVING_BITS = 5  # to say in which of the parser's other keys and places a melody lies


@dataclass(frozen=True)
class Judge:
    """A grammar has a `parser`, and the `style` of what it plays for all that it cannot derive.

    Each of the two then has half of the say.
    """

    style: Style
    parser: Callable[[], Parser] | None = None
    """Makes one, since a parser cannot be sent to another process."""

    def bits(self, melodies: Sequence[Melody]) -> list[tuple[float, bool]]:
        """The bits for the whole of each melody, and whether it has a derivation."""
        in_style = pitch_bits(self.style.predictor, melodies)
        in_style += [self.style.rhythm.bits(melody).sum() for melody in melodies]
        if self.parser is None:
            return [(bits, False) for bits in in_style.tolist()]
        parser = self.parser()
        derived = np.array([_derivation_bits(parser, melody) for melody in melodies])
        mixed = 1 - np.logaddexp2(-in_style, -derived)
        return list(zip(mixed.tolist(), (derived < inf).tolist(), strict=True))


def _derivation_bits(parser: Parser, melody: Melody) -> float:
    """As with a style, the melody need only be how a piece begins."""
    try:
        parse = parser.find(melody, opening=True, lengths=False)
    except BudgetError:
        return inf
    is_moved = bool(parse.matching.semitones or parse.matching.delay)
    return _MOVING_BITS * is_moved - parse.log_probability / log(2)
