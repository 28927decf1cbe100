"""Numbers of things in words, text that is safe to print, and the refusals that settings share."""

from collections.abc import Collection
from fractions import Fraction

from perform.errors import PerformError, did_you_mean

_CONTROLS = [code for code in (*range(0x20), *range(0x7F, 0xA0)) if chr(code) not in "\n\t"]
_ESCAPED = {code: f"\\x{code:02x}" for code in _CONTROLS} | {
    0xDC00 + byte: f"\\x{byte:02x}"
    for byte in range(0x80, 0x100)  # undecodable, in a file's name
}


def printable(text: str) -> str:
    """Return the text with its control characters written out, so that no terminal obeys them.

    Line ends and tabs stay.
    """
    return text.replace("\r\n", "\n").translate(_ESCAPED)


def counted(number: int | Fraction, thing: str, things: str = "") -> str:
    """Return words such as ``1 note`` or ``2,000 notes``. Give `things` for an odd plural."""
    figure = f"{number:,}" if isinstance(number, int) else number
    return f"{figure} {thing if number == 1 else things or f'{thing}s'}"


def check_choice(noun: str, name: str, known: Collection[str]) -> None:
    """Raise a `PerformError` with a hint, unless `name` is one of `known`."""
    if name not in known:
        hint = did_you_mean(name, known) or f": choose from {', '.join(known)}"
        raise PerformError(f"there is no {noun} {name!r}{hint}")


def check_range(subject: str, value: float, least: float, most: float, unit: str = "") -> None:
    """Raise a `PerformError`, unless `value` is from `least` to `most`."""
    if not least <= value <= most:
        span = f"from {least:,} to {most:,} {unit}".rstrip()
        raise PerformError(f"{subject} is {span}, not {value:,}")


def check_size(subject: str, size: int, most: int, things: str) -> None:
    """Raise a `PerformError` if `size` is over `most`."""
    if size > most:
        raise PerformError(f"{subject} may have at most {most:,} {things}, not {size:,}")
