"""Scores melodies under styles and grammars on one scale: the bits for pitches and onsets."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import inf, log
from typing import NamedTuple

import numpy as np

from perform.models.analysis.melody import Melody
from perform.models.evaluation.folds import pitch_bits
from perform.models.parsing.parser import BudgetError, Parser
from perform.models.style.style import Style

_MOVING_BITS = 5  # to say in which of the parser's other keys and places a melody lies


class MelodyBits(NamedTuple):
    """The bits for a whole melody.

    `derived` says that the grammar can produce it, and `gave_up` that its parse ran out of steps.
    """

    bits: float
    derived: bool = False
    gave_up: bool = False


@dataclass(frozen=True)
class MelodyScorer:
    """A style or a grammar, as a model that scores melodies.

    A grammar has a `parser`, and the `style` of what it plays for all that it cannot derive. The
    two are mixed with equal weights.
    """

    style: Style
    parser: Callable[[], Parser] | None = None
    """Makes one, since a parser cannot be sent to another process."""

    def bits(self, melodies: Sequence[Melody]) -> list[MelodyBits]:
        """Return a score for each melody."""
        in_style = pitch_bits(self.style.predictor, melodies)
        in_style += [self.style.rhythm.bits(melody).sum() for melody in melodies]
        if self.parser is None:
            return [MelodyBits(bits) for bits in in_style.tolist()]
        parser = self.parser()
        return [_score(parser, *each) for each in zip(melodies, in_style.tolist(), strict=True)]


def _score(parser: Parser, melody: Melody, in_style: float) -> MelodyBits:
    """Mix the style's bits with the grammar's. The melody need only be how a piece begins."""
    try:
        parse = parser.find(melody, opening=True, lengths=False)
    except BudgetError:
        return MelodyBits(1 + in_style, gave_up=True)
    is_moved = bool(parse.matching.semitones or parse.matching.delay)
    derived = _MOVING_BITS * is_moved - parse.log_probability / log(2)
    return MelodyBits(1 - float(np.logaddexp2(-in_style, -derived)), derived < inf)
