from collections import Counter
from dataclasses import replace
from fractions import Fraction
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import perform
from perform.errors import PerformError
from perform.models.induction.exact import learning, savings
from perform.models.induction.exact.learning import exact_grammar
from perform.music.key import C_MAJOR
from perform.music.notes import Meter, Note, PlayedNote, Voice
from perform.music.work import Work
from perform.piece.piece import parse

SUBJECT = "1 2/2 3/2 5 4*2 6/2 5/2 2 7,*3/2 1/2"


def work_of(notes, parts, key=C_MAJOR, title="t"):
    notes = tuple(sorted(notes))
    played = tuple(PlayedNote(float(n.beat) / 2, float(n.length) / 2, n.pitch, 80) for n in notes)
    used = tuple(part for part in parts if any(note.voice == part.name for note in notes))
    return Work(title, used, notes, played, key, Meter(), 120, (Fraction(0),))


def rendered(text):
    music = perform.render(parse(text), seed=1)
    return work_of(music.notes, music.heading.voices, music.heading.key)


def heard(work, velocities=False):
    return [
        Counter(
            (note.beat, note.length, note.pitch, note.channel, note.velocity * velocities)
            for note in work.notes
            if note.voice == part.name
        )
        for part in work.parts
    ]


def learned(work):
    """The rules, once they have been seen to give the work back."""
    text, _, warnings = exact_grammar([work], work.title)
    keeps = not any("velocities" in warning for warning in warnings)
    assert heard(rendered(text), keeps) == heard(work, keeps), text
    return text[text.index("Piece ->") :]


PITCHES = ["1", "2", "3", "4", "5", "6", "7,", "4#", "3b", "1'", "(1 & 3#)", "(2 & 2 & 7b)", "r"]
STRETCHES = ["", "", "", "/2", "/2", "*2", "/3", "*3/2"]
OPERATORS = [
    *("same", "transpose(1)", "transpose(-3)", "shift(5)", "shift(-1)", "octave(-1)", "invert"),
    *("invert(3)", "reverse", "augment", "diminish(3)", "truncate(4)", "repeat(3)", "accent(9)"),
    *("legato(9/10)", "legato(21/20)", "velocity(50)"),
]


@st.composite
def grammars(draw):
    random = Random(draw(st.integers(0, 10**6)))

    def run(least, most):
        count = random.randint(least, most)
        return " ".join(random.choice(PITCHES) + random.choice(STRETCHES) for _ in range(count))

    def uses(names, most):
        return " ".join(
            f"{' '.join(random.choices(OPERATORS, k=2))} {random.choice(names)} {run(0, 1)}"
            for _ in range(random.randint(2, most))
        )

    key = random.choice(["C major", "F# minor", "Bb dorian", "D pentatonic", "E chromatic"])
    return (
        f"key {key}\nvoice a\nvoice b\n"
        f"Piece -> voice(a) ({uses('MNP', 5)}) & voice(b) ({uses('MPP', 5)}) & ({uses('D', 3)})\n"
        f"P -> {uses('MN', 3)}\nM -> 1 {run(3, 7)}\nN -> {run(2, 6)} 2\n"
        "D -> kick hat/2 accent(9) hat/2 (snare & hat) r\n"
    )


@settings(max_examples=30, derandomize=True, deadline=None)
@given(grammars())
def test_music_full_of_varied_motifs_comes_back(text):
    learned(rendered(text))


PARTS = (Voice("A1", 1), Voice("piece", 1, 40), Voice("2nd “kit”", 10))
times = st.builds(Fraction, st.integers(0, 24), st.sampled_from([1, 2, 3, 4, 7, 480]))
notes = st.builds(
    lambda beat, length, pitch, velocity, part: Note(beat, length, pitch, velocity, *part[:2], ""),
    times,
    times.filter(bool),
    st.integers(0, 127) | st.integers(36, 40),
    st.sampled_from([80, 80, 1, 127]),
    st.sampled_from(PARTS),
)


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.lists(notes, min_size=1, max_size=25), st.text(max_size=8))
def test_any_notes_come_back(notes, title):
    learned(work_of(notes, PARTS, title=title))


@pytest.mark.parametrize("key", ["D minor", "A harmonic-minor", "F pentatonic"])
def test_a_planted_canon_is_found_even_if_its_key_is_not_given(key):
    canon = rendered(
        f"key {key}\nvoice a\nvoice b\nvoice c\nPiece -> voice(a) S\n"
        "& voice(b) (r*4 transpose(-3) invert S) & voice(c) (r*8 octave(-2) augment S)\n"
        f"S -> {SUBJECT}"
    )
    rules = learned(replace(canon, key=C_MAJOR))
    assert rules.count("->") == 2
    assert rules.count("Subject") == 4
    assert rules.count("invert") == rules.count("augment") == 1


@pytest.mark.parametrize("operator", ["transpose(2)", "shift(1)", "reverse", "truncate(6)"])
def test_each_operator_is_found(operator):
    rules = learned(rendered(f"Piece -> S {operator} S r S\nS -> {SUBJECT}"))
    assert rules.startswith(f"Piece -> PhraseA {operator} PhraseA r PhraseA\n")


def test_a_likeness_that_saves_nothing_is_written_out():
    assert learned(rendered("Piece -> 1 2 3 5*2 2 3 4")) == "Piece -> 1 2 3 5*2 2 3 4\n"


def test_a_figure_that_is_only_repeated_needs_no_name():
    assert "repeat(9) (1 5 3)/4" in learned(rendered("Piece -> repeat(9) (1 5 3)/4"))


def test_a_sequencers_shortened_notes_are_said_once():
    rules = learned(rendered("Piece -> legato(19/20) (1 2 3/2 5/2 4*2 r 2)"))
    assert rules.count("legato") == 1
    assert rules.count(" r ") == 1


@pytest.mark.parametrize("whole", ["same", "legato(21/20)"])
def test_notes_that_ring_on_survive_reversing_and_truncating(whole):
    opening = "1 2/2 3/2 5 4*2 legato(21/20) 6"
    backwards = "2 7, legato(21/20) 6 4*2 5 3/2 2/2 1"
    learned(
        rendered(
            f"Piece -> {whole} (S {opening} 1 S {backwards} T reverse T)\n"
            f"S -> {opening} 7, 2\nT -> {SUBJECT}"
        )
    )


def test_lines_follow_bars_and_are_numbered():
    random = Random(1)
    tune = " ".join(f"degree({random.randint(1, 14)})/2" for _ in range(48))
    lines = learned(rendered(f"Piece -> {tune}")).splitlines()
    assert lines[4].strip() == "# bar 5"
    assert len(lines) == 7


def test_the_quicker_search_for_long_music_is_exact_too(monkeypatch):
    monkeypatch.setattr(savings, "_LONG", 0)
    music = perform.render("canon", seed=2, bars=24)
    rules = learned(work_of(music.notes, music.heading.voices, music.heading.key))
    assert len(rules.split()) < len(music.notes)


def test_what_is_not_kept_is_told():
    work = rendered("Piece -> crescendo(20, 120) repeat(20) 1")
    work = work_of([*work.notes, work.notes[3]._replace(length=Fraction(0))], work.parts)
    _, notes, warnings = exact_grammar([replace(work, tempo=60)], "t")
    assert notes == 20
    assert [each.split()[0] for each in warnings] == ["only", "grace", "velocities"]


def test_several_works_follow_one_another_from_new_bars():
    text = exact_grammar([rendered("Piece -> 1 2"), rendered("Piece -> 3 & 5*2")], "t").text
    assert [(n.beat, n.pitch) for n in rendered(text).notes] == [(0, 60), (1, 62), (4, 64), (4, 67)]


def test_too_little_and_too_much_are_refused(monkeypatch):
    with pytest.raises(PerformError, match="no notes"):
        exact_grammar([work_of([], PARTS)], "t")
    pile = [Note(Fraction(0), Fraction(n), 60, 80, "A1", 1, "") for n in range(1, 600)]
    with pytest.raises(PerformError, match="lines at once"):
        exact_grammar([work_of(pile, PARTS)], "t")
    monkeypatch.setattr(learning, "MOST_NOTES", 2)
    with pytest.raises(PerformError, match="at most 2 notes"):
        exact_grammar([rendered("Piece -> 1 2 3")], "t")


@pytest.mark.parametrize(
    ("pieces", "warnings"),
    [
        (["cc(7, 90) 1 2 3"], []),
        (["cc(64, 127) 1 2 3 cc(64, 0) 4"], ["pedals, controllers and bends are left out"]),
        (["1 bend(1/2) 2"], ["pedals, controllers and bends are left out"]),
        (["1 tempo(80) 2 tempo(240) 3 tempo(120) 4"], ["only the opening tempo is kept"]),
        (["1 2", "tempo(60) 1 2"], ["only the opening tempo is kept"]),
    ],
)
def test_what_is_not_kept_is_named(tmp_path, pieces, warnings):
    for number, piece in enumerate(pieces):
        perform.render(perform.parse(f"S -> {piece}"), tmp_path / f"{number}.mid")
    assert perform.learn_grammar(tmp_path, exact=True).warnings == warnings
