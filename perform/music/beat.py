"""Exact time. Beats are fractions; the engine counts in ticks, which are nearly always whole."""

from fractions import Fraction
from typing import TypeAlias

Exact: TypeAlias = int | Fraction
"""A number kept as an `int` whenever it is whole, since `Fraction` is thirty times slower."""

Ticks: TypeAlias = Exact

TICKS_PER_BEAT = 2**10 * 3**4 * 5**2 * 7 * 11 * 13


def exact(number: Exact) -> Exact:
    """Return `number` as an `int` if it is whole."""
    return number.numerator if number.denominator == 1 else number


def divided(dividend: Exact, divisor: Exact) -> Exact:
    """Divide exactly: the result is a `Fraction` only if it is not whole."""
    whole, rest = divmod(dividend, divisor)
    return Fraction(dividend, divisor) if rest else whole


def scaled(number: Exact, factor: Exact) -> Exact:
    """Multiply, staying with integers where the product is whole."""
    return divided(number * factor.numerator, factor.denominator)


def to_ticks(beats: Exact) -> Ticks:
    """Convert beats to ticks, exactly."""
    return scaled(TICKS_PER_BEAT, beats)


def to_beats(ticks: Ticks) -> Fraction:
    """Convert ticks to beats, exactly."""
    return Fraction(ticks, TICKS_PER_BEAT)


def next_multiple(time: Exact, period: Exact) -> Exact:
    """Return the first multiple of `period` after `time`."""
    return exact((time // period + 1) * period)


def float_beats(ticks: Ticks) -> float:
    """Convert ticks to inexact beats, for clocks and screens."""
    return float(ticks / TICKS_PER_BEAT)


def nearest_tick(beats: float) -> int:
    """Convert inexact beats to the nearest whole tick."""
    return round(beats * TICKS_PER_BEAT)
