"""Writes all that a performance has made, on leaving, and says how to go on from there.

The conductor does this, even if its client has died. The client does if the conductor has.
"""

import shlex
import subprocess
import sys
import tempfile
import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from perform.api.takes import recording_of
from perform.errors import PerformError
from perform.files.atomic import free_names, make_private_folder
from perform.files.learned.style import add_phrases, read_phrases
from perform.files.learned.taste import write_taste
from perform.files.paths import is_shipped, user_path
from perform.files.take.folder import dated, find_take, takes_folder
from perform.files.take.lines import decoded
from perform.files.take.state import PerformerState, read_marks, read_phrase_row, read_state
from perform.language.edits import written
from perform.live.messages import Leaving, Logging, Plan, Remark, Report
from perform.live.recording.journal import Entry, Journal, TakePosition
from perform.live.recording.take_file import TakeFile
from perform.music.notes import Phrase
from perform.wording import counted


def save_all(
    plan: Plan, journal: Journal, report: Callable[[Report], object], disk_answers: bool = True
) -> str | None:
    """Write the recording, take, phrases and marks, and return what failed, if anything.

    One failure stops no other step. Unless `disk_answers`, the takes folder is left alone.
    """
    report(Leaving())
    saver = _Saver(plan, journal, report, disk_answers)
    saves = (saver.save_recording, saver.save_take, saver.save_phrases, saver.save_marks)
    for step in (*saves, saver.tell_how_to_resume):
        try:
            step()
        except PerformError as error:
            saver.problems.append(str(error))
        except Exception:
            saver.problems.append(f"a fault in Perform:\n{traceback.format_exc()}")
    return "\n".join(saver.problems) or None


class _Saver:
    """The steps of `save_all`. A file that its own folder will not take goes to another."""

    def __init__(
        self, plan: Plan, journal: Journal, report: Callable[[Report], object], disk_answers: bool
    ) -> None:
        assert journal.latest.state
        self.problems: list[str] = []
        self._plan, self._journal, self._report = plan, journal, report
        self._state = read_state(journal.latest.state)
        self._title = Path(self._state.current).stem or "jam"
        self._take: Path | None = None
        self._folders = [takes_folder, Path.cwd, _temporary_folder][0 if disk_answers else 1 :]

    def _tell(self, text: str) -> None:
        self._report(Remark(text))

    def _write_somewhere(self, what: str, write_in: Callable[[Path], Path]) -> Path:
        """Write in the first of the folders that will have it."""
        errors: list[Exception] = []
        for folder in self._folders:
            try:
                return write_in(folder())
            except (PerformError, OSError) as error:
                errors.append(error)
        raise PerformError(f"{what} could not be kept anywhere: {errors[0]}")

    def _beside_take(self, ending: str, what: str, write: Callable[[Path], object]) -> Path:
        stem = self._take.stem if self._take else dated(self._title)

        def write_in(folder: Path) -> Path:
            make_private_folder(folder)
            name = Path(stem + ending)
            write(path := next(free_names(folder, name.stem, name.suffix)))
            return path

        return self._write_somewhere(what, write_in)

    def save_recording(self) -> None:
        """Write the file that the plan asks to `record`."""
        plan, lines = self._plan, self._journal.recording
        if plan.record is None or lines is None:
            return
        if not self._journal.has_notes:
            raise PerformError(f"nothing was played, so {plan.record} is not written")
        heard, soundfont = recording_of(bytes(lines)), plan.soundfont and Path(plan.soundfont)
        try:
            heard.write(plan.record, soundfont or None)
        except PerformError as error:
            self.problems.append(str(error))
            path = self._beside_take(".mid", "the recording", heard.write)
            self.problems[-1] += f"; the recording is in {path} instead"
        for remark in heard.remarks:
            self._tell(remark)

    def save_take(self) -> None:
        """Write the rows that are not yet in the take's file."""
        journal, path = self._journal, self._journal.checkpoint.take.path
        if journal.needs_take and journal.unstored:
            self._take = self._write_somewhere("the rest of the take", self._store)
        elif path and takes_folder in self._folders:
            self._take = find_take(Path(path))

    def _store(self, folder: Path) -> Path:
        journal, position = self._journal, self._journal.checkpoint.take
        file = TakeFile(
            position if folder == takes_folder() else TakePosition(stored=position.stored)
        )
        try:
            file.write(bytes(journal.unstored), journal.stored, folder, self._title)
        finally:
            file.close()
            journal.add(Entry("", journal.checkpoint._replace(take=file.position)))
        path = str(file.position.path)
        if path != position.path:
            self._report(Logging(path))
            self._tell(f"the {'rest of the take' if position.path else 'take'} is in {path}")
        return find_take(Path(path)) or Path(path)

    def save_phrases(self) -> None:
        """Add the player's phrases to the plan's style file, or else keep them beside the take."""
        latest, style = self._journal.latest, self._plan.save_style
        if style:
            try:
                self._save_style(style, _phrases(latest.phrases))
                return
            except PerformError as error:
                self.problems.append(str(error))
        if new := _phrases(latest.phrases[latest.inherited :]):
            path = self._beside_take(".style", "your phrases", partial(add_phrases, phrases=new))
            self._tell(f"kept {counted(len(new), 'phrase')} of yours in {path}")

    def _save_style(self, style: str, phrases: list[Phrase]) -> None:
        drawn_on = []
        for path in self._journal.checkpoint.styles:
            with suppress(PerformError):  # if it has gone since, the player's own still count
                drawn_on += read_phrases(Path(path))
        if drawn_on or phrases:
            add_phrases(user_path(style), [*drawn_on, *phrases])
            self._tell(f"added what has been learned to {style}")
        else:
            self._tell("nothing has been learned, so no style is written")

    def save_marks(self) -> None:
        """Write each taste that the marks have made and that is not yet saved."""
        for file, row in self._journal.latest.marks.items():
            if not row[2]:
                ending = f"-{Path(file).stem}.taste" if file else ".taste"
                write = partial(write_taste, taste=read_marks(row).taste)
                self._tell(taste_written(self._beside_take(ending, "your marks", write)))

    def tell_how_to_resume(self) -> None:
        """Report the command line that goes on from here."""
        if self._journal.needs_take:
            words = ["perform", *self._command()]
            typed = subprocess.list2cmdline(words) if sys.platform == "win32" else shlex.join(words)
            seed = self._state.pieces[self._state.current].seed
            here = "here" if str(seed) in words else f"here, with seed {seed}"
            self._tell(f"to go on from {here}: {typed}")

    def _command(self) -> list[str]:
        """Return that command's words. Options show what they can, and the take has the rest."""
        plan, state, checkpoint = self._plan, self._state, self._journal.checkpoint
        latest, (seed, moves, _) = self._journal.latest, state.pieces[state.current]
        has_more = latest.phrases or latest.marks or len(state.set_list) > 1 or _has_switches(state)
        take = self._take if has_more else None
        pieces = (state.set_list if take else [state.current]) if state.current else []
        # These two hold for a whole set, whose pieces may each have their own.
        given_seed, mode = (plan.seed, plan.mode) if pieces[1:] else (seed, state.mode or plan.mode)
        values = {move.name: written(move.value) for move in moves if move.value is not None}
        values |= {name: f"{value:g}" for name, value in state.settings.items()}
        options = [
            ("--out", checkpoint.output),
            ("--in", checkpoint.input),
            ("--clock", plan.clock),
            ("--soundfont", plan.soundfont),
            ("--osc-in", plan.osc_in and "{}:{}".format(*plan.osc_in)),
            ("--osc-out", plan.osc_out and "{}:{}".format(*plan.osc_out)),
            ("--mode", mode),
            ("--style", plan.style),
            ("--save-style", plan.save_style),
            ("--taste", plan.taste),
            ("--record", plan.record),
            ("--seed", None if given_seed is None else str(given_seed)),
            *(("--set", f"{name}={value}") for name, value in values.items()),
            ("--resume", take and str(take)),
        ]
        given = (word for option, value in options if value for word in (option, value))
        flags = [] if plan.watched else ["--headless"]
        flags += ["--allow-network"] if plan.allow_network and pieces else []
        return ["play" if pieces else "jam", *map(_as_typed, pieces), *flags, *given]


def taste_written(path: Path) -> str:
    """Return the remark that says where a taste was written, and how to use it."""
    return f"wrote the taste that your marks made to {path}; name it in best(…) or --taste"


def _phrases(lines: list[bytes]) -> list[Phrase]:
    phrases = []
    for line in lines:
        with suppress(PerformError):  # it came damaged from an earlier take, as has been told
            phrases.append(read_phrase_row(decoded(line)).phrase)
    return phrases


def _has_switches(state: PerformerState) -> bool:
    key = state.pieces[state.current].key
    return any((state.muted, state.soloed, state.holds, state.scene, state.copy, *key))


def _as_typed(piece: str) -> str:
    return Path(piece).stem if is_shipped(Path(piece)) else piece


def _temporary_folder() -> Path:
    return Path(tempfile.gettempdir())
