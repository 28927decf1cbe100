"""The grammar model gives true next-note chances, and each kind of rule earns its place."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from perform.models.analysis.melody import Melody
from perform.models.pcfg.joins import Joins
from perform.models.pcfg.predictor import GrammarModel
from perform.models.pcfg.rules import MOTIFS, Kind
from perform.models.pcfg.spans import tree_of
from tests.models.induction.style.songs import songs, work_of

ALPHABET = np.arange(40, 90)


def melody_of(music, **options):
    return Melody.of(work_of(music, **options))


def bits(model, melody):
    (rows,) = model.predict([melody])
    return -np.log2(rows[np.arange(len(melody)), np.searchsorted(model.alphabet, melody.pitches)])


@pytest.fixture(scope="module")
def melodies():
    return [Melody.of(work) for work in songs(24)]


@pytest.fixture(scope="module")
def model(melodies):
    return GrammarModel(melodies[1:], ALPHABET)


def test_rows_sum_to_one_and_leave_no_pitch_out(model, melodies):
    wild = melody_of("e2 f6 " * 60)
    for rows in model.predict([melodies[0], wild, melody_of("1")]):
        assert rows.sum(axis=1) == pytest.approx(1)
        assert rows.min() > 0


def test_no_row_depends_on_its_own_pitch_or_a_later_one(model, melodies):
    melody, random = melodies[0], np.random.default_rng(0)
    (rows,) = model.predict([melody])
    for note in range(len(melody)):
        others = random.choice(ALPHABET[20:30], len(melody) - note).tolist()
        (changed,) = model.predict([replace(melody, pitches=(*melody.pitches[:note], *others))])
        assert changed[: note + 1] == pytest.approx(rows[: note + 1])


def test_chances_multiply_to_the_sum_over_derivations():
    """With one motif of four notes and no echoes, a bar is that motif, or else it is split."""
    alphabet, learned = np.array([60, 62, 64]), melody_of("1 2 3 1")
    model = GrammarModel([learned], alphabet, {Kind.MOTIF})
    joins = Joins([(learned, tree_of(learned))], alphabet)
    odds = 0.05  # with one melody there is nothing to fit the weights on
    motifs = {2: {60: (60, 62), 64: (64, 60)}, 4: {60: learned.pitches}}

    def inside(pitches, heads):
        if len(pitches) == 1:
            return heads[0]
        half = len(pitches) // 2
        split = inside(pitches[:half], heads[:half]) * inside(pitches[half:], heads[half:])
        whole = heads[0] * (motifs[len(pitches)][pitches[0]] == pitches)
        return (split + odds * whole) / (1 + odds)

    for pitches in product([60], alphabet.tolist(), [60, 64], alphabet.tolist()):
        melody = replace(learned, pitches=pitches)
        heads = joins.rows(melody, tree_of(melody))[range(4), np.searchsorted(alphabet, pitches)]
        assert 2 ** -bits(model, melody).sum() == pytest.approx(inside(pitches, heads))


def test_an_echo_makes_a_repeat_cheap(model, melodies):
    melody = melodies[0]
    again = np.array([16 < onset < 24 for onset in melody.onsets])
    context_free = GrammarModel(melodies[1:], ALPHABET, MOTIFS)
    assert bits(model, melody)[again].mean() < 0.2 * bits(context_free, melody)[again].mean()


@pytest.mark.parametrize(
    ("operator", "kind"),
    [("same", Kind.TRANSPOSED), ("invert", Kind.INVERTED), ("reverse", Kind.REVERSED)],
)
def test_a_motif_is_known_under_an_operator(operator, kind):
    motif = "(1 4 2 6 5 3 7 6)/2"
    learned = [melody_of(f"transpose({steps}) {motif}") for steps in range(4)]
    held = melody_of(f"transpose(5) {operator} {motif}")
    knowing, plain = (GrammarModel(learned, ALPHABET, kinds) for kinds in ({kind}, ()))
    assert bits(knowing, held)[3:].sum() < 0.5 * bits(plain, held)[3:].sum()


def test_the_tree_follows_phrases_that_open_on_an_upbeat():
    splits = tree_of(melody_of("5, 1 2 3 4 5 6 5", pickup=1)).splits
    assert [span[:3] for span in splits][-2:] == [(4, 5, 8), (0, 4, 8)]


def test_nothing_to_learn_from_or_to_predict(melodies):
    empty = melody_of("r")
    model = GrammarModel([empty], ALPHABET)
    nothing, rows = model.predict([empty, melodies[0]])
    assert nothing.shape == (0, len(ALPHABET))
    assert rows.sum(axis=1) == pytest.approx(1)
