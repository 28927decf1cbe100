"""The performer's marks of good and bad, and the tastes that learn from them."""

from pathlib import Path
from typing import TYPE_CHECKING

from perform.api.library import beside
from perform.derive.library import STAGE_TASTE
from perform.errors import PerformError
from perform.files.paths import output_path
from perform.files.take_folder import dated, free_names, takes_folder
from perform.files.taste import read_taste, write_taste
from perform.live.conductor.lately import Lately
from perform.models.taste.constraints import NAMES
from perform.models.taste.marks import Marks
from perform.models.taste.taste import Taste
from perform.music.beat import float_beats
from perform.music.pitch import note_name

if TYPE_CHECKING:
    from perform.live.conductor.conductor import Conductor

_BARS_REMEMBERED = 8
_CONSTRAINTS_TOLD = 3


class Palate:
    """Tastes are kept by their files, or by `None` for the stage's own, from piece to piece."""

    def __init__(self, conductor: "Conductor") -> None:
        self.lately = Lately()
        self._conductor = conductor
        given = conductor.music.plan.taste
        self._marks: dict[Path | None, Marks] = (
            {None: Marks(read_taste(Path(given)))} if given else {}
        )
        self._unsaved: set[Path | None] = set()
        self._marked_last: Path | None = None

    def _file(self, name: str) -> Path | None:
        return beside(self._conductor.music.piece.path, name) if name else None

    def _marks_of(self, name: str) -> Marks:
        written = self._conductor.music.piece.library.tastes.get(name)
        return self._marks.get(self._file(name)) or Marks(
            written if isinstance(written, Taste) else Taste()
        )

    def follow_piece(self) -> None:
        """Let what has been learned so far choose for the piece, and for the continuator."""
        music = self._conductor.music
        for name in {STAGE_TASTE, *music.piece.library.tastes}:
            if marks := self._marks.get(self._file(name)):
                music.desk.retaste(name, marks.taste)
        self._conductor.duet.partner.taste = self._marks_of(STAGE_TASTE).taste

    def mark(self, good: bool, now: float) -> None:
        music = self._conductor.music
        since = music.reached - _BARS_REMEMBERED * float_beats(music.piece.heading.meter.bar)
        if not (heard := self.lately.just_heard(now, since)):
            raise PerformError("no phrase has been heard yet, so there is nothing to mark")
        phrase, *earlier = heard
        marks, file = self._marks_of(phrase.taste), self._file(phrase.taste)
        for each in reversed(earlier):
            marks = marks.hearing(each.pitches, each.key)
        marks = self._marks[file] = marks.marking(phrase.pitches, phrase.key, good=good)
        self._unsaved.add(file)
        self._marked_last = file
        self.follow_piece()
        opening = " ".join(map(note_name, phrase.pitches[:3]))
        minded = [NAMES[index] for tier in marks.taste.tiers[:-1] for index in tier]
        self._conductor.around.tell(
            f"marked {len(phrase.pitches)} notes as {'good' if good else 'bad'} ({opening}…); "
            f"for this performance, {phrase.taste or 'the taste'} ranks highest: "
            + (", ".join(minded[:_CONSTRAINTS_TOLD]) or "nothing")
        )

    def save(self, name: str) -> None:
        """Write the taste that was marked last."""
        if not self._marks:
            raise PerformError("nothing has been marked good or bad, so no taste is written")
        self._write(self._marked_last, output_path(name, ".taste") if name else None, Path())

    def close(self) -> None:
        """Marks are work, so those that were not saved are left beside the takes."""
        for file in list(self._unsaved):
            self._write(file, None, takes_folder())

    def _write(self, file: Path | None, out: Path | None, folder: Path) -> None:
        around, taste = self._conductor.around, self._marks[file].taste

        def write() -> Path:
            folder.mkdir(parents=True, exist_ok=True)
            path = out or next(free_names(folder, dated(file.stem if file else "marks"), ".taste"))
            write_taste(path, taste)
            return path

        def written(path: Path) -> None:
            if self._marks[file].taste == taste:
                self._unsaved.discard(file)
            around.tell(
                f"wrote the taste that your marks made to {path}; name it in best(…) or --taste"
            )

        around.writing.run(write, written, around.warn)
