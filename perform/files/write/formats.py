"""Writes derived music in the format that a file's extension names."""

import shutil
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import TYPE_CHECKING, BinaryIO, Literal, TypeAlias, cast, get_args

from perform.errors import PerformError
from perform.files.atomic import replacing
from perform.files.paths import output_path, user_path
from perform.files.write.jsonl import write_jsonl
from perform.files.write.midi import write_midi
from perform.midi.sequencer import in_seconds
from perform.music.notes import Heading, Passage

if TYPE_CHECKING:
    from perform.files.pictures.plants import Plant

Destination: TypeAlias = Path | str | BinaryIO
"""A file, by its extension; or an open binary stream, which gets JSON lines."""

Colour: TypeAlias = Literal["voice", "rule"]
PlantSource: TypeAlias = Callable[[], Sequence["Plant"]]
"""Gives a piece's plants. It is called only for a picture."""

FORMATS = (".mid", ".musicxml", ".mxl", ".wav", ".png", ".svg", ".jsonl")
_OTHER_SPELLINGS = {".midi": ".mid", ".xml": ".musicxml"}


def checked_format(out: Path) -> str:
    suffix = out.suffix.lower()
    return _OTHER_SPELLINGS.get(suffix) or output_path(out, *FORMATS).suffix.lower()


def write(
    out: Destination,
    heading: Heading,
    passages: Iterable[Passage],
    inputs: Iterable[Path] = (),
    soundfont: Path | None = None,
    colour: Colour = "voice",
    garden: PlantSource = list,
    keep_old: Callable[[str], object] | None = None,
) -> list[str]:
    """Write all of the passages, or, if making them fails, nothing.

    Return remarks on what the format could not hold. The slow libraries are imported as needed.
    """
    if colour not in get_args(Colour):
        raise PerformError(f"a picture is coloured by voice or by rule, not by {colour}")
    if not isinstance(out, Path | str):
        with SpooledTemporaryFile(max_size=50_000_000) as draft:
            write_jsonl(cast(BinaryIO, draft), heading, passages)
            draft.seek(0)
            shutil.copyfileobj(draft, out)
        return []
    path = user_path(out)
    kind = checked_format(path)
    with replacing(path, inputs, keep_old) as file:
        if kind in (".musicxml", ".mxl"):
            from perform.files.notation.musicxml import write_musicxml, write_mxl

            return (write_mxl if kind == ".mxl" else write_musicxml)(file, heading, passages)
        if kind in (".png", ".svg"):
            from perform.files.pictures.piece import write_picture

            write_picture(file, kind, heading, passages, colour == "rule", garden)
        elif kind == ".wav":
            from perform.files.write.wav import write_wav

            write_wav(file, *in_seconds(heading, passages), soundfont)
        else:
            (write_jsonl if kind == ".jsonl" else write_midi)(file, heading, passages)
    return []
