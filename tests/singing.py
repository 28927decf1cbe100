"""Made-up recordings."""

import numpy as np

RATE = 16_000


def sung(pitches, gap=0.25, held=0.8, partials=(1, 0.5, 0.3, 0.2), levels=None, rate=RATE):
    """A note each `gap` seconds from 0.1 s on, or a rest for None."""
    time = np.arange(round(gap * rate)) / rate
    envelope = np.clip(np.minimum(time, held * gap - time) / 0.015, 0, 1)
    notes = []
    for pitch, level in zip(pitches, levels or [1] * len(pitches), strict=True):
        hertz = 440 * 2 ** ((pitch - 69) / 12) if pitch else 0
        waves = [
            strength * np.sin(2 * np.pi * number * hertz * time)
            for number, strength in enumerate(partials, 1)
            if number * hertz < rate / 2
        ]
        notes.append(0.3 * level * envelope * sum(waves))
    return np.pad(np.concatenate(notes), rate // 10).astype(np.float32)
