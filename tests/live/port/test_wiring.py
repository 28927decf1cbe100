"""Names, rewiring, unplugging and the player's input."""

from itertools import pairwise

import pytest

from perform.live.port import protocol
from perform.live.port.backends.base import PortError
from perform.live.port.backends.names import cable_name, find_port, without_cables
from perform.live.port.protocol import InputMessage, Passed, Route, Wired, Wiring
from tests.live.port.playing import (
    PEDAL_DOWN,
    PEDAL_UP,
    ROUTES,
    Playing,
    control,
    note,
    off,
    on,
)
from tests.live.port.rehearsal import Rehearsal

NAMES = [
    "Port 1",
    "Port 10",
    "Port 20",
    "minilogue:minilogue MIDI 1 24:0",
    "minilogue:minilogue MIDI 2 24:1",
    "Keystation 49:Keystation 49 MIDI 1 20:0",
    "sink:in",
    "sink-2:in",
    "minilogue xd:minilogue xd _ SOUND 28:1",
]
THRU = Wiring(ROUTES, inputs=("Keys",), thru="lead")


@pytest.mark.parametrize(
    ("wanted", "index"),
    [
        ("Port 1", 0),
        ("port 10", 1),
        ("minilogue:minilogue MIDI 2 32:1", 4),
        ("logue midi 1", 3),
        ("keyst", 5),
        ("24:1", 4),
        ("sink", 6),
    ],
)
def test_a_name_finds_its_port(wanted, index):
    assert find_port(wanted, NAMES, "output") == NAMES[index]


@pytest.mark.parametrize(
    ("wanted", "message"),
    [
        ("minilogue", "could be any of these MIDI outputs: .*MIDI 1 24:0.*MIDI 2 24:1"),
        ("Keystaton 49", 'did you mean Keystation 49\\? The outputs are: "Port 1", '),
        ("Port 2", 'no MIDI output is called "Port 2"'),
        ("(", "no MIDI output"),
    ],
)
def test_a_bad_name_lists_the_candidates(wanted, message):
    with pytest.raises(PortError, match=message):
        find_port(wanted, NAMES, "output")


def test_words_may_be_parted_as_korgs_drivers_part_them():
    assert find_port("minilogue xd SOUND", NAMES, "output") == NAMES[8]
    with pytest.raises(PortError, match="no MIDI output"):
        find_port("Port 1", ["Port 2 1", "Port 10 MIDI 1"], "output")


def test_our_own_cables_are_not_listed():
    names = ["perform:perform", f"perform:{cable_name()}", f"perform-cable:{cable_name()} 129:0"]
    assert without_cables(names) == ("perform:perform",)


def test_the_synth_alone_never_touches_the_midi_system():
    playing = Playing(note(0, 1), wiring=Wiring({"lead": Route("synth", 0)})).until(5)
    assert (playing.messages("synth"), playing.scans) == ([on(), off()], [])


def test_two_names_for_one_port_share_it():
    wiring = Wiring({"lead": Route("Synth", 0), "twin": Route("syn", 0)})
    playing = Playing(note(0, 2), note(1, 3, voice="twin"), wiring=wiring).until(4)
    assert playing.heard() == [(0, on()), (1, off()), (1, on()), (3, off())]
    assert len(playing.opened) == 1


def test_the_same_wiring_again_disturbs_nothing():
    wiring = Wiring({"lead": Route("Synth", 0, 5)})
    playing = Playing(note(0, 2), control(0, PEDAL_DOWN), wiring=wiring).until(1)
    playing.send(wiring)
    assert playing.until(3).messages() == [b"\xc0\x05", PEDAL_DOWN, on(), off()]
    assert (len(playing.opened), len(playing.reported(Wired))) == (1, 2)


def test_queued_notes_follow_a_voice_and_held_ones_finish_where_they_began():
    events = note(0, 3), note(2, 3, 62), control(0, PEDAL_DOWN)
    playing = Playing(*events, outputs=("Synth", "Other")).until(1)
    playing.send(Wiring(ROUTES | {"lead": Route("Other", 3, 7)}))
    assert playing.until(4).heard("Synth")[2:] == [(1, PEDAL_UP), (3, off())]
    assert playing.heard("Other") == [(1, b"\xc3\x07"), (2, on(62, 3)), (3, off(62, 3))]


def test_a_missing_port_is_waited_for():
    missed, played = note(0, 1), note(2, 3)
    playing = Playing(missed, played, outputs=()).until(1)
    assert "no MIDI output" in playing.reported(Wired)[0].problems["Synth"]
    playing.outputs.append("Synth")
    assert playing.until(4).heard() == [(2, on()), (3, off())]
    assert playing.reported(Wired)[1:] == [Wired({"Synth": "Synth"}, {}, {}, 0.0)]
    assert playing.struck() == [played.id]


def test_an_output_comes_back_renumbered_and_is_told_all_it_missed():
    volume, quieter, bright = (bytes((0xB0, *data)) for data in [(7, 90), (7, 50), (74, 9)])
    events = control(0, volume), control(0, bright), control(2.5, quieter), note(0, 2), note(5, 6)
    wiring = Wiring({"lead": Route("Synth", 0, 5)})
    playing = Playing(*events, wiring=wiring, outputs=["Synth 20:0"]).until(1)
    playing.outputs.clear()
    playing.until(3).outputs.append("Synth 24:0")
    again = playing.until(7).messages("Synth 24:0")
    assert bytes((0xB0, 123, 0)) in again
    assert again[-5:] == [b"\xc0\x05", bright, quieter, on(), off()]
    assert playing.notices() == [
        '"Synth 20:0" is unplugged; waiting for it',
        '"Synth 24:0" is connected',
    ]
    assert [port.is_open for port in playing.opened] == [False, True]


def test_a_newcomer_with_a_like_name_does_not_unseat_a_port():
    playing = Playing(note(2, 3), outputs=["Synth A"])
    playing.outputs.append("Synth B")
    assert playing.until(4).messages("Synth A") == [on(), off()]


@pytest.mark.parametrize("failures", [1, 50])
def test_failed_scans_close_nothing(failures):
    wiring = Wiring({"lead": Route("Synth", 0), "bass": Route("virtual", 0)}, inputs=("Keys",))
    playing = Playing(note(0, 9), wiring=wiring, inputs=["Keys"]).until(1)
    playing.failing_scans = failures
    assert playing.until(10).heard() == [(0, on()), (9, off())]
    assert [port.is_open for port in playing.opened] == [True] * 3
    assert (playing.failing_scans, len(playing.reported(Wired))) == (0, 1)
    playing.outputs.clear()
    assert "unplugged" in playing.until(11).notices()[0]


def test_one_failed_scan_does_not_fail_the_start():
    rehearsal = Rehearsal()
    rehearsal.failing_scans = 1
    rehearsal.send(Wiring(ROUTES))
    assert Wired({"Synth": "Synth"}, {}, {}, 0.0) in rehearsal.receive()


def test_the_lead_follows_the_ports():
    playing = Playing(note(2, 3), lead=0.015).until(1)
    playing.lead = 0.05
    playing.lead_changed()
    assert playing.until(1.96).heard() == [(2, on())]
    assert [wired.lead for wired in playing.reported(Wired)] == [0.015, 0.05]


def test_a_synth_that_keeps_dying_is_tried_for_ever_but_ever_less_often():
    playing, starts = Playing(wiring=Wiring({"lead": Route("synth", 0)})), []
    for step in range(600):
        if playing.until(step / 10).opened[-1].is_open:
            starts.append(step / 10)
            playing.opened[-1].close()
    pauses = [round(later - earlier) for earlier, later in pairwise(starts)]
    assert pauses == sorted(pauses)
    assert pauses[-4:] == [8] * 4
    playing.until(120).opened[-1].close()
    assert playing.until(120.6).opened[-1].is_open  # one that has run well is restarted at once


def test_scans_keep_clear_of_notes():
    playing = Playing(*(note(n / 40, (n + 1) / 40) for n in range(400))).until(9)
    times = [time for time, _ in playing.heard()]
    scans = [scan - playing.zero for scan in playing.scans if scan > playing.zero]
    assert len(scans) > 15
    assert not any(1e-6 < time - scan < 0.01 for scan in scans for time in times)


def test_input_is_stamped_and_chatter_is_not_reported():
    playing = Playing(wiring=Wiring(ROUTES, inputs=("key",)), inputs=["Keys"]).until(1.5)
    for message in (b"\xf8", b"\xfe", b"\xfa", b"\xf0\x01\xf7", b"\x90\x3c", b"", on()):
        playing.play("Keys", *message)
    assert playing.reported(InputMessage) == [
        InputMessage(playing.now, pytest.approx(1.5), "key", on())
    ]
    assert playing.sent() == []


def test_thru_goes_to_the_voices_channel_even_while_paused():
    playing = Playing(wiring=THRU._replace(thru="bass"), inputs=["Keys"])
    playing.send(protocol.Pause())
    for message in (on(channel=5), b"\xb5\x40\x7f", b"\xb5\x15\x01", on(channel=5, velocity=0)):
        playing.play("Keys", *message)
    assert playing.messages() == [on(channel=1), b"\xb1\x40\x7f", off(channel=1)]


def test_the_player_and_a_voice_share_a_key():
    playing = Playing(note(1, 2), wiring=THRU, inputs=["Keys"]).until(0.5)
    playing.play("Keys", *on())
    playing.until(3).play("Keys", *off())
    assert playing.heard() == [(0.5, on()), (1, off()), (1, on()), (3, off())]


def test_an_echo_is_released_where_it_was_struck():
    playing = Playing(wiring=THRU, inputs=["Keys"])
    playing.play("Keys", *on())
    playing.play("Keys", *PEDAL_DOWN)
    playing.send(THRU._replace(thru="bass"))
    playing.play("Keys", *off())
    assert playing.messages() == [on(), PEDAL_DOWN, PEDAL_UP, off()]


def test_a_controller_is_passed_straight_to_a_voice():
    wiring = Wiring(ROUTES, inputs=("Keys",), passed=(Passed(21, "bass", 74), Passed(21, "lead")))
    playing = Playing(wiring=wiring, inputs=["Keys"])
    playing.play("Keys", 0xB9, 21, 33)
    assert playing.messages() == [bytes((0xB1, 74, 33)), bytes((0xB0, 21, 33))]


def test_an_unplugged_keyboard_lets_go_and_is_heard_again():
    playing = Playing(wiring=THRU, inputs=["Keys"])
    playing.play("Keys", *on())
    playing.play("Keys", *PEDAL_DOWN)
    playing.inputs.clear()
    playing.until(1).inputs.append("Keys")
    playing.until(2).play("Keys", *on(62))
    expected = [on(), PEDAL_DOWN, off(), PEDAL_UP, on(62)]
    assert playing.messages() == expected
    assert [heard.message for heard in playing.reported(InputMessage)] == expected
