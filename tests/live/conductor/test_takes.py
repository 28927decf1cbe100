import json
from collections import Counter
from fractions import Fraction
from pathlib import Path

import mido
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import perform
from perform.derive.derivation import Derivation
from perform.derive.timeline import Timeline
from perform.files.take.format import ticks
from perform.files.take.lines import read_rows
from perform.language.parse import parse
from perform.live.recording import take_file
from perform.music.beat import to_beats
from tests.live.conductor.logged import read_timeline_row
from tests.live.conductor.stage import Stage, rendered, within

PIECE = """voice a
voice b
knob up = 0 in 0..7
knob long = 0.5
S -> voice(a) loop Phrase & voice(b) octave(-2) loop Bass
Phrase -> $m = Cell $m Vary $m [r transpose(up) 8/2]
Cell -> (1 2 3 4)/4 | (5 3)/2 | (3 4 5)/3 | 1*2 @long
Vary -> transpose(up) | invert | reverse | tie
Bass -> (1 | 3 | 5)*3/2 | r
"""
TEXTS = [
    PIECE,
    PIECE.replace("(5 3)/2", "(5 3 6)/2"),
    PIECE.replace("octave(-2)", "octave(-1) legato(2)"),
    PIECE.replace("loop Phrase", "truncate(6) loop Phrase").replace("loop Bass", "Bass"),
    PIECE + "Oops ->",
]
SCENES = """
[scenes.high]
set = { up = 7, "Vary.2" = 9, long = 0 }
glide_bars = 1
[scenes.thin]
set = { Cell.1 = 0 }
mute = ["b"]
"""
ACTS = st.one_of(
    st.builds("up {}".format, st.integers(0, 7)),
    st.builds(
        "{}.{} {}".format, st.sampled_from(["Cell", "Vary"]), st.integers(1, 4), st.integers(0, 9)
    ),
    st.sampled_from(["scene high", "scene thin", "mute a", "mute b", "hold", "redraw", "undo"]),
    st.sampled_from(["hold Cell", "redraw Vary", "seed", "long 0.9"]),
    st.integers(0, len(TEXTS) - 1),
)


def derived_again(path):
    """The notes that each text of a take gives against its timeline, from where it took over."""
    rows = [row for _, row in read_rows(path)]
    timeline = Timeline([event for row in rows if (event := read_timeline_row(row))])
    texts = [row for row in rows if row[0] == "text"]
    ends = [ticks(row[1]) for row in (*texts[1:], rows[-1 if rows[-1][0] == "end" else -2])]
    notes = []
    for (_, at, start, seed, _, text, _), end in zip(texts, ends, strict=True):
        derivation = Derivation(parse(text), seed, timeline, start=ticks(start))
        events = derivation.advance(max(end, ticks(start))).events
        notes += [(to_beats(e[0]), e[2], "ab"[e[1]]) for e in events if ticks(at) <= e[0] < end]
    return notes


@settings(
    max_examples=40,
    deadline=None,
    derandomize=True,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(st.lists(st.tuples(st.floats(0, 1.5), ACTS), max_size=14))
def test_a_takes_timeline_gives_the_notes_that_were_sent(tmp_path, acts):
    stage = Stage(tmp_path, PIECE, SCENES).wait(0.2)
    mutes = [(0, set())]
    for pause, act in acts:
        stage.wait(pause)
        stage.do(act) if isinstance(act, str) else stage.save(TEXTS[act])
        if not stage.conductor.is_over:
            mutes.append((-((stage.zero - stage.now) * 2 // 1), stage.conductor.playback.silent()))
    stage.wait(2.013).finish()  # which checks that every note-on has its note-off

    def is_muted(beat, voice):
        return voice in next(voices for since, voices in reversed(mutes) if since <= beat)

    (take,) = stage.takes
    logged = [(note.beat, note.pitch, note.voice) for note in perform.render(take).notes]
    assert sorted(set(logged)) == sorted(
        (stage.beat_of(note.start), note.pitch, "ab"[note.channel - 1]) for note in stage.struck()
    )
    again = [note for note in derived_again(take) if not is_muted(note[0], note[2])]
    assert Counter(again) == Counter(logged)


def test_a_take_has_the_cuts_tempos_and_controllers_that_were_heard(tmp_path):
    text = "swing 2/3\nvoice a instrument=oboe\nS -> loop (cc(1, 9) 1/2 2/2 3*7)"
    stage = Stage(tmp_path, text).to_beat(2).do("tempo 60").wait(0.5).do("mute a").wait(3).finish()
    perform.render(stage.takes[0], tmp_path / "heard.mid")
    time, heard = 0, []
    for message in mido.MidiFile(tmp_path / "heard.mid"):
        time += message.time
        heard += [] if message.is_meta else [(round(time, 3), *message.bytes()[:2])]
    sent = [
        (round(max(0, time - stage.zero), 3), *message[:2])
        for time, _, message in stage.port.sent()
    ]
    assert heard == sent
    assert [(note.beat, note.length) for note in perform.render(stage.takes[0]).notes] == [
        (0, 0.5),
        (0.5, 0.5),
        (1, 2),
    ]


def test_runs_follow_one_another_from_a_barline(tmp_path):
    stage = Stage(tmp_path, "S -> loop (1 2 3)").to_beat(1.5).do("rewind").wait(0.8).finish()
    notes = perform.render(stage.takes[0]).notes
    assert [(note.beat, note.pitch) for note in notes] == [(0, 60), (1, 62), (4, 60), (5, 62)]
    assert notes[1].length == Fraction(1, 2)


def test_a_take_that_a_crash_cut_short_opens_with_all_but_its_last_moment(tmp_path):
    stage = Stage(tmp_path, PIECE).to_beat(8.9)
    with stage.takes[0].open("ab") as file:
        file.write(b'["notes",[[99,"')
    notes = [(note.beat, note.pitch) for note in perform.render(stage.takes[0]).notes]
    assert within(sorted(set(notes)), 0, 8) == sorted(set(rendered(PIECE, bars=2)))


def test_a_take_gives_its_notes_whatever_its_text_would_now_derive(tmp_path):
    stage = Stage(tmp_path, "S -> 1 2 3").wait(3).finish()
    take = stage.takes[0]
    take.write_text(take.read_text().replace("S -> 1 2 3", "no longer a grammar"))
    assert [note.pitch for note in perform.render(take).notes] == [60, 62, 64]
    assert Stage(tmp_path, pieces=(str(take),)).wait(3).finish().heard() == [
        (0, 60),
        (1, 62),
        (2, 64),
    ]


@pytest.mark.parametrize(
    ("old", "new", "says"),
    [('"version":1', '"version":2', "later format"), ("perform take", "other", "not a take")],
)
def test_what_is_no_take_of_ours_is_refused(tmp_path, old, new, says):
    (take,) = Stage(tmp_path, "S -> 1 2 3").wait(3).finish().takes
    take.write_text(take.read_text().replace(old, new))
    with pytest.raises(perform.PerformError, match=says):
        perform.render(take)


@pytest.mark.parametrize(("old", "new"), [("62,80", "620,80"), ('"1","1"', '"1/0","1"')])
def test_a_note_that_cannot_be_costs_that_note(tmp_path, old, new):
    (take,) = Stage(tmp_path, "S -> 1 2 3").wait(3).finish().takes
    take.write_text(take.read_text().replace(old, new))
    rendering = perform.render(take)
    assert [note.pitch for note in rendering.notes] == [60, 64]
    assert "is damaged, and is left out" in rendering.remarks[0]


@pytest.mark.parametrize("is_glued", [False, True])
def test_any_row_that_is_cut_short_costs_that_row_alone(tmp_path, is_glued):
    text = "voice a\nvoice b\nS -> loop (cc(1, 9) 1 2 3) & voice(b) loop 5*2"
    (take,) = Stage(tmp_path, text).to_beat(3.5).do("rewind").wait(1.8).finish().takes
    lines = take.read_bytes().splitlines(keepends=True)
    whole = Counter((note.beat, note.pitch, note.voice) for note in perform.render(take).notes)
    for index, line in enumerate(lines[:-1]):
        cut = line[: len(line) // 2] + (b"" if is_glued else b"\n")
        take.write_bytes(b"".join([*lines[:index], cut, *lines[index + 1 :]]))
        rendering = perform.render(take)
        notes = Counter((note.beat, note.pitch, note.voice) for note in rendering.notes)
        lost = len(json.loads(line)[1]) if line.startswith(b'["notes"') else 0
        assert notes <= whole
        assert notes.total() == whole.total() - lost
        assert rendering.remarks == [
            f"warning: {take}:{index + 1}: this line of the take is damaged, and is left out"
        ]


def test_a_take_lifts_the_pedal_and_centres_the_bend_where_the_port_did(tmp_path):
    stage = Stage(tmp_path, "S -> 1 cc(64, 127) bend(1) loop 1").to_beat(2.5).do("rewind")
    passages = perform.render(stage.wait(1.25).finish().takes[0]).passages()
    changes = [each for passage in passages for each in passage.changes if each.kind != "tempo"]
    for kind, down in (("cc", 127), ("bend", 1)):
        found = [(round(to_beats(c.start), 1), c.value) for c in changes if c.kind == kind]
        assert found == [(1, down), (2.5, 0), (5, down), (6.5, 0)]


def test_what_is_played_in_a_pause_is_kept_in_bars_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    stage = Stage(tmp_path, "S -> loop 1", input="Keys", mode="off").to_beat(2.5).do("pause")
    stage.wait(60).play([70, 71, 72], gap=0.5, held=0.25).wait(9).do("play").wait(1).do("keep")
    expected = [(0, 60), (1, 60), (2, 60), (2.5, 70), (3.5, 71), (4.5, 72), (7, 60), (8, 60)]
    (kept,) = tmp_path.glob("*.mid")
    assert [(note.beat, note.pitch) for note in perform.read(kept).works[0].notes] == expected
    stage.finish()
    assert [(note.beat, note.pitch) for note in perform.keep().notes] == expected
    assert {note.length for note in perform.keep().notes if note.pitch > 60} == {0.5}
    assert [note.beat for note in perform.render(stage.takes[0]).notes] == [0, 1, 2, 3, 4]


def test_what_is_played_while_stopped_is_kept_with_its_pedal(tmp_path):
    stage = Stage(tmp_path, "tempo 60\nS -> loop r", input="Keys").wait(1).do("stop").wait(1)
    stage.send(0xB0, 64, 127).play([70, 71], gap=1).send(0xB0, 64, 0).finish()
    perform.keep().write(tmp_path / "kept.mid")
    time, heard = 0, []
    for message in mido.MidiFile(tmp_path / "kept.mid"):
        time += message.time
        if message.type in ("note_on", "control_change"):
            heard.append((round(time, 2), *message.bytes()[1:]))
    start = heard[0][0]
    assert heard == [(start, 64, 127), (start, 70, 90), (start + 1, 71, 90), (start + 1.1, 64, 0)]


def test_the_last_eight_bars_can_be_kept_on_stage_and_afterwards(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = "tempo 960\nvoice a instrument=oboe\nS -> cc(7, 33) B(1)\nB(n) -> degree(n%20)*4 B(n+1)"
    stage = Stage(tmp_path, text).to_beat(402, tempo=960).do("keep").wait(0.01).finish()
    (kept,) = tmp_path.glob("*-piece.mid")
    perform.keep().write(tmp_path / "later.mid")
    for path in (kept, tmp_path / "later.mid"):
        messages = list(mido.MidiFile(path))
        assert [each.note for each in messages if each.type == "note_on"] == stage.pitches()[-9:]
        assert [each.value for each in messages if each.type == "control_change"] == [33]
        assert [each.program for each in messages if each.type == "program_change"] == [68]
        assert [each.tempo for each in messages if each.type == "set_tempo"] == [62_500]


def test_a_long_take_goes_on_in_parts_that_each_open_alone(tmp_path, monkeypatch):
    monkeypatch.setattr(take_file, "LARGEST_PART", 3_000)
    record = tmp_path / "whole.mid"
    stage = Stage(tmp_path, "S -> loop (1 2 3 4 5 6 7)/4", record=str(record))
    stage.to_beat(39.9).finish()
    assert len(stage.takes) > 2
    parts = [[note.pitch for note in perform.render(take).notes] for take in stage.takes]
    assert [pitch for part in parts for pitch in part] == stage.pitches()
    assert [(n.beat, n.pitch) for n in perform.read(record).works[0].notes] == stage.heard()


def test_a_take_of_format_1_opens_whole():
    take = Path(__file__).with_name("format-1.take")
    expected = take.with_suffix(".jsonl").read_text().splitlines()
    notes = [
        json.loads(json.dumps(note._asdict(), default=str)) for note in perform.render(take).notes
    ]
    assert notes == [json.loads(line) for line in expected]


def test_a_take_has_each_meter_and_key_and_keeps_by_the_bars_that_were_in_force(tmp_path):
    stage = Stage(tmp_path, "S -> loop 1").to_beat(6).save("meter 5/4\nkey Eb\nS -> loop (8 r*4)")
    stage.to_beat(26).finish()

    def marks(rendering):
        rendering.write(tmp_path / "take.mid")
        beat, found = 0, []
        for message in mido.MidiFile(tmp_path / "take.mid").tracks[0]:
            beat += message.time / 10_080
            if message.type.endswith("signature"):
                found.append((beat, getattr(message, "key", None) or message.numerator))
        return found

    assert marks(perform.render(stage.takes[0])) == [(0, 4), (0, "C"), (10, 5), (10, "Eb")]
    assert marks(perform.keep(bars=2)) == [(0, 5), (0, "Eb")]
    assert [note.beat for note in perform.keep(bars=2).notes] == [0, 5, 10]
