"""The timbre of each General MIDI program: a family of eight to a paragraph."""

from perform.sound.timbre import Timbre
from perform.sound.timbres import electronic, plucked, struck, sustained

# fmt: off
PROGRAMS: tuple[Timbre, ...] = (
    struck.PIANO, struck.BRIGHT_PIANO, struck.BRIGHT_PIANO, struck.HONKY_TONK,
    struck.ELECTRIC_PIANO, struck.FM_PIANO, struck.HARPSICHORD, struck.CLAVINET,

    struck.CELESTA, struck.GLOCKENSPIEL, struck.MUSIC_BOX, struck.VIBRAPHONE,
    struck.MARIMBA, struck.XYLOPHONE, struck.TUBULAR_BELLS, plucked.DULCIMER,

    sustained.DRAWBAR_ORGAN, sustained.PERCUSSIVE_ORGAN, sustained.ROCK_ORGAN,
    sustained.CHURCH_ORGAN, sustained.REED_ORGAN, sustained.ACCORDION, sustained.HARMONICA,
    sustained.BANDONEON,

    plucked.NYLON_GUITAR, plucked.STEEL_GUITAR, plucked.JAZZ_GUITAR, plucked.CLEAN_GUITAR,
    plucked.MUTED_GUITAR, plucked.OVERDRIVEN_GUITAR, plucked.DISTORTED_GUITAR,
    plucked.GUITAR_HARMONICS,

    plucked.UPRIGHT_BASS, plucked.FINGERED_BASS, plucked.PICKED_BASS, plucked.FRETLESS_BASS,
    plucked.SLAP_BASS, plucked.SLAP_BASS, plucked.SAW_BASS, plucked.SQUARE_BASS,

    sustained.VIOLIN, sustained.VIOLA, sustained.CELLO, sustained.CONTRABASS,
    sustained.TREMOLO_STRINGS, plucked.PIZZICATO, plucked.HARP, struck.TIMPANI,

    sustained.STRINGS, sustained.SLOW_STRINGS, sustained.SYNTH_STRINGS, sustained.SYNTH_STRINGS,
    sustained.CHOIR, sustained.OOHS, electronic.CHOIR_PAD, sustained.ORCHESTRA_HIT,

    sustained.TRUMPET, sustained.TROMBONE, sustained.TUBA, sustained.MUTED_TRUMPET,
    sustained.HORN, sustained.BRASS_SECTION, sustained.SYNTH_BRASS, sustained.SYNTH_BRASS,

    sustained.SOPRANO_SAX, sustained.ALTO_SAX, sustained.TENOR_SAX, sustained.BARITONE_SAX,
    sustained.OBOE, sustained.ENGLISH_HORN, sustained.BASSOON, sustained.CLARINET,

    sustained.PICCOLO, sustained.FLUTE, sustained.RECORDER, sustained.PAN_FLUTE,
    sustained.BOTTLE, sustained.SHAKUHACHI, sustained.WHISTLE, sustained.OCARINA,

    electronic.SQUARE_LEAD, electronic.SAW_LEAD, electronic.CALLIOPE, electronic.CHIFF_LEAD,
    electronic.CHARANG, electronic.VOICE_LEAD, electronic.FIFTHS_LEAD, electronic.BASS_LEAD,

    electronic.NEW_AGE_PAD, electronic.WARM_PAD, electronic.POLYSYNTH, electronic.CHOIR_PAD,
    electronic.BOWED_PAD, electronic.METALLIC_PAD, electronic.HALO_PAD, electronic.SWEEP_PAD,

    electronic.RAIN, electronic.SOUNDTRACK, struck.CRYSTAL, electronic.ATMOSPHERE,
    electronic.BRIGHTNESS, electronic.GOBLINS, electronic.ECHOES, electronic.SCI_FI,

    plucked.SITAR, plucked.BANJO, plucked.SHAMISEN, plucked.KOTO,
    struck.KALIMBA, sustained.BAGPIPE, sustained.VIOLIN, sustained.SHANAI,

    struck.TINKLE_BELL, struck.AGOGO, struck.STEEL_DRUM, struck.WOODBLOCK,
    struck.TAIKO, struck.TAIKO, struck.SYNTH_DRUM, electronic.REVERSE_CYMBAL,

    electronic.FRET_NOISE, electronic.BREATH_NOISE, electronic.SEASHORE, electronic.BIRD,
    electronic.TELEPHONE, electronic.HELICOPTER, electronic.APPLAUSE, electronic.GUNSHOT,
)
# fmt: on
