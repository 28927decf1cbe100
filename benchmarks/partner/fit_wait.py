"""Fits the weights of the listener's wait to marked phrase ends, and prints them.

    python benchmarks/partner/fit_wait.py phrases.json [--held-out]

It seeks the fewest cut-ins at a set mean wait and share of ends answered, on two thirds of the
players. `--held-out` fits nothing, and scores the shipped weights on both parts.
The figures are those of `phrases.py`, worked out without rendering.
"""

import argparse
import json
from bisect import bisect_left
from pathlib import Path
from zlib import crc32

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from perform.models.analysis import wait

MEAN_WAIT, ANSWERED = 0.45, 0.705
SOFTNESS, PENALTY, ROUNDS = 0.12, 3000, 4


def is_held_out(solo):
    return crc32(solo["name"].partition("_")[0].encode()) % 3 == 0


def silences(solos):
    """For each silence: whether it is an end, its length, the wait's limits and its features."""
    rows, model, time, rest = [], wait.PhraseWait(), 0.0, 4.0
    for solo in solos:
        notes = solo["notes"]
        for n, (_, length, pitch, _) in enumerate(notes):
            model.strike(time, pitch, max(0.0, rest))
            time += length / 1000
            rest = (notes[n + 1][0] - length) / 1000 if n + 1 < len(notes) else 4.0
            if n + 1 < len(notes) and (n in solo["ends"] or rest > 0.1):
                rows.append((n in solo["ends"], rest, *model.limits(), *model.features(time)))
            time += rest
    table = np.array(rows)
    return table[:, 0] > 0, table[:, 1], table[:, 2], table[:, 3], table[:, 4:]


def waits(weights, table):
    *_, least, most, features = table
    return np.maximum(least, np.minimum(np.exp(features @ weights), most))


def loss(weights, table):
    ends, lengths = table[:2]
    waited = waits(weights, table)
    answered = expit(np.log(np.maximum(lengths, 1e-3) / waited) / SOFTNESS)
    late = np.minimum(waited, lengths)[ends].mean() - MEAN_WAIT
    missed = max(0, ANSWERED - answered[ends].mean())
    return np.log(answered[~ends].sum()) + PENALTY * (late**2 + missed**2)


def score(solos):
    table = silences(solos)
    ends, lengths = table[:2]
    waited = waits(wait.WEIGHTS, table)
    mean = np.minimum(waited, lengths)[ends].mean()
    fixed = bisect_left(range(9999), mean, key=lambda w: np.minimum(w / 1000, lengths[ends]).mean())
    cuts, others = (waited < lengths)[~ends].sum(), (fixed / 1000 < lengths)[~ends].sum()
    return (
        f"{len(solos)} solos: cut-ins {cuts}/{others} = {cuts / others:.3f}, "
        f"mean wait {mean:.3f} s, answered {(waited < lengths)[ends].mean():.3f}"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--held-out", action="store_true")
    arguments = parser.parse_args()
    solos = json.loads(arguments.data.read_text())["pieces"]
    fitted = [solo for solo in solos if not is_held_out(solo)]
    if arguments.held_out:
        print("held out,", score([solo for solo in solos if is_held_out(solo)]))
    else:
        losses = {}
        for _ in range(ROUNDS):  # where phrases end changes the features
            table = silences(fitted)
            losses[wait.WEIGHTS] = loss(wait.WEIGHTS, table)
            wait.WEIGHTS = tuple(minimize(loss, wait.WEIGHTS, (table,)).x.round(2).tolist())
        wait.WEIGHTS = min(losses, key=losses.get)  # rounding can make a round worse
        print("WEIGHTS =", wait.WEIGHTS)
    print("fitted,", score(fitted))


if __name__ == "__main__":
    main()
