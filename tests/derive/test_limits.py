"""Runaways are caught, and honest pieces are not."""

import pytest

import perform
from perform.derive.runtime import scheduler
from tests.composing import notes, refusal

RUNAWAYS = {
    "1 [Bad] Bad": "500 lines",
    "1 (Bad & Bad)": "500 lines",
    "(Bad & Bad) @9 | 1 @0.001": "500 lines",
    "1 diminish Bad": "(in rule Bad)",
    "1 reverse Bad": "(in rule Bad)",
    "1 tie Bad": "deep",
    "Bad Bad @9 | nothing @0.001": "(in rule Bad)",
    "1 skip(1) Bad": "stacked",
    "loop 1/1000000": "steps within one beat",
    "repeat(1000000000) (" + "+ " * 5000 + ")": "steps within one beat",
    "loop (" + " | ".join(["1/1000000"] * 2000) + ")": "steps within one beat",
    "1 arpeggio(1/2) (Bad/2 & 3)": "all the lines together",
    'arpeggio(1/50000) loop "C"': "steps within one beat",
    'arpeggio(1/1000000) "C"': "an arpeggio has at most",
    "A(2)\nA(n) -> 1/100 A(n * n)": "4,096 bits (in rule A)",
    "A(1)\nA(n) -> degree(1/(4 - n)) A(n + 1)": "division by zero (in rule A)",
    "A(1)\nA(n) -> transpose(n) 1 A(n * 1000)": "cannot move by more than",
    "V 1\nV -> V V @99 | invert @0.001": "(in rule V)",
    "$m = 1 E\nE -> $m = ($m & $m) $m/8 E": "(in rule E)",
    "$r = 1 rhythm($r) loop cc(1, 1)": "(in rule Bad)",
    "grow(1000000000) A\nA => A": "(in rule A)",
    "reverse loop 1": "drawn whole",
    "$x = loop r 1": "drawn whole",
    "1 reverse (Bad & Bad)": "drawn whole",
    "grow(60) (A A)\nA < A => A A": "grow it less (in rule Bad)",
    "skip(1000000000) loop 1": "skip has not reached",
}


@pytest.fixture
def smaller_budgets(monkeypatch):
    """The same runaways, caught five times sooner."""
    for name in ("STEPS_A_BEAT", "STEPS_OF_ALL_LINES", "STEPS_DRAWN_WHOLE"):
        monkeypatch.setattr(scheduler, name, getattr(scheduler, name) // 5)


@pytest.mark.usefixtures("smaller_budgets")
@pytest.mark.parametrize("bars", [None, 64])
@pytest.mark.parametrize(("bad", "said"), RUNAWAYS.items(), ids=[each[:40] for each in RUNAWAYS])
def test_a_runaway_is_a_located_error(bad, said, bars):
    error = refusal(f"S -> 1 Bad\nBad -> {bad}", bars=bars)
    assert said in error.message or (bars is None and "too many for one file" in error.message)
    assert error.line > 1 or "S comes to" in error.message


def test_recursion_that_piles_up_is_an_error_unless_the_bars_end_first():
    assert "deep, with no end in sight (in rule S)" in refusal("S -> 1 S S").message
    assert len(notes("S -> 1 S S", bars=2)) == 8


@pytest.mark.parametrize(
    "text", ["S -> 1*99999999999", "S -> r*99999999999", "S -> grow(60) A\nA => A A\nA -> 1"]
)
def test_what_no_file_could_hold_is_a_located_error(text):
    assert "take its opening with --bars" in refusal(text).message


HONEST = {
    "recursion": ("A(5000)\nA(n) if n > 0 -> 1 {transpose(1) invert A(n - 1)} 2", 10_000),
    "recursion on the left": ("A(5000)\nA(n) if n > 0 -> A(n - 1) 2", 5_000),
    "recursion through &": ("A(5000)\nA(n) if n > 0 -> 1 (A(n - 1) & 3) 2", 15_000),
    "branches": ("repeat(5000) ([N N N] r)\nN -> 1 | 2", 15_000),
    "a wide chord": (" & ".join(["N N"] * 600) + "\nN -> 1 | 2", 1_200),
    "stacked operators": ("transpose(1) reverse " * 2000 + "1", 1),
    "a long item drawn whole": ("reverse repeat(100000) N\nN -> 1/4 | 2/4", 100_000),
    "a long string": ("grow(19) (A A)\nA => A B\nA < B => A\nB => A\nA -> 1\nB -> 2", 21_892),
    "many rules": (
        "R0\n" + "".join(f"R{n} -> (1 | 2) R{n + 1} 3\n" for n in range(2000)) + "R2000 -> 1",
        4_001,
    ),
    "an end by chance": ("repeat(400) 1 A\nA if random(0, 0) > 0 -> 1 A", 400),
    "an end by an operator rule": ("T loop 1 repeat(400) 1\nT -> truncate(3)", 403),
    "an end by growth": ("G A repeat(400) 1\nG -> grow(1)\nA -> 1 A\nA => 2", 401),
    "an end by a stretch": ("A*(random(0, 0)) fit(0) A repeat(400) 1\nA -> 1 A", 400),
}


@pytest.mark.parametrize(("piece", "count"), HONEST.values(), ids=HONEST)
def test_an_honest_piece_is_never_cut(piece, count):
    rendering = perform.render(perform.parse(f"S -> {piece}"), seed=1)
    assert (len(rendering.notes), rendering.remarks) == (count, [])


@pytest.mark.parametrize(
    "piece", ["loop 1", "1 S", "A(1)\nA(n) -> 1 A(n + 1)", "V 1\nV -> loop", "1 S | 2 @0"]
)
def test_an_endless_piece_stops_at_64_bars_and_says_so(piece):
    rendering = perform.render(perform.parse(f"meter 3/4\nS -> {piece}"), seed=1)
    assert len(rendering.notes) == 192
    assert "stops at 64 bars" in rendering.remarks[0]


def test_an_endless_tie_is_struck_again_at_its_limit():
    assert [note.length for note in notes("S -> tie repeat(5000) 1/4")] == [1024, 226]
