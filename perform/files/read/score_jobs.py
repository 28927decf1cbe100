"""Parses scores on all cores, a score or a tune to a job. Import this late, as it loads music21."""

import re
from collections.abc import Generator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from perform.errors import PerformError
from perform.files.read import score_formats
from perform.files.read.abc import tunes_in
from perform.jobs import map_jobs
from perform.music.key import key_of
from perform.music.work import Work

_BEFORE_A_TUNE = re.compile(r"^(?=X:)", re.MULTILINE)


class ScoreJob(NamedTuple):
    """One work to parse. A file is read only when its turn comes, so that few are held at once."""

    source: Path | bytes
    kind: str
    title: str
    label: str = ""
    """What goes before a fault, to tell this tune from the others of its file."""


def jobs_for(path: Path, data: bytes, kind: str) -> list[ScoreJob]:
    """Return the jobs that parse a file: one for each tune of an ABC file, or else just one."""
    if kind == "ABC":  # tunes are parsed apart, so that a bad one costs no others
        text = "\n".join(data.decode("utf-8-sig", errors="replace").splitlines())
        header, *tunes = _BEFORE_A_TUNE.split(text)
        if len(tunes) > 1:
            return [
                ScoreJob(
                    (header + tune).encode(),
                    kind,
                    f"{path.stem} {number}",
                    f"tune X:{tunes_in(tune)[0].reference[:20]}: ",
                )
                for number, tune in enumerate(tunes, 1)
            ]
    return [ScoreJob(path.absolute(), kind, path.stem)]


def outcomes_of(jobs: Sequence[ScoreJob]) -> Generator[Work | str, None, None]:
    """Yield each job's work, or what is wrong with it, in order."""
    for outcome in map_jobs(_parse, jobs):
        if isinstance(outcome, Work):  # a worker sends a copy of the key, but equal keys are one
            outcome = replace(outcome, key=key_of(outcome.key.tonic, outcome.key.scale))
        yield outcome


def _parse(job: ScoreJob) -> Work | str:
    try:
        data = job.source.read_bytes() if isinstance(job.source, Path) else job.source
        return score_formats.parse_work(data, job.kind, job.title)
    except OSError as error:
        return f"cannot read it: {error.strerror}"
    except PerformError as error:
        return f"{job.label}{error}"
