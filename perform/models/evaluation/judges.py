"""Styles and grammars on one scale: the bits for a melody's pitches and for when they start."""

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
    parser: Parser | None = None

    def bits(self, melody: Melody) -> tuple[float, bool]:
        """The bits for the whole melody, and whether it has a derivation."""
        [pitches] = pitch_bits(self.style.predictor, [melody])
        in_style = float(pitches + self.style.rhythm.bits(melody).sum())
        if self.parser is None:
            return in_style, False
        derived = _derivation_bits(self.parser, melody)
        return float(1 - np.logaddexp2(-in_style, -derived)), derived < inf


def _derivation_bits(parser: Parser, melody: Melody) -> float:
    """As with a style, the melody need only be how a piece begins."""
    try:
        parse = parser.find(melody, opening=True, lengths=False)
    except BudgetError:
        return inf
    is_moved = bool(parse.matching.semitones or parse.matching.delay)
    return _MOVING_BITS * is_moved - parse.log_probability / log(2)
