"""Model files that are JSON, with a kind and a format version."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from perform.errors import PerformError
from perform.files.atomic import replacing, write_keeping_old

_BRACKETS_A_MEGABYTE = 40_000  # a list takes many times more room in memory than in a file
_VALUES_A_LIST = 5  # as in a note; any more count like lists


class DocumentFormat(NamedTuple):
    """A kind of JSON file, marked ``perform-NOUN``, with its version and its greatest size."""

    noun: str
    version: int
    megabytes: int
    indent: int | None = None

    def write(
        self,
        path: Path,
        fields: Mapping[str, object],
        inputs: Iterable[Path],
        in_place: bool = False,
    ) -> list[str]:
        """Write the fields under this kind and version.

        Return the line to tell, if an old file had to move. `in_place` is for adding to it.
        """
        document = {"kind": f"perform-{self.noun}", "version": self.version, **fields}
        separators = None if self.indent else (",", ":")
        text = json.dumps(document, indent=self.indent, separators=separators, allow_nan=False)
        if self._is_too_much(data := f"{text}\n".encode()):
            raise PerformError(f"cannot write {path}: {self._limit()}")
        if not in_place:
            return write_keeping_old(path, data, inputs)
        with replacing(path, inputs) as file:
            file.write(data)
        return []

    def read(self, path: Path) -> dict[str, Any]:
        """Return a file's fields, if its kind and version are right. Whoever uses one checks it."""
        match document := self._parsed(path):
            case {"kind": kind, "version": found} if kind == f"perform-{self.noun}":
                if found != self.version:
                    raise PerformError(
                        f"{path}: its format is version {found!r:.20}, and this Perform reads "
                        f"version {self.version}: update Perform"
                    )
                return dict(document)
        raise PerformError(f"{path}: this is not a {self.noun} file")

    def _parsed(self, path: Path) -> Any:
        try:
            if path.stat().st_size <= self.megabytes * 10**6 and path.is_file():
                data = path.read_bytes()
                if not self._is_too_much(data):
                    return json.loads(data)
        except OSError as error:
            raise PerformError(f"{path}: cannot read it: {error.strerror}") from None
        except (ValueError, RecursionError):
            raise PerformError(
                f"{path}: this is not a {self.noun} file, or it is damaged"
            ) from None
        raise PerformError(f"{path}: {self._limit()}")

    def _is_too_much(self, data: bytes) -> bool:
        brackets = data.count(b"[") + 3 * data.count(b"{")
        strings = data.count(b'"') // 2
        loose_values = data.count(b",") - _VALUES_A_LIST * data.count(b"[")
        most = max(brackets, strings, loose_values)
        return max(len(data) / 10**6, most / _BRACKETS_A_MEGABYTE) > self.megabytes

    def _limit(self) -> str:
        lists = self.megabytes * _BRACKETS_A_MEGABYTE
        return f"a {self.noun} is a file of at most {self.megabytes} MB and {lists:,} items"


def checked_number(
    value: Any, name: str, least: float, most: float, types: tuple[type, ...] = (int, float)
) -> Any:
    """Return a field if it is a number in range. The caller adds the place to its `ValueError`."""
    if type(value) not in types or not least <= value <= most:
        raise ValueError(f"{name} is from {least:g} to {most:g}, not {value!r:.40}")
    return value
