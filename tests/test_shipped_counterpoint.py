"""The shipped canon, round, fugue and chorale, marked as exercises in counterpoint."""

from collections import defaultdict
from fractions import Fraction
from itertools import combinations, pairwise

import pytest

from tests.harmony_rig import chords, crossings, parallels
from tests.repertoire import LONG_ENOUGH_TO_DRIFT, part, parts, performances, pitches, rendering

DISSONANCES = {1, 2, 6, 10, 11}


def long_performance(name):
    return parts(name, rendering(name, 3, LONG_ENOUGH_TO_DRIFT).notes)


def sounding(chord):
    return sorted(pitch for pitch in chord if pitch is not None)


def test_the_canon_is_strict():
    for notes in performances("canon"):
        lead = [(n.beat + 12, n.length, n.pitch - 12) for n in part(notes, "lead")]
        follower = [note[:3] for note in part(notes, "follower")]
        assert follower == [note for note in lead if note[0] <= notes[-1].beat]


def test_the_canon_sounds_one_triad_on_every_strong_beat():
    triads = [
        {root, (root + third) % 12, (root + 7) % 12} for root in range(12) for third in (3, 4)
    ]
    pulse = Fraction(3, 2)
    for notes in performances("canon"):
        sounding = defaultdict(set)
        for note in notes:
            for count in range(-(-note.beat // pulse), -(-(note.beat + note.length) // pulse)):
                sounding[count].add(note.pitch % 12)
        assert all(any(tones <= triad for triad in triads) for tones in sounding.values())


@pytest.mark.parametrize("name", ["round", "fugue", "chorale"])
def test_it_has_no_parallel_fifths_or_octaves_and_no_mud(name):
    voices = long_performance(name)
    assert parallels(voices) == 0
    close = [
        low for c in chords(voices) for low, high in pairwise(sounding(c)) if 0 < high - low < 5
    ]
    assert min(close) >= 48


@pytest.mark.parametrize("name", ["fugue", "chorale"])
def test_its_voices_never_cross(name):
    assert crossings(long_performance(name)) == 0


@pytest.mark.parametrize(("name", "bar"), [("round", 3), ("fugue", 4), ("chorale", 4)])
def test_its_downbeats_are_consonant(name, bar):
    for chord in chords(long_performance(name), range(0, bar * LONG_ENOUGH_TO_DRIFT, bar)):
        assert (
            not {(high - low) % 12 for low, high in combinations(sounding(chord), 2)} & DISSONANCES
        )


def test_the_round_is_strict():
    first, *others = long_performance("round")
    for place, singer in enumerate(others, 1):
        echo = [(note.beat + 12 * place, note.length, note.pitch) for note in first]
        assert [note[:3] for note in singer] == echo[: len(singer)]
        assert len(singer) > 300


def test_the_fugue_has_a_tonal_answer():
    for notes in performances("fugue"):
        subject = pitches(part(notes, "alto"), 0, 8.5)
        answer = pitches(part(notes, "soprano"), 8, 16.5)
        # The dominant is answered by the tonic, a fourth up, and all the rest a fifth up.
        assert subject[0] % 12 == 9
        assert [b - a for a, b in zip(subject, answer, strict=True)] == [5] + [7] * len(subject[1:])


def test_the_fugue_has_a_stretto_at_one_bar():
    soprano, alto, bass = parts("fugue", rendering("fugue", 1, entries=0, episodes=1).notes)
    subject = pitches(alto, 0, 8.5)
    for voice, start, move in (bass, 32, -12), (alto, 36, 0), (soprano, 40, 12):
        assert pitches(voice, start + 0.5, start + 8.5) == [pitch + move for pitch in subject]


def test_the_chorale_keeps_to_four_human_voices_in_good_spacing():
    voices = long_performance("chorale")
    for voice, (low, high) in zip(voices, [(60, 79), (55, 74), (48, 67), (40, 60)], strict=True):
        assert all(low <= note.pitch <= high for note in voice)
    for soprano, alto, tenor, _ in chords(voices):
        assert max(soprano - alto, alto - tenor) <= 12
