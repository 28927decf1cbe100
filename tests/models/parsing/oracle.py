"""Lists all that a grammar can play, by taking the engine itself down every path."""

from collections import Counter
from fractions import Fraction
from unittest.mock import patch

import perform
from perform.models.analysis.melody import Melody


class _TooUnlikelyError(Exception):
    pass


def melody(notes, grammar):
    """From each note's beat, length and pitch."""
    onsets, lengths, pitches = zip(*notes, strict=True) if notes else ((), (), ())
    in_bar = tuple(Fraction(onset) % 4 for onset in onsets)
    key, meter = grammar.heading.key, grammar.heading.meter
    return Melody("tune", key, meter, pitches, onsets, lengths, in_bar, (False,) * len(notes))


def rendered(piece, **options):
    return tuple(sorted(note[:3] for note in perform.render(piece, **options).notes))


def enumerated(piece, most_paths=10**6, rarest=0.0, bars=None):
    """The probability of each outcome, and that of the paths that were not followed."""
    outcomes, waiting = Counter(), [((), 1.0)]
    for _ in range(most_paths):
        if not waiting:
            break
        path, chance = waiting.pop(0)
        taken = []

        def race(place, entrants, path=path, taken=taken):
            nonlocal chance
            if not entrants:
                return None
            if len(taken) < len(path):
                taken.append(path[len(taken)])
                return entrants[taken[-1]][2]
            shares = [pull / sum(each[1] for each in entrants) for _, pull, _ in entrants]
            waiting.extend(((*taken, n), chance * shares[n]) for n in range(1, len(shares)))
            chance *= shares[0]
            if chance < rarest:
                raise _TooUnlikelyError
            taken.append(0)
            return entrants[0][2]

        try:
            with patch("perform.derive.players.choices.race", race):
                notes = rendered(piece, seed=1, bars=bars)
            outcomes[notes] += chance
        except _TooUnlikelyError:
            pass
    return outcomes, max(0, 1 - outcomes.total())
