"""The settings that open a learned grammar, and names that the language accepts."""

import re
from collections.abc import Iterable, Sequence

from perform.language.items import NOTE
from perform.music.general_midi import DRUM_CHANNEL, INSTRUMENTS
from perform.music.score import Heading, Voice
from perform.music.work import distinct_names

_LONGEST_TITLE, _LONGEST_NAME = 200, 30
_DOUBLE_QUOTES = re.compile('["“”„″«»]')
_WORD = re.compile(r"[^\W_]+")


def heading_text(heading: Heading) -> str:
    """The title, tempo, meter, key and voices, a line each. Name voices by `named_voices`."""
    printable = "".join(each if each.isprintable() else " " for each in heading.title)
    title = " ".join(_DOUBLE_QUOTES.sub("'", printable).split())[:_LONGEST_TITLE]
    tempo = f"{float(heading.tempo):.2f}".rstrip("0").rstrip(".")
    lines = [f'title "{title}"', f"tempo {tempo}", f"meter {heading.meter}", f"key {heading.key}"]
    if heading.pickup:
        lines.insert(3, f"pickup {heading.pickup}")
    for name, channel, program in heading.voices:
        pitched = program is not None and channel != DRUM_CHANNEL
        instrument = f" instrument={INSTRUMENTS[program or 0]}" if pitched else ""
        lines.append(f"voice {name} channel={channel}{instrument}")
    return "\n".join(lines) + "\n"


def named_voices(parts: Sequence[Voice]) -> tuple[Voice, ...]:
    """The parts in their order, with distinct names such as ``violin-2`` for ``Violin 2``."""
    names = distinct_names(" ".join(_words(part.name.lower(), "part")) for part in parts)
    return tuple(
        part._replace(name=name.replace(" ", "-")) for part, name in zip(parts, names, strict=True)
    )


def rule_names(wishes: Iterable[str]) -> list[str]:
    """Distinct names for rules, such as ``Violin2`` for ``violin 2``; none spells a note."""
    names: dict[str, None] = {}
    for wish in wishes:
        stem = "".join(word[0].upper() + word[1:] for word in _words(wish, "Part"))
        if not stem[0].isupper() or NOTE.match(stem):
            stem = f"Part{stem}"
        name, count = stem, 1
        while name in names:
            count += 1
            name = f"{stem}_{count}"
        names[name] = None
    return list(names)


def letters(index: int) -> str:
    """A, B, … Z, AA, AB, and so on, from 0."""
    more, last = divmod(index, 26)
    return (letters(more - 1) if more else "") + chr(ord("A") + last)


def _words(text: str, fallback: str) -> list[str]:
    """The letters and digits of a user's text, a letter first."""
    words: list[str] = _WORD.findall(text[:_LONGEST_NAME])
    return words if words and words[0][0].isalpha() else [fallback, *words]
