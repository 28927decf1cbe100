"""Start, pause, tap, nudge and end on our own clock, and the MIDI clock that we send."""

from itertools import pairwise

import pytest

from perform.live.port import protocol
from perform.live.port.protocol import BeatMap, Pause, Resume, Route, Start, Stop, Tempo, Wiring
from tests.live.port.playing import PEDAL_DOWN, ROUTES, Playing, control, note, off, on, queue
from tests.live.port.rehearsal import Rehearsal

PULSE, START, CONTINUE, STOP = b"\xf8", b"\xfa", b"\xfb", b"\xfc"
CLOCKED = Wiring(ROUTES, clock_outputs=("Synth",))


def counted(heard):
    """Return the times of the pulses that move a receiver on."""
    pulses, is_playing = [], False
    for time, message in heard:
        if message in (START, CONTINUE, STOP):
            is_playing = message != STOP
        elif message == PULSE and is_playing:
            pulses.append(time)
    return pulses


def test_after_a_long_pause_notes_have_their_full_lengths_and_the_pedal_is_back():
    held = note(0, 2)
    playing = Playing(held, note(2, 4, 62), control(0, PEDAL_DOWN)).until(1)
    playing.send(Pause())
    playing.until(301).send(Resume())
    resumed = playing.reported(BeatMap)[-1]
    assert (resumed.beat, resumed.running) == (pytest.approx(1), True)
    heard = playing.until(310).heard()[-3:]
    assert [message for _, message in heard] == [PEDAL_DOWN, on(62), off(62)]
    assert [time + playing.zero - resumed.time for time, _ in heard] == pytest.approx([0, 1, 3])
    assert playing.cut() == [(held.id, 1)]


def test_stop_forgets_the_queue_and_start_plays_from_any_beat():
    playing = Playing(note(9, 10)).until(1)
    playing.send(Stop(8), queue(note(8, 9, 62)), Start(8))
    assert playing.until(20).messages() == [on(62), off(62)]


def test_a_tapped_tempo_scales_later_written_ones():
    playing = Playing(note(2, 3), Tempo(2, 30)).until(1)
    playing.send(protocol.SetTempo(120))
    assert playing.until(3).heard() == [(1.5, on()), (2.5, off())]
    playing.send(protocol.SetTempo(None))
    assert [beat_map.tempo for beat_map in playing.reported(BeatMap)][-3:] == [120, 60, 30]


def test_a_nudge_moves_the_phase_and_the_map():
    playing = Playing(note(2, 3)).until(1)
    playing.send(protocol.Nudge(0.02))
    assert playing.until(4).heard() == [(1.98, on()), (2.98, off())]
    assert playing.reported(BeatMap)[-1].beat_at(playing.zero + 1.98) == pytest.approx(2)


def test_end_cuts_on_its_beat_and_waits_for_the_latest_port():
    held = note(0, 9)
    playing = Playing(held, note(4, 5, 62), wiring=Wiring({"lead": Route("Synth", 0, None, 100)}))
    playing.send(protocol.End(4))
    assert playing.until(4.05).reported(protocol.Finished) == []
    assert playing.until(9).heard() == [(0.1, on()), (4.1, off())]
    assert playing.cut() == [(held.id, 4)]
    assert playing.reports[-1] == protocol.Finished(4)


def test_the_map_is_reported_only_when_it_changes():
    playing = Playing(Tempo(50, 90))
    before = len(playing.reported(BeatMap))
    for beat in range(1, 40):
        playing.until(beat).send(queue(note(beat, beat + 1), Tempo(beat, 60)))
    (changed,) = playing.until(60).reported(BeatMap)[before:]
    assert changed == pytest.approx((playing.zero + 50, 50, 90, True))


def test_beat_n_falls_on_pulse_24n_through_a_tempo_change():
    playing = Playing(*(note(n, n + 0.5) for n in range(4)), Tempo(1.5, 133), wiring=CLOCKED)
    playing.send(protocol.End(4))
    heard = playing.until(5).heard()
    pulses = counted(heard)
    assert ((-0.002, START) in heard, len(pulses)) == (True, 96)
    assert pulses[::24] == [time for time, message in heard if message == on()]


def test_a_pause_is_stop_and_continue_with_no_pulse_lost():
    playing = Playing(note(2, 3), wiring=CLOCKED, lead=0.03).until(1.01)
    playing.send(Pause())
    playing.until(5).send(Resume())
    heard = playing.until(7).heard()
    assert [m for _, m in heard if m != PULSE] == [START, STOP, CONTINUE, on()]
    assert (counted(heard)[48], on()) in heard


@pytest.mark.parametrize("lead", [0.0, 0.03])
@pytest.mark.parametrize("latency", [-40, 0, 40])
def test_pulses_go_on_evenly_while_paused_stopped_or_ended(lead, latency):
    wiring = Wiring({"lead": Route("Synth", 0, None, latency)}, clock_outputs=("Synth",))
    playing = Playing(wiring=wiring, lead=lead)
    orders = Pause(), Resume(), Stop(), Start(), Start(8.25), protocol.End(10), Pause()
    for second, order in enumerate(orders, 1):
        playing.until(second * 1.013).send(order)
    pulses = [time for time, message in playing.until(9).heard() if message == PULSE]
    gaps = [later - earlier for earlier, later in pairwise(pulses) if earlier >= 0]
    assert gaps == pytest.approx([1 / 24] * len(gaps), abs=1e-5)
    assert pulses[-1] > 8.9
    playing.close()
    assert playing.until(12).heard()[-1][0] < 9.1


def test_pulses_give_the_tempo_before_the_start_and_do_not_heap_up_after_a_stall():
    rehearsal = Rehearsal()
    rehearsal.send(CLOCKED, queue(Tempo(0, 90)))
    rehearsal.advance(1)
    rehearsal.now += 5
    rehearsal.advance(1)
    times = [sent.time for sent in rehearsal.sent()]
    assert {sent.message for sent in rehearsal.sent()} == {PULSE}
    *even, stall = sorted(later - earlier for earlier, later in pairwise(times))
    assert (even, stall > 5) == (pytest.approx([1 / 36] * 70), True)


@pytest.mark.parametrize(("beat", "position"), [(40, (32, 1)), (4100, (16, 0))])
def test_starting_midway_sends_the_song_position(beat, position):
    playing = Playing(wiring=CLOCKED).until(1)
    playing.send(Stop(), Start(beat))
    messages = playing.until(2).messages()
    assert messages[messages.index(CONTINUE) - 1 :][:3] == [
        bytes((0xF2, *position)),
        CONTINUE,
        PULSE,
    ]


def test_a_port_that_joins_late_gets_the_position_and_is_stopped_when_it_leaves():
    playing = Playing().until(1.1)
    playing.send(CLOCKED)
    playing.until(1.26).send(Wiring(ROUTES))
    assert playing.until(2).heard() == [
        *[(round(n / 24, 6), PULSE) for n in (27, 28, 29)],
        *[(1.248, bytes((0xF2, 5, 0))), (1.248, CONTINUE)],
        *[(1.25, PULSE), (1.26, STOP)],
    ]


def test_clock_takes_the_latency_of_its_ports_first_voice():
    wiring = Wiring({"lead": Route("Synth", 0, None, -20)}, clock_outputs=("Synth",))
    heard = Playing(note(0, 1), wiring=wiring).until(0).heard()
    assert heard[-3:] == [(-0.022, START), (-0.02, PULSE), (-0.02, on())]
