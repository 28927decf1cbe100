"""Makes a part of each voice that plays: its staves, their layers, and its marks."""

from collections.abc import Iterator
from typing import NamedTuple

from perform.files.notation import directions, kit
from perform.files.notation.directions import Direction
from perform.files.notation.layers import layers_of, one_head_each
from perform.files.notation.rounding import Pulses
from perform.files.notation.spelling import spelled
from perform.files.notation.staves import PERCUSSION, TREBLE, Clef, staves_of
from perform.files.notation.tones import ScoreContent, WrittenNote
from perform.music.general_midi import DRUM_CHANNEL
from perform.music.notes import Heading, Voice

_LOWEST = 12  # MusicXML has no octave below C0


class Staff(NamedTuple):
    clef: Clef
    layers: list[list[WrittenNote]]


class Part(NamedTuple):
    voice: Voice
    staves: list[Staff]
    directions: list[Direction]
    remarks: list[str]

    @property
    def drums(self) -> list[int]:
        if self.voice.channel != DRUM_CHANNEL:
            return []
        return sorted({tone.pitch for layer in self.staves[0].layers for tone in layer})


def parts_of(heading: Heading, material: ScoreContent) -> list[Part]:
    """A silent piece still has one."""
    pulses = Pulses(material.measures)
    pitched = [
        [] if voice.channel == DRUM_CHANNEL else tones
        for voice, tones in zip(heading.voices, material.tones, strict=True)
    ]
    parts = [
        _part(number, heading.voices[number], named or tones, material, pulses)
        for number, (named, tones) in enumerate(
            zip(spelled(pitched, material.measures), material.tones, strict=True)
        )
        if tones
    ] or [Part(Voice("music", 1), [Staff(TREBLE, [])], [], [])]
    parts[0].directions[:0] = directions.tempos(material, heading.tempo)
    return parts


def _part(
    number: int, voice: Voice, tones: list[WrittenNote], material: ScoreContent, pulses: Pulses
) -> Part:
    for start, whose, kind, value, _ in material.changes:
        if (whose, kind) == (number, "program") and not start:
            voice = voice._replace(program=int(value))
    are_drums = voice.channel == DRUM_CHANNEL
    tones = directions.accented(tones, material.measures, are_drums)
    staves = [_drum_staff(tones, pulses)] if are_drums else list(_staves(tones, voice, pulses))
    written = sorted(tone for staff in staves for layer in staff.layers for tone in layer)
    marks = list(directions.dynamics(written, material.measures))
    if not are_drums:
        marks += directions.instrument_changes(material, number)
    return Part(voice, staves, marks, list(_remarks(voice, tones, written, are_drums)))


def _staves(tones: list[WrittenNote], voice: Voice, pulses: Pulses) -> Iterator[Staff]:
    tones = [tone if tone.pitch > _LOWEST else _raised(tone) for tone in pulses.tidied(tones)]
    for clef, own in staves_of(sorted(tones), voice.name, voice.program):
        yield Staff(clef, [one_head_each(pulses.rounded(layer)) for layer in layers_of(own)])


def _raised(tone: WrittenNote) -> WrittenNote:
    """Into the lowest octave, and spelled so that no B♯ or C♭ leaves it."""
    return tone._replace(pitch=_LOWEST + tone.pitch % 12, fifths=(tone.fifths + 5) % 12 - 5)


def _drum_staff(strokes: list[WrittenNote], pulses: Pulses) -> Staff:
    layers = kit.hands_and_feet(pulses.tidied(kit.filled(strokes, pulses)))
    placed = (pulses.rounded(kit.filled(layer, pulses)) for layer in layers)
    return Staff(PERCUSSION, [one_head_each(kit.filled(layer, pulses)) for layer in placed])


def _remarks(
    voice: Voice, given: list[WrittenNote], written: list[WrittenNote], are_drums: bool
) -> Iterator[str]:
    def times(tone: WrittenNote) -> tuple[int, ...]:
        return (tone.start, tone.pitch) if are_drums else (tone.start, tone.end, tone.pitch % 12)

    kept = set(map(times, written))
    if moved := sum(times(tone) not in kept for tone in given):
        yield (
            f"{voice.name}: notation cannot hold the timing of {moved:,} of its {len(given):,} "
            "notes, so they are rounded to sixteenths, triplets or thirty-seconds"
        )
    if not are_drums and any(tone.pitch < _LOWEST for tone in given):
        yield f"{voice.name}: notes below C0 are written an octave higher"
