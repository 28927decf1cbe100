"""Edits while it plays: reloads a saved file, undoes, and saves moved weights and knobs to it."""

from collections import deque
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

from perform.errors import PerformError
from perform.files.atomic import replacing
from perform.files.paths import is_shipped
from perform.files.text import read_text
from perform.language.edits import with_values
from perform.language.knobs import edition
from perform.language.syntax import HELD
from perform.live.conductor.clock import ConductorClock
from perform.live.conductor.handover import Version
from perform.live.conductor.playback import Playback
from perform.live.conductor.services import Services
from perform.live.conductor.set_list import SetList
from perform.music.beat import Exact, Ticks, exact
from perform.music.key import KeyChange, MusicalKey
from perform.piece.patch_check import mismatches
from perform.piece.piece import Piece

_MOST_UNDONE = 100
_LARGEST_DENOMINATOR = 12  # a finer fraction is saved as a decimal


class LiveEdits:
    """The changes to the text, seed and key of the piece that plays. Each waits for a barline."""

    def __init__(
        self, clock: ConductorClock, services: Services, playback: Playback, set_list: SetList
    ) -> None:
        self._clock, self._services = clock, services
        self._playback, self._set_list = playback, set_list
        self.broken_save: str | None = None
        """What is wrong with the last save, if it cannot be played."""
        self._earlier: deque[Piece] = deque(maxlen=_MOST_UNDONE)
        self._undone: list[Piece] = []

    def reset(self) -> None:
        """Begin another piece, with nothing to undo."""
        self.broken_save = None
        self._earlier.clear()
        self._undone.clear()

    def poll(self) -> None:
        """Look for a save, and start afresh a text that has ended while waiting to take over."""
        if self._playback.handover.next_is_over:
            self._build(self._playback.handover.next_barline)
        self._set_list.look_for_save(self._clock.now, self.reload)

    def adopt_grammar(self, copy: Path) -> None:
        """Play on from a copy of the grammar, under the same patch."""
        self._set_list.adopt_grammar(copy)
        self.reload()

    def reload(self) -> None:
        """Read the piece's files in the background, and have what is new in them take over."""
        set_list, services = self._set_list, self._services
        path, saved = set_list.path, set_list.saved

        def read(piece: Piece) -> None:
            was_broken, self.broken_save = self.broken_save, None
            if set_list.saved is not saved and path != set_list.path:
                return  # another piece has opened since
            set_list.note_save(path, piece)
            latest = self._playback.latest_piece
            if piece.is_like(latest):
                if was_broken:
                    services.tell("the file is sound again")
                return
            for mismatch in dict.fromkeys(map(str, mismatches(piece.patch, piece.grammar))):
                services.warn(mismatch)
            if piece.grammar.source != latest.grammar.source:
                self._earlier.append(latest)
                self._undone.clear()
            self._propose(piece)

        def broken(error: PerformError) -> None:
            self.broken_save = str(error)
            services.warn(f"{error}\nthe last good text plays on")

        services.reading.run(lambda: set_list.read(path), read, broken)

    def undo(self, redo: bool = False) -> None:
        """Go back to the text before the last save, or forward again. The file is not touched."""
        source, destination = (
            (self._undone, self._earlier) if redo else (self._earlier, self._undone)
        )
        if not source:
            raise PerformError(f"there is nothing to {'redo' if redo else 'undo'}")
        destination.append(latest := self._playback.latest_piece)
        self._propose(replace(source.pop(), patch=latest.patch))
        self._services.tell(
            f"{'redone' if redo else 'undone'} from the next barline; the file is as you saved it"
        )

    def reseed(self, seed: int | None) -> None:
        """Change the seed. None means the next number."""
        seed = self._playback.latest_seed + 1 if seed is None else seed
        self._propose(self._playback.latest_piece, seed)
        self._services.tell(f"seed {seed}")

    def change_key(self, key: MusicalKey | None) -> None:
        """Play in a key, as if the text gave it. None means the text's own."""
        self._propose_key(KeyChange(key))

    def transpose(self, semitones: int) -> None:
        """Play so many semitones above the key, whatever an earlier call said."""
        self._propose_key(self._playback.latest_key._replace(semitones=semitones))

    def _propose_key(self, change: KeyChange) -> None:
        piece = self._playback.latest_piece
        if piece.take is not None:
            raise PerformError("a take is what was played, so its key cannot change")
        self._propose(piece, key=change)
        key, but = piece.in_key(change).heading.key, ""
        if HELD in piece.grammar.played:
            but = "; the chords that you hold stay as you play them"
        elif key.has_minor_third != piece.heading.key.has_minor_third:
            but = "; any chords that the text names stay major or minor"
        self._services.tell(f"{key} from the next barline{but}")

    def _propose(self, piece: Piece, seed: int | None = None, key: KeyChange | None = None) -> None:
        """Have a text, seed or key take over at the first barline that it reaches in time."""
        playback = self._playback
        if key is None:  # like any move, it gives way to an edit of its line
            keeps_key = piece.heading.key is playback.latest_piece.heading.key
            key = playback.latest_key if keeps_key else KeyChange()
        if seed is None:
            keeps_seed = piece.seed in (None, playback.latest_piece.seed)
            seed = playback.latest_seed if keeps_seed else piece.choose_seed(None)
        playback.set_latest(piece, seed, key)
        playback.model_client.prepare(piece)
        self._build(playback.version.start)

    def _build(self, start: Ticks) -> None:
        playback, handover = self._playback, self._playback.handover
        latest = playback.latest
        handover.expect()

        def built(version: Version) -> None:
            if playback.handover is not handover or playback.latest != latest:
                return  # a rewind or a later save has overtaken it
            if start != handover.current.start and start < handover.frontier:
                self._build(handover.next_barline)
            else:
                handover.offer(version)

        def failed(error: PerformError) -> None:
            current = handover.current
            playback.set_latest(current.written, current.seed, current.key)
            handover.stop_expecting()
            self.broken_save = str(error)
            self._services.warn(error)

        self._services.reading.run(lambda: playback.new_version(*latest, start), built, failed)

    def save_values(self) -> None:
        """Write the knobs and weights that have moved into the file, and nothing else."""
        playback, services = self._playback, self._services
        piece = playback.latest_piece  # the latest save may still be waiting for its barline
        path, text = piece.path, piece.grammar.source.text
        short = {
            name: _shortened(value)
            for name, value in playback.moved_values().items()
            if edition(piece.grammar, name) == edition(playback.grammar, name)
        }
        advice = "; for the tempo, edit its tempo line" if playback.is_paced else ""

        def write() -> None:
            if path is None or is_shipped(path):
                raise PerformError("only a grammar of your own can be saved: play a copy of it")
            if read_text(path) != text:
                raise PerformError(f"{path} has other text than is playing, so it is left alone")
            with replacing(path) as file:
                file.write(with_values(piece.grammar, short).encode())

        services.writing.run(write, lambda _: services.tell(f"saved {path}{advice}"), services.warn)


def _shortened(value: Exact) -> Exact:
    return value if value.denominator <= _LARGEST_DENOMINATOR else exact(round(Fraction(value), 3))
