"""Keeps one output's notes until they are due, then starts and ends them."""

from collections.abc import Callable
from heapq import heapify, heappop, heappush
from itertools import count
from math import inf
from typing import Any

from perform.live.port.beat_timeline import BeatTimeline
from perform.live.port.held_notes import HeldNotes
from perform.live.port.midi_bytes import selects_bank
from perform.live.port.mutes import Mutes
from perform.live.port.protocol import BATCH_SECONDS, Control, Played, QueuedNote
from perform.live.port.voice import PortVoice
from perform.midi.keys import CHANNEL, PITCH, VELOCITY, KeyTracker

_TOO_LATE_SECONDS = 0.05  # a note that is later than this is dropped

_NOTE_END, _MUTE_CHECK, _CONTROL, _NOTE_START = range(4)  # the order at one instant


class PlayedBatch:
    """The notes that were really sent or cut short since the last `Played` report."""

    def __init__(self) -> None:
        self.struck: list[int] = []
        self.cut: list[tuple[int, float]] = []
        self._quiet_until = -inf

    def deadline(self) -> float:
        """Return when the next report is due, which is never if there is nothing to report."""
        return self._quiet_until if self.struck or self.cut else inf

    def take(self, now: float) -> list[Played]:
        """Return a report of all since the last one, if there is any."""
        if not (self.struck or self.cut):
            return []
        played = Played(tuple(self.struck), tuple(self.cut))
        self.struck, self.cut = [], []
        self._quiet_until = now + BATCH_SECONDS
        return [played]


class SendQueue:
    """The queue of notes and controls for one output at one latency, ordered by beat.

    Events wait by beat and not by time, so a change of tempo moves them all and touches none.
    """

    def __init__(
        self,
        held: HeldNotes,
        latency: float,
        timeline: BeatTimeline,
        mutes: Mutes,
        played: PlayedBatch,
    ) -> None:
        self.held, self.latency = held, latency
        self.voices: dict[str, PortVoice] = {}
        self._timeline, self._mutes, self._played = timeline, mutes, played
        self._heap: list[tuple[float, int, int, Any]] = []  # beat, rank, sequence, event
        self._sequence = count()
        self._sounding: dict[QueuedNote, int] = {}  # each with its channel

    def add(self, event: QueuedNote | Control) -> None:
        """Queue a control, or a note unless it is empty or out of MIDI's range."""
        if isinstance(event, Control):
            self._push(event.beat, _CONTROL, event)
        elif event.start < event.end and 0 <= event.pitch <= 127 and event.velocity > 0:
            self._push(event.start, _NOTE_START, event)

    def check_mutes_at(self, beat: float) -> None:
        """At `beat`, silence the voices that are muted, and give the others their pedals back."""
        self._push(beat, _MUTE_CHECK, None)

    def withdraw(
        self, beat: float = -inf, whose: Callable[[str], bool] = lambda _: True
    ) -> list[QueuedNote | Control]:
        """Take out, and return in order, the notes and controls that wait from `beat` on."""
        kept, taken = [], []
        for entry in sorted(self._heap):
            if entry[1] >= _CONTROL and entry[0] >= beat and whose(entry[3].voice):
                taken.append(entry[3])
            else:
                kept.append(entry)
        self._heap = kept  # sorted, and so a heap
        return taken

    def cut(self, beat: float, due: float, whose: Callable[[str], bool] = lambda _: True) -> None:
        """Release the sounding notes of some voices before their time."""
        cut = [note for note in self._sounding if whose(note.voice)]
        for note in cut:
            self._end_note(note, beat, due)
        if cut:
            heap = [e for e in self._heap if e[1] != _NOTE_END or e[3] in self._sounding]
            heapify(heap)
            self._heap = heap

    def end_early(self, beats: dict[int, float]) -> None:
        """End the notes with these ids at these beats, and drop those that would start later."""
        self._heap = sorted(
            (beat, rank, sequence, event)
            for beat, rank, sequence, event in self._heap
            if rank != _NOTE_START or beat < beats.get(event.id, inf)
        )
        waiting = [event for _, rank, _, event in self._heap if rank == _NOTE_START]
        for note in (*self._sounding, *waiting):
            if note.id in beats:
                self._push(beats[note.id], _NOTE_END, note)

    def clear(self) -> None:
        """Forget everything, once it has been `cut`."""
        self._heap = []

    def is_unused(self) -> bool:
        """Tell whether no voice is routed here, and no note still sounds."""
        return not (self.voices or self._sounding)

    def deadline(self) -> float:
        """Return when the first event must be handed to the output, in seconds."""
        if not self._heap:
            return inf
        return self._timeline.wake_time(self._heap[0][0], self.latency - self.held.lead)

    def run(self, now: float) -> None:
        """Post what is due: at each beat the note-offs, then controls, then note-ons."""
        while self.deadline() <= now:
            beat = self._heap[0][0]
            due = self._timeline.time_at(beat) + self.latency
            chord = []
            while self._heap and self._heap[0][0] == beat:
                _, rank, _, event = heappop(self._heap)
                if rank == _NOTE_START:
                    chord.append(event)
                elif rank == _NOTE_END:
                    self._end_note(event, beat, due)
                elif rank == _MUTE_CHECK:
                    self._apply_mutes(beat, due, now)
                elif beat <= self._mutes.end:
                    self._control(event, due)
            # An early port cannot foresee an external clock's start, so that is not lateness.
            late = now - due + min(self.latency, 0.0)
            if chord and self.held.output and late <= _TOO_LATE_SECONDS:
                self._start_notes(chord, due)

    def _control(self, control: Control, due: float) -> None:
        beat, name, status, data = control
        voice = self.voices[name]
        voice.control(status, data, due, silent=self._mutes.is_silent(name, beat))
        if (
            selects_bank(status, data)
            and not any(  # the bank's other half may be next
                rank == _CONTROL and other[:2] == (beat, name) and selects_bank(*other[2:])
                for _, rank, _, other in self._heap
            )
        ):
            voice.repeat_program(due)

    def _start_notes(self, chord: list[QueuedNote], due: float) -> None:
        chord = [note for note in chord if not self._mutes.is_silent(note.voice, note.start)]
        fields: list[list[float]] = [
            [n.start, n.end, self.voices[n.voice].route.channel, n.pitch, min(n.velocity, 127), 0]
            for n in chord
        ]
        for key in KeyTracker[float]().press(fields):
            self.held.note_on(int(key[CHANNEL]), int(key[PITCH]), int(key[VELOCITY]), due)
        # Each note holds its key for itself, since any one of them may yet be muted or cut.
        for note in chord:
            channel = self._sounding[note] = self.voices[note.voice].route.channel
            self.held.hold(channel, note.pitch, note)
            self._push(note.end, _NOTE_END, note)
            self._played.struck.append(note.id)

    def _end_note(self, note: QueuedNote, beat: float, due: float) -> None:
        channel = self._sounding.pop(note, None)
        if channel is not None:
            self.held.release(channel, note.pitch, note, due)
            if beat < note.end:
                self._played.cut.append((note.id, max(beat, note.start)))

    def _apply_mutes(self, beat: float, due: float, now: float) -> None:
        beat = max(beat, self._timeline.beat_at(now - self.latency))  # a mute may come late
        self.cut(beat, due, lambda voice: self._mutes.is_silent(voice, beat))
        for name, voice in self.voices.items():
            if self._mutes.is_silent(name, beat):
                voice.lift_pedals(due)
            else:
                voice.restore_pedals(due)

    def _push(self, beat: float, rank: int, event: object) -> None:
        heappush(self._heap, (beat, rank, next(self._sequence), event))
