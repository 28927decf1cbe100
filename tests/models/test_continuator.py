from collections import Counter
from fractions import Fraction
from itertools import groupby, pairwise
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from perform.errors import PerformError
from perform.models.continuator.continuator import Continuator, Manner
from perform.music.harmony import HarmonySpan, with_likely_root
from perform.music.notes import Meter, Phrase, PlayedNote
from tests.playing import longest_copy, phrase, pitches

TUNE = [60, 64, 67, 72, 71, 69, 67, 65, 64, 62, 65, 69, 67, 64, 62, 60]
TRIADS = [(60, 64, 67), (60, 65, 69), (59, 62, 67), (60, 64, 67), (57, 60, 64), (59, 62, 67)]
SEEDS = range(20)


def taught(*phrases, **manner):
    continuator = Continuator(Manner(**manner))
    for each in phrases:
        continuator.learn(each)
    return continuator


def test_with_nothing_learned_it_is_silent():
    continuator = taught(Phrase(()))
    assert continuator.answer(1).notes == continuator.answer_on_beats(1, 4, 120).notes == ()
    assert not continuator.forget_last()


def test_one_short_phrase_gets_varied_answers_that_end_as_it_did():
    short = [60, 62, 64, 67, 64, 62]
    answers = {tuple(pitches(taught(phrase(short)).answer(seed))) for seed in SEEDS}
    assert len(answers) >= 5
    for answer in answers:
        assert (len(answer), answer[-1]) == (6, 62)
        assert set(answer) <= set(short)
        assert longest_copy(answer, short) <= 4


def test_a_seed_gives_the_same_answer():
    assert taught(phrase(TUNE)).answer(3, 50) == taught(phrase(TUNE)).answer(3, 50)


@pytest.mark.parametrize("shift", [0, 2, 5, -3, 6, 12])
def test_it_carries_on_from_a_known_opening_in_any_transposition(shift):
    continuator = taught(phrase(TUNE), phrase([pitch + shift for pitch in TUNE[:6]]))
    assert {pitches(continuator.answer(seed))[0] for seed in SEEDS} == {TUNE[6] + shift}


def test_a_large_memory_is_searched_whole_for_the_opening():
    random = Random(1)
    others = [phrase(random.choices(range(40, 52), k=30)) for _ in range(100)]
    continuator = taught(phrase(TUNE), *others, phrase(TUNE[:6]), recall=128)
    assert {pitches(continuator.answer(seed))[0] for seed in SEEDS} == {TUNE[6]}


def test_chords_come_back_with_their_spread_and_dynamics():
    played = [
        PlayedNote(index * 0.5 + voice * 0.0125, 0.4, pitch, 50 + 10 * voice)
        for index, chord in enumerate(TRIADS)
        for voice, pitch in enumerate(chord)
    ]
    notes = taught(Phrase(tuple(played))).answer(1, 30).notes
    for chord in zip(notes[::3], notes[1::3], notes[2::3], strict=True):
        assert tuple(note.pitch for note in chord) in TRIADS
        assert [note.velocity for note in chord] == [50, 60, 70]
        assert chord[2].start - chord[0].start == pytest.approx(0.025)


def test_what_cannot_hold_is_given_up_and_named():
    thinned = taught(phrase(TRIADS)).answer(1, 10)
    assert (len(thinned.notes), thinned.relaxed) == (10, ("whole chords",))
    assert taught(phrase([60] * 8)).answer(1, 12).relaxed == ("copy limit",)
    known = taught(phrase(TUNE), phrase(TUNE[:6]))
    assert known.answer(1, 1).relaxed == ("carry on",)


@pytest.mark.parametrize("limit", [4, 8])
def test_the_copy_limit_holds_across_stretches(limit):
    source = Random(2).choices([60, 62, 64, 65, 67, 69, 71, 72], k=120)
    answer = taught(phrase(source), copy_limit=limit, daring=0).answer(1, 300)
    assert longest_copy(pitches(answer), source) == limit


def test_daring_makes_new_pairs():
    def new_pairs(daring):
        played = pitches(taught(phrase(TUNE * 4), daring=daring).answer(1, 400))
        return sum(bytes(played[i : i + 2]) not in bytes(TUNE * 2) for i in range(399))

    assert new_pairs(1) > 2 * new_pairs(0)


def test_length_follows_the_phrase():
    assert [len(taught(phrase(TUNE), length=k).answer(1).notes) for k in (0.5, 2)] == [8, 32]


def test_old_phrases_fade_but_a_style_does_not():
    def old_notes(half_life, lasting):
        continuator = Continuator(Manner(half_life=half_life, daring=1))
        continuator.learn(phrase([pitch - 24 for pitch in TUNE]), lasting=lasting)
        for _ in range(6):
            continuator.learn(phrase(TUNE))
        return sum(pitch < 60 for pitch in pitches(continuator.answer(1, 1000)))

    assert 4 * old_notes(0.5, False) < min(old_notes(None, False), old_notes(0.5, True))


def test_forgetting_leaves_no_trace():
    continuator = taught(phrase(TUNE), phrase([30, 31, 33, 37]))
    assert continuator.forget_last()
    assert continuator.answer(1, 60) == taught(phrase(TUNE)).answer(1, 60)


def test_forgetting_all_keeps_only_the_styles():
    continuator, styles = Continuator(), Continuator()
    for style in (TUNE, TUNE[::-1]):
        styles.learn(phrase(style), lasting=True)
        continuator.learn(phrase(style), lasting=True)
        continuator.learn(phrase([30, 31, 33, 37]))
    assert continuator.forget_all()
    assert not continuator.forget_all()
    assert continuator.answer(1, 60) == styles.answer(1, 60)


def test_a_reply_to_chords_does_not_drop_into_an_earlier_tune():
    continuator = taught(phrase(TUNE * 3), phrase(TRIADS * 2), daring=1)
    sizes = Counter(
        len(list(chord))
        for seed in range(10)
        for _, chord in groupby(continuator.answer(seed, 36).notes, lambda note: note.start)
    )
    assert sizes[1] <= sizes[3] / 20


def test_drums_are_kept_apart_and_never_transposed():
    continuator = taught(phrase(TUNE), phrase([36, 42, 38, 42, 36, 36, 38], channel=10))
    notes = continuator.answer(1, 40, key=frozenset({0, 4, 7})).notes
    assert {(note.pitch, note.channel) for note in notes} == {(36, 10), (38, 10), (42, 10)}


def test_on_beats_a_score_keeps_its_note_values_and_playing_its_speed():
    def usual_gap(tempo):
        notes = taught(phrase(TUNE)._replace(tempo=tempo)).answer_on_beats(1, 32, 60).notes
        beats = [beat for beat, _ in groupby(note.beat for note in notes)]
        return Counter(b - a for a, b in pairwise(beats)).most_common()[0][0]

    assert (usual_gap(120), usual_gap(None)) == (Fraction(1, 2), Fraction(1, 4))


def test_a_control_out_of_range_is_refused():
    with pytest.raises(PerformError, match="daring must be from 0 to 1, not 2"):
        Manner(daring=2)


@st.composite
def playing(draw):
    strokes = st.tuples(st.sampled_from([0, 0.01, 0.04, 0.167, 0.3, 7]), st.integers(0, 127))
    notes, time = [], 0.0
    for gap, pitch in draw(st.lists(strokes, min_size=1, max_size=20)):
        time += gap
        notes.append(PlayedNote(time, draw(st.sampled_from([0.01, 0.3, 9])), pitch, 80))
    return Phrase(tuple(notes))


TONES = st.frozensets(st.integers(0, 11), min_size=1)


@settings(max_examples=100, deadline=None, derandomize=True)
@given(
    st.lists(playing(), min_size=1, max_size=3),
    st.integers(1, 90),
    st.fractions(Fraction(1, 7), 26, max_denominator=7),
    TONES,
    TONES,
    st.sampled_from([Meter(), Meter(3, 4), Meter(6, 8), Meter(7, 8), Meter(1, 32), Meter(31, 2)]),
)
def test_the_length_always_holds_and_in_free_time_the_key(phrases, count, beats, key, chord, meter):
    continuator = taught(*phrases)
    free = continuator.answer(1, count, key=key)
    assert len(free.notes) == count
    assert all(0 <= pitch < 128 and pitch % 12 in key for pitch in pitches(free))

    harmony = [HarmonySpan(2, None, with_likely_root(chord))]
    notes = continuator.answer_on_beats(1, beats, 120, harmony=harmony, meter=meter).notes
    assert notes
    for note in notes:
        assert 0 <= note.beat < note.beat + note.length <= beats
        assert note.beat.denominator <= 4
        assert 0 <= note.pitch < 128
