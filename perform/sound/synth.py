"""The built-in General MIDI synth."""

from collections.abc import Sequence

import numpy as np

from perform.music import general_midi as midi
from perform.sound.audio import TICK, Cue, Samples
from perform.sound.channels import BEND, WHEEL, ChannelState, ControllerCurves
from perform.sound.layers import SoundingLayers
from perform.sound.limiter import Limiter
from perform.sound.messages import DRUM_CHANNEL, decode
from perform.sound.mixer import Mixer
from perform.sound.reverb import Reverb
from perform.sound.sources import Noise, noise_loop
from perform.sound.timbre import Timbre, voicing
from perform.sound.timbres.drums import CHOKES, DRUMS
from perform.sound.timbres.programs import PROGRAMS


class Synth:
    """An `Instrument` that needs nothing but NumPy. `room` is the level of its reverberation."""

    def __init__(self, room: float = 0.2) -> None:
        self._channels = [ChannelState() for _ in range(16)]
        self._coming_programs = [0] * 16
        self._curves = ControllerCurves()
        self._layers = SoundingLayers()
        self._mixer = Mixer()
        self._reverb = Reverb(room)
        self._limiter = Limiter()
        self._now = 0

    def play(self, frames: int, cues: Sequence[Cue] = ()) -> Samples:
        """Return the next `frames`, a whole number of ticks, as ``[frame, side]`` within ±1."""
        for frame, message in cues:
            self._handle(frame, *decode(message))
        curves = self._curves.curves(frames // TICK)
        if self._layers:
            sounding = self._layers.render(self._now, curves[BEND, :, 1:], curves[WHEEL, :, 1:])
            sound = self._mixer.mix(curves, *sounding)
        else:
            sound = np.zeros((2, frames), np.float32)
        self._now += frames
        self._reverb.add_to(sound)
        return self._limiter.limit(sound)

    def prepare(self, message: bytes) -> None:
        """Make the waves of a coming note, so that a new chord does not hold up its block."""
        kind, number, first, _ = decode(message)
        programs = self._coming_programs
        if kind == midi.PROGRAM:
            programs[number] = first
        elif kind == midi.NOTE_ON and (timbre := _timbre(number, programs[number], first)):
            voicing(timbre, first, self._channels[number].bend_range)

    def close(self) -> None:
        """Do nothing: this instrument holds only memory."""

    def _handle(self, frame: int, kind: int, number: int, first: int, second: int) -> None:
        now, channel, layers = self._now + frame, self._channels[number], self._layers
        if kind == midi.NOTE_ON:
            self._start_note(now, number, first, second)
        elif kind == midi.NOTE_OFF:
            key = layers.on(number, first)
            layers.key_up(key)
            if not channel.pedal:
                layers.release(now, key)
        elif kind == midi.PROGRAM:
            channel.program = first
        elif kind == midi.BEND:
            channel.bend = (second << 7 | first) - 8192
            self._update_curves(frame, number)
        elif kind == midi.CONTROLLER:
            channel.control(first, second)
            self._update_curves(frame, number)
            if first == midi.ALL_SOUND_OFF:
                layers.silence(now, layers.on(number))
            elif first >= midi.ALL_NOTES_OFF:  # the changes of mode mean this too
                layers.key_up(layers.on(number))
            if not channel.pedal:
                layers.release(now, layers.on(number))

    def _start_note(self, now: int, number: int, pitch: int, velocity: int) -> None:
        channel, layers = self._channels[number], self._layers
        timbre = _timbre(number, channel.program, pitch)
        if timbre is None:
            return
        if number == DRUM_CHANNEL:
            for choked in CHOKES.get(pitch, ()):
                layers.silence(now, layers.on(number, choked))
        else:
            layers.fade_for_restrike(now, layers.on(number, pitch))
        layers.start_note(now, number, pitch, velocity, timbre, channel.bend_range)

    def _update_curves(self, frame: int, number: int) -> None:
        settings = self._channels[number].settings()
        if self._layers.on(number).any():
            self._curves.move(frame, number, settings)
        else:
            self._curves.jump(number, settings)


def _timbre(channel: int, program: int, pitch: int) -> Timbre | None:
    return DRUMS.get(pitch) if channel == DRUM_CHANNEL else PROGRAMS[program]


def warm_up() -> None:
    """Make every loop of noise now, which takes too long to do while a device is waiting."""
    for timbre in (*PROGRAMS, *DRUMS.values()):
        for layer in timbre.layers:
            if isinstance(layer.source, Noise):
                noise_loop(layer.source)
