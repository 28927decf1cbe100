"""Instruments that hold a note: bowed strings, voices, winds and organs."""

from perform.sound.sources import Wave
from perform.sound.timbre import Layer, Timbre
from perform.sound.timbres.noises import BREATH, KNOCK


def section(
    wave: Wave, attack: float, release: float, *, detune: float = 0.004, tremolo: float = 0.0
) -> Timbre:
    """Three players, spread in tuning and across the stage.

    The middle one outweighs the others together, so that their beating never cancels the note.
    """
    players = (
        (1.0, 1.0, 0.0, 11.0),
        (0.45, 1 - detune, -0.7, 12.3),
        (0.45, 1 + detune * 0.8, 0.7, 9.8),
    )
    return Timbre(
        *(
            Layer(wave, level, ratio, attack, pan=pan, tremolo=tremolo, tremolo_hertz=strokes)
            for level, ratio, pan, strokes in players
        ),
        release=release,
        vibrato=0.04,
        gain=0.8,
    )


def _bowed(attack: float, cutoff: float, *formants: tuple[float, float]) -> Timbre:
    return Timbre(
        Layer(Wave(slope=1.05, cutoff=cutoff, formants=formants), attack=attack),
        Layer(Wave(lowest=4, cutoff=cutoff), 0.15, attack=attack * 2, touch=1, tremolo=0.4),
        Layer(BREATH, 0.04, attack=0.01, decay=0.06, touch=0.5),
        release=0.06,
        vibrato=0.14,
        gain=0.8,
    )


def _brass(attack: float, mellow: float, blare: float, blare_hertz: float) -> Timbre:
    """Upper harmonics come in late and grow fast with force, which is what sounds like brass."""
    upper = Wave(slope=0.3, lowest=2, cutoff=blare_hertz * 1.4, formants=((blare_hertz, 1.5),))
    return Timbre(
        Layer(Wave(slope=0.45, cutoff=mellow), attack=attack, sweep=-0.4, settle=0.02),
        Layer(upper, blare, 1, attack * 2.2, 0.3, 0.7, touch=1.2, sweep=-0.4, settle=0.02),
        vibrato=0.04,
        gain=0.75,
    )


def _reed(wave: Wave, attack: float = 0.025, vibrato: float = 0.07) -> Timbre:
    edge = Wave(even=wave.even, lowest=3, cutoff=wave.cutoff)
    return Timbre(
        Layer(wave, attack=attack),
        Layer(edge, 0.15, attack=attack * 2, touch=1.5),
        release=0.03,
        vibrato=vibrato,
        gain=0.8,
    )


def _pipe(wave: Wave, attack: float, breath: float, vibrato: float) -> Timbre:
    return Timbre(
        Layer(wave, attack=attack, tremolo=vibrato / 2, tremolo_hertz=5.2),
        Layer(BREATH, breath, attack=0.015, decay=0.06, sustain=0.2),
        vibrato=vibrato,
    )


def _saxophone(formant: float) -> Timbre:
    body = Wave(slope=1.05, cutoff=formant * 4, formants=((formant, 1.5), (formant * 2.7, 1.5)))
    return _reed(body, vibrato=0.12)


def _free_reeds(wave: Wave, beating: float) -> Timbre:
    return Timbre(
        Layer(wave, attack=0.03, pan=-0.2),
        Layer(wave, 0.5, beating, attack=0.04, pan=0.3),
        release=0.03,
        gain=0.75,
    )


def _drawbars(*bars: float, percussion: float, rotor: float) -> Timbre:
    return Timbre(
        Layer(Wave(bars), attack=0.005, tremolo=rotor, tremolo_hertz=6.4, pan=-0.3),
        Layer(Wave(bars), 0.35, 1.002, 0.005, tremolo=rotor * 2, tremolo_hertz=5.7, pan=0.6),
        Layer(level=percussion, ratio=3, decay=0.15),
        release=0.015,
        gain=0.7,
    )


DRAWBAR_ORGAN = _drawbars(1, 0.8, 0.7, 0.35, 0, 0.15, 0, 0.15, percussion=0.1, rotor=0.06)
PERCUSSIVE_ORGAN = _drawbars(1, 0.6, 0.3, 0.1, percussion=0.9, rotor=0.05)
ROCK_ORGAN = _drawbars(1, 0.9, 0.9, 0.6, 0.3, 0.5, 0.1, 0.5, 0.1, 0.2, percussion=0.4, rotor=0.2)
CHURCH_ORGAN = Timbre(
    Layer(Wave(slope=1.8), attack=0.04),
    Layer(Wave((1, 0.7, 0.5, 0.6, 0, 0.35, 0, 0.3)), 0.7, 2.001, attack=0.025, pan=0.4),
    Layer(Wave((1, 0.6, 0.4, 0.4, 0, 0.2)), 0.3, 3.997, attack=0.015, pan=-0.5),
    release=0.12,
    gain=0.75,
)
REED_ORGAN = _free_reeds(Wave(even=0.6, cutoff=2000), 1.001)
ACCORDION = _free_reeds(Wave(slope=0.85, even=0.7, cutoff=3500), 1.006)
BANDONEON = _free_reeds(Wave(slope=0.9, cutoff=3000), 2.001)
HARMONICA = _reed(Wave(slope=0.9, even=0.5, cutoff=4500, formants=((1900, 2),)), vibrato=0.1)

VIOLIN = _bowed(0.05, 4500, (480, 1), (1100, 0.6), (2700, 2.5))
VIOLA = _bowed(0.06, 3300, (370, 1), (1900, 2))
CELLO = _bowed(0.07, 2400, (200, 1), (580, 1), (1500, 1.5))
CONTRABASS = _bowed(0.08, 1200, (110, 1), (420, 1))
_STRINGS = Wave(slope=1.1, cutoff=3400, formants=((450, 0.7), (2400, 0.8)))
STRINGS = section(_STRINGS, 0.09, 0.11)
SLOW_STRINGS = section(_STRINGS, 0.35, 0.2)
TREMOLO_STRINGS = section(_STRINGS, 0.04, 0.09, tremolo=0.6)
SYNTH_STRINGS = section(Wave(cutoff=5000), 0.15, 0.16, detune=0.006)
CHOIR = section(Wave(slope=1.4, cutoff=2800, formants=((750, 4), (1150, 3), (2800, 3))), 0.14, 0.13)
OOHS = section(Wave(slope=1.8, cutoff=1200, formants=((350, 3), (750, 1.5))), 0.07, 0.1)
ORCHESTRA_HIT = Timbre(
    Layer(Wave(slope=0.8, cutoff=3500), attack=0.008, decay=0.2, pan=-0.3),
    Layer(Wave(slope=0.8, cutoff=4500), 0.7, 2.006, attack=0.008, decay=0.15, pan=0.4),
    Layer(KNOCK, 0.35, decay=0.06),
    release=0.12,
)

TRUMPET = _brass(0.02, 1300, 0.9, 1600)
TROMBONE = _brass(0.03, 650, 0.7, 800)
TUBA = _brass(0.04, 280, 0.4, 330)
MUTED_TRUMPET = _brass(0.02, 2500, 1.4, 2600)
HORN = _brass(0.045, 500, 0.3, 520)
BRASS_SECTION = section(Wave(slope=0.6, cutoff=2600, formants=((1200, 1),)), 0.035, 0.05)
SYNTH_BRASS = Timbre(
    Layer(Wave(cutoff=1100), attack=0.015, pan=-0.2),
    Layer(Wave(slope=0.8, cutoff=4000), 0.6, 1.004, 0.07, 0.25, 0.4, touch=0.8, pan=0.3),
    release=0.06,
    gain=0.8,
)

SOPRANO_SAX, ALTO_SAX, TENOR_SAX, BARITONE_SAX = map(_saxophone, (1150, 850, 620, 430))
OBOE = _reed(Wave(slope=0.8, cutoff=3200, formants=((1150, 4), (3000, 2))))
ENGLISH_HORN = _reed(Wave(slope=0.9, cutoff=2300, formants=((800, 3.5), (2200, 1.5))))
BASSOON = _reed(Wave(slope=0.9, cutoff=1200, formants=((470, 3.5), (1150, 1.5))), 0.035, 0.04)
CLARINET = _reed(Wave(slope=0.65, even=0.06, cutoff=2000), 0.03, 0.0)
BAGPIPE = _reed(Wave(slope=0.6, even=0.7, cutoff=4500, formants=((2400, 2),)), 0.015, 0.0)
SHANAI = _reed(Wave(slope=0.6, cutoff=4000, formants=((1500, 3),)), 0.02, 0.2)

PICCOLO = _pipe(Wave((1, 0.15, 0.06)), 0.03, 0.08, 0.09)
FLUTE = _pipe(Wave((1, 0.4, 0.18, 0.06, 0.03, 0.01), cutoff=2800), 0.045, 0.07, 0.1)
RECORDER = _pipe(Wave((1, 0.05, 0.2, 0.02, 0.04)), 0.02, 0.06, 0.0)
PAN_FLUTE = _pipe(Wave((1, 0.02, 0.3, 0.01, 0.08)), 0.035, 0.35, 0.08)
BOTTLE = _pipe(Wave((1, 0.02, 0.05)), 0.07, 0.25, 0.0)
SHAKUHACHI = _pipe(Wave((1, 0.25, 0.3, 0.08, 0.05)), 0.08, 0.3, 0.2)
WHISTLE = _pipe(Wave((1, 0.01)), 0.03, 0.02, 0.22)
OCARINA = _pipe(Wave((1, 0.04, 0.03)), 0.025, 0.03, 0.05)
