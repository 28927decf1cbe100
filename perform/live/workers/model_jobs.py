"""The jobs that the conductor gives the models' process, their results, and how each is done."""

from typing import NamedTuple

from perform.derive.library import StyleFile
from perform.derive.requests import Harmonization, Improvisation
from perform.derive.timeline import Parts
from perform.errors import PerformError
from perform.live.messages import Working
from perform.music.notes import Meter, Phrase
from perform.runners.grammar_models import GrammarModels


class Prepare(NamedTuple):
    """A job to load the models that a piece will need, before it asks for them."""

    styles: tuple[StyleFile, ...]
    harmonizes: bool


class WriteGrammar(NamedTuple):
    """A job to write a grammar of what has just been played."""

    phrases: tuple[Phrase, ...]
    meter: Meter
    tempo: float


class Done(NamedTuple):
    """The result of a job: its notes, or a grammar's text, or the problem that stopped it."""

    parts: Parts = ()
    text: str = ""
    problem: str | None = None


ModelJob = Prepare | WriteGrammar | Improvisation | Harmonization
ModelResult = Done | Working


def work(runner: GrammarModels, job: ModelJob) -> Done:
    """Do one job. An error comes back as the result's `problem`."""
    try:
        if isinstance(job, Prepare):
            runner.prepare(*job)
            return Done()
        if isinstance(job, WriteGrammar):
            # Late, since the conductor imports this module and has no use for numpy.
            from perform.runners.played_grammar import grammar_of_playing

            return Done(text=grammar_of_playing(*job))
        return Done(runner.fill(job))
    except PerformError as error:
        return Done(problem=str(error))
    except Exception as error:  # one odd melody must not cost the models that are loaded
        return Done(problem=f"a fault in Perform: {error!r}")
