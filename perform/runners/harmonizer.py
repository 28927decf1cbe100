"""Loads the harmonizer, training it if need be. Import this late: it is slow to load."""

from perform.files.learned import harmony as harmony_cache
from perform.files.read.music import read
from perform.models.harmony.chorale import Chorale
from perform.models.harmony.harmonizer import Harmonizer
from perform.models.harmony.training import train
from perform.progress import Progress

CHORALES = "corpus:bach/bwv253..438"


def default_harmonizer(progress: Progress | None = None) -> Harmonizer:
    """Return the model of Bach's chorales.

    The first call trains it, and later ones find it cached.
    """
    experts = harmony_cache.fetch()
    if experts is None:
        works = read(CHORALES, progress=progress).works
        experts = train([Chorale.of(work) for work in works], progress)
        harmony_cache.keep(experts)
    return Harmonizer(experts)
