"""Made-up folk tunes, so that the tests of styles need no scores."""

from fractions import Fraction
from functools import cache
from itertools import accumulate
from random import Random

from perform.models.analysis.melody import Melody
from perform.models.style.style import Style
from perform.music.key import SCALES, key_of
from perform.music.notes import Meter
from perform.music.pitch import read_note

HALF = Fraction(1, 2)
BARS = [(1, 1, 1, 1), (1, HALF, HALF, 1, 1), (3 * HALF, HALF, 1, 1), (2, 1, 1)]


def key(tonic="C", scale="major"):
    return key_of(read_note(tonic), SCALES[scale])


def melody(pitches, lengths=None, in_key=None, fermatas=()):
    lengths = tuple(map(Fraction, lengths or [1] * len(pitches)))
    onsets = tuple(accumulate(lengths, initial=Fraction(0)))[:-1]
    marks = tuple(place in fermatas for place in range(len(pitches)))
    in_bar = tuple(onset % 4 for onset in onsets)
    return Melody("tune", in_key or key(), Meter(), tuple(pitches), onsets, lengths, in_bar, marks)


def tune(seed, in_key=None):
    """Phrases A B A C, mostly by step, each ending on a held tone of the triad."""
    random, in_key = Random(seed), in_key or key()

    def phrase():
        lengths = [*random.choice(BARS), 1, 1, 2]
        moves = random.choices((-1, 1, 0, 2, -2), (5, 5, 1, 1, 1), k=len(lengths) - 2)
        steps = [*accumulate(moves, lambda at, move: min(7, max(-1, at + move)), initial=2)]
        steps.append(min((0, 2, 4, 7), key=lambda rest: abs(rest - steps[-1])))
        return [(in_key.semitones[step], each) for step, each in zip(steps, lengths, strict=True)]

    phrases = [first := phrase(), phrase(), first, phrase()]
    ends = [end - 1 for end in accumulate(map(len, phrases))]
    return melody(*zip(*(note for each in phrases for note in each), strict=True), in_key, ends)


@cache
def folk_style(scale="major"):
    return Style.of([tune(seed, key("D", scale)) for seed in range(24)])
