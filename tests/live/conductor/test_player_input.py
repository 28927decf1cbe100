from statistics import mean

import mido
import pytest

import perform
from perform.live.messages import Key
from perform.runners import continuator_jobs as jobs
from tests.live.conductor.stage import Stage, rendered, within
from tests.live.conductor.test_takes import derived_again

RUN = [60, 62, 64, 65, 67, 65, 64, 62, 64, 60]
INPUT = '[input]\nport = "Keys"\n'


def jam(folder, **plan):
    return Stage(folder, input="Keys", **plan).wait(0.3)


def phrases(stage):
    return [job.phrase for job in stage.worker.jobs if isinstance(job, jobs.Learn)]


def test_a_quick_phrase_is_answered_promptly_in_its_own_notes_and_pace(tmp_path):
    stage = jam(tmp_path).play(RUN)
    released = stage.now
    answer = stage.wait(5).finish().struck()
    assert 0.2 < answer[0].start - released < 0.7
    assert len(answer) == len(RUN)
    assert {note.pitch for note in answer} <= set(RUN)
    assert answer[-1].start - answer[0].start == pytest.approx(0.15 * 9, rel=0.2)
    assert {note.velocity for note in answer} == {90}


def test_the_player_coming_in_stops_the_answer_but_not_the_voice_that_it_shares(tmp_path):
    text = "voice lead\nS -> loop c7*4"
    stage = Stage(tmp_path, text, INPUT + '[continuator]\nvoice = "lead"').play(RUN).wait(0.75)
    came_in = stage.send(0x90, 50, 90).now
    notes = stage.wait(3).finish().struck(1)
    answer = [note for note in notes if note.pitch != 96]
    assert 1 < len(answer) < 5
    assert max(note.end for note in answer) <= came_in
    assert [note.end - note.start for note in notes if note.pitch == 96][:2] == pytest.approx(
        [2, 2]
    )
    assert {note.voice for note in perform.render(stage.takes[0]).notes} == {"lead"}


def test_a_footswitch_ends_the_phrase_at_once(tmp_path):
    stage = Stage(tmp_path, "S -> loop r", INPUT + '[controls]\ncc67 = "answer"\n[continuator]')
    pressed = stage.play(RUN, gap=1, held=0.9).send(0xB0, 67, 127).now
    assert stage.wait(0.1).finish().struck()[0].start - pressed < 0.03


def test_with_a_grammar_playing_the_answer_enters_on_the_beat_and_in_the_key(tmp_path):
    stage = Stage(tmp_path, "key D major\nS -> loop r", input="Keys").play(RUN).wait(6).finish()
    beats = [beat for beat, _ in stage.heard()]
    assert beats[0].denominator == 1
    assert all(12 % beat.denominator == 0 for beat in beats)
    in_key = [pitch % 12 in {2, 4, 6, 7, 9, 11, 1} for pitch in stage.pitches()]
    assert in_key[-1]
    assert mean(in_key) > 0.8  # the key is a cost, and the player's C and F are outside it


def test_trading_bars_takes_turns_on_the_barline_even_when_the_player_runs_up_to_it(tmp_path):
    stage = Stage(tmp_path, "S -> loop r", INPUT + '[continuator]\nmode = "trade"\nbars = 2')
    for turn in (8, 24):
        stage.to_beat(turn).play([*RUN, *RUN[:6]], gap=0.25, held=0.24)
    beats = [beat for beat, _ in stage.to_beat(44).finish().heard()]
    assert {16, 32} <= set(beats)
    assert all(beat // 8 in (2, 4) for beat in beats)
    assert [len(phrase.notes) for phrase in phrases(stage)] == [16, 16]


def test_accompanying_plays_along_with_what_is_held_and_stops_with_the_player(tmp_path):
    stage = jam(tmp_path, mode="accompany").play(RUN * 2, gap=0.25, held=0.2)
    began = stage.now
    for pitch in (53, 57, 60):
        stage.send(0x90, pitch, 70)
    stage.wait(4)
    for pitch in (53, 57, 60):
        stage.send(0x80, pitch, 0)
    notes = stage.wait(10).finish().struck()
    along = [note.pitch % 12 for note in notes if began + 0.7 < note.start < began + 4]
    assert len(along) >= 4  # a note for each two beats
    assert not {6, 10, 1, 4, 8, 11} & set(along)  # a semitone from a note that is held
    assert notes[-1].start < began + 8


ACCOMPANY = '[continuator]\nmode = "accompany"\n'


def test_accompanying_falls_in_with_each_chord_on_stage_as_in_a_render(tmp_path):
    stage = Stage(tmp_path, "S -> loop r", ACCOMPANY + INPUT)
    chords = {4.1: (60, 64, 67), 7.9: (57, 60, 64), 12.14: (62, 65, 69), 16: (55, 59, 62)}
    track, last = mido.MidiTrack(), 0
    for beat, keys in chords.items():
        for status, at in ((0x90, beat), (0x80, beat + 3.5)):
            for key in keys:
                stage.to_beat(at).send(status, key, 80)
                track.append(mido.Message.from_bytes([status, key, 80], round(480 * at) - last))
                last = round(480 * at)
    live = stage.to_beat(20).finish().heard()
    mido.MidiFile(tracks=[track]).save(tmp_path / "chords.mid")
    notes = perform.render(stage.patch, performer=tmp_path / "chords.mid", bars=5, seed=1).notes
    for heard in (live, [(note.beat, note.pitch) for note in notes]):
        for beat, keys in chords.items():
            start, pitch = within(heard, beat - 0.3, beat + 1)[0]
            assert pitch % 12 == keys[0] % 12
            assert round(beat) - 0.01 <= start <= max(round(beat), beat + 0.07) + 0.03


@pytest.mark.parametrize(
    ("band", "role"),
    [
        ("kick snare", "bass"),
        ("c4 & e4 & g4", "bass"),
        ("c3 & e3 & g3", "bass"),
        ("c2 g2", "chords"),
        ("c3 d3", "chords"),
        ("c2 (c4 & e4 & g4)", "counter"),
    ],
)
def test_accompanying_takes_a_role_that_the_band_leaves_free(tmp_path, band, role):
    stage = Stage(tmp_path, f"S -> loop ({band})", ACCOMPANY + INPUT, watched=True).wait(0.3)
    assert stage.play([76, 79, 81, 79], gap=0.4).snapshot.partner.role == role


def test_the_grammar_develops_what_was_heard_and_the_take_has_the_same_answers(tmp_path):
    text = "voice a\nvoice b\nS -> loop ($heard) & voice(b) loop answer(4)"
    stage = Stage(tmp_path, text, input="Keys").to_beat(4).play([60, 64, 67], gap=0.5, held=0.45)
    stage.to_beat(19.9).finish()
    assert stage.heard(1)[:4] == [(12, 60), (13, 64), (14, 67), (16, 60)]
    assert within(stage.heard(2), 12, 16)
    assert within(stage.heard(2), 16, 20)
    again = sorted(note[:2] for note in derived_again(stage.takes[0]))
    assert (
        again
        == stage.heard()
        == sorted(n[:1] + n[2:3] for n in perform.render(stage.takes[0]).notes)
    )


def test_a_late_answer_gives_way_to_a_rest_and_holds_up_no_other_voice(tmp_path):
    text = "voice a\nvoice b\nS -> loop 1/4 & voice(b) loop (answer(3) c7)"
    stage = Stage(tmp_path, text, input="Keys")
    stage.worker.delay = 60
    stage.play(RUN).to_beat(15.9).finish()
    assert stage.heard() == rendered(text, bars=4)
    assert sorted(note[:2] for note in derived_again(stage.takes[0])) == stage.heard()


def test_a_busy_player_thins_the_voices(tmp_path):
    text = "knob busy = 0\nS -> loop thin(busy) c7/4"
    stage = Stage(tmp_path, text, INPUT + '[controls]\ndensity = "busy"').to_beat(4)
    heard = stage.play(RUN * 8, gap=0.08, held=0.05).to_beat(44).finish().heard()
    assert [len(within(heard, *span)) for span in ((0, 4), (40, 44))] == [16, 16]
    assert len(within(heard, 12, 16)) < 4


@pytest.mark.parametrize("delay", [0.002, 0.02, 0.12])
@pytest.mark.parametrize("thru", ["", 'thru = "main"\n'])
def test_our_own_output_coming_back_is_not_learned_or_answered_for_ever(tmp_path, delay, thru):
    stage = Stage(tmp_path, "S -> loop r", INPUT + thru + "[continuator]")
    played = [
        (0.15 * n + held, bytes((0x90, pitch, 0 if held else 90)))
        for n, pitch in enumerate(RUN)
        for held in (0, 0.1)
    ]
    looped = 0
    while stage.now < 20:
        stage.wait(0.002)
        sent = stage.port.log
        while looped < len(sent) and sent[looped].time + delay <= stage.now:
            stage.send(*sent[looped].message)
            looped += 1
        while played and played[0][0] <= stage.now:
            stage.send(*played.pop(0)[1])
    assert stage.finish().struck()[-1].start < 16
    if delay < 0.03:
        assert [[note.pitch for note in phrase.notes] for phrase in phrases(stage)] == [RUN]


def test_a_player_who_repeats_a_note_is_not_taken_for_feedback(tmp_path):
    stage = Stage(tmp_path, "S -> loop r", INPUT + 'thru = "main"').play([60] * 24, 0.1, 0.05)
    assert stage.finish().pitches() == [60] * 24


def test_the_player_is_echoed_only_to_the_built_in_sound_or_by_thru(tmp_path):
    assert jam(tmp_path, mode="off").play([60]).wait(3).finish().struck() == []
    stage = jam(tmp_path, mode="off", output="synth").play([60]).wait(3).finish()
    assert stage.pitches() == [60]
    assert [(note.voice, note.pitch) for note in perform.render(stage.takes[0]).notes] == [
        ("player", 60)
    ]


def test_the_computers_keyboard_is_a_player_too(tmp_path):
    stage = Stage(tmp_path, output="synth", watched=True)
    for pitch in RUN:
        stage.do(Key(bytes((0x90, pitch, 80)))).wait(0.1).do(Key(bytes((0x80, pitch, 0)))).wait(
            0.05
        )
    assert stage.snapshot.partner.doing == "listening"
    assert stage.wait(0.6).snapshot.partner[1:4] == ("answering", 1, 10)
    assert stage.wait(3).finish().pitches(2) == RUN
    assert len(stage.pitches(1)) == len(RUN)


def test_what_was_learned_can_be_forgotten_saved_and_loaded(tmp_path):
    style = tmp_path / "mine.style"
    stage = jam(tmp_path, save_style=str(style)).play(RUN).wait(4).play([40, 41, 42]).wait(4)
    stage.do("forget").finish()
    assert [len(phrase.notes) for phrase in perform.load_style(style).phrases] == [10]
    assert jam(tmp_path, style=str(style), watched=True).snapshot.partner.notes == 10


def recording(path, pitches, start=2.0, gap=0.5):
    track = mido.MidiTrack()
    for index, pitch in enumerate(pitches):
        track.append(
            mido.Message("note_on", note=pitch, time=round(960 * (0.05 if index else start)))
        )
        track.append(mido.Message("note_off", note=pitch, time=round(960 * (gap - 0.05))))
    mido.MidiFile(tracks=[track], ticks_per_beat=480).save(path)
    return path


def test_a_recording_stands_in_for_the_performer(tmp_path):
    played = recording(tmp_path / "in.mid", [60, 64, 67])
    text = "voice a\nvoice b\nS -> loop transpose(1) $heard & voice(b) loop answer(4)"
    first, second = (
        perform.render(perform.parse(text), bars=40, seed=1, performer=played) for _ in "12"
    )
    assert first.notes == second.notes
    assert [(note.beat, note.pitch) for note in first.notes if note.voice == "a"][:3] == [
        (12, 62),
        (13, 65),
        (14, 69),
    ]
    assert {note.beat // 4 for note in first.notes if note.voice == "b"} == set(range(3, 40))
    with pytest.raises(perform.PerformError, match="is an input"):
        perform.render(perform.parse(text), played, bars=1, performer=played)


def test_a_stand_in_is_answered_as_a_player_would_be(tmp_path):
    played = recording(tmp_path / "in.mid", RUN, gap=0.25)
    offline = perform.render(perform.parse("S -> loop r"), bars=8, seed=1, performer=played).notes
    stage = Stage(tmp_path, "S -> loop r", input="Keys").to_beat(4).play(RUN, 0.25, 0.2, 64)
    assert [(note.beat, note.pitch) for note in offline] == stage.wait(10).finish().heard() != []


def test_a_motif_is_the_notes_of_a_file_beside_the_grammar_and_is_watched(tmp_path):
    recording(tmp_path / "theme.mid", [60, 61], start=0)
    stage = Stage(tmp_path, 'S -> loop (motif("theme.mid") octave(1) motif("theme.mid"))').to_beat(
        1
    )
    recording(tmp_path / "theme.mid", [50, 52], start=0)
    assert stage.to_beat(7.9).finish().pitches() == [60, 61, 72, 73, 50, 52, 62, 64]


def test_an_answer_on_chords_follows_each_chord_as_it_comes(tmp_path):
    played = recording(tmp_path / "in.mid", RUN, gap=0.25)
    text = 'S -> $c = ("Ab"*3 "E7"*2 r) loop answer(4, $c)'
    notes = perform.render(perform.parse(text), bars=24, seed=1, performer=played).notes
    tones = [{8, 0, 3}] * 3 + [{4, 8, 11, 2}] * 2 + [{0, 2, 4, 5, 7, 9, 11}]
    assert len(notes) > 60
    assert mean(n.pitch % 12 in tones[int(n.beat % 6)] for n in notes if n.beat % 1 == 0) > 0.75


def test_drums_are_echoed_answered_and_kept_on_channel_10(tmp_path):
    stage = Stage(tmp_path, output="synth", input="Keys")
    for drum in (36, 42, 38, 42) * 3:
        stage.send(0x99, drum, 100).wait(0.05).send(0x89, drum, 0).wait(0.15)
    notes = stage.wait(6).finish().struck()
    assert len(notes) > 16 and {note.channel for note in notes} == {10}
    taken = perform.render(stage.takes[0], tmp_path / "take.mid").notes
    assert [(n.channel, n.pitch) for n in taken] == [(n.channel, n.pitch) for n in notes]
    offline = perform.render(perform.parse("Band -> loop 1"), performer=tmp_path / "take.mid")
    assert {n.channel for n in offline.notes if n.rule == "answer"} == {10}


def test_at_the_top_of_its_patience_only_the_footswitch_ends_a_phrase(tmp_path):
    stage = jam(tmp_path).do("answer.patience 4").play(RUN).wait(20)
    assert not stage.struck()
    assert stage.do("answer").wait(2).struck()


def test_a_role_is_kept_to_and_comes_back_on_resuming(tmp_path):
    def accompaniment(stage):
        return stage.play([76, 79, 81, 79] * 4, gap=0.4, held=0.35).wait(4).finish().struck()

    free = accompaniment(jam(tmp_path, mode="accompany"))
    assert max(note.pitch for note in free) < 56
    stage = jam(tmp_path, mode="accompany").do("role chords")
    chords = accompaniment(stage)
    assert len({note.start for note in chords}) <= len(chords) / 2
    assert max(note.pitch for note in chords) < 76
    again = jam(tmp_path, mode="accompany", resume=str(stage.takes[0]), watched=True)
    assert again.snapshot.partner.role == "chords"


def test_forget_all_leaves_nothing_to_resume(tmp_path):
    stage = jam(tmp_path).play(RUN).wait(4).play(RUN).wait(4).do("forget all").wait(1).finish()
    again = jam(tmp_path, resume=str(stage.takes[0]), watched=True).wait(1)
    assert again.snapshot.partner.notes == 0


def test_a_sliders_short_name_leads_to_the_whole_one(tmp_path):
    assert "did you mean answer.patience?" in jam(tmp_path).do("patience 2").problems[0]


def test_a_piece_for_a_player_says_so_when_it_can_hear_none(tmp_path):
    assert "--in PORT" in Stage(tmp_path, "Piece -> loop $held").remarks[1]
