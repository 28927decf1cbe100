"""Lets a taste pick among the continuator's answers."""

from collections.abc import Callable
from itertools import groupby
from operator import itemgetter

from perform.derive.chance import nth
from perform.models.continuator import Answer, AnyNote
from perform.models.taste.taste import Taste
from perform.music.key import Key

CANDIDATES = 8


def tastiest(
    answer: Callable[[int], Answer[AnyNote]], seed: int, taste: Taste, key: Key
) -> Answer[AnyNote]:
    """The first candidate is the answer of `seed` itself, which a neutral taste keeps."""
    if len(taste.tiers) == 1:
        return answer(seed)

    def cost(candidate: Answer[AnyNote]) -> tuple[float, ...]:
        chords = groupby(candidate.notes, itemgetter(0))
        top: list[int] = [max(note.pitch for note in chord) for _, chord in chords]
        return len(candidate.relaxed), *taste.cost(top, key)

    seeds = (seed, *(nth(seed, count) for count in range(CANDIDATES - 1)))
    return min(map(answer, seeds), key=cost)
