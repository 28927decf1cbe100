"""What an item inherits from the operators around it.

Transpositions, mirrors and stretches fold into one transform however many are stacked. Operators
that cannot fold are stages, which the tones pass through on their way out.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from perform.derive.runtime.motif import SHAPES, Motif, Shape
from perform.derive.runtime.tone import Tone, ToneDefaults
from perform.derive.trace import TraceStep
from perform.music.beat import Exact, Ticks, scaled
from perform.music.key import MusicalKey
from perform.music.memo import Memo
from perform.music.pitch import Pitch

if TYPE_CHECKING:
    from perform.derive.runtime.line import Line


class Stage:
    """One operator's work on tones. They go on, as ``sign * pitch + shift``, to `next`."""

    sign = 1
    shift: Pitch = 0
    next: "Stage | None" = None
    depth = 1  # more than that of any later stage, though some between may have been merged
    axis: Pitch | None = None
    """Set once a stage has turned out to be the mirror ``axis - pitch``, which can be folded."""

    tables: "Memo[MusicalKey, Memo[Pitch, Pitch]] | None" = None
    """Set if all that it does is to look each pitch up."""

    def apply(self, line: "Line", tones: list[Tone]) -> list[Tone]:
        """Return what becomes of a batch of tones, which must not be altered in place."""
        raise NotImplementedError

    def onward(self) -> Iterator["Stage"]:
        """Yield this stage, and those that its tones go on to."""
        stage: Stage | None = self
        while stage is not None:
            yield stage
            stage = stage.next


class _Silence(Stage):
    def apply(self, line: "Line", tones: list[Tone]) -> list[Tone]:
        return []


SILENCE = _Silence()


class Binding(NamedTuple):
    """What a ``$name`` stands for, and the time at which it was bound."""

    motif: Motif
    bound_at: Ticks


class Context:
    """All that the operators and bindings around an item have put in force.

    Treated as immutable: each method returns a changed copy.
    """

    __slots__ = ("bindings", "defaults", "shape", "shift", "sign", "stage", "step")

    def __init__(
        self,
        shape: Shape,
        defaults: ToneDefaults,
        sign: int,
        shift: Pitch,
        stage: Stage | None,
        bindings: dict[str, Binding],
        step: TraceStep | None,
    ) -> None:
        self.shape = shape
        self.defaults = defaults
        self.sign = sign
        self.shift = shift
        self.stage = stage
        self.bindings = bindings
        self.step = step

    def copy(self) -> "Context":
        """Return a shallow copy, for the caller to change."""
        return Context(
            self.shape, self.defaults, self.sign, self.shift, self.stage, self.bindings, self.step
        )

    def ticks(self, beats: Exact) -> Ticks:
        """Return how long so many beats last here."""
        return scaled(self.shape.unit, beats)

    def moved(self, shift: Pitch, sign: int = 1) -> "Context":
        """Return the context under ``sign * pitch + shift``, which acts before the rest."""
        inner = self.copy()
        inner.shift += self.sign * shift
        inner.sign *= sign
        return inner

    def restyled(self, shape: Shape, defaults: ToneDefaults) -> "Context":
        """Return the context with another shape and other defaults."""
        return Context(shape, defaults, self.sign, self.shift, self.stage, self.bindings, self.step)

    def silenced(self) -> "Context":
        """Return a context in which an item takes its time but makes no sound."""
        return Context(self.shape, self.defaults, 1, 0, SILENCE, self.bindings, self.step)

    def with_binding(self, name: str, binding: Binding) -> "Context":
        """Return the context with one more binding."""
        inner = self.copy()
        inner.bindings = {**self.bindings, name: binding}
        return inner

    def through(self, stage: Stage) -> "Context":
        """Return a context whose tones pass through a new stage first."""
        self.fold_mirrors()
        stage.sign, stage.shift, stage.next = self.sign, self.shift, self.stage
        stage.depth = self.stage.depth + 1 if self.stage else 1
        return Context(self.shape, self.defaults, 1, 0, stage, self.bindings, self.step)

    def isolated(self) -> "Context":
        """Return the context of an item drawn apart: the same beat and key, and nothing else."""
        shape = self.shape
        if shape.legato != 1:
            shape = SHAPES[shape.unit, shape.key, 1]
        return Context(shape, self.defaults.isolated(), 1, 0, None, self.bindings, self.step)

    def fold_mirrors(self) -> None:
        """Absorb, in place, mirrors that have found their axis. What it means does not change."""
        while (stage := self.stage) is not None and stage.axis is not None:
            self.shift = stage.sign * (stage.axis - self.shift) + stage.shift
            self.sign *= -stage.sign
            self.stage = stage.next
