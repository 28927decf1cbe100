"""Keeps and renders everything that is sounding: one slot for each layer of each note."""

import math
from functools import cache

import numpy as np

from perform.sound import envelopes
from perform.sound.audio import RATE, TICK, Floats, IndexArray, Mask, Samples
from perform.sound.oscillators import Oscillators
from perform.sound.sources import LOOP, Noise, noise_loop
from perform.sound.timbre import NEVER, Timbre, voicing

POLYPHONY = 160  # layers; beyond this the faintest are faded out
_SLOTS = 512  # with room for those that are fading
_RESTRIKE_FADE = 0.02 * RATE
_NOTE_LEVEL = 0.26
_LONGEST_GATE = 2 * TICK  # slower attacks are left to the envelope
_FREE = -1


class SoundingLayers:
    """The pool of layers that are sounding. All times are in frames since the synth began."""

    def __init__(self) -> None:
        self._all = np.zeros(_SLOTS, envelopes.LAYER_ROW)
        self._channels = np.full(_SLOTS, _FREE)
        self._pitches = np.zeros(_SLOTS, np.intp)
        self._key_down = np.zeros(_SLOTS, np.bool_)
        self._noises: dict[int, Samples] = {}
        self._free = list(reversed(range(_SLOTS)))
        self._oscillators = Oscillators(_SLOTS)

    def __len__(self) -> int:
        return _SLOTS - len(self._free)

    def on(self, channel: int, pitch: int | None = None) -> Mask:
        """Mark the slots of a channel, or of one of its keys."""
        mask: Mask = self._channels == channel
        return mask if pitch is None else mask & (self._pitches == pitch)

    def start_note(
        self, now: int, channel: int, pitch: int, velocity: int, timbre: Timbre, bend_range: int
    ) -> None:
        """Start a note, unless so many began within this block that there is no room."""
        if len(timbre.layers) > len(self._free):
            return
        force = velocity / 127
        level = _NOTE_LEVEL * timbre.level * (0.02 + 0.98 * force**1.6)
        hertz, ring = timbre.frequency(pitch), timbre.ring(pitch)
        for layer, source in voicing(timbre, pitch, bend_range):
            slot = self._free.pop()
            self._channels[slot], self._pitches[slot], self._key_down[slot] = channel, pitch, True
            self._all[slot] = envelopes.layer_row(
                now, timbre, layer, level * (force / 0.7) ** layer.touch, hertz, ring
            )
            if isinstance(source, Noise):
                self._noises[slot] = noise_loop(source)
            else:
                self._oscillators.load(slot, source)

    def key_up(self, layers: Mask) -> None:
        """Let keys up. Their layers sound on until `release`."""
        self._key_down[layers] = False

    def release(self, now: int, layers: Mask) -> None:
        """Begin the release of those `layers` whose keys are up."""
        released = self._all["released"]
        released[layers & ~self._key_down & (released == NEVER)] = now

    def fade_for_restrike(self, now: int, layers: Mask) -> None:
        """Fade `layers` out about as fast as a new note on their key comes in."""
        layers = layers & (self._all["faded"] == NEVER)
        if layers.any():
            frames = max(_RESTRIKE_FADE, self._all["attack"][layers].max() / 2)
            self._all["faded"][layers], self._all["fade_rate"][layers] = now, 1 / frames

    def silence(self, now: int, layers: Mask | IndexArray) -> None:
        """Fade `layers` out as fast as can be done without a click."""
        silenced = self._all["silenced"]
        silenced[layers] = np.minimum(silenced[layers], now)

    def render(
        self, now: int, bends: Floats, wheels: Floats
    ) -> tuple[IndexArray, Floats, Floats, Samples]:
        """Play on for a block, given each channel's bend and modulation by ``[channel, tick]``.

        Returns each layer's channel, its pan, its level at the edges of the ticks, and its
        samples at full level by ``[layer, tick, frame]``.
        """
        ticks = bends.shape[1]
        if len(self) > POLYPHONY:
            self._limit_polyphony(now)
        in_use = self._channels != _FREE
        noises = np.array(sorted(self._noises), np.intp)
        in_use[noises] = False
        waves = np.flatnonzero(in_use)
        slots = np.concatenate((waves, noises))
        layers, channels = self._all[slots], self._channels[slots]
        edges = now + TICK * np.arange(ticks + 1.0)
        onsets = layers["onset"].astype(np.intp) - now

        samples = np.empty((len(slots), ticks, TICK), np.float32)
        tuned = slice(len(waves))
        speeds = envelopes.speeds(
            layers[tuned], edges[:-1], bends[channels[tuned]], wheels[channels[tuned]]
        )
        self._oscillators.run(waves, speeds, onsets[tuned], samples[tuned])
        rows = samples.reshape(len(slots), ticks * TICK)
        for row, slot in enumerate(noises.tolist(), len(waves)):
            # Each key reads its own stretch of the loop, or a chord's noises would add up as one.
            _read_loop(self._noises[slot], now + 7919 * int(self._pitches[slot]), rows[row])
        for row in np.flatnonzero(onsets > -_LONGEST_GATE).tolist():
            _open_gate(rows[row], int(onsets[row]), int(layers["attack"][row]))

        levels, over = envelopes.levels(layers, edges)
        for slot in slots[over].tolist():
            self._channels[slot] = _FREE
            self._noises.pop(slot, None)
            self._free.append(slot)
        return channels, layers["pan"], levels, samples

    def _limit_polyphony(self, now: int) -> None:
        slots = np.flatnonzero((self._channels != _FREE) & (self._all["silenced"] == NEVER))
        # Judged a little ahead, so that what is dying goes before what is held.
        soon = np.array([now + 0.1 * RATE])
        levels = envelopes.decays(self._all[slots], soon)[:, 0]
        self.silence(now, slots[np.argsort(-levels, kind="stable")[POLYPHONY:]])


def _read_loop(noise: Samples, start: int, out: Samples) -> None:
    while len(out):
        stretch = noise[start % LOOP :][: len(out)]
        out[: len(stretch)] = stretch
        out, start = out[len(stretch) :], 0


def _open_gate(samples: Samples, onset: int, attack: int) -> None:
    """Start a layer on its exact frame, which its envelope, drawn tick by tick, cannot do."""
    start = max(onset, 0)
    samples[:start] = 0
    rise = _rise(min(attack, _LONGEST_GATE))[start - onset :][: max(len(samples) - start, 0)]
    samples[start : start + len(rise)] *= rise


@cache
def _rise(frames: int) -> Samples:
    return np.sin(np.linspace(0, math.pi / 2, frames + 2, dtype=np.float32)[1:-1]) ** 2
