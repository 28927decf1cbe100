"""Keyed randomness: a choice depends on the seed and its place, and on no choice before it.

A place is a 60-bit number. Only integer arithmetic makes one, so it is the same on every machine.
Changing any formula here changes the music that every stored seed gives.
"""

from collections.abc import Iterable
from hashlib import blake2b
from math import log2
from secrets import randbelow
from typing import TypeAlias, TypeVar

ChoiceKey: TypeAlias = int
Prize = TypeVar("Prize")

PLACE_MASK = (1 << 60) - 1
STIR = 0x9E3779B97F4A7C1  # the golden ratio in 60 bits, as in Fibonacci hashing
_LOT_MASK = (1 << 30) - 1
_PER_LOT = 2.0**-30


def salt_of(*names: object) -> int:
    """Return a number that stands for a seed, or for a use of a name within its rule."""
    return int.from_bytes(blake2b(repr(names).encode(), digest_size=8).digest()) & PLACE_MASK


def within(place: ChoiceKey, salt: int) -> ChoiceKey:
    """Return the place of a rule's use, from its parent's."""
    return (place ^ salt) * STIR & PLACE_MASK


def nth(place: ChoiceKey, count: int) -> ChoiceKey:
    """Return one of a series of places, such as the passes of a loop."""
    spread = place + (count + 1) * STIR
    return spread * spread >> 30 & PLACE_MASK


def uniform(place: ChoiceKey) -> float:
    """Return a number from 0 up to 1."""
    return (place * place >> 45 & _LOT_MASK) * _PER_LOT


def lane_of(alternative: int) -> int:
    """Return the odd multiplier that gives one alternative a uniform number of its own."""
    return salt_of("lane", alternative) & _LOT_MASK | 1


def race(place: ChoiceKey, entrants: Iterable[tuple[int, float, Prize]]) -> Prize | None:
    """Choose by weight: return the prize of the (lane, weight, prize) with least -ln(u) / weight.

    Each one's u stays as it is when weights move, so a raised weight only ever gains choices.
    """
    lot = place * place >> 45 & _LOT_MASK | 1
    best, winner = -1e999, None
    for lane, weight, prize in entrants:
        score = log2((lot * lane & _LOT_MASK) * _PER_LOT) / weight  # log2 is the quicker call
        if score > best:
            best, winner = score, prize
    return winner


def given_or_new(seed: int | None) -> int:
    """Return the seed, or a new random one that is short enough to note down."""
    return randbelow(1_000_000) if seed is None else seed
