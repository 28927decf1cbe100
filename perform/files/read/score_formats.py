"""Has music21 parse MusicXML, ABC and kern on all cores. Import this late: it is slow to load."""

import io
import re
import warnings
import zipfile
from collections.abc import Generator, Iterable, Sequence
from contextlib import redirect_stderr, suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from music21 import abcFormat, chord, converter, stream, tie
from music21.musicxml.xmlToM21 import MusicXMLImporter

from perform.errors import PerformError
from perform.files.read.abc import LARGEST_NUMBER, AbcTune, tied_heads, tunes_in, voices_of
from perform.files.read.score import work_of
from perform.jobs import map_jobs
from perform.music.key import key_of
from perform.music.work import Work

_BEFORE_A_TUNE = re.compile(r"^(?=X:)", re.MULTILINE)
LARGEST_XML = 64_000_000
_SCORE_NAME = re.compile(r"(?i)(?!META-INF/).*\.(xml|musicxml)")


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
            jobs = []
            for number, tune in enumerate(tunes, 1):
                title, label = f"{path.stem} {number}", tunes_in(tune)[0].reference[:20]
                jobs.append(ScoreJob((header + tune).encode(), kind, title, f"tune X:{label}: "))
            return jobs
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
        return parse_work(data, job.kind, job.title)
    except OSError as error:
        return f"cannot read it: {error.strerror}"
    except PerformError as error:
        return f"{job.label}{error}"


def parse_work(data: bytes, kind: str, title: str) -> Work:
    """Parse a score, or the first tune of an ABC text."""
    try:
        # music21 remarks on engraving, which is nothing to us, and raises every kind of error.
        with warnings.catch_warnings(action="ignore"), redirect_stderr(io.StringIO()):
            return work_of(_score(data, kind), title)
    except Exception as error:
        reason = " ".join(str(error).split())[:200] or type(error).__name__
        raise PerformError(f"cannot read it as {kind}: {reason}") from None


def _score(data: bytes, kind: str) -> stream.Score:
    if kind == "MusicXML":
        return _musicxml(data)
    text = "\n".join(data.decode("utf-8-sig", errors="replace").splitlines()) + "\n"
    return _kern(text) if kind == "kern" else _abc(tunes_in(text)[0])


def _musicxml(data: bytes) -> stream.Score:
    if data.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            data = _unpacked(archive, _root_name(archive))
    root = ElementTree.fromstring(data)
    if root.tag != "score-partwise":
        raise ValueError(f"it holds <{root.tag}>, not <score-partwise>")
    _check_meters(beats.text or "" for beats in root.iter("beats"))
    for barline in root.iter("barline"):
        # Repeats are not played, and music21 would list each number of an ending such as 1-9999999.
        barline[:] = [each for each in barline if each.tag != "ending"]
    importer = MusicXMLImporter()  # type: ignore[no-untyped-call]
    score: stream.Score = importer.stream  # the staves of a piano part go nowhere else
    importer.xmlRootToScore(root, score)  # type: ignore[no-untyped-call]
    return score


def _check_meters(tops: Iterable[str]) -> None:
    """music21 makes an object for each beat of a meter, whose top may be a sum such as 2+3."""
    if any(sum(map(int, re.findall(r"\d+", top))) > LARGEST_NUMBER for top in tops):
        raise ValueError(f"it has a meter of over {LARGEST_NUMBER} beats")


def _root_name(archive: zipfile.ZipFile) -> str:
    """The score that the container names, or else the only one there is."""
    with suppress(ElementTree.ParseError):  # some programs leave a name's ' or & unescaped
        root = ElementTree.fromstring(_unpacked(archive, "META-INF/container.xml"))
        if (entry := root.find(".//{*}rootfile")) is not None:
            return entry.attrib["full-path"]
    scores = [name for name in archive.namelist() if _SCORE_NAME.fullmatch(name)]
    if len(scores) != 1:
        raise ValueError("its container.xml names no score")
    return scores[0]


def _unpacked(archive: zipfile.ZipFile, name: str) -> bytes:
    if archive.getinfo(name).file_size > LARGEST_XML:
        raise ValueError(f"it unpacks to more than {LARGEST_XML // 10**6} MB")
    return archive.read(name)


def _kern(text: str) -> stream.Score:
    if "**kern" not in text:
        raise ValueError("it has no **kern spine")
    _check_meters(re.findall(r"\*M(\d+)", text))
    parsed = converter.parseData(text, format="humdrum")
    if not isinstance(parsed, stream.Score):
        raise ValueError("it holds more than one score: give each a file of its own")
    return parsed


def _abc(tune: AbcTune) -> stream.Score:
    score = stream.Score()
    for name, text in voices_of(tune):
        handler = abcFormat.ABCHandler()
        handler.process(text)
        voice = abcFormat.translate.abcToStreamScore(handler)  # type: ignore[no-untyped-call]
        _tie_chords(handler, voice)
        score.metadata = score.metadata or voice.metadata
        for part in voice.parts:
            part.partName = name
            score.insert(0, part)
    return score


def _tie_chords(handler: abcFormat.ABCHandler, voice: stream.Score) -> None:
    """music21 sees the ties of chords, but leaves them off the notes."""
    written = [
        each for each in handler.tokens if isinstance(each, abcFormat.ABCChord) and each.subTokens
    ]
    # A chord that overfills its bar has been split, and only its last piece has no tie onward.
    ends = [each for each in voice[chord.Chord] if not each.tie or each.tie.type == "stop"]
    for token, made in zip(written, ends, strict=False):
        for head, has_own in zip(made.notes, tied_heads(token.src), strict=False):
            if has_own or token.tie in ("start", "continue"):
                head.tie = tie.Tie("start")  # type: ignore[no-untyped-call]
