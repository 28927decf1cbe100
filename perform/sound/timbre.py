"""The description of an instrument: a few layers, each a source under an envelope of its own."""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache

from perform.sound.audio import RATE, Samples
from perform.sound.sources import MIDDLE_C, SINE, Noise, Wave, cycle

NEVER = math.inf
_HIGHEST_PARTIAL = 16_000
_LOUDNESS_SECONDS = 0.25  # about how long the ear gathers a note's energy


@dataclass(frozen=True)
class Layer:
    """One part of a sound. Times are in seconds; `decay` and `release` are time constants."""

    source: Wave | Noise = SINE
    level: float = 1.0
    ratio: float = 1.0  # to the note's frequency
    attack: float = 0.003
    decay: float = NEVER
    sustain: float = 0.0  # the share of the level that does not decay
    touch: float = 0.0  # above 0, the layer grows faster with velocity than the note does
    pan: float = 0.0  # from -1 to 1
    delay: float = 0.0
    sweep: float = 0.0  # semitones off pitch at the start
    settle: float = 0.03  # how fast the sweep dies away
    tremolo: float = 0.0  # depth, from 0 to 1
    tremolo_hertz: float = 5.5

    @property
    def power(self) -> float:
        """Roughly the mean square of the layer while its loudness is being judged."""
        fall = 2 * _LOUDNESS_SECONDS / self.decay
        mean = -math.expm1(-fall) / fall if fall else 1.0
        return (self.level * (self.sustain + (1 - self.sustain) * math.sqrt(mean))) ** 2


class Timbre:
    """An instrument. Its layers' levels are relative: all timbres are brought to one loudness."""

    def __init__(
        self,
        *layers: Layer,
        release: float = 0.04,
        vibrato: float = 0.0,
        gain: float = 1.0,
        hertz: float | None = None,
    ) -> None:
        self.layers = layers
        self.release = release
        self.vibrato = vibrato  # semitones each way, once the note has settled
        self.gain = gain
        self.hertz = hertz  # a drum has one pitch, whatever the key

    @cached_property
    def level(self) -> float:
        """What the layers' levels are multiplied by."""
        power = sum(layer.power for layer in self.layers)
        # The shortest sounds would need huge peaks to be as loud as held ones.
        peak = sum(layer.level**2 for layer in self.layers)
        return self.gain / math.sqrt(max(power, peak / 5))

    def frequency(self, pitch: int) -> float:
        """Return the hertz at which the key `pitch` sounds."""
        return self.hertz or 440 * 2 ** ((pitch - 69) / 12)

    def ring(self, pitch: int) -> float:
        """Return what decay times are multiplied by: short strings and bars die sooner."""
        return 1.0 if self.hertz else min(2.0, math.sqrt(MIDDLE_C / self.frequency(pitch)))


@lru_cache(maxsize=768)
def voicing(
    timbre: Timbre, pitch: int, bend_range: int
) -> tuple[tuple[Layer, Samples | Noise], ...]:
    """Return the layers that can be heard at `pitch`, each with what it plays.

    Harmonics that a full bend with vibrato would fold back from the Nyquist limit are left out.
    """
    layers: list[tuple[Layer, Samples | Noise]] = []
    for layer in timbre.layers:
        if isinstance(layer.source, Noise):
            layers.append((layer, layer.source))
            continue
        hertz = timbre.frequency(pitch) * layer.ratio
        reach = bend_range + max(layer.sweep, 0) + 1
        ceiling = min(_HIGHEST_PARTIAL, RATE / 2 / 2 ** (reach / 12))
        if layer.ratio == 1:  # the fundamental stays, since an oscillator stops at the limit
            ceiling = max(ceiling, hertz)
        if hertz * layer.source.lowest <= ceiling:
            layers.append((layer, cycle(layer.source, hertz, ceiling)))
    return tuple(layers)
