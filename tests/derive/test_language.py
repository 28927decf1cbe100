"""The manual's sentences that the shared cases and the reference evaluator leave out."""

from fractions import Fraction

import pytest

from tests.composing import BEAT, derivation, derive, notes, pitches, score


def each(table):
    """A case to a line: the grammar, with ; for a new line, then ==> and what it should give."""
    lines = [line.rpartition(" ==> ") for line in table.strip().splitlines()]
    cases = [(text.strip().replace("; ", "\n"), expected) for text, _, expected in lines]
    return pytest.mark.parametrize(("text", "expected"), cases)


def numbers(text):
    return [int(word) for word in text.split()]


@each("""
    S -> 1 velocity(50) (1 velocity(100) 1) ==> 80 50 100
    S -> accent(10) (1 velocity(50) accent(5) 1) ==> 90 65
    S -> velocity(500) 1 accent(-500) 1 velocity(64.9) 1 ==> 127 1 64
    S -> crescendo(40, 80) (1 1 1 1) ==> 40 50 60 70
    S -> velocity(9) crescendo(40, 80) (1 accent(1) 1 velocity(100) 1 1) ==> 40 51 100 70
    S -> $x = (1 velocity(30) 1) velocity(99) $x ==> 99 30
""")
def test_velocity(text, expected):
    assert [note.velocity for note in notes(text)] == numbers(expected)


@each("""
    S -> 1 kick ==> main:1 drums:10
    voice a; voice b; S -> 1 voice(b) (1 voice(a) 1 kick) ==> a:1 b:2 a:1 drums:10
    voice a; voice k channel=3; S -> voice(k) (kick voice(a) kick) kick ==> k:3 k:3 drums:10
    voice a; voice drums channel=4; S -> kick ==> drums:4
    voice a; voice b; voice c; S -> $x = (1 voice(c) 1) voice(b) $x ==> b:2 c:3
    voice a; voice b; S -> Low 1; Low -> voice(b) octave(-1) ==> b:2
""")
def test_voices_and_channels(text, expected):
    assert " ".join(f"{note.voice}:{note.channel}" for note in notes(text)) == expected


@each("""
    S -> 5,# 7#, 3'b C4 BB3 degree(0) ==> 56 60 75 60 58 59
    S -> octave(9) 1 octave(-9) 1 ==> 120 0
    S -> transpose(1/2) 1 transpose(-1/2) 1 ==> 60 59
    S -> + invert(5) range(c5, b5) shift(3) revoice(1) (kick & snare) ==> 36 38
    S -> invert (kick 3 5) invert r ==> 36 64 60
    S -> revoice(-1) (1 & 3 & 5) revoice(1) r ==> 55 60 64
    S -> reverse (+ 1 2) 1 truncate(1) (+ 1) 1 ==> 64 62 62 64 62
    S -> (1 @0 | 2 @0) A 3; A if 1 > 2 -> 1 ==> 64
    S -> V(3) 1 V(0) 1; V(n) if n > 0 -> transpose(1) V(n - 1) ==> 65 60
    S -> V(2) V(3) 1; V(n) -> repeat(n) ==> 60 60 60 60 60 60
    S -> + $t = (+ 1) $t 1 ==> 64 62
    S -> $t = (c4 1 key(E major) 1) key(D major) ($t transpose(1) $t) ==> 60 62 64 62 64 66
    S -> $t = (1 2) $t & transpose(2) $t ==> 60 64 62 65
    S -> $m = 1 truncate(3) E; E -> $m = transpose(1) $m $m E ==> 62 64 65
    S -> truncate(2) loop 1 invert truncate(3) A; A -> 1 + A ==> 60 60 60 59 57
""")
def test_pitches(text, expected):
    assert pitches(text) == numbers(expected)


def test_a_binding_is_one_draw_and_each_use_of_a_rule_is_another():
    played = pitches("S -> $x = A $x $x A\nA -> repeat(20) (1 | 2 | 3)")
    assert played[:20] == played[20:40] != played[40:]


def test_an_item_is_drawn_the_same_whichever_operator_a_rule_chooses():
    text = "S -> V repeat(20) (1 | 2 | 3)\nV -> same | reverse"
    assert pitches(text, settings={"V.1": 0}) == pitches(text, settings={"V.2": 0})[::-1]


@each("""
    S -> repeat(7) r/7 repeat(17) r/17 1 ==> 2:1:60
    S -> A(0) A(-1) 3; A(n) -> 1*(n) degree(1)*(n) augment(n) 1 fit(n) 1 ==> 0:1:64
    S -> A(2); A(n) -> degree(n)*3/2 degree(n)*(n) ==> 0:3/2:62 3/2:2:62
    S -> truncate(9) loop [1] ==> 0:1:60 4:1:60 8:1:60
    S -> euclid(0, 3) 1 euclid(5, 2) 2 euclid(1, 0) 3 ==> 3:1:62 4:1:62
    S -> euclid(1, 2) (+ invert (1 [2])) 1 ==> 0:1:62 1:1:60 2:1:64
    S -> legato(0) 1 thin(1) 1 thin(0) 2 ==> 2:1:62
    S -> lasts(2) (1 [2*5] 3) ==> 0:1:60 1:5:62 1:1:64
    S -> rotate(5) (1 2 3) ==> 0:1:64 1:1:60 2:1:62
    S -> truncate(6) tie loop 1/4 2 ==> 0:6:60 6:1:62
    S -> $r = (r r) rhythm($r) (1 2 3) 4 ==> 2:1:65
    S -> $r = (1/2 r/2) truncate(3) rhythm($r) loop (1 r 2) ==> 0:1/2:60 1:1/2:62 2:1/2:60
""")
def test_time(text, expected):
    assert score(text) == expected


@each("""
    S -> $c = "Bb" over($c) (1 2 3 4 5 6 7 8) ==> 70 72 74 76 77 79 81 82
    S -> $c = "F#dim" over($c) (1 2 3 4 5) ==> 66 67 69 71 72
    key A pentatonic; S -> $c = "IV" over($c) (1 2 3 4 7) ==> 62 64 66 68 73
    S -> $c = (2 & 4 & 6) over($c) (1 3 7 5, 3b) ==> 62 65 72 57 64
    S -> $c = ("F" r) over($c) (1 1 c4) ==> 65 60 60
    S -> $c = revoice(1) "C" over($c) (1 3 5) ==> 60 64 67
    S -> $c = range(c3, b3) "G7" over($c) (1 3 7) ==> 67 71 77
    S -> $c = "C/E" over($c) (1 3 5) ==> 60 64 67
    S -> $c = transpose(1) "C" over($c) (1 3 5) ==> 62 65 69
    S -> $c = ("I" "V") key(D major) over($c) (1 1) ==> 62 69
    S -> r $c = ("C" "F" "G") r over($c) (1 1 1) ==> 65 67 60
    S -> $c = ("C" "F" "G") augment over($c) (1 1 1) ==> 60 67 65
    S -> $c = ("C" "F") skip(1) over($c) (1 1 1) ==> 60 65
    S -> $c = ("C" "F" "G") reverse over($c) (1 1 1) ==> 67 65 60
    S -> $c = ("C" "F" "G") over($c) reverse (1 1 1) ==> 60 65 67
    S -> $c = ("C" "F" "G") $r = 1*2 rhythm($r) over($c) (1 1 1) ==> 60 67 65
    S -> $c = "C" snap($c) (2 4 6 7 f#4 kick) ==> 60 64 67 72 67 36
    S -> $c = "C" snap($c, 1) (1 2) snap($c, 3) 1 snap($c, -2) 1 ==> 64 64 72 52
""")
def test_harmony(text, expected):
    assert pitches(text) == numbers(expected)


LETTERS = "\nA -> 1\nB -> 2\nC -> 3\nD -> 4"


@each("""
    S -> grow(2) P; P -> A; A => A A ==> 60
    S -> grow(1) (A X); X => Y B; Y => A ==> 60 62
    S -> G A; G -> grow(2); A => A B ==> 60 62 62
    S -> grow(3) (V 1); V => V transpose(1); V -> same ==> 65
    S -> grow(2) X(1); X(n) => X(n + 1) X(n * 3); X(n) -> degree(n) ==> 64 69 65 74
    S -> grow(9) X(1); X(n) if n < 3 => X(n + 1) 1; X(n) -> degree(n) ==> 64 60 60
    S -> grow(1) (X(1) A X(3)); X(a) < A > X(c) if a < c => degree(a + c); X(n) => r ==> 65
    S -> grow(1) (X(1) X(2) X(4)); X(a) < X(b) => X(a + b); X(n) -> degree(n) ==> 60 64 69
    S -> grow(1) (A [B] C); A < C => D ==> 60 62 65
    S -> grow(1) (A [r B] r r C); A > C => D; A < B => D ==> 65 65 64
    S -> grow(1) (A [B] r C); A > B => D; B > C => D ==> 60 62 64
    S -> grow(1) (A (B & r C) C); A < C => D ==> 60 62 65 65
    S -> grow(1) (A 5 + - {transpose(1) B}); A < B => C ==> 60 67 65
    S -> grow(1) (B A A); B < A => C; A => D @1000 ==> 62 64 65
    S -> grow(1) (B A); B < A if 1 > 2 => C; A => D ==> 62 65
    S -> G (B A); G -> grow(1); B < A => C ==> 62 64
    S -> grow(1) (A grow(1) (B A A)); B < A => B; B => A ==> 60 60 60 62
""")
def test_growth(text, expected):
    assert pitches(text + LETTERS) == numbers(expected)


@pytest.mark.parametrize("seed", range(5))
def test_a_string_grown_whole_is_the_one_that_grows_as_it_plays(seed):
    text = "S -> grow(5) A\nA => A [B] (A | C) | + B A\nB if random(0, 1) = 1 => A C" + LETTERS
    with_context = text + "\nD < B => B"
    assert score(with_context, seed=seed) == score(text, seed=seed)


def changes(text):
    _, found = derive(derivation(text), 8)
    return [(Fraction(each.start, BEAT), *each[1:]) for each in found]


def test_changes_take_no_time_and_go_to_their_voice():
    assert changes("voice a\nvoice b\nS -> 1 voice(b) (cc(74, 900) bend(-0.5))*2 1 tempo(90)") == [
        (1, 1, "cc", 127, 74),
        (1, 1, "bend", Fraction(-1, 2), 0),
        (2, 0, "tempo", 90, 0),
    ]


@pytest.mark.parametrize("operator", ["same", "invert", "revoice(1)", "tie", "thin(1)", "fit(2)"])
def test_changes_keep_their_written_order(operator):
    found = changes(f"S -> {operator} repeat(2) (cc(1, 1) N cc(1, 2) cc(1, 3))\nN -> 1 | 2")
    assert [(each[0], each[3]) for each in found] == [
        (0, 1),
        (1, 2),
        (1, 3),
        (1, 1),
        (2, 2),
        (2, 3),
    ]


def test_under_rhythm_a_change_goes_with_the_next_note():
    found = changes("S -> $r = (r 1*2) rhythm($r) (cc(1, 1) 1 cc(1, 2) r 1 cc(1, 3))")
    assert [(each[0], each[3]) for each in found] == [(1, 1), (4, 2), (6, 3)]


def test_a_trace_tells_the_way_to_a_note():
    text = "S -> $t = A(2) V $t\nA(n) -> 1 @0 | 5\nV -> transpose(1)"
    ((*_, trace, _),), _ = derive(derivation(text, trace=True), 1)
    assert (trace.rule, text[trace.site.at]) == ("A", "5")
    assert [(step.cause.name, step.cause.number, step.arguments) for step in trace.steps()] == [
        ("S", 1, ()),
        ("V", 1, ()),
        ("transpose", 0, (1,)),
        ("$t", 0, ()),
        ("$t", 0, ()),
        ("A", 2, (2,)),
    ]
