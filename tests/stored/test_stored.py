"""Files as earlier versions wrote them. They must open for good, so never write these again."""

from pathlib import Path

import perform
from perform.files.learned.taste import read_taste
from perform.models.taste.constraints import NAMES

HERE = Path(__file__).parent
G_MAJOR = {7, 9, 11, 0, 2, 4, 6}


def improvised(style):
    piece = perform.parse(f'key G major\nPiece -> improvise("{style}", 16)', HERE / "x.grammar")
    return {note.pitch % 12 for note in perform.render(piece, seed=1).notes}


def test_a_style_of_phrases_alone():
    assert perform.load_style(HERE / "phrases-1.style").notes_learned == 14
    assert set() < improvised("phrases-1.style") <= G_MAJOR


def test_a_style_with_a_melody_model():
    assert set() < improvised("melody-1.style") <= G_MAJOR


def test_a_taste():
    assert NAMES[read_taste(HERE / "ranking-1.taste").tiers[0][0]] == "NON-SCALE"
