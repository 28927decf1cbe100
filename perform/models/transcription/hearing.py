"""The options for transcribing audio. Commands import this at once, so it imports nothing heavy."""

from dataclasses import dataclass
from typing import NamedTuple

from perform.errors import PerformError
from perform.music.key import MusicalKey
from perform.wording import check_choice, check_range

LONGEST_SHORTEST_NOTE = 5


class InstrumentPreset(NamedTuple):
    """An instrument's range as MIDI numbers, and its General MIDI program."""

    lowest: int
    highest: int
    program: int | None
    change_frames: int = 6
    """For how many frames the pitch must have moved before that is a new note, not a wobble."""


PRESETS = {
    "violin": InstrumentPreset(55, 105, 40),
    "voice": InstrumentPreset(36, 89, 53, change_frames=8),
    "guitar": InstrumentPreset(38, 88, 24),
    "flute": InstrumentPreset(59, 101, 73),
    "piano": InstrumentPreset(21, 108, 0),
    "other": InstrumentPreset(28, 108, None),
}


@dataclass(frozen=True)
class Hearing:
    """The options for reading music: how audio is transcribed, and the key.

    The key holds for MIDI files and scores too; the rest is for audio alone.
    """

    preset: str = "other"
    shortest_note: float = 0.08
    """In seconds."""
    snap: bool = False
    """Whether each note moves to the nearest tone of the key's scale."""
    key: MusicalKey | str | None = None
    """Such as ``"F# minor"``. With none, it is read or estimated."""

    def __post_init__(self) -> None:
        check_choice("preset", self.preset, PRESETS)
        check_range("the shortest note", self.shortest_note, 0, LONGEST_SHORTEST_NOTE, "seconds")
        self.given_key()

    def given_key(self) -> MusicalKey | None:
        """Return `key`, parsed if it is text. Raise an error if that is not a key."""
        return _key_named(self.key) if isinstance(self.key, str) else self.key


def _key_named(name: str) -> MusicalKey:
    """Read a key as a grammar would write it."""
    from perform.language.items import read_key
    from perform.language.scanner import statements
    from perform.language.source import GrammarError, Source

    scanners = list(statements(Source(" ".join(name.split()))))
    try:
        if scanners and (key := read_key(scanners[0])) and scanners[0].done:
            return key
    except GrammarError as error:
        raise PerformError(f"{name!r} is not a key: {error.message}") from None
    raise PerformError(f"{name!r} is not a key: give a tonic and a scale, such as F# minor")
