"""Recordings whose notes are known: played by FluidSynth, sung by a formula, and spoiled."""

import io
from collections.abc import Callable
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np
import soundfile
import soxr

from perform.files.write.wav import write_wav

RATE = 22_050
SOUNDFONT = Path("/usr/share/sounds/sf2/TimGM6mb.sf2")
_MAJOR = (0, 2, 4, 5, 7, 9, 11)
_VOWELS = ((730, 1090, 2440), (270, 2290, 3010), (300, 870, 2240), (530, 1840, 2480))

Notes = list[tuple[float, float, float]]
"""Each note's start and end in seconds, and its MIDI number."""


class Clip(NamedTuple):
    name: str
    preset: str
    samples: np.ndarray
    notes: Notes


# A name, the General MIDI program, the preset, and the lowest tonic of a tune of 19 semitones.
INSTRUMENTS = (
    ("piano", 0, "piano", 57),
    ("low piano", 0, "piano", 33),
    ("high piano", 0, "piano", 81),
    ("electric piano", 4, "other", 55),
    ("vibraphone", 11, "other", 60),
    ("nylon guitar", 24, "guitar", 48),
    ("steel guitar", 25, "guitar", 41),
    ("electric bass", 33, "other", 28),
    ("violin", 40, "violin", 57),
    ("high violin", 40, "violin", 81),
    ("cello", 42, "other", 38),
    ("choir", 52, "voice", 53),
    ("voice", 53, "voice", 53),
    ("trumpet", 56, "other", 57),
    ("saxophone", 65, "other", 51),
    ("oboe", 68, "other", 60),
    ("bassoon", 70, "other", 36),
    ("clarinet", 71, "other", 52),
    ("flute", 73, "flute", 62),
    ("high flute", 73, "flute", 78),
)


def tune(chance: Random, tonic: int, count: int = 28, repeats: float = 0.15) -> Notes:
    """Steps, leaps, repeats and rests, detached or joined, down to notes of 0.14 s."""
    beat, held = chance.uniform(0.55, 0.8), chance.choice((0.8, 0.9, 1.0))
    notes, time, step = [], 0.3, 4
    for _ in range(count):
        if chance.random() > repeats:
            moves = (-1, -1, -1, 1, 1, 1, -2, 2, -3, 3, -4, 4, -7, 7)
            step += chance.choice([move for move in moves if 0 <= step + move <= 11])
        length = beat * chance.choice((0.25, 0.5, 0.5, 0.5, 0.5, 1, 1, 1, 2))
        notes.append((time, time + held * length, tonic + 12 * (step // 7) + _MAJOR[step % 7]))
        time += length + beat * (chance.random() < 0.08)
    return notes


def played(notes: Notes, program: int, chance: Random, soundfont: Path | None) -> np.ndarray:
    messages = [(0.0, bytes((0xC0, program)))]
    for start, end, pitch in notes:
        messages.append((start, bytes((0x90, int(pitch), chance.randint(70, 105)))))
        messages.append((end - 1e-4, bytes((0x80, int(pitch), 0))))
    file = io.BytesIO()
    write_wav(file, messages, notes[-1][1], soundfont)
    file.seek(0)
    samples, rate = soundfile.read(file)
    return soxr.resample(samples.mean(axis=1), rate, RATE)


def band(seed: int, repeats: float = 0.15, soundfont: Path | None = SOUNDFONT) -> list[Clip]:
    chance, clips = Random(seed), []
    for name, program, preset, tonic in INSTRUMENTS:
        notes = tune(chance, tonic + chance.randrange(3), repeats=repeats)
        clips.append(Clip(name, preset, played(notes, program, chance, soundfont), notes))
    return clips


def singer(seed: int) -> Clip:
    """A voice off concert pitch, with scoops, glides, vibrato, breath and consonants."""
    chance, noise = Random(seed), np.random.default_rng(seed)
    tuning = chance.uniform(-0.45, 0.45)
    notes = tune(chance, chance.randint(43, 60))
    time = np.arange(round((notes[-1][1] + 0.5) * RATE)) / RATE
    pitch, level = np.full(len(time), notes[0][2] + tuning), np.zeros(len(time))
    vowel, depth = np.zeros(len(time), int), chance.uniform(0.1, 0.7)
    for (start, end, aim), before in zip(notes, [None, *notes], strict=False):
        at = slice(round(start * RATE), None)
        since = time[at] - start
        vibrato = depth * np.sin(2 * np.pi * 5.5 * since) * np.minimum(1, since / 0.4)
        scoop = chance.uniform(0, 1.5) * np.exp(-since / 0.04)
        pitch[at] = aim + tuning + chance.gauss(0, 0.12) + vibrato - scoop
        level[at] = chance.uniform(0.5, 1) * (time[at] < end)
        if before and (before[2] == aim or chance.random() < 0.6):  # a new syllable
            level[round((start - 0.06) * RATE) : at.start] *= chance.uniform(0, 0.4)
            vowel[at] = chance.randrange(len(_VOWELS))
    hertz = 440 * 2 ** ((_smoothed(pitch - pitch[0], 0.08) + pitch[0] - 69) / 12)
    phase, samples = 2 * np.pi * np.cumsum(hertz) / RATE, np.zeros(len(time))
    formants = [_smoothed(column, 0.05) + 1 for column in np.array(_VOWELS, float)[vowel].T]
    for harmonic in range(1, 24):
        gain = 0.1 + sum(1 / (1 + ((harmonic * hertz - each) / 110) ** 2) for each in formants)
        samples += gain / harmonic * np.sin(harmonic * phase) * (harmonic * hertz < RATE / 2)
    samples = (samples + noise.normal(0, 0.02, len(time))) * _smoothed(level, 0.04)
    return Clip(f"singer {seed}", "voice", 0.3 * samples, notes)


def _convolved(samples: np.ndarray, response: np.ndarray) -> np.ndarray:
    size = 1 << (len(samples) + len(response)).bit_length()
    return np.fft.irfft(np.fft.rfft(samples, size) * np.fft.rfft(response, size))


def _smoothed(values: np.ndarray, seconds: float) -> np.ndarray:
    window = np.hanning(round(seconds * RATE))
    return _convolved(values, window / window.sum())[len(window) // 2 :][: len(values)]


def _noisy(samples: np.ndarray) -> np.ndarray:
    """Pink noise, 10 dB below the music."""
    spectrum = np.fft.rfft(np.random.default_rng(0).normal(size=2 * len(samples)))
    hertz = np.fft.rfftfreq(2 * len(samples), 1 / RATE)
    noise = np.fft.irfft(spectrum / np.sqrt(np.maximum(hertz, 40)))[: len(samples)]
    return samples + noise * samples.std() / noise.std() / 10**0.5


def _reverberant(samples: np.ndarray) -> np.ndarray:
    """A hall that dies away in 1.2 s, and is as loud as the direct sound."""
    time = np.arange(round(1.2 * RATE)) / RATE
    response = np.random.default_rng(0).normal(size=len(time)) * 1e-3 ** (time / 1.2)
    response[time < 0.015] = 0
    response /= np.linalg.norm(response)
    response[0] = 1
    return _convolved(samples, response)[: len(samples)] / 2


SPOILERS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "quiet": lambda samples: np.rint(samples / np.abs(samples).max() * 100) / 2**15,
    "clipped": lambda samples: np.clip(10 * samples / np.abs(samples).max(), -1, 1),
    "noisy": _noisy,
    "reverberant": _reverberant,
}
