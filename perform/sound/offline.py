"""Plays a whole list of timed messages through an instrument, as fast as it will go."""

from collections.abc import Iterable, Iterator

import numpy as np

from perform.music import general_midi as midi
from perform.sound.audio import LATENCY, RATE, TICK, Cue, Instrument, Samples

BLOCK = 24 * TICK
LONGEST_TAIL_SECONDS = 8
_SILENCE = 1e-4  # -80 dB
_RELEASE_ALL = [
    bytes((midi.CONTROLLER | channel, controller, 0))
    for channel in range(16)
    for controller in (midi.PEDAL, midi.ALL_NOTES_OFF)
]


def render(
    instrument: Instrument, messages: Iterable[tuple[float, bytes]], seconds: float
) -> Iterator[Samples]:
    """Yield blocks of ``[frame, side]`` for a piece of `seconds`, and then its ringing out.

    Messages are ``(seconds, bytes)`` in time order; those after the end are left out. Whatever is
    still held at the end is let go.
    """
    end = round(seconds * RATE)
    cues = _cues(messages, end)
    coming = next(cues, None)
    last_start = end + LONGEST_TAIL_SECONDS * RATE - BLOCK
    for start in range(0, last_start + 1, BLOCK):
        due = []
        while coming is not None and coming[0] < start + BLOCK:
            due.append((max(coming[0] - start, 0), coming[1]))
            coming = next(cues, None)
        block = instrument.play(BLOCK, due)
        if start > end + LATENCY and np.abs(block).max() < _SILENCE:
            return
        if start + BLOCK > last_start:
            block *= np.linspace(1, 0, BLOCK, dtype=np.float32)[:, None]
        yield block if start else block[LATENCY:]


def _cues(messages: Iterable[tuple[float, bytes]], end: int) -> Iterator[Cue]:
    for seconds, message in messages:
        frame = round(seconds * RATE)
        if frame > end + 1:  # one frame's grace for the rounding of a last note-off
            break
        yield min(frame, end), message
    for message in _RELEASE_ALL:
        yield end, message
