from math import inf

import pytest

from perform.models.analysis.chords import chord_openings
from perform.models.analysis.listener import Listener, phrases_in
from tests.playing import pitches


def on(pitch, velocity=80):
    return bytes([0x90, pitch, velocity])


def off(pitch, velocity=0):
    return bytes([0x80, pitch, velocity])


def pedal(value):
    return bytes([0xB0, 64, value])


def run(count, gap, length, release=off):
    strokes = [(i * gap, on(60 + i % 12)) for i in range(count)]
    return sorted(strokes + [(i * gap + length, release(60 + i % 12)) for i in range(count)])


def listening_to(messages):
    listener = Listener()
    for time, message in messages:
        assert listener.hear(time, message) is None
    return listener


def test_either_kind_of_release_gives_the_same_phrase():
    silent = phrases_in(run(5, 0.2, 0.1, lambda pitch: on(pitch, 0)))
    assert silent == phrases_in(run(5, 0.2, 0.1, lambda pitch: off(pitch, 127)))
    assert [note.length for note in silent[0].notes] == pytest.approx([0.1] * 5)


@pytest.mark.parametrize(
    "chatter", [b"\xf8", b"\xfe", b"\xd0\x40", b"\xa0\x3c\x40", b"\xe0\0\x40", b"\xf0\1\xf7", b""]
)
def test_chatter_does_not_keep_a_phrase_open(chatter):
    listener = listening_to(run(5, 0.15, 0.1))
    heard = [listener.hear(0.7 + tick / 50, chatter) for tick in range(40)]
    assert [len(each.notes) for each in heard if each] == [5]


def test_a_key_struck_again_under_the_pedal_outlasts_it():
    listener = listening_to(
        [(0, pedal(127)), (0.1, on(60)), (0.2, off(60)), (0.4, on(60)), (0.6, pedal(0))]
    )
    assert (listener.held, listener.deadline) == ({60}, None)
    listener.hear(2, off(60))
    assert [note.length for note in listener.poll(9).notes] == pytest.approx([0.3, 1.6])


def test_a_half_pedal_holds_until_it_is_below_halfway():
    listener = listening_to([(0, pedal(70)), (0, on(60)), (0.1, off(60)), (0.3, pedal(64))])
    assert listener.held == {60}
    listener.hear(0.5, pedal(63))
    assert not listener.held
    assert listener.poll(9).notes[0].length == 0.5


@pytest.mark.parametrize(("gap", "delay"), [(0.15, 0), (0.5, 0.25)])
def test_a_pedal_left_down_only_delays_the_end_and_not_of_a_quick_phrase(gap, delay):
    dry = listening_to(run(6, gap, 0.1))
    wet = listening_to([(0, pedal(127)), *run(6, gap, 0.1)])
    assert wet.deadline - dry.deadline == pytest.approx(delay)
    assert len(wet.poll(wet.deadline).notes) == 6


def test_spread_triads_are_chords_and_a_fast_run_is_not():
    assert chord_openings([0, 0.012, 0.025, 0.5, 0.525, 0.55]) == [True, False, False] * 2
    assert all(chord_openings([i * 0.05 for i in range(20)]))
    assert sum(chord_openings([i * 0.02 for i in range(40)])) >= 8


@pytest.mark.parametrize("length", [0.02, 0.1, 0.18])
@pytest.mark.parametrize("count", [3, 12])
def test_a_quick_phrase_ends_in_time_for_a_prompt_answer(count, length):
    messages = run(count, 0.15, length)
    listener = listening_to(messages)
    assert listener.deadline - messages[-1][0] <= 0.68
    assert listener.poll(listener.deadline - 0.001) is None
    assert listener.playing
    assert len(listener.poll(listener.deadline).notes) == count
    assert not listener.playing


@pytest.mark.parametrize(("gap", "length"), [(0.9, 0.2), (1.2, 0.5), (2, 1.5)])
def test_a_ballad_is_not_cut_into_even_after_a_fast_run(gap, length):
    ballad = [(5 + time, message) for time, message in run(8, gap, length)]
    assert [len(each.notes) for each in phrases_in(run(16, 0.08, 0.06) + ballad)] == [16, 8]


def wait_after(messages):
    return listening_to(messages).deadline - messages[-1][0]


def test_a_long_run_is_answered_sooner_than_a_few_notes():
    assert wait_after(run(37, 0.15, 0.1)) < wait_after(run(4, 0.15, 0.1)) - 0.15


def test_a_line_that_ends_low_or_long_is_answered_sooner():
    def ending(pitch, length):
        return wait_after([*run(20, 0.15, 0.1), (3, on(pitch)), (3 + length, off(pitch))])

    assert ending(55, 0.6) < ending(55, 0.1) < ending(72, 0.1)


@pytest.mark.parametrize(("status", "keys"), [(0x99, [38]), (0x90, [60, 64, 67])])
def test_drums_and_chords_may_leave_out_a_stroke_however_long_they_have_played(status, keys):
    messages = [
        (stroke * 0.4 + late, bytes([status, key, velocity]))
        for stroke in range(60)
        for late, velocity in ((0, 80), (0.1, 0))
        for key in keys
        if stroke != 50
    ]
    assert len(phrases_in(messages)) == 1


def test_patience_scales_the_wait_and_at_its_top_only_a_footswitch_ends_a_phrase():
    messages = run(8, 0.15, 0.1)
    listener = listening_to(messages)
    listener.patience = 3
    assert listener.deadline - messages[-1][0] == pytest.approx(3 * wait_after(messages))
    listener.patience = inf
    assert listener.poll(1e9) is None
    assert len(listener.end_phrase(1e9).notes) == 8
    with pytest.raises(ValueError, match="more than 0"):
        listener.patience = 0


def test_an_endless_phrase_keeps_only_its_last_notes():
    listener = Listener(most_notes=3)
    for time, message in run(8, 0.15, 0.1):
        listener.hear(time, message)
    assert pitches(listener.poll(9)) == [65, 66, 67]


def test_very_slow_staccato_is_cut_into_only_once():
    assert [len(each.notes) for each in phrases_in(run(8, 1.5, 0.1))] == [1, 7]


def test_a_held_chord_keeps_the_phrase_open_until_a_footswitch_ends_it():
    listener = listening_to([(0, on(60, 30)), (0.01, on(64, 100))])
    assert listener.poll(60) is None
    assert [note.velocity for note in listener.end_phrase(60).notes] == [30, 100]
    assert (listener.held, listener.playing) == ({60, 64}, False)
    listener.hear(61, off(60))
    assert listener.poll(99) is None


def test_unplugging_lets_go_of_keys_and_pedal():
    listener = listening_to([(0, pedal(127)), (0, on(60)), (0.2, on(64)), (0.3, off(60))])
    listener.release_all(1)
    assert not listener.held
    assert pitches(listener.poll(3)) == [60, 64]


def test_measures_follow_the_playing():
    busy = listening_to(run(60, 0.08, 0.05))
    calm = listening_to([(0, on(40, 20)), (1, on(43, 20))])
    for high, low in zip(busy.levels(4.8), calm.levels(1), strict=True):
        assert 1 >= high > low + 0.3 >= 0.3
    assert busy.levels(20).density < 0.01
