from fractions import Fraction

import pytest

from perform.derive.derivation import Derivation
from perform.derive.timeline import Move, Timeline
from perform.language.knobs import edition
from perform.language.parse import parse
from perform.music.beat import to_beats, to_ticks
from tests.live.conductor.stage import Stage, rendered, within

STEPS = """voice a
voice b
voice c
S -> voice(a) loop A & voice(b) loop B & voice(c) loop C
A -> repeat(16) N/4
B -> repeat(14) octave(-1) N/4
C -> (1 2 3 4 5 6 7 8 9 10)/4
N -> 1 @2 | 3 | 5   # a comment
"""
EDITED = STEPS.replace("C -> (", "C -> octave(1) (")


def test_a_save_takes_over_at_the_barline_with_no_gap_and_no_loss_of_phase(tmp_path):
    stage = Stage(tmp_path, STEPS).to_beat(5.3).save(EDITED).to_beat(15.9).finish()
    for channel in (1, 2):
        assert stage.heard(channel) == rendered(STEPS, channel, bars=4)
    old, new = (rendered(text, 3, bars=4) for text in (STEPS, EDITED))
    assert stage.heard(3) == within(old, 0, 8) + within(new, 8, 16)


def test_an_edit_to_the_first_rule_is_heard_and_held_notes_finish(tmp_path):
    stage = Stage(tmp_path, "S -> loop 1*6").to_beat(1).save("S -> loop 5").to_beat(6.5).finish()
    assert stage.heard() == [(0, 60), (4, 67), (5, 67), (6, 67)]
    assert stage.beat_of(stage.struck()[0].end) == 6


def test_the_file_is_watched_through_an_editor_that_saves_by_renaming(tmp_path):
    stage = Stage(tmp_path, "S -> loop 1").to_beat(0.5)
    stage.grammar.rename(tmp_path / "piece.grammar~")
    stage.wait(0.05)
    (tmp_path / "new").write_text("S -> loop 5")
    (tmp_path / "new").rename(stage.grammar)
    assert stage.to_beat(4.5).finish().pitches() == [60, 60, 60, 60, 67]
    assert stage.problems == []


@pytest.mark.parametrize(
    ("bad", "where"),
    [
        (STEPS[: STEPS.index("N/4") + 2], ":5:"),
        ("", ":1:"),
        (STEPS + "  | transpos(2) 1 @0.01", ":9:"),
        ("\0\0\0", ":1:"),
    ],
)
def test_a_broken_save_changes_nothing_but_the_message(tmp_path, bad, where):
    stage = Stage(tmp_path, STEPS, watched=True).to_beat(1).save(bad).to_beat(7.5)
    assert f"piece.grammar{where}" in stage.snapshot.broken_save
    assert f"piece.grammar{where}" in stage.problems[0]
    assert stage.save(STEPS).snapshot.broken_save is None
    assert stage.to_beat(11.9).finish().heard() == rendered(STEPS, bars=3)


def test_undo_and_redo_go_between_the_saved_texts_and_leave_the_file(tmp_path):
    stage = Stage(tmp_path, "S -> loop 1*4").to_beat(1).save("S -> loop 2*4")
    stage.to_beat(5).do("undo").to_beat(9).do("redo").to_beat(12.5).finish()
    assert stage.pitches() == [60, 62, 60, 62]
    assert stage.grammar.read_text() == "S -> loop 2*4"


def test_moves_outlive_a_save_unless_their_own_rule_was_edited(tmp_path):
    text = "voice a\nvoice b\nS -> loop A & voice(b) loop B\nA -> 1*4 | 2*4 @0\nB -> 1*4 | 2*4 @0"
    stage = Stage(tmp_path, text).to_beat(1).do("A.1 0", "A.2 1", "B.1 0", "B.2 1").to_beat(5)
    stage.save(text.replace("B -> 1", "# about B\nB -> 3").replace("A ->", "A   ->"))
    stage.to_beat(8.5).finish()
    assert (stage.pitches(1), stage.pitches(2)) == ([60, 62, 62], [60, 62, 64])
    assert stage.remarks[-2].endswith("bar 3, and its values replace your moves of B.1, B.2")


def test_a_new_piece_that_would_be_over_starts_afresh_at_the_barline(tmp_path):
    stage = Stage(tmp_path, "S -> loop 1*4").to_beat(9).save("S -> 2 3 4*4").wait(10)
    assert stage.conductor.is_over
    assert stage.finish().heard()[3:] == [(12, 62), (13, 64), (14, 65)]


def test_a_piece_that_started_afresh_keeps_its_place_through_the_next_save(tmp_path):
    text = "S -> 1 2 3 4 5 6 7 8"
    stage = Stage(tmp_path, "S -> loop r").to_beat(9).save(text).to_beat(13)
    stage.save(text.replace("8", "1")).wait(10).finish()
    assert stage.pitches() == [60, 62, 64, 65, 67, 69, 71, 60]


def test_a_save_brings_its_tempo_instruments_voices_and_controllers_and_lifts_an_old_pedal(
    tmp_path,
):
    old = "voice a instrument=flute\nS -> cc(7, 50) cc(10, 3) cc(64, 127) loop 1"
    new = "tempo 60\nvoice a instrument=cello\nvoice b\n"
    new += "S -> cc(7, 90) cc(10, 3) loop (1 & voice(b) 3)"
    stage = Stage(tmp_path, old).to_beat(1).save(new).to_beat(6.5).finish()
    assert sorted(within(stage.messages(0xB0), 1, 5)) == [(4, 0xB0, 7, 90), (4, 0xB0, 64, 0)]
    assert [each[2] for each in stage.messages(0xC0)] == [73, 42]
    assert stage.heard(2) == [(4, 64), (6, 64)]


def test_a_saved_patch_and_a_new_seed_take_over_too(tmp_path):
    stage = Stage(tmp_path, STEPS, "").to_beat(1).do("seed 2").to_beat(5)
    stage.save('grammar = "piece.grammar"\n[voices.a]\nchannel = 9', stage.patch).to_beat(11.9)
    offline = rendered(STEPS, 1, seed=2, bars=3)
    assert within(stage.finish().heard(1), 4, 7.8) == within(offline, 4, 7.8)
    assert within(stage.heard(9), 8, 12) == within(offline, 8, 12)


def test_saving_a_weight_changes_only_that_number(tmp_path):
    text = "\ufeffknob k = 0.25\r\n" + STEPS.replace("\n", "\r\n")
    stage = Stage(tmp_path, text).do("N.1 7.5", "save").wait(0.01)
    assert stage.grammar.read_bytes() == text.replace("@2", "@7.5").encode()
    stage.to_beat(5).do("N.3 0", "k 1/3", "save").wait(0.01)
    saved = text.replace("@2", "@7.5").replace("| 5 ", "| 5 @0 ").replace("0.25", "1/3")
    assert stage.grammar.read_bytes() == saved.encode()


def test_weights_are_saved_into_an_edit_that_waits_but_never_over_a_broken_one(tmp_path):
    stage = Stage(tmp_path, STEPS).to_beat(1).save(EDITED).do("N.1 7", "save").wait(0.01)
    assert stage.grammar.read_text() == EDITED.replace("@2", "@7")
    stage.save("S -> (").do("save").wait(0.01)
    assert stage.grammar.read_text() == "S -> ("
    assert "left alone" in stage.problems[1]


def test_a_save_an_hour_in_with_3000_moves_is_heard_by_the_barline_after_next(tmp_path):
    stage = Stage(tmp_path, STEPS)
    playback, hour = stage.conductor.playback, 7200
    stamp = edition(playback.grammar, "N.1")
    playback.knobs.timeline.events += [
        Move(to_ticks(1 + Fraction(n * hour, 3001)), f"N.{n % 3 + 1}", n % 7 + 1, stamp)
        for n in range(3000)
    ]
    stage.is_frozen = True  # so that the hour passes at once
    stage.to_beat(hour)
    stage.is_frozen = False
    stage.to_beat(hour + 9).save(EDITED).to_beat(hour + 19.9).finish()
    for channel in (1, 2, 3):
        assert len(within(stage.heard(channel), hour + 8, hour + 20)) == 48
    assert min(pitch for _, pitch in within(stage.heard(3), hour + 16, hour + 20)) >= 72
    again = rederived(stage, STEPS, hour + 20)
    for channel in (1, 2):
        expected = within([note for note in again if note[2] == channel], hour + 8, hour + 20)
        assert within(stage.heard(channel), hour + 8, hour + 20) == [note[:2] for note in expected]


def rederived(stage, text, beats):
    timeline = Timeline(stage.conductor.playback.knobs.timeline.events)
    events = Derivation(parse(text), 1, timeline).advance(to_ticks(beats)).events
    return [(to_beats(start), pitch, voice + 1) for start, voice, pitch, *_ in events]


def test_a_move_does_not_come_back_with_the_text_that_it_was_made_on(tmp_path):
    text = "knob k = 0 in 0..12\nS -> loop shift(k) Bar\nBar -> c4*4 @1 | g4*4 @0"
    stage = Stage(tmp_path, text).to_beat(1).do("k 3", "Bar.1 0", "Bar.2 1", "save").to_beat(5)
    stage.save(text).to_beat(9).do("save").to_beat(12.5).finish()
    assert stage.pitches() == [60, 70, 60, 60]
    assert stage.grammar.read_text() == text


def test_a_performed_tempo_gives_way_to_an_edit_of_the_tempo(tmp_path):
    stage = Stage(tmp_path, "tempo 240\nS -> loop 1", watched=True).do("tempo 480")
    assert stage.save("tempo 240\nS -> loop 2").wait(2).snapshot.beats.tempo == 480
    assert stage.save("tempo 100\nS -> loop 2").wait(2).snapshot.beats.tempo == 100
    assert "the new text plays from bar 2" in stage.remarks


def test_a_runaway_that_is_saved_late_in_the_night_is_told_of_and_takes_over(tmp_path):
    text = "tempo 960\nvoice a\nvoice b\nS -> loop 1*4 & voice(b) loop 3*4"
    stage = Stage(tmp_path, text).wait(30)
    stage.save(text.replace("1*4", "2*4").replace("3*4", "(3 Half)\nHalf -> 1 diminish Half"))
    assert "in rule Half" in stage.wait(0.6).problems[0]
    assert stage.finish().pitches(1)[-1] == 62
