"""The performer's marks of good and bad, and the tastes that learn from them."""

from collections import deque
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from perform.derive.library import STAGE_TASTE
from perform.derive.trace import Trace, TraceStep
from perform.errors import PerformError
from perform.files.atomic import free_names
from perform.files.learned.taste import read_taste, write_taste
from perform.files.paths import output_path
from perform.files.take.folder import dated
from perform.files.take.lines import TakeRow
from perform.files.take.state import marks_row, read_marks
from perform.live.conductor.sender import Queued
from perform.live.conductor.wiring import PARTNER
from perform.live.recording.leaving import taste_written
from perform.models.taste.constraints import FEWEST_NOTES, NAMES
from perform.models.taste.marks import Marks
from perform.models.taste.taste import Taste
from perform.music.bars import BarGrid
from perform.music.beat import float_beats, nearest_tick
from perform.music.general_midi import DRUM_CHANNEL
from perform.music.key import MusicalKey
from perform.music.notes import Heading
from perform.music.pitch import note_name
from perform.piece.library import beside
from perform.piece.piece import Piece

if TYPE_CHECKING:
    from perform.live.conductor.conductor import Conductor

_PHRASES_KEPT, _NOTES_KEPT = 12, 128
_SECONDS_TO_REACT = 1.2  # a phrase younger than this had not begun when the hand set out
_BARS_OF_A_PLAIN_PHRASE = 2


@dataclass
class RecentPhrase:
    """A phrase's top line, with the name of the taste that chose it, or that could have."""

    source: object
    taste: str
    key: MusicalKey
    began: float
    pitches: list[int] = field(default_factory=list)
    last_start: float = -1.0
    last_end: float = 0.0


class RecentPhrases:
    """A phrase is what a `best` kept, or an answer. Failing those, it is the first voice's bars."""

    def __init__(self) -> None:
        self._chosen: deque[RecentPhrase] = deque(maxlen=_PHRASES_KEPT)
        self._plain: deque[RecentPhrase] = deque(maxlen=_PHRASES_KEPT)

    def forget(self) -> None:
        self._chosen.clear()
        self._plain.clear()

    def sounded(self, struck: Queued, piece: Piece, now: float) -> None:
        note, origin, heading = struck.note, struck.event.origin, piece.heading
        is_traced = piece.needs_thought or piece.listens  # the way back takes time to follow
        pitched = [voice.name for voice in heading.voices if voice.channel != DRUM_CHANNEL]
        if note.voice == PARTNER:
            last = next((each for each in reversed(self._chosen) if each.source is PARTNER), None)
            goes_on = last if last and note.start <= last.last_end + 1 else None
            phrase = goes_on or _begun(
                self._chosen, RecentPhrase(PARTNER, STAGE_TASTE, heading.key, now)
            )
        elif struck.voice not in pitched:
            return
        elif is_traced and isinstance(origin, Trace) and (chosen := _chosen(origin, heading, now)):
            phrase = _found(self._chosen, chosen)
        elif struck.voice == pitched[0]:
            bars = (
                BarGrid.played(heading).bar_at(struck.event.start).number // _BARS_OF_A_PLAIN_PHRASE
            )
            phrase = _found(self._plain, RecentPhrase(bars, STAGE_TASTE, heading.key, now))
        else:
            return
        if note.start == phrase.last_start:
            phrase.pitches[-1] = max(phrase.pitches[-1], note.pitch)
        else:
            phrase.pitches = [*phrase.pitches[-_NOTES_KEPT:], note.pitch]
        phrase.last_start, phrase.last_end = note.start, note.end

    def just_heard(self, now: float, since_beat: float) -> list[RecentPhrase]:
        """The phrase that a mark made `now` is meant for, and then those before it."""
        for phrases in (self._chosen, self._plain):
            heard = [each for each in reversed(phrases) if len(each.pitches) >= FEWEST_NOTES]
            settled = [each for each in heard if each.began <= now - _SECONDS_TO_REACT] or heard
            if settled and (phrases is self._plain or settled[0].last_end >= since_beat):
                return settled
        return []


def _begun(phrases: deque[RecentPhrase], phrase: RecentPhrase) -> RecentPhrase:
    phrases.append(phrase)
    return phrase


def _found(phrases: deque[RecentPhrase], like: RecentPhrase) -> RecentPhrase:
    return next((each for each in phrases if each.source == like.source), None) or _begun(
        phrases, like
    )


def _chosen(origin: Trace, heading: Heading, now: float) -> RecentPhrase | None:
    steps = list(origin.steps())
    chooser = next(filter(_chooses, steps), None)
    if chooser is None:
        return None
    keys = (
        each for step in reversed(steps) for each in step.arguments if isinstance(each, MusicalKey)
    )
    files = (each for each in chooser.arguments if isinstance(each, str))
    # A bound draw is another phrase each time that it is played.
    playing = origin.ways[0] if chooser not in origin.ways[0].path() else None
    return RecentPhrase((chooser, playing), next(files, STAGE_TASTE), next(keys, heading.key), now)


def _chooses(step: TraceStep) -> bool:
    return step.cause[:2] in (("operator", "best"), ("recall", "answer"))


_BARS_REMEMBERED = 8
_CONSTRAINTS_TOLD = 3


class TasteMarks:
    """Tastes are kept by their files, or by `None` for the stage's own, from piece to piece."""

    def __init__(self, conductor: "Conductor") -> None:
        self.lately = RecentPhrases()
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

    def recall(self, file: Path | None, row: TakeRow) -> None:
        """Take up the marks of an earlier performance, which the journal has already."""
        self._marks[file], self._marked_last = read_marks(row), file
        self.follow_piece()

    def _log(self, file: Path | None, is_saved: bool) -> None:
        self._conductor.log.add(marks_row(str(file or ""), self._marks[file], is_saved))

    def mark(self, good: bool, now: float) -> None:
        music = self._conductor.music
        back = music.stand.current.bars.span(nearest_tick(music.reached), -_BARS_REMEMBERED)
        since = music.reached + float_beats(back)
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
