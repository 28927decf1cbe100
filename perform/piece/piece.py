"""Loads a piece: a grammar, with the files that it names and the patch that it came by."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TypeAlias

from perform.derive.chance import given_or_new
from perform.derive.library import Library
from perform.derive.timeline import Move
from perform.errors import PerformError
from perform.files.patch.consent import with_consent
from perform.files.patch.schema import Patch, VoicePatch, read_patch, read_set_list
from perform.files.paths import find_piece
from perform.files.read.sources import KINDS
from perform.files.take.lines import read_rows
from perform.files.take.playback import play_back
from perform.files.text import read_text
from perform.language import parse as language
from perform.language import syntax as s
from perform.language.knobs import checked_value, edition
from perform.language.source import Source
from perform.music.beat import Exact
from perform.music.key import KeyChange
from perform.music.notes import Heading, Passage, Voice
from perform.piece.actions import check_whole_name, is_own_setting
from perform.piece.library import (
    beside,
    read_library,
    with_drums_of,
    with_stage_taste,
    words_needing,
)
from perform.piece.patch_check import check_value, mismatches

KnobSettings: TypeAlias = Mapping[str, Exact | float | str]
"""Values for knobs and weights, as in ``{"daring": 0.5, "Vary.2": 5}``."""

_USES = {".style": 'improvise("{}", 8)', ".taste": 'best(16, "{}")'}


@dataclass(frozen=True, eq=False)
class Piece:
    """A checked grammar, ready to play. `path` is the grammar's own file.

    A `take` plays as it was heard, and its grammar gives only its heading. `warnings` name its
    damaged rows.
    """

    grammar: s.Grammar
    path: Path | None = None
    patch: Patch = field(default_factory=Patch)
    library: Library = field(default_factory=Library)
    take: Sequence[Passage] | None = None
    warnings: Sequence[str] = ()

    @property
    def files(self) -> tuple[Path, ...]:
        """All the files that it was read from."""
        named = (beside(self.path, name) for files in self.library for name in files if name)
        return (*filter(None, (self.path, self.patch.path, self.patch.taste)), *named)

    def is_like(self, other: "Piece") -> bool:
        """Tell whether another piece has the same text, patch, library and take."""
        mine = (self.grammar.source, self.patch, self.library, self.take)
        return mine == (other.grammar.source, other.patch, other.library, other.take)

    @cached_property
    def heading(self) -> Heading:
        """The grammar's heading, in the key that sounds, with the voices as the patch has them."""
        heading = self.grammar.heading
        key = heading.key.transposed(self.grammar.transposition)
        return replace(heading, key=key, voices=tuple(map(self.patched, heading.voices)))

    def in_key(self, change: KeyChange) -> "Piece":
        """Return the piece as if its ``key`` statement gave another key, and then transposed."""
        if change == KeyChange():
            return self
        heading = replace(self.grammar.heading, key=change.key or self.grammar.heading.key)
        grammar = replace(self.grammar, heading=heading, transposition=change.semitones)
        return replace(self, grammar=grammar)

    def patched(self, voice: Voice) -> Voice:
        """Return a voice with the channel and instrument that the patch gives it."""
        patch = self.patch.voices.get(voice.name, VoicePatch())
        program = voice.program if patch.program is None else patch.program
        return Voice(
            voice.name, patch.channel or voice.channel, None if patch.keeps_sound else program
        )

    def remapped(self, passage: Passage) -> Passage:
        """Return the passage with the drums where the patch puts them."""
        maps = [
            self.patch.voices.get(voice.name, VoicePatch()).drums for voice in self.heading.voices
        ]
        if not any(maps):
            return passage
        events = [
            note._replace(pitch=drums[note.pitch])
            if note.pitch in (drums := maps[note.voice])
            else note
            for note in passage.notes
        ]
        return passage._replace(events=events)

    @cached_property
    def listens(self) -> bool:
        """Whether its grammar makes something of what the player plays."""
        grammar = self.grammar
        return bool(grammar.played) or any(each.name == "answer" for each in grammar.built_ins)

    @cached_property
    def harmonizes(self) -> bool:
        """Whether it needs the harmony model."""
        return bool(words_needing(self.grammar, "harmony"))

    @cached_property
    def needs_model(self) -> bool:
        """Whether a model has a say in it, so that the stage must derive it further ahead."""
        return bool(self.harmonizes or self.library.styles or words_needing(self.grammar, "taste"))

    @property
    def seed(self) -> int | None:
        """The patch's seed, or else the grammar's; `None` if neither has one."""
        return self.grammar.seed if self.patch.seed is None else self.patch.seed

    def choose_seed(self, given: int | None) -> int:
        """Return the seed that was given, or else the piece's own, or else a new one."""
        return given_or_new(self.seed if given is None else given)

    def opening(self, settings: KnobSettings) -> tuple[list[Move], dict[str, float]]:
        """Return the values to start with: moves of knobs and weights, and Perform's own settings.

        Those in `settings` override the patch's.
        """
        grammar, moves, own = self.grammar, [], {}
        for name, value in {**self.patch.values, **settings}.items():
            if is_own_setting(grammar, name):
                own[name] = float(check_value(grammar, name, value))
            else:
                check_whole_name(grammar, name)
                moves.append(
                    Move(0, name, checked_value(grammar, name, value), edition(grammar, name))
                )
        return moves, own

    def values(self, settings: KnobSettings) -> dict[str, Exact]:
        """Return the knobs and weights that do not open as the text has them."""
        return {
            name: value for _, name, value, *_ in self.opening(settings)[0] if value is not None
        }


PieceLike: TypeAlias = Piece | Path | str


def parse(text: str, path: Path | None = None) -> Piece:
    """Check a grammar's text. `path` names it in errors, and is where its files are looked for."""
    grammar = language.parse(text, str(path)) if path else language.parse(text)
    library = read_library(grammar, path)
    return Piece(with_drums_of(library, grammar), path, library=library)


def load(piece: PieceLike) -> Piece:
    """Read a grammar or a patch: a file, or a shipped one by its bare name."""
    loaded = read_piece(piece)
    for mismatch in mismatches(loaded.patch, loaded.grammar):
        raise mismatch
    return loaded


def read_piece(piece: PieceLike) -> Piece:
    """Read a piece as `load` does, but let its patch name what its grammar lacks for now."""
    if isinstance(piece, Piece):
        return piece
    path = find_piece(piece)
    if path.suffix.lower() == ".take":
        heading, seed, passages, _, warnings = play_back(read_rows(path), str(path))
        silence = language.parse("Take -> r", str(path))
        silence = replace(silence, heading=heading, seed=seed)
        return Piece(silence, path, take=passages, warnings=warnings)
    if path.suffix.lower() in KINDS:
        raise PerformError(
            f'{path} is not a grammar: use perform continue, or motif("{path.name}") in a rule'
        )
    if use := _USES.get(path.suffix.lower()):
        raise PerformError(f"{path} is not a grammar: use {use.format(path.name)} in a rule")
    text = read_text(path)
    if path.suffix.lower() != ".toml":
        return parse(text, path)
    source = Source(text, str(path))
    if read_set_list(source):
        raise PerformError(f"{path} is a set list: name one of its pieces")
    patch = read_patch(source)
    grammar = _named_in(source, patch.grammar)
    return with_patch(parse(read_text(grammar), grammar), patch)


def with_patch(piece: Piece, patch: Patch) -> Piece:
    """Return the piece with a patch, and with the taste file that the patch names."""
    library = with_stage_taste(piece.library, patch.taste)
    return replace(piece, patch=with_consent(patch), library=library)


def pieces_of(name: str | Path) -> list[Path]:
    """Return the pieces of a set list, or else the one piece."""
    path = find_piece(name)
    if path.suffix.lower() != ".toml":
        return [path]
    source = Source(read_text(path), str(path))
    return [_named_in(source, each) for each in read_set_list(source) or ()] or [path]


def _named_in(source: Source, name: str) -> Path:
    """Return a file beside the one that names it, or else a shipped piece."""
    try:
        return find_piece(name, Path(source.name).parent)
    except PerformError as error:
        raise source.error(max(0, source.text.find(name)), str(error)) from None
