"""The controllers of the sixteen channels, smoothed so that no move is heard as a step."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from perform.music import general_midi as midi
from perform.sound.audio import RATE, TICK, Floats

GAIN, PAN, BEND, WHEEL, BRIGHTNESS = range(5)
_LAG = np.exp(-TICK / (0.008 * RATE))
_WIDEST_BEND = 24
_NO_PARAMETER = (127, 127)
_BEND_RANGE = (0, 0)


@dataclass
class ChannelState:
    """The program and controller values of one channel, in MIDI's own numbers."""

    program: int = 0
    volume: int = 100
    expression: int = 127
    pan: int = 64
    brightness: int = 64
    modulation: int = 0
    bend: int = 0  # from -8192 to 8191
    bend_range: int = 2
    pedal: bool = False
    parameter: tuple[int, int] = _NO_PARAMETER  # which one data entry sets

    def control(self, controller: int, value: int) -> None:
        """Take a control change."""
        match controller:
            case midi.VOLUME:
                self.volume = value
            case midi.EXPRESSION:
                self.expression = value
            case midi.PAN:
                self.pan = value
            case midi.BRIGHTNESS:
                self.brightness = value
            case midi.MODULATION:
                self.modulation = value
            case midi.PEDAL:
                self.pedal = value >= 64
            case midi.RPN:
                self.parameter = (value, self.parameter[1])
            case midi.RPN_FINE:
                self.parameter = (self.parameter[0], value)
            case midi.NRPN | midi.NRPN_FINE:
                self.parameter = _NO_PARAMETER
            case midi.DATA_ENTRY if self.parameter == _BEND_RANGE:
                self.bend_range = min(value, _WIDEST_BEND)
            case midi.RESET_CONTROLLERS:  # which by convention leaves the mix alone
                self.expression, self.modulation, self.bend = 127, 0, 0
                self.pedal, self.parameter = False, _NO_PARAMETER

    def settings(self) -> tuple[float, ...]:
        """Return the values of `GAIN`, `PAN`, `BEND` (in semitones), `WHEEL` and `BRIGHTNESS`."""
        return (
            (self.volume * self.expression / 127**2) ** 2,
            max(self.pan - 64, -63) / 63,
            self.bend / 8192 * self.bend_range,
            self.modulation / 127,
            (self.brightness - 64) / 64,
        )


class ControllerCurves:
    """The channels' settings as smooth curves, worked out one block at a time."""

    def __init__(self) -> None:
        self._targets = np.tile(np.array(ChannelState().settings())[:, None], 16)
        self._positions = self._targets.copy()
        self._moves: list[tuple[int, int, tuple[float, ...]]] = []

    def move(self, frame: int, channel: int, settings: tuple[float, ...]) -> None:
        """Glide to `settings` from a frame of the coming block."""
        self._moves.append((frame // TICK, channel, settings))

    def jump(self, channel: int, settings: tuple[float, ...]) -> None:
        """Be at `settings` when the coming block starts: right for a channel that is silent."""
        self._targets[:, channel] = self._positions[:, channel] = settings

    def curves(self, ticks: int) -> Floats:
        """Advance a block, and return ``[setting, channel, edge of a tick]``."""
        targets = np.repeat(self._targets[:, :, None], ticks + 1, axis=2)
        for tick, channel, settings in self._moves:
            targets[:, channel, tick + 1 :] = np.array(settings)[:, None]
        self._moves.clear()
        self._targets = targets[:, :, -1].copy()
        targets[:, :, 0] = self._positions
        curves: Floats = targets @ _smoothing(ticks)
        arrived = np.abs(curves[:, :, -1] - self._targets) < 1e-6
        self._positions = np.where(arrived, self._targets, curves[:, :, -1])
        curves[:, :, -1] = self._positions
        return curves


@cache
def _smoothing(ticks: int) -> Floats:
    """Return a one-pole lag as a matrix, from a start and a target for each tick to a position."""
    edges = np.arange(ticks + 1)
    lag: Floats = np.triu(_LAG ** np.abs(edges - edges[:, None]))
    lag[1:] *= 1 - _LAG
    return lag
