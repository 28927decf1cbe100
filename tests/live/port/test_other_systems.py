"""macOS and Windows, on a stand-in that behaves as RtMidi's source does there."""

import ctypes
import struct
import sys
import threading
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from queue import Empty
from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from perform.live import priority
from perform.live.port import process
from perform.live.port.backends import rtmidi as rtmidi_ports
from perform.live.port.backends import systems
from perform.live.port.backends.base import PortError
from perform.live.port.backends.names import find_port
from perform.live.port.backends.rtmidi import CORE_MIDI, WINDOWS, RtMidiBackend
from perform.live.port.connections import PortConnections
from perform.live.port.protocol import Route, Wiring


class Computer:
    """Change `devices` to plug and unplug. Those in `busy` are open in some program."""

    def __init__(self, system, *devices):
        self.system, self.devices, self.busy, self.heard = system, list(devices), set(), []
        self.freed_twice = False


class Client:
    """supriya-midi's."""

    def __init__(self, computer):
        self.computer, self.device = computer, None

    def get_current_api(self):
        return self.computer.system.api

    def get_ports(self):
        if self.computer.system == WINDOWS:
            return [f"{name} {place}" for place, name in enumerate(self.computer.devices)]
        return list(self.computer.devices)

    def open_port(self, place, _name):
        device = self.computer.devices[place]
        if device in self.computer.busy:
            raise OSError("error creating Windows MM MIDI output port.")
        self.computer.busy.add(device)
        self.place, self.device = place, device

    def send_message(self, _message):
        self.computer.heard.append(self.place)

    def close_port(self):
        if self.device not in self.computer.devices:
            raise OSError("error closing Windows MM MIDI input port (midiInUnprepareHeader).")
        self.computer.busy.remove(self.device)
        self.device = None

    def delete(self):
        self.computer.freed_twice |= self.device is not None

    ignore_types = set_callback = cancel_callback = staticmethod(lambda *_, **__: None)


class GuessingClient(Client):
    """python-rtmidi's."""

    __module__ = "rtmidi._rtmidi"

    def get_ports(self, encoding="auto"):
        if encoding == "auto":
            encoding = "latin1" if self.computer.system == WINDOWS else "macroman"
        return [name.encode().decode(encoding) or None for name in super().get_ports()]


@pytest.fixture(params=[Client, GuessingClient])
def backend_on(request, monkeypatch):
    def backend_on(computer):
        library = SimpleNamespace(get_compiled_api=lambda: [computer.system.api])
        library.MidiIn = library.MidiOut = lambda *_: request.param(computer)
        monkeypatch.setattr(rtmidi_ports, "_import_library", lambda: library)
        monkeypatch.setattr(rtmidi_ports, "sleep", lambda _: None)
        return RtMidiBackend(computer.system)

    return backend_on


@pytest.mark.parametrize("system", [CORE_MIDI, WINDOWS])
def test_ports_are_called_what_the_system_calls_them(backend_on, system):
    names = ("loopMIDI Port", "loopMIDI Port 1", "Réseau Session 1", "IACドライバ バス1")
    assert backend_on(Computer(system, *names)).scan() == (system.name, names, names)


def test_namesakes_and_the_nameless_can_be_chosen(backend_on):
    computer = Computer(CORE_MIDI, "USB MIDI", "", "USB MIDI")
    backend = backend_on(computer)
    assert backend.scan().outputs == ("USB MIDI", "unnamed", "USB MIDI #2")
    backend.open_output("USB MIDI #2").send([(0.0, b"\xf8")])
    assert computer.heard == [2]


def test_a_port_plays_on_when_windows_renumbers_it(backend_on):
    computer = Computer(WINDOWS, "Keystation", "Minilogue")
    ports = PortConnections(lambda: backend_on(computer), Mock())
    wiring = Wiring({"lead": Route("minilogue", 0)})
    ports.refresh(wiring, is_answer=True)
    assert ports.events.pop().connections.outputs
    computer.devices.remove("Keystation")
    ports.refresh(wiring, is_answer=False)
    assert not ports.events


def test_a_port_that_another_program_holds_is_explained(backend_on):
    computer = Computer(WINDOWS, "Keystation")
    computer.busy.add("Keystation")
    with pytest.raises(PortError, match=r"another program.* may be using it"):
        backend_on(computer).open_input("Keystation", Mock())


def test_an_input_that_fails_to_close_is_never_freed(backend_on):
    computer = Computer(WINDOWS, "Keystation")
    keys = backend_on(computer).open_input("Keystation", Mock())
    computer.devices.clear()
    keys.close()
    assert not computer.freed_twice


def test_windows_is_asked_for_fine_timers_even_when_hidden(monkeypatch):
    windll = Mock(**{"kernel32.GetCurrentProcess.return_value": -1})
    monkeypatch.setattr(ctypes, "windll", windll, raising=False)
    monkeypatch.setattr(sys, "platform", "win32")
    priority.raise_priority()
    windll.winmm.timeBeginPeriod.assert_called_once_with(1)
    _, kind, state, size = windll.kernel32.SetProcessInformation.call_args.args
    assert (kind, struct.unpack("<III", state), size) == (4, (1, 5, 0), 12)


@pytest.mark.parametrize("system", [CORE_MIDI, WINDOWS])
@pytest.mark.parametrize("port", ["loopMIDI Port", "virtual"])
def test_only_windows_is_told_about_its_midi_service(backend_on, system, port, monkeypatch):
    monkeypatch.setattr(Client, "open_virtual_port", Mock(), raising=False)
    ports = PortConnections(lambda: backend_on(Computer(system, "Keystation")), Mock())
    ports.refresh(Wiring({"lead": Route(port, 0)}), is_answer=True)
    problem = ports.events.pop().connections.problems.get(port, "")
    assert ("restart the Windows MIDI Service" in problem) == (system == WINDOWS)
    assert ("loopback port" in problem) == (system == WINDOWS and port == "virtual")


def test_a_port_that_comes_in_mid_scan_hides_no_other(backend_on, monkeypatch):
    backend = backend_on(Computer(CORE_MIDI, "A", "B"))
    ports = PortConnections(lambda: backend, Mock())
    wiring = Wiring({"lead": Route("B", 0)})
    ports.refresh(wiring, is_answer=True)
    ports.events.clear()
    torn, whole = backend.scan()._replace(outputs=("A", "A #2")), backend.scan()
    monkeypatch.setattr(backend, "scan", Mock(side_effect=[torn, whole, whole]))
    ports.refresh(wiring, is_answer=False)
    assert not ports.events


def test_ports_are_listed_on_one_thread_whoever_asks(backend_on, monkeypatch):
    threads = set()

    def open_native():
        threads.add(threading.current_thread())
        return backend_on(Computer(CORE_MIDI, "Keystation"))

    monkeypatch.setattr(systems, "_candidates", lambda: [open_native])
    with ThreadPoolExecutor(1) as picker:
        assert systems.list_ports() == picker.submit(systems.list_ports).result()
    assert [thread.is_alive() for thread in threads] == [True]


def test_macos_is_asked_for_the_interactive_class(monkeypatch):
    library = Mock()
    monkeypatch.setattr(ctypes, "CDLL", lambda _: library)
    monkeypatch.setattr(sys, "platform", "darwin")
    priority.raise_priority()
    library.pthread_set_qos_class_self_np.assert_called_once_with(0x21, 0)


@pytest.mark.parametrize("until", [0.001, 0.004, 0.02, 0.125, 0.249, 3.0])
def test_waits_on_macos_end_on_time_though_each_is_lengthened(monkeypatch, until):
    waits = []

    def get(timeout):
        waits.append(timeout + min(timeout / 4, 0.005))  # as xnu's timer_call.c allows
        raise Empty

    sleeper = process._Sleeper()
    sleeper._wakes = SimpleNamespace(get=get, empty=lambda: True)
    monkeypatch.setattr(process, "perf_counter", lambda: sum(waits))
    monkeypatch.setattr(sys, "platform", "darwin")
    while sum(waits) < until:
        sleeper.wait(until)
    assert sum(waits) - until <= 0.0005
    assert len(waits) <= 3 + until * 4


# Each device's right port is its last.
REAL_PORTS = {
    "macOS": [
        ["minilogue MIDI OUT", "minilogue SOUND"],
        ["TR-8S CTRL", "TR-8S"],
        ["nanoKONTROL2 SLIDER/KNOB"],
        ["Arturia KeyStep 32"],
    ],
    "Linux": [
        [
            "minilogue:minilogue minilogue _ MIDI OUT 28:0",
            "minilogue:minilogue minilogue _ SOUND 28:1",
        ],
        ["nanoKONTROL2:nanoKONTROL2 _ CTRL 20:0"],
        ["Arturia KeyStep 32:Arturia KeyStep 32 MIDI 1 24:0"],
    ],
    "Windows": [["minilogue 1 MIDI OUT", "minilogue 1 SOUND"]],
}


@pytest.mark.parametrize("system", REAL_PORTS)
def test_the_shipped_patches_name_one_port_of_each_real_device(system):
    folder = Path(__file__).parents[3] / "patches"
    rig, daw = (
        tomllib.loads((folder / f"{name}.toml").read_text("utf-8"))
        for name in ("hardware", "keyboard-and-daw")
    )
    wanted = [rig["output"]["port"], rig["input"]["port"], daw["input"]["port"]]
    for ports in REAL_PORTS[system]:
        named = [
            n for n in (*wanted, *rig["clock"]["send"]) if n[:5].lower() == ports[0][:5].lower()
        ]
        assert {find_port(name, ports, "output") for name in named} == {ports[-1]}
