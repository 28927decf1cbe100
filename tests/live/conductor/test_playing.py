import subprocess
import sys
from fractions import Fraction
from itertools import pairwise

import mido
import pytest

import perform
from tests.live.conductor.stage import Stage, rendered, within

TWO_VOICES = """
voice a instrument=flute
voice b
S -> voice(a) loop Cell & voice(b) octave(-1) loop (1 | 3 | 5)*3/2
Cell -> (1 2 3 4)/4 | (5 3)/2 | (3 4 5)/3 | reverse (1 2/2 3/2)
"""


def file_messages(path):
    time, messages = 0.0, []
    for message in mido.MidiFile(path):
        time += message.time
        if not message.is_meta:
            data = message.bytes()
            messages.append((time, *data[: 2 if message.type == "note_off" else 3]))
    return sorted(messages, key=lambda each: (round(each[0], 3), each[1:]))


@pytest.mark.parametrize("piece", ["canon", "blues", "techno", "plant", "waltz"])
def test_a_port_gets_exactly_the_messages_of_the_offline_render(tmp_path, piece):
    perform.render(piece, tmp_path / "offline.mid", bars=6, seed=1)
    stage = Stage(tmp_path, pieces=(piece,), bars=6).wait(60)
    assert stage.conductor.is_over
    sent = [
        (max(0, time - stage.zero), *message[: 2 if message[0] & 0xF0 == 0x80 else 3])
        for time, _, message in stage.finish().port.sent()
    ]
    sent.sort(key=lambda each: (round(each[0], 3), each[1:]))
    written = file_messages(tmp_path / "offline.mid")
    for message in {each[1:] for each in (*sent, *written)}:
        times = [[each[0] for each in side if each[1:] == message] for side in (sent, written)]
        assert times[0] == pytest.approx(times[1], abs=2e-4), message


def test_a_piece_that_ends_is_played_out_and_then_the_performance_is_over(tmp_path):
    stage = Stage(tmp_path, "swing 2/3\nS -> 1 [5*4] 2/2").to_beat(4.9)
    assert not stage.conductor.is_over
    assert stage.wait(0.2).conductor.is_over
    assert [(n.pitch, stage.beat_of(n.end)) for n in stage.finish().struck()] == [
        (60, 1),
        (62, Fraction(5, 3)),
        (67, 5),
    ]


def test_tempo_changes_however_sudden_lose_no_note(tmp_path):
    stage = Stage(tmp_path, "tempo 60\nS -> 1 2 tempo(1200) repeat(40) 3/4 tempo(30) 5 6").wait(20)
    starts = [note.start - stage.zero for note in stage.finish().struck()]
    assert starts == pytest.approx([0, 1, *(2 + n / 80 for n in range(40)), 2.5, 4.5])


def test_lines_in_different_tuplets_meet_exactly_after_a_thousand_bars(tmp_path):
    text = "tempo 9600\nS -> loop c3/2 & loop c4/3 & loop c5/5 & loop c6/7"
    stage = Stage(tmp_path, text, bars=1000)
    while stage.now < 30 and not stage.conductor.is_over:
        # `wait` would wake the conductor for each of the 68,000 notes, and it needs only its ticks.
        stage.port.advance_to(stage.conductor.deadline())
        stage.wait(0)
    struck = stage.finish().struck()
    for pitch, parts in ((48, 2), (60, 3), (72, 5), (84, 7)):
        starts = [note.start - stage.zero for note in struck if note.pitch == pitch]
        assert len(starts) == 4000 * parts
        assert starts[::parts] == pytest.approx([beat / 160 for beat in range(4000)], abs=1e-9)


def test_after_a_stall_it_resumes_in_phase_with_no_burst(tmp_path):
    stage = Stage(tmp_path, TWO_VOICES).to_beat(3.1)
    stage.is_frozen = True
    stage.wait(2)
    assert all(note.end < stage.now for note in stage.struck())
    stage.is_frozen = False
    stage.to_beat(15.9).finish()
    assert within(stage.heard(), 3.4, 7) == []
    assert within(stage.heard(), 7.2, 15) == within(rendered(TWO_VOICES, bars=4), 7.2, 15)


def test_a_long_pause_releases_the_notes_and_then_gives_full_lengths(tmp_path):
    stage = Stage(tmp_path, "S -> cc(64, 127) loop (1 2)*2").to_beat(1).do("pause").wait(300)
    assert [note.end for note in stage.struck()] == [pytest.approx(stage.zero + 0.5)]
    assert stage.messages(0xB0)[-1][2:] == (64, 0)
    stage.do("play").wait(3).finish()
    assert [note.end - note.start for note in stage.struck()[1:3]] == pytest.approx([1, 1])
    assert stage.pitches() == [60, 62, 60, 62]


def test_stop_goes_back_to_the_start_and_waits_with_the_knobs_where_they_were(tmp_path):
    text = "knob up = 0 in 0..7\nS -> loop transpose(up) (1 2 3 4 5 6 7)"
    stage = Stage(tmp_path, text).to_beat(2.5).do("up 7", "stop").wait(5)
    assert stage.pitches() == [60, 62, 64]
    assert stage.do("play").wait(0.9).pitches()[3:] == [72, 74]
    assert stage.do("rewind").wait(0.9).finish().pitches()[5:] == [72, 74]


def test_end_cuts_at_the_next_barline(tmp_path):
    stage = Stage(tmp_path, "S -> loop 1*3").to_beat(4.5).do("end").wait(10)
    assert stage.conductor.is_over
    assert [(stage.beat_of(n.start), stage.beat_of(n.end)) for n in stage.finish().struck()] == [
        (0, 3),
        (3, 6),
        (6, 8),
    ]


def test_on_a_screen_the_end_of_the_music_is_not_the_end(tmp_path):
    stage = Stage(tmp_path, "S -> 1 2", watched=True).wait(3)
    assert not stage.conductor.is_over
    assert not stage.snapshot.beats.running
    assert stage.do("play").wait(3).finish().pitches() == [60, 62, 60, 62]


def test_taps_set_the_tempo_and_a_nudge_moves_the_beat(tmp_path):
    stage = Stage(tmp_path, "S -> loop 1")
    for _ in range(4):
        stage.wait(0.4).do("tap")
    stage.wait(1.9).do("nudge -30").wait(2).finish()
    gaps = [later.start - note.start for note, later in pairwise(stage.struck())][3:]
    assert sorted(gaps) == pytest.approx([0.4] * (len(gaps) - 1) + [0.43])


@pytest.mark.parametrize(
    ("bad", "says"),
    [
        ("loop (1 degree(1/zero))", "division by zero"),
        ("(r*8 reverse loop 2)", "drawn whole"),
        ("loop (1 Half)\nHalf -> 1 diminish Half", "in rule Half"),
        ("loop (1 Fan)\nFan -> r/8 [Fan] Fan", "lines"),
        ("loop lasts(4) (1 2 3)", "lasts 3 beats"),
    ],
)
def test_a_failing_line_is_told_of_once_and_the_others_play_on(tmp_path, bad, says):
    good = "knob zero = 0\nvoice a\nvoice b\nS -> voice(a) loop (1 | 2 | 3)/4"
    stage = Stage(tmp_path, f"{good} & voice(b) {bad}").to_beat(9.9).finish()
    assert stage.heard(1) == within(rendered(good, bars=3), 0, 10)
    assert len([problem for problem in stage.problems if says in problem]) == 1
    assert "piece.grammar:" in stage.problems[0]


def test_a_line_that_failed_comes_back_at_a_barline_once_the_cause_is_gone(tmp_path):
    stage = Stage(tmp_path, "knob k = 1\nS -> loop degree(1/k)").to_beat(1.5).do("k 0")
    stage.to_beat(5).do("k 1").to_beat(9.5).finish()
    assert stage.heard() == [(0, 60), (1, 60), (8, 60), (9, 60)]


def test_a_port_of_the_plan_that_is_missing_or_ambiguous_ends_it_at_once(tmp_path):
    for port, says in (("Nord", "no MIDI output"), ("Port", "could be any")):
        stage = Stage(tmp_path, "S -> loop 1", outputs=("Port 1", "Port 10"), output=port)
        assert stage.conductor.is_over
        assert says in stage.conductor.problem
        assert stage.finish().port.log == []
        assert stage.takes == []


def test_a_command_that_cannot_be_obeyed_is_answered_and_the_music_goes_on(tmp_path):
    stage = Stage(tmp_path, TWO_VOICES)
    stage.do("mute c", "Cell.9 1", "Cell.1 -1", "scene x", "hold Cel", "next", "undo", "keep 0")
    assert len(stage.problems) == 8
    assert "did you mean Cell?" in stage.problems[4]
    assert stage.to_beat(3.9).finish().heard() == rendered(TWO_VOICES, bars=1)


def test_a_nudge_forward_passes_over_no_note(tmp_path):
    stage = Stage(tmp_path, "S -> loop 1/4").to_beat(1.1).do("nudge 300").wait(2).finish()
    starts = [note.start - stage.zero for note in stage.struck()]
    assert starts[-1] == pytest.approx((len(starts) - 1) / 8 - 0.3)


def test_the_same_mistake_is_answered_each_time_that_it_is_typed(tmp_path):
    stage = Stage(tmp_path, "knob k = 0\nS -> loop 1").do("mute z", "mute z", "k abc")
    assert [problem[:15] for problem in stage.problems] == ["unknown voice z"] * 2 + [
        "k takes a numbe"
    ]


def test_the_conductor_starts_without_numpy():
    code = "import sys, perform.live.conductor.conductor; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
