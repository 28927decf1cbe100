"""The words on scores and pictures."""

from perform.music.general_midi import DRUMS, INSTRUMENTS

_DRUM_NAMES = {pitch: name for name, pitch in reversed(DRUMS.items())}


def printable(words: str) -> str:
    """Control characters, which XML cannot hold, become spaces."""
    return "".join(each if each.isprintable() or each in "\u200c\u200d" else " " for each in words)


def drum_name(pitch: int) -> str:
    return _DRUM_NAMES.get(pitch, f"drum {pitch}").replace("-", " ")


def instrument_name(program: int) -> str:
    return INSTRUMENTS[program].replace("-", " ")
