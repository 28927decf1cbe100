"""The numbers of the MIDI standard, and the names of General MIDI's instruments and drums."""

import re
from collections.abc import Sequence

NOTE_OFF, NOTE_ON, KEY_PRESSURE, CONTROLLER, PROGRAM, PRESSURE, BEND = range(0x80, 0xF0, 0x10)
"""The status bytes of channel messages, without their channel."""

RELEASE_VELOCITY = 64
"""What a keyboard sends if it does not sense how fast a key comes up."""

BANK_SELECT = (0, 32)
"""The two controllers that choose a bank, which takes effect at the next program change."""

MODULATION, VOLUME, PAN, EXPRESSION, PEDAL, BRIGHTNESS = 1, 7, 10, 11, 64, 74
DATA_ENTRY, NRPN_FINE, NRPN, RPN_FINE, RPN = 6, 98, 99, 100, 101
ALL_SOUND_OFF, RESET_CONTROLLERS, ALL_NOTES_OFF = 120, 121, 123

PEDALS = (PEDAL, 66, 67)
"""The controllers of the sustain, sostenuto and soft pedals."""

DRUM_CHANNEL = 10

_FAMILIES = """
acoustic-grand-piano bright-acoustic-piano electric-grand-piano honky-tonk-piano
electric-piano-1 electric-piano-2 harpsichord clavinet
celesta glockenspiel music-box vibraphone marimba xylophone tubular-bells dulcimer
drawbar-organ percussive-organ rock-organ church-organ reed-organ accordion harmonica
tango-accordion
acoustic-guitar-nylon acoustic-guitar-steel electric-guitar-jazz electric-guitar-clean
electric-guitar-muted overdriven-guitar distortion-guitar guitar-harmonics
acoustic-bass electric-bass-finger electric-bass-pick fretless-bass slap-bass-1 slap-bass-2
synth-bass-1 synth-bass-2
violin viola cello contrabass tremolo-strings pizzicato-strings orchestral-harp timpani
string-ensemble-1 string-ensemble-2 synth-strings-1 synth-strings-2 choir-aahs voice-oohs
synth-voice orchestra-hit
trumpet trombone tuba muted-trumpet french-horn brass-section synth-brass-1 synth-brass-2
soprano-sax alto-sax tenor-sax baritone-sax oboe english-horn bassoon clarinet
piccolo flute recorder pan-flute blown-bottle shakuhachi whistle ocarina
lead-1-square lead-2-sawtooth lead-3-calliope lead-4-chiff lead-5-charang lead-6-voice
lead-7-fifths lead-8-bass-lead
pad-1-new-age pad-2-warm pad-3-polysynth pad-4-choir pad-5-bowed pad-6-metallic pad-7-halo
pad-8-sweep
fx-1-rain fx-2-soundtrack fx-3-crystal fx-4-atmosphere fx-5-brightness fx-6-goblins fx-7-echoes
fx-8-sci-fi
sitar banjo shamisen koto kalimba bagpipe fiddle shanai
tinkle-bell agogo steel-drums woodblock taiko-drum melodic-tom synth-drum reverse-cymbal
guitar-fret-noise breath-noise seashore bird-tweet telephone-ring helicopter applause gunshot
"""
INSTRUMENTS = tuple(_FAMILIES.split())
"""By program number, from 0."""

_SHORT_INSTRUMENTS = """
piano=0 grand-piano=0 acoustic-grand=0 bright-piano=1 electric-grand=2 honky-tonk=3
electric-piano=4 epiano=4 rhodes=4 clav=7 clavi=7 celeste=8 vibes=11 bells=14 chimes=14
organ=19 hammond=16 harmonium=20 bandoneon=23 guitar=24 acoustic-guitar=24 nylon-guitar=24
steel-guitar=25 jazz-guitar=26 electric-guitar=27 clean-guitar=27 muted-guitar=28 bass=32
upright-bass=32 electric-bass=33 finger-bass=33 pick-bass=34 fretless=35 slap-bass=36
synth-bass=38 violoncello=42 double-bass=43 pizzicato=45 harp=46 strings=48 string-ensemble=48
synth-strings=50 choir=52 voice=53 synth-choir=54 horn=60 brass=61 synth-brass=62 sax=65
saxophone=65 cor-anglais=69 lead=80 synth-lead=80 square=80 square-lead=80 saw=81 sawtooth=81
saw-lead=81 calliope=82 pad=89 new-age=88 warm-pad=89 synth-pad=89 polysynth=90 halo=94 sweep=95
crystal=98 atmosphere=99 steel-drum=114 taiko=116
"""

_DRUM_KIT = """
acoustic-bass-drum kick side-stick snare clap electric-snare low-floor-tom hat high-floor-tom
pedal-hat low-tom open-hat low-mid-tom high-mid-tom crash high-tom ride china ride-bell
tambourine splash cowbell crash-2 vibraslap ride-2 high-bongo low-bongo mute-conga high-conga
low-conga high-timbale low-timbale high-agogo low-agogo cabasa maracas short-whistle
long-whistle short-guiro long-guiro claves high-woodblock low-woodblock mute-cuica open-cuica
mute-triangle triangle
"""
_OTHER_DRUM_NAMES = """
bass-drum=36 rim=37 rimshot=37 acoustic-snare=38 hand-clap=39 closed-hat=42 hihat=42 hi-hat=42
closed-hi-hat=42 pedal-hi-hat=44 open-hi-hat=46 floor-tom=43 tom=47 mid-tom=47 crash-cymbal=49
ride-cymbal=51 bongo=60 conga=63 shaker=70 clave=75 woodblock=76 open-triangle=81
"""


def _numbered(table: str) -> dict[str, int]:
    return {name: int(number) for name, number in re.findall(r"(\S+)=(\d+)", table)}


PROGRAMS = {name: program for program, name in enumerate(INSTRUMENTS)} | _numbered(
    _SHORT_INSTRUMENTS
)
DRUMS = {name: note for note, name in enumerate(_DRUM_KIT.split(), 35)} | _numbered(
    _OTHER_DRUM_NAMES
)


def _letters(name: str) -> str:
    return re.sub(r"[^a-z0-9]", "", name.lower())


def find_program(name: str) -> int | None:
    """Return the program of an instrument, however its name is spaced or capitalised."""
    wanted = _letters(name)
    return next((program for known, program in PROGRAMS.items() if _letters(known) == wanted), None)


def is_drums(message: Sequence[int]) -> bool:
    """Tell whether a channel message is on the drums' channel."""
    return message[0] & 0x0F == DRUM_CHANNEL - 1


def is_note_on(message: Sequence[int]) -> bool:
    """Tell whether a MIDI message strikes a note. With a velocity of 0, it releases one."""
    return message[0] & 0xF0 == NOTE_ON and message[2] > 0
