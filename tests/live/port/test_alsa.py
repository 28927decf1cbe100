"""The ALSA sequencer, heard and played by alsa-utils. These run only with PERFORM_TEST_ALSA=1.

On a machine whose kernel has no sequencer, `tests/alsa_guest.sh` boots one that has.
"""

import os
import re
import signal
import subprocess
import sys
from contextlib import ExitStack

import mido
import pytest

from perform.live.port import protocol
from perform.live.port.protocol import Route, Wired, Wiring
from tests.jack_rig import wait_for
from tests.live.port.playing import PEDAL_DOWN, note, off, on, queue
from tests.live.port.real_port import Port, run_script

pytestmark = [
    pytest.mark.skipif(not os.environ.get("PERFORM_TEST_ALSA"), reason="runs on request"),
    pytest.mark.xdist_group("alsa"),
]

PATIENCE = 120  # an emulated machine is slow
TO_DUMP = Wiring({"lead": Route("aseqdump", 0, 5)})


class Dump:
    """``aseqdump``, which is an output named so for as long as it runs."""

    def __init__(self, path, source=None):
        self._path = path
        with path.open("w") as file:
            command = ["stdbuf", "-oL", "aseqdump", *(["-p", source] if source else [])]
            self._process = subprocess.Popen(command, stdout=file)
        wait_for(lambda: "Source" in path.read_text(), PATIENCE)

    def events(self):
        """Return each channel message as its name and numbers: ("Note on", 0, 60, 80)."""
        lines = re.findall(r"^ *\d+:\d+ +(\D+?) +(\d+,.*)\n", self._path.read_text(), re.MULTILINE)
        return [(kind, *map(int, re.findall(r"-?\d+", data))) for kind, data in lines]

    def expect(self, *events):
        wait_for(lambda: self.events()[-len(events) :] == list(events), PATIENCE)

    def close(self):
        self._process.terminate()
        self._process.wait()


@pytest.fixture
def dump(tmp_path, monkeypatch):
    monkeypatch.setenv("PERFORM_MIDI_SYSTEM", "native")
    monkeypatch.setattr(Port, "patience", PATIENCE)
    with ExitStack() as stack:

        def dump(source=None):
            started = Dump(tmp_path / f"dump-{len([*tmp_path.iterdir()])}", source)
            stack.callback(started.close)
            return started

        yield dump


@pytest.fixture
def play_into(tmp_path):
    def play_into(address, *messages):
        track = mido.MidiTrack(map(mido.Message.from_bytes, messages))
        mido.MidiFile(tracks=[track]).save(tmp_path / "played.mid")
        subprocess.run(["aplaymidi", "-d0", "-p", address, tmp_path / "played.mid"], check=True)

    return play_into


def address_of(port):
    """Return ``client:port`` for a port's whole name, as ``aconnect`` lists it."""
    listing = subprocess.run(["aconnect", "-l"], capture_output=True, text=True).stdout
    found = re.search(rf"^client (\d+):.*\n(?:\s.*\n)*? +(\d+) '{port} *'", listing, re.MULTILINE)
    return ":".join(found.groups())


def test_ports_are_listed_and_many_scans_keep_a_flat_count_of_handles(dump):
    dump()
    done = run_script("""
import psutil
from perform import list_ports
for _ in range(2):
    names = [list_ports() for _ in range(20)][-1]
    print(psutil.Process().num_fds())
print(names.system, any("aseqdump" in name for name in names.outputs), len(names.inputs) > 0)
""")
    first, second, *listed = done.stdout.split()
    assert (first, listed, done.stderr) == (second, ["ALSA", "True", "True"], "")


def test_every_note_arrives_and_the_connection_is_left_alone(dump):
    sink = dump()
    with Port(TO_DUMP) as port:
        notes = [note(2 + n / 2, 2.25 + n / 2, 40 + n) for n in range(20)]
        port.play(queue(*notes), protocol.End(12))
        port.expect(protocol.Finished)
    expected = [("Program change", 0, 5)]
    for each in notes:
        expected += [("Note on", 0, each.pitch, 80), ("Note off", 0, each.pitch, 64)]
    sink.expect(expected[-1])
    assert sink.events() == expected


def test_the_virtual_ports_are_heard_and_played(dump, play_into):
    with Port(Wiring({"lead": Route("virtual", 3)}, inputs=("virtual",), thru="lead")) as port:
        port.play()
        sink = dump(address_of("perform"))
        play_into(address_of("perform in"), on(), off())
        assert [port.expect(protocol.InputMessage).message for _ in range(2)] == [on(), off()]
        sink.expect(("Note on", 3, 60, 80), ("Note off", 3, 60, 64))


def test_an_input_is_heard_and_passed_thru(dump, play_into):
    sink = dump()
    with Port(TO_DUMP._replace(inputs=("Midi Through Port-0",), thru="lead")) as port:
        port.play()
        play_into("Midi Through", on(channel=5), PEDAL_DOWN)
        assert port.expect(protocol.InputMessage)[2:] == ("Midi Through Port-0", on(channel=5))
        sink.expect(("Note on", 0, 60, 80), ("Control change", 0, 64, 127))
    sink.expect(("Note off", 0, 60, 64), ("Control change", 0, 64, 0))


@pytest.mark.parametrize("is_seen_to_go", [True, False])
def test_a_replugged_output_gets_its_note_offs_and_program(dump, is_seen_to_go):
    sink = dump()
    with Port(TO_DUMP) as port:
        port.play(queue(note(2, 999)))
        sink.expect(("Note on", 0, 60, 80))
        if is_seen_to_go:
            sink.close()
            port.expect(Wired, lambda wired: wired.problems)
            sink = dump()
        else:  # it comes back at the same address before the next scan
            port.process.send_signal(signal.SIGSTOP)
            try:
                sink.close()
                sink = dump()
            finally:
                port.process.send_signal(signal.SIGCONT)
        sink.expect(("Program change", 0, 5))
        assert sink.events()[0] == ("Note off", 0, 60, 64)


def test_an_unplugged_input_lets_go_and_is_heard_again(dump, play_into):
    keyboard = Wiring({"keys": Route("virtual", 0)}, inputs=("virtual",), thru="keys")
    with Port(Wiring({}, inputs=("perform:perform",))) as port:
        for pitch in (60, 62):
            with Port(keyboard) as keys:
                keys.play()
                port.expect(Wired, lambda wired: wired.inputs)
                play_into(address_of("perform in"), on(pitch))
                assert port.expect(protocol.InputMessage).message == on(pitch)
                keys.process.kill()  # so that it sends no note-off of its own
            assert port.expect(protocol.InputMessage).message == off(pitch)


def test_a_panic_from_a_new_process_releases_what_a_killed_one_left(dump):
    sink = dump()
    with Port(TO_DUMP) as port:
        port.play(queue(note(2, 999)))
        sink.expect(("Note on", 0, 60, 80))
        port.process.kill()
    with Port(TO_DUMP) as port:
        port.play(protocol.Panic((("lead", 60),)))
        sink.expect(("Control change", 0, 120, 0))
    assert ("Note off", 0, 60, 64) in sink.events()


def test_killing_perform_releases_the_note_and_the_pedal(dump, tmp_path):
    sink, grammar = dump(), tmp_path / "long.grammar"
    grammar.write_text("S -> r*4 cc(64, 127) loop ([c4*900] r)")
    command = [sys.executable, "-m", "perform", "play", grammar, "--headless", "--out", "aseqdump"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True) as playing:
        try:
            sink.expect(("Note on", 0, 60, 80))
        finally:
            os.killpg(playing.pid, signal.SIGKILL)
    sink.expect(("Note off", 0, 60, 64), ("Control change", 0, 64, 0))
