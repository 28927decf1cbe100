"""Finds the cheapest operators that bring a motif to a given pitch."""

from dataclasses import dataclass, field
from typing import NamedTuple

from perform.models.induction.exact.costs import IMPOSSIBLE, WordCosts


class MotifForm(NamedTuple):
    """A motif mirrored about the tonic if `inverted`, then moved up by less than an octave."""

    steps: int
    inverted: bool
    backwards: bool
    opening: int
    """The pitch that it then starts on."""
    well_spelled: bool
    """Whether every degree is then the one that `degree_of` gives for its pitch."""


class Variation(NamedTuple):
    """The operators for a use of a motif, and their cost.

    Mirror about the tonic if `inverted`; then move by `steps`, and by `semitones`.
    """

    cost: int
    steps: int = 0
    semitones: int = 0
    inverted: bool = False
    backwards: bool = False


@dataclass(eq=False, slots=True)
class Forms:
    """The forms of one motif that have the same intervals."""

    octave: int
    costs: WordCosts
    forms: list[MotifForm] = field(default_factory=list)
    _found: dict[tuple[int, bool], Variation] = field(default_factory=dict)

    def starting_on(self, pitch: int, strict: bool) -> Variation:
        """Return the cheapest variation that starts on `pitch`.

        If `strict`, the degrees must be right too, since they are to be moved again.
        """
        found = self._found.get((pitch, strict))
        if found is None:
            found = min([self._moved(form, pitch - form.opening, strict) for form in self.forms])
            self._found[pitch, strict] = found
        return found

    def _moved(self, form: MotifForm, distance: int, strict: bool) -> Variation:
        octaves, costs = (distance + 5) // 12, self.costs
        steps, semitones = form.steps + octaves * self.octave, distance - 12 * octaves
        if strict and (semitones or not form.well_spelled):
            return Variation(IMPOSSIBLE)
        if not form.steps and not form.inverted and (semitones or costs.transpose == IMPOSSIBLE):
            steps, semitones = 0, distance
        # invert(d) moves by an even number of steps at no further cost.
        is_transposed = steps % 2 if form.inverted else steps != 0
        cost = (
            costs.transpose * is_transposed
            + costs.shift * (semitones != 0)
            + costs.invert * form.inverted
            + costs.reverse * form.backwards
        )
        return Variation(cost, steps, semitones, form.inverted, form.backwards)
