"""Piano rolls, and the plants beside them."""

from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.colors import to_rgb
from matplotlib.image import imread

import perform
from perform.files.pictures import note_columns
from perform.files.pictures.note_columns import columns_of
from perform.files.pictures.page import COLOURS
from perform.files.pictures.plants import plants_of
from perform.files.pictures.systems import lay_out
from perform.music.notes import named
from tests.composing import derivation, derive

BUSH = "S -> grow(3) F\nF => F [+ F] F [- F]\nF -> 1/2"


@pytest.fixture
def words(tmp_path):
    """The text of a piece's SVG."""

    def words(text, **options):
        perform.render(perform.parse(text), tmp_path / "a.svg", seed=1, **options)
        return [each.text for each in ElementTree.parse(tmp_path / "a.svg").findall(".//{*}text")]

    return words


def laid_out(text, by_rule=False, **options):
    rendering = perform.render(perform.parse(text), seed=1, **options)
    found = columns_of(rendering.heading, rendering.passages(), by_rule)
    return found, lay_out(rendering.heading, found)


def plants(text):
    traced = derivation(text, trace=True)
    events = list(map(named, derive(traced, 1000)[0]))
    return plants_of(traced, events), events


def test_a_roll_names_what_it_shows(words):
    rules = "S -> Tune tempo(90) 1 & Beat\nTune -> 1*4\nBeat -> kick"
    text = f'title "$x$ <b>\x07&"\nvoice lead\n{rules}'
    assert {"$x$ <b> &", "lead", "drums", "kick", "C4", "1", "2", "♩ = 90"} <= set(words(text))
    by_rule = words(text, colour="rule")
    assert {"Tune", "Beat"} <= set(by_rule)
    assert "lead" not in by_rule


def test_a_controller_that_moves_has_a_lane(words):
    shown = words("S -> cc(7, 90) cc(74, 0) bend(0) 1 cc(74, 99) bend(1) 1")
    assert {"cc 74", "bend"} <= set(shown)
    assert "cc 7" not in shown


def test_notes_are_drawn_in_place_and_soft_ones_are_pale(tmp_path):
    text = "voice a\nvoice b\nS -> velocity(127) (c5*2 voice(b) c4) velocity(20) c5"
    perform.render(perform.parse(text), tmp_path / "a.png")
    pixels = imread(tmp_path / "a.png")[130::2, ::2, :3]  # below the legend
    (a_rows, a_columns), (b_rows, b_columns) = (
        np.nonzero(np.abs(pixels - to_rgb(colour)).max(axis=2) < 0.01) for colour in COLOURS[:2]
    )
    assert a_rows.max() < b_rows.min()
    assert np.median(a_columns) < b_columns.min()
    assert len(a_rows) / len(b_rows) == pytest.approx(2, rel=0.2)


@pytest.mark.parametrize("text", ["S -> nothing", "S -> r*9", "S -> kick", "S -> c0/999 g9*99"])
def test_odd_pieces_have_pictures(words, text):
    assert "1" in words(text)


@pytest.mark.parametrize(("bars", "fewest", "most"), [(4, 1, 1), (64, 2, 8), (400, 10, 25)])
def test_systems_fill_a_page_with_notes_wide_enough_to_see(bars, fewest, most):
    _, systems = laid_out("S -> loop (c2 c6)/2", bars=bars)
    assert fewest <= systems.count <= most
    assert systems.bars_each % 4 == 0
    assert systems.height / systems.width < 1.5
    assert systems.beat / 2 > 0.05


def test_the_rarest_of_many_rules_share_a_colour():
    rules = "".join(f"\nR{n} -> repeat({n + 1}) 1" for n in range(20))
    found, _ = laid_out(f"S -> {' '.join(f'R{n}' for n in range(20))}{rules}", by_rule=True)
    assert found.names == [*(f"R{n}" for n in range(4, 20)), "4 more"]
    assert len(set(found.colours)) == len(found.names)
    assert found.colour_of("R0") == found.colours[found.group[0]]


def test_limits(words, monkeypatch):
    with pytest.raises(perform.PerformError, match="by voice or by rule, not by pitch"):
        words("S -> 1", colour="pitch")
    with pytest.raises(perform.PerformError, match=r"up to 20,000 bars.*--bars"):
        words("S -> 1*100000")
    monkeypatch.setattr(
        note_columns, "PICTURE_LIMITS", note_columns.PICTURE_LIMITS._replace(notes=10)
    )
    with pytest.raises(perform.PerformError, match="up to 10 notes"):
        words("S -> loop 1")


def test_a_piece_that_branches_shows_its_plant_unless_told_not_to(words):
    assert "bars 1–2" in words(BUSH)
    assert "bars 1–2" not in words(BUSH, plant=False)
    assert plants("S -> grow(3) A\nA => A A\nA -> [1] 2")[0] == []


def test_time_is_height_and_the_cursor_turns_branches():
    ((trunk, left, right, top),), _ = plants("S -> grow(1) A\nA => 1*2 [+ B] [- B] B\nB -> 3")
    assert [stem.parent for stem in (trunk, left, right, top)] == [-1, 0, 0, 0]
    assert (trunk.y, top.x, top.y) == (2, 0, 3)
    assert left.x == -right.x < 0
    assert 2 < left.y == right.y < 3


@pytest.mark.parametrize(
    "text",
    [
        "S -> grow(4) F\nF => F [+ F] F | F ([- F] | [+ + F] F) | {+ F} [F]\nF -> 1 | 2/2",
        "S -> grow(4) (On F F)\nOn < F => On [+ F]\nOn => F\nOn -> 5\nF -> 1",
        "S -> grow(3) B(2)\nB(n) => 1*n [+ + B(n/2)] - B(n/2)",
        "S -> grow(300) B\nB => 1 [+ 3] B",
    ],
)
def test_a_plant_bears_exactly_the_notes_that_were_drawn(text):
    (plant,), events = plants(text)
    assert sorted(id(note) for stem in plant for note in stem.notes) == sorted(map(id, events))
    for stem in plant[1:]:  # each starts when the one that bears it ends
        start, _, _, length, *_ = plant[stem.parent].notes[-1]
        assert stem.notes[0][0] == start + length
