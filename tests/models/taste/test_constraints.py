import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from perform.models.taste.constraints import NAMES, violations
from perform.models.taste.shape import neighbours, shape_of
from perform.music.key import C_MAJOR, SCALES, key_of
from perform.music.pitch import read_note
from tests.models.taste.tunes import CASES


def faults(pitches, key=C_MAJOR):
    return dict(zip(NAMES, violations(shape_of(pitches, key)), strict=True))


@pytest.mark.parametrize("case", CASES["melodies"], ids=lambda case: case["name"])
def test_the_reference_vectors(case):
    expected = list(zip(CASES["constraints"], case["violations"], strict=True))
    assert list(faults(case["midi"]).items()) == expected
    in_e = key_of(read_note("e"), SCALES["major"])
    assert list(faults([pitch + 4 for pitch in case["midi"]], in_e).items()) == expected


@pytest.mark.parametrize(
    ("name", "kept", "violated"),
    [
        ("LEAP", [60, 66], [60, 67]),
        ("WIDE-RANGE", [60, 72], [60, 73]),
        ("NARROW-RANGE", [60, 67], [60, 66]),
        ("CADENCE", [55, 72], [60, 60]),
        ("PEAK-EARLY", [60, 62, 64, 64], [60, 64, 64, 62]),
        ("ARC-SHAPE", [67, 60, 62, 60], [67, 60, 62, 64]),
        ("DIR-CHANGE", [60, 62, 60, 62, 62, 60], [60, 62, 60, 62, 60, 60]),
        ("MONOTONIC", [*range(60, 78), 76, 75, 74], [*range(60, 79), 77, 76]),
    ],
)
def test_each_side_of_a_threshold(name, kept, violated):
    assert (faults(kept)[name], faults(violated)[name]) == (0, 1)


def test_a_chromatic_scale_has_no_tonic_and_no_wrong_note():
    found = faults([60, 61, 66], key_of(C_MAJOR.tonic, SCALES["chromatic"]))
    assert found["CADENCE"] == found["END-ON-TONIC"] == found["NON-SCALE"] == 0


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.lists(st.integers(58, 64) | st.sampled_from([0, 48, 75, 127]), min_size=1, max_size=9),
    st.integers(1, 6),
)
def test_neighbours_are_shaped_as_if_counted_afresh(pitches, reach):
    found = neighbours(pitches, C_MAJOR, reach)
    assert [shape._replace(original=shape.pitches, moved=None) for shape in found] == [
        shape_of([*pitches[:index], new, *pitches[index + 1 :]], C_MAJOR)
        for index, old in enumerate(pitches)
        for new in range(128)
        if 0 < abs(new - old) <= reach
    ]
