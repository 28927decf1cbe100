"""Music that a model has to write: what is asked for, and how a line waits for it.

What comes back depends on the commission alone, so the stage and a render get the same notes.
"""

from typing import NamedTuple, Protocol, TypeAlias

from perform.derive.chance import nth
from perform.derive.context import Context
from perform.derive.library import StyleFile
from perform.derive.limits import Fault
from perform.derive.line import Line
from perform.derive.timeline import Controls
from perform.derive.trace import Site
from perform.errors import PerformError
from perform.music.beat import TICKS_PER_BEAT, Exact, Ticks, divided
from perform.music.key import Key, key_of
from perform.music.pitch import Spelling
from perform.music.score import Figure, FigureNote, Meter

_STEPS_TO_ASK, _STEPS_A_BEAT, _MOST_STEPS = 1_000, 500, 30_000


class Setting(NamedTuple):
    """Where in the music something starts."""

    tonic: Spelling
    scale: tuple[int, ...]
    meter: Meter
    in_bar: Exact

    @property
    def key(self) -> Key:
        return key_of(self.tonic, self.scale)


class Improvisation(NamedTuple):
    """One line. `so_far` led up to it, on beats before 0."""

    seed: int
    beats: Exact
    setting: Setting
    style: StyleFile
    so_far: tuple[FigureNote, ...]


class Harmonization(NamedTuple):
    """Alto, tenor and bass."""

    seed: int
    beats: Exact
    setting: Setting
    melody: tuple[FigureNote, ...]


Commission: TypeAlias = Improvisation | Harmonization
Parts: TypeAlias = tuple[tuple[FigureNote, ...], ...]


class Studio(Protocol):
    def fill(self, commission: Commission) -> Parts | None:
        """The notes, or `None` to be asked again while other lines go on."""


class Commissions:
    """With no `studio`, nothing is written."""

    def __init__(self, controls: Controls, meter: Meter, studio: Studio | None) -> None:
        self._controls, self._meter, self._studio = controls, meter, studio
        self._asked_at: set[Site] = set()

    def setting(self, line: Line, context: Context, key: Key) -> Setting:
        """Under a stretch, the music has bars of its own."""
        is_stretched = context.shape.unit != TICKS_PER_BEAT
        in_bar = 0 if is_stretched else line.scope.output.in_bar(line.time)
        return Setting(key.tonic, key.scale, self._meter, divided(in_bar, TICKS_PER_BEAT))

    def gives_up(self, line: Line, site: Site) -> bool:
        """Whether it is too late to wait, which the performer is then told."""
        output = line.scope.output
        if line.now >= output.present or output.is_catching_up:
            return False
        output.object_to(Fault(site, "a model was late, so some notes were left out"))
        return True

    def ask(
        self, line: Line, site: Site, commission: Commission, ticket: int, end: Ticks
    ) -> Parts | None:
        """The parts, of which there are none if they cannot be had; `None` if not yet."""
        if (logged := self._logged(ticket)) is not None:
            return logged
        if self._studio is None or self._is_bygone(line, site, end):
            return ()
        try:
            parts = self._studio.fill(commission)
        except PerformError as error:
            line.scope.output.object_to(Fault(site, str(error)))
            return ()
        if parts is not None:
            self._asked_at.add(site)
            line.fuel -= min(_MOST_STEPS, _STEPS_TO_ASK + _STEPS_A_BEAT * commission.beats // 1)
        return parts

    def _is_bygone(self, line: Line, site: Site, end: Ticks) -> bool:
        """Whether nobody will hear it. What is drawn whole may be bound, and played much later."""
        output = line.scope.output
        if not line.scope.depth:
            return end <= output.present
        return site in self._asked_at and output.is_long_past(line.now)

    def log(self, line: Line, ticket: int, parts: Parts) -> None:
        """Keep what was used on stage, so that deriving again never asks twice."""
        if self._controls.is_open and self._logged(ticket) is None:
            for number, notes in enumerate(parts):
                self._controls.log_reply(line.now, nth(ticket, number), Figure(notes, 0))

    def _logged(self, ticket: int) -> Parts | None:
        parts: list[tuple[FigureNote, ...]] = []
        while reply := self._controls.replies.get(nth(ticket, len(parts))):
            parts.append(reply.notes)
        return tuple(parts) or None
