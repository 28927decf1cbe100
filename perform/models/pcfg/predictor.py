"""A probabilistic grammar of pitch, for melodies whose rhythm is given.

    Span -> Span Span | Motif | transpose Motif | invert Motif | reverse Motif
          | $earlier | transpose $earlier | invert $earlier

The rhythm fixes where each span would split, so the sum over all derivations takes one pass up the
tree. So do the prefix probabilities, whose ratios are the chances of each next note.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from perform.models.analysis.melody import Melody
from perform.models.numeric import Floats, Ints, normalized
from perform.models.pcfg.joins import Joins
from perform.models.pcfg.rules import MOTIFS, EarlierSpans, Kind, Motifs, PitchLine, SpanGuess
from perform.models.pcfg.spans import Split, Tree, tree_of

_WeightKey: TypeAlias = tuple[Kind, int, int]

_EVERY, _MOST_HELD_NOTES, _ROUNDS = 4, 4000, 12
_FIRST_WEIGHT = 0.05  # a rule's odds against a split, before fitting
_PRIOR_USES = 0.1  # how many uses that counts as


class _Choice(NamedTuple):
    """A span of a training melody: each rule that it could have used, and its likelihood."""

    span: Split
    rules: list[tuple[_WeightKey, float]]


class GrammarModel:
    """A predictor of pitch, trained on `melodies`. It may use the split, and rules of `kinds`."""

    def __init__(
        self, melodies: Sequence[Melody], alphabet: Ints, kinds: Collection[Kind] = tuple(Kind)
    ) -> None:
        self.alphabet, self._kinds = alphabet, frozenset(kinds)
        self._columns = {pitch: column for column, pitch in enumerate(alphabet.tolist())}
        self._weights: dict[_WeightKey, float] = {}
        self._motifs = Motifs()
        pairs = [(melody, tree_of(melody)) for melody in melodies if len(melody)]
        self._joins = Joins(pairs, alphabet)
        # A motif always explains the melody that it came from, so weights are fitted on others.
        every = max(_EVERY, sum(map(len, melodies)) // _MOST_HELD_NOTES)
        self._learn_motifs([pair for index, pair in enumerate(pairs) if index % every])
        self._fit([self._choices(*pair) for pair in pairs[::every]])
        self._learn_motifs(pairs[::every])

    def predict(self, melodies: Sequence[Melody]) -> list[Floats]:
        """Return an array for each melody: by note, the probability of each pitch."""
        nothing = np.zeros((0, len(self.alphabet)))
        return [self._rows(melody) if len(melody) else nothing for melody in melodies]

    def _learn_motifs(self, pairs: Sequence[tuple[Melody, Tree]]) -> None:
        for melody, tree in pairs if self._kinds & MOTIFS else ():
            line = PitchLine(melody)
            for span in tree.splits:
                if span.rhythm:
                    self._motifs.learn(line, span)

    def _guesses(self, melody: Melody, tree: Tree) -> Iterator[tuple[Split, list[SpanGuess]]]:
        line, earlier = PitchLine(melody), EarlierSpans()
        for span in tree.splits:
            if span.rhythm:
                guesses = (*self._motifs.guesses(line, span), *earlier.guesses(line, span))
                yield span, [guess for guess in guesses if guess.kind in self._kinds]
                earlier.learn(line, span)

    def _own_chances(self, melody: Melody, rows: Floats) -> list[float]:
        """Each note's own chance. A pitch outside the alphabet tells nothing."""
        return [
            float(row[self._columns[pitch]]) if pitch in self._columns else 1.0
            for row, pitch in zip(rows, melody.pitches, strict=True)
        ]

    def _rows(self, melody: Melody) -> Floats:
        """Return, for each note, the probability of each pitch.

        A row holds the chance of the notes of its span so far, and then of each pitch.
        """
        tree = tree_of(melody)
        joins = self._joins.rows(melody, tree)
        rows, heads = joins.copy(), self._own_chances(melody, joins)
        inside = heads.copy()  # of the largest span yet that starts at each note
        for span, guesses in self._guesses(melody, tree):
            first, middle, stop, _ = span
            weights = [
                self._weights.get(_weight_key(span, guess), _FIRST_WEIGHT) for guess in guesses
            ]
            total = 1 + sum(weights)
            rows[middle:stop] *= inside[first]
            whole, free = inside[first] * inside[middle], 0.0
            for guess, weight in zip(guesses, weights, strict=True):
                if guess.has_free_head:
                    free += weight
                    weight *= heads[first]
                whole += weight * guess.share
                for note, pitch, share in guess.ways:
                    if pitch in self._columns:
                        rows[note, self._columns[pitch]] += weight * share
            rows[first] += free * joins[first]
            rows[first:stop] /= total
            inside[first] = whole / total
        return normalized(rows)

    def _choices(self, melody: Melody, tree: Tree) -> tuple[list[float], list[_Choice]]:
        heads = self._own_chances(melody, self._joins.rows(melody, tree))
        choices = []
        for span, guesses in self._guesses(melody, tree):
            head = heads[span.first]
            rules = [
                (_weight_key(span, g), g.share * (head if g.has_free_head else 1)) for g in guesses
            ]
            choices.append(_Choice(span, rules))
        return heads, choices

    def _fit(self, melodies: Sequence[tuple[list[float], list[_Choice]]]) -> None:
        """Fit the weights by inside-outside. They are odds, as spans differ in their rules."""
        for _ in range(_ROUNDS):
            uses: dict[_WeightKey, float] = defaultdict(float)
            chances: dict[_WeightKey, float] = defaultdict(float)
            for heads, choices in melodies:
                self._count(heads, choices, uses, chances)
            self._weights = {
                rule: (uses[rule] + _PRIOR_USES) / (chance + _PRIOR_USES / _FIRST_WEIGHT)
                for rule, chance in chances.items()
            }

    def _count(
        self,
        heads: list[float],
        choices: Sequence[_Choice],
        uses: dict[_WeightKey, float],
        chances: dict[_WeightKey, float],
    ) -> None:
        """Add one melody's expected uses of each rule, and its chances to be used."""
        inside, sums = heads.copy(), []
        for (first, middle, _, _), rules in choices:
            weights = [self._weights.get(rule, _FIRST_WEIGHT) for rule, _ in rules]
            parts = [weight * each for weight, (_, each) in zip(weights, rules, strict=True)]
            split, total = inside[first] * inside[middle], 1 + sum(weights)
            whole = split + sum(parts)
            inside[first] = whole / total
            sums.append((split, parts, whole, total))
        reached = [1.0] * len(heads)  # the chance that every span above this one was split
        for (span, rules), (split, parts, whole, total) in zip(
            reversed(choices), reversed(sums), strict=True
        ):
            here = reached[span.first]
            for (rule, _), part in zip(rules, parts, strict=True):
                uses[rule] += here * part / whole
                chances[rule] += here / total
            reached[span.first] = reached[span.middle] = here * split / whole


def _weight_key(span: Split, guess: SpanGuess) -> _WeightKey:
    """Return the key of the weight for a guess.

    Spans share weights if they are of about one size.
    """
    return guess.kind, (span.stop - span.first - 1).bit_length(), guess.recurrence
