"""Any one process dies, and the performance comes back with all that it had."""

from collections import Counter
from itertools import count
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

import perform
from perform.files.learned.taste import read_taste
from perform.models.taste.taste import Taste
from tests.live.conductor.night import Night, phrases_in, pitches_in
from tests.live.conductor.stage import rendered, within
from tests.live.conductor.test_wiring import pulses

PIECE = """tempo 90
voice a
voice b
knob up = 0 in 0..7
S -> voice(a) loop transpose(up) Cell & voice(b) cc(64, 127) octave(-2) loop (1 | 5)*3
Cell -> (1 2 3 4)/4 | (5 3)/2 | (3 4 5 4 3 2)/12
"""
ECHO = '[input]\nport = "Keys"\nthru = "player"\n[continuator]\n'
STEADY = "knob up = 0 in 0..7\nS -> cc(64, 127) loop transpose(up) (1 | 3 | 5) & loop 1,*64"
RUN, OTHER = [72, 74, 76, 77, 79], [84, 83, 81, 79]


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


ACTS = st.one_of(
    st.tuples(st.just("play"), st.lists(st.integers(85, 100), min_size=1, max_size=5)),
    st.tuples(st.just("hold"), st.integers(101, 104)),
    st.tuples(st.just("do"), st.builds("up {}".format, st.integers(0, 7))),
    st.tuples(st.just("do"), st.sampled_from(["Cell.3 9", "tempo 200", "mute a", "seed", "good"])),
    st.tuples(st.just("do"), st.sampled_from(["play-pause", "rewind", "panic", "keep", "save"])),
    st.tuples(st.just("do"), st.sampled_from(["save-style mine.style", "save-taste mine.taste"])),
    st.tuples(st.just("save"), st.sampled_from([PIECE.replace("5 3", "6 2"), PIECE + "Oops ->"])),
    st.tuples(st.just("room"), st.sampled_from([0, 0, 30, 500, 10**9])),
    st.tuples(st.just("kill"), st.sampled_from(["conductor", "conductor", "port", "worker"])),
    st.tuples(st.just("hang"), st.sampled_from(["conductor", "port"])),
)
_nights = count()


@settings(
    max_examples=60,
    deadline=None,
    derandomize=True,
    database=None,
    phases=[Phase.generate],  # shrinking a whole night takes minutes
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(
    st.lists(st.tuples(st.sampled_from([0, 0.013, 0.11, 0.4, 1.7]), ACTS), min_size=4, max_size=14),
    st.sampled_from(["quit", "client", "frozen conductor", "frozen port"]),
    st.booleans(),
)
def test_nothing_is_lost_whatever_dies_and_whatever_cannot_be_written(
    tmp_path, monkeypatch, disk, acts, ending, takes_have_room
):
    (folder := tmp_path / str(next(_nights))).mkdir()
    monkeypatch.chdir(folder)
    monkeypatch.setenv("PERFORM_TAKES", str(folder / "takes"))
    disk.clear()
    plan = {"record": "night.mid", "save_style": "mine.style"}
    Night(folder, PIECE, ECHO, **plan).play(RUN).wait(1).do(
        "good", "save-taste mine.taste"
    ).finish()
    before = {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}

    night, played, deaths = Night(folder, PIECE, ECHO, **plan).wait(0.05), [], 0

    def press(pitches, releases=True):
        for pitch in pitches:
            played.extend([pitch] if not night.conductor.playback.port.has_failed else [])
            night.send(0x90, pitch, 1 + len(played)).wait(0.06)
            if releases:
                night.send(0x80, pitch, 0).wait(0.03)

    def one_at_a_time():
        while night.conductor.playback.port.has_failed:
            night.wait(0.1)

    for pause, (act, what) in acts:
        night.wait(pause)
        deaths += what == "conductor"
        if act in ("play", "hold"):
            press(what) if act == "play" else press([what], releases=False)
        elif act in ("do", "save"):
            getattr(night, act)(what)
        elif act == "room":
            disk.fill(folder, what)
        elif what == "port" and act == "hang":
            night.conductor.playback.port.hang()
        elif what != "conductor" or deaths < 6:  # after so many, it waits to be asked
            one_at_a_time()
            if act == "hang":
                night.is_frozen = True
                press([105, 106])
            night.kill(what)

    # The recording and the style have room by the end. The take may not.
    disk.clear() if takes_have_room else disk.fill(folder / "takes")
    one_at_a_time()
    night.is_frozen = ending == "frozen conductor"
    press([107])
    if ending == "frozen port":
        night.conductor.playback.port.hang()
    night.kill("client") if ending == "client" else None
    night.finish()

    sent = Counter(pitch for _, _, pitch in {(n.start, n.channel, n.pitch) for n in night.struck()})
    assert not sent - pitches_in("night.mid")
    assert [pitch for phrase in phrases_in("mine.style") for pitch in phrase] == [*RUN, *played]
    after = {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    assert after.keys() >= before.keys()
    written_in_place = (folder / "mine.style", folder / "piece.grammar")
    assert all(before[path] in after.values() for path in before if path not in written_in_place)
    assert all(data and path.suffix != ".part" for path, data in after.items())
    takes = [path for path in after if path.suffix == ".take" and path not in before]
    assert not sent - Counter(note.pitch for take in takes for note in perform.render(take).notes)


def test_a_new_conductor_comes_in_on_the_beat_with_the_seed_and_every_move(tmp_path):
    night = Night(tmp_path, STEADY, watched=True, seed=None, settings={"up": 1})
    night.do("up 3", "answer.daring 0.9", "mode trade").to_beat(5.2)
    before = night.snapshot
    night.kill("conductor").to_beat(15.9)
    moving = {"beats": None, "partner": before.partner}  # the turn has gone on too
    assert night.snapshot._replace(**moving) == before._replace(**moving)
    assert night.snapshot.partner.mode == "trade"
    expected = rendered(STEADY, seed=before.seed, bars=4, settings={"up": 3})
    assert within(night.heard(), 1, 16) == within(expected, 1, 16)
    assert ("Synth", 0x20, 64) in night.sounding()
    (take,) = night.finish().takes
    assert sorted(note.pitch for note in perform.render(take).notes) == sorted(night.pitches())
    assert night.problems == ["the conductor has stopped, and is being started again"]


def test_the_tempo_mutes_holds_and_scene_come_back_too(tmp_path):
    scenes = '[scenes.thin]\nmute = ["b"]\n[scenes.full]\n'
    night = Night(tmp_path, PIECE, scenes, watched=True).wait(1)
    before = night.do("tempo 150", "scene thin", "hold", "Cell.2 7").wait(1).snapshot
    after = night.kill("conductor").wait(1).snapshot
    assert after.beats.tempo == pytest.approx(150)
    assert (after.voices, after.held, after.scene) == (before.voices, before.held, "thin")
    assert after.values["Cell.2"] == 7
    assert not night.do("scene full").snapshot.voices[1].is_muted


def test_a_pause_and_a_place_in_the_set_outlive_the_conductor(tmp_path):
    (tmp_path / "b.grammar").write_text("knob k = 0 in 0..7\nS -> loop transpose(k) (8 9)")
    night = Night(tmp_path, STEADY, watched=True).do("up 2", "open b").wait(3).do("k 1", "pause")
    before, struck = night.wait(1).snapshot, len(night.pitches())
    after = night.kill("conductor").wait(2).snapshot
    assert (after.set_list, after.place_in_set) == (("piece", "b"), 1)
    assert (after.beats.running, len(night.pitches())) == (False, struck)
    assert after.beats.beat == pytest.approx(before.beats.beat)
    assert set(night.do("play").wait(1).pitches()[struck:]) == {74, 76}
    assert night.do("previous").wait(3).snapshot.values["up"] == 2


def test_a_crash_while_the_file_is_broken_goes_on_with_the_last_good_text(tmp_path):
    night = Night(tmp_path, "S -> loop 1", "seed = 3").save("S -> loop 2").wait(3)
    night.save("S -> loop (").save("seed = ", night.patch).kill("conductor")
    struck = len(night.pitches())
    assert set(night.wait(2).pitches()[struck:]) == {62}


@pytest.mark.parametrize("process", ["conductor", "worker"])
def test_phrases_come_back_and_are_answered_from(tmp_path, process):
    night = Night(tmp_path, input="Keys", watched=True).play(RUN).wait(3).play([40, 41]).wait(3)
    night.do("forget").play(OTHER).wait(4).kill(process).wait(1)
    assert night.snapshot.partner.notes == len(RUN) + len(OTHER)
    struck = len(night.pitches())
    assert len(night.do("answer").wait(4).pitches()) > struck


def test_a_grammar_still_has_the_last_phrase_that_was_heard(tmp_path):
    night = Night(tmp_path, "S -> loop $heard", input="Keys").to_beat(4).play(RUN, 0.25, 0.2)
    struck = len(night.wait(4).kill("conductor").pitches())
    assert set(night.wait(6).pitches()[struck:]) == set(RUN)


def test_marks_outlive_the_conductor(tmp_path):
    night = Night(tmp_path, "S -> loop (1 8 1 8 1 8 1 8 1 2 3 4 5 4 3 2)").to_beat(9).do("bad")
    night.to_beat(17).do("good", "save-taste before.taste").kill("conductor").wait(1)
    night.do("save-taste after.taste")
    assert Taste() != read_taste(Path("before.taste")) == read_taste(Path("after.taste"))


def test_what_was_asked_of_a_frozen_conductor_is_done_by_the_next(tmp_path):
    night = Night(tmp_path, STEADY, watched=True).do("mute lead").wait(1)
    night.is_frozen = True
    after = night.do("up 5", "mute lead", "play-pause").wait(3).kill("conductor").wait(1).snapshot
    assert (after.values["up"], after.voices[0].is_muted, after.beats.running) == (5, False, False)


def test_a_save_and_then_quit_are_obeyed_even_by_way_of_a_hang(tmp_path):
    night = Night(tmp_path, STEADY).wait(2)
    night.is_frozen = True
    night.do("up 5", "save", "keep", "quit").kill("conductor")
    assert night.conductor.is_over
    assert night.grammar.read_text() == STEADY.replace("up = 0", "up = 5")
    assert pitches_in(*Path().glob("*.mid")) == Counter(night.pitches())


def test_a_conductor_that_keeps_dying_waits_to_be_asked_and_has_lost_nothing(tmp_path):
    night = Night(tmp_path, STEADY, input="Keys", watched=True, record="night.mid").do("up 4")
    night.play(RUN)
    for _ in range(5):
        night.wait(1).kill("conductor")
    night.wait(1).client.conductor.is_dead = True
    while not night.client.has_ended:
        night.reports += night.client.poll(night.now)
    assert "keeps stopping" in night.problem
    assert not Counter(night.pitches()) - pitches_in("night.mid")
    night.client.restart()
    assert (night.wait(1).snapshot.values["up"], night.snapshot.partner.notes) == (4, len(RUN))


def test_the_port_process_is_replaced_however_often_it_dies(tmp_path):
    night = Night(tmp_path, STEADY, ECHO).to_beat(0.5)
    for death in range(12):
        night.send(0x90, 100, 90).conductor.playback.port.hang(death % 2 * 1.5)
        left = night.sounding()
        struck = len(night.wait(1.6).pitches())
        assert {key[2] for key in left & night.sounding()} <= {64, 60, 67}  # the pedal, or anew
        assert len(night.wait(0.4).wait(1).pitches()) > struck
    assert {note[0].denominator for note in night.heard(channel=1)} == {1}
    night.finish()


@pytest.mark.parametrize(("command", "beat"), [("pause", 2), ("stop", 0)])
def test_a_frozen_port_process_does_not_swallow_a_pause_or_a_stop(tmp_path, command, beat):
    night = Night(tmp_path, "S -> loop (1 2 3 4 5 6 7)", watched=True).to_beat(2.2)
    night.conductor.playback.port.hang()
    beats = night.do(command).wait(3).snapshot.beats
    assert (beats.running, beats.beat >= beat, night.sounding()) == (False, True, set())
    assert night.do("play").wait(0.7).pitches()[3] == (60 if command == "stop" else 71)


def test_a_performed_tempo_is_that_tempo_whatever_the_text_has(tmp_path):
    night = Night(tmp_path, "tempo 90\nS -> loop 1", settings={"tempo": 180}, watched=True)
    assert night.wait(1).snapshot.beats.tempo == pytest.approx(180)
    assert night.kill("port").wait(1).snapshot.beats.tempo == pytest.approx(180)


def test_a_crash_does_not_cost_keep_its_last_bars(tmp_path):
    night = Night(tmp_path, "S -> loop (1 2 3)").to_beat(300.5).kill("conductor").wait(1).do("keep")
    (kept,) = Path().glob("*.mid")
    # One of the eight bars is the gap, since each run is laid from a barline.
    assert pitches_in(kept) == Counter(pitch for beat, pitch in night.heard() if beat >= 272)


def test_moves_come_back_where_they_were_made_so_the_music_is_the_same(tmp_path):
    text = "S -> Cell S @1 | 8*4 @0\nCell -> 1 2 3 | 5*2 | 4/2 6/2"
    heard = []
    for crashes in (0, 2):
        night = Night(tmp_path, text).to_beat(9.3).do("Cell.2 6").to_beat(20.3).do("redraw Cell")
        night.to_beat(100.3).do("S.2 0.02")
        for crash in range(crashes):
            night.to_beat(101.3 + 2 * crash).kill("conductor")
        heard.append(within(night.to_beat(140).heard(), 104, 140))
    assert heard[0] == heard[1] != []


def test_a_piece_that_is_twice_in_the_set_comes_back_at_its_own_place(tmp_path):
    for name in "ab":
        Path(f"{name}.grammar").write_text("S -> loop 1")
    night = Night(tmp_path, pieces=("a", "b", "a", "b"), watched=True)
    night.do("next").wait(3).do("next").wait(3).kill("conductor")
    assert night.wait(1).snapshot.place_in_set == 2


def test_a_crash_after_the_files_have_gone_goes_on_with_their_texts(tmp_path):
    night = Night(tmp_path, "S -> loop 2", "[voices.main]\nchannel = 5").wait(1)
    night.grammar.unlink()
    night.patch.unlink()
    struck = len(night.wait(1).kill("conductor").struck())
    assert {note[2:4] for note in night.wait(2).struck()[struck:]} == {(5, 62)}


def test_a_controllers_move_outlives_a_crash_a_moment_later(tmp_path):
    controls = '[input]\nport = "Keys"\n[controls]\ncc1 = { to = "up", takeover = "jump" }'
    night = Night(tmp_path, STEADY, controls, watched=True).wait(1)
    for position in range(128):
        night.send(0xB0, 1, position).wait(0.02)
    assert night.wait(0.3).kill("conductor").wait(1).snapshot.values["up"] == 7


@pytest.mark.parametrize("lead", [0.0, 0.03])
@pytest.mark.parametrize("process", ["conductor", "port"])
def test_midi_clock_is_joined_again_on_the_beat(tmp_path, process, lead):
    night = Night(tmp_path, "S -> loop 1", input="Keys", clock="midi", mode="off", lead=lead)
    began = night.wait(0.1).send(0xFA).now
    pulses(night, 2.5)
    pulses(night.kill(process), 5)
    late = [note.start - began for note in night.finish().struck()][-3:]
    assert late == pytest.approx([2.0, 2.4, 2.8], abs=2e-3)
