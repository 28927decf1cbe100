"""The performer's marks of good and bad, and the tastes that learn from them."""

from pathlib import Path
from typing import TYPE_CHECKING

from perform.api.library import beside
from perform.derive.library import STAGE_TASTE
from perform.errors import PerformError
from perform.files.atomic import free_names
from perform.files.paths import output_path
from perform.files.take_folder import dated
from perform.files.take_lines import Row
from perform.files.take_state import marks_row, read_marks
from perform.files.taste import read_taste, write_taste
from perform.live.conductor.lately import Lately
from perform.live.leaving import taste_written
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
        self._marked_last: Path | None = None

    def _file(self, name: str) -> Path | None:
        conductor = self._conductor
        return conductor.around.folder / beside(conductor.music.piece.path, name) if name else None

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

    def recall(self, file: Path | None, row: Row) -> None:
        """Take up the marks of an earlier performance, which the journal has already."""
        self._marks[file], self._marked_last = read_marks(row), file
        self.follow_piece()

    def _log(self, file: Path | None, is_saved: bool) -> None:
        self._conductor.log.add(marks_row(str(file or ""), self._marks[file], is_saved))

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
        self._log(file, is_saved=False)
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
        around, file = self._conductor.around, self._marked_last
        out, taste = output_path(name, ".taste") if name else None, self._marks[file].taste

        def write() -> list[str]:
            path = out or next(free_names(Path(), dated(file.stem if file else "marks"), ".taste"))
            return [*write_taste(path, taste), taste_written(path)]

        def written(remarks: list[str]) -> None:
            self._log(file, is_saved=self._marks[file].taste == taste)
            for remark in remarks:
                around.tell(remark)

        around.writing.run(write, written, around.warn)
