"""The whole product, run as a user runs it, and heard at a real JACK port."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
import wave
from collections import Counter
from pathlib import Path

import mido
import numpy as np
import psutil
import pytest

import perform
from tests.harmony_rig import FEW_CHORALES, install_small_harmonizer
from tests.jack_rig import despite_xruns, wait_for

SHARED = Path(__file__).parents[3] / "shared"
SOUNDFONT = Path("/usr/share/sounds/sf2/TimGM6mb.sf2")
DRONE = "voice a\nvoice b\nS -> cc(64, 127) bend(0.5) loop (1 & 5)*64 & voice(b) loop 3/4"


@pytest.fixture
def start(tmp_path):
    """Starts ``perform ARGUMENTS`` in a group of its own, with `text` as ``piece.grammar``."""
    started = []

    def start(*arguments, text=None):
        if text is not None:
            (tmp_path / "piece.grammar").write_text(text)
        command = [sys.executable, "-m", "perform", *map(str, arguments)]
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        started.append(
            subprocess.Popen(command, cwd=tmp_path, text=True, start_new_session=True, **pipes)
        )
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()


def play(start, text, *more):
    return start("play", "piece.grammar", "--headless", "--out", "sink", *more, text=text)


def until_said(process, words):
    said = ""
    while words not in said:
        line = process.stderr.readline()
        assert line, said
        said += line
    return said


def until_sounding(process):
    return until_said(process, "logging the take")


def type_in(process, line):
    process.stdin.write(line + "\n")
    process.stdin.flush()


def helpers_of(process):
    children = psutil.Process(process.pid).children(recursive=True)
    return {child.cmdline()[3].rpartition(".")[2]: child for child in children}


def until_gone(processes):
    def is_gone(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    wait_for(lambda: all(map(is_gone, processes)))


def struck(messages):
    return sorted(bytes(each) for each in messages if each[0] & 0xF0 == 0x90)


def test_a_port_gets_the_notes_of_the_render_and_so_do_the_take_and_the_recording(
    either_jack, start, tmp_path
):
    text = (
        Path(perform.load("blues").path)
        .read_text()
        .replace("\ntempo ", "\ntempo 4#", 1)
        .replace("4#", "480 #")
    )
    perform.render(perform.parse(text), tmp_path / "offline.mid", bars=4, seed=5)

    def record():
        recorder = either_jack.recorder()
        process = play(start, text, "--bars", 4, "--seed", 5, "--record", "heard.mid")
        assert process.wait(30) == 0, process.stderr.read()
        return recorder.stop()

    def check(recording):
        offline, heard = (
            struck(each.bytes() for each in mido.MidiFile(tmp_path / name) if not each.is_meta)
            for name in ("offline.mid", "heard.mid")
        )
        assert struck(recording.messages) == heard == offline
        assert recording.stuck == []

    despite_xruns(record, check)


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP", "SIGKILL"])
def test_no_signal_to_the_group_leaves_a_note_a_pedal_or_a_bend(jack, start, name):
    def record():
        recorder, unused = jack.recorder(), jack.recorder("unused")
        process = play(start, DRONE)
        until_sounding(process)
        helpers = helpers_of(process).values()
        os.killpg(process.pid, getattr(signal, name))
        assert process.wait(10) == (-signal.SIGKILL if name == "SIGKILL" else 0)
        until_gone(helpers)
        assert "Traceback" not in process.stderr.read()
        assert unused.stop().events == []
        return recorder.stop()

    def check(recording):
        assert len(recording.note_ons) >= 3
        assert recording.stuck == []
        assert [each for each in recording.messages if each[0] == 0xB0][-1] == bytes((0xB0, 64, 0))
        assert [each for each in recording.messages if each[0] == 0xE0][-1] == bytes((0xE0, 0, 64))
        assert len(perform.render(perform.takes()[-1]).notes) == len(recording.note_ons)

    despite_xruns(record, check)


def pedal_and_bend(messages):
    pedals = [each[2] for each in messages if each[:2] == bytes((0xB0, 64))]
    return pedals[-1], [each[1:] for each in messages if each[0] == 0xE0][-1]


AT_REST = (0, bytes((0, 64)))


def notes_in(path):
    return struck(each.bytes() for each in mido.MidiFile(path) if not each.is_meta)


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGSTOP], ids=["killed", "frozen"])
@pytest.mark.parametrize("victim", ["conductor", "port", "continuator"])
def test_a_process_that_dies_or_hangs_is_replaced_and_nothing_is_lost(
    jack, start, tmp_path, victim, how
):
    text = "knob up = 0 in 0..7\n" + DRONE.replace("loop 3/4", "loop transpose(up) 3/4")

    def record():
        recorder, keys = jack.recorder(), jack.keyboard()
        files = ("--record", "heard.mid", "--save-style", "mine.style")
        (tmp_path / "mine.style").unlink(missing_ok=True)
        process = play(start, text, "--in", "keys", "--mode", "off", *files)
        until_sounding(process)
        type_in(process, "up 1\nforget")
        until_said(process, "nothing to forget")  # so the continuator has started
        keys.play([(0, [0x90, 90, 99]), (0.1, [0x80, 90, 0]), (0.1, [0x90, 91, 99])])
        wait_for(lambda: 90 in [note.pitch for note in perform.keep().notes])
        helpers = helpers_of(process)
        helpers[victim].send_signal(how)
        until_said(process, "again")
        until_gone([helpers[victim]])
        so_far = len(perform.keep().notes)
        wait_for(lambda: len(perform.keep().notes) > so_far + 8)
        type_in(process, "quit")
        assert process.wait(10) == 0
        assert "--set up=1 --resume" in (said := process.stderr.read())
        assert "Traceback" not in said
        until_gone(helpers.values())
        keys.close()
        return recorder.stop()

    def check(recording):
        assert (recording.stuck, pedal_and_bend(recording.messages)) == ([], AT_REST)
        assert not Counter(struck(recording.messages)) - Counter(notes_in(tmp_path / "heard.mid"))
        assert recording.note_ons[-1].message[1] == 65
        (phrase,) = perform.load_style(tmp_path / "mine.style").phrases
        assert [note.pitch for note in phrase.notes] == [90, 91]

    despite_xruns(record, check)


@pytest.mark.parametrize("victim", ["conductor", "port"])
def test_quit_leaves_nothing_sounding_while_a_process_is_frozen(jack, start, tmp_path, victim):
    def record():
        recorder = jack.recorder()
        process = play(start, DRONE, "--record", "heard.mid")
        until_sounding(process)
        helpers = helpers_of(process)
        helpers[victim].suspend()
        type_in(process, "quit")
        assert process.wait(10) == 0
        until_gone(helpers.values())
        return recorder.stop()

    def check(recording):
        assert (recording.stuck, pedal_and_bend(recording.messages)) == ([], AT_REST)
        assert not Counter(struck(recording.messages)) - Counter(notes_in(tmp_path / "heard.mid"))

    despite_xruns(record, check)


def test_a_short_stall_is_sat_out_but_panic_does_not_wait_for_a_frozen_conductor(jack, start):
    recorder = jack.recorder()
    process = play(start, DRONE)
    until_sounding(process)
    conductor = helpers_of(process)["conductor"]
    conductor.suspend()
    time.sleep(2)
    conductor.resume()
    time.sleep(0.5)
    assert helpers_of(process)["conductor"] == conductor
    conductor.suspend()
    type_in(process, "panic")
    until_said(process, "started again")
    messages = recorder.stop().messages
    assert bytes((0xB0, 64, 0)) in messages


def test_a_client_that_is_suspended_past_the_end_changes_nothing_when_it_wakes(
    no_midi_system, start, tmp_path
):
    text = "tempo 960\nS -> loop (1/4 & 3/4 & 5/4)/4"
    process = start("play", "piece", "--headless", "--bars", 12, "--record", "all.mid", text=text)
    until_sounding(process)
    process.send_signal(signal.SIGSTOP)
    wait_for((tmp_path / "all.mid").exists, 30)
    written = (tmp_path / "all.mid").read_bytes()
    time.sleep(2.5)  # longer than any other pipe is waited for
    process.send_signal(signal.SIGCONT)
    assert (process.wait(10), "stopped" in process.stderr.read()) == (0, False)
    assert [path.read_bytes() for path in tmp_path.glob("*.mid")] == [written]


def test_the_recording_is_written_even_if_the_client_is_killed(jack, start, tmp_path):
    recorder = jack.recorder()
    process = play(start, DRONE, "--record", "heard.mid")
    until_sounding(process)
    helpers = helpers_of(process).values()
    process.kill()
    until_gone(helpers)
    recording = recorder.stop()
    assert notes_in(tmp_path / "heard.mid") == struck(recording.messages) or recording.xruns


def test_a_save_a_typed_command_and_a_controller_are_all_heard(jack, start, tmp_path):
    text = "tempo 480\nknob up = 0 in 0..7\nknob loud = 80 in 1..127\n"
    text += "S -> loop velocity(loud) transpose(up) 1"
    (tmp_path / "rig.toml").write_text(
        'grammar = "piece"\n[controls]\ncc1 = { to = "loud", takeover = "jump" }'
    )
    recorder, keys = jack.recorder(), jack.keyboard()
    process = start("play", "rig.toml", "--headless", "--out", "sink", "--in", "keys", text=text)
    until_sounding(process)

    def last_note():
        return perform.render(perform.takes()[-1]).notes[-1]

    type_in(process, "up 1")
    wait_for(lambda: last_note().pitch == 62)
    keys.send([0xB0, 1, 127])
    wait_for(lambda: last_note().velocity == 127)
    (tmp_path / "piece.grammar").write_text(text + " Oops")
    assert "piece.grammar:4:" in until_said(process, "plays on")
    (tmp_path / "piece.grammar").write_text(text + "'")
    wait_for(lambda: last_note().pitch == 74)
    process.terminate()
    process.wait(10)
    heard = [tuple(event.message[1:]) for event in recorder.stop().note_ons]
    assert list(dict.fromkeys(heard)) == [(60, 80), (62, 80), (62, 127), (74, 127)]


def test_the_exact_name_wins_and_an_ambiguous_or_missing_one_is_an_error(jack, start):
    one, ten = jack.recorder("Port 1"), jack.recorder("Port 10")
    assert {"Port 1:in", "Port 10:in"} <= set(
        json.loads(start("ports", "--json").communicate()[0])["outputs"]
    )
    for name, status, says in (
        ("Port 1", 0, ""),
        ("Port", 1, '"Port 10:in"'),
        ("Nord", 1, "no MIDI output"),
    ):
        process = start("play", "piece.grammar", "--headless", "--out", name, text="S -> 1/8")
        assert says in process.communicate(timeout=20)[1]
        assert process.returncode == status
    assert (len(one.stop().note_ons), ten.stop().events) == (1, [])


@pytest.mark.skipif(not (shutil.which("fluidsynth") and SOUNDFONT.exists()), reason="no FluidSynth")
def test_it_plays_into_fluidsynth_and_there_is_sound_at_the_pitch(jack, start, tmp_path):
    sound = tmp_path / "sound.wav"
    options = ["-q", "-a", "file", "-o", f"audio.file.name={sound}", "-m", "jack", "-r", "48000"]
    quiet = dict.fromkeys(("stdout", "stderr"), subprocess.DEVNULL)
    with subprocess.Popen(
        ["fluidsynth", *options, SOUNDFONT], stdin=subprocess.PIPE, **quiet
    ) as synth:
        wait_for(lambda: any("fluidsynth" in port for port in jack.ports()))
        process = start(
            "play",
            "piece.grammar",
            "--headless",
            "--out",
            "fluid",
            text="voice a instrument=flute\nS -> a4*2",
        )
        assert process.wait(30) == 0
        synth.communicate(b"quit\n", timeout=10)
    with wave.open(str(sound)) as file:
        samples = np.frombuffer(file.readframes(file.getnframes()), np.int16)[::2].astype(float)
    assert np.abs(samples).max() > 200
    assert np.abs(np.fft.rfft(samples)).argmax() * 48000 / len(samples) == pytest.approx(440, abs=6)


@pytest.mark.skipif(not SHARED.is_dir(), reason="the shared files are absent")
@pytest.mark.parametrize("name", ["partitura-mozart-k265", "julia-uwe-line", "groove-funk-drums"])
def test_a_real_performance_played_in_is_learned_and_answered(jack, start, tmp_path, name):
    messages = perform.read(SHARED / "files" / "playing" / f"{name}.mid").works[0].messages()
    first = next(time for time, message in messages if message[0] & 0xF0 == 0x90)
    opening = [(time - first, message) for time, message in messages if first <= time < first + 2.5]
    played = [message[1] for _, message in opening if message[0] & 0xF0 == 0x90 and message[2]]
    recorder, keys = jack.recorder(), jack.keyboard()
    process = start(
        "jam", "--headless", "--in", "keys", "--out", "sink", "--save-style", "mine.style"
    )
    until_said(process, "seed")
    keys.play([*opening, *((2.5, [0xB0 | channel, 120, 0]) for channel in range(16))])
    time.sleep(2.6)
    wait_for(lambda: perform.takes() and len(perform.render(perform.takes()[-1]).notes) >= 3, 20)
    process.terminate()
    assert process.wait(10) == 0
    recording = recorder.stop()
    learned = [
        note.pitch
        for phrase in perform.load_style(tmp_path / "mine.style").phrases
        for note in phrase.notes
    ]
    assert sorted(learned) == sorted(played) or recording.xruns
    assert len(recording.note_ons) >= 3
    assert recording.stuck == [] or recording.xruns


def test_with_no_midi_system_the_built_in_sound_and_the_listing_still_work(no_midi_system, start):
    out, said = start("ports").communicate(timeout=20)
    assert "synth" in out
    assert said.count("\n") == 1
    process = start("play", "piece.grammar", "--headless", "--out", "Moog", text="S -> 1")
    assert "no JACK server" in process.communicate(timeout=20)[1]
    assert process.returncode == 1
    process = start("play", "piece.grammar", "--headless", text="S -> 1/4 2/4")
    assert process.wait(30) == 0
    assert [note.pitch for note in perform.render(perform.takes()[-1]).notes] == [60, 62]


def test_a_recording_that_could_not_be_written_is_refused_before_a_note_is_played(
    no_midi_system, start
):
    for out, says in (("no/such/folder.mid", "cannot write"), ("x.txt", ".mid")):
        process = start("play", "canon", "--headless", "--record", out)
        assert says in process.communicate(timeout=20)[1]
        assert (process.returncode, perform.takes()) == (1, [])


def test_learned_symbols_sound_as_they_render(jack, start, tmp_path, monkeypatch):
    perform.learn_style(FEW_CHORALES, tmp_path / "x.style")
    install_small_harmonizer(monkeypatch, tmp_path)
    voices = "".join(f"voice {name}\n" for name in ("soprano", "alto", "tenor", "bass"))
    text = f'tempo 400\n{voices}S -> harmonize best(2) improvise("x.style", 8)'
    written = perform.render(perform.parse(text, tmp_path / "piece.grammar"), seed=1).notes
    assert {note.channel for note in written} == {1, 2, 3, 4}

    def record():
        recorder = jack.recorder()
        assert play(start, text, "--seed", 1).wait(60) == 0
        return recorder.stop()

    def check(recording):
        assert struck(recording.messages) == struck(
            [0x8F + note.channel, note.pitch, note.velocity] for note in written
        )
        assert recording.stuck == []

    despite_xruns(record, check)


def test_the_players_first_note_starts_the_band(jack, start):
    def record():
        recorder, keys = jack.recorder(), jack.keyboard()
        options = ("--in", "keys", "--clock", "player", "--mode", "off", "--bars", 1)
        process = play(start, "tempo 600\nS -> loop c4", *options)
        until_said(process, "waiting for the player")
        struck_at.append(time.monotonic())
        keys.play([(0, [0x90, 90, 99]), (0.05, [0x80, 90, 0])])
        until_said(process, "following the player")
        assert process.wait(10) == 0
        return recorder.stop()

    def check(recording):
        assert (len(recording.note_ons), recording.stuck) == (4, [])
        assert recording.note_ons[0].wall > struck_at[-1]
        assert sorted(note.pitch for note in perform.keep().notes if note.beat == 0) == [60, 90]

    struck_at = []
    despite_xruns(record, check)


def test_the_band_takes_a_held_chord_and_the_take_has_what_was_heard(jack, start):
    def record():
        recorder, keys = jack.recorder(), jack.keyboard()
        process = play(start, "S -> $held*16", "--in", "keys")
        until_sounding(process)
        keys.send(*([0x90, pitch, 90] for pitch in (41, 45, 48)))
        time.sleep(0.5)
        type_in(process, "quit")
        assert process.wait(10) == 0
        keys.close()
        return recorder.stop()

    def check(recording):
        heard = [event.message[1] for event in recording.note_ons]
        assert (heard, recording.stuck) == ([60, 64, 67, 65, 69, 72], [])
        assert [note.pitch for note in perform.keep().notes if note.voice == "main"] == heard

    despite_xruns(record, check)
