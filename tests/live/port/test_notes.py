"""What is queued comes out in order, on time, and is always released."""

import gc
from collections import Counter
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from perform.live.port import protocol
from perform.live.port.protocol import Cancel, Mute, Panic, Route, Tempo, Wiring
from tests.jack_rig import stuck_keys
from tests.live.port.playing import (
    BENT,
    PEDAL_DOWN,
    PEDAL_UP,
    ROUTES,
    STRAIGHT,
    Playing,
    control,
    note,
    off,
    on,
    queue,
)


def test_one_pitch_twice_is_struck_twice_and_held_to_the_later_end():
    playing = Playing(note(0, 2), note(1, 3, voice="twin")).until(4)
    assert playing.heard() == [(0, on()), (1, off()), (1, on()), (3, off())]
    assert playing.cut() == []


def test_notes_that_start_together_on_one_key_are_one_stroke():
    soft, loud = note(0, 2), note(0, 1, voice="twin", velocity=100)
    playing = Playing(soft, loud).until(3)
    assert playing.heard() == [(0, on(velocity=100)), (2, off())]
    assert playing.struck() == [soft.id, loud.id]


def test_legato_repeats_release_before_they_strike():
    playing = Playing(*(note(n / 3, (n + 1) / 3) for n in range(100))).until(40)
    assert playing.messages() == [on(), off()] * 100


def test_controls_keep_their_order_between_releases_and_strikes():
    bank, program = bytes((0xB0, 0, 1)), bytes((0xC0, 5))
    playing = Playing(note(1, 2, 62), note(0, 1), control(1, bank), control(1, program)).until(1.5)
    assert playing.messages() == [on(), off(), bank, program, on(62)]


def test_a_vanishing_note_is_whole_or_nothing():
    assert Playing(note(1, 1 + 1e-12), note(2, 2)).until(3).messages() == [on(), off()]


def test_what_midi_cannot_say_is_dropped():
    events = [note(0, 1, 128), note(0, 1, velocity=0), note(0, 1, voice="nobody"), Tempo(0, 0)]
    events += [protocol.Control(0, "lead", 0xB0, (7, 300)), protocol.Control(0, "lead", 0xB0, (7,))]
    assert Playing(*events, note(1, 2)).until(3).heard() == [(1, on()), (2, off())]


def test_lines_meet_exactly_after_a_thousand_bars():
    playing = Playing(Tempo(0, 97))
    for bar in range(1000):
        for parts in (2, 3, 5, 7) if bar % 100 == 99 else (2,):
            beats = [float(4 * bar + Fraction(n, parts)) for n in range(4 * parts + 1)]
            playing.send(queue(*map(note, beats, beats[1:], [parts] * 99), Tempo(4 * bar, 97)))
        playing.until((4 * bar + 3.9) * 60 / 97)
    last_beat = round(3999 * 60 / 97, 6)
    assert {m for time, m in playing.heard() if time == last_beat} >= set(map(on, (2, 3, 5, 7)))


@pytest.mark.parametrize("lead", [0.0, 0.03])
def test_note_ends_follow_a_tempo_change(lead):
    playing = Playing(note(0, 2), note(2, 3, 62), Tempo(1, 30), lead=lead).until(6)
    assert playing.heard() == [(0, on()), (3, off()), (3, on(62)), (5, off(62))]


def test_a_stall_ends_in_phase_with_no_burst_and_late_controls_applied():
    playing = Playing(note(0, 1)).until(2.1)
    volume = bytes((0xB0, 7, 50))
    backlog = [note(n / 4, n / 4 + 0.2, 70 + n) for n in range(1, 10)]
    playing.send(queue(*backlog, control(0.5, volume)))
    heard = playing.until(3).heard()
    assert heard == [(0, on()), (1, off()), (2.1, volume), (2.25, on(79)), (2.45, off(79))]
    assert playing.struck()[1:] == [backlog[-1].id]


def test_a_late_tempo_applies_without_a_jump():
    playing = Playing(note(3, 4)).until(2)
    playing.send(queue(Tempo(1, 120)))
    assert playing.until(4).heard() == [(2.5, on()), (3, off())]


@pytest.mark.parametrize("latency", [-120, 120])
def test_latency_moves_the_wire_even_across_a_tempo_change(latency):
    wiring = Wiring({"lead": Route("Synth", 0, None, latency), "bass": Route("Synth", 1)})
    events = note(0, 0.95), note(1.05, 2, 62), note(0, 1, voice="bass"), Tempo(1, 30)
    playing = Playing(*events, wiring=wiring, lead=0.01).until(1.01)
    playing.send(queue(Tempo(5, 60)))
    times = {message: time for time, message in playing.until(4).heard()}
    shifted = [times[message] - latency / 1000 for message in (on(), off(), on(62), off(62))]
    assert shifted == pytest.approx([0, 0.95, 1.1, 3])
    assert times[on(channel=1)] == 0
    assert playing.reported(protocol.Wired)[0].lead == pytest.approx(0.13 if latency < 0 else 0.01)


def test_cancel_forgets_what_is_queued_and_lets_held_notes_finish():
    events = note(0, 3), note(1.5, 2, 61), note(2, 3, 62), control(2, BENT), Tempo(2, 30)
    playing = Playing(*events).until(1)
    playing.send(protocol.End(2.5), Cancel(2))
    assert playing.until(9).heard() == [(0, on()), (1.5, on(61)), (2, off(61)), (3, off())]


def test_cancel_can_cut_one_voice_short():
    answer = note(0, 3)
    playing = Playing(answer, note(2, 3, 62), note(0, 3, voice="bass")).until(1)
    playing.send(Cancel(1, ("lead",), cut=True))
    assert playing.until(4).heard()[2:] == [(1, off()), (3, off(channel=1))]
    assert playing.cut() == [(answer.id, 1)]


def test_mute_cuts_on_its_beat_and_applies_to_the_queue():
    held, skipped, back = note(0, 9), note(2, 3, 62), note(3, 4, 64)
    playing = Playing(held, skipped, back, control(0, PEDAL_DOWN), control(2, BENT)).until(0.5)
    playing.send(Mute(1, ("lead",)), Mute(3, ()))
    assert playing.until(3.5).heard()[2:] == [
        *[(1, off()), (1, PEDAL_UP)],
        *[(3, PEDAL_DOWN), (3, BENT), (3, on(64))],
    ]
    assert (playing.struck(), playing.cut()) == ([held.id, back.id], [(held.id, 1)])


def test_a_mute_that_comes_after_its_beat_acts_at_once():
    held = note(0, 9)
    playing = Playing(held).until(1.5)
    playing.send(Mute(1, ("lead",)))
    assert (playing.heard()[-1], playing.cut()) == ((1.5, off()), [(held.id, 1.5)])


def test_muting_one_voice_leaves_a_shared_key_to_the_other():
    playing = Playing(note(0, 3), note(1, 9, voice="twin"))
    playing.send(Mute(2, ("twin",)))
    assert playing.until(10).heard()[-2:] == [(1, on()), (3, off())]


def test_panic_acts_at_once_and_time_runs_on():
    playing = Playing(note(0, 9), note(2, 3, 62), control(0, PEDAL_DOWN)).until(1)
    playing.send(Panic(), queue(note(4, 5, 64)))
    heard = playing.until(10).heard()
    at_once = {message for time, message in heard if time == 1}
    assert {off(), PEDAL_UP, STRAIGHT, bytes((0xB0, 123, 0)), bytes((0xB1, 120, 0))} <= at_once
    assert [event for event in heard if event[0] > 1] == [(4, on(64)), (5, off(64))]


@pytest.mark.parametrize("is_plugged_in", [True, False])
def test_panic_releases_the_keys_and_pedals_that_another_process_left(is_plugged_in):
    playing = Playing(outputs=["Synth"] * is_plugged_in)
    playing.send(Panic((("lead", 60), ("bass", 40), ("nobody", 61), ("lead", 128))))
    playing.outputs[:] = ["Synth"]
    messages = playing.until(1).messages()
    assert [message for message in messages if message[0] < 0xA0] == [off(), off(40, 1)]
    for channel, pitch in enumerate((60, 40)):
        after = messages[messages.index(off(pitch, channel)) :]
        assert {bytes((0xB0 | channel, n, 0)) for n in (64, 66, 67, 120, 123)} <= set(after)


@pytest.mark.parametrize(
    "order",
    [
        protocol.Stop(),
        protocol.Pause(),
        protocol.Quit(),
        protocol.End(1),
        Wiring({}),
        Mute(1, ("lead",)),
    ],
)
def test_every_way_of_stopping_releases_notes_pedal_and_bend(order):
    events = note(0, 9), control(0, PEDAL_DOWN), control(0, BENT)
    playing = Playing(*events, outputs=("Synth", "Unused")).until(1)
    playing.send(order)
    assert sorted(playing.until(2).heard()[3:]) == [(1, off()), (1, PEDAL_UP), (1, STRAIGHT)]
    assert playing.sent("Unused") == []


def test_the_soft_pedal_is_not_left_down():
    playing = Playing(note(0, 9), control(0, bytes((0xB0, 67, 127)))).until(1)
    playing.send(protocol.Quit())
    assert bytes((0xB0, 67, 0)) in playing.messages()


def test_a_release_never_overtakes_a_note_that_was_sent_ahead():
    playing = Playing(note(1, 2), lead=0.03).until(0.99)
    playing.send(protocol.Stop())
    assert playing.messages() == [on(), off()]


def test_playing_makes_no_garbage_that_only_the_collector_could_free():
    playing = Playing()
    gc.collect()
    for beat in range(200):
        playing.send(queue(note(beat, beat + 2), Tempo(beat, 60)), Mute(beat, ()), Wiring(ROUTES))
        playing.until(beat + 0.9)
    assert gc.collect() == 0


beats = st.integers(0, 24).map(lambda n: n / 8)
voices = st.sampled_from(sorted(ROUTES))
routes = st.builds(
    Route, st.sampled_from("AB"), st.integers(0, 1), st.none(), st.sampled_from([-40, 0, 40])
)
steps = st.one_of(
    st.builds(lambda *n: queue(note(n[0], n[0] + n[1], 60, n[2])), beats, beats, voices),
    st.builds(lambda *c: queue(control(*c)), beats, st.sampled_from([PEDAL_DOWN, BENT]), voices),
    st.builds(lambda beat, bpm: queue(Tempo(beat, bpm)), beats, st.integers(20, 300)),
    st.builds(
        lambda *w: Wiring(*w), st.dictionaries(voices, routes), st.sampled_from([(), ("A",)])
    ),
    st.builds(Mute, beats, st.lists(voices).map(tuple)),
    st.builds(Cancel, beats, st.none(), st.booleans()),
    st.builds(protocol.Nudge, st.floats(-0.1, 0.1)),
    st.builds(protocol.SetTempo, st.integers(20, 300)),
    st.sampled_from(
        [
            protocol.Pause(),
            protocol.Resume(),
            protocol.Stop(),
            protocol.Start(),
            protocol.End(2),
            Panic(),
        ]
    ),
    st.floats(0, 0.5),
)


@settings(max_examples=100, deadline=None)
@given(st.lists(steps, min_size=10, max_size=40), st.sampled_from([0.0, 0.03]))
def test_nothing_is_left_down_whatever_is_ordered(steps, lead):
    wiring = Wiring(
        {"lead": Route("A", 0, None, -40), "twin": Route("A", 0), "bass": Route("B", 0)}
    )
    events = [note(n / 8, n / 8 + 1, 60, voice) for n in range(24) for voice in ROUTES]
    playing = Playing(*events, wiring=wiring, outputs="AB", lead=lead)
    for step in steps:
        playing.advance(step) if isinstance(step, float) else playing.send(step)
    playing.close()
    for port in "AB":
        messages = [message for message in playing.messages(port) if message[0] < 0xF0]
        assert stuck_keys(messages) == []
        assert all(m[0] < 0x90 for m in {(m[0] & 15): m for m in messages if m[0] < 0xA0}.values())
        assert PEDAL_DOWN[1:] not in {m[0]: m[1:] for m in messages if m[1] == 64}.values()
        assert BENT[1:] not in {m[0]: m[1:] for m in messages if m[0] >= 0xE0}.values()
    assert set(Counter(playing.struck()).values()) <= {1}
    assert not any(port.is_open for port in playing.opened)
