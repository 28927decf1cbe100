"""Does the continuator's jobs, in a process of its own on stage and in place offline."""

from dataclasses import replace
from fractions import Fraction
from pathlib import Path

from perform.api import model_jobs as jobs
from perform.api.listening import save_style
from perform.errors import PerformError
from perform.files.style import read_phrases
from perform.models.continuator import Continuator
from perform.music.score import FigureNote

_FINEST = 960


class ModelHost:
    def __init__(self) -> None:
        self._continuator = Continuator()
        self._styles: set[str] = set()

    def work(self, job: jobs.Job) -> jobs.Result:
        continuator, news = self._continuator, ""
        try:
            match job:
                case jobs.Ask():
                    return jobs.Answered(job.ticket, self._answer(job))
                case jobs.Learn():
                    continuator.learn(job.phrase)
                case jobs.Forget():
                    news = (
                        "forgot the last phrase"
                        if continuator.forget_last()
                        else "nothing to forget"
                    )
                case jobs.LoadStyle() if job.path not in self._styles:
                    continuator.learn(*read_phrases(Path(job.path)), lasting=True)
                    self._styles.add(job.path)
                case jobs.SaveStyle():
                    if not continuator.notes_learned:
                        raise PerformError("nothing has been learned, so no style is written")
                    save_style(continuator, job.path)
                    news = f"wrote {job.path}"
        except PerformError as error:
            return jobs.Knows(continuator.notes_learned, str(error), failed=True)
        return jobs.Knows(continuator.notes_learned, news)

    def _answer(self, ask: jobs.Ask) -> tuple[FigureNote, ...]:
        continuator = self._continuator
        continuator.manner = replace(
            continuator.manner, daring=ask.daring, length=ask.length, half_life=ask.half_life
        )
        if ask.way == "free":
            pace = ask.tempo / 60 * _FINEST
            return tuple(
                FigureNote(
                    Fraction(round(start * pace), _FINEST),
                    Fraction(max(1, round(length * pace)), _FINEST),
                    pitch,
                    velocity,
                )
                for start, length, pitch, velocity, _ in continuator.answer(
                    ask.seed, key=ask.key
                ).notes
            )
        if ask.way == "beats" and ask.so_far and ask.so_far.notes:
            continuator.learn(ask.so_far)
            try:
                return self._answer(ask._replace(so_far=None))
            finally:
                continuator.forget_last()
        time = (ask.seed, ask.beats, ask.tempo)
        if ask.way == "beats":
            answer = continuator.answer_on_beats(*time, key=ask.key, chords=ask.chords)
        else:
            answer = continuator.accompany(*time, ask.held, key=ask.key, so_far=ask.so_far)
        return tuple(FigureNote(*note) for note in answer.notes)
