"""What a tone carries beside its time and pitch, and how that meets what is in force around it.

Equal marks are one object, so the work of combining two is done once and then looked up.
"""

from collections.abc import Mapping
from functools import cache
from typing import Any, Literal, NamedTuple, TypeAlias

from perform.derive.trace import Site, Trace
from perform.music.beat import Exact, Ticks, exact
from perform.music.key import C_MAJOR, MusicalKey
from perform.music.memo import Memo
from perform.music.notes import ChangeKind
from perform.music.pitch import Pitch

DEFAULT_VELOCITY = 80

AS_WRITTEN = MusicalKey(C_MAJOR.tonic, C_MAJOR.scale)
"""The key that fixed pitches are held in until they are played. It is no piece's key."""


class Traits(NamedTuple):
    """`None` is a setting left open, for whatever is in force where the tone is played."""

    kind: Literal["degree", "fixed", "drum"] | ChangeKind = "degree"
    number: int = 0  # a chord tone's role, a drum's note or a controller's number
    value: Exact = 0  # of a change
    key: MusicalKey = AS_WRITTEN
    keeps_key: bool = False
    voice: int | None = None
    drum_voice: int | None = None
    velocity: int | None = None
    accent: int = 0
    legato: Exact = 1


Sound: TypeAlias = tuple[Mapping[Pitch, int], int, int, Exact]
"""A table from pitch to MIDI number, the voice, the velocity and the legato."""


class Mark:
    __slots__ = ("is_change", "key", "pitched", "traits")

    def __init__(self, traits: Traits) -> None:
        self.traits = traits
        self.key = traits.key
        self.pitched = traits.kind in ("degree", "fixed")
        self.is_change = not self.pitched and traits.kind != "drum"

    def but(self, **traits: Any) -> "Mark":
        return MARKS[self.traits._replace(**traits)]


MARKS = Memo(Mark, most=8192)

Tone: TypeAlias = tuple[Ticks, Ticks, Pitch, Mark, Site | Trace]
"""A note or a change on its way to the output: start, length, pitch, mark and origin."""


def height(tone: Tone) -> tuple[int, Pitch, Ticks, int]:
    """Sorts pitched tones from the bottom up, and equal ones the same way every time."""
    _, length, pitch, mark, _ = tone
    return mark.key.semitones[pitch], pitch, length, mark.traits.voice or 0


@cache
def _drum_table(note: int) -> Mapping[Pitch, int]:
    return Memo(lambda _: note)


def _sound(mark: Mark) -> Sound:
    traits = mark.traits
    velocity = DEFAULT_VELOCITY if traits.velocity is None else traits.velocity
    velocity = max(1, min(127, velocity + traits.accent))
    if traits.kind == "drum":
        return _drum_table(traits.number), traits.drum_voice or 0, velocity, traits.legato
    return mark.key.midi, traits.voice or 0, velocity, traits.legato


SOUNDS = Memo(_sound, most=8192)


class ToneDefaults:
    """The key, voice, velocity and legato in force. `part` names the voice, even inside a draw."""

    def __init__(self, settings: tuple[Traits, str]) -> None:
        self.traits, self.part = settings
        self.dress = Memo(self._dress)
        self.sounds = Memo[Mark, Sound](lambda mark: _sound(self.dress[mark]))
        self._afresh: ToneDefaults | None = None

    def but(self, part: str | None = None, **traits: Any) -> "ToneDefaults":
        return MANNERS[self.traits._replace(**traits), part or self.part]

    def afresh(self) -> "ToneDefaults":
        """The manner inside an item that is drawn apart: all is open, and the key is only lent."""
        if self._afresh is None:
            self._afresh = MANNERS[Traits(key=self.traits.key), self.part]
        return self._afresh

    def _dress(self, mark: Mark) -> Mark:
        inner, outer = mark.traits, self.traits
        return mark.but(
            key=inner.key if inner.keeps_key else outer.key,
            keeps_key=inner.keeps_key or outer.keeps_key,
            voice=outer.voice if inner.voice is None else inner.voice,
            drum_voice=outer.drum_voice if inner.drum_voice is None else inner.drum_voice,
            velocity=outer.velocity if inner.velocity is None else inner.velocity,
            accent=inner.accent + outer.accent,
            legato=exact(inner.legato * outer.legato),
        )


MANNERS = Memo(ToneDefaults, most=1024)
