"""A row and a function are all that an operator is: nothing else knows it by its name."""

import inspect
import re
import runpy
from fractions import Fraction
from math import log

import pytest

import perform
from perform.derive.chance import salt_of
from perform.derive.operators import MAKERS, time
from perform.derive.operators.simple import each_note, whole_item
from perform.derive.size import size_of
from perform.editor import completion
from perform.language.operators import ITEMS, OPERATORS, BuiltIn, Extent, ParsedAs, distance
from perform.models.parsing.parser import Parser
from perform.music.general_midi import DRUMS
from tests.composing import derivation, derive, notes, pitches, refusal, score
from tests.learning import Copyist
from tests.models.parsing.oracle import melody

ARGUMENTS = {"name": "main", "key": "D minor", "low": "c3", "high": "b3", "p": "1/2"}
SHAPES = [
    "Piece -> $c = (1 3*2) {op} (1 (2 | 3b) 5*2 5) {op} (A & 3) {op} 1 2\nA -> 1\nA => A A",
    "Piece -> $c = (1 3*2) {op} (1 (2 | 3b) 5*2 5) invert Vary (1 3)\nVary -> {op} | same",
    "Piece -> $c = (1 3*2) {op} Tune 5\nTune -> 1 loop 2",
    "Piece -> $c = (1 3*2) {op} loop 1 5",
    "Piece -> $c = (1 3*2) Again\nAgain -> {op} (Again 1)",
    "Piece -> $c = (1 3*2) Again\nAgain -> {op} nothing Again",
]


@pytest.fixture
def add(monkeypatch):
    """Adds a row and its function for the length of a test."""

    def add(row, function):
        monkeypatch.setitem(OPERATORS, row.name, row)
        monkeypatch.setitem(MAKERS, row.name, function)

    return add


def call(row, name, number):
    """A use of an operator, with `number` for each argument that may be any number."""
    given = [
        "$c" if each.startswith("$") else ARGUMENTS.get(each, number)
        for each in row.arguments
        if each != '"file"'
    ]
    return f"{name}({', '.join(given)})" if given else name


def outcome(function):
    try:
        return function()
    except perform.PerformError as error:
        return re.sub(r":\d+:\d+:|\n  .*", "", str(error))


def results(text):
    """All that loading, sizing, deriving, checking and parsing make of a text."""
    if isinstance(piece := outcome(lambda: perform.parse(text)), str):
        return piece

    def derived():
        events, _ = derive(derivation(text, runner=Copyist(), trace=True), 24)
        return [event[:5] for event in events]

    def parsed():
        parser = Parser(piece.grammar, most_steps=20_000)
        tune = sorted(note[:3] for note in perform.render(piece, seed=1, bars=2).notes)
        return parser.find(melody(tune, piece.grammar)).log_probability

    checked = [finding.message for finding in perform.check(piece)]
    size = size_of(piece.grammar, {})
    return outcome(derived), size, checked, outcome(parsed), piece.harmonizes, piece.needs_model


@pytest.mark.parametrize("row", OPERATORS.values(), ids=OPERATORS)
def test_a_copy_under_a_new_name_is_the_same_operator(row, add, monkeypatch):
    copy = f"copied_{row.name}"
    add(row._replace(name=copy), MAKERS[row.name])
    # A salt comes from the name, so the copy borrows the original's.
    monkeypatch.setattr(
        "perform.derive.compiler.places.salt_of",
        lambda use, count: salt_of(tuple(name.removeprefix("copied_") for name in use), count),
    )
    monkeypatch.setattr("perform.derive.runtime.scheduler.STEPS_DRAWN_WHOLE", 2_000)
    monkeypatch.setattr("perform.derive.runtime.scheduler.STEPS_A_BEAT", 2_000)
    for shape in SHAPES:
        for number in ("3", "0"):
            original, copied = (
                repr(results(shape.format(op=call(row, name, number)))) for name in (row.name, copy)
            )
            assert copied.replace("copied_", "") == original


@pytest.mark.parametrize("name", sorted(OPERATORS.keys() | MAKERS.keys()))
def test_a_row_gives_what_its_function_takes(name):
    row = OPERATORS[name]
    assert name not in ITEMS and name not in DRUMS
    for count in range(len(row.arguments) - row.optional, len(row.arguments) + 1):
        row.check(*[None] * count)
        inspect.signature(MAKERS[name]).bind("use", *row.read(*[1] * count))


@pytest.mark.parametrize("is_bare", [False, True], ids=["whole row", "bare row"])
def test_copies_of_thin_and_truncate_play_right(add, is_bare):
    for name, copy in (("thin", "sparse"), ("truncate", "cut")):
        row = OPERATORS[name]._replace(name=copy)
        add(BuiltIn(*row[:3]) if is_bare else row, MAKERS[name])
    beats = {
        note.beat for note in notes("Piece -> sparse(0.5) repeat(64) 1 sparse(0.5) repeat(64) 1")
    }
    assert {beat for beat in beats if beat < 64} != {beat - 64 for beat in beats if beat >= 64}
    assert len(notes("Piece -> cut(400) loop 1 5")) == 401


def ratchet(use, times):
    count = max(1, times // 1)

    def split(note):
        length = Fraction(note.length, count)
        return [note.but(start=note.start + n * length, length=length) for n in range(count)]

    return each_note(use, split)


def palindrome(use):
    def there_and_back(notes, beats):
        back = [note.but(start=2 * beats - note.start - note.length) for note in notes]
        return notes + back, 2 * beats

    return whole_item(use, there_and_back)


def jitter(use):
    return each_note(use, lambda note: [note.but(velocity=1 + int(note.random * 127))])


@pytest.fixture
def bare_rows(add):
    add(BuiltIn("ratchet", ("n",), "strike each note n times"), ratchet)
    add(BuiltIn("palindrome", (), "play forwards, then backwards"), palindrome)
    add(BuiltIn("jitter", (), "give each note a random velocity"), jitter)
    add(BuiltIn("opening", ("b",), "keep b beats"), time.truncate)


@pytest.mark.usefixtures("bare_rows")
class TestABareRow:
    @pytest.mark.parametrize(
        ("text", "same_as"),
        [
            ("ratchet(2) (1 r 3*2)", "(1 1)/2 r 3 3"),
            ("r augment transpose(1) legato(1/2) ratchet(2) 1", "r legato(1/2) (2 2)"),
            ("truncate(2) ratchet(2) loop (1 & cc(1, 1) 3)", "repeat(4) (1 & 3)/2"),
            ("tie ratchet(3) (1 2)", "1 2"),
            ("r augment palindrome (1 2*2 r) 5", "r (1 2*2 r r 2*2 1)*2 5"),
            ("opening(3) repeat(1000000000) 1", "1 1 1"),
            ("opening(3) loop 1 5", "1 1 1 5"),
            ("1 opening(0) Again\nAgain -> opening(0) (Again 1)", "1"),
            ("1 Again\nAgain -> Drop (Again 1)\nDrop -> opening(0)", "1"),
        ],
    )
    def test_plays_and_passes_the_check(self, text, same_as):
        assert score(f"Piece -> {text}") == score(f"Piece -> {same_as}")
        assert perform.check(perform.parse(f"Piece -> {text}")) == []

    def test_has_chances_of_its_own_at_each_use(self):
        velocities = [
            note.velocity for note in notes("Piece -> jitter A jitter A\nA -> repeat(16) 1")
        ]
        assert velocities[:16] != velocities[16:]

    def test_stops_an_endless_piece_where_any_other_does(self):
        assert len(notes("Piece -> ratchet(2) loop 1*256")) == 2

    def test_may_be_stacked_deep(self, add):
        add(BuiltIn("whole", (), "change nothing"), lambda use: whole_item(use, lambda *both: both))
        assert pitches(f"Piece -> {'whole ' * 1000} 1") == [60]

    def test_cannot_move_a_note_into_the_past(self, add):
        row = BuiltIn("early", (), "play a beat early")
        add(row, lambda use: each_note(use, lambda note: [note.but(start=note.start - 1)]))
        assert "early cannot move a note" in refusal("Piece -> early (r 1)").message

    def test_is_known_to_the_editor(self):
        words = runpy.run_path(inspect.getfile(completion))["Vocabulary"]()
        assert [*words.completions("A -> ratc", 9)[1]] == ["ratchet"]
        assert words.help_at("A -> ratchet(", 13) == "ratchet(n): strike each note n times"

    def test_is_refused_by_the_parser_by_name(self):
        with pytest.raises(perform.PerformError, match="the parser cannot handle ratchet\n"):
            Parser(perform.parse("Piece -> ratchet(2) 1").grammar)


def test_a_row_that_is_like_a_known_kind_is_parsed(add):
    row = BuiltIn("down", ("n",), "", Extent.SAME, ParsedAs.TRANSPOSE, lambda n: (-distance(n),))
    add(row, MAKERS["transpose"])
    grammar = perform.parse("Piece -> down(2) (3 | 5)").grammar
    parse = Parser(grammar).find(melody([(0, 1, 64)], grammar))
    assert (parse.log_probability, parse.matching.semitones) == (pytest.approx(log(0.5)), 0)
