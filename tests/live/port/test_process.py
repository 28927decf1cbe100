"""The real process on a real JACK server, through JACK-Client and through RtMidi."""

import os
import select
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import numpy
import psutil
import pytest

from perform.live.ipc.pipe import PipeClosedError
from perform.live.port import protocol
from perform.live.port.history import MARK
from perform.live.port.protocol import Route, Start, Tempo, Wired, Wiring
from tests.jack_rig import despite_xruns, wait_for
from tests.live.port.playing import (
    BENT,
    PEDAL_DOWN,
    PEDAL_UP,
    STRAIGHT,
    control,
    note,
    off,
    on,
    queue,
)
from tests.live.port.real_port import LONG_NOTE, TO_SINK, Port, expecting

SOUNDFONT = Path("/usr/share/sounds/sf2/TimGM6mb.sf2")


def test_notes_arrive_to_the_last_and_other_ports_get_nothing(either_jack, capfd):
    unused = either_jack.recorder("sink-2")

    def record():
        sink = either_jack.recorder()
        with Port(Wiring({"lead": Route("sink", 0, 5)})) as port:
            port.play(queue(Tempo(0, 600), note(0, 2), note(1, 3)), protocol.End(3))
            port.expect(protocol.Finished)
        assert port.process.returncode == 0
        return sink.stop()

    despite_xruns(record, expecting(b"\xc0\x05", on(), off(), on(), off()))
    assert unused.stop().events == []
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("ending", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_a_signal_releases_everything(jack, ending):
    def record():
        sink = jack.recorder()
        with Port(TO_SINK) as port:
            port.play(LONG_NOTE)
            port.expect(protocol.Played)
            port.process.send_signal(getattr(signal, ending))
            assert port.process.wait(10) == 0
        return sink.stop()

    despite_xruns(record, expecting(PEDAL_DOWN, BENT, on(), off(), PEDAL_UP, STRAIGHT))


def test_killing_the_parents_process_group_releases_everything(either_jack):
    script = f"""
from perform.live.port.client import PortProcess
from perform.live.port.protocol import *
port = PortProcess()
port.send({TO_SINK!r})
while True:
    for report in port.receive(None):
        if isinstance(report, Wired):
            port.send({LONG_NOTE!r})
            port.send(Start())
        elif isinstance(report, Played):
            print("struck", flush=True)
"""

    def record():
        sink = either_jack.recorder()
        command = [sys.executable, "-c", script]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        with subprocess.Popen(command, start_new_session=True, **pipes) as parent:
            is_sounding = select.select([parent.stdout], [], [], 20)[0]
            os.killpg(parent.pid, signal.SIGKILL)
            assert is_sounding
            (said,) = parent.stderr.read().strip(b"\n").split(b"\n")  # until the port process ends
            assert said.startswith(MARK)
        return sink.stop()

    despite_xruns(record, expecting(PEDAL_DOWN, BENT, on(), off(), PEDAL_UP, STRAIGHT))


def test_panic_from_a_new_process_silences_what_a_killed_one_left(jack):
    sink = jack.recorder()
    with Port(TO_SINK) as port:
        port.play(LONG_NOTE)
        port.expect(protocol.Played)
        port.process.kill()
    with Port(TO_SINK) as port:
        port.play(protocol.Panic())
    assert {PEDAL_UP, STRAIGHT, bytes((0xB0, 123, 0))} <= set(sink.stop().messages)


def test_a_burst_is_not_lost(either_jack):
    messages = [bytes((0xB0, 20 + n % 40, n // 40 % 128)) for n in range(6000)]

    def record():
        sink = either_jack.recorder()
        with Port(TO_SINK) as port:
            port.play(queue(*(control(0, message) for message in messages)), protocol.End(0.01))
            port.expect(protocol.Finished)
        return sink.stop()

    despite_xruns(record, expecting(*messages))


def test_virtual_is_a_port_named_perform(either_jack):
    def record():
        sink = either_jack.recorder(source="perform:perform")
        with Port(Wiring({"lead": Route("virtual", 0)})) as port:
            sink.wait_until_ready()
            port.play(queue(note(0.1, 0.2)), protocol.End(0.2))
            port.expect(protocol.Finished)
        return sink.stop()

    despite_xruns(record, expecting(on(), off()))


def test_one_port_process_follows_anothers_clock(either_jack):
    def record():
        sink = either_jack.recorder()
        with Port(Wiring({}, clock_outputs=("virtual",))) as leader:
            leader.expect(Wired)
            following = TO_SINK._replace(clock_source="midi", clock_input="perform:perform")
            with Port(following) as follower:
                follower.play(queue(note(1, 99)))
                follower.expect(protocol.Notice)
                for order in (queue(Tempo(0, 240)), protocol.End(2), Start()):
                    leader.send(order)
                assert follower.expect(protocol.Moved) == protocol.Moved("start", 0, 0)
                assert follower.expect(protocol.Moved) == protocol.Moved("stop", 2, 0)
        return sink.stop()

    despite_xruns(record, expecting(on(), off()))


def test_the_synth_plays_with_no_midi_system_and_is_restarted_if_it_dies(no_midi_system):
    with Port(Wiring({"lead": Route("synth", 0)})) as port:
        port.play(queue(note(0, 99, velocity=1)))
        port.expect(protocol.Played)
        (speaker,) = psutil.Process(port.process.pid).children()
        speaker.kill()
        port.expect(protocol.Notice, lambda notice: notice.text == "the built-in synth has stopped")
        assert port.expect(Wired).outputs == {"synth": "synth"}
        (speaker,) = psutil.Process(port.process.pid).children()
    assert not speaker.is_running()
    with pytest.raises(PipeClosedError):
        while True:
            port.receive(10)


def test_a_synth_that_hangs_is_killed_and_restarted_and_one_that_idles_is_not(no_midi_system):
    with Port(Wiring({"lead": Route("synth", 0)})) as port:
        port.play()
        (speaker,) = psutil.Process(port.process.pid).children()
        time.sleep(2)
        speaker.suspend()
        try:
            port.expect(protocol.Notice, lambda notice: "stopped answering" in notice.text)
            assert port.expect(Wired).outputs == {"synth": "synth"}
            wait_for(lambda: not speaker.is_running())
        finally:
            with suppress(psutil.NoSuchProcess):
                speaker.kill()
        assert len(psutil.Process(port.process.pid).children()) == 1


def test_a_driver_that_hangs_ends_the_process_with_nothing_sounding(jack, capfd):
    pytest.importorskip("jack")

    def record():
        sink = jack.recorder()
        with Port(TO_SINK, "tests.live.port.hung_driver") as port:
            port.play(LONG_NOTE)
            assert port.expect(protocol.Notice).text == "a MIDI driver has stopped answering"
            port.process.wait(10)
        return sink.stop()

    despite_xruns(record, expecting(PEDAL_DOWN, BENT, on(), off(), PEDAL_UP, STRAIGHT))
    assert capfd.readouterr().err == ""


@pytest.mark.skipif(not (shutil.which("fluidsynth") and SOUNDFONT.exists()), reason="no FluidSynth")
def test_fluidsynth_makes_a_sound(jack, tmp_path):
    sound = tmp_path / "sound.raw"
    options = ["-is", "-m", "jack", "-a", "file", "-T", "raw", "-o", f"audio.file.name={sound}"]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(["fluidsynth", *options, SOUNDFONT], **quiet) as fluidsynth:
        try:
            with Port(Wiring({"lead": Route("fluidsynth", 0)})) as port:
                port.expect(Wired, lambda wired: not wired.problems)
                for order in (queue(note(0, 1, velocity=120)), protocol.End(1), Start()):
                    port.send(order)
                port.expect(protocol.Finished)
        finally:
            fluidsynth.kill()
    assert numpy.fromfile(sound, "<i2").max() > 300
