"""Turns what has followed an expert's contexts, short and long, into one chance for each pitch."""

from typing import NamedTuple

import numpy as np

from perform.models.sequence import Floats, Ints
from perform.models.style.panel import CIRCLES, SPAN

# Each expert's symbol for each distance in semitones: looking it up is quicker than dividing.
_ROUND_THE_CIRCLE = np.arange(-128, 128) % CIRCLES
_ZEROS = 256 * np.arange(len(CIRCLES))[:, None] + 128


class Followers(NamedTuple):
    """Side by side: a flat index by expert, order and note; a symbol seen there; its weight."""

    places: Ints
    symbols: Ints
    weights: Floats


class Opinions(NamedTuple):
    """By expert and note: the chance of each pitch, and the share that is mere guessing."""

    chances: Floats
    guessing: Floats


def blended(followers: Followers, escapes: Floats, origins: Ints, pitches: Ints) -> Opinions:
    """For the first experts of the panel. `escapes` weighs each order's trust in the one below."""
    places, symbols, weights = followers
    experts, orders, notes = escapes.shape
    totals = np.bincount(places, weights, escapes.size).reshape(escapes.shape)
    left = (escapes / (totals + escapes))[:, ::-1].cumprod(axis=1)[:, ::-1]
    rows = np.arange(experts * notes).reshape(experts, notes) * SPAN
    cells = rows.repeat(orders, axis=0).take(places) + symbols
    known = np.bincount(cells, (left / escapes).take(places) * weights, rows.size * SPAN)
    wanted = _ROUND_THE_CIRCLE.take(pitches + (_ZEROS[:experts] - origins)[..., None])
    guessing = left[:, 0]
    chances = known.take(wanted + rows[..., None]) + (guessing / CIRCLES[:experts])[..., None]
    return Opinions(chances, guessing)
