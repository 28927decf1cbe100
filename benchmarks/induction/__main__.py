"""Exact grammars: round trips, words a note, lossless bits a note, and speed.

    python -m benchmarks.induction [trips] [words] [bits] [speed] [--inventions FOLDER]

Speed is CPU time, beside that of rendering the grammar again. The bits are those of the code in
`piece_code.py`; the four main methods are really encoded, and decoded from the bits alone.
"""

import argparse
from collections import Counter
from dataclasses import replace
from fractions import Fraction
from random import Random
from statistics import fmean
from time import process_time

import perform
from benchmarks.induction.bits import MARKOV, PPM, CodedPiece
from perform.files.read.sources import files_of
from perform.models.induction.exact.learning import exact_grammar
from perform.piece.piece import parse

LARGER = (
    *("bach/bwv846", "mozart/k155/movement1", "mozart/k545/movement1_exposition"),
    *("joplin/maple_leaf_rag", "chopin/mazurka06-2", "schoenberg/opus19/movement2"),
    *("haydn/opus1no1/movement1", "corelli/opus3no1/1grave", "handel/rinaldo/Lascia_chio_pianga"),
    "schumann_robert/dichterliebe_no2",
)
ADDED_IN_TURN = ("transpose", "shift", "invert", "reverse", "augment", "truncate")


def first(name, count):
    """Return the first works of a corpus."""
    return perform.read(files_of(f"corpus:{name}")[:count]).works[:count]


def sounded(notes):
    """Count the notes by beat, length and pitch, without grace notes."""
    return Counter((note.beat, note.length, note.pitch) for note in notes if note.length)


def by_part(parts, notes):
    """Return `sounded` for each part."""
    return [sounded(note for note in notes if note.voice == part.name) for part in parts]


def trips(_):
    """Print how many works come back note for note from their grammars."""
    works = [work for name in LARGER for work in first(name, 1)]
    works += [*first("bach", 20), *first("palestrina", 5), *first("trecento", 5)]
    works += first("ryansMammoth", 10)
    right = 0
    for work in works:
        played = perform.render(parse(exact_grammar([work], work.title).text))
        voices = played.heading.voices
        right += by_part(voices, played.notes) == by_part(work.parts, work.notes)
    polyphonic = sum(len(work.parts) > 1 for work in works)
    print(f"{right} of {len(works)} come back note for note; {polyphonic} have several parts")


def words(options):
    """Print the words a note in the grammar of each invention."""
    if not options.inventions:
        print("give --inventions FOLDER for words a note")
        return
    shares = []
    for file in files_of(options.inventions):
        learned = perform.learn_grammar(file, exact=True)
        shares.append(learned.words / learned.notes)
        print(f"{file.name}: {learned.notes} notes, {learned.rules} rules, {shares[-1]:.3f}")
    print(f"words a note: {fmean(shares):.3f}")


def bits(options):
    """Print the lossless bits a note by each method."""
    counts = {"ryansMammoth": 50, "bach/bwv846": 1, "mozart/k155/movement1": 1}
    sets = {name: first(name, count) for name, count in counts.items()}
    if options.inventions:
        sets["inventions"] = perform.read(options.inventions).works
    for name, works in sets.items():
        totals, notes = Counter(), 0
        for coded in map(CodedPiece, works):
            markov, ppm = coded.plain(MARKOV), coded.plain(PPM)
            notes += len(coded.piece.notes)
            totals["first-order Markov"] += coded.sent(markov)
            totals["PPM"] += coded.sent(ppm)
            for added, operator in enumerate(("no operators", *ADDED_IN_TURN)):
                uses = coded.uses(("repeat", *ADDED_IN_TURN[:added]))
                grammar = coded.with_grammar(uses, markov)
                totals[f"grammar, + {operator}" if added else "grammar, plain"] += grammar.bits
            totals["grammar over Markov"] += coded.sent(grammar)
            totals["grammar over PPM"] += coded.sent(coded.with_grammar(uses, ppm))
        print(f"{name}: {notes} notes")
        for method, total in totals.items():
            print(f"  {method:24}{total / notes:.2f}")


def speed(_):
    """Print the time to learn 3,000 and 30,000 notes of four materials."""
    score = first("bach/bwv846", 1)[0]

    def walk(count):
        random, degree = Random(1), 0
        for _ in range(count):
            degree = max(-7, min(14, degree + random.choice([-3, -2, -1, -1, 0, 1, 1, 2, 3])))
            yield f"degree({degree})"

    def noise(count):
        random = Random(2)
        for _ in range(count):
            gap, held = random.choice([1, 1, 2, 2, 3, 4]), random.randrange(1, 9)
            yield f"legato({held}/{gap}) shift({random.randrange(-12, 24)}) 1*{gap}"

    sources = {
        "the shipped canon": lambda count: "canon",
        "the shipped blues": lambda count: "blues",
        "a random walk": lambda count: parse(f"Piece -> ({' '.join(walk(count))})/4"),
        "overlapping noise": lambda count: parse(f"Piece -> ({' '.join(noise(count))})/4"),
    }
    for name, source in sources.items():
        times = []
        for count in (3_000, 30_000):
            music = perform.render(source(count), seed=1, bars=count // 6)
            notes, parts = tuple(music.notes[:count]), music.heading.voices
            work = replace(score, parts=parts, notes=notes, key=music.heading.key)
            start = process_time()
            text = exact_grammar([replace(work, barlines=(Fraction(0),))], name).text
            learned = process_time()
            assert sounded(perform.render(parse(text)).notes) == sounded(notes)
            times.append((learned - start, (learned - start) / (process_time() - learned)))
        (short, renders), (long, _) = times
        print(
            f"{name}: 3,000 notes in {short:.2f} s ({renders:.0f} renders' time); "
            f"30,000 in {long:.1f} s, {long / short:.1f} times as long"
        )


if __name__ == "__main__":
    measures = {each.__name__: each for each in (trips, words, bits, speed)}
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("measures", nargs="*", metavar="|".join(measures))
    arguments.add_argument("--inventions", metavar="FOLDER")
    options = arguments.parse_args()
    for measure in options.measures or measures:
        measures[measure](options)
