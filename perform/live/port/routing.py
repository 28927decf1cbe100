"""All the voices, and what is queued and sounding in them."""

from collections.abc import Callable, Iterable
from math import inf

from perform.live.port.clocks.internal import BeatLine
from perform.live.port.held_notes import HeldNotes
from perform.live.port.mutes import Mutes
from perform.live.port.protocol import Cancel, Control, Mute, QueuedNote, Route
from perform.live.port.send_queue import SendQueue
from perform.live.port.tally import Tally
from perform.live.port.voice import PortVoice


class Router:
    def __init__(self, line: BeatLine) -> None:
        self.voices: dict[str, PortVoice] = {}
        self.mutes = Mutes()
        self.tally = Tally()
        self._line = line
        self._lanes: dict[tuple[HeldNotes, float], SendQueue] = {}
        self._lane_of: dict[str, SendQueue] = {}

    def seat(
        self, routes: dict[str, Route], outlet_for: Callable[[str], HeldNotes], now: float
    ) -> None:
        """Put each voice on its route. What is queued follows it, and what sounds finishes."""
        waiting = [event for lane in self._lanes.values() for event in lane.withdraw()]
        for name in self.voices.keys() - routes.keys():
            self.voices.pop(name).lift_pedals(now)
        for lane in self._lanes.values():
            lane.voices = {}
        self._lane_of = {}
        for name, route in routes.items():
            voice = self.voices.setdefault(name, PortVoice(route))
            voice.follow(route, outlet_for(route.port), now)
            place = (voice.outlet, route.latency_ms / 1000)
            if place not in self._lanes:
                self._lanes[place] = SendQueue(*place, self._line, self.mutes, self.tally)
            lane = self._lane_of[name] = self._lanes[place]
            lane.voices[name] = voice
        self._lanes = {place: lane for place, lane in self._lanes.items() if not lane.is_spent()}
        self.add(waiting)
        self.review_from(self._line.beat_at(now))

    def abandon(self, outlet: HeldNotes, now: float) -> None:
        """Cut what sounds through an outlet that is about to close."""
        for lane in self._lanes.values():
            if lane.outlet is outlet:
                lane.cut(self._line.beat_at(now - lane.latency), now)

    def add(self, events: Iterable[QueuedNote | Control]) -> None:
        for event in events:
            if lane := self._lane_of.get(event.voice):
                lane.add(event)

    def cancel(self, order: Cancel, now: float) -> None:
        def named(voice: str) -> bool:
            return order.voices is None or voice in order.voices

        for lane in self._lanes.values():
            lane.withdraw(order.beat, named)
        if order.voices is None and self.mutes.end >= order.beat:
            self.mutes.end = inf
        if order.cut:
            self.cut(now, named, forget_pedals=True)

    def mute(self, order: Mute, now: float) -> None:
        self.mutes.forget_before(self._line.beat_at(now - self.lag() - 1.0))
        self.mutes.set(order.beat, frozenset(order.voices))
        self.review_at(order.beat)

    def end_at(self, beat: float) -> None:
        self.mutes.end = beat
        self.review_at(beat)

    def review_at(self, beat: float) -> None:
        for lane in self._lanes.values():
            lane.review_at(beat)

    def review_from(self, beat: float) -> None:
        for change in (beat, *self.mutes.changes_after(beat)):
            self.review_at(change)

    def cut(
        self,
        now: float,
        whose: Callable[[str], bool] = lambda _: True,
        *,
        forget_pedals: bool = False,
    ) -> None:
        """Release sounding notes, pedals and bends at once."""
        for lane in self._lanes.values():
            lane.cut(self._line.beat_at(now - lane.latency), now, whose)
        for name, voice in self.voices.items():
            if whose(name):
                voice.lift_pedals(now, forget=forget_pedals)

    def panic(self, keys: Iterable[tuple[str, int]], now: float) -> None:
        for lane in self._lanes.values():
            lane.withdraw()
        self.cut(now, forget_pedals=True)
        for name, pitch in keys:
            if name in self.voices and 0 <= pitch <= 127:
                self.voices[name].release_stray(pitch, now)
        for outlet, channel in dict.fromkeys(
            (voice.outlet, voice.route.channel) for voice in self.voices.values()
        ):
            outlet.silence(channel, now)

    def clear(self, now: float) -> None:
        """Release and forget everything, before a jump."""
        self.cut(now, forget_pedals=True)
        self.mutes.rewind()
        for lane in self._lanes.values():
            lane.clear()

    def lead(self) -> float:
        """Return how long before its beat the earliest port sends a note."""
        return max([0.0, *(lane.outlet.lead - lane.latency for lane in self._lanes.values())])

    def lag(self) -> float:
        """Return how long after its beat the latest port sends a note."""
        return max([0.0, *(lane.latency for lane in self._lanes.values())])

    def deadline(self) -> float:
        return min([inf, *(lane.deadline() for lane in self._lanes.values())])

    def run(self, now: float) -> None:
        for lane in self._lanes.values():
            lane.run(now)
