"""What the screens ask of `perform.editor`."""

from fractions import Fraction
from pathlib import Path

import pytest

import perform
from perform.editor.buffer import ChangedOnDiskError, EditBuffer
from perform.editor.completion import Vocabulary, kinds_of_word
from perform.editor.faders import Faders
from perform.editor.preview import audition, rule_on_line
from perform.editor.templates import TEMPLATES, find_or_create

RULES = """\
Piece -> $m = (1 2)  Echo Up(2) Flip (3 5)
# Plays it twice.
Echo -> $m $m
Up(n) -> transpose(n) 1
Flip -> reverse
Spare(n) -> degree(n)
Lost -> $m
"""


@pytest.mark.parametrize(
    ("rule", "how", "pitches"),
    [
        ("Echo", "as first used", [60, 62, 60, 62]),
        ("Up", "as first used", [64]),
        ("Flip", "as first used", [67, 64]),
        ("Spare", "as Spare(3)", [64]),
    ],
)
def test_a_rule_that_cannot_stand_alone_is_auditioned_all_the_same(rule, how, pitches):
    excerpt = audition(perform.parse(RULES), rule, 1)
    assert (excerpt.how, [note.pitch for note in excerpt.notes]) == (how, pitches)
    assert excerpt.notes[0].beat == 0


def test_a_rule_that_nothing_can_play_says_why():
    with pytest.raises(perform.PerformError, match=r"Lost cannot be heard alone: .*\$m"):
        audition(perform.parse(RULES), "Lost", 1)


def test_a_comment_belongs_to_the_rule_below_it():
    grammar = perform.parse(RULES).grammar
    assert [rule_on_line(grammar, row) for row in (0, 1, 2, 7)] == ["Piece", "Echo", "Echo", "Lost"]


@pytest.mark.parametrize("name", [p.name for p in perform.shipped_pieces() if p.kind == "grammar"])
def test_a_shipped_grammar_has_a_most_drawn_rule_that_can_be_auditioned(name):
    piece = perform.load(name)
    faders = Faders(piece.grammar.source.text)
    assert audition(
        piece, (faders.most_drawn_weight() or piece.grammar.start).partition(".")[0], 1
    ).notes


def test_odds_are_among_the_alternatives_that_a_guard_lets_through():
    faders = Faders("S -> T(1)\nT(n) if n > 0 -> 1 @3 | 2\nT(n) if n = 0 -> 3 @n\nT(n) -> 4 @4")
    assert [bank.heading for bank in faders.banks] == ["T(n) if n > 0", "T(n) if n = 0", "S", "T"]
    assert faders.shares("T.1", {}) == {"T.1": 3 / 8, "T.2": 1 / 8, "T.4": 1 / 2}
    assert faders.shares("T.3", {}) == {}


def test_a_fader_steps_to_round_numbers_and_stays_in_its_range():
    smooth, whole = Faders("knob a = 0.33\nknob b = 2 in 1..3\nS -> 1").knobs
    assert [smooth.stepped(0.33, way) for way in (-1, 1)] == [Fraction(3, 10), Fraction(7, 20)]
    assert [whole.stepped(3, 1), whole.stepped(2, -1, fine=True), whole.value_at(-2)] == [3, 1, 1]


@pytest.mark.parametrize("text", TEMPLATES.values(), ids=TEMPLATES)
def test_a_template_plays_with_no_warning(text):
    assert perform.check(perform.parse(text)) == []


def test_a_missing_file_is_begun_from_a_template():
    assert find_or_create("mine") == Path("mine.grammar")
    assert perform.render("mine", bars=1).notes


def test_mixed_line_ends_are_kept_line_by_line():
    Path("a.grammar").write_bytes(b"a\r\nb\nc\r\n\x0cd")
    buffer = EditBuffer(Path("a.grammar"))
    buffer.text = "new\n" + buffer.text
    buffer.save()
    assert Path("a.grammar").read_bytes() == b"new\r\na\r\nb\nc\r\n\x0cd"


def test_a_draft_does_not_overwrite_what_was_saved_since_the_crash():
    path = Path("a.grammar")
    path.write_text("S -> 1")
    lost = EditBuffer(path)
    lost.text = "S -> 2"
    lost.close()
    path.write_text("S -> 3")
    with pytest.raises(ChangedOnDiskError):
        EditBuffer(path).save()


def test_words_are_told_apart_and_comments_are_left_alone():
    line = 'Up -> f#4 invert $m "V" @(2*n) # rev'
    assert [(line[a:b], kind) for a, b, kind in kinds_of_word(line)] == [
        *(("Up", "rule"), ("->", "sign"), ("f#4", "note"), ("invert", "operator")),
        *(("$m", "binding"), ('"V"', "string"), ("@(2*n)", "weight"), ("# rev", "comment")),
    ]
    assert Vocabulary().completions(line, len(line)) == ("", {})
    assert list(Vocabulary().completions("voice a instrument=cell", 23)[1]) == ["cello"]
