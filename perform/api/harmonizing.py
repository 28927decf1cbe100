"""Harmonizes melodies in four parts."""

from perform.files import harmony_cache
from perform.files.music_reader import read_music
from perform.models.harmony.choir import Chorale
from perform.models.harmony.harmonizer import Harmonizer
from perform.progress import Progress

CHORALES = "corpus:bach/bwv253..438"


def default_harmonizer(progress: Progress | None = None) -> Harmonizer:
    """The model of Bach's chorales. The first call trains it, and later ones find it cached."""
    experts = harmony_cache.fetch()
    if experts is None:
        from perform.models.harmony.training import train

        works = read_music([CHORALES], progress=progress).works
        experts = train([Chorale.of(work) for work in works], progress)
        harmony_cache.keep(experts)
    return Harmonizer(experts)
