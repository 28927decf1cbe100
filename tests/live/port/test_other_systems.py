"""macOS and Windows, on a stand-in that behaves as RtMidi's source does there."""

import ctypes
import struct
import sys
from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from perform.live.port import priority, rtmidi_ports
from perform.live.port.backend import PortError
from perform.live.port.rtmidi_ports import CORE_MIDI, WINDOWS, RtMidiBackend
from perform.live.port.switchboard import Switchboard
from perform.live.port.wire import Route, Wiring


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
    switchboard = Switchboard(lambda: backend_on(computer), Mock())
    wiring = Wiring({"lead": Route("minilogue", 0)})
    switchboard.survey(wiring, is_answer=True)
    assert switchboard.news.pop().connections.outputs
    computer.devices.remove("Keystation")
    switchboard.survey(wiring, is_answer=False)
    assert not switchboard.news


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
    priority.ask_for_punctuality()
    windll.winmm.timeBeginPeriod.assert_called_once_with(1)
    _, kind, state, size = windll.kernel32.SetProcessInformation.call_args.args
    assert (kind, struct.unpack("<III", state), size) == (4, (1, 5, 0), 12)
