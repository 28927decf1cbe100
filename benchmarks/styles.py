"""The product of experts beside PPM and IDyOM: bits a note, and how its work grows.

    python benchmarks/styles.py [bits] [style] [speed]

Bits are pooled over the notes of ten folds, with melody i in fold i % 10. The defaults were chosen
on the chorales and Kinder, and never on the other two corpora. Times are CPU time on one thread.
IDyOM is not run: its figures were measured on the same melodies and folds.
"""

import sys
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from random import Random
from statistics import median
from tempfile import TemporaryDirectory
from time import process_time
from unittest.mock import patch

import numpy as np
from threadpoolctl import threadpool_limits

import perform
from perform.files.learned.style_melodies import read_style, write_style
from perform.models.analysis.melody import Melody
from perform.models.baselines.ppm import learn_ppm
from perform.models.evaluation.folds import families, held_out_bits, pitch_bits
from perform.models.style.experts import learn_experts
from perform.models.style.key_finder import KeyFinder, key_number
from perform.models.style.melody_arrays import PASSAGE, PITCHES, MelodyArrays
from perform.models.style.style import Style
from perform.music.key import C_MAJOR
from perform.music.notes import Meter

CORPORA = {
    "chorales": "corpus:bach/bwv253..438",
    "Kinder": "corpus:essenFolksong/kinder0",
    "ballads": "corpus:essenFolksong/ballad20",
    "O'Neill": "corpus:oneills1850/0101-0200",
}
IDYOM_SECONDS = 113  # its best nine viewpoints, for ten folds of the chorales


@cache
def corpus(name):
    return [Melody.of(work) for work in perform.read(CORPORA[name]).works]


def timed(work, *arguments):
    start = process_time()
    return work(*arguments), process_time() - start


def ten_folds(learn, melodies, units=None):
    fold_of = (np.arange(len(melodies)) if units is None else units) % 10
    bits = sum(held_out_bits(learn, melodies, fold_of, fold).sum() for fold in range(10))
    return bits / sum(map(len, melodies))


def told_the_key(melodies):
    """What the product refuses to do, since a key may have been estimated from later notes."""
    keys = {melody.pitches: key_number(melody.key) for melody in melodies}

    def keys_before(_, line):
        return np.full(line.size, keys[tuple(line.pitches.base.tolist())])

    with patch.object(KeyFinder, "keys_before", keys_before):
        return ten_folds(learn_experts, melodies)


def bits():
    for name in CORPORA:
        melodies = corpus(name)
        print(f"{name}: {len(melodies)} melodies, {sum(map(len, melodies)):,} notes")
        rows = {"ppm": partial(ten_folds, learn_ppm), "experts": partial(ten_folds, learn_experts)}
        if name in ("chorales", "Kinder"):
            rows["past pitches only"] = partial(ten_folds, partial(learn_experts, past_only=True))
            rows["duplicates together"] = partial(rows["experts"], units=families(melodies))
            rows["told the key"] = told_the_key
        for row, measure in rows.items():
            figure, seconds = timed(measure, melodies)
            print(f"  {row:<20} {figure:.3f} bits a note in {seconds:4.1f} s", flush=True)
            if (name, row) == ("chorales", "experts"):
                print(f"  {'':<20} {IDYOM_SECONDS / seconds:.1f} times as fast as IDyOM's nine")


def moved(melody, semitones):
    return replace(melody, pitches=tuple(pitch + semitones for pitch in melody.pitches))


def style():
    print("a saved style, over all 128 pitches, with every fifth chorale held out")
    held_out = corpus("chorales")[::5]
    learned = Style.of([each for index, each in enumerate(corpus("chorales")) if index % 5])
    for semitones in (0, 6, -24):
        total = pitch_bits(learned.predictor, [moved(each, semitones) for each in held_out]).sum()
        print(f"  moved by {semitones:3}: {total / sum(map(len, held_out)):.3f} bits a note")


def grown(melodies, times):
    """Copies in other keys, with one note in five changed, so that their contexts are new."""
    random = Random(0)

    def varied(melody):
        changes = random.choices((0, -2, 2), (8, 1, 1), k=len(melody))
        return replace(melody, pitches=tuple(map(sum, zip(melody.pitches, changes, strict=True))))

    copies = (moved(each, random.randint(-3, 3)) for _ in range(times - 1) for each in melodies)
    return [*melodies, *map(varied, copies)]


def speed():
    longest = max(corpus("O'Neill"), key=len)
    lines = [MelodyArrays.of(longest).cut(slice(notes)) for notes in (50, 2 * PASSAGE)]
    for times in (1, 10):
        melodies = grown(corpus("chorales"), times)
        notes = sum(map(len, melodies))
        learned, learning = timed(Style.of, melodies)
        with TemporaryDirectory() as folder:
            write_style(path := Path(folder, "grown.style"), learned, [])
            opening = timed(read_style, path)[1]
        print(f"{notes:,} notes: learned in {learning:.1f} s, opened in {opening:.2f} s")
        for line in lines:
            takes = [timed(learned.predictor.predict_last, line, PITCHES)[1] for _ in range(300)]
            print(f"  a live prediction at note {line.size}: {1000 * median(takes):.2f} ms")
        figure, seconds = timed(learned.improvise, 1, 256, C_MAJOR, Meter())
        print(f"  an improvised note: {1000 * seconds / len(figure.notes):.2f} ms")


if __name__ == "__main__":
    with threadpool_limits(1):
        for part in (bits, style, speed):
            if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
                part()
