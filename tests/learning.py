"""Stand-ins for learned models, quick and easy to see through."""

from random import Random

from perform.derive.requests import Improvisation
from perform.models.taste.constraints import NAMES
from perform.models.taste.taste import Taste
from perform.music.notes import FigureNote

STEPWISE = Taste(tuple({"LEAP": 120.0, "NONSTEP": 110.0}.get(name, 100.0) for name in NAMES))


class Copyist:
    """A runner that improvises a note a beat from the seed, and doubles a melody three times."""

    def __init__(self):
        self.asked = []

    def prepare(self, styles, harmonizes):
        """It has nothing to load."""

    def fill(self, request):
        self.asked.append(request)
        if isinstance(request, Improvisation):
            luck, beats = (
                Random(repr((request.seed, request.so_far))),
                range(int(request.beats)),
            )
            return (
                tuple(FigureNote(beat, 1, luck.choice([60, 62, 65, 67]), 80) for beat in beats),
            )
        return tuple(
            tuple(note._replace(pitch=note.pitch - below) for note in request.melody)
            for below in (4, 8, 24)
        )
