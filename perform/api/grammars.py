"""Learns a grammar from music."""

import os.path
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from perform.files.atomic import writable, write_keeping_old
from perform.files.read.music import Music, read
from perform.language.parse import parse
from perform.models.induction.exact.learning import exact_grammar
from perform.models.induction.style import style_grammar
from perform.models.transcription.hearing import Hearing
from perform.music.work import Work
from perform.progress import Progress


class LearnedGrammar(NamedTuple):
    """The text of a learned grammar, and its size.

    `warnings` name files that were passed over, and what an exact grammar does not keep.
    """

    text: str
    works: int
    notes: int
    rules: int
    words: int
    """On the rules' right-hand sides, counted by the spaces between them."""
    warnings: list[str]


def learn_grammar(
    music: Music,
    out: str | Path | None = None,
    *,
    exact: bool = False,
    part: str | None = None,
    progress: Progress | None = None,
    hearing: Hearing | None = None,
) -> LearnedGrammar:
    """Learn a grammar that plays new music in the style of `music`, or if `exact`, gives it back.

    It is written to `out`, if there is one.
    """
    path = None if out is None else writable(out, ".grammar")
    works, warnings, files = read(music, part=part, progress=progress, hearing=hearing)
    title = _title(works, files)
    if exact:
        text, notes, losses = exact_grammar(works, title, progress)
    else:
        text, losses = style_grammar(works, title, progress), []
        notes = sum(len(work.notes) for work in works)
    grammar = parse(text)
    if path:
        losses += write_keeping_old(path, text.encode(), files)
    statements = [each.wording for rule in grammar.rules.values() for each in rule.productions]
    words = sum(len(each.partition("->")[2].split()) for each in statements)
    return LearnedGrammar(text, len(works), notes, len(grammar.rules), words, warnings + losses)


def _title(works: Sequence[Work], files: Sequence[Path]) -> str:
    """One work's own, or else the name of the file or folder that holds them all."""
    if len(works) == 1:
        return works[0].title
    common = Path(os.path.commonpath([file.resolve() for file in files]))
    names_the_user = Path.home().resolve().is_relative_to(common)
    return works[0].title if names_the_user or not common.stem else common.stem
