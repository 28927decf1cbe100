"""Runs the examples in the pages on the language, and holds their tables to the code."""

import re
from fractions import Fraction
from pathlib import Path

import pytest

import perform
from perform.derive import limits, passages
from perform.derive.derivation import Derivation
from perform.derive.library import Library
from perform.derive.players import learned
from perform.derive.timeline import Heard, Move, Timeline
from perform.language.arithmetic import MOST_BITS
from perform.language.knobs import edition
from perform.language.operators import FARTHEST, ITEMS, OPERATORS
from perform.language.parse import LONGEST_TEXT, TALLEST_TREE, parse
from perform.language.scanner import DEEPEST_NESTING
from perform.music.beat import to_beats, to_ticks
from perform.music.chord import QUALITIES
from perform.music.general_midi import DRUMS, PROGRAMS
from perform.music.key import SCALES
from perform.music.notes import FASTEST_TEMPO, SLOWEST_TEMPO, Figure, FigureNote
from perform.music.pitch import read_note

PAGES = [
    (Path(__file__).parents[1] / "docs" / f"{name}.md").read_text(encoding="utf-8")
    for name in ("language", "tutorial", "cookbook", "repertoire")
]
PAGE, MANUAL = PAGES[0], "\n".join(PAGES)
BLOCKS = re.findall(r"^```(\w+)\n(.*?)^```", MANUAL, re.MULTILINE | re.DOTALL)
TABLES = [
    [[cell.strip() for cell in row[1:-1].split("|")] for row in table.splitlines()]
    for table in re.findall(r"(?:^\|.*\n)+", MANUAL, re.MULTILINE)
]
NOTE = re.compile(r"([\d/]+):([\w#+]+)(?:\*([\d/]+))?(?:!(\d+))?")


def rows(*header):
    """The rows of every table whose header ends with these cells."""
    found = [row for table in TABLES if table[0][-len(header) :] == [*header] for row in table[2:]]
    assert found, f"no table is headed {header}"
    return found


def code(cell):
    return re.findall(r"`([^`]+)`", cell)


def read_notes(text):
    """The page's ``beat:note*length!velocity`` as (beat, length, pitch, velocity)."""
    notes = []
    for word in text.split():
        beat, names, length, velocity = NOTE.fullmatch(word).groups()
        for name in names.split("+"):
            pitch = DRUMS.get(name) or read_note(name).semitone
            notes.append((Fraction(beat), Fraction(length or 1), pitch, int(velocity or 80)))
    return sorted(notes)


def derived(grammar, *happenings):
    events = Derivation(grammar, 1, Timeline([*happenings])).advance(to_ticks(16)).events
    return sorted((to_beats(e[0]), to_beats(e[3]), e[2], e[4]) for e in events)


def rendered(text, **options):
    rendering = perform.render(perform.parse(text, Path("piece.grammar")), seed=1, **options)
    return sorted(note[:4] for note in rendering.notes)


def examples(result):
    """Each grammar block that is followed by this kind of result, with the block before it."""
    padded = [("", ""), *BLOCKS, ("", "")]
    return [
        pytest.param(before, text, after[1], id=text.splitlines()[0])
        for before, (kind, text), after in zip(padded, padded[1:], padded[2:], strict=False)
        if kind == "grammar" and result == (after[0] if after[0] in ("notes", "error") else None)
    ]


@pytest.mark.parametrize(
    ("example", "notes"), [row[-2:] for row in rows("Example", "Gives") if row[-1]]
)
def test_an_example_in_a_table_gives_its_notes(example, notes):
    assert rendered(f"Piece -> {code(example)[0]}") == read_notes(code(notes)[0])


@pytest.mark.parametrize(("before", "text", "notes"), examples("notes"))
def test_a_grammar_gives_its_notes(before, text, notes):
    if before[0] == "heard":
        phrase = Figure(tuple(FigureNote(*note) for note in read_notes(before[1])), 4)
        assert derived(perform.parse(text).grammar, Heard(0, phrase, 0)) == read_notes(notes)
    else:
        assert perform.check(perform.parse(text)) == []
        assert rendered(text) == read_notes(notes)


@pytest.mark.parametrize(("before", "text", "message"), examples("error"))
def test_a_mistake_gives_its_message(before, text, message):
    with pytest.raises(perform.GrammarError) as raised:
        rendered(text)
    assert str(raised.value).splitlines()[0] == message.strip()


@pytest.mark.parametrize(("before", "text", "after"), examples(None))
def test_a_random_grammar_is_clean_and_plays(before, text, after):
    assert perform.check(perform.parse(text)) == []
    assert rendered(text, bars=8)


@pytest.mark.parametrize("statement", [code(row[0])[0] for row in rows("Sets", "If left out")])
def test_a_statement_loads(statement):
    assert rendered(f"Piece -> c4\n{statement}") == read_notes("0:C4")


@pytest.mark.parametrize(
    ("table", "header"),
    [(OPERATORS, ("Operator", "Effect", "Example", "Gives")), (ITEMS, ("Word", "Meaning"))],
    ids=["operators", "items"],
)
def test_the_built_in_words_are_those_of_the_parser(table, header):
    assert [(row[0].replace("`", ""), row[1]) for row in rows(*header)] == [
        (word.usage, word.help + " (*whole*)" * word.draws_whole) for word in table.values()
    ]


def test_the_scales_are_all_listed():
    listed = rows("Scale", "Semitones")
    assert {
        name: tuple(map(int, steps.split())) for names, steps in listed for name in code(names)
    } == SCALES


def test_the_chord_qualities_are_all_listed():
    listed = rows("Quality", "Tones above the root")
    named = {name: tones.split() for names, tones in listed for name in code(names)}
    assert named | {"": named["maj"]} == QUALITIES


def test_the_drums_are_all_listed():
    assert {name: int(key) for key, names in rows("Key", "Drum") for name in code(names)} == DRUMS


def test_the_instruments_are_all_listed():
    listed = {
        name: program
        for numbers, cell in rows("Instruments, in order, with their short names")
        for program, names in enumerate(cell.split(", "), int(numbers.split("–")[0]) - 1)
        for name in code(names)
    }
    assert listed == PROGRAMS


def test_the_limits_are_those_of_the_code():
    assert {what: int(most.replace(",", "")) for what, most in rows("Limit", "At most")} == {
        "characters in a file": LONGEST_TEXT,
        "brackets within brackets": DEEPEST_NESTING,
        "brackets, operators and stretches within each other": TALLEST_TREE,
        "steps of a line within one beat": limits.STEPS_A_BEAT,
        "steps of all the lines together within one beat of a render": limits.STEPS_OF_ALL_LINES,
        "steps to draw an item whole": limits.STEPS_DRAWN_WHOLE,
        "unfinished rules within each other": limits.DEEPEST,
        "stacked operators that handle each note, such as `thin`": limits.MOST_STAGES,
        "lines playing at once from one place": limits.MOST_LINES,
        "bits in a numerator or denominator": MOST_BITS,
        "steps, semitones or octaves in one move": FARTHEST,
        "notes that `tie` joins into one": limits.LONGEST_TIE,
        "notes that `arpeggio` makes of one chord": limits.LONGEST_ARPEGGIO,
        "beats of an `answer` that can hold notes": learned.LONGEST_ANSWER,
        "notes, or beats, under one `harmonize`": limits.LONGEST_HARMONIZED,
        "draws of `best`": limits.MOST_DRAWS,
        "notes in a render": passages.MOST_NOTES,
        "bars in a render": passages.MOST_BARS,
        f"tempo, which is at least {SLOWEST_TEMPO}": FASTEST_TEMPO,
    }


def test_a_motif_has_fixed_pitches_and_its_dynamics_are_accents():
    grammar = parse('Piece -> key(D major) velocity(50) motif("theme.mid")')
    theme = Figure((FigureNote(0, 1, 60, 100), FigureNote(1, 1, 64, 70)), 2)
    notes = perform.render(
        perform.Piece(grammar, library=Library({"theme.mid": theme})), seed=1
    ).notes
    assert [note[:4] for note in notes] == read_notes("0:C4!70 1:E4!40")


def test_an_endless_piece_stops_where_the_page_says():
    bars = int(re.search(r"stops after (\d+) bars", PAGE)[1])
    assert len(rendered("Piece -> loop 1*4")) == bars


@pytest.mark.parametrize(
    ("item", "first_changed"),
    [
        ("loop transpose(k) 1", 2),
        ("transpose(k) loop 1", None),
        ("tie loop (transpose(k) 1 transpose(k) 1')", 3),
        ("$r = (1 r) rhythm($r) loop transpose(k) 1", 4),
        ("loop reverse repeat(4) transpose(k) 1", 4),
        ("loop ($m = repeat(4) transpose(k) 1  $m)", 4),
    ],
)
def test_a_knob_is_read_when_the_page_says(item, first_changed):
    grammar = perform.parse(f"knob k = 0 in 0..7\nPiece -> {item}").grammar
    notes = derived(grammar, Move(to_ticks(2), "k", 1, edition(grammar, "k")))
    assert next((beat for beat, _, pitch, _ in notes if pitch % 12), None) == first_changed


def test_the_shipped_grammars_are_listed_with_their_knobs():
    listed = {code(name)[0]: code(knobs) for name, *_, knobs in rows("Shows", "Knobs")}
    assert listed == {
        piece.name: list(perform.load(piece.path).grammar.knobs)
        for piece in perform.shipped_pieces()
        if piece.kind == "grammar"
    }
