"""Following MIDI clock."""

import random
from statistics import pstdev

import pytest

from perform.live.port import protocol
from perform.live.port.protocol import Moved, Tempo, Wiring
from tests.jack_rig import stuck_keys
from tests.live.port.playing import (
    PEDAL_DOWN,
    PEDAL_UP,
    ROUTES,
    Playing,
    control,
    note,
    off,
    on,
    queue,
)

PULSE, START, CONTINUE, STOP = 0xF8, 0xFA, 0xFB, 0xFC
FOLLOWING = Wiring(ROUTES, inputs=("Keys",), clock_source="midi", clock_input="Drums")


class Following(Playing):
    def __init__(self, *events, **rig):
        super().__init__(*events, wiring=FOLLOWING, inputs=("Keys", "Drums"), **rig)
        self.pulses = []  # when each was meant to come
        self._next = 1.0
        self._random = random.Random(1)

    def lead_with(self, *message):
        self.play("Drums", *message)

    def pulse(self, count, tempo=120, jitter=0.0):
        for _ in range(count):
            self.advance_to(self._next + self._random.uniform(-jitter, jitter))
            self.lead_with(PULSE)
            self.pulses.append(self._next)
            self._next += 60 / 24 / tempo

    def gap(self, seconds):
        self._next += seconds
        self.advance(seconds)

    def onsets(self):
        return [sent.time for sent in self.sent() if sent.message[0] == 0x90]


def beats(count):
    return [note(n, n + 0.5) for n in range(count)]


@pytest.mark.parametrize("tempo", [25, 120, 290])
@pytest.mark.parametrize("pulses_before", [0, 31])
def test_beat_n_lands_on_pulse_24n_whatever_is_written(tempo, pulses_before):
    following = Following(*beats(4), Tempo(1, 200))
    following.pulse(pulses_before, tempo)
    following.lead_with(START)
    following.pulse(96, tempo)
    assert following.onsets() == pytest.approx(following.pulses[pulses_before::24], abs=1e-4)
    assert following.reported(Moved) == [Moved("start", 0, 0)]


def test_only_the_clocks_own_port_leads():
    following = Following(*beats(1))
    following.play("Keys", START)
    following.pulse(30)
    assert following.sent() == []
    assert following.notices() == ["waiting for the MIDI clock to start"]


def test_stop_is_silence_while_pulses_go_on_and_continue_resumes():
    following = Following(*beats(3))
    following.lead_with(START)
    following.pulse(30)
    following.lead_with(STOP)
    following.pulse(100)
    assert following.messages() == [on(), off()] * 2
    following.lead_with(CONTINUE)
    following.pulse(30)
    assert following.onsets()[2] == pytest.approx(following.pulses[148])
    assert following.reported(Moved)[1:] == [Moved("stop", 1.25, 0), Moved("continue", 1.25, 0)]


def test_start_rewinds_and_a_batch_that_was_on_its_way_is_ignored():
    following = Following(*beats(9))
    following.lead_with(START)
    following.pulse(30)
    following.lead_with(START)
    assert following.reported(Moved)[-1] == Moved("start", 0, 1)
    following.send(queue(note(1, 2, 61)), queue(note(0, 1, 62), epoch=1))
    following.pulse(72)
    assert following.messages() == [on(), off(), on(), off(), on(62), off(62)]


@pytest.mark.parametrize("stopped", [True, False])
def test_song_position_seeks(stopped):
    following = Following()
    following.lead_with(START)
    following.pulse(10)
    if stopped:
        following.lead_with(STOP)
    following.lead_with(0xF2, 2, 1)
    assert following.reported(Moved)[-1] == Moved("position", 32.5, 1)
    following.send(queue(note(33, 34), epoch=1))
    if stopped:
        following.lead_with(CONTINUE)
    following.pulse(20)
    assert following.onsets() == pytest.approx([following.pulses[22]])


def test_ten_jittery_minutes_with_a_tempo_step_and_a_gap_lose_no_beat():
    following = Following(lead=0.015)
    following.lead_with(START)
    for beat in range(1300):
        following.send(queue(note(beat + 1, beat + 1.5)))
        following.pulse(12, 120 if beat < 600 else 140, jitter=0.002)
        if beat == 900:
            following.gap(1.3)
        following.pulse(12, 120 if beat < 600 else 140, jitter=0.002)
    errors = [a - b for a, b in zip(following.onsets(), following.pulses[24::24], strict=False)]
    assert len(errors) == 1299
    assert max(map(abs, errors)) < 0.004
    assert pstdev(errors) < 0.002 / 3**0.5 / 2  # under half of the pulses' own
    assert len(following.reported(protocol.BeatMap)) < len(following.pulses) / 10


@pytest.mark.parametrize("before", [45, 120, 200])
@pytest.mark.parametrize("after", [30, 50, 60, 80, 123, 240])
def test_a_tempo_step_is_caught_within_a_beat(before, after):
    following = Following(*beats(8))
    following.lead_with(START)
    following.pulse(96, before, jitter=0.0005)
    following.pulse(96, after, jitter=0.0005)
    assert following.onsets() == pytest.approx(following.pulses[::24], abs=0.002)


def test_pulses_that_come_in_a_heap_are_counted_and_leave_the_tempo_alone():
    following = Following(*beats(4))
    following.lead_with(START)
    following.pulse(38)
    following.gap(6 / 48)
    for _ in range(6):
        following.lead_with(PULSE)
    following.pulse(48)
    assert following.onsets()[2:] == pytest.approx(following.pulses[42::24], abs=0.002)


def test_a_clock_that_vanishes_leaves_no_note_and_no_running_map():
    following = Following(note(0, 4), note(1, 2, 62), control(0, PEDAL_DOWN), lead=0.03)
    following.lead_with(START)
    following.pulse(12)
    following.gap(5)
    assert following.messages() == [PEDAL_DOWN, on(), off(), PEDAL_UP]
    assert "the MIDI clock has gone quiet" in following.notices()
    assert not following.reported(protocol.BeatMap)[-1].running
    following.pulse(48)
    assert following.onsets()[1] == pytest.approx(following.pulses[24])
    assert stuck_keys(following.messages()) == []


def test_after_our_own_pause_we_rejoin_at_the_same_place_in_the_bar():
    following = Following(note(2, 3))
    following.lead_with(START)
    following.pulse(30)
    following.send(protocol.Pause())
    following.pulse(40)
    following.send(protocol.Resume())
    following.pulse(100)
    assert following.onsets() == pytest.approx([following.pulses[96 + 48]])


def test_resume_follows_gear_that_sends_only_pulses():
    following = Following(*beats(1))
    following.pulse(5)
    following.send(protocol.Resume())
    following.pulse(5)
    assert following.onsets() == pytest.approx([following.pulses[5]])


@pytest.mark.parametrize("tempo", [40, 97, 200])
def test_a_new_process_rejoins_a_running_clock_on_the_right_pulse(tempo):
    following = Following()
    following.pulse(5, tempo)
    was = protocol.BeatMap(following.pulses[0] - 37 * 60 / tempo + 0.001, 0, tempo, True)
    following.advance(0.005)
    following.send(
        protocol.Start(was.beat_at(following.now), was), queue(note(38, 39), note(39, 40))
    )
    following.pulse(60, tempo)
    assert following.onsets() == pytest.approx(following.pulses[24::24], abs=1e-4)
    assert len(following.notices()) == 1  # only the first Start was left waiting


def test_a_clock_that_fell_silent_during_the_crash_is_rejoined_where_we_stand():
    following = Following()
    following.send(protocol.Start(37, protocol.BeatMap(0, 37, 120, True)), queue(note(38, 39)))
    following.gap(30)
    following.pulse(30)
    assert following.onsets() == pytest.approx([following.pulses[24]])


def test_a_new_process_that_stands_in_mid_bar_obeys_continue_at_once():
    following = Following()
    following.send(protocol.Stop(37.5), queue(note(38, 39)))
    following.lead_with(CONTINUE)
    following.pulse(20)
    assert following.onsets() == pytest.approx([following.pulses[12]])


def test_a_nudge_stays_and_a_tap_yields():
    following = Following(note(2, 3))
    following.lead_with(START)
    following.pulse(5)
    following.send(protocol.Nudge(0.01), protocol.SetTempo(200))
    following.pulse(50)
    assert following.onsets() == pytest.approx([following.pulses[48] - 0.01])


def test_going_back_to_our_own_clock_carries_on_at_the_written_tempo():
    following = Following(note(2, 3))
    following.lead_with(START)
    following.pulse(25)
    following.send(Wiring(ROUTES))
    following.advance(5)
    assert following.onsets() == pytest.approx([following.pulses[24] + 1])


def test_following_with_no_input_is_a_problem():
    playing = Playing(wiring=Wiring(ROUTES, clock_source="midi"))
    assert "needs an input" in playing.reported(protocol.Wired)[0].problems["midi"]
