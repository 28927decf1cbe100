"""The melodies of what was read, for the models that learn from them."""

from perform.errors import PerformError
from perform.files.read.music import MusicRead
from perform.models.analysis.melody import Melody
from perform.music.general_midi import DRUM_CHANNEL
from perform.wording import check_size

MOST_NOTES = 1_000_000


def melodies_of(reading: MusicRead, first: int | None = None) -> tuple[list[Melody], list[str]]:
    """Return the melodies of the `first` works, and warnings of all that was passed over."""
    melodies, silent = [], []
    for work in reading.works[:first]:
        if (melody := Melody.of(work)) and work.parts[0].channel != DRUM_CHANNEL:
            melodies.append(melody)
        else:
            silent.append(f"{work.title} has no melody: it has only drums, or no notes")
    if not melodies:
        raise PerformError(silent[0])
    check_size("the melodies", sum(map(len, melodies)), MOST_NOTES, "notes in all")
    return melodies, [*reading.warnings, *silent]
