"""What the conductor asks of the runner's process, and what comes back."""

from typing import NamedTuple

from perform.derive.library import StyleFile
from perform.derive.requests import Harmonization, Improvisation
from perform.derive.timeline import Parts
from perform.errors import PerformError
from perform.live.messages import Working
from perform.music.notes import Meter, Phrase
from perform.runners.grammar_models import GrammarModels


class Prepare(NamedTuple):
    styles: tuple[StyleFile, ...]
    harmonizes: bool


class WriteGrammar(NamedTuple):
    """For a grammar of what has just been played."""

    phrases: tuple[Phrase, ...]
    meter: Meter
    tempo: float


class Done(NamedTuple):
    parts: Parts = ()
    text: str = ""
    problem: str | None = None


ModelJob = Prepare | WriteGrammar | Improvisation | Harmonization
ModelResult = Done | Working


def work(runner: GrammarModels, job: ModelJob) -> Done:
    try:
        if isinstance(job, Prepare):
            runner.prepare(*job)
            return Done()
        if isinstance(job, WriteGrammar):
            from perform.runners.played_grammar import (
                grammar_of_playing,  # the conductor has no use for numpy
            )

            return Done(text=grammar_of_playing(*job))
        return Done(runner.fill(job))
    except PerformError as error:
        return Done(problem=str(error))
    except Exception as error:  # one odd melody must not cost the models that are loaded
        return Done(problem=f"a fault in Perform: {error!r}")
