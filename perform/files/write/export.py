"""Writes music in the format that a file's extension names."""

import shutil
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from pkgutil import resolve_name
from tempfile import SpooledTemporaryFile
from typing import TYPE_CHECKING, BinaryIO, Literal, TypeAlias, cast, get_args

from perform.errors import PerformError
from perform.files.atomic import replacing
from perform.files.paths import user_path
from perform.files.write.formats import checked_format
from perform.files.write.jsonl import write_jsonl
from perform.music.notes import Heading, Passage

if TYPE_CHECKING:
    from perform.files.pictures.plants import Plant

Destination: TypeAlias = Path | str | BinaryIO
"""A file, by its extension; or an open binary stream, which gets JSON lines."""

Colour: TypeAlias = Literal["voice", "rule"]
PlantSource: TypeAlias = Callable[[], Sequence["Plant"]]
"""Gives a piece's plants. It is called only for a picture."""


def write(
    out: Destination,
    heading: Heading,
    passages: Iterable[Passage],
    inputs: Iterable[Path] = (),
    soundfont: Path | None = None,
    colour: Colour = "voice",
    plants: PlantSource = list,
    keep_old: Callable[[str], object] | None = None,
) -> list[str]:
    """Write all of the passages, or, if making them fails, nothing.

    Return remarks on what the format could not hold. `inputs` and `keep_old` are for `replacing`.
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
    row = checked_format(path)
    writer = resolve_name(f"perform.files.{row.writer}")
    given = {"extension": path.suffix, "soundfont": soundfont, "colour": colour, "plants": plants}
    with replacing(path, inputs, keep_old) as file:
        return writer(file, heading, passages, **{name: given[name] for name in row.options}) or []
