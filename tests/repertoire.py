"""Performances of the shipped grammars, each rendered once for all the tests that read it."""

from functools import cache
from pathlib import Path

import perform

GRAMMARS = {
    path.stem: path for path in sorted(Path(__file__).parents[1].glob("grammars/*.grammar"))
}
BARS = 32
LONG_ENOUGH_TO_DRIFT = 208


@cache
def piece(name):
    return perform.load(GRAMMARS[name])


@cache
def rendering(name, seed, bars=BARS, **settings):
    return perform.render(piece(name), bars=bars, seed=seed, settings=settings)


@cache
def performances(name):
    """Notes as written, with all the knobs at one end, and with each alone at its ends."""
    knobs = piece(name).grammar.knobs
    ends = [{k: getattr(knob, end) for k, knob in knobs.items()} for end in ("lowest", "highest")]
    trials = [rendering(name, 1), rendering(name, 2), rendering(name, 3, LONG_ENOUGH_TO_DRIFT)]
    trials += [rendering(name, 4, **end) for end in ends]
    trials += [rendering(name, 1, **{k: value}) for end in ends for k, value in end.items()]
    return [trial.notes for trial in trials]


def part(notes, voice):
    return [note for note in notes if note.voice == voice]


def parts(name, notes):
    """The notes of each voice, in the order that the grammar declares them."""
    return [part(notes, voice.name) for voice in piece(name).grammar.heading.voices]


def pitches(notes, start, end):
    return [note.pitch for note in notes if start <= note.beat < end]
