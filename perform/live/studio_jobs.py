"""What the conductor asks of the studio's process, and what comes back."""

from typing import NamedTuple, get_args

from perform.api.studio import Studio
from perform.derive.commissions import Harmonization, Improvisation, Parts, Setting
from perform.derive.library import StyleFile
from perform.errors import PerformError
from perform.live.messages import Working
from perform.music.pitch import Spelling
from perform.music.score import FigureNote, Meter


class Prepare(NamedTuple):
    styles: tuple[StyleFile, ...]
    harmonizes: bool


class Done(NamedTuple):
    parts: Parts = ()
    problem: str | None = None


Job = Prepare | Improvisation | Harmonization
Result = Done | Working

MESSAGES: tuple[type, ...] = (
    *(*get_args(Job), *get_args(Result)),
    *(Setting, StyleFile, Spelling, Meter, FigureNote),
)


def work(studio: Studio, job: Job) -> Done:
    try:
        if isinstance(job, Prepare):
            studio.prepare(*job)
            return Done()
        return Done(studio.fill(job))
    except PerformError as error:
        return Done(problem=str(error))
    except Exception as error:  # one odd melody must not cost the models that are loaded
        return Done(problem=f"a fault in Perform: {error!r}")
