"""Runs the continuator, the model that answers a player in their own style.

It loads and saves what the model knows, chooses among its answers, and does its jobs: in a process
of its own on stage, and in place offline.
"""

from collections.abc import Callable, Iterable
from dataclasses import replace
from fractions import Fraction
from itertools import groupby
from operator import itemgetter
from pathlib import Path

from perform.derive.chance import nth
from perform.errors import PerformError
from perform.files.learned.style import add_phrases, read_phrases
from perform.files.learned.taste import taste_of
from perform.files.paths import output_path, user_path
from perform.models.analysis.keys import key_of_notes
from perform.models.continuator.answer import Answer, AnyNote, Manner
from perform.models.continuator.continuator import Continuator
from perform.models.taste.taste import Taste
from perform.music.beat import Exact
from perform.music.general_midi import DRUM_CHANNEL
from perform.music.key import MusicalKey, key_of
from perform.music.notes import FigureNote, PlayedNote
from perform.runners import continuator_jobs as jobs

_CANDIDATES = 8  # answers for a taste to choose among
_FREE_TIME_STEPS = 1008  # a beat: finer than a millisecond at common tempos


def best_by_taste(
    answer: Callable[[int], Answer[AnyNote]], seed: int, taste: Taste, key: MusicalKey
) -> Answer[AnyNote]:
    """Return the answer that `taste` likes best, of several from seeds that follow from `seed`.

    The first candidate is the answer of `seed` itself, which a neutral taste keeps.
    """
    if len(taste.tiers) == 1:
        return answer(seed)

    def cost(candidate: Answer[AnyNote]) -> tuple[float, ...]:
        chords = groupby(candidate.notes, itemgetter(0))
        top: list[int] = [max(note.pitch for note in chord) for _, chord in chords]
        return len(candidate.relaxed), *taste.cost(top, key)

    seeds = (seed, *(nth(seed, count) for count in range(_CANDIDATES - 1)))
    return min(map(answer, seeds), key=cost)


def in_beats(notes: Iterable[PlayedNote], tempo: Exact | float) -> tuple[FigureNote, ...]:
    """Convert notes from seconds to beats at `tempo`, keeping their free timing."""

    def beats(seconds: float, fewest_steps: int) -> Fraction:
        steps = round(seconds * tempo / 60 * _FREE_TIME_STEPS)
        return Fraction(max(steps, fewest_steps), _FREE_TIME_STEPS)

    return tuple(
        FigureNote(beats(start, 0), beats(length, 1), pitch, velocity, channel == DRUM_CHANNEL)
        for start, length, pitch, velocity, channel in notes
    )


class ContinuatorRunner:
    """A continuator that is driven by the messages of `continuator_jobs`."""

    def __init__(self) -> None:
        self._continuator = Continuator()
        self._styles: set[str] = set()

    def work(self, job: jobs.ContinuatorJob) -> jobs.ContinuatorResult:
        """Do one job, and return its result. A `PerformError` comes back as a failed status."""
        continuator, news = self._continuator, ""
        try:
            match job:
                case jobs.AskForAnswer():
                    return jobs.Answered(job.ticket, self._answer(job))
                case jobs.Learn():
                    continuator.learn(job.phrase, placement=job.placement)
                case jobs.Forget(quietly=True):
                    continuator.forget_last()
                case jobs.ForgetAll():
                    news = (
                        "forgot every phrase" if continuator.forget_all() else "nothing to forget"
                    )
                case jobs.Forget():
                    forgot = continuator.forget_last()
                    news = "forgot the last phrase" if forgot else "nothing to forget"
                case jobs.LoadStyle() if job.path not in self._styles:
                    continuator.learn(*read_phrases(Path(job.path)), lasting=True)
                    self._styles.add(job.path)
                case jobs.SaveStyle():
                    if not continuator.notes_learned:
                        raise PerformError("nothing has been learned, so no style is written")
                    save_style(continuator, job.path)
                    news = f"added what has been learned to {job.path}"
        except PerformError as error:
            return jobs.ContinuatorStatus(continuator.notes_learned, str(error), failed=True)
        return jobs.ContinuatorStatus(continuator.notes_learned, news)

    def _answer(self, ask: jobs.AskForAnswer) -> tuple[FigureNote, ...]:
        continuator = self._continuator
        continuator.manner = replace(
            continuator.manner,
            daring=ask.daring,
            length=ask.length,
            half_life=ask.half_life or Manner().half_life,
            develop=ask.develop,
        )
        key = key_of(*ask.key).pitch_classes if ask.key else None
        if ask.way == "free":
            free = self._chosen(lambda seed: continuator.answer(seed, key=key), ask)
            return in_beats(free, ask.tempo)
        time = (ask.beats, ask.tempo)
        with continuator.with_unfinished(ask.so_far, ask.placement):
            return self._chosen(
                lambda seed: continuator.answer_on_beats(
                    seed, *time, harmony=ask.harmony, meter=ask.meter, into_bar=ask.into_bar
                ),
                ask,
            )

    def _chosen(
        self, answer: Callable[[int], Answer[AnyNote]], ask: jobs.AskForAnswer
    ) -> tuple[AnyNote, ...]:
        """Out of the piece's key, an answer is judged in that of the phrase that it answers."""
        if ask.taste is None:
            return answer(ask.seed).notes
        taste, heard = taste_of(ask.taste), self._continuator.phrases[-1:]
        key = key_of(*ask.key) if ask.key else key_of_notes(heard[0].notes if heard else ())
        return best_by_taste(answer, ask.seed, taste, key).notes


def save_style(continuator: Continuator, out: str | Path, inputs: Iterable[Path] = ()) -> None:
    """Add all that a continuator knows to a ``.style`` file, which may be a new one."""
    add_phrases(output_path(out, ".style"), continuator.phrases, inputs)


def load_style(style: str | Path | None = None, manner: Manner | None = None) -> Continuator:
    """Return a continuator that has `style` as its long-term memory, or else knows nothing yet."""
    continuator = Continuator(manner)
    if style is not None:
        continuator.learn(*read_phrases(user_path(style)), lasting=True)
    return continuator
