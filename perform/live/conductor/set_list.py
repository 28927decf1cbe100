"""What is played: the pieces of the set, each save of the one in hand, and undo."""

from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import replace
from fractions import Fraction
from functools import partial
from math import inf
from pathlib import Path
from typing import TypeAlias

from perform.errors import PerformError
from perform.files.atomic import replacing, try_writing
from perform.files.learned.style import read_phrases, try_adding
from perform.files.patch.schema import Patch, read_patch
from perform.files.paths import is_shipped, output_path, user_path
from perform.files.take.state import PerformerState
from perform.files.text import read_text
from perform.files.write.formats import checked_format
from perform.language.edits import with_values
from perform.language.knobs import edition
from perform.language.source import Source
from perform.live.conductor.handover import Version
from perform.live.conductor.playback import Playback
from perform.live.conductor.services import Services
from perform.live.messages import Plan
from perform.music.beat import Ticks, exact
from perform.music.general_midi import DRUM_CHANNEL
from perform.piece.guests import JAM
from perform.piece.patch_check import mismatches
from perform.piece.piece import Piece, load, parse, pieces_of, read_piece, with_patch
from perform.runners.grammar_models import check_styles

LOOK_SECONDS = 0.1

Stamp: TypeAlias = tuple[int, int, int] | None


def _stamp(path: Path) -> Stamp:
    try:
        status = path.stat()
    except OSError:
        return None  # an editor that saves by renaming leaves a gap
    return status.st_mtime_ns, status.st_size, status.st_ino


class FileWatcher:
    """Looks by name, so it follows renames and links. Asking is cheaper than a thread's upkeep."""

    def __init__(self, paths: Iterable[Path]) -> None:
        self._seen = {path: _stamp(path) for path in paths}
        self.is_stirred = False

    def follow(self, paths: Iterable[Path]) -> None:
        self._seen = {path: self._seen.get(path) or _stamp(path) for path in paths}

    def has_news(self) -> bool:
        """True once, when something has changed and has then been still for one look."""
        before, self._seen = self._seen, {path: _stamp(path) for path in self._seen}
        was_stirred, self.is_stirred = self.is_stirred, before != self._seen
        return was_stirred and not self.is_stirred


def soundcheck_of(piece: Piece) -> Piece:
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


_MOST_UNDONE = 100
_IDLE_LOOK_SECONDS = 0.2  # each look wakes a thread


class SetList:
    """It opens at the piece where `state` was left. `texts` are given only after a crash."""

    def __init__(
        self,
        plan: Plan,
        around: Services,
        state: PerformerState | None,
        texts: dict[str, str] | None,
    ) -> None:
        if state and texts is not None:
            self.set_list = list(map(Path, state.set_list))
        else:
            self.set_list = [path for name in plan.pieces for path in pieces_of(name)]
        place = state and _place_of(state, [around.folder / path for path in self.set_list])
        self.place = self.bound_for = place or 0
        self.copy = Path(state.copy) if state and state.copy and place is not None else None
        self.learned_patches: dict[Path, Path] = {}
        """The patches that MIDI learn has written, by the pieces that they are for."""
        self.broken_save: str | None = None
        self.cued: tuple[int, Piece] | None = None
        self._around = around
        self._earlier: deque[Piece] = deque(maxlen=_MOST_UNDONE)
        self._undone: list[Piece] = []
        self._watcher = FileWatcher(self.set_list)
        self._next_look = 0.0
        self._last_good: dict[Path, Piece] = {}
        if texts is not None:
            self.first = parse(JAM) if place is None else self._read_again(texts)
            self.pieces = [self.first]
            return
        # A mistake in the last piece of the night is better found before the first.
        self.pieces = pieces = [load(path) for path in self.set_list] or [parse(JAM)]
        _check_files(plan, pieces)
        self._last_good = dict(zip(self.set_list, pieces, strict=False))
        self.first = self._read(self.set_list[self.place]) if self.copy else pieces[self.place]
        if plan.soundcheck:
            self.first = soundcheck_of(self.first)

    def _read_again(self, texts: dict[str, str]) -> Piece:
        """The files as they are, or if they are broken or gone, the texts that were playing."""
        try:
            return self._read(self.set_list[self.place])
        except PerformError:
            grammar, *patches = (Source(text, name) for name, text in texts.items())
            piece = parse(grammar.text, Path(grammar.name))
            return with_patch(piece, read_patch(patches[0])) if patches else piece

    @property
    def current(self) -> str:
        """The absolute path of the piece in hand, or "" if the continuator plays alone."""
        return str(self._around.folder / self.set_list[self.place]) if self._saved.path else ""

    def _watch(self, paths: Callable[[], Iterable[Path]]) -> None:
        self._around.reading.run(lambda: self._watcher.follow(paths()), urgent=False)

    def opened(self, place: int, piece: Piece) -> None:
        self.place, self.cued, self.broken_save = place, None, None
        self.bound_for = place
        self._earlier.clear()
        self._undone.clear()
        self._saved = piece
        self.copy = self.copy if piece is self.first else None
        self._watch(lambda: piece.files)

    def cue(self, place: int, then: Callable[[], object]) -> None:
        """Load a piece of the set, or fall back on its last good text."""
        if not 0 <= place < len(self.set_list):
            raise PerformError(f"this is the {'last' if place > 0 else 'first'} piece of the set")

        def loaded(piece: Piece) -> None:
            self.cued, self._last_good[path] = (place, piece), piece
            then()

        def broken(error: PerformError) -> None:
            if path in self._last_good:
                self._around.warn(f"{error}\nits last good text will play")
                loaded(self._last_good[path])
            else:
                self._around.warn(error)
                self.set_list.remove(path)
                self.bound_for = self.place

        path, self.bound_for = self.set_list[place], place
        self._around.reading.run(lambda: load(path), loaded, broken)

    def insert(self, path: Path) -> int:
        """The place of a piece in the set, to which it is added if it is new."""
        folder = self._around.folder
        if all(folder / each != folder / path for each in self.set_list):
            self.set_list.insert(self.place + 1, path)
        return [folder / each for each in self.set_list].index(folder / path)

    def adopt(self, piece: Path, patch: Path) -> None:
        """Play on by a patch that has been written for a piece."""
        self.set_list[:] = [patch if each == piece else each for each in self.set_list]
        self._watch(lambda: [*self._saved.files, patch])

    def adopt_grammar(self, music: Playback, copy: Path) -> None:
        """Play on from a copy of the grammar, under the same patch."""
        if not self.set_list:
            raise PerformError("no grammar is playing: open it")
        if self._saved.patch.path:
            self.copy = copy
        else:
            self.set_list[self.place] = copy
        self._watch(lambda: [*self._saved.files, copy])
        self.reload(music)

    def _read(self, path: Path) -> Piece:
        piece = read_piece(path)
        return replace(read_piece(self.copy), patch=piece.patch) if self.copy else piece

    def look(self, music: Playback, now: float) -> None:
        """Take up a save, and help a text that is waiting to take over."""
        if music.stand.next_is_over:
            self._build(music, music.stand.current.barline_from(music.stand.frontier + 1))
        if now >= self._next_look and self.set_list and not music.plan.soundcheck:
            self._next_look = inf
            looked = partial(self._looked, music, now)
            self._around.reading.run(self._watcher.has_news, looked, urgent=False)

    def _looked(self, music: Playback, when: float, has_news: bool) -> None:
        is_keen = music.plan.watched or self._watcher.is_stirred
        self._next_look = when + (LOOK_SECONDS if is_keen else _IDLE_LOOK_SECONDS)
        if has_news:
            self.reload(music)

    def reload(self, music: Playback) -> None:
        path, saved = self.set_list[self.place], self._saved

        def read(piece: Piece) -> None:
            was_broken, self.broken_save = self.broken_save, None
            if self._saved is not saved and path != self.set_list[self.place]:
                return
            self._saved = self._last_good[path] = piece
            self._watch(lambda: piece.files)
            if piece.is_like(music.latest[0]):
                if was_broken:
                    self._around.tell("the file is sound again")
                return
            for mismatch in dict.fromkeys(map(str, mismatches(piece.patch, piece.grammar))):
                self._around.warn(mismatch)
            if piece.grammar.source != music.latest[0].grammar.source:
                self._earlier.append(music.latest[0])
                self._undone.clear()
            self.propose(music, piece)

        def broken(error: PerformError) -> None:
            self.broken_save = str(error)
            self._around.warn(f"{error}\nthe last good text plays on")

        self._around.reading.run(lambda: self._read(path), read, broken)

    def undo(self, music: Playback, redo: bool = False) -> None:
        source, destination = (
            (self._undone, self._earlier) if redo else (self._earlier, self._undone)
        )
        if not source:
            raise PerformError(f"there is nothing to {'redo' if redo else 'undo'}")
        destination.append(music.latest[0])
        self.propose(music, replace(source.pop(), patch=music.latest[0].patch))
        self._around.tell(
            f"{'redone' if redo else 'undone'} from the next barline; the file is as you saved it"
        )

    def propose(self, music: Playback, piece: Piece, seed: int | None = None) -> None:
        """Have a text, or a seed, take over at the first barline that it reaches in time."""
        old, old_seed = music.latest
        if seed is None:
            seed = old_seed if piece.seed in (None, old.seed) else piece.choose_seed(None)
        music.latest = piece, seed
        music.model_client.prepare(piece)
        self._build(music, music.stand.current.start)

    def _build(self, music: Playback, start: Ticks) -> None:
        stand, (piece, seed) = music.stand, music.latest
        stand.next, stand.is_awaiting = None, True

        def built(reading: Version) -> None:
            if music.stand is not stand or music.latest != (piece, seed):
                return  # a rewind or a later save has overtaken it
            if start != stand.current.start and start < stand.frontier:
                self._build(music, stand.current.barline_from(stand.frontier + 1))
            else:
                stand.next = reading

        def failed(error: PerformError) -> None:
            music.latest, stand.is_awaiting = (stand.current.piece, stand.current.seed), False
            self.broken_save = str(error)
            self._around.warn(error)

        self._around.reading.run(lambda: music.reading(piece, seed, start), built, failed)

    def save_values(self, music: Playback) -> None:
        """Write the knobs and weights that have moved into the file, and nothing else."""
        # The latest save may still be waiting for its barline.
        piece, moved = music.latest[0], music.desk.moved(music.stand.frontier)
        path, text = piece.path, piece.grammar.source.text
        short = {
            name: value if value.denominator < 13 else exact(round(Fraction(value), 3))
            for name, value in moved.items()
            if edition(piece.grammar, name) == edition(music.piece.grammar, name)
        }

        told = f"saved {path}" + "; for the tempo, edit its tempo line" * music.is_paced

        def write() -> None:
            if path is None or is_shipped(path):
                raise PerformError("only a grammar of your own can be saved: play a copy of it")
            if read_text(path) != text:
                raise PerformError(f"{path} has other text than is playing, so it is left alone")
            with replacing(path) as file:
                file.write(with_values(piece.grammar, short).encode())

        self._around.writing.run(write, lambda _: self._around.tell(told), self._around.warn)


def _place_of(state: PerformerState, paths: list[Path]) -> int | None:
    """Where the piece that was playing is. It may be in the set twice, or not at all."""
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
