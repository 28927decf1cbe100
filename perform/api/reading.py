"""Reads music."""

from collections.abc import Iterable
from pathlib import Path
from typing import TypeAlias

from perform.api.arguments import one_or_several
from perform.files.music_reader import Reading, read_music
from perform.models.transcription.hearing import Hearing
from perform.progress import Progress

Music: TypeAlias = str | Path | Iterable[str | Path]
"""Files (MIDI, MusicXML, ABC, kern, audio), folders and ``corpus:NAME``: one, or several."""


def read(
    music: Music,
    *,
    part: str | None = None,
    progress: Progress | None = None,
    hearing: Hearing | None = None,
) -> Reading:
    """Read each work at sounding pitch, with ties merged and repeats not expanded.

    Audio is heard as one melody, in the way that `hearing` says. A key in it is every work's key.
    """
    return read_music(one_or_several(music), part, progress, hearing)
