import socket

import pytest
from pythonosc.osc_message import OscMessage
from pythonosc.osc_message_builder import build_msg

import perform
from perform.errors import PerformError
from perform.live.conductor.controls.osc import read_message
from perform.live.messages import Do, Key, Set, Sweep
from tests.jack_rig import wait_for
from tests.live.conductor.stage import Stage, rendered, within

BAND = """voice lead instrument=flute
voice bass instrument=cello
knob up = 0 in 0..7
S -> loop transpose(up) (1 | 2 | 3) & voice(bass) loop 1,*2 & loop (kick snare)
"""
RIG = """
[voices.bass]
port = "Moog"
channel = 5
latency_ms = -12
instrument = "keep"
[voices.drums]
port = "Drum box"
drums = { kick = "c3", 38 = "clap" }
"""
PORTS = ("Synth", "Moog", "Drum box", "Unused")


def test_voices_go_to_their_ports_and_latency_moves_the_wire_but_not_the_file(tmp_path):
    stage = Stage(tmp_path, BAND, RIG, PORTS).to_beat(3.9).finish()
    bass = stage.struck(port="Moog")
    assert [(note.channel, note.pitch) for note in bass] == [(5, 48), (5, 48)]
    assert [note.start - stage.zero for note in bass] == pytest.approx([-0.012, 0.988])
    assert [note.pitch for note in stage.struck(port="Drum box")] == [48, 39, 48, 39]
    assert [each[1:] for each in stage.messages(0xC0)] == [(0xC0, 73)]
    assert stage.port.sent("Unused") == []
    taken = perform.render(stage.takes[0]).notes
    offline = perform.render(stage.patch, seed=1, bars=1).notes
    assert [note._replace(length=0) for note in taken] == [
        note._replace(length=0) for note in offline
    ]


def test_a_port_of_a_patch_is_waited_for_and_found_again_after_unplugging(tmp_path):
    stage = Stage(tmp_path, BAND, RIG.replace('"keep"', '"tuba"'), ("Synth", "Drum box")).to_beat(3)
    assert "Moog" in stage.problems[0]
    stage.port.outputs.append("Moog")
    stage.to_beat(7).port.outputs.remove("Moog")
    stage.to_beat(11).port.outputs.append("Moog")
    stage.to_beat(15.9)
    assert [round(stage.beat_of(note.start)) for note in stage.struck(5)] == [6, 14]
    assert [each[1:] for each in stage.messages(0xC0)].count((0xC4, 58)) == 2
    assert any("unplugged" in remark for remark in stage.remarks)
    assert stage.heard(1) == rendered(BAND, 1, bars=4)


def test_the_output_and_the_input_can_be_changed_while_it_plays(tmp_path):
    stage = Stage(tmp_path, "S -> loop 1", outputs=PORTS, watched=True).to_beat(1.5)
    stage.do("out Moog", "in Keys").to_beat(3.5)
    assert (stage.snapshot.output, stage.snapshot.inputs) == ("Moog", ("Keys",))
    assert [note.port for note in stage.finish().struck()] == ["Synth", "Synth", "Moog", "Moog"]


def set_list(folder):
    for name, text in (
        ("one", "S -> loop 1*4"),
        ("two", "tempo 240\nS -> 2*4 2*4"),
        ("three", "S -> loop 3*4"),
    ):
        (folder / f"{name}.grammar").write_text(text)
    (folder / "two.toml").write_text('grammar = "two.grammar"\n[voices.main]\nchannel = 2')
    (folder / "night.toml").write_text('pieces = ["one.grammar", "two.toml", "three.grammar"]')
    return (str(folder / "night.toml"),)


def test_a_set_list_steps_at_the_barline_and_goes_on_when_a_piece_ends(tmp_path):
    stage = Stage(tmp_path, pieces=set_list(tmp_path)).to_beat(5).do("next").wait(4.5)
    stage.do("previous").wait(1.5).finish()
    notes = [
        (note.channel, note.pitch, round(note.start - stage.zero, 1)) for note in stage.struck()
    ]
    assert notes == [(1, 60, 0), (1, 60, 2), (2, 62, 4), (2, 62, 5), (1, 64, 6), (2, 62, 8)]
    assert [note.pitch for note in perform.render(stage.takes[0]).notes] == stage.pitches()


def test_after_end_the_next_piece_waits_and_a_broken_one_plays_its_last_good_text(tmp_path):
    stage = Stage(tmp_path, pieces=set_list(tmp_path)).wait(1)
    (tmp_path / "two.grammar").write_text("S -> (")
    assert stage.do("end").wait(9).pitches() == [60]
    assert "two.grammar:1" in stage.problems[0]
    assert stage.do("play").wait(2.5).finish().pitches() == [60, 62, 62, 64]


def test_two_steps_in_one_bar_go_two_pieces_on(tmp_path):
    stage = Stage(tmp_path, pieces=set_list(tmp_path)).wait(1).do("next", "next").wait(2)
    assert stage.finish().pitches() == [60, 64]


def test_a_mistyped_port_leaves_the_one_that_works(tmp_path):
    stage = Stage(tmp_path, "S -> loop 1*4", input="Keys", watched=True).to_beat(1)
    stage.do("out qqq", "in zzz").to_beat(4.5)
    assert (stage.snapshot.output, stage.snapshot.inputs) == ("Synth", ("Keys",))
    assert ["qqq" in stage.problems[0], "zzz" in stage.problems[1]] == [True, True]
    assert stage.struck()[0].end - stage.zero == pytest.approx(2)
    assert stage.do("in").snapshot.inputs == ()


def test_a_mistake_in_any_piece_of_a_set_is_found_before_the_first(tmp_path):
    pieces = set_list(tmp_path)
    (tmp_path / "three.grammar").write_text("S -> Oops")
    with pytest.raises(PerformError, match=r"three\.grammar:1:6"):
        Stage(tmp_path, pieces=pieces)


def test_a_soundcheck_plays_each_voice_in_turn_and_names_what_is_missing(tmp_path):
    stage = Stage(tmp_path, BAND, RIG, ("Synth", "Drum box"), soundcheck=True).wait(10).finish()
    assert [note.channel for note in stage.struck()] == [1] * 4 + [10] * 4
    assert stage.remarks[-2:] == ["lead: Synth, channel 1", "drums: Drum box, channel 10"]
    assert stage.conductor.problem == "missing: Moog"
    assert stage.takes == []


def pulses(stage, beats, tempo=150):
    for _ in range(round(24 * beats)):
        stage.send(0xF8).wait(60 / tempo / 24)


def test_it_follows_midi_clock_through_stop_continue_seek_and_start(tmp_path):
    text = "S -> cc(7, 1) Count(1)\nCount(n) -> cc(1, n) degree(n) Count(n + 1)"
    stage = Stage(tmp_path, text, input="Keys", clock="midi", mode="off")
    pulses(stage, 2)
    assert stage.struck() == []
    began = stage.send(0xFA).now
    pulses(stage, 2.5)
    assert [note.start - began for note in stage.struck()] == pytest.approx([0, 0.4, 0.8], abs=2e-3)
    pulses(stage.send(0xFC), 3)
    pulses(stage.send(0xFB), 1)
    assert stage.pitches() == [60, 62, 64, 65]
    pulses(stage.send(0xFC).send(0xF2, 28, 0).wait(0.1).send(0xFB), 1.5)
    assert stage.pitches()[4:] == [72, 74]
    pulses(stage.send(0xFA), 1.5)
    assert stage.finish().pitches()[6:] == [60, 62]
    assert [each[3] for each in stage.messages(0xB0) if each[2] == 7] == [1, 1, 1]
    assert [note.pitch for note in perform.render(stage.takes[0]).notes] == stage.pitches()


def test_it_sends_midi_clock_with_start_stop_and_continue(tmp_path):
    stage = Stage(tmp_path, "S -> loop 1", '[clock]\nsend = "Moog"', PORTS).to_beat(1.99)
    stage.do("pause").wait(1).do("play").wait(0.3).do("stop").finish()
    statuses = [sent.message[0] for sent in stage.port.sent("Moog")]
    assert statuses[statuses.index(0xFA) : statuses.index(0xFC)].count(0xF8) == 48
    assert [each for each in statuses if each in (0xFA, 0xFB, 0xFC)] == [0xFA, 0xFC, 0xFB, 0xFC]


@pytest.mark.parametrize(
    ("address", "arguments", "command"),
    [
        ("/perform/set/Vary.2", [5], Set("Vary.2", 5)),
        ("/perform/set", ["daring", 0.30000001192], Set("daring", 0.3)),
        ("/perform/daring", [0.5], Set("daring", 0.5)),
        ("/perform/fader/size", [1.5], Sweep("size", 1)),
        ("/perform/mute/bass", [1.0], Do("mute", "bass", True)),
        ("/perform/mute", ["bass"], Do("mute", "bass")),
        ("/perform/scene/quiet", [1], Do("scene", "quiet")),
        ("/perform/panic", [], Do("panic")),
        ("/perform/panic", [0.0], None),
        ("/perform/keep", [1.0], Do("keep")),
        ("/perform/seed", [1], Do("seed", "1")),
        ("/perform/nudge", [-10.0], Do("nudge", "-10")),
        ("/perform/learn", ["mute:bass"], Do("learn", "mute:bass")),
        ("/perform/key", [60, 90], Key(bytes((0x90, 60, 90)))),
    ],
)
def test_osc_addresses(address, arguments, command):
    assert read_message(address, arguments) == command


@pytest.mark.parametrize(
    ("address", "arguments"),
    [
        ("/perform/open", ["x"]),
        ("/perform/save-style", ["x"]),
        ("/other", []),
        ("/perform/set/k", [float("nan")]),
    ],
)
def test_osc_cannot_name_files_or_send_nonsense(address, arguments):
    with pytest.raises(PerformError):
        read_message(address, arguments)


def test_osc_works_the_controls_and_carries_the_notes_on_loopback(tmp_path):
    with (
        socket.socket(type=socket.SOCK_DGRAM) as desk,
        socket.socket(type=socket.SOCK_DGRAM) as free,
    ):
        desk.bind(("127.0.0.1", 0))
        desk.settimeout(5)
        free.bind(("127.0.0.1", 0))
        ours = free.getsockname()
        free.close()
        patch = f"[osc]\nlisten = {ours[1]}\nsend = {desk.getsockname()[1]}"
        stage = Stage(tmp_path, BAND, patch).to_beat(0.5)
        desk.sendto(b"not OSC", ours)
        desk.sendto(build_msg("/perform/mute/drums", 1).dgram, ours)
        desk.sendto(build_msg("/perform/set/up", 7).dgram, ours)
        wait_for(lambda: len(stage.conductor.remote._osc_in.waiting) == 2)
        stage.to_beat(3.5).finish()
        assert min(pitch for _, pitch in within(stage.heard(1), 1, 4)) >= 72
        assert stage.heard(10) == [(0, 36)]
        got = [OscMessage(desk.recv(999)).params for _ in stage.struck()]
        assert sorted((each[4], each[1]) for each in got) == stage.heard()
        assert ["bass", 48, 80, 1.0, 0.0] in got
