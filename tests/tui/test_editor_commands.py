"""What the conductor does for an editor, on a fake clock."""

from perform.live.messages import Adopt, Audition, Sounded, Text
from tests.live.conductor.stage import Stage

TWO_NOTES = Audition((Sounded(0, 1, 72, 80, "main"), Sounded(1, 0.5, 74, 80, "unsaved")))


def test_an_audition_takes_the_place_of_the_piece_which_then_comes_back(tmp_path):
    stage = Stage(tmp_path, "S -> loop 1", watched=True).to_beat(1.4).do(TWO_NOTES)
    assert stage.snapshot.pending == ("audition",)
    heard = stage.to_beat(5.5).finish().heard()
    assert heard == [(0, 60), (1, 60), (2, 72), (3, 74), (4, 60), (5, 60)]


def test_a_piece_that_stood_still_does_so_again_after_an_audition(tmp_path):
    for standstill in ("pause", "stop"):
        stage = Stage(tmp_path, "S -> loop 1", watched=True).to_beat(0.4).do(standstill).wait(0.1)
        stage.do(TWO_NOTES).wait(3)
        assert not stage.snapshot.beats.running
        assert stage.pitches() == [60, 72, 74]
        assert stage.do("play").wait(0.45).finish().pitches() == [60, 72, 74, 60]


def test_a_second_audition_cuts_the_first(tmp_path):
    stage = Stage(tmp_path, "S -> loop 1", watched=True).to_beat(0.4).do(TWO_NOTES).to_beat(1.4)
    stage.do(Audition((Sounded(0, 1, 80, 80, "main"),))).to_beat(3.5)
    assert stage.finish().heard() == [(0, 60), (1, 72), (2, 80), (3, 60)]


def test_a_copy_takes_over_at_the_barline_under_the_same_patch_and_is_watched(tmp_path):
    stage = Stage(tmp_path, "S -> loop 1", "[voices.main]\nchannel = 5", watched=True).to_beat(1)
    copy = tmp_path / "copy.grammar"
    copy.write_text("S -> loop 2")
    stage.do(Adopt(str(copy))).to_beat(5)
    copy.write_text("S -> loop 3 ")
    stage.to_beat(8.5).finish()
    assert stage.pitches(channel=5) == [60] * 4 + [62] * 4 + [64]
    assert [each.path for each in stage.reports if isinstance(each, Text)][-1] == str(copy)
