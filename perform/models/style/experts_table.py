"""The table of counting experts: what each predicts, from which viewpoints, in what contexts."""

from itertools import accumulate
from typing import NamedTuple

import numpy as np

from perform.models.numeric import Flags, Ints
from perform.models.style.melody_arrays import MelodyArrays
from perform.models.style.viewpoints import UNDEFINED, Viewpoints, threads

SPAN = 48
"""An expert counts semitones modulo four octaves, or modulo one if it counts from the tonic."""


class Expert(NamedTuple):
    """A context model of a note's distance from `origin`. Commas link several viewpoints.

    Its shortest context is `given`. Longer ones add more and more notes of `history`, which may
    also be a thread.
    """

    origin: str
    given: str
    history: str


SHORT_TERM = (
    Expert("nothing", "nothing", "pitch"),
    Expert("nothing", "beat position", "pitch, gap"),
    Expert("pitch", "nothing", "interval"),
    Expert("pitch", "duration, phrase mark", "interval, gap"),
    Expert("pitch", "stress, lengthening", "steps"),
    Expert("pitch", "stress, phrase mark", "beats"),
    Expert("pitch", "stress, phrase mark", "moves"),
    Expert("pitch", "four-bar position", "moves"),
)
"""These are asked about the melody so far, as well as about the corpus."""
EXPERTS = (
    *SHORT_TERM,
    Expert("nothing", "duration, phrase mark", "pitch"),
    Expert("pitch", "beat position", "interval"),
    Expert("pitch", "degree", "interval"),
    Expert("pitch", "degree, duration, phrase mark", "interval"),
    Expert("pitch", "degree, phrase number, phrase mark", "interval"),
    Expert("pitch", "tones nearby", "interval"),
    Expert("pitch", "from first", "interval"),
    Expert("pitch", "from highest, from lowest", "contour"),
    Expert("pitch", "phrase position, phrase mark", "interval"),
    Expert("pitch", "pitch, stress, phrase mark", "beats"),
    Expert("pitch", "beat position, duration", "beats"),
    Expert("pitch", "stress, repeats", "moves"),
    Expert("pitch", "degree, beat position", "downbeats"),
    Expert("tonic", "mode, duration, phrase mark", "degree"),
    Expert("tonic", "four-bar position", "degree"),
    Expert("first", "count, phrase mark", "from first"),
    Expert("last cadence", "phrase mark", "from last cadence"),
    Expert("phrase's first", "phrase position", "from phrase's first"),
    Expert("a bar ago", "change in a bar", "change in a bar"),
    Expert("two bars ago", "change in two bars", "change in two bars"),
    Expert("four bars ago", "change in four bars", "change in four bars"),
)
ORDERS = (0, 1, 2, 3, 5, 9)
MODULI = np.array([[12 if expert.origin == "tonic" else SPAN] for expert in EXPERTS])

# The table, compiled into index arrays so that all the contexts are hashed at once.
_THREADS = ("beats", "downbeats", "moves")
_PASTS = sorted({expert.history for expert in EXPERTS} - {*_THREADS})
_LINKS = [*_PASTS, *sorted({expert.given for expert in EXPERTS} - {*_PASTS})]
_NAMES = sorted({name for link in _LINKS for name in link.split(", ")})
_MEMBERS = np.array([_NAMES.index(name) for link in _LINKS for name in link.split(", ")])
_LINK_STARTS = np.cumsum([0, *(len(link.split(", ")) for link in _LINKS[:-1])])
_GIVEN = np.array([_LINKS.index(expert.given) for expert in EXPERTS])
_HISTORY = np.array([[*_PASTS, *_THREADS].index(expert.history) for expert in EXPERTS])
_AGES = np.arange(ORDERS[-1])[:, None]


def _odd_numbers(*shape: int) -> Ints:
    return np.random.default_rng(shape).integers(-(2**63), 2**63, shape) | 1


# A context's number is a sum of its values, each times a number of its own: multiply-shift hashing.
_BY_MEMBER = _odd_numbers(len(_MEMBERS), 1)
_BY_AGE = _odd_numbers(ORDERS[-1], 1, 1)
_BY_LEVEL = _odd_numbers(len(EXPERTS), len(ORDERS), 1)


def contexts_of(line: MelodyArrays, views: Viewpoints, start: int) -> Ints:
    """Return a hash of each context, by expert, order and note from `start` on."""
    members = np.array([views[name] for name in _NAMES])[_MEMBERS] * _BY_MEMBER
    linked = np.add.reduceat(members, _LINK_STARTS)
    places = np.arange(start, line.size) - _AGES
    pasts = np.where(places < 0, 1, linked[: len(_PASTS)].take(places, axis=1, mode="clip"))
    marks = threads(line)
    outlines = [_outline(line, marks[name], views["pitch"], start) for name in _THREADS]
    by_age = np.concatenate([pasts, outlines]).swapaxes(0, 1) * _BY_AGE
    by_order = list(accumulate(by_age, initial=np.ones_like(by_age[0])))
    contexts: Ints = np.stack([by_order[order] for order in ORDERS], axis=1)[_HISTORY]
    contexts += linked[_GIVEN, None, start:]
    contexts *= _BY_LEVEL
    return contexts


def _outline(line: MelodyArrays, thread: Flags, last_pitches: Ints, start: int) -> Ints:
    """Return a thread's latest pitches by age and note, measured from the pitch before the note."""
    pitches = np.append(line.pitches[thread], 0)
    places = (thread.cumsum() - thread)[start:] - 1 - _AGES
    outline = pitches.take(places, mode="clip") - last_pitches[start:]
    return np.where(places < 0, UNDEFINED, outline)


def origins_of(views: Viewpoints, start: int) -> Ints:
    """Return the pitch that each expert measures from, by expert and note from `start` on."""
    return np.array([views[expert.origin][start:] for expert in EXPERTS])
