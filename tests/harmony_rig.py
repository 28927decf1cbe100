"""A harmonizer that is cheap to train, a cache that holds it, and a marker of part writing."""

from bisect import bisect_right
from functools import cache
from itertools import combinations, pairwise

import perform
from perform.files.learned import harmony as harmony_cache
from perform.models.harmony.chorale import VOICES, Chorale
from perform.models.harmony.harmonizer import Harmonizer
from perform.models.harmony.training import train

FEW_CHORALES = "corpus:bach/bwv253..257"


@cache
def few_works():
    return perform.read(FEW_CHORALES).works


@cache
def small_harmonizer():
    """Trained once a test run, in under a second."""
    return Harmonizer(train([Chorale.of(work) for work in few_works()], epochs=4))


def install_small_harmonizer(monkeypatch, folder):
    """Make it the default in this process and its children, by moving the cache into `folder`."""
    harmonizer = small_harmonizer()
    monkeypatch.setenv("XDG_CACHE_HOME", str(folder / "cache"))
    monkeypatch.setenv("HOME", str(folder))  # where macOS looks
    harmony_cache.keep(harmonizer.experts)
    return harmonizer


def chords(parts, beats=None):
    """What the parts sound at each of the beats, or else at every onset. `None` is a rest."""
    onsets = [[note.beat for note in part] for part in parts]

    def pitch(part, starts, beat):
        index = bisect_right(starts, beat) - 1
        return (
            part[index].pitch if index >= 0 and beat < starts[index] + part[index].length else None
        )

    return [
        [pitch(part, starts, beat) for part, starts in zip(parts, onsets, strict=True)]
        for beat in (sorted(set().union(*onsets)) if beats is None else beats)
    ]


def parallels(parts):
    """How often two voices move the same way from a fifth to a fifth, or an octave to an octave."""
    return sum(
        (high - low) % 12 == (next_high - next_low) % 12 in (0, 7)
        and (next_high - high) * (next_low - low) > 0
        for chord, following in pairwise(chords(parts))
        for (high, next_high), (low, next_low) in combinations(
            zip(chord, following, strict=True), 2
        )
        if None not in (high, low, next_high, next_low)
    )


def crossings(parts):
    """The onsets at which a voice is above one that should be over it."""
    sounding = ([pitch for pitch in chord if pitch is not None] for chord in chords(parts))
    return sum(chord != sorted(chord, reverse=True) for chord in sounding)


def parts_of(notes):
    """The notes of each voice, from the top."""
    return [
        [note for note in notes if note.voice.lower() == name and note.length] for name in VOICES
    ]
