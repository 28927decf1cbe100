"""What holds for every grammar."""

from fractions import Fraction

from hypothesis import assume, given

from tests.composing import notes, sounds
from tests.derive import reference
from tests.derive.generated import Composer, quick, randoms


def variations(random, *pieces, **options):
    """The sounds of each piece, with one made-up item as its X."""
    composer = Composer(random, by_chance=True)
    composer.rules.append(f"X -> {composer.item(3)}")
    text = composer.grammar("PIECE")
    return [sounds(text.replace("PIECE", piece), **options) for piece in pieces]


@quick(1200)
@given(randoms)
def test_the_engine_agrees_with_the_reference(random):
    composer = Composer(random)
    text = composer.grammar(composer.item(4))
    try:
        expected = reference.play(text)
    except reference.UnsupportedError:
        assume(False)
    assert sounds(text) == expected, text


@quick(80)
@given(randoms)
def test_mirroring_twice_changes_nothing(random):
    plain, twice, about = variations(
        random, "1 X", "invert invert (1 X)", "invert(3) invert(3) (1 X)"
    )
    assert plain == twice == about


@quick(80)
@given(randoms)
def test_reversing_twice_changes_nothing(random):
    plain, twice = variations(random, "X", "reverse reverse X")
    assert plain == twice


@quick(80)
@given(randoms)
def test_transpositions_add_up(random):
    stacked, summed = variations(random, "transpose(4) transpose(-1) X", "transpose(3) X")
    assert stacked == summed


@quick(80)
@given(randoms)
def test_truncate_is_the_opening_cut_there(random):
    end = Fraction(random.randint(1, 20), 3)
    whole, cut = variations(random, "repeat(3) X", f"truncate({end}) repeat(3) X")
    assert cut == sorted(
        (at, min(length, end - at), *rest) for at, length, *rest in whole if at < end
    )


@quick(80)
@given(randoms)
def test_more_bars_only_add_notes(random):
    composer = Composer(random, by_chance=True)
    text = composer.grammar(f"loop ({composer.item(3)} r)")
    longer = sounds(text, bars=5)
    opening = [(at, min(length, 8 - at), *rest) for at, length, *rest in longer if at < 8]
    assert sounds(text, bars=2) == sorted(opening)


@quick(60)
@given(randoms)
def test_another_voice_changes_nothing(random):
    composer = Composer(random, by_chance=True)
    composer.rules.append("N -> 1 | 2 | 3 | 4")
    composer.rules.append(f"X -> N {composer.item(2)} N")
    kept, other = "voice(kept) loop (X (5 | 6))", f"voice(a) loop (X {composer.item(2)} (1 | 2))"
    text = "voice kept channel=9\n" + composer.grammar("PIECE")
    played = [
        [note for note in notes(text.replace("PIECE", piece), bars=3) if note.voice == "kept"]
        for piece in (kept, f"{other} & {kept}", f"[voice(b) (X X)] {kept} & {other}")
    ]
    assert played[0] == played[1] == played[2] != []
