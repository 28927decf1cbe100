"""Synthesizer leads and pads, and the effects, which all keep a tone at the note's pitch."""

from perform.sound.sources import Noise, Wave
from perform.sound.timbre import Layer, Timbre
from perform.sound.timbres.noises import BREATH, CYMBAL, RATTLE, SURF, THUD
from perform.sound.timbres.sustained import section

_SAW = Wave(cutoff=7000)
_SQUARE = Wave(even=0, cutoff=6000)
_SOFT = Wave(slope=1.4, cutoff=900)


def _lead(wave: Wave, second: Layer) -> Timbre:
    return Timbre(Layer(wave, attack=0.005), second, release=0.03, gain=0.75)


def _pad(attack: float, shimmer: Layer) -> Timbre:
    """A soft bed, under a layer that gives it its character."""
    return Timbre(
        Layer(_SOFT, attack=attack, pan=-0.2),
        Layer(_SOFT, 0.45, 1.004, attack * 1.5, pan=0.6),
        shimmer,
        release=0.22,
        gain=0.8,
    )


def _effect(noise: Noise, attack: float, decay: float, sustain: float, beats: float = 0) -> Timbre:
    return Timbre(
        Layer(noise, attack=attack, decay=decay, sustain=sustain, tremolo=0.8, tremolo_hertz=beats),
        Layer(level=0.5, attack=attack, decay=decay, sustain=sustain),
        release=0.12,
        gain=0.7,
    )


SQUARE_LEAD = _lead(_SQUARE, Layer(_SQUARE, 0.2, 1.003, 0.005, pan=0.4))
SAW_LEAD = _lead(_SAW, Layer(_SAW, 0.4, 1.004, 0.005, pan=0.4))
CALLIOPE = _lead(Wave(slope=2, even=0.2), Layer(BREATH, 0.15, decay=0.08, sustain=0.3))
CHIFF_LEAD = _lead(Wave(slope=1.3, even=0.4, cutoff=3000), Layer(RATTLE, 0.5, decay=0.025))
CHARANG = _lead(Wave(slope=0.8, pluck=0.2, cutoff=4000), Layer(_SAW, 0.5, 2.003, decay=0.3))
VOICE_LEAD = _lead(Wave(slope=1.5, formants=((600, 4), (1700, 3))), Layer(_SOFT, 0.3, 1.005, 0.05))
FIFTHS_LEAD = _lead(_SAW, Layer(_SAW, 0.6, 1.4983, 0.005, pan=0.3))
BASS_LEAD = _lead(Wave(cutoff=1200), Layer(_SAW, 0.6, 2.002, decay=0.3, sustain=0.5))

NEW_AGE_PAD = _pad(0.15, Layer(Wave((1, 0, 0.4, 0, 0, 0.3)), 0.8, 2, decay=0.6))
WARM_PAD = section(_SOFT, 0.3, 0.25)
POLYSYNTH = _pad(0.015, Layer(_SAW, 0.8, 0.997, decay=0.3, sustain=0.25, touch=0.7, pan=-0.4))
CHOIR_PAD = section(Wave(slope=1.6, formants=((500, 4), (900, 3), (2600, 2))), 0.3, 0.25)
BOWED_PAD = _pad(0.25, Layer(Wave((1, 0, 0.5, 0, 0.3)), 0.6, 2.003, 0.5, tremolo=0.2))
METALLIC_PAD = _pad(0.2, Layer(Wave((1, 0.6, 0, 0.5, 0, 0, 0.4)), 0.5, 2.76, 0.3, pan=-0.5))
HALO_PAD = _pad(0.2, Layer(Wave(lowest=3, formants=((2800, 5),), cutoff=4500), 0.4, 0.998, 0.5))
SWEEP_PAD = _pad(
    0.2, Layer(Wave(slope=0.7, lowest=3, cutoff=3500), 0.4, 1, 0.9, tremolo=0.9, tremolo_hertz=0.3)
)

RAIN = _pad(0.01, Layer(Wave((1, 0.4)), 0.6, 4, decay=1.2, tremolo=0.9, tremolo_hertz=8))
SOUNDTRACK = _pad(0.4, Layer(Wave(cutoff=2200), 0.55, 1.4983, 0.7, pan=-0.6))
ATMOSPHERE = _pad(0.25, Layer(Wave(slope=1.2, pluck=0.2), 1.3, decay=0.4))
BRIGHTNESS = _pad(0.02, Layer(Wave(slope=0.6, cutoff=7000), 0.8, 2.002, decay=0.9))
GOBLINS = _pad(0.5, Layer(_SQUARE, 0.4, 2, 0.6, sweep=-5, settle=0.5, tremolo=0.7))
ECHOES = _pad(0.02, Layer(Wave(cutoff=2500), 0.7, decay=1.2, tremolo=0.9, tremolo_hertz=3.3))
SCI_FI = _pad(0.05, Layer(_SAW, 0.5, 2, decay=1.0, sweep=7, settle=0.15))

REVERSE_CYMBAL = _effect(CYMBAL, 1.5, 2.0, 0.0)
FRET_NOISE = _effect(RATTLE, 0.02, 0.08, 0.0, beats=35)
BREATH_NOISE = _effect(BREATH, 0.05, 0.2, 0.0)
SEASHORE = _effect(SURF, 0.9, 1.0, 1.0, beats=0.2)
HELICOPTER = _effect(THUD, 0.2, 1.0, 1.0, beats=11)
APPLAUSE = _effect(BREATH, 0.3, 1.0, 1.0, beats=7)
GUNSHOT = _effect(SURF, 0.001, 0.12, 0.0)
BIRD = Timbre(Layer(attack=0.01, decay=0.25, sweep=7, settle=0.012, tremolo=0.6, tremolo_hertz=14))
TELEPHONE = Timbre(Layer(Wave((1, 0, 0.5, 0, 0.2)), tremolo=0.8, tremolo_hertz=18), gain=0.7)
