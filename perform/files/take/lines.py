"""A take as lines of JSON: a header, then one row for each thing that happened.

Rows are only ever appended, so a crash costs at most the last line. This needs none of the engine,
so a client can use it. `format.py` has what the rows hold.
"""

import json
import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from fractions import Fraction
from itertools import islice
from pathlib import Path
from typing import Any, TypeAlias

from perform.errors import PerformError

TakeRow: TypeAlias = list[Any]

KIND, VERSION = "perform take", 1
LARGEST_TAKE = 200_000_000
_LONGEST_HEADER = 4096
_ROW_START = re.compile(rb'\["[a-z]+"[,\]]')
_MOST_ROW_STARTS = 100


def header(name: str) -> dict[str, object]:
    """Return the first line's fields for a take that starts now under this file name."""
    started = datetime.now().astimezone().isoformat(timespec="seconds")
    return {"kind": KIND, "version": VERSION, "started": started, "name": name}


def as_lines(rows: Iterable[object]) -> bytes:
    """Return rows as compact JSON, one to a line."""
    return "".join(json.dumps(row, separators=(",", ":")) + "\n" for row in rows).encode()


def beat_text(beat: float) -> str:
    """Return a beat that was measured rather than derived, as a fraction for a row."""
    return str(Fraction(round(beat * 10_080), 10_080))


def read_header(path: Path) -> dict[str, Any]:
    """Return the header's fields, or none if there is no reading them."""
    try:
        with path.open("rb") as file:
            first = decoded(file.readline(_LONGEST_HEADER))
    except OSError:
        return {}
    return first if isinstance(first, dict) else {}


def read_lines(path: Path) -> list[bytes]:
    """Return all the lines of a take, whose header has been checked unless it is damaged."""
    try:
        if path.stat().st_size > LARGEST_TAKE:
            raise PerformError(f"{path}: a take has at most {LARGEST_TAKE // 10**6} MB")
        lines = path.read_bytes().splitlines()
    except OSError as error:
        raise PerformError(f"{path}: cannot read it: {error.strerror}") from None
    first = decoded(lines[0]) if lines else None
    if first is None and any(isinstance(decoded(line), list) for line in lines[1:3]):
        return lines
    if not isinstance(first, dict) or first.get("kind") != KIND:
        raise PerformError(f"{path}:1: this is not a take")
    if first.get("version") != VERSION:
        raise PerformError(f"{path}:1: this take is of a later format: update Perform to open it")
    return lines


def read_rows(path: Path) -> Iterator[tuple[int, TakeRow]]:
    """Return the rows of a take's file, each with its line number."""
    return rows_of(read_lines(path))


def rows_of(lines: list[bytes]) -> Iterator[tuple[int, TakeRow]]:
    """Yield the rows, each with its line number. A damaged line gives an empty row."""
    for number, line in enumerate(lines, 1):
        if isinstance(row := decoded(line), list):
            yield number, row
        elif line.strip() and not (number == 1 and isinstance(row, dict)):
            whole = _row_after_damage(line)
            if whole or number < len(lines):  # a crash may have cut the last one short
                yield number, []
            if whole:
                yield number, whole


def _row_after_damage(line: bytes) -> TakeRow | None:
    """The whole row that follows a row that was cut short, if there is one."""
    for start in islice(_ROW_START.finditer(line, 1), _MOST_ROW_STARTS):
        if isinstance(row := decoded(line[start.start() :]), list):
            return row
    return None


def decoded(line: bytes) -> object:
    """Return the JSON value in a line, or `None` if it is damaged."""
    try:
        return json.loads(line)
    except (ValueError, RecursionError):
        return None
