"""Writes a score as MusicXML, plain or compressed, a bar at a time."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from math import gcd
from operator import attrgetter
from typing import IO
from xml.etree.ElementTree import Element
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from perform.errors import too_long
from perform.files.notation.content import Measure, gather
from perform.files.notation.music21_writer import Music21Writer, drum_id, element, lines
from perform.files.notation.parts import Part, parts_of
from perform.files.notation.spans import FINEST
from perform.files.notation.staves import Clef
from perform.files.notation.symbols import bars_of
from perform.files.write.labels import drum_name, instrument_name
from perform.music.notes import Heading, Passage

MOST_MEGABYTES = 100

_DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n'
_OPENING = (
    '<!DOCTYPE score-partwise PUBLIC "-//Recordare//DTD MusicXML 4.0 Partwise//EN"'
    ' "http://www.musicxml.org/dtds/partwise.dtd">\n<score-partwise version="4.0">\n'
)
_LAST_BARLINE = element("barline", element("bar-style", "light-heavy"), location="right")


def write_musicxml(file: IO[bytes], heading: Heading, passages: Iterable[Passage]) -> list[str]:
    """Write a score as MusicXML, and return remarks on what notation could not hold."""
    content = gather(heading, passages)
    parts = parts_of(heading, content)
    size = 0
    for text in _score(heading.title, parts, content.measures):
        size += file.write(text.encode())
        if size > MOST_MEGABYTES * 10**6:  # few notes may still need very many ties
            raise too_long("a score", f"{MOST_MEGABYTES} MB")
    return [remark for part in parts for remark in part.remarks]


def write_mxl(file: IO[bytes], heading: Heading, passages: Iterable[Passage]) -> list[str]:
    """Write a score as zipped MusicXML, and return remarks as `write_musicxml` does.

    Its entries have no dates, so that the same music gives the same file.
    """
    score = ZipInfo("score.musicxml")
    score.compress_type = ZIP_DEFLATED
    files = element("rootfiles", element("rootfile", **{"full-path": score.filename}))
    with ZipFile(file, "w") as archive:
        archive.writestr(ZipInfo("mimetype"), "application/vnd.recordare.musicxml")
        container = _DECLARATION + lines([element("container", files)])
        archive.writestr(ZipInfo("META-INF/container.xml"), container)
        with archive.open(score, "w") as entry:
            return write_musicxml(entry, heading, passages)


def _score(title: str, parts: list[Part], measures: Sequence[Measure]) -> Iterator[str]:
    ids = {f"P{number}": part for number, part in enumerate(parts, 1)}
    yield _DECLARATION + _OPENING
    work = element("work", element("work-title", title))
    identification = element("identification", element("encoding", element("software", "Perform")))
    part_list = element("part-list", *(_listed(*each) for each in ids.items()))
    yield lines([work, identification, part_list])
    for name, part in ids.items():
        yield f'<part id="{name}">\n'
        yield from _measures(name, part, measures)
        yield "</part>\n"
    yield "</score-partwise>\n"


def _listed(name: str, part: Part) -> Element:
    """A part's instruments. MusicXML counts programs and drums from 1."""
    voice, program = part.voice, part.voice.program or 0
    sounds = {
        drum_id(name, drum): (drum_name(drum), [element("midi-unpitched", drum + 1)])
        for drum in part.drums
    } or {f"{name}-I1": (instrument_name(program), [])}
    midi = element("midi-channel", voice.channel), element("midi-program", program + 1)
    return element(
        "score-part",
        element("part-name", voice.name),
        element("part-abbreviation", voice.name if len(voice.name) < 9 else f"{voice.name[:6]}."),
        *(
            element("score-instrument", element("instrument-name", called.title()), id=each)
            for each, (called, _) in sounds.items()
        ),
        *(element("midi-instrument", *midi, *drum, id=each) for each, (_, drum) in sounds.items()),
        id=name,
    )


def _measures(name: str, part: Part, measures: Sequence[Measure]) -> Iterator[str]:
    notes = (note for staff in part.staves for layer in staff.layers for note in layer)
    step = gcd(FINEST, *(time for note in notes for time in (note.start, note.end)))
    writer = Music21Writer(name, step, bool(part.drums))
    waiting = deque(sorted(part.directions, key=attrgetter("time")))
    staves = zip(*(bars_of(staff, measures) for staff in part.staves), strict=True)
    openings = _openings(writer, [staff.clef for staff in part.staves], measures)
    for measure, opening, bars in zip(measures, openings, staves, strict=True):
        yield opening
        meter = (measures[1] if measure.is_pickup else measure).meter
        layers = [(staff, symbols) for staff, bar in enumerate(bars) for symbols in bar]
        for index, (staff, symbols) in enumerate(layers):
            text = [writer.backup(measure.end - measure.start)] if index else []
            time = measure.start
            for symbol in symbols:
                while waiting and waiting[0].time < time + symbol.length:
                    direction = waiting.popleft()
                    text.append(writer.direction(direction, meter, direction.time - time))
                text.append(writer.symbols[symbol, staff])
                time += symbol.length
            yield "".join(text)
        yield lines([_LAST_BARLINE] if measure is measures[-1] else []) + "</measure>\n"


def _openings(
    writer: Music21Writer, clefs: list[Clef], measures: Sequence[Measure]
) -> Iterator[str]:
    """Each bar's number, and the signatures that change there. A pickup is bar 0."""
    first = measures[0]
    meter = measures[first.is_pickup].meter
    numbered = 'number="0" implicit="yes"' if first.is_pickup else 'number="1"'
    yield f"<measure {numbered}>\n{writer.attributes(first.key, meter, clefs)}"
    for number, (before, bar) in enumerate(pairwise(measures), 2 - first.is_pickup):
        new_key = bar.key if bar.key.signature() != before.key.signature() else None
        new_meter = bar.meter if bar.meter != meter else None
        yield f'<measure number="{number}">\n{writer.attributes(new_key, new_meter, [])}'
        meter = bar.meter
