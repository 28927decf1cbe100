"""``--record``: a client writes the file from the take, so even a dead conductor loses nothing."""

from collections.abc import Sequence
from pathlib import Path

from perform.api.piece import load, pieces_of
from perform.api.takes import join_takes
from perform.api.writing import checked_format
from perform.errors import PerformError
from perform.files.atomic import try_writing
from perform.live.messages import Plan


def check_record(plan: Plan, record: Path) -> None:
    """Refuse, before a performance, a file that could not be written after it."""
    checked_format(record)
    pieces = (load(path) for name in plan.pieces for path in pieces_of(name))
    try_writing(record, [file for piece in pieces for file in piece.files])


def write_record(takes: Sequence[Path], record: Path) -> None:
    heard = join_takes(takes)
    try:
        heard.write(record)
    except PerformError as error:
        raise PerformError(f"{error}; perform render {takes[-1]} -o FILE still can") from None
