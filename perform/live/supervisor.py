"""Keeps a conductor running for a client: one that dies or hangs is replaced, and goes on."""

from collections import deque
from collections.abc import Callable
from math import inf
from typing import Protocol

from perform.files.take.lines import TakeRow, beat_text
from perform.live.ipc.pipe import PipeClosedError
from perform.live.ipc.worker import RestartLimit
from perform.live.messages import Audition, Command, Do, Ended, Key, Leaving, Plan, Remark, Report
from perform.live.port import protocol
from perform.live.port.history import LastReports
from perform.live.recording.journal import AllSaved, Entry, Journal
from perform.live.recording.player_rows import PlayerRows
from perform.music.notes import LearnedPhrase

DIED = "the conductor has stopped unexpectedly; every note was released"
_MOST_RESTARTS, _WITHIN_SECONDS = 5, 30.0
_SAVING_SECONDS = 10.0  # after this, one more `quit` stops the wait


class ConductorPeer(Protocol):
    def send(self, message: Plan | Journal | Command, /) -> None: ...

    def receive(self) -> list[Report | Entry | AllSaved]: ...

    def hurry(self) -> None:
        """Be less patient with its silence, since the performer is waiting."""

    def last_reports(self) -> LastReports | None:
        """What its port process left, once it has died."""

    def close(self) -> None: ...


class Supervisor:
    """It has no thread and reads no clock: call `poll` often."""

    def __init__(self, plan: Plan, start: Callable[[], ConductorPeer]) -> None:
        self.has_ended = False
        self._plan, self._start = plan, start
        self._journal = Journal(records=plan.record is not None)
        self._restarts = RestartLimit(_MOST_RESTARTS, _WITHIN_SECONDS)
        self.restart()

    def restart(self) -> None:
        """Start a conductor, which goes on from the last one if there was one."""
        self.has_ended = self._is_saved = self._is_leaving = False
        self._unobeyed: deque[Command | None] = deque()
        self._obeyed = 0
        self._saving_since, self._is_saving_slowly, self._gives_up = inf, False, False
        self.conductor = self._start()
        if self._journal.latest.state:
            self.conductor.send(self._journal)
        else:
            self._journal = Journal(records=self._plan.record is not None)
        self.conductor.send(self._plan)

    def send(self, command: Command, may_repeat: bool = True) -> None:
        if self.has_ended:
            return
        action = command.action if isinstance(command, Do) else None
        self._is_leaving |= action == "quit"
        self._gives_up |= action == "quit" and self._is_saving_slowly
        is_timely = isinstance(command, Key | Audition)
        self._unobeyed.append(command if may_repeat and not is_timely else None)
        self.conductor.send(command)
        if action in ("panic", "quit"):
            self.conductor.hurry()

    def poll(self, now: float) -> list[Report]:
        """What has been reported. The last report is always an `Ended`."""
        if self.has_ended:
            return []
        if self._gives_up:
            self.has_ended = True
            return [Ended("your files are still being written; that goes on in the background")]
        try:
            received = self.conductor.receive()
        except PipeClosedError:
            return self._recover(now)
        reports: list[Report] = []
        for report in received:
            match report:
                case Entry():
                    self._add(report)
                case AllSaved():
                    self._is_saved = True
                case Ended(problem):
                    return reports + self._end(problem)
                case _:
                    self._saving_since = now if isinstance(report, Leaving) else self._saving_since
                    reports.append(report)
        if now > self._saving_since + _SAVING_SECONDS and not self._is_saving_slowly:
            self._is_saving_slowly = True
            reports.append(Remark("still writing; quit again to leave that to the background"))
        return reports

    def _add(self, entry: Entry) -> None:
        self._journal.add(entry)
        while self._obeyed < entry.checkpoint.commands:
            self._unobeyed.popleft()
            self._obeyed += 1

    def _recover(self, now: float) -> list[Report]:
        self.conductor.close()
        if self._is_saved or not self._journal.latest.state:
            return self._end(None if self._is_saved or self._is_leaving else DIED)
        _add_last_moments(self._journal, self.conductor.last_reports(), now)
        unobeyed = list(filter(None, self._unobeyed))
        if self._is_leaving and all(each in (Do("quit"), Do("panic")) for each in unobeyed):
            return [Remark(DIED, is_problem=True), *self._end(None)]
        if not self._restarts.take(now):
            self._restarts = RestartLimit(_MOST_RESTARTS, _WITHIN_SECONDS)  # for a restart by hand
            return self._end("the conductor keeps stopping; every note was released")
        self.restart()
        for command in unobeyed:  # once only, in case it died of one of them
            self.send(command, may_repeat=False)
        return [Remark("the conductor has stopped, and is being started again", is_problem=True)]

    def _end(self, problem: str | None) -> list[Report]:
        self.has_ended = True
        self.conductor.close()
        reports: list[Report] = []
        if self._journal.latest.state and not self._is_saved:
            from perform.live.recording.leaving import save_all  # it brings the engine

            failure = save_all(self._plan, self._journal, reports.append)
            problem = "\n".join(filter(None, (problem, failure))) or None
        return [*reports, Ended(problem)]


def _add_last_moments(journal: Journal, last: LastReports | None, now: float) -> None:
    """Add what was sent and played after the dead conductor's last entry, and end its run."""
    from perform.files.take.state import phrase_row  # it brings the engine
    from perform.models.analysis.listener import phrases_in

    last, checkpoint = last or LastReports((), (), None, now), journal.checkpoint
    notes = {note.id: note for note in last.notes}
    rows: list[TakeRow] = []
    player, unphrased = PlayerRows(rows.append), []
    beats, reached = checkpoint.beats, checkpoint.beats.beat
    for number, report in last.reports:
        if isinstance(report, protocol.BeatMap):
            player.follow(report)
            if number >= checkpoint.port_reports:
                beats, reached = report, max(reached, beats.beat_at(report.time))
        elif isinstance(report, protocol.InputMessage):
            player.hear(report, last.thru)
            if report.time > checkpoint.phrased_until:
                unphrased.append((report.time, report.message))
        else:
            rows.append(["notes", [_fields(notes[key]) for key in report.struck if key in notes]])
            rows.append(["cut", [[key, beat_text(beat)] for key, beat in report.cut]])
        if number < checkpoint.port_reports:
            rows.clear()  # the journal has these, but the keys that they leave down still count
    reached = max(reached, beats.beat_at(last.time))
    player.release_all(reached, last.time)
    for phrase in phrases_in(unphrased):
        learned = LearnedPhrase(phrase, phrase.notes[0].start, beats.tempo)
        rows.append(phrase_row(learned))
    journal.add_rows([*(row for row in rows if row[-1] != []), ["end", beat_text(reached)]])


def _fields(note: protocol.QueuedNote) -> TakeRow:
    when = (beat_text(note.start), beat_text(note.end - note.start))
    return [note.id, *when, note.pitch, note.velocity, note.voice, ""]
