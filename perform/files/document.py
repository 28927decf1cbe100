"""Model files that are JSON, with a kind and a format version."""

import json
from pathlib import Path
from typing import Any

from perform.errors import PerformError


def read_document(path: Path, noun: str, version: int, megabytes: int) -> dict[str, Any]:
    """The fields of a file whose kind is ``perform-NOUN``. Whoever uses a field checks it."""
    try:
        if path.stat().st_size > megabytes * 10**6 or not path.is_file():
            raise PerformError(f"{path}: a {noun} is a file of at most {megabytes} MB")
        document = json.loads(path.read_bytes())
    except OSError as error:
        raise PerformError(f"{path}: cannot read it: {error.strerror}") from None
    except (ValueError, RecursionError):
        raise PerformError(f"{path}: this is not a {noun} file, or it is damaged") from None
    match document:
        case {"kind": kind, "version": found} if kind == f"perform-{noun}":
            if found != version:
                raise PerformError(
                    f"{path}: its format is version {found!r:.20}, and this Perform reads "
                    f"version {version}: update Perform"
                )
            return dict(document)
    raise PerformError(f"{path}: this is not a {noun} file")
