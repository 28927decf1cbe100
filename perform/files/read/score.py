"""Turns a music21 score into a work: at sounding pitch, with ties merged and repeats left alone."""

from collections import defaultdict
from fractions import Fraction
from itertools import cycle
from operator import attrgetter

from music21 import dynamics, expressions, harmony, key, meter, note, stream, tempo

from perform.models.analysis.keys import key_of_notes
from perform.music.beat import to_beats
from perform.music.general_midi import DRUM_CHANNEL
from perform.music.key import SCALES, MusicalKey, key_of
from perform.music.notes import Meter, Note, PlayedNote, Voice
from perform.music.pitch import octaves_into, read_note
from perform.music.tempo_map import TempoMap, playable_tempo
from perform.music.work import Work, distinct_names

_CHANNELS = [channel for channel in range(1, 17) if channel != DRUM_CHANNEL]
_DEFAULT_VELOCITY, _DEFAULT_TEMPO = 80, 120


def work_of(score: stream.Score, fallback_title: str) -> Work:
    """Return the work in a music21 score, which is changed to sounding pitch in place."""
    score.toSoundingPitch(inPlace=True)
    staves = list(score.parts)
    names = distinct_names(
        " ".join((staff.partName or f"part {number}").split())
        for number, staff in enumerate(staves, 1)
    )
    parts = [
        Voice(name, channel, _program(staff))
        for name, channel, staff in zip(names, cycle(_CHANNELS), staves, strict=False)
    ]
    notes: list[Note] = []
    fermatas: set[Note] = set()
    for staff, part in zip(staves, parts, strict=True):
        written, paused = _notes(staff, part)
        notes += written
        fermatas.update(written[index] for index in paused)
    notes.sort(key=attrgetter("beat"))

    flat = score.flatten()
    tempos = [
        (float(mark.offset), playable_tempo(beats))
        for mark in flat.getElementsByClass(tempo.MetronomeMark)
        if (beats := mark.getQuarterBPM())
    ]
    opening = tempos[0][1] if tempos else _DEFAULT_TEMPO
    clock = TempoMap(60 / float(opening), [(beat, 60 / float(beats)) for beat, beats in tempos])
    played = []
    for each in notes:
        start, end = clock.seconds(float(each.beat)), clock.seconds(float(each.beat + each.length))
        played.append(PlayedNote(start, end - start, each.pitch, each.velocity, each.channel))

    signature = flat.getElementsByClass(meter.TimeSignature).first()
    first_meter = Meter(signature.numerator, signature.denominator) if signature else Meter()
    sounding = {each.voice for each in notes}
    return Work(
        (score.metadata and score.metadata.title) or fallback_title,
        tuple(part for part in parts if part.name in sounding),
        tuple(notes),
        tuple(played),
        _key(flat.getElementsByClass(key.KeySignature).first(), played),
        first_meter,
        opening,
        _barlines(staves[0], first_meter) if staves else (),
        frozenset(fermatas),
    )


def _program(staff: stream.Part) -> int | None:
    instrument = staff.getInstrument(returnDefault=False)
    return instrument.midiProgram if instrument else None


def _notes(staff: stream.Part, part: Voice) -> tuple[list[Note], set[int]]:
    """The notes of one staff, and which of them have a fermata."""
    notes: list[Note] = []
    paused = set()
    layer_of = {id(element): layer.id for layer in staff[stream.Voice] for element in layer.notes}
    # The layers and notes of open ties, by their pitch and the beat where they land.
    tied: dict[tuple[int, Fraction], list[tuple[object, int]]] = defaultdict(list)
    velocity = _DEFAULT_VELOCITY
    for element in staff.flatten().getElementsByClass([note.NotRest, dynamics.Dynamic]):
        if isinstance(element, dynamics.Dynamic):
            velocity = min(127, max(1, round(127 * element.volumeScalar)))
            continue
        if isinstance(element, harmony.Harmony):
            continue
        beat, length = Fraction(element.offset), Fraction(element.quarterLength)
        has_fermata = any(isinstance(each, expressions.Fermata) for each in element.expressions)
        layer = layer_of.get(id(element))
        for head in getattr(element, "notes", [element]):
            if not isinstance(head, note.Note):
                continue  # unpitched percussion
            pitch = round(head.pitch.ps)
            pitch += 12 * octaves_into(pitch, 0, 127)
            if length and (landing := tied.get((pitch, beat))):
                _, index = tie = next((each for each in landing if each[0] == layer), landing[0])
                landing.remove(tie)
                notes[index] = notes[index]._replace(length=notes[index].length + length)
            else:
                index = len(notes)
                notes.append(Note(beat, length, pitch, velocity, part.name, part.channel, ""))
            if length and head.tie and head.tie.type in ("start", "continue"):
                tied[pitch, beat + length].append((layer, index))
            if has_fermata:
                paused.add(index)
    return notes, paused


def _key(signature: key.KeySignature | None, notes: list[PlayedNote]) -> MusicalKey:
    if isinstance(signature, key.Key) and signature.mode in SCALES:
        tonic = read_note(signature.tonic.name.replace("-", "b"))
        if tonic:
            return key_of(tonic, SCALES[signature.mode])
    return key_of_notes(notes, signature.sharps if signature else None)


def _barlines(staff: stream.Part, first_meter: Meter) -> tuple[Fraction, ...]:
    starts = sorted({Fraction(bar.offset) for bar in staff.getElementsByClass(stream.Measure)})
    if len(starts) > 1:
        starts[0] = min(starts[0], starts[1] - to_beats(first_meter.bar))
    return tuple(starts)
