"""Has music21 parse MusicXML, ABC and kern. Import this late: music21 is slow to load."""

import io
import re
import warnings
import zipfile
from collections.abc import Callable, Iterator
from contextlib import redirect_stderr
from functools import partial
from xml.etree import ElementTree

from music21 import abcFormat, converter, stream
from music21.musicxml.xmlToM21 import MusicXMLImporter

from perform.errors import PerformError
from perform.files.score_reader import work_of
from perform.music.work import Work

LARGEST_XML = 64_000_000
_TUNE_START = re.compile(r"^(?=X:)", re.MULTILINE)
_SHARED_FIELD = re.compile(r"^(?:[LM]:|%%propagate-accidentals).*\n", re.MULTILINE)
_ABC_VERSION = (2, 1, 0)  # before 2.0, music21 does not carry an accidental through its bar


def parse_works(
    data: bytes, kind: str, title: str, advance: Callable[[float], object]
) -> Iterator[Work | PerformError]:
    """Each work in a file, or what is wrong with it. `advance` is told the share that is done."""
    if kind == "MusicXML":
        yield _guarded(partial(_musicxml, data), kind, title)
        return
    text = "\n".join(data.decode("utf-8-sig", errors="replace").splitlines()) + "\n"
    if kind == "kern":
        yield _guarded(partial(_kern, text), kind, title)
        return
    # Tunes are parsed apart, so that a bad one, or a repeated number, costs no others.
    header, *tunes = _TUNE_START.split(text)
    if not tunes:
        yield _guarded(partial(_abc, text), kind, title)
    shared = "".join(_SHARED_FIELD.findall(header))
    for number, tune in enumerate(tunes, 1):
        reference, _, body = tune.partition("\n")
        name = f"{title} {number}" if len(tunes) > 1 else title
        work = _guarded(partial(_abc, f"X:1\n{shared}{body}"), kind, name)
        label = reference.partition("%")[0].strip()[:20]
        yield work if isinstance(work, Work) else PerformError(f"tune {label}: {work}")
        advance(number / len(tunes))


def _guarded(parse: Callable[[], stream.Score], kind: str, title: str) -> Work | PerformError:
    try:
        # music21 remarks on engraving, which is nothing to us, and raises every kind of error.
        with warnings.catch_warnings(action="ignore"), redirect_stderr(io.StringIO()):
            return work_of(parse(), title)
    except Exception as error:
        reason = " ".join(str(error).split())[:200] or type(error).__name__
        return PerformError(f"cannot read it as {kind}: {reason}")


def _musicxml(data: bytes) -> stream.Score:
    if data.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            data = _unpacked(archive, _root_name(archive))
    root = ElementTree.fromstring(data)
    if root.tag != "score-partwise":
        raise ValueError(f"it holds <{root.tag}>, not <score-partwise>")
    score = stream.Score()
    MusicXMLImporter().xmlRootToScore(root, score)  # type: ignore[no-untyped-call]
    return score


def _root_name(archive: zipfile.ZipFile) -> str:
    root = ElementTree.fromstring(_unpacked(archive, "META-INF/container.xml"))
    entry = root.find(".//{*}rootfile")
    if entry is None:
        raise ValueError("its container.xml names no score")
    return entry.attrib["full-path"]


def _unpacked(archive: zipfile.ZipFile, name: str) -> bytes:
    if archive.getinfo(name).file_size > LARGEST_XML:
        raise ValueError(f"it unpacks to more than {LARGEST_XML // 10**6} MB")
    return archive.read(name)


def _kern(text: str) -> stream.Score:
    if "**kern" not in text:
        raise ValueError("it has no **kern spine")
    parsed = converter.parseData(text, format="humdrum")
    if not isinstance(parsed, stream.Score):
        raise ValueError("it holds more than one score: give each a file of its own")
    return parsed


def _abc(text: str) -> stream.Score:
    if not re.search(r"^K:", text, re.MULTILINE):
        raise ValueError("it has no K: line")
    if not re.search(r"^(?:L:|M:\s*[\dC])", text, re.MULTILINE):
        text = "L:1/8\n" + text  # the standard's default, which music21 lacks
    handler = abcFormat.ABCHandler(abcVersion=_ABC_VERSION)
    handler.process(text)
    score: stream.Score = abcFormat.translate.abcToStreamScore(handler)  # type: ignore[no-untyped-call]
    return score
