"""The performer's marks of good and bad, and the tastes that learn from them."""

from collections import deque
from dataclasses import dataclass, field
from pathlib import Path

from perform.derive.library import STAGE_TASTE
from perform.derive.trace import Trace, TraceStep
from perform.errors import PerformError
from perform.files.atomic import free_names
from perform.files.learned.taste import read_taste, write_taste
from perform.files.paths import output_path
from perform.files.take.folder import dated
from perform.files.take.lines import TakeRow
from perform.files.take.state import marks_row, read_marks
from perform.language.operators import OPERATORS
from perform.live.conductor.clock import ConductorClock
from perform.live.conductor.playback import Playback
from perform.live.conductor.player_input import PlayerInput
from perform.live.conductor.sender import Queued
from perform.live.conductor.services import Services
from perform.live.conductor.take_log import TakeLog
from perform.live.conductor.wiring import PARTNER
from perform.live.recording.save_on_exit import taste_written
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

_PHRASES_KEPT, _NOTES_KEPT = 12, 128
_SECONDS_TO_REACT = 1.2  # a phrase younger than this had not begun when the performer reacted
_BARS_OF_A_PLAIN_PHRASE = 2
_BARS_REMEMBERED = 8
_CONSTRAINTS_TOLD = 3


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
    """The last few phrases that were heard, which a mark may be meant for.

    A phrase is what a `best` kept, or an answer. Failing those, it is the first voice's bars.
    """

    def __init__(self) -> None:
        self._chosen: deque[RecentPhrase] = deque(maxlen=_PHRASES_KEPT)
        self._plain: deque[RecentPhrase] = deque(maxlen=_PHRASES_KEPT)

    def forget(self) -> None:
        """Drop every phrase."""
        self._chosen.clear()
        self._plain.clear()

    def sounded(self, struck: Queued, piece: Piece, now: float) -> None:
        """Add a note that was sent to its phrase, if it belongs to one."""
        note, origin, heading = struck.note, struck.event.origin, piece.heading
        is_traced = piece.needs_model or piece.listens  # the way back takes time to follow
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
            bar = BarGrid.played(heading).bar_at(struck.event.start)
            bars = bar.number // _BARS_OF_A_PLAIN_PHRASE
            phrase = _found(self._plain, RecentPhrase(bars, STAGE_TASTE, heading.key, now))
        else:
            return
        if note.start == phrase.last_start:
            phrase.pitches[-1] = max(phrase.pitches[-1], note.pitch)
        else:
            phrase.pitches = [*phrase.pitches[-_NOTES_KEPT:], note.pitch]
        phrase.last_start, phrase.last_end = note.start, note.end

    def just_heard(self, now: float, since_beat: float) -> list[RecentPhrase]:
        """Return the phrase that a mark made `now` is meant for, and then those before it."""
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
    known = next((each for each in phrases if each.source == like.source), None)
    return known or _begun(phrases, like)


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
    kind, name = step.cause[:2]
    if kind == "operator":
        return name in OPERATORS and OPERATORS[name].model == "taste"
    return (kind, name) == ("recall", "answer")


class TasteMarks:
    """The performer's marks, and the taste that each set of them has made.

    Tastes are kept by their files, or by `None` for the stage's own, from piece to piece.
    """

    def __init__(
        self,
        clock: ConductorClock,
        services: Services,
        log: TakeLog,
        playback: Playback,
        player_input: PlayerInput,
    ) -> None:
        self._clock, self._services, self._take_log = clock, services, log
        self._playback, self._player_input = playback, player_input
        self._recent_phrases = RecentPhrases()
        given = playback.plan.taste
        self._marks: dict[Path | None, Marks] = (
            {None: Marks(read_taste(Path(given)))} if given else {}
        )
        self._marked_last: Path | None = None

    def sounded(self, struck: Queued) -> None:
        """Remember a note that was sent, since a mark may be meant for its phrase."""
        self._recent_phrases.sounded(struck, self._playback.piece, self._clock.now)

    def forget_phrases(self) -> None:
        """Forget what was heard, at the end of a run. The marks are kept."""
        self._recent_phrases.forget()

    def _file(self, name: str) -> Path | None:
        return self._services.folder / beside(self._playback.piece.path, name) if name else None

    def _marks_of(self, name: str) -> Marks:
        written = self._playback.piece.library.tastes.get(name)
        return self._marks.get(self._file(name)) or Marks(
            written if isinstance(written, Taste) else Taste()
        )

    def follow_piece(self) -> None:
        """Let what has been learned so far choose for the piece, and for the continuator."""
        playback = self._playback
        for name in {STAGE_TASTE, *playback.piece.library.tastes}:
            if marks := self._marks.get(self._file(name)):
                playback.knobs.set_taste(name, marks.taste)
        self._player_input.set_taste(self._marks_of(STAGE_TASTE).taste)

    def recall(self, file: Path | None, row: TakeRow) -> None:
        """Take up the marks of an earlier performance, which the journal has already."""
        self._marks[file], self._marked_last = read_marks(row), file
        self.follow_piece()

    def _log(self, file: Path | None, is_saved: bool) -> None:
        self._take_log.add(marks_row(str(file or ""), self._marks[file], is_saved))

    def mark(self, good: bool) -> None:
        """Mark the phrase just heard as good or bad, and say what the taste now prefers."""
        playback = self._playback
        back = playback.bars.span(nearest_tick(playback.reached), -_BARS_REMEMBERED)
        since = playback.reached + float_beats(back)
        if not (heard := self._recent_phrases.just_heard(self._clock.now, since)):
            raise PerformError("no phrase has been heard yet, so there is nothing to mark")
        phrase, *earlier = heard
        marks, file = self._marks_of(phrase.taste), self._file(phrase.taste)
        for each in reversed(earlier):
            marks = marks.with_heard(each.pitches, each.key)
        marks = self._marks[file] = marks.with_mark(phrase.pitches, phrase.key, good=good)
        self._log(file, is_saved=False)
        self._marked_last = file
        self.follow_piece()
        opening = " ".join(map(note_name, phrase.pitches[:3]))
        minded = [NAMES[index] for tier in marks.taste.tiers[:-1] for index in tier]
        self._services.tell(
            f"marked {len(phrase.pitches)} notes as {'good' if good else 'bad'} ({opening}…); "
            f"for this performance, {phrase.taste or 'the taste'} ranks highest: "
            + (", ".join(minded[:_CONSTRAINTS_TOLD]) or "nothing")
        )

    def save(self, name: str) -> None:
        """Write the taste that was marked last."""
        if not self._marks:
            raise PerformError("nothing has been marked good or bad, so no taste is written")
        services, file = self._services, self._marked_last
        out, taste = output_path(name, ".taste") if name else None, self._marks[file].taste

        def write() -> list[str]:
            path = out or next(free_names(Path(), dated(file.stem if file else "marks"), ".taste"))
            return [*write_taste(path, taste), taste_written(path)]

        def written(remarks: list[str]) -> None:
            self._log(file, is_saved=self._marks[file].taste == taste)
            for remark in remarks:
                services.tell(remark)

        services.writing.run(write, written, services.warn)
