"""Takes checked values out of a TOML table, with errors that point at the key."""

import re
import tomllib
from collections.abc import Sequence
from math import inf
from pathlib import Path
from typing import Any

from perform.errors import did_you_mean
from perform.files.paths import user_path
from perform.language.source import GrammarError, Source

_POSITION = re.compile(r" \(at (?:line (\d+), column (\d+)|end of document)\)$")
MOST_CHARACTERS, MOST_KEYS, MOST_DEPTH = 100_000, 2_000, 32
# tomllib needs time and memory by the square of a dotted key's length, so it must not see one.
_DEEP_KEY = re.compile(
    rf"""(?:\.[ \t]*+(?:[\w-]++|"(?:\\.|[^"\\\n])*+"|'[^'\n]*+')[ \t]*+){{{MOST_DEPTH}}}"""
)
_TOO_DEEP = f"this is nested too deep: the most is {MOST_DEPTH} levels"


class Table:
    """One table of a TOML file, whose getters check each value. An absent key gives `None`.

    The keys that are asked for are known, in any letter case; `finish` refuses others.
    """

    def __init__(self, source: Source, entries: dict[str, Any], at: int = 0) -> None:
        self.source = source
        self._entries = entries
        self._at = at
        self._asked: set[str] = set()
        self._inner: dict[str, Table] = {}

    @classmethod
    def of(cls, source: Source) -> "Table":
        """Parse a text, and return its top table."""
        if len(source.text) > MOST_CHARACTERS:
            raise source.error(0, f"this is too long: the most is {MOST_CHARACTERS:,} characters")
        text = re.sub("[\ufeff\xa0]", " ", source.text)
        if deep := _DEEP_KEY.search(text):
            raise source.error(deep.start(), _TOO_DEEP)
        try:
            entries = tomllib.loads(text)
        except tomllib.TOMLDecodeError as error:
            problem, place = _POSITION.sub("", str(error)), _POSITION.search(str(error))
            at = len(source.text.rstrip())
            if place and place[1]:
                above = source.text.split("\n")[: int(place[1]) - 1]
                at = sum(len(line) + 1 for line in above) + int(place[2]) - 1
            hint = (
                'text goes in straight quotes, "like this"' if "value" in problem else "see toml.io"
            )
            raise source.error(at, f"this is not TOML: {problem.lower()} ({hint})") from None
        except (RecursionError, ValueError):
            raise source.error(0, "this is nested too deep, or has too long a number") from None
        _check_size(source, entries)
        return cls(source, entries)

    def error(self, key: str, problem: str) -> GrammarError:
        """Return an error that points at where `key` is written."""
        return self.source.error(self._find(key), problem)

    def _find(self, key: str) -> int:
        """Where a key is first written after this table begins."""
        text, name = self.source.text, re.escape(key)
        # With the key first in the pattern, the search can skip ahead to it.
        pattern = re.compile(rf"""(?i){name}(?<![\w-]{name})["']?\s*[=.\]]""")
        for found in pattern.finditer(text, text.rfind("\n", 0, self._at) + 1):
            at = found.start()
            if text.rfind("#", 0, at) <= text.rfind("\n", 0, at):
                return at
        return self._at

    def _key(self, key: str) -> str | None:
        if key in self._entries:
            return key
        return next((each for each in self._entries if each.lower() == key), None)

    def has(self, key: str) -> bool:
        return self._key(key) is not None

    def names(self) -> list[str]:
        """Return the keys of a table whose keys the user names."""
        return list(self._entries)

    def value(self, key: str, kinds: tuple[type, ...], wanted: str) -> Any:
        """Return a value of one of these `kinds`. `wanted` describes them, for the error."""
        written = self._key(key)
        self._asked.add(written or key)
        if written is not None and type(self._entries[written]) not in kinds:
            raise self.error(key, f"{key} is {wanted}")
        return None if written is None else self._entries[written]

    def table(self, key: str) -> "Table":
        """Return an inner table, which is empty if the key is absent."""
        if key not in self._inner:
            entries = self.value(key, (dict,), f"a table: write [{key}] above its keys")
            self._inner[key] = Table(self.source, entries or {}, self._find(key) if entries else 0)
        return self._inner[key]

    def text(self, key: str) -> str | None:
        """Return a string that is not blank."""
        text: str | None = self.value(key, (str,), "text in quotes")
        if text is not None and (not text.strip() or "\0" in text):
            raise self.error(key, f"{key} needs a name")
        return text

    def path(self, key: str) -> Path | None:
        """Return a file's path, counted from the file that names it."""
        text = self.text(key)
        return None if text is None else Path(self.source.name).parent / user_path(text)

    def texts(self, key: str) -> tuple[str, ...]:
        """Return a list of texts, for which a single one may stand."""
        wanted = 'a name or a list of names, such as ["one", "two"]'
        written = self.value(key, (str, list), wanted) or []
        texts = [written] if isinstance(written, str) else written
        if not all(isinstance(text, str) and text.strip() and "\0" not in text for text in texts):
            raise self.error(key, f"{key} is {wanted}")
        return tuple(texts)

    def word(self, key: str, known: Sequence[str]) -> str | None:
        """Return one of the `known` words, in lower case."""
        word = self.text(key)
        if word is not None and word.lower() not in known:
            hint = did_you_mean(word, known) or f": it is one of {', '.join(known)}"
            raise self.error(key, f"unknown {key} {word}{hint}")
        return word and word.lower()

    def number(self, key: str, lowest: float, highest: float) -> float | None:
        """Return an integer or a float within these bounds."""
        return self._within(key, (int, float), "a number", lowest, highest)  # type: ignore[no-any-return]

    def whole(self, key: str, lowest: float = -inf, highest: float = inf) -> int | None:
        """Return an integer within these bounds."""
        return self._within(key, (int,), "a whole number", lowest, highest)  # type: ignore[no-any-return]

    def _within(self, key: str, kinds: tuple[type, ...], what: str, low: float, high: float) -> Any:
        wanted = what if low == -inf else f"{what} from {low} to {high}"
        number = self.value(key, kinds, wanted)
        if number is not None and not low <= number <= high:
            raise self.error(key, f"{key} is {wanted}")
        return number

    def pair(self, key: str) -> tuple[float, float] | None:
        """Return two finite numbers."""
        wanted = "two numbers, such as [0.2, 0.8]"
        pair = self.value(key, (list,), wanted)
        if pair is None:
            return None
        if len(pair) != 2 or not all(
            type(each) in (int, float) and -inf < each < inf for each in pair
        ):
            raise self.error(key, f"{key} is {wanted}")
        return pair[0], pair[1]

    def numbers(self) -> dict[str, float | str]:
        """Return every entry by name. TOML reads an unquoted ``Vary.2`` as a table: undo that."""
        numbers: dict[str, float | str] = {}
        for name in self.names():
            value = self.value(name, (int, float, str, dict), "a number")
            if isinstance(value, dict):
                numbers |= {f"{name}.{n}": v for n, v in self.table(name).numbers().items()}
            else:
                numbers[name] = value
        return numbers

    def finish(self) -> None:
        """Refuse any key, here or in an inner table, that nothing has asked for."""
        for key in self._entries:
            if key not in self._asked:
                known = sorted(self._asked)
                hint = did_you_mean(key, known) or f": the keys here are {', '.join(known)}"
                raise self.error(key, f"unknown key {key}{hint}")
        for table in self._inner.values():
            table.finish()


def _check_size(source: Source, entries: dict[str, Any]) -> None:
    tables, keys = [entries], 0
    for _ in range(MOST_DEPTH):
        keys += sum(map(len, tables))
        tables = [each for table in tables for each in table.values() if isinstance(each, dict)]
    if tables:
        raise source.error(0, _TOO_DEEP)
    if keys > MOST_KEYS:
        raise source.error(0, f"this has too many keys: the most is {MOST_KEYS:,}")
