"""``$held`` and `changes` in the engine."""

from fractions import Fraction

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

import perform
from perform.derive.derivation import Derivation
from perform.derive.timeline import HeldChord, Timeline
from perform.language.items import parse_key
from perform.midi.swing import swung
from perform.music.beat import to_beats, to_ticks
from perform.music.chord import read_chord
from perform.music.key import SCALES, KeyChange, key_of
from perform.music.pitch import read_note


def derived(text, chords=(), beats=64, key=None):
    """The passage for a text, under chords given as (beat, symbol)."""
    events = [HeldChord(to_ticks(at), symbol, to_ticks(at)) for at, symbol in chords]
    grammar = perform.parse(text).in_key(key or KeyChange()).grammar
    return Derivation(grammar, 1, Timeline(events)).advance(to_ticks(beats))


def notes(*arguments, **options):
    passage = derived(*arguments, **options)
    return sorted((to_beats(n.start), to_beats(n.length), n.pitch) for n in passage.notes)


def pitches(*arguments, **options):
    return [pitch for _, _, pitch in notes(*arguments, **options)]


def chart(*arguments, **options):
    return [(to_beats(each.start), each.symbol) for each in derived(*arguments, **options).chords]


CHORDS = st.builds(
    "{}{}".format,
    st.sampled_from(["C", "Db", "D", "Eb", "E", "F", "F#", "G", "Ab", "A", "Bb", "B"]),
    st.sampled_from(["", "m", "7", "m7", "maj7", "dim", "sus4", "9"]),
)
OUTSIDE = st.sampled_from(
    [
        "octave(-1)", "shift(3)", "transpose(2)", "invert(3)", "range(c3, b3)", "range(g4, c6)",
        "replace(3, 4)", "lasts(8)", "crescendo(40, 90)", "truncate(7)", "velocity(50)",
    ]
)  # fmt: skip


@seed(1)
@settings(max_examples=80, deadline=None)
@given(
    st.lists(CHORDS, min_size=4, max_size=4),
    st.lists(OUTSIDE, max_size=4).filter(lambda ops: not {"lasts(8)", "truncate(7)"} <= {*ops}),
    st.sampled_from(["over({})", "snap({})", "snap({}, 2)"]),
    st.sampled_from(["C major", "Eb minor", "A blues"]),
)
def test_held_chords_give_the_notes_that_a_binding_of_them_would(chords, outside, follow, key):
    def text(name):
        written = " ".join(f'"{each}"*2' for each in chords)
        item = f"{' '.join(outside)} {follow.format(name)} (1 3 (5 & 7) 2 4# 8 6, (1 5)/2)"
        return f"key {key}\nPiece -> $c = ({written})  {item}"

    assert notes(text("$held"), zip(range(0, 8, 2), chords, strict=True)) == notes(text("$c"))


@pytest.mark.parametrize(
    ("key", "tonic"),
    [("C major", [60, 64, 67]), ("D dorian", [62, 65, 69]), ("A minor-pentatonic", [69, 72, 76])],
)
def test_it_is_the_tonic_chord_until_one_is_played(key, tonic):
    assert pitches(f"key {key}\nPiece -> $held $held", [(1, "G7")]) == [*tonic, 67, 71, 74, 77]


def test_a_note_with_over_half_a_beat_left_is_struck_again_and_a_right_one_is_not():
    text = "Piece -> over($held) (1 & 5)*4"
    assert notes(text, [(1, "Cm"), (2, "Cdim"), (Fraction(7, 2), "F")]) == [
        (0, 2, 67),
        (0, 4, 60),
        (2, 2, 66),
    ]


def test_the_item_gains_and_loses_tones_with_the_chord():
    assert notes("Piece -> $held*4", [(1, "C7"), (2, "C")]) == [
        (0, 4, 60),
        (0, 4, 64),
        (0, 4, 67),
        (1, 1, 70),
    ]


def test_a_binding_of_it_and_a_figure_drawn_over_it_go_on_following():
    chords = [(1, "F"), (2, "G")]
    assert pitches("Piece -> $c = $held  over($c) (1 1 1)", chords) == [60, 65, 67]
    assert pitches("Piece -> $x = over($held) 1  $x $x octave(1) $x", chords) == [60, 65, 79]
    assert pitches("Piece -> reverse over($held) (1 3 5)", chords) == [67, 69, 67]


def test_a_grammar_may_bind_the_name_itself():
    assert pitches('Piece -> $held = "F"  over($held) 1', [(0, "G")]) == [65]
    assert not perform.parse('Piece -> $held = "F"  over($held) 1').listens


def test_a_transposition_moves_all_but_drums_and_the_players_chord():
    text = "Piece -> 1 c5 kick over($held) (1 1) key(G) 1"
    assert pitches(text, [(4, "A")], key=KeyChange(None, 3)) == [63, 75, 36, 63, 69, 70]


def test_another_key_gives_the_notes_of_that_key_statement():
    rules = 'Piece -> $c = ("ii" "V7")  1 3 e4 over($c) (3 3) key(G) 3'
    minor = KeyChange(key_of(read_note("D"), SCALES["minor"]))
    assert notes(rules, key=minor) == notes(f"key D minor\n{rules}")


def test_changes_take_no_time_and_repeat_on_the_bindings_clock():
    text = 'key F\nPiece -> $c = ("I7"*2 "bVII" r)  r changes($c) 1*7'
    assert notes(text) == [(1, 7, 65)]
    assert chart(text) == [(1, "F7"), (2, "Eb"), (3, ""), (4, "F7"), (6, "Eb"), (7, "")]


def test_changes_are_moved_by_the_operators_around_them_even_when_drawn_whole():
    text = 'Piece -> $v = Verse  $v shift(1) $v key(E) Verse\nVerse -> $c = "ii7"  changes($c) r'
    assert chart(text) == [(0, "Dm7"), (1, "D#m7"), (2, "F#m7")]


@pytest.mark.parametrize(
    ("chord", "symbol"),
    [
        ('"G7b9"', "G7b9"), ('"C6"', "C6"), ('"Am7/G"', "Am7/G"), ('"Bø"', "Bø"),
        ('"Dsus"', "Dsus4"), ("(3 & 5 & 8)", "C"), ("2", "Dm"), ('"E5"', "E5"),
    ],
)  # fmt: skip
def test_a_chord_of_the_changes_is_named(chord, symbol):
    assert chart(f"Piece -> $c = {chord}  changes($c) r") == [(0, symbol)]


def test_a_knob_may_still_be_called_changes():
    assert pitches("knob changes = 2 in 0..4\nPiece -> degree(changes)") == [62]


def test_a_render_leaves_out_the_sliver_of_a_note_before_a_chord_that_is_just_late():
    late = Fraction(1, 20)
    assert notes("Piece -> over($held) 1*2", [(late, "F")]) == [(late, 2 - late, 65)]


def test_a_score_shows_the_changes_as_chord_symbols(tmp_path):
    from music21 import converter

    text = 'Piece -> $c = ("Bbm7/F"*3/2 "E7b9"*5/2 "Fsus4"*2 r*2)  changes($c) 1*8'
    perform.render(perform.parse(text), tmp_path / "chart.musicxml")
    score = converter.parse(tmp_path / "chart.musicxml", forceSource=True)
    assert [
        (each.getOffsetInHierarchy(score), {*each.pitchClasses})
        for each in score.recurse().getElementsByClass("ChordSymbol")
    ] == [(0, {10, 1, 5, 8}), (1.5, {4, 8, 11, 2, 5}), (4, {5, 10, 0}), (6, set())]


@seed(1)
@settings(max_examples=100, deadline=None)
@given(
    CHORDS,
    CHORDS,
    st.lists(
        OUTSIDE.filter(lambda each: each != "lasts(8)")
        | st.sampled_from(["revoice(1)", "revoice(-2)", "snap($held, 1)", "arpeggio(1/2)"]),
        max_size=4,
    ).filter(lambda operators: operators.count("arpeggio(1/2)") < 2),
    st.sampled_from(["$held*4", "over($held) (1 & 3 & 7)*4", "thin(0.5) over($held) (1 3 5 8)"]),
)
def test_a_chord_that_comes_after_deriving_gives_what_one_before_would(first, late, outside, item):
    text = f"Piece -> {' '.join(outside)} {item}"
    timeline = Timeline([HeldChord(0, first)], open=True)
    derivation = Derivation(perform.parse(text).grammar, 1, timeline)
    derivation.advance(to_ticks(8))
    for note in derivation.following:
        note.change(late, 0, None)
    changed = {(each.start, each.pitch) for note in derivation.following for each in note.notes}
    assert changed == {(each.start, each.pitch) for each in derived(text, [(0, late)]).notes}


def test_a_binding_that_moves_the_held_chord_still_follows_it():
    chords = [(1, "F"), (2, "G")]
    assert pitches("P -> $c = octave(-1) $held  over($c) (1 1 1)", chords) == [48, 53, 55]
    assert pitches("P -> $c = revoice(1) shift(2) $held  over($c) (1 1 1)", chords) == [62, 67, 69]


def test_a_swung_note_that_is_cut_short_still_starts_late():
    grammar = perform.parse("swing 2/3\nPiece -> r/2 over($held) 1*3").grammar
    chord = HeldChord(to_ticks(Fraction(6, 5)), "F", to_ticks(Fraction(19, 15)))
    first, again = swung(Derivation(grammar, 1, Timeline([chord])).advance(to_ticks(4))).notes
    assert (first.start, first.end) == (to_ticks(Fraction(2, 3)), again.start)


@pytest.mark.parametrize("use", ["fit(8) Verse", "$v = Verse  augment $v"])
def test_changes_are_stretched_with_their_notes(use):
    text = f'Piece -> {use}\nVerse -> $c = ("I" "V")*2  changes($c) 1*4'
    assert chart(text) == [(0, "C"), (4, "G")]


@pytest.mark.parametrize("scale", ["major", "blues", "lydian", "locrian"])
def test_every_key_can_be_transposed_by_every_interval(scale):
    for name in ("C", "G#", "A#", "Db", "Cb", "E#", "F##"):
        key = key_of(read_note(name), SCALES[scale])
        for semitones in range(12):
            moved = key.transposed(semitones)
            root = read_chord(moved.tonic_chord).root.semitone
            assert (root - key.tonic.semitone) % 12 == semitones
            assert not semitones or abs(moved.signature()[0]) <= 6


@pytest.mark.parametrize(
    ("typed", "key"),
    [
        ("F sharp minor", "F# minor"),
        ("b flat", "Bb major"),
        ("D min", "D minor"),
        ("Ebm", "Eb minor"),
    ],
)
def test_a_key_may_be_typed_as_it_is_spoken(typed, key):
    assert str(parse_key(typed)) == key
