"""Answers on the beat: they follow the chords, take up the call, breathe and land."""

import pickle
from itertools import pairwise
from statistics import mean

import pytest

from perform.models.continuator.continuator import Continuator, Manner
from perform.music.harmony import HarmonySpan, Placement, with_likely_root
from perform.music.key import C_MAJOR, SCALES, key_of
from perform.music.notes import Meter, Phrase, PlayedNote
from perform.music.pitch import read_note
from tests.playing import longest_copy, phrase, pitches

E_MAJOR = key_of(read_note("E"), SCALES["major"])
C, F, G7 = {0, 4, 7}, {5, 9, 0}, {7, 11, 2, 5}
BEATS = [0, 0.5, 1, 2, 3, 4, 4.5, 5, 6, 8, 8.5, 9, 10, 10.5, 11, 12]
TUNE = [60, 62, 64, 67, 64, 69, 67, 65, 72, 71, 69, 67, 65, 64, 62, 60]
WALTZ_BEATS = (0, 2, 3, 5, 6, 7, 8, 9)
WALTZ_CHORDS = [G7, {0, 3, 7}, {5, 9, 0, 3}, F]
SEEDS = range(10)


def chart(chords, key=C_MAJOR, bar=4):
    return tuple(
        HarmonySpan(bar * index, key, with_likely_root(frozenset(tones)))
        for index, tones in enumerate(chords)
    )


def called(**manner):
    notes = [PlayedNote(b / 2, 0.24, pitch, 80) for b, pitch in zip(BEATS, TUNE, strict=True)]
    continuator = Continuator(Manner(**manner))
    continuator.learn(
        Phrase(tuple(notes)), placement=Placement(tuple(BEATS), 120, chart([C, F, G7, C]))
    )
    return continuator


@pytest.mark.parametrize("meter", [Meter(4, 4), Meter(3, 4)])
def test_an_answer_follows_the_chords_breathes_and_lands(meter):
    bar, chords = meter.top, [F, C, G7, C]
    on_beats, rests, peaks = [], [], []
    for seed in SEEDS:
        harmony = chart(chords, bar=bar)
        notes = called().answer_on_beats(seed, 4 * bar, 120, harmony=harmony, meter=meter).notes
        on_beats += [n.pitch % 12 in chords[n.beat // bar] for n in notes if n.beat % 1 == 0]
        rests.append(max(b.beat - a.beat - a.length for a, b in pairwise(notes)) >= 1)
        peaks.append(max(note.pitch for note in notes) > max(notes[0].pitch, notes[-1].pitch))
        last = notes[-1]
        assert last.pitch % 12 in C
        assert last.beat >= 3 * bar
        assert last.beat % 1 == 0
        assert last.beat + last.length <= 4 * bar - 0.25
    assert mean(on_beats) > 0.75
    assert mean(rests) > 0.5
    assert mean(peaks) > 0.5


def test_the_opening_of_the_call_is_taken_up_in_a_new_key():
    harmony = chart([{4, 8, 11}, {9, 1, 4}, {11, 3, 6}, {4, 8, 11}], E_MAJOR)
    answers = [called().answer_on_beats(seed, 16, 120, harmony=harmony) for seed in SEEDS]
    assert mean(p % 12 in E_MAJOR.pitch_classes for a in answers for p in pitches(a)) > 0.9
    assert mean([note.beat for note in a.notes[:4]] == BEATS[:4] for a in answers) > 0.6
    assert len({answer.notes for answer in answers}) > 7


def test_develop_sets_how_much_is_quoted():
    def quoted(develop):
        continuator, harmony = called(develop=develop), chart([C, F, G7, C])
        answers = (continuator.answer_on_beats(seed, 16, 120, harmony=harmony) for seed in SEEDS)
        return mean(longest_copy(pitches(answer), TUNE) for answer in answers)

    assert quoted(0) > 2 * quoted(1)


def test_chords_are_answered_with_chords_that_are_voiced_to_the_harmony():
    continuator = Continuator()
    continuator.learn(phrase([(48, 55, 64), (48, 55, 65), (48, 55, 67), (50, 57, 69)] * 2, 0.5))
    notes = continuator.answer_on_beats(1, 8, 120, harmony=chart([F])).notes
    for beat in {note.beat for note in notes}:
        *lower, _ = sorted(note.pitch for note in notes if note.beat == beat)
        assert lower
        assert {pitch % 12 for pitch in lower} <= F


def test_drums_keep_their_sounds_and_their_places_in_the_beat():
    groove = phrase([(36, 42), 42, (38, 42), 46] * 4, channel=10)
    continuator = Continuator()
    beats = tuple(2 * note.start for note in groove.notes)
    continuator.learn(groove, placement=Placement(beats, 120, chart([C])))
    notes = continuator.answer_on_beats(1, 16, 120, harmony=chart([F, G7])).notes
    assert all(note.is_drum for note in notes)
    assert {(n.pitch, n.beat % 1) for n in notes} == {
        (36, 0),
        (38, 0),
        (42, 0),
        (42, 0.5),
        (46, 0.5),
    }
    assert notes[-1].beat >= 15


def test_a_straight_note_has_a_length_that_swing_will_move():
    notes = called().answer_on_beats(1, 16, 120).notes
    assert all(note.length.denominator % 3 for note in notes)


def test_harmony_crosses_a_pipe_with_its_root_and_key():
    (span,) = pickle.loads(pickle.dumps(chart([G7], E_MAJOR)))
    assert span.key is E_MAJOR
    assert span.chord == (7, G7)


def waltz_answers(develop=0.5):
    """Answers to eight notes in B flat, whose plainest sequence holds E flat over G7."""
    tune = (74, 75, 77, 70, 72, 74, 75, 74)
    notes = zip(pairwise((*WALTZ_BEATS, 12)), tune, strict=True)
    call = Phrase(tuple(PlayedNote(a, b - a - 0.1, pitch, 80) for (a, b), pitch in notes))
    continuator, b_flat = Continuator(Manner(develop=develop)), {10, 2, 5}
    under = chart([b_flat, b_flat, {3, 7, 10}, b_flat], None, bar=3)
    continuator.learn(call, placement=Placement(WALTZ_BEATS, 60, under))
    harmony = chart(WALTZ_CHORDS, None, bar=3)
    return [
        continuator.answer_on_beats(seed, 12, 60, harmony=harmony, meter=Meter(3, 4)).notes
        for seed in range(30)
    ]


def test_a_downbeat_is_seldom_a_semitone_above_a_chord_tone():
    downbeats = [note for notes in waltz_answers() for note in notes if note.beat % 3 == 0]
    above = ((n.pitch - 1) % 12 in WALTZ_CHORDS[n.beat // 3] for n in downbeats)
    assert mean(above) < 0.03


def test_a_short_call_has_many_answers():
    assert len({tuple((n.beat, n.pitch) for n in notes) for notes in waltz_answers()}) > 15


def test_develop_sets_how_far_a_short_call_keeps_its_rhythm():
    def kept(develop):
        return mean(tuple(n.beat for n in notes) == WALTZ_BEATS for notes in waltz_answers(develop))

    assert kept(0) > 0.6
    assert kept(1) < 0.2


def test_a_sequence_in_the_key_counts_as_a_quote():
    harmony = chart([{2, 5, 9}, G7, {9, 0, 4}, {2, 5, 9}])  # the call's chords, a degree higher
    sequence = [pitch + (1 if pitch % 12 in (4, 11) else 2) for pitch in TUNE]
    answers = (called().answer_on_beats(seed, 16, 120, harmony=harmony) for seed in SEEDS)
    assert mean(longest_copy(pitches(answer), sequence) for answer in answers) < len(TUNE) / 2


def test_with_no_key_the_chords_choose_the_scale():
    harmony = chart([{4, 8, 11}, {9, 1, 4}, {11, 3, 6}, {4, 8, 11}], None)
    answers = [called().answer_on_beats(seed, 16, 120, harmony=harmony) for seed in SEEDS]
    assert mean(p % 12 in E_MAJOR.pitch_classes for a in answers for p in pitches(a)) > 0.95


def test_two_beats_are_as_busy_as_the_call_and_end_in_the_chord():
    continuator = Continuator()
    continuator.learn(phrase(TUNE, 0.125))
    answers = [pitches(continuator.answer_on_beats(s, 2, 120, harmony=chart([F]))) for s in SEEDS]
    assert mean(map(len, answers)) > 6
    assert all(answer[-1] % 12 in F for answer in answers)


def test_a_waltz_is_not_answered_with_ties_over_the_barline():
    beats, tune = WALTZ_BEATS, (60, 64, 67, 64, 65, 64, 62, 60)
    notes = zip(pairwise((*beats, 12)), tune, strict=True)
    call = Phrase(tuple(PlayedNote(a, b - a - 0.1, pitch, 80) for (a, b), pitch in notes))
    continuator, harmony = Continuator(), chart([C, F, G7, C], bar=3)
    continuator.learn(call, placement=Placement(beats, 60, chart([C, C, G7, C], bar=3)))
    answers = (
        continuator.answer_on_beats(seed, 12, 60, harmony=harmony, meter=Meter(3, 4))
        for seed in SEEDS
    )
    assert mean(any(n.beat % 3 + n.length > 3 for n in a.notes) for a in answers) < 0.3


def test_a_long_answer_takes_motifs_from_all_of_a_recording():
    continuator = Continuator()
    continuator.learn(phrase(TUNE), phrase([pitch + 24 for pitch in TUNE]))
    played = pitches(continuator.answer_on_beats(1, 320, 120))
    assert 0.1 < mean(pitch < 76 for pitch in played) < 0.9
