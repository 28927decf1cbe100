import tomllib

import pytest

import perform
from perform.live.messages import Sweep
from tests.live.conductor.stage import Stage, rendered, within

KNOB = "knob up = 0 in 0..7\nknob mix = 0.5\nS -> loop transpose(up) Cell\nCell -> 1/8 | 8/8 @0"
TRIO = """
voice a
voice b
voice c
S -> voice(a) loop Bar & voice(b) loop 1*16 & voice(c) loop Bar
Bar -> N N N N
N -> 1 | 2 | 3 | 4 | 5 | 6 | 7
"""


def bars(stage, channel, first, last):
    heard = stage.heard(channel)
    return [[pitch for _, pitch in within(heard, 4 * n, 4 * n + 4)] for n in range(first, last)]


@pytest.mark.parametrize("lead", [0, 0.011, 0.03])
@pytest.mark.parametrize("moment", [1.0, 1.007, 1.013, 1.024, 1.06])
def test_a_move_is_heard_in_every_choice_from_100_ms_on(tmp_path, lead, moment):
    stage = Stage(tmp_path, KNOB, lead=lead).wait(moment).do("up 1").wait(1)
    stage.do("Cell.1 0", "Cell.2 1").wait(1).finish()
    for start, _, _, pitch, *_ in stage.struck():
        since = start - moment
        heard = {60} if since < 0 else {62} if 0.1 <= since < 1 else {74} if since >= 1.1 else None
        assert pitch in (heard or {60, 62, 74})
    assert len(stage.struck()) > 45


def test_an_item_drawn_whole_reads_its_knobs_at_its_start(tmp_path):
    text = "knob up = 0 in 0..7\nS -> loop reverse repeat(4) transpose(up) 1"
    stage = Stage(tmp_path, text).to_beat(0.5).do("up 1").to_beat(5.5)
    assert stage.finish().pitches() == [60, 60, 60, 60, 62, 62]


def test_mute_cuts_on_the_next_beat_even_what_is_queued_and_keeps_the_place(tmp_path):
    stage = Stage(tmp_path, TRIO).to_beat(1.98).do("mute a", "mute b").to_beat(5.5).do("mute a")
    stage.to_beat(7.5).finish()
    played = rendered(TRIO, 1, bars=2)
    assert stage.heard(1) == played[:2] + played[6:]
    assert stage.beat_of(stage.struck(2)[0].end) == 2
    assert stage.heard(3) == rendered(TRIO, 3, bars=2)


def test_solo_leaves_only_its_voices_and_gives_the_mutes_back(tmp_path):
    stage = Stage(tmp_path, TRIO).to_beat(0.5).do("mute c", "solo c").to_beat(2.5).do("solo c off")
    stage.to_beat(4.5).finish()
    assert [beat for beat, _ in stage.heard(1)] == [0, 3, 4]
    assert [beat for beat, _ in stage.heard(3)] == [0, 1, 2]


def test_panic_waits_for_nothing(tmp_path):
    stage = Stage(tmp_path, TRIO).to_beat(0.95).do("panic")
    assert {note.end for note in stage.struck()} == {stage.now}
    assert len([each for each in stage.messages(0xB0) if each[2] == 123]) == 3
    assert within(stage.to_beat(2.5).finish().heard(1), 1, 3) == rendered(TRIO, 1, bars=1)[2:3]


def test_hold_repeats_the_draw_redraw_changes_it_and_letting_go_returns_to_the_seed(tmp_path):
    stage = Stage(tmp_path, TRIO).to_beat(6).do("hold").to_beat(14).do("redraw")
    stage.to_beat(22).do("hold").to_beat(31.9).finish()
    for channel in (1, 3):
        before, *held, new, again, _, _ = bars(stage, channel, 0, 8)
        assert held == [held[0]] * 3 != [before] * 3
        assert new == again != held[0]
        assert within(stage.heard(channel), 24, 32) == rendered(TRIO, channel, bars=8)[24:]


def test_a_rule_can_be_held_alone_and_so_can_a_rule_that_uses_itself(tmp_path):
    stage = Stage(tmp_path, TRIO).to_beat(1.5).do("hold N").to_beat(7.9).finish()
    assert {pitch for _, pitch in stage.heard(1)[1:]} == {stage.heard(1)[1][1]}
    text = "S -> N N N N S\nN -> 1 | 2 | 3 | 4 | 5 | 6 | 7"
    stage = Stage(tmp_path, text).to_beat(6).do("hold").to_beat(15.9).finish()
    first, *rest = bars(stage, 1, 0, 4)
    assert rest == [rest[0]] * 3 != [first] * 3


def test_redraw_alone_changes_what_is_to_come(tmp_path):
    stage = Stage(tmp_path, TRIO).to_beat(2).do("redraw").to_beat(11.9).finish()
    offline = rendered(TRIO, 1, bars=3)
    assert stage.heard(1)[:4] == offline[:4]
    assert stage.heard(1)[4:] != offline[4:]


def test_a_scene_glides_its_values_and_its_mutes_give_way_to_the_next_scenes(tmp_path):
    text = "voice a\nvoice b\nknob v = 20 in 0..127\nS -> loop velocity(v) 1 & voice(b) loop 1"
    patch = '[scenes.loud]\nset = { v = 100 }\nmute = ["b"]\nglide_bars = 2\n[scenes.plain]'
    stage = Stage(tmp_path, text, patch).to_beat(0.82).do("scene loud").to_beat(11.5)
    stage.do("scene:plain").to_beat(12.5).finish()
    velocities = [note.velocity for note in stage.struck(1)]
    assert velocities == pytest.approx([20, 20, 30, 40, 50, 60, 70, 80, 90, *[100] * 4], abs=1.5)
    assert [beat for beat, _ in stage.heard(2)] == [0, 12]


CONTROLS = """
[input]
port = "Keys"
thru = "main"
[controls]
cc1 = "mix"
cc2 = { to = "up", takeover = "jump" }
ch2-cc3 = { to = "mix", range = [1, 0.5], takeover = "jump" }
cc4 = "Cell.2"
cc5 = "pass:main:74"
cc6 = "mute:main"
note36 = "play-pause"
program3 = "tempo"
"""


def value(stage, name):
    return stage.snapshot.values.get(name)


def test_a_fader_takes_over_softly_and_again_after_something_else_has_moved_its_knob(tmp_path):
    stage = Stage(tmp_path, KNOB, CONTROLS, watched=True)
    assert value(stage.send(0xB0, 1, 0).send(0xB0, 1, 30), "mix") == 0.5
    assert value(stage.send(0xB0, 1, 127), "mix") == 1
    assert value(stage.send(0xB0, 1, 0), "mix") == 0
    assert value(stage.do("mix 0.9").send(0xB0, 1, 10), "mix") * 10 == 9
    assert value(stage.send(0xB0, 1, 114), "mix") * 127 == 114


def test_controllers_sweep_their_ranges_on_their_channels(tmp_path):
    stage = Stage(tmp_path, KNOB, CONTROLS, watched=True)
    steps = [value(stage.send(0xB0, 2, position), "up") for position in range(128)]
    assert [steps.count(step) for step in range(8)] == [16] * 8
    assert value(stage.send(0xB0, 3, 0), "mix") == 0.5
    assert value(stage.send(0xB1, 3, 0), "mix") == 1
    assert value(stage.send(0xB0, 4, 0).send(0xB0, 4, 127), "Cell.2") == 10
    assert value(stage.do(Sweep("mix", 0.25)), "mix") == 0.25


def test_buttons_and_pads_act_on_their_press_and_are_not_echoed(tmp_path):
    stage = Stage(
        tmp_path, "S -> loop r\nCell -> 1 | 2\nknob up = 0\nknob mix = 0", CONTROLS, watched=True
    )
    for position in (30, 70, 90, 20):
        stage.send(0xB0, 6, position)
    assert stage.snapshot.voices[0].is_muted
    assert not stage.send(0x90, 36, 5).send(0x80, 36, 0).snapshot.beats.running
    stage.send(0x90, 37, 5).send(0x80, 37, 0).send(0xB0, 5, 99).finish()
    assert stage.pitches() == [37]
    assert [each[1:] for each in stage.messages(0xB0)] == [(0xB0, 74, 99)]


def test_midi_learn_writes_the_patch_and_nothing_else_in_it(tmp_path):
    patch = (
        '# my rig\r\n[input]\r\nport = "Keys"  # the big one\r\n\r\n[controls]\r\ncc9 = "up"\r\n'
    )
    stage = Stage(tmp_path, KNOB, patch, watched=True)
    stage.patch.write_bytes(before := b'grammar = "piece.grammar"\r\n' + patch.encode())
    stage.do("learn mix").play([60]).send(0xB0, 21, 60).send(0xB0, 21, 127)
    assert value(stage, "mix") == 1
    stage.do("learn panic").send(0x99, 40, 100).wait(1)
    assert stage.patch.read_bytes() == before + b'cc21 = "mix"\r\nch10-note40 = "panic"\r\n'
    assert stage.snapshot.controls == {"cc9": "up", "cc21": "mix", "ch10-note40": "panic"}


def test_midi_learn_gives_a_bare_grammar_a_patch_and_spares_one_that_is_there(tmp_path):
    (tmp_path / "piece.toml").write_text("somebody else's")
    stage = Stage(tmp_path, KNOB, input="Keys", watched=True).do("learn Cell.2").send(0xB0, 7, 0)
    stage.wait(1).do("learn mix").send(0xB0, 8, 0).wait(1)
    assert (tmp_path / "piece.toml").read_text() == "somebody else's"
    made = tmp_path / "piece-2.toml"
    assert tomllib.loads(made.read_text())["controls"] == {"cc7": "Cell.2", "cc8": "mix"}
    assert perform.load(made).patch.inputs == ("Keys",)
    assert stage.snapshot.partner.mode == "answer"
    assert stage.problems == []


def test_a_screen_is_told_each_note_with_the_way_to_it(tmp_path):
    text = "S -> transpose(1) Motif\nMotif -> 9 @0 | 3"
    stage = Stage(tmp_path, text, watched=True).wait(0.2)
    (note,) = next(each.notes for each in stage.reports if hasattr(each, "notes"))
    assert (note.pitch, note.voice, text[note.at :]) == (65, "main", "3")
    assert [(link.label, link.weight) for link in note.chain] == [
        ("S.1", "S.1"),
        ("transpose(1)", None),
        ("Motif.2", "Motif.2"),
    ]
