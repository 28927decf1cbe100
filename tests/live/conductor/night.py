"""A `Stage` with its client, in which any one process can die."""

import pickle
import shlex
from collections import Counter
from pathlib import Path

import mido

import perform
from perform.live.conductor.conductor import Conductor
from perform.live.ipc.pipe import PipeClosedError
from perform.live.messages import Do, Ended, Plan
from perform.live.recording.journal import Journal
from perform.live.supervisor import Supervisor
from tests.live.conductor.stage import Stage


def _through_a_pipe(message):
    return pickle.loads(pickle.dumps(message))


class ConductorProcess:
    def __init__(self, night):
        self.night, self.is_dead = night, False
        self._journal, self._reports = None, []

    def send(self, message):
        night, message = self.night, _through_a_pipe(message)
        if isinstance(message, Journal):
            self._journal = message
        elif isinstance(message, Plan):
            services = night.services(lambda each: self._reports.append(_through_a_pipe(each)))
            night.conductor = Conductor(message, services, night.now, self._journal)
        elif not (self.is_dead or night.is_frozen):
            night.conductor.obey(message, night.now)

    def receive(self):
        reports, self._reports = self._reports, []
        if self.is_dead and not reports:
            raise PipeClosedError
        return reports

    def leave(self):
        self.night.conductor.close(self.night.now)
        self._reports.append(Ended(self.night.conductor.problem))

    def hurry(self):
        """Only a real process has a silence to time."""

    def last_reports(self):
        return self.night.conductor.playback.port.last_reports()

    def close(self):
        """It holds nothing."""


class Night(Stage):
    def begin(self, plan):
        self.client = Supervisor(plan, lambda: ConductorProcess(self))

    def obey(self, command):
        self.client.send(command)

    def wait_until(self, time):
        super().wait_until(time)
        self.reports += self.client.poll(self.now)
        return self

    def kill(self, process):
        """A frozen conductor is killed as its client would kill it."""
        if process == "conductor":
            self.client.conductor.is_dead, self.is_frozen = True, False
            self.reports += self.client.poll(self.now)
            self.reports += self.client.poll(self.now)
        elif process == "client":
            self.client.conductor.leave()
            self.is_closed = True
        else:
            {"port": self.conductor.playback.port, "worker": self.worker}[process].die()
        return self if self.is_closed else self.wait(0)

    def finish(self):
        if not self.is_closed:
            self.is_closed = True
            self.client.send(Do("quit"))
            if self.is_frozen:
                self.client.conductor.is_dead, self.is_frozen = True, False
                self.reports += self.client.poll(self.now) + self.client.poll(self.now)
            if not self.client.has_ended:  # it may be another, with commands still to obey
                self.wait(0).client.conductor.leave()
                self.reports += self.client.poll(self.now)
            assert self.client.has_ended
        assert not self.sounding()
        return self

    def sounding(self):
        """The keys and pedals that are down at the ports. A note-off lifts a key however struck."""
        down = set()
        for _, port, (status, number, *rest) in (each for each in self.port.sent() if each[2][1:]):
            if status & 0xE0 == 0x80 or (status & 0xF0, number) == (0xB0, 64):
                is_down = status & 0xF0 != 0x80 and rest[0]
                (down.add if is_down else down.discard)((port, status & 0x2F, number))
        return down

    @property
    def problem(self):
        return next(each.problem for each in self.reports if isinstance(each, Ended))

    @property
    def how_to_go_on(self):
        (line,) = (each for each in self.remarks if each.startswith("to go on from here"))
        return shlex.split(line.partition(": ")[2])


def pitches_in(path):
    """How often a MIDI file strikes each pitch."""
    return Counter(each.note for each in mido.MidiFile(path) if each.type == "note_on")


def phrases_in(style):
    phrases = perform.load_style(Path(style)).phrases
    return [[note.pitch for note in phrase.notes] for phrase in phrases]
