"""Plucked strings: guitars, basses, the harp and their kin."""

from perform.sound.sources import Wave
from perform.sound.timbre import Layer, Timbre


def _string(
    body: Wave,
    decay: float,
    twang: float,
    twang_hertz: float,
    twang_decay: float,
    release: float = 0.05,
) -> Timbre:
    """A string whose upper harmonics, the twang, die first and grow with velocity."""
    upper = Wave(slope=0.8, even=body.even, pluck=body.pluck, lowest=3, cutoff=twang_hertz)
    return Timbre(
        Layer(body, decay=decay),
        Layer(upper, twang, attack=0.002, decay=twang_decay, touch=1),
        release=release,
    )


def _driven(wave: Wave) -> Timbre:
    return Timbre(
        Layer(wave, decay=1.5, sustain=0.45, pan=-0.2),
        Layer(wave, 0.35, 1.003, decay=1.0, sustain=0.3, pan=0.4),
        vibrato=0.06,
        gain=0.8,
    )


NYLON_GUITAR = _string(Wave(slope=1.7, pluck=0.2, cutoff=1400), 0.9, 0.35, 1800, 0.13, 0.07)
STEEL_GUITAR = _string(Wave(slope=1.25, pluck=0.15, cutoff=2800), 1.2, 0.5, 5500, 0.3, 0.07)
JAZZ_GUITAR = _string(Wave(slope=1.5, pluck=0.27, cutoff=900), 1.1, 0.2, 1200, 0.15)
CLEAN_GUITAR = _string(Wave(slope=1.2, pluck=0.11, formants=((2500, 1),)), 1.4, 0.3, 3500, 0.2)
MUTED_GUITAR = _string(Wave(slope=1.3, pluck=0.12, cutoff=900), 0.12, 0.5, 2500, 0.03, 0.03)
OVERDRIVEN_GUITAR = _driven(Wave(slope=0.95, even=0.5, cutoff=2800, formants=((900, 1),)))
DISTORTED_GUITAR = _driven(Wave(slope=0.7, even=0.7, cutoff=3800, formants=((2200, 1.2),)))
GUITAR_HARMONICS = _string(Wave((1, 0.25, 0.05)), 1.4, 0.12, 3000, 0.05, 0.1)

UPRIGHT_BASS = _string(Wave(slope=1.6, pluck=0.25, cutoff=500), 0.45, 0.3, 600, 0.06)
FINGERED_BASS = _string(Wave(slope=1.4, pluck=0.2, cutoff=800), 0.9, 0.3, 1000, 0.1, 0.035)
PICKED_BASS = _string(Wave(slope=1.25, pluck=0.13, cutoff=1100), 0.8, 0.45, 2400, 0.07, 0.03)
SLAP_BASS = _string(Wave(slope=1.3, pluck=0.15, cutoff=1000), 0.6, 0.8, 4500, 0.05, 0.03)
SAW_BASS = _string(Wave(cutoff=500), 1.6, 0.7, 2200, 0.07, 0.025)
SQUARE_BASS = _string(Wave(even=0.1, cutoff=650), 1.4, 0.6, 1800, 0.1, 0.025)
FRETLESS_BASS = Timbre(
    Layer(Wave(slope=1.6, cutoff=600), attack=0.012, decay=1.2),
    Layer(Wave(lowest=2, cutoff=900, formants=((650, 2),)), 0.4, attack=0.12, decay=0.5),
    vibrato=0.06,
)

HARP = _string(Wave(slope=2.1, pluck=0.4, cutoff=2000), 1.1, 0.18, 2200, 0.1, 0.35)
PIZZICATO = _string(Wave(slope=1.5, pluck=0.25, formants=((450, 1),)), 0.16, 0.3, 1800, 0.04, 0.1)
DULCIMER = _string(Wave(slope=1.1, pluck=0.13, cutoff=3500), 1.3, 0.6, 6000, 0.15, 0.3)
BANJO = _string(Wave(slope=1.0, pluck=0.1, formants=((900, 1),)), 0.28, 0.7, 5000, 0.08, 0.08)
SHAMISEN = _string(Wave(slope=0.9, even=0.6, pluck=0.12, cutoff=3000), 0.25, 0.8, 4000, 0.05, 0.1)
KOTO = _string(Wave(slope=1.4, even=0.5, pluck=0.17), 0.6, 0.6, 3200, 0.07, 0.2)
# The curved bridge feeds the upper partials after the pluck, and the buzz sinks as it dies.
SITAR = Timbre(
    Layer(Wave(slope=0.9, pluck=0.14, cutoff=5000), decay=1.2, sweep=-0.4, settle=0.025),
    Layer(Wave(slope=0.3, lowest=5, formants=((4200, 4),), cutoff=6000), 0.6, decay=0.3),
    Layer(Wave(slope=0.4, lowest=4, formants=((2000, 4),), cutoff=4000), 0.6, 1.001, 0.25, 1.2),
    release=0.25,
    gain=0.85,
)
