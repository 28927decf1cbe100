"""Learns a taste during a performance, from one phrase at a time marked good or bad."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, pairwise
from operator import add
from statistics import fmean
from typing import TypeAlias

from perform.models.taste.constraints import CONSTRAINTS, FEWEST_NOTES, GENERAL, scaled_violations
from perform.models.taste.taste import NOISE, START, Taste
from perform.music.key import MusicalKey

_Violations: TypeAlias = tuple[float, ...]

_NO_VIOLATIONS: _Violations = (0.0,) * len(CONSTRAINTS)
_REMEMBERED = 16  # phrases of each kind
_LARGEST_STEP = 12.0
_HALF_STEP_AT = 3.0  # violations more or fewer than the rival has
_WIDEST_GAP = 10.0  # a wider one ranks no more firmly, and would only take more marks to undo


@dataclass(frozen=True)
class Marks:
    """A taste, and the latest phrases that a new mark is compared with.

    Start from `Marks()`, or from `Marks(taste)` to carry on from one that was loaded.
    """

    taste: Taste = field(default_factory=Taste)
    good: tuple[_Violations, ...] = ()
    bad: tuple[_Violations, ...] = ()
    heard: tuple[_Violations, ...] = ()

    def with_heard(self, pitches: Sequence[int], key: MusicalKey) -> "Marks":
        """Return a copy that also has an unmarked phrase, which shows what is usual.

        The phrase may yet be marked.
        """
        if len(pitches) < FEWEST_NOTES:
            return self
        return replace(self, heard=_with(self.heard, scaled_violations(pitches, key)))

    def with_mark(self, pitches: Sequence[int], key: MusicalKey, *, good: bool) -> "Marks":
        """Return a copy with the taste moved by one mark, or `self` if the phrase is too short.

        Each constraint rises as far as it favours the better of the phrase and its rivals: those
        marked the other way and those just heard, or else a flawless phrase. Marks are too few to
        wait for an error, as the Gradual Learning Algorithm does, so every one counts.
        """
        if len(pitches) < FEWEST_NOTES:
            return self
        phrase = scaled_violations(pitches, key)
        liked, disliked = _without(self.good, phrase), _without(self.bad, phrase)
        unmarked = _without(self.heard, phrase, *liked, *disliked)
        groups = [group for group in (disliked if good else liked, unmarked) if group]
        groups = groups or [(_NO_VIOLATIONS,)]
        step = _LARGEST_STEP if good else -_LARGEST_STEP
        rises = [
            step * fmean(_lead(phrase, group, index) for group in groups)
            for index in range(len(phrase))
        ]
        values = tuple(map(add, _compressed_values(self.taste), rises))
        return Marks(
            Taste(values, lifted=frozenset(each for each in GENERAL if rises[each] > 0)),
            _with(liked, phrase) if good else liked,
            disliked if good else _with(disliked, phrase),
            unmarked,
        )


def _with(phrases: tuple[_Violations, ...], phrase: _Violations) -> tuple[_Violations, ...]:
    return (*phrases, phrase)[-_REMEMBERED:]


def _without(phrases: tuple[_Violations, ...], *unwanted: _Violations) -> tuple[_Violations, ...]:
    return tuple(phrase for phrase in phrases if phrase not in unwanted)


def _lead(phrase: _Violations, rivals: Sequence[_Violations], constraint: int) -> float:
    """Return how much better the phrase keeps a constraint than its rivals do, from -1 to 1."""
    leads = (rival[constraint] - phrase[constraint] for rival in rivals)
    return fmean(lead / (abs(lead) + _HALF_STEP_AT) for lead in leads)


def _compressed_values(taste: Taste) -> list[float]:
    """Return values that alone give the same tiers, on the usual scale, with no very wide gap."""
    values = [0.0] * len(taste.values)
    heads = {tier[0] for tier in taste.tiers if tier}
    for higher, lower in pairwise(chain(*taste.tiers)):
        gap = (taste.values[higher] - taste.values[lower]) * NOISE / taste.margin
        values[lower] = values[higher] - min(max(gap, NOISE if lower in heads else 0), _WIDEST_GAP)
    middle = fmean(values)
    return [value - middle + START for value in values]
