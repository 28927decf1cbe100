"""Sends every note-on and note-off, and tracks what is held so that none is left stuck."""

from collections.abc import Hashable
from math import inf
from operator import itemgetter

from perform.live.port.backends.base import Output
from perform.live.port.feedback import FeedbackDetector
from perform.live.port.midi_bytes import at_rest, note_off, subject
from perform.music.general_midi import (
    ALL_NOTES_OFF,
    ALL_SOUND_OFF,
    BEND,
    CONTROLLER,
    NOTE_ON,
    PEDALS,
)

_UNNOTICED_SECONDS = 5.0  # longer than a port can be gone before a scan sees it


class HeldNotes:
    """The keys and pedals that are down on one output, and the messages about to go to it.

    `output` is None while the port is missing. Voices, and the player's own hands, may share a key:
    it comes up when the last holder lets go.
    """

    def __init__(self, output: Output | None, feedback: FeedbackDetector | None = None) -> None:
        self.output = output
        self._feedback = feedback
        self.lead = output.lead if output else 0.0
        self._holders: dict[tuple[int, int], set[Hashable]] = {}
        self._pedals: dict[bytes, tuple[Hashable, bytes]] = {}  # by the message that lifts it
        self._latest: dict[Hashable, float] = {}  # the last due time for each key or subject
        self._outbox: list[tuple[float, bytes]] = []

    def note_on(self, channel: int, pitch: int, velocity: int, due: float) -> None:
        """Send a note-on, after a note-off if the key is down. Somebody must then `hold` it."""
        key = (channel, pitch)
        if key in self._holders:
            self.note_off(channel, pitch, due)
        self.post(key, bytes((NOTE_ON | channel, pitch, velocity)), due)

    def hold(self, channel: int, pitch: int, holder: Hashable) -> None:
        """Keep a key down until `holder` calls `release`."""
        self._holders.setdefault((channel, pitch), set()).add(holder)

    def release(self, channel: int, pitch: int, holder: Hashable, due: float) -> None:
        """Let go of `holder`'s hold on a key, and send the note-off if it was the last."""
        key = (channel, pitch)
        holders = self._holders.get(key)
        if holders is not None:
            holders.discard(holder)
            if not holders:
                del self._holders[key]
                self.note_off(channel, pitch, due)

    def note_off(self, channel: int, pitch: int, due: float) -> None:
        """Send a note-off, whoever holds the key."""
        self.post((channel, pitch), note_off(channel, pitch), due)

    def recent_keys(self, channel: int, now: float) -> set[int]:
        """Return the pitches whose note-offs may have been lost, if the port has just gone."""
        keys = ((channel, pitch) for pitch in range(128))
        since = now - _UNNOTICED_SECONDS
        return {
            key[1] for key in keys if key in self._holders or self._latest.get(key, -inf) > since
        }

    def control(self, message: bytes, holder: Hashable, due: float) -> None:
        """Send a channel message that is not a note. A pedal or bend is then `holder`'s."""
        rest = at_rest(message)
        if rest == message:
            self._pedals.pop(message, None)
        elif rest is not None:
            self._pedals[rest] = (holder, message)
        self.post(subject(message), message, due)

    def is_pressed(self, pedal: bytes) -> bool:
        """Tell whether the message `pedal` is the one in force for its pedal or wheel."""
        return any(message == pedal for _, message in self._pedals.values())

    def lift_pedals(self, holder: Hashable, due: float) -> None:
        """Let go of the pedals and bends that are `holder`'s."""
        for rest, (whose, _) in list(self._pedals.items()):
            if whose == holder:
                self.control(rest, holder, due)

    def release_all(self, due: float) -> None:
        """Release every key, pedal and bend, whoever holds it."""
        for channel, pitch in self._holders:
            self.note_off(channel, pitch, due)
        self._holders.clear()
        for rest in list(self._pedals):
            self.control(rest, None, due)

    def silence(self, channel: int, due: float) -> None:
        """Stop a channel's sound even if we do not know what started it."""
        self.control(bytes((BEND | channel, 0, 64)), None, due)  # the wheel at its centre
        for controller in (*PEDALS, ALL_NOTES_OFF, ALL_SOUND_OFF):
            self.control(bytes((CONTROLLER | channel, controller, 0)), None, due)

    def post(self, about: Hashable, message: bytes, due: float) -> None:
        """Send at `due`, but never before an earlier message `about` the same thing.

        Messages leave ahead of time, so a release "now" could otherwise overtake its own note.
        """
        due = self._latest[about] = max(due, self._latest.get(about, due))
        self._outbox.append((due, message))

    def flush(self) -> None:
        """Hand the posted messages to the output, in order of time."""
        if self._outbox:
            messages, self._outbox = self._outbox, []
            if self.output:
                messages.sort(key=itemgetter(0))
                self.output.send(messages)
                if self._feedback:
                    self._feedback.sent(messages)
