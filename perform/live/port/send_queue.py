"""The deadline heap of one output at one latency."""

from collections.abc import Callable
from heapq import heapify, heappop, heappush
from itertools import count
from math import inf
from typing import Any

from perform.live.port.clocks.internal import BeatLine
from perform.live.port.held_notes import HeldNotes
from perform.live.port.midi_bytes import selects_bank
from perform.live.port.mutes import Mutes
from perform.live.port.protocol import Control, QueuedNote
from perform.live.port.tally import Tally
from perform.live.port.voice import PortVoice
from perform.midi.keys import CHANNEL, PITCH, VELOCITY, KeyTracker

TOO_LATE_SECONDS = 0.05

_RELEASE, _REVIEW, _CONTROL, _STRIKE = range(4)  # the order at one instant


class SendQueue:
    """Events wait here by beat, so a change of tempo moves them all and touches none."""

    def __init__(
        self, outlet: HeldNotes, latency: float, line: BeatLine, mutes: Mutes, tally: Tally
    ) -> None:
        self.outlet, self.latency = outlet, latency
        self.voices: dict[str, PortVoice] = {}
        self._line, self._mutes, self._tally = line, mutes, tally
        self._heap: list[tuple[float, int, int, Any]] = []
        self._arrivals = count()
        self._sounding: dict[QueuedNote, int] = {}  # each with its channel

    def add(self, event: QueuedNote | Control) -> None:
        if isinstance(event, Control):
            self._push(event.beat, _CONTROL, event)
        elif event.start < event.end and 0 <= event.pitch <= 127 and event.velocity > 0:
            self._push(event.start, _STRIKE, event)

    def review_at(self, beat: float) -> None:
        """At `beat`, silence the voices that are muted, and give the others their pedals back."""
        self._push(beat, _REVIEW, None)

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
            self._release(note, due)
            if beat < note.end:
                self._tally.cut.append((note.id, max(beat, note.start)))
        if cut:
            heap = [e for e in self._heap if e[1] != _RELEASE or e[3] in self._sounding]
            heapify(heap)
            self._heap = heap

    def clear(self) -> None:
        """Forget everything, once it has been `cut`."""
        self._heap = []

    def is_spent(self) -> bool:
        return not (self.voices or self._sounding)

    def deadline(self) -> float:
        if not self._heap:
            return inf
        return self._line.wake_for(self._heap[0][0], self.latency - self.outlet.lead)

    def run(self, now: float) -> None:
        while self.deadline() <= now:
            beat = self._heap[0][0]
            due = self._line.time_at(beat) + self.latency
            chord = []
            while self._heap and self._heap[0][0] == beat:
                _, rank, _, event = heappop(self._heap)
                if rank == _STRIKE:
                    chord.append(event)
                elif rank == _RELEASE:
                    self._release(event, due)
                elif rank == _REVIEW:
                    self._review(beat, due, now)
                elif beat <= self._mutes.end:
                    self._control(event, due)
            # An early port cannot foresee an outside clock's start, so that is not held against it.
            late = now - due + min(self.latency, 0.0)
            if chord and self.outlet.output and late <= TOO_LATE_SECONDS:
                self._strike(chord, due)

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

    def _strike(self, chord: list[QueuedNote], due: float) -> None:
        chord = [note for note in chord if not self._mutes.is_silent(note.voice, note.start)]
        shapes: list[list[float]] = [
            [n.start, n.end, self.voices[n.voice].route.channel, n.pitch, min(n.velocity, 127), 0]
            for n in chord
        ]
        for stroke in KeyTracker[float]().press(shapes):
            self.outlet.strike(int(stroke[CHANNEL]), int(stroke[PITCH]), int(stroke[VELOCITY]), due)
        # Each note holds its key for itself, since any one of them may yet be muted or cut.
        for note in chord:
            channel = self._sounding[note] = self.voices[note.voice].route.channel
            self.outlet.hold(channel, note.pitch, note)
            self._push(note.end, _RELEASE, note)
            self._tally.struck.append(note.id)

    def _release(self, note: QueuedNote, due: float) -> None:
        channel = self._sounding.pop(note, None)
        if channel is not None:
            self.outlet.release(channel, note.pitch, note, due)

    def _review(self, beat: float, due: float, now: float) -> None:
        beat = max(beat, self._line.beat_at(now - self.latency))  # a mute may come after its beat
        self.cut(beat, due, lambda voice: self._mutes.is_silent(voice, beat))
        for name, voice in self.voices.items():
            if self._mutes.is_silent(name, beat):
                voice.lift_pedals(due)
            else:
                voice.restore_pedals(due)

    def _push(self, beat: float, rank: int, event: object) -> None:
        heappush(self._heap, (beat, rank, next(self._arrivals), event))
