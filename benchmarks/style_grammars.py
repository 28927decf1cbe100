"""Learned style grammars: what they play, how well the grammar model predicts, and how quickly.

    python benchmarks/style_grammars.py [playing] [predicting] [speed]

`playing` draws 200 tunes from the grammar of each corpus, and sets them beside the corpus. For
single tunes, each of twenty has a grammar of its own and ten draws. Other meters are left
unstretched for the comparison and the parse, and stretched for the check of the bar.

`predicting` gives held-out bits a note, with melody i in fold i mod 10. The rows from "Markov, told
key and rhythm" down are one model, with more and more kinds of rule.
"""

import sys
from collections import Counter
from dataclasses import replace
from functools import partial
from itertools import pairwise
from statistics import fmean
from time import process_time

import numpy as np

import perform
from perform.editor.faders import Faders
from perform.models.analysis.melody import Melody
from perform.models.baselines.ngram import learn_ngram
from perform.models.baselines.ppm import learn_ppm
from perform.models.evaluation.folds import families, held_out_bits
from perform.models.induction.style import style_grammar
from perform.models.parsing.parser import Parser
from perform.models.pcfg.joins import Joins
from perform.models.pcfg.predictor import GrammarModel
from perform.models.pcfg.rules import MOTIFS, Kind
from perform.models.pcfg.spans import Split, tree_of
from perform.music.beat import to_beats

KINDER, CHORALES = "corpus:essenFolksong/kinder0", "corpus:bach/bwv253..438"
FOLDS, DRAWS, FIFTH = 10, 200, 7


class Chain:
    """The grammar's own joins on a tree with no depth: each note hangs on the one before."""

    def __init__(self, melodies, alphabet):
        self.alphabet = alphabet
        self.joins = Joins([(melody, self.flat(melody)) for melody in melodies], alphabet)

    @staticmethod
    def flat(melody):
        splits = [Split(note - 1, note, note + 1, ()) for note in range(1, len(melody))]
        return tree_of(melody)._replace(splits=splits)

    def predict(self, melodies):
        return [self.joins.rows(melody, self.flat(melody)) for melody in melodies]


MODELS = {
    "first-order Markov": partial(learn_ngram, order=2),
    "ppm": learn_ppm,
    "Markov, told key and rhythm": Chain,
    "splits alone": partial(GrammarModel, kinds=()),
    "and motifs": partial(GrammarModel, kinds={Kind.MOTIF}),
    "and operators": partial(GrammarModel, kinds=MOTIFS),
    "and echoes: grammar": GrammarModel,
}


def bits_a_note(learn, melodies, fold_of):
    """Return the held-out bits a note over all folds."""
    bits = sum(held_out_bits(learn, melodies, fold_of, fold).sum() for fold in range(FOLDS))
    return bits / sum(map(len, melodies))


def predicting():
    """Print each model's held-out bits a note, on both corpora."""
    for source in (CHORALES, KINDER):
        melodies = [Melody.of(work) for work in perform.read(source).works]
        foldings = np.arange(len(melodies)) % FOLDS, families(melodies) % FOLDS
        print(f"{source}: bits a note, the same with near-duplicates grouped, and one run's time")
        for name, learn in MODELS.items():
            began = process_time()
            plain, grouped = (bits_a_note(learn, melodies, each) for each in foldings)
            print(f"  {name:30}{plain:6.3f} {grouped:6.3f} {(process_time() - began) / 2:6.1f} s")


def outline(notes):
    """Return the gaps and intervals of a tune, which do not depend on its key."""
    return tuple((b.beat - a.beat, b.pitch - a.pitch) for a, b in pairwise(notes))


def statistics_of(tunes):
    """Describe the tunes' leaps, repeats and endings.

    Each tune is its notes, the beat of a barline, its bar and its tonic.
    """
    leaps, repeats, on_tonic = [], [], []
    for notes, barline, bar, tonic in tunes:
        bars = {}
        for note in notes:
            number, place = divmod(note.beat - barline, bar)
            bars.setdefault(number, []).append((place, note.pitch))
        leaps += [abs(a[-1][1] - b[0][1]) > FIFTH for a, b in pairwise(bars.values())]
        repeats.append(1 - len(set(map(tuple, bars.values()))) / len(bars))
        on_tonic.append((notes[-1].pitch - tonic) % 12 == 0)
    return (
        f"leaps over a fifth at barlines {fmean(leaps):.1%}, "
        f"bars that repeat {fmean(repeats):.0%}, ending on the tonic {fmean(on_tonic):.0%}"
    )


def tunes_of(text, bar, count, settings):
    """Yield tunes drawn from a grammar.

    So many draws, each with the beat where it ends. A low note after each tells them apart.
    """
    piece = perform.parse(text.replace("loop Tune", f"repeat({count}) (Tune c0*({bar}))"))
    notes = []
    for note in perform.render(piece, seed=1, settings=settings).notes:
        if note.pitch == 12:
            yield notes, note.beat
            notes = []
        else:
            notes.append(note)


def compare(name, corpora, draws):
    """Print how the tunes drawn from the grammar of each corpus compare with that corpus."""
    tally, given, drawn = Counter(), [], []
    for works in corpora:
        text = style_grammar(works, name)
        grammar, known = perform.parse(text).grammar, {outline(work.notes) for work in works}
        own = {"rebar": 0} if "rebar" in grammar.knobs else {}
        bar = to_beats(grammar.heading.meter.bar)
        for notes, end in tunes_of(text, bar, draws, {}):
            tally["keep the bar"] += end % bar == 0
            drawn.append((notes, 0, bar, grammar.heading.key.tonic.semitone))
        for notes, _ in tunes_of(text, bar, draws, own):
            tally["are new"] += outline(notes) not in known
        parser = Parser(grammar, own)
        for work in works:
            tally["derived"] += parser.find(Melody.of(work)).forest is not None
            own_bar = to_beats(work.meter.bar)
            given.append((work.notes, work.barlines[0], own_bar, work.key.tonic.semitone))
        tally["lines"] += text.count("\n")
        tally["choosing"] += sum(len(bank.faders) > 1 for bank in Faders(text).banks)
    print(
        f"{name}: {tally['lines'] // len(corpora)} lines, "
        f"{tally['choosing'] // len(corpora)} rules with sliders; "
        f"derives {tally['derived']} of {len(given)} tunes; of {len(drawn)} draws, "
        f"{tally['are new']} are new and {tally['keep the bar']} keep the bar\n"
        f"  given: {statistics_of(given)}\n  drawn: {statistics_of(drawn)}"
    )


def playing():
    """Print `compare` for folk songs, chorale melodies and single tunes."""
    kinder = perform.read(KINDER).works
    compare("kinder0", [kinder], DRAWS)
    compare("chorale sopranos", [[work.part() for work in perform.read(CHORALES).works]], DRAWS)
    compare("single tunes of kinder0", [[work] for work in kinder[:200:10]], DRAWS // 20)


def seconds(works):
    """Return the CPU seconds to learn a grammar of the works."""
    began = process_time()
    style_grammar(works, "speed")
    return process_time() - began


def medley(works, count):
    """One work of so many notes: the tunes end to end, a tone higher each time round."""
    notes, start, bar = [], 0, to_beats(works[0].meter.bar)
    for index in range(count):
        work, up = works[index % len(works)], index // len(works)
        notes += [n._replace(beat=n.beat + start, pitch=n.pitch + 2 * up) for n in work.notes]
        start += -(-(work.notes[-1].beat + work.notes[-1].length) // bar) * bar
        if len(notes) >= count:
            break
    played = works[0].played[:1] * count
    return replace(works[0], notes=tuple(notes[:count]), played=played, barlines=(0,))


def speed():
    """Print the time to learn from little music, and from ten times as much."""
    kinder = perform.read(KINDER).works
    print(f"one tune: {min(seconds(kinder[:1]) for _ in range(3)) * 1000:.0f} ms")
    for name, small, large in [
        ("21 tunes, and 210", kinder[:210:10], kinder[:210]),
        ("a piece of 3,000 notes, and of 30,000", [medley(kinder, 3000)], [medley(kinder, 30000)]),
    ]:
        short, long = seconds(small), seconds(large)
        print(f"{name}: {short:.2f} s and {long:.2f} s, {long / short:.1f} times as long")


if __name__ == "__main__":
    for job in (playing, predicting, speed):
        if job.__name__ in sys.argv or len(sys.argv) == 1:
            job()
