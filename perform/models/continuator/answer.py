"""An answer of the continuator, and the controls that it is made under."""

from dataclasses import dataclass
from math import inf
from typing import Generic, Literal, NamedTuple, TypeAlias, TypeVar, get_args

from perform.errors import PerformError
from perform.music.notes import FigureNote, PlayedNote

AnyNote = TypeVar("AnyNote", PlayedNote, FigureNote)

AnswerConstraint: TypeAlias = Literal[
    "exact odds", "carry on", "ending", "whole chords", "copy limit"
]
RELAXATION_ORDER: tuple[AnswerConstraint, ...] = get_args(AnswerConstraint)
"""The first is given up first. The length always holds."""


@dataclass(frozen=True)
class Manner:
    """The continuator's controls. Change one with `dataclasses.replace`."""

    daring: float = 0.3
    """From 0, which keeps to long contexts, to 1, which takes any likeness as a way on."""
    length: float = 1.0
    """An answer's notes for each note of the phrase, unless a number is asked for."""
    copy_limit: int = 24
    half_life: float | None = 8
    """The number of later phrases that halves a phrase's weight. With `None`, nothing fades."""
    recall: int = 2048
    """The most notes of the memory that one stretch of an answer is drawn from."""
    develop: float = 0.5
    """On the beat: from 0, which quotes the call, to 1, which moves and inverts bits of it."""

    def __post_init__(self) -> None:
        for name, value, least, most in (
            ("daring", self.daring, 0, 1),
            ("length", self.length, 0, 16),
            ("copy limit", self.copy_limit, 2, 1000),
            ("half life", 1 if self.half_life is None else self.half_life, 0.1, inf),
            ("recall", self.recall, 16, inf),
            ("develop", self.develop, 0, 1),
        ):
            if not least <= value <= most:
                bounds = f"at least {least}" if most == inf else f"from {least} to {most}"
                raise PerformError(f"the continuator's {name} must be {bounds}, not {value}")


class Answer(NamedTuple, Generic[AnyNote]):
    """The notes of an answer, in order from time 0, and the constraints given up to find them."""

    notes: tuple[AnyNote, ...]
    relaxed: tuple[AnswerConstraint, ...] = ()
