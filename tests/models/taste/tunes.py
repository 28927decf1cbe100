"""Tunes to learn from, and the published cases."""

import json
from pathlib import Path

from perform.models.taste.candidates import ExampleTune
from perform.models.taste.constraints import NAMES
from perform.models.taste.taste import Taste
from perform.music.key import C_MAJOR
from perform.music.notes import PlayedNote

CASES = json.loads(Path(__file__).with_name("constraints.json").read_text())
STEPWISE, LEAPING = (1,), (2, 4, 5, 7)  # in scale steps

_SCALE = [pitch for pitch in range(55, 80) if pitch % 12 in C_MAJOR.scale]


def tune(pitches, title="tune"):
    notes = (PlayedNote(start, 1, pitch, 80, 1) for start, pitch in enumerate(pitches))
    return ExampleTune(title, C_MAJOR, tuple(notes))


def walk(chance, moves, notes=12):
    places = [7]
    while len(places) < notes:
        place = places[-1] + chance.choice(moves) * chance.choice((1, -1))
        if 0 <= place < len(_SCALE):
            places.append(place)
    return [_SCALE[place] for place in places]


def ranking(**values):
    """Write NON_SCALE for NON-SCALE. The rest are at 100."""
    return Taste(tuple(float(values.get(name.replace("-", "_"), 100)) for name in NAMES))


def minded(taste):
    return [{NAMES[index] for index in tier} for tier in taste.tiers[:-1]]
