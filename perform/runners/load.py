"""Loads and saves the models that runners and public functions share."""

from collections.abc import Iterable
from pathlib import Path

from perform.errors import PerformError
from perform.files.learned import harmony as harmony_cache
from perform.files.learned.style import add_phrases, read_phrases
from perform.files.learned.style_melodies import read_style_or_phrases
from perform.files.paths import output_path, user_path
from perform.files.read.music import read
from perform.models.continuator.continuator import Continuator, Manner
from perform.models.harmony.choir import Chorale
from perform.models.harmony.harmonizer import Harmonizer
from perform.models.harmony.training import train
from perform.models.style.phrases import melodies_of_phrases
from perform.models.style.style import Style
from perform.progress import Progress

CHORALES = "corpus:bach/bwv253..438"


def read_style(path: str | Path, progress: Progress | None = None) -> Style:
    """Open a ``.style``. If only the continuator wrote it, a model is learned from its phrases."""
    found = read_style_or_phrases(user_path(path), progress)
    if isinstance(found, Style):
        return found
    if not (melodies := melodies_of_phrases(found)):
        raise PerformError(f"{path}: this style has no pitched notes, so it knows no melody")
    return Style.of(melodies, progress)


def default_harmonizer(progress: Progress | None = None) -> Harmonizer:
    """The model of Bach's chorales. The first call trains it, and later ones find it cached."""
    experts = harmony_cache.fetch()
    if experts is None:
        works = read(CHORALES, progress=progress).works
        experts = train([Chorale.of(work) for work in works], progress)
        harmony_cache.keep(experts)
    return Harmonizer(experts)


def save_style(continuator: Continuator, out: str | Path, inputs: Iterable[Path] = ()) -> None:
    """Add all that a continuator knows to a ``.style`` file, which may be a new one."""
    add_phrases(output_path(out, ".style"), continuator.phrases, inputs)


def load_style(style: str | Path | None = None, manner: Manner | None = None) -> Continuator:
    """A continuator that has `style` as its long-term memory, or else knows nothing yet."""
    continuator = Continuator(manner)
    if style is not None:
        continuator.learn(*read_phrases(user_path(style)), lasting=True)
    return continuator
