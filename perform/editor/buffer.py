"""A grammar's file while it is edited: what is on disk, what is typed, and a draft of that."""

import re
from collections import Counter
from difflib import SequenceMatcher
from pathlib import Path
from threading import Lock

from perform.editor.drafts import Draft, Unsaved, abandoned_drafts
from perform.errors import PerformError
from perform.files.atomic import free_names, replacing
from perform.files.paths import is_shipped, user_path
from perform.files.text import read_text

_BOM = "\ufeff"


class ChangedOnDiskError(PerformError):
    """The error for a save that would overwrite what somebody else has written."""


def normalized(written: str) -> str:
    """Return a text as the editor holds it: no byte-order mark, and one kind of line end."""
    return re.sub("\r\n|[\r\v\f\x1c-\x1e\x85\u2028\u2029]", "\n", written.removeprefix(_BOM))


def with_line_ends_of(text: str, model: str) -> str:
    """Return a normalized `text` with the byte-order mark and the line ends of `model`."""
    old, new = normalized(model).split("\n"), text.split("\n")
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
    """Return the path for a name that the user typed, with ``.grammar`` if it has no suffix."""
    path = user_path(name)
    return path if path.suffix else Path(f"{path}.grammar")


class EditBuffer:
    """The text being edited, with its file and its draft.

    With no `path` it is new, and starts as `text`. If it `recovers`, it opens with the latest
    abandoned draft of its file.
    """

    def __init__(self, path: Path | None = None, text: str = "", recovers: bool = True) -> None:
        self.path = path
        self._set_saved(read_text(path) if path else text)
        self.text = self.saved
        self._draft: Draft | None = None
        self._drafted: str | None = None
        self._drafting = Lock()  # a disk may be slow, so drafts are kept on another thread too
        for draft in self.other_drafts() if recovers else ():
            if self.recover(draft) and self.is_unsaved:
                break
            self.keep_draft()  # which removes one whose text has been saved since

    def other_drafts(self) -> list[Draft]:
        """Return the abandoned drafts of the same file, the latest first."""
        return [each.draft for each in abandoned_drafts() if each.draft.is_of(self.path)]

    def recover(self, draft: Draft) -> bool:
        """Take over an abandoned draft and its text. Return False if another editor has."""
        if not (draft.claim() and (unsaved := draft.read())):
            draft.release()
            return False
        self._draft, self._drafted = draft, normalized(unsaved.text)
        if self._drafted != self.saved:
            self._set_saved(unsaved.written)
            self.text = self._drafted
        return True

    def _set_saved(self, written: str) -> None:
        self._written, self.saved = written, normalized(written)

    @property
    def name(self) -> str:
        return self.path.name if self.path else "untitled"

    @property
    def is_unsaved(self) -> bool:
        return self.text != self.saved

    @property
    def is_own(self) -> bool:
        """Whether it has a file of the user's, not one that comes with Perform."""
        return self.path is not None and not is_shipped(self.path)

    def is_of(self, path: Path | str | None) -> bool:
        """Return whether `path` is its file."""
        return bool(path and self.path and Path(path).resolve() == self.path.resolve())

    def name_for_a_copy(self) -> Path:
        """Return an unused file name in the current folder."""
        stem = f"my-{self.path.stem}" if self.path else "untitled"
        return next(free_names(Path(), stem, ".grammar"))

    def has_changed_on_disk(self) -> bool:
        """Return whether the file differs from what was last read or written.

        A file that has gone has not: saving puts it back, and overwrites nothing.
        """
        try:
            return bool(self.path and self.path.exists() and read_text(self.path) != self._written)
        except (PerformError, OSError):
            return True

    def reload(self) -> None:
        """Read the file again, and drop unsaved text."""
        if self.path:
            self._set_saved(read_text(self.path))
        self.discard()

    def discard(self) -> None:
        """Go back to the saved text, and remove the draft."""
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
        written = with_line_ends_of(self.text, self._written)
        with replacing(path) as file:
            file.write(written.encode(errors="replace"))
        self._set_saved(written)
        self.keep_draft()
        self.path = path

    def keep_draft(self) -> None:
        """Put unsaved text where it outlives a crash, or remove the draft if there is none."""
        with self._drafting:
            text = self.text if self.is_unsaved else None
            if text == self._drafted:
                return
            draft = self._draft = self._draft or Draft.new(self.path)
            if text is None:
                draft.remove()
                self._draft = None
            else:
                path = str(self.path.absolute()) if self.path else None
                draft.write(Unsaved(self.name, text, self._written, path))
            self._drafted = text

    def close(self) -> None:
        """Leave any unsaved text as a draft that another editor can recover."""
        self.keep_draft()
        if self._draft:
            self._draft.release()
