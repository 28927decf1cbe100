"""Queues notes at the port, and follows up what became of them."""

from collections.abc import Callable, Sequence
from heapq import heappop, heappush
from itertools import count
from math import inf
from typing import NamedTuple

from perform.derive.explain import label
from perform.derive.trace import Trace
from perform.files.take.format import beats
from perform.files.take.lines import TakeRow, beat_text
from perform.live.conductor.take_log import TakeLog
from perform.live.messages import Link, Sounded
from perform.live.port import protocol
from perform.midi.changes import change_message
from perform.midi.swing import swung
from perform.music.beat import float_beats
from perform.music.notes import NoteEvent, Passage

_FORGET_AFTER_BEATS = 64


class Queued(NamedTuple):
    """A note as the port has it, and as it was written."""

    note: protocol.QueuedNote
    event: NoteEvent
    voice: str
    edition: int

    def shown(self) -> Sounded:
        """Describe the note for a screen, with the chain of rules that led to it."""
        _, start, end, _, pitch, velocity = self.note
        sounded = Sounded(start, end - start, pitch, velocity, self.voice, self.edition)
        if not isinstance(origin := self.event.origin, Trace):
            return sounded
        chain = tuple(
            Link(label(step), site.at, f"{name}.{number}" if kind in ("rule", "growth") else None)
            for step in origin.steps()
            for kind, name, site, number in [step.cause]
        )
        return sounded._replace(at=origin.site.at, chain=chain)


class Sender:
    """The sender of notes to the port process. It keeps each until it is played or cancelled."""

    def __init__(self, send: Callable[[protocol.Order], object], log: TakeLog) -> None:
        self.epoch = 0
        self.last_end = 0.0
        self._is_followed = False
        self._send, self._log = send, log
        self._ids = count()
        self._queued: dict[int, Queued] = {}
        self._coming: list[tuple[float, int, protocol.QueuedNote]] = []
        self._changes: list[tuple[float, int, TakeRow]] = []
        self._tempos: list[protocol.Tempo] = []
        self._passed_tempo: float | None = None
        self._dropped: dict[str | None, int] = {}  # earlier ids, of one voice or all, are cancelled
        self._withdrawn: set[int] = set()  # ended early, though the port may have struck them
        self._ends: dict[tuple[str, int], float] = {}  # of the notes struck, by voice and pitch

    def enter_epoch(self, epoch: int) -> bool:
        """Stamp later orders with the port's `epoch`, and return whether it is a new one."""
        before, self.epoch = self.epoch, epoch
        return epoch != before

    def set_followed(self, is_followed: bool) -> None:
        """Say whether somebody wants each note at its moment, from `due`."""
        self._is_followed = is_followed

    def queue(
        self, passage: Passage, voices: Sequence[str], edition: int = 0, sent_as: str | None = None
    ) -> list[Queued]:
        """Queue a passage's notes, controllers and tempos at the port, and return the notes.

        `sent_as` is the name that the port knows the voices by, if not their own.
        """
        if not (passage.events or passage.changes):
            return []
        sounding = swung(passage)
        notes, controls, tempos = [], [], []
        for event, heard in zip(passage.notes, sounding.notes, strict=True):
            on, off, voice = float_beats(heard.start), float_beats(heard.end), voices[event.voice]
            note = protocol.QueuedNote(
                next(self._ids), on, off, sent_as or voice, event.pitch, event.velocity
            )
            notes.append(note)
            self._queued[note.id] = Queued(note, event, voice, edition)
            self.last_end = max(self.last_end, off)
            if self._is_followed:
                heappush(self._coming, (on, note.id, note))
        for written, change in zip(passage.changes, sounding.changes, strict=True):
            beat, voice = float_beats(change.start), voices[change.voice]
            if change.kind == "tempo":
                tempos.append(protocol.Tempo(beat, float(change.value)))
                continue
            status, *data = change_message(change)
            controls.append(protocol.Control(beat, voice, status, tuple(data)))
            setting = change.kind, str(change.value), change.controller
            row = ["change", beats(written.start), voice, *setting]
            heappush(self._changes, (beat, next(self._ids), row))
        self._tempos += tempos
        self._send(protocol.Queue(tuple(notes), tuple(controls), tuple(tempos), self.epoch))
        return [self._queued[note.id] for note in notes]

    def end_early(self, endings: Sequence[tuple[int, float]]) -> None:
        """End notes, each given by its id, at these beats. One that is yet to start never will."""
        if not endings:
            return
        self._send(protocol.EndEarly(tuple(endings)))
        beats = dict(endings)
        self._withdrawn |= beats.keys() & self._queued.keys()
        self._coming = sorted(each for each in self._coming if each[0] < beats.get(each[1], inf))

    def fastest_tempo(self, beat: float) -> float:
        """Return the fastest written tempo that is queued and still to come."""
        self._passed_tempo = self.tempo_at(beat)
        self._tempos = [tempo for tempo in self._tempos if tempo.beat >= beat]
        return max((tempo.bpm for tempo in self._tempos), default=0.0)

    def tempo_at(self, beat: float) -> float | None:
        """Return the written tempo at the present `beat`, or None if none has been queued."""
        passed = (tempo.bpm for tempo in reversed(self._tempos) if tempo.beat <= beat + 1e-9)
        return next(passed, self._passed_tempo)

    def played(self, report: protocol.Played) -> list[Queued]:
        """Log what the port says that it sent, and return the notes that it struck."""
        struck = [self._queued.pop(key) for key in report.struck if key in self._queued]
        for note, *_ in struck:
            key = note.voice, note.pitch
            self._ends[key] = max(note.end, self._ends.get(key, note.end))
        rows = [
            [note.id, beats(start), beats(length), pitch, velocity, voice, origin.rule]
            + ([] if legato == 1 else [str(legato)])
            for note, (start, _, pitch, length, velocity, origin, legato), voice, _ in struck
        ]
        if rows:
            self._log.add(["notes", rows])
        if report.cut:
            self._log.add(["cut", [[key, beat_text(beat)] for key, beat in report.cut]])
        return struck

    def pass_to(self, beat: float) -> None:
        """Log the changes that have been sent by now, and forget notes that never were."""
        while self._changes and self._changes[0][0] <= beat:
            self._log.add(heappop(self._changes)[2])
        queued = self._queued
        while (
            queued and queued[oldest := next(iter(queued))].note.start < beat - _FORGET_AFTER_BEATS
        ):
            del queued[oldest]
        self._withdrawn = {key for key in self._withdrawn if key in queued}

    def unreported(self) -> list[protocol.QueuedNote]:
        """Return the notes that were queued, and have been neither cancelled nor reported."""
        dropped = self._dropped
        return [
            note
            for note, *_ in self._queued.values()
            if note.id > max(dropped.get(None, -1), dropped.get(note.voice, -1))
            and note.id not in self._withdrawn
        ]

    def keys_down(self, beat: float) -> list[tuple[str, int]]:
        """Return the voice and pitch of each note that was struck, and had not ended by `beat`."""
        return [key for key, end in self._ends.items() if end >= beat]

    def next_due(self) -> float:
        """Return the beat of the next note for `due`, or infinity."""
        return self._coming[0][0] if self._coming else inf

    def due(self, beat: float) -> list[protocol.QueuedNote]:
        """Return, once each, the notes that start by `beat`, if they are being followed."""
        notes = []
        while self._coming and self._coming[0][0] <= beat:
            notes.append(heappop(self._coming)[2])
        return notes

    def drop_coming(self, voice: str | None = None) -> None:
        """Forget what is queued, for one voice or for all, as the port has been told to."""
        self._dropped[voice] = next(self._ids)
        self._coming = sorted(each for each in self._coming if voice not in (None, each[2].voice))
        if voice is None:
            self._changes = []

    def rewind(self) -> None:
        """Forget every note, for another run."""
        self.drop_coming()
        self._passed_tempo = None
        self._queued, self._ends, self._tempos, self.last_end = {}, {}, [], 0.0
