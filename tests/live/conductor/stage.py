"""A whole performance on a fake clock: the conductor, the port's core and the continuator."""

from fractions import Fraction
from functools import partial
from math import inf
from pathlib import Path
from typing import NamedTuple

import perform
from perform.files.paths import current_folder
from perform.live.commands_text import read_command
from perform.live.conductor.conductor import Conductor
from perform.live.conductor.services import BackgroundJobs, Services
from perform.live.ipc.pipe import PipeClosedError
from perform.live.messages import Do, Logging, Plan, Remark, Snapshot
from perform.live.port import protocol
from perform.live.port.history import History, LastReports
from perform.live.workers import model_jobs
from perform.runners.continuator import ContinuatorRunner
from perform.runners.grammar_models import GrammarModels
from tests.jack_rig import stuck_keys
from tests.live.port.rehearsal import Rehearsal


class Struck(NamedTuple):
    """A note at a port, in seconds."""

    start: float
    end: float
    channel: int
    pitch: int
    velocity: int
    port: str


class WorkerProcess:
    """The continuator or the runner, which takes `delay` seconds over each job."""

    def __init__(self, stage):
        self.stage, self.delay, self.jobs = stage, 0.005, []
        self.die()

    def restart(self, work):
        self._work, self._done = work, []
        return self

    def die(self):
        self.restart(None)

    def send(self, job):
        self.jobs.append(job)
        if self._work:
            self._done.append((self.stage.now + self.delay, self._work(job)))

    def deadline(self):
        return self._done[0][0] if self._done else inf

    def receive(self, timeout=0.0):
        if self._work is None:
            raise PipeClosedError
        ready = []
        while self._done and (self._done[0][0] <= self.stage.now or timeout):
            ready.append(self._done.pop(0)[1])
        return ready

    def close(self, timeout=None):
        """It holds nothing."""


class PortProcess:
    """The port's core as its process runs it. `die` kills it, and `hang` stops it until it is."""

    def __init__(self, stage):
        self.rehearsal, self.history = stage.port, History()
        self.has_failed, self._dies_at, self._unread = False, inf, []
        if self.rehearsal.opened or self.rehearsal.core.has_quit:
            self.rehearsal.start_core()

    def send(self, order):
        if not self.has_failed:
            self.rehearsal.send(order)
            self.history.ordered(order)

    def receive(self, timeout=0.0):
        if not self.has_failed:
            self._collect()
        reports, self._unread = self._unread, []
        if not reports and self.rehearsal.now >= self._dies_at:
            raise PipeClosedError
        return reports

    def _collect(self):
        for report in self.rehearsal.receive():
            self._unread.append(report)
            self.history.reported(report)

    def hang(self, seconds=1.5):
        if not self.has_failed:
            self._collect()
            self.has_failed, self._dies_at = True, self.rehearsal.now + seconds
            self.rehearsal.core.has_quit = True
            for port in self.rehearsal.opened:
                port.close()

    def die(self):
        self.hang(0.0)

    def close(self):
        self.send(protocol.Quit())

    def last_reports(self):
        """What it leaves for the client when the conductor has died."""
        if self.has_failed:
            return None
        self.close()
        self._collect()
        return LastReports.of_line(self.history.last(self.rehearsal.now).as_line().strip(b"\n"))


class Stage:
    """Plays `grammar`, by `patch` if there is one, to the port "Synth" and from the port "Keys"."""

    def __init__(self, folder, grammar=None, patch=None, outputs=("Synth",), lead=0.0, **plan):
        self.folder = Path(folder)
        self.grammar, self.patch = self.folder / "piece.grammar", self.folder / "piece.toml"
        if grammar is not None:
            self.grammar.write_bytes(grammar.encode())
            plan.setdefault("pieces", (str(self.grammar if patch is None else self.patch),))
        if patch is not None:
            self.patch.write_bytes(f'grammar = "piece.grammar"\n{patch}'.encode())
        self.port = Rehearsal(outputs, ["Keys"], lead)
        self.worker, self.reports = WorkerProcess(self), []
        self.runner = WorkerProcess(self)
        self.is_frozen = self.is_closed = False
        self.begin(Plan(**{"output": "Synth", "seed": 1, **plan}))
        self.wait(0)
        while self.conductor.transport.is_cued:
            self.wait(0.001)
        self.zero = self.conductor.playback.beats.time
        """The time of beat 0."""

    def begin(self, plan):
        self.conductor = Conductor(plan, self.services(self.reports.append), 0.0)

    def services(self, report):
        return Services(
            report,
            lambda: PortProcess(self),
            lambda: self.worker.restart(ContinuatorRunner().work),
            lambda: self.runner.restart(partial(model_jobs.work, GrammarModels())),
            BackgroundJobs(),
            BackgroundJobs(),
            lambda: None,
            current_folder(),
        )

    @property
    def now(self):
        return self.port.now

    def wait(self, seconds):
        return self.wait_until(self.now + seconds)

    def wait_until(self, time):
        port = self.port
        while not (conductor := self.conductor).is_over:
            if not self.is_frozen:
                conductor.run(self.now)
                while port.core._reports and not conductor.is_over:
                    conductor.run(self.now)
            ours = (
                inf
                if self.is_frozen
                else min(each.deadline() for each in (conductor, self.worker, self.runner))
            )
            if self.now >= time:
                break
            port.advance_to(max(self.now + 1e-6, min(time, ours, port.core.deadline())))
        faults = [text for text in self.remarks if "a fault in Perform" in text]
        assert not faults, faults[0]
        return self

    def to_beat(self, beat, tempo=120):
        """Go on to a beat, as long as the tempo has been steady."""
        return self.wait_until(self.zero + beat * 60 / tempo)

    def do(self, *commands):
        for command in commands:
            typed = isinstance(command, str)
            self.obey(read_command(command) if typed else command)
            self.wait(0)
        return self

    def obey(self, command):
        self.conductor.obey(command, self.now)

    def save(self, text, path=None):
        (path or self.grammar).write_bytes(text.encode())
        self.conductor.edits.reload()
        return self.wait(0)

    def send(self, *message):
        self.port.play("Keys", *message)
        return self.wait(0)

    def play(self, pitches, gap=0.15, held=0.1, velocity=90):
        """Play a phrase on the keys, and stop at its last release."""
        for index, pitch in enumerate(pitches):
            self.wait((gap - held) * bool(index))
            self.send(0x90, pitch, velocity).wait(held).send(0x80, pitch, 0)
        return self

    def finish(self):
        if not self.is_closed:
            self.is_closed = True
            self.conductor.obey(Do("quit"), self.now)
            self.conductor.close(self.now)
            for port in {sent.port for sent in self.port.log}:
                assert not stuck_keys(sent.message for sent in self.port.sent(port))
        return self

    @property
    def remarks(self):
        return [report.text for report in self.reports if isinstance(report, Remark)]

    @property
    def problems(self):
        return [each.text for each in self.reports if isinstance(each, Remark) and each.is_problem]

    @property
    def snapshot(self):
        self.wait(0.03)
        return next(each for each in reversed(self.reports) if isinstance(each, Snapshot))

    @property
    def takes(self):
        return [Path(report.path) for report in self.reports if isinstance(report, Logging)]

    def struck(self, channel=None, port=None):
        """The notes that the ports got. Channels count from 1."""
        notes, down = [], {}
        for time, at, (status, *data) in self.port.sent(port):
            key = (at, status & 0x0F, *data[:1])
            if status & 0xF0 == 0x90:
                down[key] = len(notes)
                notes.append(Struck(time, inf, (status & 0x0F) + 1, *data, at))
            elif status & 0xF0 == 0x80 and key in down:
                index = down.pop(key)
                notes[index] = notes[index]._replace(end=time)
        return [note for note in notes if channel in (None, note.channel)]

    def beat_of(self, time, tempo=120):
        return Fraction((time - self.zero) * tempo / 60).limit_denominator(1000)

    def heard(self, channel=None, tempo=120):
        """``(beat, pitch)`` of each note at the ports."""
        return sorted(
            (self.beat_of(note.start, tempo), note.pitch) for note in self.struck(channel)
        )

    def pitches(self, channel=None):
        return [note.pitch for note in self.struck(channel)]

    def messages(self, kind):
        """``(beat, bytes…)`` of each message of one kind, such as 0xB0."""
        sent = self.port.sent()
        return [
            (self.beat_of(time), *message) for time, _, message in sent if message[0] & 0xF0 == kind
        ]


def rendered(text, channel=None, seed=1, **options):
    """``(beat, pitch)`` of each note of the offline render."""
    notes = perform.render(perform.parse(text), seed=seed, **options).notes
    keys = {(note.beat, note.pitch, note.channel) for note in notes}
    return sorted(key[:2] for key in keys if channel in (None, key[2]))


def within(notes, first, last):
    return [note for note in notes if first <= note[0] < last]
