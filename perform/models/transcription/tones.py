"""Divides a chunk of audio into tones of steady pitch, and rests."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from perform.models.transcription.attacks import WINDOW, attacks, levels
from perform.models.transcription.hearing import InstrumentPreset
from perform.models.transcription.salience import PITCHES, STEPS, salience
from perform.models.transcription.spectra import (
    WINDOWS,
    AudioChunk,
    FloatArray,
    greatest,
    spectrogram,
)

# The salience that noise can reach. Rumble fits a low comb, whose window holds few periods.
_BY_CHANCE = np.interp(PITCHES, (24, 45), (0.45, 0.2)).astype(np.float32)
_SURE_MARGIN = 0.15  # so much more than that is a sure tone
_OUT_OF_RANGE = 0.75  # a clear note outside the preset's range is still heard where it is
_UNDER_LOUDEST = 35  # decibels, within a second
_REACH = 2 * STEPS  # a frame's pitch counts for a tone's less and less, up to two semitones off
_WRONG = 1.6  # what a frame of another pitch takes from a tone
_DISCOUNT = 0.7  # the share of a new tone's cost that a sure attack saves
_SETTLING, _LAST = 9, 7  # frames at the ends of a tone where an attack is not a new note's


class SteadyPitch(NamedTuple):
    """A span of audio with one pitch: a note, or a piece of one.

    Times are in frames, the pitch is a MIDI number with a fraction, and the level is a peak.
    """

    start: int
    end: int
    pitch: float
    level: float
    attack: float
    clarity: float
    """How far its mean salience is above that of noise."""

    @property
    def frames(self) -> int:
        """The length, in frames."""
        return self.end - self.start


def tones_in(chunk: AudioChunk, preset: InstrumentPreset) -> Iterator[SteadyPitch]:
    """Yield the tones in the chunk's core. One that began before the core has no attack."""
    phasors = {size: spectrogram(chunk.samples, size) for size in WINDOWS}
    spectra = {size: np.abs(each) for size, each in phasors.items()}
    level, attack, fit = levels(spectra[WINDOW]), attacks(phasors[WINDOW]), salience(spectra)
    in_range = np.clip(PITCHES, preset.lowest - 0.5, preset.highest + 0.5) == PITCHES
    gains = _gains(np.where(in_range, fit, _OUT_OF_RANGE * fit), level)
    near_attack = greatest(attack, range(-5, 4))
    first, core = chunk.first, chunk.core
    openings = preset.change_frames * (1 - _DISCOUNT * np.minimum(attack, 1))
    for start, end, step in _best_path(gains, openings):
        for struck, stopped in pairwise([start, *_repeats(attack, start, end), end]):
            if first + struck < core.stop and first + stopped > core.start:
                yield SteadyPitch(
                    max(first + struck, core.start),
                    min(first + stopped, core.stop),
                    _pitch(fit[struck:stopped], step),
                    float(level[struck:stopped].max()),
                    float(near_attack[struck]) if first + struck >= core.start else 0,
                    float(fit[struck:stopped, step].mean() - _BY_CHANCE[step]),
                )


def _gains(fit: FloatArray, level: FloatArray) -> FloatArray:
    """Return what it is worth to hold each pitch through each frame, where a rest is worth 0."""
    best = fit.max(axis=1, keepdims=True).clip(1e-3)
    exactly = fit.clip(0) / best * (fit >= greatest(fit.T, (-1, 1)).T)  # the peaks alone
    nearly = exactly.copy()
    for steps in range(1, _REACH):
        share = 1 - steps / _REACH
        np.maximum(nearly[:, steps:], share * exactly[:, :-steps], out=nearly[:, steps:])
        np.maximum(nearly[:, :-steps], share * exactly[:, steps:], out=nearly[:, :-steps])
    pitched = ((best - _BY_CHANCE[fit.argmax(axis=1), None]) / _SURE_MARGIN).clip(-1, 1)
    pitched[level < greatest(level, range(-50, 51, 2)) - _UNDER_LOUDEST] = -1
    gains: FloatArray = pitched - _WRONG * (1 - nearly) * (0.3 + 0.7 * pitched.clip(0))
    return gains


def _best_path(gains: FloatArray, openings: FloatArray) -> list[tuple[int, int, int]]:
    """Return the tones (start, end and column) whose gains, less their openings, are greatest."""
    held = np.full(gains.shape[1], -np.inf, np.float32)
    starts = np.zeros(gains.shape[1], int)
    best = 0.0
    endings: dict[int, tuple[int, int, int]] = {}
    for frame, (gain, opening) in enumerate(zip(gains, openings.tolist(), strict=True)):
        starts[held < best - opening] = frame
        np.maximum(held, best - opening, out=held)
        held += gain
        step = int(held.argmax())
        if held[step] > best:
            best = float(held[step])
            endings[frame + 1] = int(starts[step]), frame + 1, step
    path: list[tuple[int, int, int]] = []
    for end in reversed(endings):
        if not path or end <= path[-1][0]:
            path.append(endings[end])
    return path[::-1]


def _repeats(attack: FloatArray, start: int, end: int) -> list[int]:
    """Return the frames at which a tone is struck again."""
    struck = [start]
    for frame in (start + np.flatnonzero(attack[start:end] >= 1)).tolist():
        if struck[-1] + _SETTLING <= frame <= end - _LAST:
            struck.append(frame)
    return struck[1:]


def _pitch(fit: FloatArray, step: int) -> float:
    """Return the middle of the pitches that the frames have within a semitone or so of a column."""
    low, high = max(1, step - STEPS - 1), min(len(PITCHES) - 1, step + STEPS + 2)
    peaks = low + fit[:, low:high].argmax(axis=1)
    below, peak, above = (fit[np.arange(len(fit)), peaks + side] for side in (-1, 0, 1))
    between = 0.5 * (above - below) / np.maximum(2 * peak - above - below, 1e-6)
    pitches = PITCHES[peaks] + between.clip(-0.5, 0.5) / STEPS
    # The mean of the middle half passes over a scoop, and evens out vibrato.
    order = np.argsort(pitches)
    weights = peak[order].clip(1e-3) ** 2
    middle = np.abs((weights.cumsum() - weights / 2) / weights.sum() - 0.5) <= 0.25
    return float(pitches[order][middle].mean())
