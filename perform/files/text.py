"""Reads the text files that users write: grammars and patches."""

from pathlib import Path

from perform.errors import PerformError
from perform.language.parse import LONGEST_TEXT
from perform.language.source import Source


def read_text(path: Path) -> str:
    """Return the text as it was saved, with its line ends and any byte-order mark."""
    try:
        with path.open("rb") as file:
            data = file.read(4 * LONGEST_TEXT + 4)
        return data.decode()
    except OSError as error:
        raise PerformError(f"{path}: cannot read it: {error.strerror}") from None
    except UnicodeDecodeError as error:
        before = Source(data[: error.start].decode(), str(path))
        problem = "this is not UTF-8 text: if it is a text file, save it as UTF-8"
        raise before.error(len(before.text), problem) from None
