"""Resolves notes that overlap on one pitch of one channel, which MIDI cannot express."""

from collections.abc import Iterable
from typing import Generic, TypeVar

Time = TypeVar("Time", int, float)

START, END, CHANNEL, PITCH, VELOCITY, VOICE = range(6)


class KeyTracker(Generic[Time]):
    """A filter that turns notes into strokes that never overlap on one key of one port or file.

    A stroke is the list ``[start, end, channel, pitch, velocity, voice]``, with channels from 0.
    Whoever sends strokes keeps this order at each instant: note-offs, controls, note-ons.
    """

    def __init__(self) -> None:
        self._latest: dict[Time, list[Time]] = {}

    def press(self, notes: Iterable[list[Time]]) -> list[list[Time]]:
        """Take notes in order of start, shaped like strokes, and return those to be struck.

        A note on a key that is down strikes it again, and holds it until both are over: the
        earlier stroke's end is moved up in place, even if an earlier call returned it. Notes
        that start together on one key make one stroke, as loud as the louder.
        """
        latest = self._latest
        strokes = []
        for note in notes:
            key = note[CHANNEL] * 128 + note[PITCH]
            held = latest.get(key)
            if held is not None and held[END] > note[START]:
                end = max(held[END], note[END])
                if held[START] == note[START]:
                    held[END] = end
                    held[VELOCITY] = max(held[VELOCITY], note[VELOCITY])
                    continue
                held[END], note[END] = note[START], end
            latest[key] = note
            strokes.append(note)
        return strokes
