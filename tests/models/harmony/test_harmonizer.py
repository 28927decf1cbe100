from fractions import Fraction
from itertools import accumulate, pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from perform.models.analysis.melody import melody_of
from perform.models.harmony.chorale import HIGHEST, LOWEST
from perform.models.harmony.four_parts import in_four_parts
from perform.models.harmony.pulses import top_line
from perform.music.key import C_MAJOR, SCALES, key_of
from perform.music.notes import Figure, FigureNote, Meter
from perform.music.pitch import read_note
from tests.harmony_rig import chords, crossings, few_works, parallels, small_harmonizer

HALF, THIRD = Fraction(1, 2), Fraction(1, 3)
COMMON_TIME = Meter()
TUNE = [64, 64, 65, 67, 67, 65, 64, 62, 60, 60, 62, 64, 62, 60]


def key_named(tonic, scale):
    return key_of(read_note(tonic), SCALES[scale])


def figure(pitches, lengths=(1,)):
    """`None` is a rest, and the lengths go round."""
    lengths = [lengths[index % len(lengths)] for index in range(len(pitches))]
    notes = zip(accumulate(lengths, initial=0), lengths, pitches, strict=False)
    return Figure(
        tuple(FigureNote(*note, 80) for note in notes if note[2] is not None), sum(lengths)
    )


def four_parts(melody, key=C_MAJOR, meter=COMMON_TIME, seed=0, **more):
    return [melody.notes, *small_harmonizer().harmonize(seed, melody, key, meter, **more)]


def over_bass(chord):
    return {(pitch - chord[-1]) % 12 for pitch in chord}


def is_plain_triad(chord):
    return over_bass(chord) in ({0, 4, 7}, {0, 3, 7}, {0, 4}, {0, 3})


def test_a_chorale_tune_is_set_by_the_rules():
    melody = melody_of(few_works()[1])
    parts = in_four_parts(small_harmonizer(), 0, melody)
    assert [note[:4] for note in parts[0]] == [note[:4] for note in melody.notes]
    assert parallels(parts) == crossings(parts) == 0
    for part, lowest, highest in zip(parts, LOWEST, HIGHEST, strict=True):
        assert all(lowest <= note.pitch <= highest for note in part)
        assert len({note.pitch for note in part}) >= 4
    for fermata in melody.fermatas:
        held = chords(parts, [fermata.beat, fermata.beat + fermata.length - HALF / 2])
        assert held[0] == held[1] and is_plain_triad(held[0])


def test_the_marker_finds_faults():
    upper, fifths, contrary = figure([67, 69]), figure([60, 62]), figure([60, 50])
    assert parallels([upper.notes, fifths.notes]) == 1
    assert parallels([upper.notes, contrary.notes]) == 0
    assert crossings([fifths.notes, upper.notes]) == 2


def test_the_seed_decides():
    settings = [four_parts(figure(TUNE), seed=seed) for seed in (1, 1, -2, 2**70)]
    assert settings[0] == settings[1] and settings[0] not in settings[2:]


@pytest.mark.parametrize("scale", ["major", "minor", "dorian", "phrygian", "lydian", "mixolydian"])
def test_a_tune_ends_on_its_own_tonic_chord(scale):
    key = key_named("eb", scale)
    parts = four_parts(figure([key.midi[step] for step in (0, 2, 4, 5, 4, 3, 1, 0)]), key)
    ending = chords(parts)[-1]
    assert ending[-1] % 12 == 3 and over_bass(ending) - {7} == {0, key.scale[2]}
    if scale not in ("major", "minor"):
        assert {note.pitch % 12 for part in parts for note in part} <= key.pitch_classes


def test_a_tune_that_leaves_its_key_is_followed():
    parts = four_parts(figure([pitch + 6 for pitch in TUNE]))
    assert chords(parts)[-1][-1] % 12 == 6


@pytest.mark.parametrize(
    ("meter", "in_bar", "lengths", "moves_at"),
    [
        (Meter(6, 8), 0, [HALF], {0, 1, 3 * HALF, 5 * HALF}),
        (Meter(6, 8), 5 * HALF, [HALF, 1], {0, 1, 3 * HALF, 5 * HALF}),
        (Meter(3, 4), 0, [THIRD], {beat + third for beat in range(3) for third in (0, 2 * THIRD)}),
        (Meter(2, 4), 0, [Fraction(1, 5)], {0, 1}),
        (Meter(4, 4), 0, [4], {0, 2}),
    ],
)
def test_the_voices_move_with_the_melodys_pulse(meter, in_bar, lengths, moves_at):
    parts = four_parts(figure(TUNE, lengths), meter=meter, in_bar=in_bar)
    bar = Fraction(4 * meter.top, meter.bottom)
    assert {(note.beat + in_bar) % bar for part in parts[1:] for note in part} <= moves_at


def test_the_voices_rest_with_the_melody_but_sing_through_a_staccato():
    parts = four_parts(figure([60, None, 62, None, 64, None, None, None, 60], [HALF]))
    sounding = [None not in chord[1:] for chord in chords(parts, [HALF * n for n in range(9)])]
    assert sounding == [True] * 5 + [False] * 3 + [True]


@pytest.mark.parametrize("octaves", [-1, 3])
def test_the_voices_stay_under_a_low_or_high_melody(octaves):
    parts = four_parts(figure([pitch + 12 * octaves for pitch in TUNE]))
    assert crossings(parts) == 0
    assert all(28 <= note.pitch <= HIGHEST[1] for part in parts[1:] for note in part)


def test_one_deep_note_does_not_put_the_voices_over_the_rest():
    assert crossings(four_parts(figure([*TUNE[:5], 0, *TUNE[5:]]))) <= 2


def test_an_endless_note_or_rest_costs_no_more_than_a_short_one():
    parts = four_parts(figure([60, None, 62, 60], [10**9, 10**9, 1, 1]))
    assert all(
        len(part) < 20 and part[-1].beat + part[-1].length == 2 * 10**9 + 2 for part in parts
    )


def test_nothing_is_set_under_nothing():
    assert four_parts(Figure((FigureNote(0, 1, 36, 80, is_drum=True),), 4))[1:] == [(), (), ()]


TIMES = st.sampled_from([Fraction(1, 64), HALF / 2, THIRD, HALF, Fraction(37, 40), 1, 3 * HALF, 9])


@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(
    st.lists(st.tuples(TIMES | st.just(0), TIMES, st.integers(45, 127)), min_size=1, max_size=7),
    st.sampled_from([(4, 4), (3, 4), (6, 8), (7, 8), (1, 16), (3, 2), (12, 8)]),
    st.sampled_from(list(SCALES)),
    TIMES,
    TIMES,
)
def test_any_figure_gets_three_lines_under_all_of_it(steps, meter, scale, in_bar, tail):
    onsets = list(accumulate(gap for gap, _, _ in steps))
    notes = tuple(FigureNote(at, *step[1:], 80) for at, step in zip(onsets, steps, strict=True))
    melody = Figure(notes, onsets[-1] + tail)
    _, *parts = four_parts(melody, key_named("f#", scale), Meter(*meter), in_bar=in_bar, breadth=4)
    line = top_line(melody)
    for part in parts:
        assert part[0].beat == line[0].beat and all(note.length > 0 for note in part)
        assert all(note.beat + note.length <= later.beat for note, later in pairwise(part))
        assert part[-1].beat + part[-1].length == line[-1].beat + line[-1].length <= melody.beats
    assert all(None not in chord for chord in chords(parts, [note.beat for note in line]))
    assert crossings([line, *parts]) == 0
