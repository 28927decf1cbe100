"""Reads MUSIC: any mix of files, folders and works of music21's corpus."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from perform.errors import PerformError
from perform.files.paths import one_or_several, user_path
from perform.files.read import score_cache
from perform.files.read.midi import is_midi, read_midi
from perform.files.read.score_cache import Parsed
from perform.files.read.sources import KINDS, files_of
from perform.models.transcription.hearing import Hearing
from perform.music.work import Work
from perform.progress import Progress

if TYPE_CHECKING:
    from perform.files.read.score_formats import ScoreJob

Music: TypeAlias = str | Path | Iterable[str | Path]
"""Files (MIDI, MusicXML, ABC, kern, audio), folders and ``corpus:NAME``: one, or several."""
_MEGABYTES = {"MIDI": 16, "MusicXML": 64, "ABC": 4, "kern": 4}


class MusicRead(NamedTuple):
    """The works that were read, and their files.

    `warnings` name each file, tune or work that was passed over, and say why.
    """

    works: list[Work]
    warnings: list[str]
    files: list[Path]


class _Unparsed(NamedTuple):
    """A score that is not in the cache yet."""

    entry: Path
    jobs: list["ScoreJob"]


def read(
    music: Music,
    *,
    part: str | None = None,
    progress: Progress | None = None,
    hearing: Hearing | None = None,
) -> MusicRead:
    """Read each work at sounding pitch, with ties merged and repeats not expanded.

    Audio is heard as one melody, in the way that `hearing` says. A key in it is every work's key.
    A fault in a file that was named is an error. One in a folder, or in one tune of several, is
    a warning, as long as something can be read.
    """
    sources = one_or_several(music)
    named = {path: path == user_path(each) for each in sources for path in files_of(each)}
    reading = MusicRead([], [], list(named))
    hearing = hearing or Hearing()
    key = hearing.given_key()
    for path, parsed in zip(named, _parse_all(reading.files, hearing, progress), strict=True):
        works, faults = _only(part, parsed) if part else parsed
        if named[path] and not works:
            raise PerformError(f"{path}: {faults[0]}")
        reading.works.extend(replace(work, key=key) if key else work for work in works)
        reading.warnings.extend(f"{path}: {fault}" for fault in faults)
    if not reading.works:
        raise PerformError("\n".join([*reading.warnings[:10], "no music could be read"]))
    return reading


def _only(part: str, parsed: Parsed) -> Parsed:
    chosen = Parsed([], [*parsed.faults])
    for work in parsed.works:
        try:
            chosen.works.append(work.part(part))
        except PerformError as error:
            chosen.faults.append(str(error))
    return chosen


def _parse_all(paths: list[Path], hearing: Hearing, progress: Progress | None) -> Iterator[Parsed]:
    """In order, though the scores that need parsing are put off, to be parsed side by side."""
    done = 0

    def advance(path: Path, share: float) -> None:
        if progress:
            progress(done + share, len(paths), f"reading {path.name}")

    put_off: dict[Path, Parsed | _Unparsed] = {}
    for path in paths:
        advance(path, 0)
        opened = _open(path, hearing, partial(advance, path))
        done += isinstance(opened, Parsed)
        if isinstance(opened, Parsed) and not put_off:
            yield opened
        else:
            put_off[path] = opened
    if not put_off:
        return
    from perform.files.read.score_formats import outcomes_of

    jobs = [job for each in put_off.values() if isinstance(each, _Unparsed) for job in each.jobs]
    with closing(outcomes_of(jobs)) as outcomes:
        for path, opened in put_off.items():
            if isinstance(opened, _Unparsed):
                opened = _collect(opened, outcomes, partial(advance, path))
                done += 1
            yield opened


def _open(path: Path, hearing: Hearing, advance: Callable[[float], object]) -> Parsed | _Unparsed:
    try:
        data, kind = _contents(path)
        if kind == "MIDI":
            return Parsed([read_midi(data, path.stem)], [])
        if kind == "audio":
            from perform.files.read.audio import read_audio

            return read_audio(path, hearing, advance)
    except OSError as error:
        return Parsed([], [f"cannot read it: {error.strerror}"])
    except PerformError as error:
        return Parsed([], [str(error)])

    entry = score_cache.entry_for(data, path.name)
    if parsed := score_cache.fetch(entry):
        return parsed
    from perform.files.read.score_formats import jobs_for

    return _Unparsed(entry, jobs_for(path, data, kind))


def _collect(
    score: _Unparsed, outcomes: Iterator[Work | str], advance: Callable[[float], object]
) -> Parsed:
    parsed = Parsed([], [])
    for number, outcome in enumerate(islice(outcomes, len(score.jobs)), 1):
        if isinstance(outcome, Work):
            parsed.works.append(outcome)
        else:
            parsed.faults.append(outcome)
        advance(number / len(score.jobs))
    if parsed.works:
        score_cache.keep(score.entry, parsed)
    return parsed


def _contents(path: Path) -> tuple[bytes, str]:
    if not path.is_file():
        raise PerformError("it is not an ordinary file")
    with path.open("rb") as file:
        head = file.read(12)
        kind = "MIDI" if is_midi(head) else KINDS.get(path.suffix.lower())
        if kind is None:
            raise PerformError(f"music is read from files that end with {', '.join(KINDS)}")
        if not head:
            raise PerformError("the file is empty")
        if kind == "audio":  # read as a stream, so it may be of any size
            return b"", kind
        if path.stat().st_size > _MEGABYTES[kind] * 10**6:
            raise PerformError(f"it is too big: the most for {kind} is {_MEGABYTES[kind]} MB")
        return head + file.read(), kind
