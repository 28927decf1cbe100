"""Instruments that are struck: keyboards, bars, bells and tuned drums."""

from perform.sound.sources import Wave
from perform.sound.timbre import Layer, Timbre
from perform.sound.timbres.noises import KNOCK, THUD


def _piano(brilliance: float, detune: float) -> Timbre:
    # A quick decay over a slow one, as a piano's strings give; its stiff upper partials run sharp.
    soundboard = ((280, 1.5),)
    strike = Wave(slope=0.9, pluck=0.12, cutoff=1500, formants=soundboard)
    aftersound = Wave(slope=1.25, pluck=0.12, cutoff=900, formants=soundboard)
    ring = Wave(slope=0.9, pluck=0.12, lowest=4, cutoff=2600)
    return Timbre(
        Layer(strike, decay=0.45, touch=0.35, pan=-0.15),
        Layer(aftersound, 0.5, detune, decay=2.6, touch=-0.3, pan=0.15),
        Layer(ring, brilliance, 1.003, attack=0.002, decay=0.3, touch=1.3),
        Layer(THUD, 0.12, attack=0.002, decay=0.015, touch=0.5),
        release=0.06,
    )


def _bar(decay: float, *overtones: tuple[float, float, float], release: float) -> Timbre:
    """A bar or a bell: a pure tone, and overtones as (ratio, level, decay)."""
    return Timbre(
        Layer(decay=decay, attack=0.002),
        *(
            Layer(level=level, ratio=ratio, attack=0.001, decay=fade, touch=0.7)
            for ratio, level, fade in overtones
        ),
        release=release,
    )


PIANO = _piano(0.36, 1.0005)
BRIGHT_PIANO = _piano(0.65, 1.0007)
HONKY_TONK = _piano(0.5, 1.005)
ELECTRIC_PIANO = Timbre(
    Layer(Wave((1, 0.12, 0.03)), decay=1.7, tremolo=0.08, tremolo_hertz=4.5),
    Layer(Wave((0, 1, 0.6, 0.25, 0.12, 0.05), lowest=2), 0.35, decay=0.4, touch=1.8),
    Layer(level=0.1, ratio=7.1, attack=0.001, decay=0.07, touch=1),
    release=0.05,
)
FM_PIANO = Timbre(
    Layer(Wave((1, 0.3, 0.06)), decay=1.5, pan=-0.3),
    Layer(Wave((1, 0.6, 0.5, 0.2, 0.1)), 0.4, 1.002, decay=0.7, touch=0.8, pan=0.4),
    Layer(level=0.2, ratio=14, attack=0.001, decay=0.15, touch=1),
    release=0.07,
)
HARPSICHORD = Timbre(
    Layer(Wave(slope=0.85, pluck=0.14, cutoff=4500), decay=1.0, attack=0.002),
    Layer(Wave(slope=0.5, pluck=0.09, cutoff=7000), 0.5, 2.001, attack=0.001, decay=0.35),
    release=0.035,
    gain=0.8,
)
CLAVINET = Timbre(
    Layer(Wave(slope=0.9, pluck=0.07, cutoff=2200), decay=0.7, attack=0.002),
    Layer(Wave(slope=0.5, even=0.4, lowest=3, cutoff=4500), 0.6, decay=0.1, touch=1),
    release=0.015,
    gain=0.8,
)

CELESTA = _bar(0.7, (2, 0.12, 0.3), (4.02, 0.15, 0.08), release=0.15)
GLOCKENSPIEL = _bar(1.6, (2.76, 0.5, 0.5), (5.4, 0.35, 0.2), (8.93, 0.2, 0.08), release=0.4)
MUSIC_BOX = _bar(1.1, (6.27, 0.4, 0.2), (17.5, 0.15, 0.04), release=0.35)
MARIMBA = _bar(0.3, (3.98, 0.45, 0.06), (9.9, 0.15, 0.02), release=0.15)
XYLOPHONE = _bar(0.2, (3, 0.7, 0.08), (6.2, 0.4, 0.03), release=0.12)
TUBULAR_BELLS = _bar(2.2, (2, 0.7, 1.8), (2.99, 0.6, 1.2), (4.17, 0.5, 0.7), release=0.6)
KALIMBA = _bar(0.45, (5.9, 0.25, 0.04), (2, 0.06, 0.2), release=0.2)
TINKLE_BELL = _bar(0.9, (2.32, 0.5, 0.6), (4.25, 0.4, 0.3), (6.63, 0.3, 0.2), release=0.4)
AGOGO = _bar(0.16, (2.4, 0.6, 0.1), (3.9, 0.35, 0.05), release=0.12)
WOODBLOCK = _bar(0.05, (2.6, 0.4, 0.02), (4.3, 0.25, 0.01), release=0.1)
CRYSTAL = _bar(1.6, (2.003, 0.5, 1.2), (5.01, 0.4, 0.7), (9, 0.25, 0.4), release=0.4)
VIBRAPHONE = Timbre(
    Layer(decay=2.2, tremolo=0.25, tremolo_hertz=5),
    Layer(level=0.3, ratio=4, attack=0.002, decay=0.45, touch=0.8),
    Layer(level=0.08, ratio=10, attack=0.001, decay=0.08, touch=1),
    release=0.15,
)
STEEL_DRUM = Timbre(
    Layer(decay=0.5, attack=0.005),
    Layer(Wave((0, 1, 0.5, 0.3, 0.1), lowest=2), 0.9, 1.003, attack=0.03, decay=0.3, touch=0.6),
    Layer(KNOCK, 0.08, decay=0.01),
    release=0.2,
)
TIMPANI = Timbre(
    Layer(decay=0.5, sweep=0.3, settle=0.05),
    Layer(level=0.5, ratio=1.5, decay=0.45),
    Layer(level=0.3, ratio=1.98, decay=0.35, touch=0.5),
    Layer(THUD, 0.4, decay=0.03, touch=0.6),
    release=0.35,
    gain=1.2,
)
TAIKO = Timbre(
    Layer(decay=0.22, sweep=3, settle=0.012),
    Layer(level=0.35, ratio=1.59, decay=0.1),
    Layer(THUD, 0.5, decay=0.03),
    release=0.2,
)
SYNTH_DRUM = Timbre(Layer(Wave((1, 0, 0.1)), decay=0.25, sweep=10, settle=0.012), release=0.2)
