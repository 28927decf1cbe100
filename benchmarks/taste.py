"""How well a learned taste chooses, and how fast it is learned.

    python benchmarks/taste.py [--seeds 20]

Times are processor time, the best of several runs. The baseline for gradual learning is the
textbook loop in plain Python, which draws noise for every constraint and sorts them at each step.
"""

import argparse
import random
import time
from collections.abc import Callable, Sequence
from itertools import pairwise
from statistics import fmean

import perform
from perform.models.taste.candidates import Examples, ExampleTune
from perform.models.taste.constraints import CONSTRAINTS
from perform.models.taste.gradual import GradualLearner
from perform.models.taste.learner import learn
from perform.models.taste.marks import Marks
from perform.models.taste.pairs import Pairs
from perform.models.taste.taste import Taste
from perform.music.key import C_MAJOR
from perform.music.notes import PlayedNote

FOLK = "corpus:essenFolksong/kinder0"
SCALE = [pitch for pitch in range(55, 80) if pitch % 12 in C_MAJOR.scale]
STEPWISE, LEAPING = (0, 1, 1, 1, 2), (1, 2, 3, 4, 5, 7)  # in scale steps
DRAWS, CHOICES = 32, 50

Choices = list[list[list[int]]]


def walk(chance: random.Random, moves: Sequence[int], notes: int = 0) -> ExampleTune:
    places = [chance.randrange(3, 8)]
    for _ in range((notes or chance.randint(8, 14)) - 1):
        reached = [places[-1] + way * move for move in moves for way in (1, -1)]
        places.append(chance.choice([place for place in reached if 0 <= place < len(SCALE)]))
    played = (PlayedNote(start, 1, SCALE[place], 80, 1) for start, place in enumerate(places))
    return ExampleTune("walk", C_MAJOR, tuple(played))


def sorted_tunes(seed: int, each: int) -> Examples:
    chance = random.Random(seed)
    return Examples(*([walk(chance, moves) for _ in range(each)] for moves in (STEPWISE, LEAPING)))


def alone(seed: int, notes: int = 0) -> Examples:
    return Examples([walk(random.Random(seed), STEPWISE, notes)])


def marked(seed: int, verdicts: Sequence[bool]) -> Taste:
    chance, marks = random.Random(seed), Marks()
    for good in verdicts:
        tune = walk(chance, STEPWISE if good else LEAPING)
        marks = marks.with_mark(tune.pitches, tune.key, good=good)
    return marks.taste


def draws_of(notes: int) -> Choices:
    piece = perform.parse("S -> loop Note\nNote -> 1 | 2 | 3 | 4 | 5 | 6 | 7 | 8")
    rendering = perform.render(piece, bars=notes * DRAWS * CHOICES // 4, seed=1)
    pitches = [note.pitch for note in rendering.notes]
    draws = [pitches[first : first + notes] for first in range(0, len(pitches), notes)]
    return [draws[first : first + DRAWS] for first in range(0, len(draws), DRAWS)]


def leaps(pitches: Sequence[int]) -> int:
    return sum(abs(after - before) >= 7 for before, after in pairwise(pitches))


def leaps_left(choices: Choices, taste: Taste | None) -> float:
    """With no taste, the draw with the fewest leaps is taken."""
    cost = (lambda draw: taste.cost(draw, C_MAJOR)) if taste else leaps
    chosen = sum(leaps(min(draws, key=cost)) for draws in choices)
    return chosen / sum(fmean(map(leaps, draws)) for draws in choices)


def choosing(seeds: int) -> None:
    teachers: dict[str, Callable[[int], Taste | None]] = {
        "the fewest possible": lambda _: None,
        "GLA, 5 good and 5 bad": lambda seed: (
            learn(sorted_tunes(seed, 5), GradualLearner(), seed).taste
        ),
        "RCD, 5 good and 5 bad": lambda seed: learn(sorted_tunes(seed, 5), None, seed).taste,
        "GLA, 1 good tune alone": lambda seed: learn(alone(seed), GradualLearner(), seed).taste,
        "one good mark": lambda seed: marked(seed, [True]),
        "one bad mark": lambda seed: marked(seed, [False]),
        "six marks": lambda seed: marked(seed, [True, False] * 3),
    }
    grammars = [draws_of(notes) for notes in (8, 16)]
    print(f"Leaps left by the best of {DRAWS}: mean (worst) of {seeds} seeds; 8 notes, 16 notes")
    for name, teach in teachers.items():
        tastes = [teach(seed) for seed in range(seeds)]
        left = [[leaps_left(choices, taste) for taste in tastes] for choices in grammars]
        print(f"  {name:24}", *(f"{fmean(each):6.1%} ({max(each):5.1%})" for each in left))


def folk_tunes(tunes: list[ExampleTune]) -> None:
    print(f"Each of {len(tunes)} folk tunes against its neighbours")
    for name, gradual in (("GLA", GradualLearner()), ("RCD", None)):
        lessons = [learn(Examples([tune]), gradual, 1) for tune in tunes]
        inconsistent = sum(not lesson.consistent for lesson in lessons)
        won = fmean(lesson.won / lesson.informative for lesson in lessons)
        print(f"  {name}: {inconsistent} inconsistent; the winner is picked in {won:.1%} of pairs")


def textbook(pairs: list[tuple[Sequence[float], Sequence[float]]], gradual: GradualLearner) -> None:
    chance, values = random.Random(1), [gradual.start] * len(CONSTRAINTS)
    for _ in range(gradual.steps):
        winner, loser = chance.choice(pairs)
        noisy = [chance.gauss(value, gradual.noise) for value in values]
        order = sorted(range(len(values)), key=noisy.__getitem__, reverse=True)
        if [loser[each] for each in order] <= [winner[each] for each in order]:
            for index, (ours, theirs) in enumerate(zip(winner, loser, strict=True)):
                values[index] += gradual.plasticity * ((ours < theirs) - (ours > theirs))


def milliseconds(work: Callable[..., object], *arguments: object, runs: int = 9) -> float:
    def once() -> float:
        began = time.process_time()
        work(*arguments)
        return time.process_time() - began

    return 1000 * min(once() for _ in range(runs))


def speed(tune: ExampleTune) -> None:
    winners, losers = next(Examples([tune]).contests())
    pairs = Pairs.of([(winners.rows, losers.rows)], len(CONSTRAINTS))
    plain = [(winners.rows[0], row) for row in losers.rows if row != winners.rows[0]]
    ours, theirs = (
        milliseconds(GradualLearner().learn, pairs, 1),
        milliseconds(textbook, plain, GradualLearner()),
    )
    print(
        f"2,000 GLA steps {ours:.1f} ms; the textbook loop {theirs:.1f} ms: {theirs / ours:.1f} ×"
    )

    taste, draws = marked(1, [True, False]), draws_of(16)[0]
    judging = milliseconds(lambda: [taste.cost(draw, C_MAJOR) for draw in draws])
    print(f"judging {DRAWS} draws of 16 notes {judging:.2f} ms")
    print(f"a mark, as the mean of 100 {milliseconds(marked, 1, [True, False] * 50) / 100:.2f} ms")
    for notes in (1000, 10_000):
        took = milliseconds(learn, alone(1, notes), GradualLearner(), 1, runs=1)
        print(f"the neighbours of {notes:,} notes {took:,.0f} ms")
    for each in (1000, 3200):
        took = milliseconds(learn, sorted_tunes(1, each), GradualLearner(), 1, runs=1)
        print(f"{each:,} good tunes against {each:,} bad {took:,.0f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seeds", type=int, default=20)
    choosing(parser.parse_args().seeds)
    tunes = [ExampleTune.of(work) for work in perform.read(FOLK).works[:30]]
    folk_tunes(tunes)
    speed(tunes[0])


if __name__ == "__main__":
    main()
