"""Short ways from a grammar's text to its notes."""

from fractions import Fraction

import pytest

import perform
from perform.derive.derivation import Derivation
from perform.language.parse import parse
from perform.music.beat import TICKS_PER_BEAT, to_beats, to_ticks

BEAT = TICKS_PER_BEAT


def notes(text, seed=1, **options):
    return perform.render(perform.parse(text), seed=seed, **options).notes


def pitches(text, **options):
    return [note.pitch for note in notes(text, **options)]


def score(text, **options):
    """The notes as the shared cases write them: ``beat:length:pitch``."""
    played = sorted((note.beat, note.pitch, note.length) for note in notes(text, **options))
    return " ".join(f"{beat}:{length}:{pitch}" for beat, pitch, length in played)


def sounds(text, **options):
    """All that can be heard of the notes, in one order."""
    return sorted(note[:5] for note in notes(text, **options))


def refusal(text, **options):
    with pytest.raises(perform.GrammarError) as caught:
        notes(text, **options)
    return caught.value


def derivation(text, seed=1, timeline=None, **options):
    return Derivation(parse(text), seed, timeline, **options)


def derive(deriving, beats, slices=None, steps=None):
    """The events and changes of so many beats, asked for in `slices` of ticks."""
    end, events, changes = to_ticks(Fraction(beats)), [], []
    while deriving.reached < end and deriving.end is None:
        until = min(end, deriving.frontier + next(slices)) if slices else end
        passage = deriving.advance(until, next(steps) if steps else None)
        events += passage.events
        changes += passage.changes
    return events, changes


def heard(events, voice=None):
    """Events as ``(beat, voice, pitch, length, velocity)``, in one order."""
    return sorted(
        (to_beats(start), part, pitch, to_beats(length), velocity)
        for start, part, pitch, length, velocity, _, _ in events
        if voice in (None, part)
    )
