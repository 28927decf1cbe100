"""Real ports and servers that come and go."""

import os
import subprocess

import pytest

from perform.live.port import protocol
from perform.live.port.protocol import Route, Wired, Wiring
from tests.jack_rig import despite_xruns
from tests.live.port.playing import (
    off,
    on,
)
from tests.live.port.real_port import LONG_NOTE, TO_SINK, Port, run_script


def test_unplugging_and_replugging_both_ways(either_jack):
    def record():
        sink, keys = either_jack.recorder(), either_jack.keyboard()
        with Port(Wiring({"lead": Route("sink", 0, 5)}, inputs=("keys",), thru="lead")) as port:
            port.play()
            keys.send(b"\xfe", b"\xf8", on())
            assert port.expect(protocol.InputMessage)[2:] == ("keys", on())
            sink.stop(), keys.close()
            port.expect(Wired, lambda wired: len(wired.problems) == 2)
            assert port.expect(protocol.InputMessage).message == off()
            assert "unplugged" in port.expect(protocol.Notice).text
            sink, keys = either_jack.recorder(), either_jack.keyboard()
            port.expect(Wired, lambda wired: not wired.problems)
            keys.send(on(62))
            port.expect(protocol.InputMessage)
        keys.close()
        return sink.stop()

    def check(recording):
        assert recording.messages[-3:] == [b"\xc0\x05", on(62), off(62)]

    despite_xruns(record, check)


def test_a_connection_that_is_lost_between_two_scans_is_made_again(either_jack):
    sink = either_jack.recorder()
    with Port(Wiring({"lead": Route("sink", 0, 5)})) as port:
        port.play()
        (cable,) = (name for name in either_jack.ports() if "perform-cable-" in name.split(":")[1])
        subprocess.run(["jack_disconnect", cable, sink.port], check=True)
        assert port.expect(protocol.Notice).text == '"sink:in" is connected'
    assert sink.stop().messages[-1] == b"\xc0\x05"


def test_the_lead_follows_jacks_period(jack):
    pytest.importorskip("jack")
    with Port(Wiring({"lead": Route("virtual", 0)})) as port:
        before = port.expect(Wired).lead
        try:
            subprocess.run(["jack_bufsize", "2048"], check=True, capture_output=True)
            assert port.expect(Wired).lead - before == pytest.approx((2048 - 256) / 48000)
        finally:
            subprocess.run(["jack_bufsize", "256"], check=True, capture_output=True)
        assert port.expect(Wired).lead == pytest.approx(before)


def test_a_port_that_goes_while_jack_client_lists_it_fails_only_that_scan(jack):
    pytest.importorskip("jack")
    jack.recorder()
    done = run_script("""
import jack
from perform.live.port.backends.systems import list_ports
find = jack.Client.get_port_by_name
def vanish(client, name):
    jack.Client.get_port_by_name = find
    return find(client, "gone:in")
jack.Client.get_port_by_name = vanish
print(list_ports().outputs)
""")
    assert done.stdout == "('sink:in',)\n"


def test_a_thousand_scans_keep_a_flat_count_of_handles(either_jack):
    either_jack.recorder()
    done = run_script("""
import psutil
from perform.live.port.backends.systems import list_ports, open_backend
backend, process = open_backend(), psutil.Process()
for _ in range(2):
    assert list_ports().outputs == ("sink:in",)
    assert all(backend.scan().outputs and backend.is_alive() for _ in range(500))
    print(process.num_fds())
backend.close()
""")
    first, second = done.stdout.split()
    assert first == second


def test_the_scanner_of_the_native_systems_lists_both_ways(jack):
    jack.recorder(), jack.keyboard()
    done = run_script("""
from perform.live.port.backends.rtmidi import RtMidiBackend, JACK
from perform.live.port.backends.rtmidi import PortScanner
backend = RtMidiBackend(JACK)
scanner = PortScanner(backend._library, backend._api)
print(scanner.scan())
scanner.close()
backend.close()
""")
    assert done.stdout == "(['keys:out'], ['sink:in'])\n"


def test_closing_an_input_that_streams_neither_crashes_nor_hangs(either_jack):
    times = int(os.environ.get("PERFORM_TEST_CLOSINGS", "10"))
    either_jack.keyboard().play((n / 1000, on()) for n in range(5000 + 250 * times))
    done = run_script(f"""
import threading
from perform.live.port.backends.systems import open_backend
backend = open_backend()
for _ in range({times}):
    heard = threading.Event()
    keys = backend.open_input("keys:out", lambda *_: heard.set())
    print(heard.wait(2))
    keys.close()
backend.close()
""")
    assert done.stdout.split() == ["True"] * times


def test_a_server_that_stops_is_waited_for(either_jack):
    sink = either_jack.recorder()
    with Port(TO_SINK) as port:
        port.play(LONG_NOTE)
        sink.stop()
        either_jack.stop()
        try:
            port.expect(Wired, lambda wired: "no JACK server" in wired.problems.get("sink", ""))
        finally:
            either_jack.start()
        sink = either_jack.recorder()
        port.expect(Wired, lambda wired: not wired.problems)
    assert bytes((0xB0, 123, 0)) in sink.stop().messages


@pytest.mark.parametrize("system", ["jack", "jack-rtmidi"])
def test_with_no_midi_system_there_is_a_reason_and_no_noise(no_midi_system, system, monkeypatch):
    monkeypatch.setenv("PERFORM_MIDI_SYSTEM", system)
    done = run_script(f"""
from perform.live.port.client import PortProcess
from perform.live.port.backends.systems import list_ports
from perform.live.port.protocol import *
print(list_ports())
port = PortProcess()
port.send({TO_SINK!r})
while not (wired := [report for report in port.receive(None) if isinstance(report, Wired)]):
    pass
print(wired[0].problems["sink"])
port.close()
""")
    assert done.stdout.splitlines() == [
        "PortNames(system=None, inputs=(), outputs=())",
        'cannot open the MIDI output "sink": no JACK server is running',
    ]
    assert done.stderr == ""
