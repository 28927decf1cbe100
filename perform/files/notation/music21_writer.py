"""Has music21 write the MusicXML of each symbol and mark. It is slow, so each is written once."""

# mypy: disable-error-code="no-untyped-call"

from collections.abc import Iterable
from typing import Any
from xml.etree.ElementTree import Element, tostring

from music21 import articulations, chord, clef, duration, dynamics, expressions, note, tempo, tie
from music21.key import KeySignature
from music21.musicxml.helpers import insertBeforeElements
from music21.musicxml.m21ToXml import MeasureExporter
from music21.percussion import PercussionChord
from music21.pitch import Accidental, Pitch

from perform.files.notation.directions import Direction
from perform.files.notation.kit import place_and_head
from perform.files.notation.layers import MOST_LAYERS
from perform.files.notation.rhythm import NoteValue
from perform.files.notation.spelling import letter_and_accidental
from perform.files.notation.staves import Clef
from perform.files.notation.symbols import Head, ScoreSymbol
from perform.files.write.labels import printable
from perform.music.beat import TICKS_PER_BEAT, float_beats, to_beats
from perform.music.chord import read_chord
from perform.music.key import SCALES, MusicalKey
from perform.music.memo import Memo
from perform.music.notes import Meter
from perform.music.pitch import LETTERS, Spelling, major_scale

_MODES = {SCALES[name]: name for name in ("dorian", "phrygian", "lydian", "mixolydian", "locrian")}
_KINDS = {
    kind: dict(written.tones)
    for kind, quality in {
        "major": "", "minor": "m", "augmented": "aug", "diminished": "dim", "dominant": "7",
        "major-seventh": "maj7", "minor-seventh": "m7", "diminished-seventh": "dim7",
        "half-diminished": "ø", "major-minor": "mmaj7", "major-sixth": "6", "minor-sixth": "m6",
        "dominant-ninth": "9", "major-ninth": "maj9", "minor-ninth": "m9", "power": "5",
        "suspended-second": "sus2", "suspended-fourth": "sus4",
    }.items()
    if (written := read_chord(f"C{quality}"))
}  # fmt: skip
_FORTE = 90  # the velocity that MusicXML calls 100 per cent


def element(tag: str, *inside: Element | str | int, **attributes: str) -> Element:
    """Return an XML element that holds these children, or this text."""
    made = Element(tag, attributes)
    for each in inside:
        if isinstance(each, Element):
            made.append(each)
        else:
            made.text = printable(str(each))
    return made


def _chord_symbol(symbol: str) -> list[Element]:
    """Return what a ``harmony`` holds: the nearest kind that MusicXML has, and the differences."""
    if (written := read_chord(symbol)) is None or not isinstance(root := written.root, Spelling):
        return [
            element("root", element("root-step", "C", text="")),
            element("kind", "none", text="N.C."),
        ]
    tones = dict(written.tones)
    kind, usual = min(_KINDS.items(), key=lambda each: len(each[1].items() ^ tones.items()))
    degrees = []
    for degree in sorted(tones | usual):
        if tones.get(degree) != usual.get(degree):
            change = "subtract" if degree not in tones else "alter" if degree in usual else "add"
            # An added tone is counted from the dominant chord's, and so a seventh is minor.
            plain = usual.get(degree, major_scale(degree - 1) - (degree == 7))
            inside = (
                element("degree-value", degree),
                element("degree-alter", tones.get(degree, plain) - plain),
                element("degree-type", change),
            )
            degrees.append(element("degree", *inside, **{"print-object": "no"}))
    suffix = symbol.removeprefix(root.name).partition("/")[0]
    bass = [_note_of("bass", written.bass)] if written.bass else []
    return [_note_of("root", root), element("kind", kind, text=suffix), *bass, *degrees]


def _note_of(tag: str, spelling: Spelling) -> Element:
    step, alter = spelling.name[0], spelling.accidental
    return element(tag, element(f"{tag}-step", step), element(f"{tag}-alter", alter))


def lines(elements: Iterable[Element]) -> str:
    """Return XML elements as text, one to a line."""
    return "".join(f"{tostring(each, encoding='unicode')}\n" for each in elements)


def drum_id(part: str, drum: int) -> str:
    """Return the XML id of one drum of a part."""
    return f"{part}-I{drum + 1}"


class Music21Writer:
    """The writer of one part's XML fragments. Durations count in steps of `step` ticks."""

    def __init__(self, part: str, step: int, are_drums: bool) -> None:
        self._part, self._step, self._are_drums = part, step, are_drums
        self._exporter: Any = MeasureExporter()
        self._exporter.currentDivisions = TICKS_PER_BEAT // step
        self.symbols = Memo[tuple[ScoreSymbol, int], str](
            lambda asked: self._symbol(*asked), 50_000
        )
        """By the symbol and its staff, counted from 0."""

    def backup(self, ticks: int) -> str:
        """Return the XML that moves back in time, to begin another layer."""
        return f"<backup><duration>{ticks // self._step}</duration></backup>\n"

    def attributes(self, key: MusicalKey | None, meter: Meter | None, clefs: list[Clef]) -> str:
        """Return the XML for the signatures that change at a bar. Only the first bar has clefs."""
        inside = [element("divisions", TICKS_PER_BEAT // self._step)] if clefs else []
        if key and not self._are_drums:
            sharps, is_minor = key.signature()
            mode = _MODES.get(key.scale, "minor" if is_minor else "major")
            inside.append(self._exporter.keySignatureToXml(KeySignature(sharps)))
            inside[-1].append(element("mode", mode))
        if meter:
            top, bottom = element("beats", meter.top), element("beat-type", meter.bottom)
            inside.append(element("time", top, bottom))
        if len(clefs) > 1:
            inside.append(element("staves", len(clefs)))
        for number, (sign, line, octaves, _) in enumerate(clefs, 1):
            made = clef.clefFromString(sign if self._are_drums else f"{sign}{line}", octaves)
            inside.append(self._exporter.clefToXml(made))
            inside[-1].set("number", str(number))
        return lines([element("attributes", *inside)]) if inside else ""

    def direction(self, direction: Direction, meter: Meter, delay: int) -> str:
        """Return the XML for a mark that takes effect `delay` ticks after this place."""
        _, kind, text, number = direction
        if kind == "chord":
            offset = [element("offset", delay // self._step)] if delay else []
            return lines([element("harmony", *_chord_symbol(text), *offset)])
        if kind == "dynamic":
            made = self._exporter.dynamicToXml(dynamics.Dynamic(text))
            made.find("sound").set("dynamics", str(round(100 * number / _FORTE)))
            made.find(".//dynamics").attrib.clear()  # where it goes is up to the engraver
        elif kind == "words":
            made = self._exporter.textExpressionToXml(expressions.TextExpression(text))
        else:
            pulse = float_beats(meter.pulse)
            beat = pulse if meter.is_compound and number % pulse == 0 else 1
            mark = tempo.MetronomeMark(number=number / beat, referent=beat)
            mark.numberImplicit = kind == "drift"
            made = self._exporter.tempoIndicationToXml(mark)
            made.find("sound").set("tempo", f"{number:g}")
        self._exporter.xmlRoot.clear()
        made.set("placement", "below" if kind == "dynamic" else "above")
        if delay:
            made.insert(1, element("offset", delay // self._step, sound="yes"))
        insertBeforeElements(made, element("staff", 1), ["sound"])
        return lines([made])

    def _symbol(self, symbol: ScoreSymbol, staff: int) -> str:
        exporter = self._exporter
        exporter.currentVoiceId = staff * MOST_LAYERS + symbol.layer + 1
        if symbol.value is None:
            rest, length = element("rest", measure="yes"), symbol.length // self._step
            voice = element("voice", exporter.currentVoiceId)
            written = [element("note", rest, element("duration", length), voice)]
        elif symbol.heads:
            written = exporter.chordToXml(self._chord(symbol, symbol.value))
        else:
            silence = note.Rest(duration=_duration(symbol.value))
            silence.fullMeasure = False
            silence.style.hideObjectOnPrint = symbol.layer > 1
            written = [exporter.restToXml(silence)]
        exporter.xmlRoot.clear()
        for each in written:
            insertBeforeElements(each, element("staff", staff + 1), ["beam", "notations"])
        if self._are_drums:  # music21 tells instruments apart by class, and has too few drums
            for each, head in zip(written, symbol.heads, strict=False):
                drum = element("instrument", id=drum_id(self._part, head.pitch))
                insertBeforeElements(each, drum, ["voice"])
        return lines(written)

    def _chord(self, symbol: ScoreSymbol, value: NoteValue) -> chord.ChordBase:
        made: chord.ChordBase
        if self._are_drums:
            made = PercussionChord([_stroke(head) for head in symbol.heads])
        else:
            made = chord.Chord([_note(head) for head in symbol.heads])
        made.duration = _duration(value)
        made.stemDirection = symbol.stem or "unspecified"
        for beam in value.beams:
            made.beams.append(*(("partial", beam) if beam in ("left", "right") else (beam,)))
        if symbol.is_staccato:
            made.articulations.append(articulations.Staccato())
        if symbol.is_accented:
            made.articulations.append(articulations.Accent())
        return made


def _note(head: Head) -> note.Note:
    letter, accidental = letter_and_accidental(head.fifths)
    pitch = Pitch(LETTERS[letter], octave=(head.pitch - accidental) // 12 - 1)
    pitch.accidental = sign = Accidental(accidental)
    sign.displayStatus = head.shows_accidental
    made = note.Note(pitch)
    made.tie = tie.Tie(head.tie) if head.tie else None
    return made


def _stroke(head: Head) -> note.Unpitched:
    place, shape = place_and_head(head.pitch)
    made = note.Unpitched(place)
    made.notehead = shape
    return made


def _duration(value: NoteValue) -> duration.Duration:
    made = duration.Duration(to_beats(value.written))
    if value.tuplet:
        actual, normal, unit = value.tuplet
        tuplet = duration.Tuplet(actual, normal)
        tuplet.setDurationType(float(to_beats(unit)))
        tuplet.type = "start" if value.opens else "stop" if value.closes else None
        made.appendTuplet(tuplet)
    return made
