"""The table of formats that music can be written in.

The writer, the command line's help and completion, and the export dialog all read it. The command
line imports it at start-up, so it names each writer and imports none.
"""

from pathlib import Path
from sys import maxsize
from typing import NamedTuple

from perform.files.paths import wrong_extension


class Limits(NamedTuple):
    """The most that a format holds. `what` begins the error: "a score holds up to …".

    `render` forecasts by these, to refuse a long piece early. The writer makes the exact check.
    """

    what: str = "a render"
    notes: int = maxsize
    bars: int = maxsize
    seconds: int = maxsize


class ExportFormat(NamedTuple):
    """One format. Its first extension is the one that users are told, and any others work too.

    `writer` names a function of a binary file, a `Heading` and the passages, which may return
    remarks on what the format could not hold. It also gets, by keyword, the `options` that it asks
    for: any of ``extension``, ``soundfont``, ``colour`` and ``plants``.
    """

    extensions: tuple[str, ...]
    description: str
    writer: str
    limits: Limits = Limits()
    options: tuple[str, ...] = ()


SCORE_LIMITS = Limits("a score", notes=200_000, bars=10_000)
PICTURE_LIMITS = Limits("a picture", notes=1_000_000, bars=20_000)
# A WAV file counts its bytes in 32 bits, and the last notes need room to ring out.
WAV_LIMITS = Limits("a WAV file", seconds=22_361)

_PICTURE = "pictures.piece:write_picture", PICTURE_LIMITS, ("extension", "colour", "plants")

# Each writer is MODULE:FUNCTION, with the module's name counted from perform.files.
FORMATS = (
    ExportFormat((".mid", ".midi"), "a Standard MIDI File", "write.midi:write_midi"),
    ExportFormat(
        (".musicxml", ".xml"), "a score", "notation.musicxml:write_musicxml", SCORE_LIMITS
    ),
    ExportFormat((".mxl",), "a compressed score", "notation.musicxml:write_mxl", SCORE_LIMITS),
    ExportFormat((".wav",), "sound", "write.wav:write_sound", WAV_LIMITS, ("soundfont",)),
    ExportFormat((".png",), "a piano roll", *_PICTURE),
    ExportFormat((".svg",), "a piano roll that scales", *_PICTURE),
    ExportFormat((".jsonl",), "a line of JSON for each note", "write.jsonl:write_jsonl"),
)


def usual_extensions() -> dict[str, str]:
    """Return each format's description, by the extension that users are told."""
    return {each.extensions[0]: each.description for each in FORMATS}


def checked_format(out: str | Path) -> ExportFormat:
    """Return the format that a file's extension names, or raise an error that lists them all."""
    for each in FORMATS:
        if Path(out).suffix.lower() in each.extensions:
            return each
    raise wrong_extension(out, usual_extensions())
