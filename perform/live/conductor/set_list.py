"""The set list: which pieces are played, which one is open, and the watch on its files."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from math import inf
from pathlib import Path
from typing import NamedTuple, TypeAlias

from perform.derive.timeline import Move
from perform.errors import PerformError
from perform.files.atomic import try_writing
from perform.files.learned.style import read_phrases, try_adding
from perform.files.patch.schema import Patch, read_patch
from perform.files.paths import output_path, user_path
from perform.files.take.state import PerformerState, PieceState
from perform.files.write.formats import checked_format
from perform.language.knobs import checked_value, edition
from perform.language.source import Source
from perform.live.conductor.services import Services
from perform.live.messages import Plan
from perform.music.general_midi import DRUM_CHANNEL
from perform.music.key import KeyChange
from perform.piece.guests import JAM
from perform.piece.piece import KnobSettings, Piece, load, parse, pieces_of, read_piece, with_patch
from perform.runners.grammar_models import check_styles

_LOOK_SECONDS = 0.1
_IDLE_LOOK_SECONDS = 0.2  # each look wakes a thread

Stamp: TypeAlias = tuple[int, int, int] | None


class Opening(NamedTuple):
    """A piece, with the seed and the values that it starts with."""

    piece: Piece
    seed: int
    moves: list[Move]
    own_settings: dict[str, float]
    key: KeyChange


def _stamp(path: Path) -> Stamp:
    try:
        status = path.stat()
    except OSError:
        return None  # an editor that saves by renaming leaves a gap
    return status.st_mtime_ns, status.st_size, status.st_ino


class FileWatcher:
    """A poller of files for changes.

    It looks by name, so it follows renames and links. Asking is cheaper than a thread's upkeep.
    """

    def __init__(self, paths: Iterable[Path]) -> None:
        self._seen = {path: _stamp(path) for path in paths}
        self.is_changing = False

    def follow(self, paths: Iterable[Path]) -> None:
        """Watch these paths from now on, and no others."""
        self._seen = {path: self._seen.get(path) or _stamp(path) for path in paths}

    def has_news(self) -> bool:
        """Return True once, when something has changed and has then been still for one look."""
        before, self._seen = self._seen, {path: _stamp(path) for path in self._seen}
        was_changing, self.is_changing = self.is_changing, before != self._seen
        return was_changing and not self.is_changing


def _soundcheck_of(piece: Piece) -> Piece:
    """Return a piece that plays four notes in each voice of `piece` in turn, with its wiring."""
    lines, turns = ['title "Soundcheck"', "tempo 144"], []
    for name, channel, program in piece.grammar.heading.voices:
        lines.append(
            f"voice {name} channel={channel}"
            + (f" instrument={program + 1}" if program is not None else "")
        )
        notes = "kick hat snare hat" if channel == DRUM_CHANNEL else "1 3 5 8"
        turns.append(f"voice({name}) ({notes})/2 r")
    patch = piece.patch
    wiring = Patch(
        table=patch.table,
        output=patch.output,
        soundfont=patch.soundfont,
        clock_outputs=patch.clock_outputs,
        inputs=(*patch.inputs, *filter(None, [patch.clock_input])),
        voices=patch.voices,
    )
    return replace(parse("\n".join([*lines, "Check -> " + " ".join(turns)])), patch=wiring)


class SetList:
    """The pieces of the set, and the place in it.

    It opens at the piece where `state` was left. `texts` are given only after a crash.
    """

    def __init__(
        self,
        plan: Plan,
        services: Services,
        state: PerformerState | None,
        texts: dict[str, str] | None,
    ) -> None:
        if state and texts is not None:
            self.paths = list(map(Path, state.set_list))
        else:
            self.paths = [path for name in plan.pieces for path in pieces_of(name)]
        place = state and _place_of(state, [services.folder / path for path in self.paths])
        self.place = self.bound_for = place or 0
        """The index of the open piece, and of the one that `next` counts from."""
        self.copy = Path(state.copy) if state and state.copy and place is not None else None
        """A copy of the grammar that plays in its place, under the same patch."""
        self.cued: tuple[int, Piece] | None = None
        self._plan, self._services = plan, services
        self._left = dict(state.pieces) if state else {}
        self._patch_moves: list[Move] = []
        self._watcher = FileWatcher(self.paths)
        self._next_look = 0.0
        self._last_good: dict[Path, Piece] = {}
        if texts is None:
            # A mistake in the last piece of the night is better found before the first.
            self.pieces = [load(path) for path in self.paths] or [parse(JAM)]
            _check_files(plan, self.pieces)
            self._last_good = dict(zip(self.paths, self.pieces, strict=False))
            first = self.read(self.path) if self.copy else self.pieces[self.place]
            first = _soundcheck_of(first) if plan.soundcheck else first
        else:
            first = parse(JAM) if place is None else self._read_again(texts)
            self.pieces = [first]
        self._first = self.saved = first

    @property
    def path(self) -> Path:
        """The open piece's file. It is an error to ask when the set is empty."""
        return self.paths[self.place]

    def _read_again(self, texts: dict[str, str]) -> Piece:
        """Read the files, or if they are broken or gone, the texts that were playing."""
        try:
            return self.read(self.path)
        except PerformError:
            grammar, *patches = (Source(text, name) for name, text in texts.items())
            piece = parse(grammar.text, Path(grammar.name))
            return with_patch(piece, read_patch(patches[0])) if patches else piece

    @property
    def current(self) -> str:
        """The absolute path of the open piece, or empty if the continuator plays alone."""
        return str(self._services.folder / self.path) if self.saved.path else ""

    def _watch(self, paths: Callable[[], Iterable[Path]]) -> None:
        self._services.reading.run(lambda: self._watcher.follow(paths()), urgent=False)

    def open_first(self, settings: KnobSettings, seed: int | None) -> Opening:
        """Open the piece that the performance starts with."""
        return self.open(self.place, self._first, settings, seed)

    def open(
        self, place: int, piece: Piece, settings: KnobSettings, seed: int | None = None
    ) -> Opening:
        """Make `piece` the open one, and return how it starts.

        A piece that was left comes back with its seed and its moves, but for those given.
        """
        moves, own = piece.opening(settings)
        self._patch_moves = piece.opening({})[0]
        self.place = self.bound_for = place
        self.cued, self.saved = None, piece
        self.copy = self.copy if piece is self._first else None
        self._watch(lambda: piece.files)
        if left := self._left.pop(self.current, None):
            seed = left.seed if seed is None else seed
            kept = (move for move in left.moves if move.name not in settings)
            moves += (move for move in kept if _still_applies(move, piece))
        seed = piece.choose_seed(self._plan.seed if seed is None else seed)
        return Opening(piece, seed, moves, own, left.key if left else KeyChange())

    def piece_states(self, playing: PieceState) -> dict[str, PieceState]:
        """Return the seed and the performer's moves of each piece played, the open one included."""
        moves = [move for move in playing.moves if move not in self._patch_moves]
        return self._left | {self.current: playing._replace(moves=moves)}

    def leave(self, playing: PieceState) -> None:
        """Remember how the open piece stands, in case it is played again."""
        self._left = self.piece_states(playing)

    def cue(self, place: int, then: Callable[[], object]) -> None:
        """Load a piece of the set, or fall back on its last good text, and call `then`."""
        if not 0 <= place < len(self.paths):
            raise PerformError(f"this is the {'last' if place > 0 else 'first'} piece of the set")

        def loaded(piece: Piece) -> None:
            self.cued, self._last_good[path] = (place, piece), piece
            then()

        def broken(error: PerformError) -> None:
            if path in self._last_good:
                self._services.warn(f"{error}\nits last good text will play")
                loaded(self._last_good[path])
            else:
                self._services.warn(error)
                self.paths.remove(path)
                self.bound_for = self.place

        path, self.bound_for = self.paths[place], place
        self._services.reading.run(lambda: load(path), loaded, broken)

    def insert(self, path: Path) -> int:
        """Return the place of a piece in the set, to which it is added if it is new."""
        folder = self._services.folder
        if all(folder / each != folder / path for each in self.paths):
            self.paths.insert(self.place + 1, path)
        return [folder / each for each in self.paths].index(folder / path)

    def adopt_patch(self, piece: Path, patch: Path) -> None:
        """Replace a piece in the set by a patch that has been written for it."""
        self.paths[:] = [patch if each == piece else each for each in self.paths]
        self._watch(lambda: [*self.saved.files, patch])

    def adopt_grammar(self, copy: Path) -> None:
        """Take the open piece's grammar from a copy, under the same patch."""
        if not self.paths:
            raise PerformError("no grammar is playing: open it")
        if self.saved.patch.path:
            self.copy = copy
        else:
            self.paths[self.place] = copy
        self._watch(lambda: [*self.saved.files, copy])

    def read(self, path: Path) -> Piece:
        """Read a piece from its files, with the adopted copy as its grammar if there is one."""
        piece = read_piece(path)
        return replace(read_piece(self.copy), patch=piece.patch) if self.copy else piece

    def look_for_save(self, now: float, on_save: Callable[[], object]) -> None:
        """Check the open piece's files in the background, if it is time to."""

        def looked(has_news: bool) -> None:
            is_keen = self._plan.watched or self._watcher.is_changing
            self._next_look = now + (_LOOK_SECONDS if is_keen else _IDLE_LOOK_SECONDS)
            if has_news:
                on_save()

        if now >= self._next_look and self.paths and not self._plan.soundcheck:
            self._next_look = inf
            self._services.reading.run(self._watcher.has_news, looked, urgent=False)

    def note_save(self, path: Path, piece: Piece) -> None:
        """Keep a good save of the open piece, and watch the files that it now uses."""
        self.saved = self._last_good[path] = piece
        self._watch(lambda: piece.files)


def _still_applies(move: Move, piece: Piece) -> bool:
    """Return whether the text that a move was made on is still there, and allows its value."""
    try:
        checked_value(piece.grammar, move.name, str(move.value))
    except PerformError:
        return False
    return move.edition == edition(piece.grammar, move.name)


def _place_of(state: PerformerState, paths: list[Path]) -> int | None:
    """Return the place of the piece that was playing. It may be in the set twice, or not at all."""
    places = [place for place, path in enumerate(paths) if str(path) == state.current]
    return state.place if state.place in places else next(iter(places), None)


def _check_files(plan: Plan, pieces: list[Piece]) -> None:
    """Refuse now what would otherwise fail with the audience listening."""
    for piece in pieces:
        check_styles(piece)
    patches = [piece.patch for piece in pieces]
    styles = [patch.continuator.style for patch in patches if patch.continuator]
    for style in filter(None, {plan.style, *styles}):
        read_phrases(Path(style))
    for soundfont in filter(None, {plan.soundfont, *(patch.soundfont for patch in patches)}):
        if not Path(soundfont).is_file():
            raise PerformError(f"{soundfont}: there is no such soundfont")
    if plan.save_style:
        try_adding(output_path(plan.save_style, ".style"))
    if plan.record:
        checked_format(Path(plan.record))
        try_writing(user_path(plan.record), [file for piece in pieces for file in piece.files])
