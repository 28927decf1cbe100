"""A grammar's file while it is edited: what is on disk, what is typed, and a draft of that."""

import json
import re
from collections import Counter
from contextlib import suppress
from difflib import SequenceMatcher
from hashlib import sha256
from pathlib import Path
from threading import Lock

from perform.errors import PerformError
from perform.files.atomic import free_names, replacing
from perform.files.paths import user_path
from perform.files.shipped import is_shipped
from perform.files.take_folder import takes_folder
from perform.files.text import read_text

_BOM = "\ufeff"


class ChangedOnDiskError(PerformError):
    """Saving would overwrite what somebody else has written."""


def plain(written: str) -> str:
    """As an editor holds it: no byte-order mark, and one kind of line end."""
    return re.sub("\r\n|[\r\v\f\x1c-\x1e\x85\u2028\u2029]", "\n", written.removeprefix(_BOM))


def like(text: str, model: str) -> str:
    """The plain `text` with the byte-order mark and the line ends that `model` has."""
    old, new = plain(model).split("\n"), text.split("\n")
    kept = model.removeprefix(_BOM).splitlines(keepends=True)
    ends = [whole[len(line) :] for whole, line in zip(kept, old, strict=False)]
    counts = Counter(filter(None, ends))
    usual = max(("\n", "\r\n", "\r"), key=counts.__getitem__)
    new_ends = [usual] * len(new)
    if counts.keys() - {usual}:
        for there, here, length in SequenceMatcher(None, old, new).get_matching_blocks():
            for offset, end in enumerate(ends[there : there + length]):
                new_ends[here + offset] = end or usual
    new_ends[-1] = ""
    mark = _BOM if model.startswith(_BOM) else ""
    return mark + "".join(line + end for line, end in zip(new, new_ends, strict=True))


def grammar_path(name: str | Path) -> Path:
    path = user_path(name)
    return path if path.suffix else Path(f"{path}.grammar")


class Manuscript:
    """With no `path` it is new, and starts as `text`. A draft that a crash left is taken up."""

    def __init__(self, path: Path | None = None, text: str = "", recovers: bool = True) -> None:
        self.path = path
        self._rest_on(read_text(path) if path else text)
        self.text = self.saved
        self._drafted: str | None = None
        self._drafting = Lock()  # a disk may be slow, so drafts are kept on another thread too
        if recovers:
            self._recover()

    def _recover(self) -> None:
        with suppress(OSError, ValueError, KeyError, TypeError, AttributeError):
            draft = json.loads(self._draft.read_bytes())
            typed, written = plain(draft["text"]), str(draft["written"])
            self._drafted = typed
            if typed != self.saved:
                self._rest_on(written)
                self.text = typed

    def _rest_on(self, written: str) -> None:
        self._written, self.saved = written, plain(written)

    @property
    def name(self) -> str:
        return self.path.name if self.path else "untitled"

    @property
    def is_unsaved(self) -> bool:
        return self.text != self.saved

    @property
    def is_own(self) -> bool:
        return self.path is not None and not is_shipped(self.path)

    def is_of(self, path: Path | str | None) -> bool:
        return bool(path and self.path and Path(path).resolve() == self.path.resolve())

    def name_for_a_copy(self) -> Path:
        stem = f"my-{self.path.stem}" if self.path else "untitled"
        return next(free_names(Path(), stem, ".grammar"))

    def has_changed_on_disk(self) -> bool:
        """A file that has gone has not: saving puts it back, and overwrites nothing."""
        try:
            return bool(self.path and self.path.exists() and read_text(self.path) != self._written)
        except (PerformError, OSError):
            return True

    def reload(self) -> None:
        if self.path:
            self._rest_on(read_text(self.path))
        self.discard()

    def discard(self) -> None:
        self.text = self.saved
        self.keep_draft()

    def save(self, path: Path | None = None, overwrite: bool = False) -> None:
        """Write it whole or not at all, to its own file or, from now on, to another."""
        path = path or self.path
        assert path is not None
        if is_shipped(path):
            raise PerformError(f"{path.name} comes with Perform: save a copy under another name")
        if not overwrite and self.is_of(path) and self.has_changed_on_disk():
            raise ChangedOnDiskError(f"{path} has changed on disk since it was opened.")
        if not overwrite and not self.is_of(path) and path.exists():
            raise ChangedOnDiskError(f"{path} exists already.")
        written = like(self.text, self._written)
        with replacing(path) as file:
            file.write(written.encode(errors="replace"))
        self._rest_on(written)
        self.keep_draft()
        self.path = path

    @property
    def _draft(self) -> Path:
        key = sha256(bytes(self.path.resolve()) if self.path else b"").hexdigest()[:16]
        return takes_folder() / "drafts" / f"{key}.json"

    def keep_draft(self) -> None:
        """Put unsaved text where it outlives a crash, or remove the draft if there is none."""
        with self._drafting:
            text = self.text if self.is_unsaved else None
            if text != self._drafted:
                self._write_draft(text)
                self._drafted = text

    def _write_draft(self, text: str | None) -> None:
        if text is None:
            with suppress(OSError):
                self._draft.unlink()
            return
        with suppress(OSError):  # the write then fails, and says why
            self._draft.parent.mkdir(parents=True, exist_ok=True)
        with replacing(self._draft) as file:
            draft = {"file": self.name, "text": text, "written": self._written}
            file.write(json.dumps(draft).encode())
