"""What every model of melody has in common: a distribution over the next note."""

from collections.abc import Sequence
from typing import Protocol

from perform.models.melody import Melody
from perform.models.sequence import Floats, Ints


class Predictor(Protocol):
    @property
    def alphabet(self) -> Ints:
        """The pitches that it can predict, rising."""

    def predict(self, melodies: Sequence[Melody]) -> list[Floats]:
        """For each melody, a row for each note: the chance of each pitch of the alphabet.

        A row sums to one, and depends on no pitch at or after its own note.
        """


class Learner(Protocol):
    def __call__(self, melodies: Sequence[Melody], alphabet: Ints, /) -> Predictor: ...
