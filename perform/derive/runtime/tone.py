"""The tone, which is the engine's note, and the settings that it carries and inherits.

Equal marks are one object, so the work of combining two is done once and then looked up.
"""

from collections.abc import Mapping
from functools import cache
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias

from perform.derive.runtime.follow import Follow
from perform.derive.trace import Site, Trace
from perform.music.beat import Exact, Ticks, exact
from perform.music.key import C_MAJOR, MusicalKey
from perform.music.memo import Memo
from perform.music.notes import ChangeKind
from perform.music.pitch import Pitch

if TYPE_CHECKING:
    from perform.derive.runtime.motif import Motif

DEFAULT_VELOCITY = 80

AS_WRITTEN = MusicalKey(C_MAJOR.tonic, C_MAJOR.scale)
"""The key that fixed pitches are held in until they are played. It is no piece's key."""


class Traits(NamedTuple):
    """All that a tone has beside its time and pitch.

    `None` is a setting left open, for whatever is in force where the tone is played.
    """

    kind: Literal["degree", "fixed", "drum", "chart"] | ChangeKind = "degree"
    number: int = 0  # a chord tone's role, a drum's note or a controller's number
    value: Exact = 0  # of a change
    key: MusicalKey = AS_WRITTEN
    keeps_key: bool = False
    voice: int | None = None
    drum_voice: int | None = None
    velocity: int | None = None
    accent: int = 0
    legato: Exact = 1
    follow: Follow | None = None  # if its pitch rests on `$held`
    shifted: int = 0  # the semitones that it has been moved by, which only a detailed scope counts
    chart: "tuple[Motif, Ticks] | None" = None  # of `changes`: a binding, and how old it is


Sound: TypeAlias = tuple[Mapping[Pitch, int], int, int, Exact]
"""A table from pitch to MIDI number, the voice, the velocity and the legato."""


class Mark:
    """The one shared object for a set of `Traits`, with quick flags. Get it from `MARKS`."""

    __slots__ = ("is_change", "key", "pitched", "traits")

    def __init__(self, traits: Traits) -> None:
        self.traits = traits
        self.key = traits.key
        self.pitched = traits.kind in ("degree", "fixed")
        self.is_change = not self.pitched and traits.kind != "drum"

    def but(self, **traits: Any) -> "Mark":
        """Return the mark with some traits changed."""
        return MARKS[self.traits._replace(**traits)]


MARKS = Memo(Mark, most=8192)

Tone: TypeAlias = tuple[Ticks, Ticks, Pitch, Mark, Site | Trace]
"""A note or a change on its way to the output. It is a bare tuple, for speed. By index:

0. start, in ticks: from 0 in a motif, and on its scope's clock once it is emitted;
1. length, in ticks, which is 0 for a change;
2. pitch: a scale step, an octave and semitones packed in one integer, unused by drums and changes;
3. mark: all else about it, such as its kind, key, voice and velocity;
4. origin: where it is written in the text, or a trace of how it was reached.
"""


def height(tone: Tone) -> tuple[int, Pitch, Ticks, int]:
    """Return a sort key for pitched tones: from the bottom up, and equal ones always alike."""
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
        self.resolved = Memo(self._resolve)
        self.sounds = Memo[Mark, Sound](lambda mark: _sound(self.resolved[mark]))
        self._isolated: ToneDefaults | None = None

    def but(self, part: str | None = None, **traits: Any) -> "ToneDefaults":
        """Return the defaults with some traits changed."""
        return DEFAULTS[self.traits._replace(**traits), part or self.part]

    def isolated(self) -> "ToneDefaults":
        """Return the defaults inside an item that is drawn apart: all are open, even the key."""
        if self._isolated is None:
            self._isolated = DEFAULTS[Traits(key=self.traits.key), self.part]
        return self._isolated

    def _resolve(self, mark: Mark) -> Mark:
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


DEFAULTS = Memo(ToneDefaults, most=1024)
