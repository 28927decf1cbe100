"""The words on scores and pictures."""

from perform.music.general_midi import DRUMS, INSTRUMENTS

_DRUM_NAMES = {pitch: name for name, pitch in reversed(DRUMS.items())}


def printable(words: str) -> str:
    """Replace control characters, which XML cannot hold, with spaces."""
    return "".join(each if each.isprintable() or each in "\u200c\u200d" else " " for each in words)


def drum_name(pitch: int) -> str:
    """Return the General MIDI name of the drum at this pitch."""
    return _DRUM_NAMES.get(pitch, f"drum {pitch}").replace("-", " ")


def instrument_name(program: int) -> str:
    """Return the General MIDI name of a program, counted from 0."""
    return INSTRUMENTS[program].replace("-", " ")


def shortened(words: str, most: int) -> str:
    """Return at most so many characters, ending in an ellipsis if any were cut."""
    return words if len(words) <= most else f"{words[: most - 1]}…"
