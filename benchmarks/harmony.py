"""The four-part model on every tenth chorale, after training on the others, beside Bach.

    python benchmarks/harmony.py [--seeds N]

Chords are named by music21, which knows nothing of the harmonizer's rules. The baseline for
prediction counts each voice's next pitch by its last one and the sixteenth of the beat. Speed is
CPU time.
"""

import argparse
import sys
from collections import Counter, defaultdict
from functools import cache
from itertools import pairwise
from math import log
from pathlib import Path
from statistics import fmean, median
from tempfile import TemporaryDirectory
from time import process_time
from unittest.mock import patch

import numpy as np
from music21.chord import Chord
from threadpoolctl import threadpool_limits

sys.path.insert(0, str(Path(__file__).parents[1]))

import perform
from perform.files.learned import harmony as harmony_cache
from perform.models.analysis.melody import melody_of
from perform.models.harmony.chorale import STEPS, VOICES, Chorale
from perform.models.harmony.four_parts import in_four_parts
from perform.models.harmony.harmonizer import Harmonizer
from perform.models.harmony.training import surprises, train
from perform.music.notes import Figure, FigureNote
from perform.runners.harmonizer import CHORALES, default_harmonizer
from tests.harmony_rig import chords, crossings, parallels, parts_of

TRIADS, SEVENTHS = ("3-11A", "3-11B", "3-10"), ("4-27A", "4-27B", "4-26", "4-28", "4-20")


def timed(work):
    """Return the result of `work` and its CPU seconds."""
    start = process_time()
    return work(), process_time() - start


def counted_nats(learned, held_out):
    """Return the baseline's nats a token on the held-out chorales."""

    def tokens(chorales):
        for chorale in chorales:
            for step, (last, now) in enumerate(pairwise([[None] * 4, *chorale.pitches.tolist()])):
                yield from (((voice, last[voice], step % STEPS), now[voice]) for voice in range(4))

    following = defaultdict(Counter)
    for context, pitch in tokens(learned):
        following[context][pitch] += 1
    return fmean(
        -log((following[context][pitch] + 0.1) / (following[context].total() + 3))
        for context, pitch in tokens(held_out)
    )


@cache
def set_class(tones):
    """Return music21's name for a set of pitch classes, whatever its transposition."""
    return Chord(sorted(tones)).forteClassTn


def kind(chord):
    """Return the set class of a chord of MIDI pitches."""
    return set_class(frozenset(pitch % 12 for pitch in chord))


def is_root_position(chord):
    """Return whether a chord is major or minor, with its root in the bass."""
    return {(pitch - chord[-1]) % 12 for pitch in chord} in ({0, 4, 7}, {0, 3, 7}, {0, 4}, {0, 3})


def statistics_of(works, settings):
    """Return statistics of the harmonizations of the works, by name."""
    on_beats, between, at_pauses, endings, like_bach = [], [], [], [], []
    for work, parts in zip(works, settings, strict=True):
        beats = range(int(parts[0][-1].beat) + 1)
        ours, his = chords(parts, beats), chords(parts_of(work.notes), beats)
        sung = [
            (our, bachs) for our, bachs in zip(ours, his, strict=True) if None not in our + bachs
        ]
        on_beats += [our for our, _ in sung]
        like_bach += [{p % 12 for p in our} == {p % 12 for p in bachs} for our, bachs in sung]
        halves = chords(parts, [beat + 0.5 for beat in beats])
        between += [chord for chord in halves if None not in chord]
        pauses = [note.beat + note.length / 2 for note in parts_of(work.fermatas)[0]]
        at_pauses += [chord for chord in chords(parts, pauses) if None not in chord]
        endings.append(chords(parts)[-1][-1] % 12 == chords(parts_of(work.notes))[-1][-1] % 12)
    beats = sum(parts[0][-1].beat + 1 for parts in settings)
    figures = {
        "parallel fifths and octaves a chorale": fmean(map(parallels, settings)),
        "crossings a chorale": fmean(map(crossings, settings)),
        "beats with a whole triad": fmean(kind(chord) in TRIADS for chord in on_beats),
        "beats with a seventh chord": fmean(kind(chord) in SEVENTHS for chord in on_beats),
        "half beats with either": fmean(kind(chord) in TRIADS + SEVENTHS for chord in between),
        "beats in root position": fmean(map(is_root_position, on_beats)),
        "beats with Bach's own tones": fmean(like_bach),
        "fermatas on a root-position triad": fmean(map(is_root_position, at_pauses)),
        "endings on Bach's root": fmean(endings),
    }
    for voice, name in list(enumerate(VOICES))[1:]:
        moves = [b.pitch - a.pitch for parts in settings for a, b in pairwise(parts[voice])]
        moves = [abs(move) for move in moves if move]
        figures[f"{name}: moves a beat"] = float(len(moves) / beats)
        figures[f"{name}: moves by step"] = fmean(move <= 2 for move in moves)
    return figures


def compare(harmonizer, works, seeds):
    """Print the statistics of our harmonizations beside Bach's."""
    settings = [
        in_four_parts(harmonizer, seed, melody_of(work)) for seed in range(seeds) for work in works
    ]
    ours, bachs = (
        statistics_of(works * seeds, settings),
        statistics_of(works, [parts_of(w.notes) for w in works]),
    )
    print(f"{'':40}{'ours':>7}{'Bach':>7}")
    for name, figure in ours.items():
        print(f"{name:40}{figure:7.2f}{bachs[name]:7.2f}")
    unchanged = sum(
        [note[:4] for note in parts[0]] == [note[:4] for note in parts_of(work.notes)[0]]
        for work, parts in zip(works * seeds, settings, strict=True)
    )
    print(f"melodies unchanged: {unchanged} of {len(settings)}")


def speeds(harmonizer, work):
    """Print the time to harmonize melodies of three lengths, and to load the model."""
    pitches = [note.pitch for note in melody_of(work).notes]
    for beats, runs in (16, 15), (160, 3), (1600, 1):
        notes = (FigureNote(beat, 1, pitches[beat % len(pitches)], 80) for beat in range(beats))
        asked = Figure(tuple(notes), beats), work.key, work.meter
        seconds = median(
            timed(lambda asked=asked: harmonizer.harmonize(0, *asked))[1] for _ in range(runs)
        )
        playing = beats / 2
        print(
            f"{beats} beats on stage: {1000 * seconds:.0f} ms, {playing / seconds:.0f}× real time"
        )
    with (
        TemporaryDirectory() as folder,
        patch.object(harmony_cache, "entry", lambda: Path(folder, "harmony.npz")),
    ):
        harmony_cache.keep(harmonizer.experts)
        print(f"loading the cached model: {1000 * timed(default_harmonizer)[1]:.0f} ms")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3, help="settings of each melody")
    seeds = parser.parse_args().seeds
    works = perform.read(CHORALES).works
    chorales = [Chorale.of(work) for work in works]
    learned, held_out = [each for i, each in enumerate(chorales) if i % 10], chorales[::10]
    experts, seconds = timed(lambda: train(learned))
    print(f"trained on {len(learned)} chorales in {seconds:.1f} s; {len(held_out)} held out")
    nats = np.concatenate([surprises(experts, chorale) for chorale in held_out])
    voices = ", ".join(
        f"{name} {each:.3f}" for name, each in zip(VOICES, nats.mean(0), strict=True)
    )
    print(f"nats a token: {nats.mean():.4f} over {nats.size} ({voices})")
    print(f"by counting: {counted_nats(learned, held_out):.4f}")
    compare(Harmonizer(experts), works[::10], seeds)
    every = fmean(parallels(parts_of(work.notes)) for work in works)
    print(f"Bach's parallels a chorale, over all {len(works)}: {every:.2f}")
    speeds(Harmonizer(experts), works[0])


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
