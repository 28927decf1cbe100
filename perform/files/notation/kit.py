"""Drums on a five-line staff: each has a line and a head; hands and feet have a layer each."""

from itertools import pairwise

from perform.files.notation.content import WrittenNote
from perform.files.notation.rounding import Pulses
from perform.music.general_midi import DRUMS

_BY_HEAD = {
    "normal": """acoustic-bass-drum=E4 kick=F4 low-floor-tom=G4 high-floor-tom=A4 low-tom=B4
        snare=C5 low-mid-tom=D5 high-mid-tom=E5 high-tom=F5""",
    "x": """pedal-hat=D4 side-stick=C5 clap=D5 ride-2=E5 ride=F5 hat=G5 crash=A5 crash-2=B5
        splash=C6""",
    "circle-x": "open-hat=G5 china=B5",
    "diamond": "electric-snare=C5 ride-bell=F5 tambourine=B4",
    "triangle": "cowbell=E5 claves=B4 low-woodblock=C5 high-woodblock=D5 triangle=A5",
    "inverted triangle": """low-conga=G4 high-conga=A4 mute-conga=B4 low-bongo=C5 high-bongo=D5
        low-timbale=E5 high-timbale=F5""",
}
_PLACES = {
    DRUMS[name]: (place, head)
    for head, table in _BY_HEAD.items()
    for name, place in (entry.split("=") for entry in table.split())
}
_SPARE = ("D4", "E4", "F4", "G4", "A4", "B4", "C5", "D5", "E5", "F5", "G5", "A5", "B5")
_FEET = {DRUMS["acoustic-bass-drum"], DRUMS["kick"], DRUMS["pedal-hat"]}


def place_and_head(drum: int) -> tuple[str, str]:
    """Return a drum's line or space on the staff, and the shape of its note head."""
    return _PLACES.get(drum, (_SPARE[drum % len(_SPARE)], "slash"))


def hands_and_feet(strokes: list[WrittenNote]) -> list[list[WrittenNote]]:
    """Split drum strokes into a layer for the hands and one for the feet, if each has any."""
    hands = [each for each in strokes if each.pitch not in _FEET]
    feet = [each for each in strokes if each.pitch in _FEET]
    return [layer for layer in (hands, feet) if layer]


def filled(strokes: list[WrittenNote], pulses: Pulses) -> list[WrittenNote]:
    """Lengthen each stroke to the next one, or to the end of its pulse, as a drum has no length."""
    onsets = sorted({each.start for each in strokes})
    following = dict(pairwise(onsets))
    ends = {
        onset: min(end, following.get(onset, end))
        for onset in onsets
        for end in [pulses.around(onset)[1]]
    }
    return [each._replace(end=ends[each.start], is_staccato=False) for each in strokes]
