"""Works for the tests, written in the grammar language."""

from fractions import Fraction
from math import ceil
from random import Random

import perform
from perform.music.beat import to_beats
from perform.music.notes import PlayedNote
from perform.music.work import Work

_RHYTHMS = ("{} {} {} {}", "{}*2 {} {}", "({} {})/2 {} {} {}", "({} {} {} {})/2 {} {}")


def work_of(music, settings="", pickup=0):
    rendering = perform.render(perform.parse(f"{settings}\nPiece -> {music}"), seed=0)
    heading, notes = rendering.heading, tuple(rendering.notes)
    bar = to_beats(heading.meter.bar)
    bars = ceil(max((note.beat + 1 for note in notes), default=0) / bar)
    barlines = tuple(Fraction(-(-pickup % bar)) + bar * n for n in range(min(bars, 100)))
    played = tuple(
        PlayedNote(float(note.beat / 2), float(note.length / 2), *note[2:4], note.channel)
        for note in notes
    )
    used = {note.voice for note in notes}
    parts = tuple(voice for voice in heading.voices if voice.name in used)
    return Work("Test", parts, notes, played, heading.key, heading.meter, 120, barlines)


def songs(count, seed=0):
    """Periods of eight bars that wander by steps: the opening comes twice, and they end on 1."""
    random = Random(seed)

    def bar(degree):
        rhythm, degrees = random.choice(_RHYTHMS), []
        for _ in range(rhythm.count("{}")):
            degree = min(6, max(1, degree + random.choice((-1, -1, 0, 1, 1, 2))))
            degrees.append(degree)
        return rhythm.format(*degrees), degree

    def song():
        first, reached = bar(1)
        second, reached = bar(reached)
        ask, answer = bar(reached)[0], bar(reached)[0]
        return work_of(f"{first} {second} {ask} 2*4 {first} {second} {answer} 2*2 1*2")

    return [song() for _ in range(count)]
