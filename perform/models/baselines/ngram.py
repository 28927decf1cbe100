"""N-grams: the chance of a symbol after the few before it, with prior counts or smoothing."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Literal, TypeAlias, get_args

import numpy as np

from perform.models.analysis.chords import chord_openings
from perform.models.analysis.melody import Melody
from perform.models.counts import contexts_before, learned_counts, openings, split
from perform.models.numeric import Floats, Ints
from perform.music.general_midi import DRUM_CHANNEL
from perform.music.notes import Note
from perform.music.work import Work
from perform.wording import check_choice, check_range

Smoothing: TypeAlias = Literal["none", "backoff", "interpolation"]

HIGHEST_ORDER, LARGEST_PRIOR = 16, 1_000_000
_ROWS_AT_ONCE = 50_000


def check_ngram(order: int = 1, prior: float = 0, smoothing: str = "none") -> None:
    """Raise an error if a setting of an n-gram model is out of range."""
    check_range("an n-gram's order", order, 1, HIGHEST_ORDER)
    check_range("a prior count", prior, 0, LARGEST_PRIOR)
    check_choice("smoothing", smoothing, get_args(Smoothing))


@dataclass(frozen=True)
class Ngrams:
    """An n-gram model: what follows the last `order` - 1 symbols of `lines`.

    A symbol is a place in `alphabet`.

    With no smoothing, `prior` is added to every count. Otherwise it is added to the unigrams',
    and each context leaves room for the next shorter one by Witten and Bell's rule.
    """

    alphabet: Ints
    lines: Sequence[Sequence[int]]
    order: int
    prior: float
    smoothing: Smoothing

    def predict(self, melodies: Sequence[Melody]) -> list[Floats]:
        """Return an array for each melody: the chance of each pitch, by note and pitch."""
        return self.along([melody.pitches for melody in melodies])

    def along(self, lines: Sequence[Sequence[int]]) -> list[Floats]:
        """Return, for each line, a row for each place: the chances, given what is before it."""
        symbols, contexts = self._numbered([*self.lines, *lines])
        learned = sum(map(len, self.lines))
        rows = self._chances(symbols[:learned], contexts, np.arange(learned, len(symbols)))
        return split(rows, [len(line) for line in lines])

    def after(self, contexts: Sequence[Sequence[int]]) -> tuple[Floats, Floats]:
        """Return a row of counts and a row of chances for each context."""
        lines = [(*context, self.alphabet[0]) for context in contexts]
        symbols, numbered = self._numbered([*self.lines, *lines])
        learned = sum(map(len, self.lines))
        ends = learned - 1 + np.cumsum([len(line) for line in lines])
        counts = self._counts(symbols[:learned], numbered[-1], ends)
        return counts, self._chances(symbols[:learned], numbered, ends)

    def seen(self) -> Iterator[tuple[list[int], int, float]]:
        """Yield each n-gram of the lines, its count, and the chance of its last symbol."""
        symbols, contexts = self._numbered(self.lines)
        whole = np.flatnonzero(contexts[-1] >= 0)
        cells = contexts[-1][whole] * len(self.alphabet) + symbols[whole]
        _, firsts, counts = np.unique(cells, return_index=True, return_counts=True)
        for start in range(0, len(firsts), _ROWS_AT_ONCE):
            some = slice(start, start + _ROWS_AT_ONCE)
            ends = whole[firsts[some]]
            grams = self.alphabet[symbols[ends[:, None] + np.arange(1 - self.order, 1)]]
            chances = self._chances(symbols, contexts, ends)[np.arange(len(ends)), symbols[ends]]
            yield from zip(grams.tolist(), counts[some].tolist(), chances.tolist(), strict=True)

    def _numbered(self, lines: Sequence[Sequence[int]]) -> tuple[Ints, list[Ints]]:
        symbols = self.alphabet.searchsorted([each for line in lines for each in line])
        opens = openings([len(line) for line in lines])
        return symbols, contexts_before(symbols, opens, self.order - 1)

    def _counts(self, learned: Ints, contexts: Ints, places: Ints) -> Floats:
        known_then_asked = np.concatenate([contexts[: len(learned)], contexts[places]])
        return learned_counts(known_then_asked, learned, len(self.alphabet), len(learned))

    def _chances(self, learned: Ints, contexts: list[Ints], places: Ints) -> Floats:
        chances = np.full((len(places), len(self.alphabet)), 1 / len(self.alphabet))
        for length, numbers in enumerate(contexts):
            counts = self._counts(learned, numbers, places)
            if self.smoothing == "none" or not length:
                weights = counts + self.prior * (numbers[places] >= 0)[:, None]
            elif self.smoothing == "backoff":
                weights = _with_room_for(chances * (counts == 0), counts)
            else:
                weights = _with_room_for(chances, counts)
            totals = weights.sum(axis=1, keepdims=True)
            np.divide(weights, totals, out=chances, where=totals > 0)
        return chances


def _with_room_for(shorter: Floats, counts: Floats) -> Floats:
    """Add one count for each kind of symbol that was seen, shared out as `shorter` is."""
    kinds, room = (counts > 0).sum(axis=1, keepdims=True), shorter.sum(axis=1, keepdims=True)
    weights: Floats = counts + kinds * shorter / np.where(room > 0, room, 1)
    return weights


def learn_ngram(
    melodies: Sequence[Melody],
    alphabet: Ints,
    *,
    order: int = 3,
    prior: float = 1,
    smoothing: Smoothing = "interpolation",
) -> Ngrams:
    """Return an n-gram model of the melodies' pitches."""
    return Ngrams(alphabet, [melody.pitches for melody in melodies], order, prior, smoothing)


def counted_notes(work: Work, chords: bool = False) -> list[Note]:
    """Return the notes that n-grams count: those of all parts in time order, and from low to high.

    Grace notes are left out, and so are chords unless `chords` is set. Drums are left out too,
    unless there is nothing else.
    """
    if work.recording is None:
        notes = [note for note in work.notes if note.length]
        chord_ids: list[Hashable] = [(note.voice, note.beat, note.length) for note in notes]
    else:
        notes = list(work.notes)
        moments = accumulate(chord_openings(note.start for note in work.played))
        chord_ids = [(note.voice, moment) for note, moment in zip(notes, moments, strict=True)]
    sizes = Counter(chord_ids)
    kept = [note for note, each in zip(notes, chord_ids, strict=True) if chords or sizes[each] == 1]
    if any(note.channel != DRUM_CHANNEL for note in notes):
        kept = [note for note in kept if note.channel != DRUM_CHANNEL]
    return sorted(kept, key=lambda note: (note.beat, note.pitch))
