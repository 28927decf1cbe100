"""The parser's speed beside a textbook chart, and how well weights are recovered.

    python benchmarks/parsing.py

Speed is CPU time, from the checked grammar to the likeliest derivation. Each melody is a render
of its grammar, or a random walk where the grammar derives any. The baseline is the inside
algorithm on a full CKY table in plain Python. It knows only ``S -> S S | note``, and finds no tree.
"""

import gc
import re
import tempfile
from collections import Counter, defaultdict
from fractions import Fraction
from math import log
from pathlib import Path
from random import Random
from time import process_time
from unittest.mock import patch

import perform
from perform.derive.chance import race
from perform.models.analysis.melody import Melody
from perform.models.parsing.parser import BudgetError, Parser

NOTE = "\nNote -> 1 | 2 | 3 | 4 | 5 | 6 | 7"
MOTIF = "\nMotif -> 1 2 3*2 5 | (5 4)/2 3 1 | 3 5 8 7/2 | 2*3/2 1/2 7, 1"
ANY_WALK = {
    "every bracketing": "S -> S S | Note" + NOTE,
    "every bracketing, in twos and threes": "S -> S S | S S S | Note @4" + NOTE,
    "every bracketing, and reversal": "S -> S S | reverse S | Note" + NOTE,
    "every bracketing, and transposition": "S -> S S | transpose(1) S | transpose(-1) S | 1",
    "a walk of the cursor": "S -> + S | - S | 1 S | 1",
    "right recursion": "S -> Note S | Note" + NOTE,
    "left recursion": "S -> S Note | Note" + NOTE,
    "phrases of any length": "S -> loop Phrase\nPhrase -> Note Phrase | Note" + NOTE,
}
RENDERED = {
    "an operator rule": "S -> loop Vary Motif\n"
    "Vary -> same | invert | reverse | transpose(random(-7, 7))" + MOTIF,
    "a recursive operator rule": "S -> loop Vary Motif\n"
    "Vary -> same | invert | reverse | transpose(1) | transpose(-1) | augment | Vary Vary" + MOTIF,
    "bindings": "S -> loop ($a = Phrase $b = Phrase $a Vary $a $b $a)\n"
    "Phrase -> Motif Motif Motif\nVary -> invert | reverse | transpose(1) | Vary Vary" + MOTIF,
}
KNOWN = """key G major
Piece  -> $a = Phrase  $a Vary $a Middle Vary Close
Phrase -> Cell Cell
Cell   -> 1 (2 3)/2 @0.4 | 5*3/2 4/2 @0.15 | (3 4 6 5)/2 @0.3 | 3 (r @0.25 | 2 @0.75) @0.15
Middle -> Cell Middle @0.35 | Cell @0.65
Vary   -> same @0.4 | transpose(1) @0.3 | reverse @0.1 | invert @0.2
Close  -> 5 7, 1*2 @0.2 | 2 7, 1*2 @0.8
"""


def melody_of(notes, grammar):
    onsets, lengths, pitches = zip(*notes, strict=True)
    key, meter = grammar.heading.key, grammar.heading.meter
    return Melody("", key, meter, pitches, onsets, lengths, onsets, (False,) * len(notes))


def walk(count):
    random = Random(1)
    return [(Fraction(n), 1, random.choice([60, 62, 64, 65, 67, 69, 71])) for n in range(count)]


def textbook(count):
    inside = {(start, start + 1): 1 / 14 for start in range(count)}
    for width in range(2, count + 1):
        for start in range(count - width + 1):
            end = start + width
            splits = range(start + 1, end)
            inside[start, end] = sum(inside[start, n] * inside[n, end] / 2 for n in splits)
    return log(inside[0, count])


def timed(grammar, notes):
    began = process_time()
    parser = Parser(grammar)
    try:
        parse = parser.find(melody_of(notes, grammar))
    except BudgetError:
        return process_time() - began, "refused: over the budget"
    parser.derivation(parse)
    bound = "" if parse.is_exact else "at least "
    return process_time() - began, f"log probability {bound}{parse.log_probability:.4f}"


def speeds():
    began = process_time()
    value = textbook(100)
    baseline = process_time() - began
    print(f"textbook CKY, 100 notes: {baseline:.3f} s, log probability {value:.4f}")
    pieces = {name: perform.parse(text) for name, text in (ANY_WALK | RENDERED).items()}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "learned.grammar")
        perform.learn_grammar("corpus:essenFolksong/kinder0", path)
        pieces["learned from 213 folk songs"] = perform.load(path)
    for name, piece in pieces.items():
        played = [] if name in ANY_WALK else perform.render(piece, seed=1, bars=1000).notes
        for count in (100, 1000):
            notes = [note[:3] for note in played[:count]] or walk(count)
            seconds, outcome = timed(piece.grammar, notes)
            ratio = seconds / baseline
            print(f"{name:38}{count:5} notes {seconds:6.2f} s {ratio:6.1f} x CKY  {outcome}")


def recovery(seed):
    """Errors of the fitted probabilities, from equal weights. The draws are counted as well."""
    weight, drawn = re.compile(r" @([\d.]+)"), defaultdict(Counter)

    def counting(place, entrants):
        winner = race(place, entrants)
        pulls = tuple(pull for _, pull, _ in entrants)
        drawn[pulls][[prize for _, _, prize in entrants].index(winner)] += 1
        return winner

    with tempfile.TemporaryDirectory() as folder:
        known = perform.parse(KNOWN)
        with patch("perform.derive.players.choices.race", counting):
            for number in range(500):
                perform.render(known, Path(folder, f"{number}.mid"), seed=500 * seed + number)
        began = process_time()
        fit = perform.learn_weights(perform.parse(weight.sub("", KNOWN)), folder)
        seconds = process_time() - began
    pairs = zip(weight.findall(KNOWN), weight.findall(fit.text), strict=True)
    errors = [abs(float(true) - float(fitted)) for true, fitted in pairs]
    chance = [
        abs(counts[number] / counts.total() - pull)
        for pulls, counts in drawn.items()
        for number, pull in enumerate(pulls)
    ]
    print(
        f"seeds from {500 * seed}: {fit.parsed} of 500 parsed in {seconds:.1f} s; "
        f"error at most {max(errors):.3f}, mean {sum(errors) / len(errors):.3f}; "
        f"the true draws are off by up to {max(chance):.3f}"
    )


if __name__ == "__main__":
    gc.set_threshold(200_000)  # as the command line does
    speeds()
    for seed in range(5):
        recovery(seed)
