"""Writes derived music in the format that a file's extension names."""

import shutil
from collections.abc import Iterable
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import BinaryIO, Literal, TypeAlias, cast

from perform.errors import PerformError
from perform.files.atomic import replacing
from perform.files.jsonl import write_jsonl
from perform.files.midi_file import write_midi
from perform.files.paths import user_path
from perform.midi.sequencer import in_seconds
from perform.music.score import Heading, Passage

Destination: TypeAlias = Path | str | BinaryIO
"""A file, by its extension; or an open binary stream, which gets JSON lines."""

FORMATS = (".mid", ".midi", ".jsonl", ".wav", ".png", ".svg")


def checked_format(out: Path) -> str:
    if out.suffix.lower() not in FORMATS:
        raise PerformError(
            f"cannot write {out}: end its name with .mid, .wav, .png, .svg or .jsonl"
        )
    return out.suffix.lower()


def write(
    out: Destination,
    heading: Heading,
    passages: Iterable[Passage],
    inputs: Iterable[Path] = (),
    soundfont: Path | None = None,
    colour: Literal["voice", "rule"] = "voice",
) -> None:
    """Write all of the passages, or, if making them fails, nothing."""
    if not isinstance(out, Path | str):
        with SpooledTemporaryFile(max_size=50_000_000) as draft:
            write_jsonl(cast(BinaryIO, draft), heading, passages)
            draft.seek(0)
            shutil.copyfileobj(draft, out)
        return
    path = user_path(out)
    kind = checked_format(path)
    with replacing(path, inputs) as file:
        if kind == ".wav":
            from perform.files.wav import write_wav  # numpy is slow to import

            write_wav(file, *in_seconds(heading, passages), soundfont)
        elif kind in (".png", ".svg"):
            from perform.files.pictures.piece import write_picture

            write_picture(file, kind, heading, passages, colour)
        else:
            (write_jsonl if kind == ".jsonl" else write_midi)(file, heading, passages)
