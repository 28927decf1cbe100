"""The screens' copy of the performance's state, kept up from the conductor's reports."""

from collections import deque
from collections.abc import Callable
from contextlib import suppress
from math import inf
from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING

from perform.errors import PerformError
from perform.live.client import Performance
from perform.live.messages import (
    Command,
    Do,
    Ended,
    Leaving,
    Link,
    Plan,
    Remark,
    Report,
    Set,
    Snapshot,
    Sounded,
    Sounds,
    Text,
    Working,
)
from perform.music.beat import Exact, nearest_tick

if TYPE_CHECKING:
    from perform.editor.faders import Faders

_NOTES_KEPT = 3_000
_TEXTS_KEPT = 20
_SHORTEST_LIGHT = 0.12  # seconds
_ANSWER_SECONDS = 0.2
_OPENING_SECONDS = 3.0
_CONFIRM_SECONDS = 2.0  # how long a fader stays where it was put, unconfirmed by the conductor


def grammar_file(text: Text) -> Path | None:
    """Return a text's grammar file: None for a take, or when the continuator plays alone."""
    path = Path(text.path) if text.path else None
    return path if path and path.suffix.lower() != ".take" else None


def _is_alternative(link: Link) -> bool:
    """Return whether a step of a note's derivation is an alternative of a rule or a group."""
    return link.weight is not None or link.label.startswith("choice ")


class PerformanceState:
    """A running performance, as the screens see and command it.

    Making one starts the conductor. `snapshot` and `faders` exist once `wait_until_ready` returns.
    """

    snapshot: Snapshot
    faders: "Faders"

    def __init__(
        self,
        plan: Plan,
        start: Callable[[Plan, Callable[[], object]], Performance] = Performance,
        clock: Callable[[], float] = perf_counter,
    ) -> None:
        self.plan, self.clock = plan._replace(watched=True), clock
        self.on_report: Callable[[], object] = lambda: None
        self.text = Text("Silence -> r", None, 0)
        self.texts: dict[int, Text] = {}
        self.notes: deque[Sounded] = deque(maxlen=_NOTES_KEPT)
        self.remarks: deque[Remark] = deque(maxlen=200)
        self.remarked_at = self._sent_at = self._ready_at = -inf
        self.broken_file: Path | None = None
        """A file that was opened with a mistake in it, for as long as nothing else plays."""
        self.exit_remarks: list[str] = []
        """What the conductor said as it left, for the terminal."""
        self.has_begun = self.has_moved = self.is_rewound = self._is_leaving = False
        self._work_shown = ""
        self._problem: str | None = None
        self._held: list[Sounded] = []
        self._unread: list[Report] = []
        self._unconfirmed: dict[str, tuple[Exact, float]] = {}
        self._lit_until: dict[int | str, float] = {}  # by an offset into the text, or a voice
        self._performance = start(self.plan, lambda: self.on_report())

    def wait_until_ready(self) -> None:
        """Block until the performance has begun.

        A piece or a port that cannot be had raises its error here, before any screen opens.
        """
        from perform.editor.faders import Faders

        while not (self.has_begun and hasattr(self, "snapshot")):
            self._unread += self._take(self._performance.receive(0.1))
            if self._performance.has_ended:
                ended = next(each for each in self._unread if isinstance(each, Ended))
                raise PerformError(ended.problem or "the performance ended before it began")
        self.faders = Faders(self.text.text)
        self.remarked_at, self._ready_at = -inf, self.clock()

    def restart(self) -> None:
        """Start a new conductor where the last one stopped."""
        self._problem, self.exit_remarks = None, []
        self._performance.restart()

    def send(self, command: Command) -> None:
        """Send a command. If the conductor has ended, play restarts it."""
        self._sent_at = self.clock()
        match command:
            case Do("play" | "play-pause") if self.is_down:
                self.restart()
            case _:
                self._performance.send(command)

    @property
    def is_down(self) -> bool:
        """Whether the conductor has ended."""
        return self._performance.has_ended

    @property
    def is_awaiting_answer(self) -> bool:
        """Whether a command was sent a moment ago."""
        return self.clock() - self._sent_at < _ANSWER_SECONDS

    def silence(self) -> None:
        """After a panic, put out the lights of the notes that it has cut."""
        self._lit_until.clear()
        self.say("panic: every note is released")

    def set(self, name: str, value: Exact) -> None:
        """Set a knob or a weight. Its fader moves at once, before the conductor confirms it."""
        self._unconfirmed[name] = value, self.clock() + _CONFIRM_SECONDS
        self.has_moved = True
        self.send(Set(name, value))

    def say(self, text: str, is_problem: bool = False) -> None:
        """Add a remark to the messages, and show it in the status line."""
        self.remarks.append(Remark(text, is_problem))
        self.remarked_at = self.clock()

    def listen(self) -> list[Report]:
        """Take in what has been reported, and return it."""
        reports, self._unread = self._unread + self._take(self._performance.receive()), []
        self._unconfirmed = {
            name: (value, until)
            for name, (value, until) in self._unconfirmed.items()
            if until > self.clock() and self.snapshot.values.get(name) != value
        }
        return reports

    def close(self) -> str | None:
        """End the performance, and return the problem that it ended with, if any."""
        self._take(self._performance.close())
        return self._problem

    def _take(self, reports: list[Report]) -> list[Report]:
        for report in reports:
            match report:
                case Snapshot():
                    self.snapshot = report
                    self.has_begun |= report.beats.running
                    self.is_rewound |= bool(self.notes) and self.beat < self.notes[-1].beat - 0.5
                case Sounds(notes):
                    for note in notes:
                        self._hear(note)
                case Text():
                    self._read(report)
                case Remark(text, is_problem):
                    if self._is_leaving:
                        self.exit_remarks.append(text)
                    self.has_begun |= not is_problem  # it is announced once its ports are there
                    self.say(text, is_problem)
                    if self._sent_at == -inf and self.clock() < self._ready_at + _OPENING_SECONDS:
                        self.remarked_at = -inf  # a newcomer's first thing to read is the hint
                case Leaving():
                    self._is_leaving = True
                case Ended(problem) if hasattr(self, "snapshot"):
                    self._problem, self._is_leaving = problem, False
                    beats = self.snapshot.beats._replace(beat=self.beat, running=False)
                    self.snapshot = self.snapshot._replace(beats=beats, pending=())
                    self._lit_until.clear()  # or a restart would light notes that are over
                case Working(done, total, doing):
                    self._show_work(f"{doing}: {done / (total or 1):.0%}")
        return reports

    def _show_work(self, text: str) -> None:
        """Show a remark of progress in place of the last one."""
        if self.remarks and self.remarks[-1].text == self._work_shown:
            self.remarks.pop()
        self._work_shown = text
        self.say(text)

    def _read(self, text: Text) -> None:
        self.broken_file = None
        if text.text != self.text.text:
            self._unconfirmed.clear()
            self._lit_until = {k: end for k, end in self._lit_until.items() if isinstance(k, str)}
        self.text = self.texts[text.edition] = text
        if len(self.texts) > _TEXTS_KEPT:
            del self.texts[next(iter(self.texts))]

    def _hear(self, note: Sounded) -> None:
        """Record a note, and light its voice and its alternatives until it ends."""
        if self.is_rewound and not self._held:
            self.is_rewound = False
            self.notes.clear()
            self._lit_until.clear()
        held = note._replace(length=0)
        if note.length and held in self._held:  # the player has let go of a key
            self._held.remove(held)
            with suppress(ValueError):
                self.notes[self.notes.index(held)] = note
            if not self._held:
                self._lit_until[note.voice] = note.beat + note.length
            return
        if not note.length:
            self._held.append(note)
        self.notes.append(note)
        tempo = self.snapshot.beats.tempo if hasattr(self, "snapshot") else 120
        end = note.beat + max(note.length, _SHORTEST_LIGHT * tempo / 60) if note.length else inf
        source = self.texts.get(note.edition)
        chain = note.chain if source and source.text == self.text.text else ()
        offsets: list[int | str] = [link.at for link in chain if _is_alternative(link)]
        for place in (note.voice, *offsets):
            self._lit_until[place] = max(end, self._lit_until.get(place, end))

    @property
    def beat(self) -> float:
        """The position of the music now, in beats."""
        return self.snapshot.beats.beat_at(self.clock())

    def bar_and_beat(self, beat: float) -> tuple[int, int]:
        """Return the bar and the beat in it, both from 1, as the meter counts beats."""
        time = nearest_tick(max(beat, self.snapshot.first_barline) + 1e-6)
        bar = self.snapshot.bars.bar_at(time)
        meter = bar.section.meter
        return bar.number + 1, (time - bar.start) * meter.top // meter.bar + 1

    @property
    def values(self) -> dict[str, Exact | float]:
        """The knobs and weights by name, with the moves that are not yet confirmed."""
        return self.snapshot.values | {
            name: value for name, (value, _) in self._unconfirmed.items()
        }

    def sounding(self) -> frozenset[int | str]:
        """Return the voices that sound now, and the offsets of the alternatives that led there."""
        if not self.snapshot.beats.running or self.is_rewound:
            return frozenset()
        beat, is_read = self.beat, self.faders.text == self.text.text
        self._lit_until = {place: end for place, end in self._lit_until.items() if end > beat}
        return frozenset(each for each in self._lit_until if is_read or isinstance(each, str))
