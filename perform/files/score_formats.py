"""Has music21 parse MusicXML, ABC and kern. Import this late: music21 is slow to load."""

import io
import warnings
import zipfile
from collections.abc import Callable, Iterator
from contextlib import redirect_stderr
from functools import partial
from xml.etree import ElementTree

from music21 import abcFormat, converter, stream
from music21.musicxml.xmlToM21 import MusicXMLImporter

from perform.errors import PerformError
from perform.files.abc_text import Tune, tunes_in, voices_of
from perform.files.score_reader import work_of
from perform.music.work import Work

LARGEST_XML = 64_000_000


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
    tunes = tunes_in(text)
    for number, tune in enumerate(tunes, 1):
        work = _guarded(partial(_abc, tune), kind, f"{title} {number}" if tunes[1:] else title)
        is_one_of_many = isinstance(work, PerformError) and len(tunes) > 1
        yield PerformError(f"tune X:{tune.reference[:20]}: {work}") if is_one_of_many else work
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
    importer = MusicXMLImporter()  # type: ignore[no-untyped-call]
    score: stream.Score = importer.stream  # the staves of a piano part go nowhere else
    importer.xmlRootToScore(root, score)  # type: ignore[no-untyped-call]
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


def _abc(tune: Tune) -> stream.Score:
    score = stream.Score()
    for name, text in voices_of(tune):
        handler = abcFormat.ABCHandler()
        handler.process(text)
        voice = abcFormat.translate.abcToStreamScore(handler)  # type: ignore[no-untyped-call]
        score.metadata = score.metadata or voice.metadata
        for part in voice.parts:
            part.partName = name
            score.insert(0, part)
    return score
