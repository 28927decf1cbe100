"""The one base of every error that is the user's to mend, and the hint that goes with it."""

from collections.abc import Iterable
from difflib import get_close_matches


class PerformError(Exception):
    """A mistake in what the user gave us. Its message is fit to show as it is."""


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """Return ``": did you mean X?"`` for the known word nearest to `word`, or nothing."""
    by_lower_case = {name.lower(): name for name in known}
    nearest = get_close_matches(word[:80].lower(), by_lower_case, n=1)
    return f": did you mean {by_lower_case[nearest[0]]}?" if nearest else ""


def too_long(what: str, most: str) -> PerformError:
    """Return the error for music that is too long for a format."""
    return PerformError(f"{what} holds up to {most}: take the opening with --bars")
