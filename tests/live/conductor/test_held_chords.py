"""The band follows the player's chords and the key commands, and the continuator the band."""

from fractions import Fraction

import pytest

import perform
from perform.live.conductor.controls.osc import read_message
from perform.live.messages import Do, Key
from perform.music.beat import to_ticks
from tests.live.conductor.stage import Stage, rendered, within

A_MINOR, F_MAJOR, G_SEVENTH = (45, 48, 52), (41, 45, 48), (43, 47, 50, 53)


def strike(stage, keys, spread=0.0):
    for key in keys:
        stage.send(0x90, key, 80).wait(spread)
    return stage


def lift(stage, keys):
    for key in keys:
        stage.send(0x80, key, 0)
    return stage


def spans(stage):
    ends = [(stage.beat_of(n.start), stage.beat_of(n.end), n.pitch) for n in stage.struck(1)]
    return sorted((round(float(a), 1), round(float(b), 1), pitch) for a, b, pitch in ends)


@pytest.mark.parametrize("lead", [0.0, 0.02])
def test_a_chord_struck_30_ms_before_a_note_is_heard_in_it_and_stays(tmp_path, lead):
    stage = Stage(tmp_path, "Piece -> loop over($held) (1 3 5 3)/2", lead=lead, input="Keys")
    lift(strike(stage.to_beat(0.94), A_MINOR).wait(0.1), A_MINOR).to_beat(2.9).finish()
    assert stage.heard(1)[:6] == [
        (Fraction(n, 2), pitch) for n, pitch in enumerate([60, 64, 76, 72, 69, 72])
    ]


def test_a_long_note_is_struck_again_once_for_a_late_and_uneven_chord(tmp_path):
    stage = Stage(tmp_path, "Piece -> over($held) (1*4 & 5/2)", input="Keys")
    strike(stage.to_beat(0.04), G_SEVENTH, spread=0.01).to_beat(5).finish()
    (first, fifth, again) = stage.struck(1)
    assert (first.pitch, fifth.pitch, again.pitch) == (60, 67, 67)
    assert again.start - stage.zero < 0.08 and stage.beat_of(again.end) == 4
    assert first.end == again.start


def test_the_take_replays_what_was_heard(tmp_path):
    text = "Piece -> loop ($held*2 & octave(-2) over($held) (1 5))"
    stage = Stage(tmp_path, text, input="Keys")
    for beat, keys in ((1.95, A_MINOR), (4.05, G_SEVENTH), (7, F_MAJOR)):
        lift(strike(stage.to_beat(beat), keys, 0.004).wait(0.3), keys)
    stage.to_beat(9.9).finish()
    taken = [n for n in perform.render(stage.takes[0]).notes if n.voice == "main"]
    assert spans(stage) == sorted(
        (round(float(n.beat), 1), round(float(n.beat + n.length), 1), n.pitch) for n in taken
    )
    assert {pitch % 12 for start, end, pitch in spans(stage) if start <= 4.5 < end} == {7, 11, 2, 5}


def test_keys_below_the_split_steer_and_those_above_are_answered(tmp_path):
    patch = '[input]\nport = "Keys"\nsplit = "c4"\n[continuator]\non_beat = true\nin_key = true'
    stage = Stage(tmp_path, "Piece -> loop over($held) 1", patch, watched=True)
    strike(stage.to_beat(0.5), A_MINOR).play([72, 74, 76, 79, 76, 74, 72, 71]).wait(4)
    assert stage.snapshot.chord == "Am" and stage.snapshot.partner.notes == 8
    assert set(stage.pitches(1)[1:]) == {69} and min(stage.pitches(2)) >= 60
    lift(stage, A_MINOR).finish()


def test_the_chord_stays_over_a_rewind_and_a_save_and_drums_do_not_change_it(tmp_path):
    stage = Stage(tmp_path, "Piece -> loop over($held) 1", input="Keys")
    lift(strike(stage.to_beat(0.5), F_MAJOR), F_MAJOR).wait(1)
    for drum in (38, 42, 45):
        stage.send(0x99, drum, 100).send(0x89, drum, 0)
    stage.do("rewind").wait(1).save("Piece -> loop over($held) 3").wait(3).finish()
    assert list(dict.fromkeys(stage.pitches(1))) == [60, 65, 69]


def test_no_note_comes_back_after_a_panic(tmp_path):
    stage = Stage(tmp_path, "Piece -> $held*16", input="Keys").to_beat(1).do("panic")
    strike(stage, F_MAJOR).wait(1).finish()
    assert stage.pitches(1) == [60, 64, 67]


SCALE = "Piece -> loop (1 2 3 4)"


def test_a_key_and_a_transposition_are_heard_from_the_next_barline(tmp_path):
    stage = Stage(tmp_path, SCALE, watched=True).to_beat(1).do("key D minor")
    assert stage.snapshot.pending == ("key",)
    stage.to_beat(5).do("transpose -3").to_beat(9)
    assert (stage.snapshot.key, stage.snapshot.transposition) == ("B minor", -3)
    stage.do(read_message("/perform/transpose", [0.0])).to_beat(13).do("key").to_beat(19.5).finish()
    bars = [
        [60, 62, 64, 65],
        [62, 64, 65, 67],
        [59, 61, 62, 64],
        [62, 64, 65, 67],
        [60, 62, 64, 65],
    ]
    assert stage.pitches() == [pitch for bar in bars for pitch in bar]
    assert [note.pitch for note in perform.render(stage.takes[0]).notes] == stage.pitches()


def test_a_key_outlasts_a_save_and_a_resume_but_not_an_edit_of_its_line(tmp_path):
    stage = Stage(tmp_path, SCALE).do("key E", "transpose 1").to_beat(1)
    stage.save("Piece -> loop 3").to_beat(5).finish()
    assert within(stage.heard(), 4, 5) == [(4, 69)]
    stage = Stage(tmp_path, "Piece -> loop 3", resume=str(stage.takes[0])).to_beat(1)
    stage.save("key G\nPiece -> loop 3").to_beat(4.5).finish()
    assert stage.pitches() == [69, 69, 69, 69, 71]


def test_a_knob_wins_over_the_command_of_its_name(tmp_path):
    text = "knob transpose = 0 in 0..7\nPiece -> loop transpose(transpose) 1"
    stage = Stage(tmp_path, text).do("transpose 2").to_beat(1.5)
    stage.do(read_message("/perform/transpose", [4])).to_beat(2.5).finish()
    assert stage.pitches() == [60, 64, 67] and not stage.problems


def test_osc_tells_a_key_press_from_a_change_of_key():
    assert read_message("/perform/key", [60, 100]) == Key(bytes((0x90, 60, 100)))
    assert read_message("/perform/key", ["F# minor"]) == Do("key", "F# minor")
    assert read_message("/perform/key", ["F#", "minor"]) == Do("key", "F# minor")


@pytest.mark.parametrize(
    ("command", "says"),
    [
        ("key H", "unknown key H"), ("key D minr", "minor"), ("transpose", "whole number"),
        ("transpose 99", "-48 to 48"), ("transpose +-2", "whole number"),
        ("forget it", "forget all"),
    ],
)  # fmt: skip
def test_a_bad_command_is_explained_and_changes_nothing(tmp_path, command, says):
    stage = Stage(tmp_path, SCALE).do(command).to_beat(5.5).finish()
    assert says in stage.problems[0] and stage.heard() == within(rendered(SCALE), 0, 6)


def harmony(stage, start, end):
    spans = stage.conductor._player_input.harmony(to_ticks(start), to_ticks(end))
    return [(beat, str(key), chord and chord.root) for beat, key, chord in spans]


@pytest.mark.parametrize("named", ["changes($c)", ""])
def test_the_keys_and_chords_ahead_are_known_whether_named_or_not(tmp_path, named):
    text = f"""Piece -> loop (Verse key(Eb) Verse shift(2) Verse)
Verse -> $c = ("I"*4 "IV"*2 "V7"*2)  {named} $c & octave(-2) over($c) repeat(8) 1 & repeat(8) hat"""
    stage = Stage(tmp_path, text, input="Keys").to_beat(1)
    assert harmony(stage, 5, 21) == [
        (5, "C major", 5), (6, "C major", 7),
        (8, "Eb major", 3), (12, "Eb major", 8), (14, "Eb major", 10),
        (16, "D major", 2), (20, "D major", 7),
    ]  # fmt: skip


def test_the_chords_ahead_follow_a_knob_that_moves_after_they_were_seen(tmp_path):
    text = 'knob up = 0 in 0..7\nPiece -> loop ($c = shift(up) "I"*4  changes($c) r*4)'
    stage = Stage(tmp_path, text, input="Keys", watched=True).to_beat(1)
    assert harmony(stage, 4, 12) == [(4, "C major", 0)]
    stage.do("up 5").to_beat(3)
    assert harmony(stage, 0, 12) == [(0, "C major", 0), (4, "C major", 5)]
    assert (stage.snapshot.chord, stage.to_beat(5).snapshot.chord) == ("C", "F")


def test_looking_ahead_changes_no_note_of_the_band(tmp_path):
    text = "Piece -> loop best(3) repeat(4) degree(random(1, 8)) & loop answer(4)"
    stage = Stage(tmp_path, text, "[continuator]", input="Keys").to_beat(1)
    harmony(stage, 0, 32)
    assert stage.to_beat(15.5).finish().heard() == within(rendered(text), 0, 16)


@pytest.mark.parametrize("swing", ["1/2", "2/3"])
def test_the_rest_of_an_answer_follows_a_new_held_chord_even_over_a_save(tmp_path, swing):
    def answer(chord):
        patch = 'input = { port = "Keys", split = "c4" }\n[continuator]\nmode = "trade"'
        stage = Stage(tmp_path, text := f"swing {swing}\nPiece -> loop over($held) 1", patch)
        stage.play([72, 76, 79, 76, 79, 84, 79, 76, 74, 76, 79, 72], gap=0.25, held=0.2)
        strike(stage.to_beat(9.5), chord).to_beat(10.5).save(f"{text} # saved").to_beat(16)
        return [(beat, pitch % 12) for beat, pitch in stage.finish().heard(2) if beat > 9.55]

    plain, changed = answer(()), answer((40, 44, 47))
    assert changed and [beat for beat, _ in changed] == [beat for beat, _ in plain]
    assert all(tone in (4, 8, 11) if beat % 1 == 0 else tone != 7 for beat, tone in changed)
    assert {beat % 1 for beat, _ in plain} <= {0, Fraction(swing)}  # the call was straight


def test_a_note_that_the_end_cuts_short_is_still_replaced(tmp_path):
    stage = Stage(tmp_path, "Piece -> over($held) 1*16", input="Keys", bars=2)
    strike(stage.to_beat(1.95), F_MAJOR).to_beat(9).finish()
    assert spans(stage) == [(0, 2, 60), (2, 8, 65)]


def test_keys_that_were_lifted_while_the_port_hung_are_not_in_later_chords(tmp_path):
    stage = Stage(tmp_path, "Piece -> loop over($held) 1", input="Keys", watched=True)
    strike(stage, (36, 40, 43)).wait(1).conductor.playback.port.hang()
    assert strike(stage.wait(3), [38]).wait(0.1).snapshot.chord == "Dm"


def test_a_tritone_alone_is_a_seventh_chord(tmp_path):
    stage = Stage(tmp_path, "Piece -> loop $held", input="Keys", watched=True)
    assert strike(stage, (52, 58)).snapshot.chord == "C7"
