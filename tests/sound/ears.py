"""Playing the synth and measuring what comes out."""

from pathlib import Path

import numpy as np
import pytest

from perform.sound import offline
from perform.sound.audio import RATE
from perform.sound.synth import Synth

PIANO, ORGAN, STRINGS, FLUTE, SAW, VIBRAPHONE, MARIMBA = 0, 16, 48, 73, 81, 11, 12
# One steady, bright oscillator pair with no noise or vibrato; and a nearly pure, fading tone.
CLARINET, CELESTA = 71, 8
DRUMS = 9

SOUNDFONT = Path("/usr/share/sounds/sf2/TimGM6mb.sf2")
needs_soundfont = pytest.mark.skipif(not SOUNDFONT.exists(), reason="no soundfont is installed")


def program(number, channel=0):
    return [(0.0, bytes((0xC0 | channel, number)))]


def note(pitch, start=0.0, length=0.4, velocity=100, channel=0):
    return [
        (start, bytes((0x90 | channel, pitch, velocity))),
        (start + length, bytes((0x80 | channel, pitch, 0))),
    ]


def control(number, value, at=0.0, channel=0):
    return [(at, bytes((0xB0 | channel, number, value)))]


def bend(amount, at=0.0):
    return [(at, bytes((0xE0, (amount + 8192) & 127, (amount + 8192) >> 7)))]


def in_order(*parts):
    return sorted((message for part in parts for message in part), key=lambda m: m[0])


def play(*parts, seconds=0.4, room=0.0):
    """Exactly `seconds` of ``[frame, side]``."""
    sound = np.zeros((round(seconds * RATE), 2), np.float32)
    done = 0
    for block in offline.render(Synth(room), in_order(*parts), seconds):
        block = block[: len(sound) - done]
        sound[done : done + len(block)] = block
        if (done := done + len(block)) == len(sound):
            break
    return sound


def between(sound, start, end):
    return sound[round(start * RATE) : round(end * RATE)]


def decibels(sound):
    return 10 * np.log10(np.mean(np.square(sound, dtype=float)) + 1e-20)


def hertz_of(pitch):
    return 440 * 2 ** ((pitch - 69) / 12)


def spectrum(sound, padding=1):
    """Frequencies, and the power at each."""
    mono = sound.mean(axis=1) * np.blackman(len(sound))
    size = len(mono) * padding
    return np.fft.rfftfreq(size, 1 / RATE), np.abs(np.fft.rfft(mono, size)) ** 2


def strongest_pitch(sound, near):
    """The MIDI pitch, with its fraction, of the highest peak within three semitones of `near`."""
    hertz, power = spectrum(sound, padding=4)
    (around,) = np.nonzero((hertz > hertz_of(near - 3)) & (hertz < hertz_of(near + 3)))
    top = around[power[around].argmax()]
    left, middle, right = np.log(power[top - 1 : top + 2])
    peak = hertz[top] + hertz[1] * (left - right) / (left - 2 * middle + right) / 2
    return 69 + 12 * np.log2(peak / 440)


def centroid(sound):
    hertz, power = spectrum(sound)
    return np.sum(hertz * power) / power.sum()


def loudest_click(sound):
    """The largest sample above 9 kHz, beside the peak of a sound that has nothing up there.

    A step as high as the peak reads about -10 dB.
    """
    taps = np.arange(-64, 65)
    high_pass = (taps == 0) - np.sinc(taps * 0.375) * 0.375 * np.kaiser(len(taps), 12)
    treble = max(np.abs(np.convolve(side, high_pass, "valid")).max() for side in sound.T)
    return 20 * np.log10(treble / np.abs(sound).max())
