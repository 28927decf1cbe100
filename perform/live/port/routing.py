"""Routes each voice's notes to the send queue of its output."""

from collections.abc import Callable, Iterable
from math import inf

from perform.live.port.beat_timeline import BeatTimeline
from perform.live.port.held_notes import HeldNotes
from perform.live.port.mutes import Mutes
from perform.live.port.protocol import Cancel, Control, Mute, QueuedNote, Route
from perform.live.port.send_queue import PlayedBatch, SendQueue
from perform.live.port.voice import PortVoice


class Router:
    """All the voices, and one `SendQueue` for each output and latency that they use."""

    def __init__(self, timeline: BeatTimeline) -> None:
        self.voices: dict[str, PortVoice] = {}
        self.mutes = Mutes()
        self.played = PlayedBatch()
        self._timeline = timeline
        self._queues: dict[tuple[HeldNotes, float], SendQueue] = {}
        self._queue_of: dict[str, SendQueue] = {}

    def set_routes(
        self, routes: dict[str, Route], held_notes_for: Callable[[str], HeldNotes], now: float
    ) -> None:
        """Put each voice on its route. What is queued follows it, and what sounds finishes."""
        waiting = [event for queue in self._queues.values() for event in queue.withdraw()]
        for name in self.voices.keys() - routes.keys():
            self.voices.pop(name).lift_pedals(now)
        for queue in self._queues.values():
            queue.voices = {}
        self._queue_of = {}
        for name, route in routes.items():
            voice = self.voices.setdefault(name, PortVoice(route))
            voice.set_route(route, held_notes_for(route.port), now)
            key = (voice.held, route.latency_ms / 1000)
            if key not in self._queues:
                self._queues[key] = SendQueue(*key, self._timeline, self.mutes, self.played)
            queue = self._queue_of[name] = self._queues[key]
            queue.voices[name] = voice
        self._queues = {key: queue for key, queue in self._queues.items() if not queue.is_unused()}
        self.add(waiting)
        beat = self._timeline.beat_at(now)
        for change in (beat, *self.mutes.changes_after(beat)):
            self.check_mutes_at(change)

    def cut_output(self, held: HeldNotes, now: float) -> None:
        """Release what sounds through an output that is about to close."""
        for queue in self._queues.values():
            if queue.held is held:
                queue.cut(self._timeline.beat_at(now - queue.latency), now)

    def add(self, events: Iterable[QueuedNote | Control]) -> None:
        """Queue notes and controls. Those of a voice with no route are dropped."""
        for event in events:
            if queue := self._queue_of.get(event.voice):
                queue.add(event)

    def cancel(self, order: Cancel, now: float) -> None:
        """Remove what `order` names from the queues, and release it too if it says to `cut`."""

        def is_named(voice: str) -> bool:
            return order.voices is None or voice in order.voices

        for queue in self._queues.values():
            queue.withdraw(order.beat, is_named)
        if order.voices is None and self.mutes.end >= order.beat:
            self.mutes.end = inf
        if order.cut:
            self.cut(now, is_named, forget_pedals=True)

    def end_early(self, beats: dict[int, float]) -> None:
        """End the notes with these ids at these beats."""
        for queue in self._queues.values():
            queue.end_early(beats)

    def mute(self, order: Mute, now: float) -> None:
        """Silence the voices of `order` from its beat on, and no others."""
        self.mutes.forget_before(self._timeline.beat_at(now - self.lag() - 1.0))
        self.mutes.set(order.beat, frozenset(order.voices))
        self.check_mutes_at(order.beat)

    def end_at(self, beat: float) -> None:
        """Silence every voice from `beat` on."""
        self.mutes.end = beat
        self.check_mutes_at(beat)

    def check_mutes_at(self, beat: float) -> None:
        """Have every queue apply the mutes when it reaches `beat`."""
        for queue in self._queues.values():
            queue.check_mutes_at(beat)

    def cut(
        self,
        now: float,
        whose: Callable[[str], bool] = lambda _: True,
        *,
        forget_pedals: bool = False,
    ) -> None:
        """Release sounding notes, pedals and bends at once."""
        for queue in self._queues.values():
            queue.cut(self._timeline.beat_at(now - queue.latency), now, whose)
        for name, voice in self.voices.items():
            if whose(name):
                voice.lift_pedals(now, forget=forget_pedals)

    def panic(self, keys: Iterable[tuple[str, int]], now: float) -> None:
        """Drop the queued notes and controls, release `keys`, and silence every channel in use."""
        for queue in self._queues.values():
            queue.withdraw()
        self.cut(now, forget_pedals=True)
        for name, pitch in keys:
            if name in self.voices and 0 <= pitch <= 127:
                self.voices[name].release_stuck_key(pitch, now)
        for held, channel in dict.fromkeys(
            (voice.held, voice.route.channel) for voice in self.voices.values()
        ):
            held.silence(channel, now)

    def clear(self, now: float) -> None:
        """Release and forget everything, before a jump."""
        self.cut(now, forget_pedals=True)
        self.mutes.rewind()
        for queue in self._queues.values():
            queue.clear()

    def lead(self) -> float:
        """Return how long before its beat the earliest port sends a note."""
        return max([0.0, *(queue.held.lead - queue.latency for queue in self._queues.values())])

    def lag(self) -> float:
        """Return how long after its beat the latest port sends a note."""
        return max([0.0, *(queue.latency for queue in self._queues.values())])

    def deadline(self) -> float:
        """Return when the next message of any queue must be sent."""
        return min([inf, *(queue.deadline() for queue in self._queues.values())])

    def run(self, now: float) -> None:
        """Post the messages that are due, to leave at the next `HeldNotes.flush`."""
        for queue in self._queues.values():
            queue.run(now)
