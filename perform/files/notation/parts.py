"""Makes a part of each voice that plays: its staves, their layers, and its marks."""

from collections.abc import Iterator
from typing import NamedTuple

from perform.files.notation import directions, kit
from perform.files.notation.content import ScoreContent, WrittenNote
from perform.files.notation.directions import Direction
from perform.files.notation.layers import layers_of, one_head_each
from perform.files.notation.rounding import Pulses
from perform.files.notation.spelling import spelled
from perform.files.notation.staves import PERCUSSION, TREBLE, Clef, staves_of
from perform.music.general_midi import DRUM_CHANNEL
from perform.music.notes import Heading, Voice

_LOWEST = 12  # MusicXML has no octave below C0


class Staff(NamedTuple):
    """One set of five lines: its clef, and its layers of notes."""

    clef: Clef
    layers: list[list[WrittenNote]]


class Part(NamedTuple):
    """One voice as a score shows it. `remarks` say what had to change to write it."""

    voice: Voice
    staves: list[Staff]
    directions: list[Direction]
    remarks: list[str]

    @property
    def drums(self) -> list[int]:
        """The drums that it plays; none for a pitched part."""
        if self.voice.channel != DRUM_CHANNEL:
            return []
        return sorted({note.pitch for layer in self.staves[0].layers for note in layer})


def parts_of(heading: Heading, content: ScoreContent) -> list[Part]:
    """Return a part for each voice that plays. A silent piece still has one."""
    pulses = Pulses(content.measures)
    pitched = [
        [] if voice.channel == DRUM_CHANNEL else notes
        for voice, notes in zip(heading.voices, content.notes, strict=True)
    ]
    named = spelled(pitched, content.measures)
    parts = [
        _part(number, heading.voices[number], named[number] or notes, content, pulses)
        for number, notes in enumerate(content.notes)
        if notes
    ] or [Part(Voice("music", 1), [Staff(TREBLE, [])], [], [])]
    parts[0].directions[:0] = directions.tempos(content, heading.tempo)
    return parts


def _part(
    number: int, voice: Voice, notes: list[WrittenNote], content: ScoreContent, pulses: Pulses
) -> Part:
    for start, whose, kind, value, _ in content.changes:
        if (whose, kind) == (number, "program") and not start:
            voice = voice._replace(program=int(value))
    are_drums = voice.channel == DRUM_CHANNEL
    notes = directions.accented(notes, content.measures, are_drums)
    staves = [_drum_staff(notes, pulses)] if are_drums else list(_staves(notes, voice, pulses))
    written = sorted(note for staff in staves for layer in staff.layers for note in layer)
    marks = list(directions.dynamics(written, content.measures))
    if not are_drums:
        marks += directions.instrument_changes(content, number)
    return Part(voice, staves, marks, list(_remarks(voice, notes, written, are_drums)))


def _staves(notes: list[WrittenNote], voice: Voice, pulses: Pulses) -> Iterator[Staff]:
    notes = [note if note.pitch > _LOWEST else _raised(note) for note in pulses.tidied(notes)]
    for clef, own in staves_of(sorted(notes), voice.name, voice.program):
        yield Staff(clef, [one_head_each(pulses.rounded(layer)) for layer in layers_of(own)])


def _raised(note: WrittenNote) -> WrittenNote:
    """Into the lowest octave, and spelled so that no B♯ or C♭ leaves it."""
    return note._replace(pitch=_LOWEST + note.pitch % 12, fifths=(note.fifths + 5) % 12 - 5)


def _drum_staff(strokes: list[WrittenNote], pulses: Pulses) -> Staff:
    layers = kit.hands_and_feet(pulses.tidied(kit.filled(strokes, pulses)))
    placed = (pulses.rounded(kit.filled(layer, pulses)) for layer in layers)
    return Staff(PERCUSSION, [one_head_each(kit.filled(layer, pulses)) for layer in placed])


def _remarks(
    voice: Voice, given: list[WrittenNote], written: list[WrittenNote], are_drums: bool
) -> Iterator[str]:
    def times(note: WrittenNote) -> tuple[int, ...]:
        return (note.start, note.pitch) if are_drums else (note.start, note.end, note.pitch % 12)

    kept = set(map(times, written))
    if moved := sum(times(note) not in kept for note in given):
        yield (
            f"{voice.name}: notation cannot hold the timing of {moved:,} of its {len(given):,} "
            "notes, so they are rounded to sixteenths, triplets or thirty-seconds"
        )
    if not are_drums and any(note.pitch < _LOWEST for note in given):
        yield f"{voice.name}: notes below C0 are written an octave higher"
