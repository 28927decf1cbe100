"""The two easy ways to write an operator: as a function of one note, or of a whole item.

Both see notes with named fields and times in beats, and leave controller, bend and tempo changes
where they are. An operator that has to be fast works on bare tones, with `registry`'s helpers.
"""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from perform.derive.chance import ChoiceKey, within
from perform.derive.operators.registry import OperatorUse, streaming, varying
from perform.derive.operators.stages import before_legato, random_for
from perform.derive.runtime.context import Context, Stage
from perform.derive.runtime.line import Line, Locals, Player
from perform.derive.runtime.motif import Motif
from perform.derive.runtime.tone import Mark, Tone
from perform.derive.trace import Site, Trace
from perform.music.beat import Exact, Ticks, divided, scaled
from perform.music.notes import START
from perform.music.pitch import Pitch


class ItemNote(NamedTuple):
    """A note of an operator's item. Times are in the item's own beats, from its start."""

    start: Exact
    length: Exact
    pitch: Pitch  # add 1 for a scale step, or `SEMITONE`, or `OCTAVE`
    mark: Mark
    origin: Site | Trace
    random: float  # from 0 up to 1, and different for each note and each use of the operator

    def but(self, **changes: Any) -> "ItemNote":
        """Return a copy with other fields, or other `Traits` such as ``velocity=100``."""
        fields = {name: changes.pop(name) for name in self._fields if name in changes}
        return self._replace(**{"mark": self.mark.but(**changes), **fields})


def each_note(use: OperatorUse, change: Callable[[ItemNote], Iterable[ItemNote]]) -> Player:
    """Make a player that replaces each note by the notes that `change` gives: none, one or more.

    The item may be endless, and keeps its length. No note may move to an earlier time.
    """

    def stage(line: Line, context: Context, place: ChoiceKey) -> Stage:
        def edit(notes: list[ItemNote]) -> Iterable[ItemNote]:
            return (new for note in notes for new in change(note))

        return _Edit(edit, context.shape.unit, line.time, within(place, use.salt))

    play = streaming(use, stage)
    return lambda line, context, local, place: play(line, before_legato(context), local, place)


def whole_item(
    use: OperatorUse, change: Callable[[list[ItemNote], Exact], tuple[Iterable[ItemNote], Exact]]
) -> Player:
    """Make a player that draws all of the item, and plays what `change` makes of it.

    `change` takes the notes in order of start and the item's length, and returns the same two.
    """

    def play(line: Line, context: Context, local: Locals, place: ChoiceKey) -> bool:
        def vary(motif: Motif, line: Line) -> Motif:
            unit = motif.shape.unit
            beats = divided(motif.length, unit)

            def edit(notes: list[ItemNote]) -> Iterable[ItemNote]:
                nonlocal beats
                edited, beats = change(notes, beats)
                return edited

            tones = _Edit(edit, unit, 0, within(place, use.salt)).apply(line, motif.tones)
            return motif.varied(tones, scaled(unit, max(0, beats)))

        return varying(use, vary)(line, context, local, place)

    return play


class _Edit(Stage):
    """Turns tones into `ItemNote`s, edits them, and turns back those that can sound."""

    def __init__(
        self,
        edit: Callable[[list[ItemNote]], Iterable[ItemNote]],
        unit: Ticks,
        began: Ticks,
        place: ChoiceKey,
    ) -> None:
        self._edit, self._unit, self._began, self._place = edit, unit, began, place

    def apply(self, line: Line, tones: list[Tone]) -> list[Tone]:
        unit, began = self._unit, self._began
        notes = [
            ItemNote(divided(t[0] - began, unit), divided(t[1], unit), *t[2:], random)
            for t in tones
            if not t[3].is_change
            for random in [random_for(t, self._place, began)]
        ]
        edited = [tone for tone in tones if tone[3].is_change]
        edited += [
            (began + scaled(unit, start), scaled(unit, length), pitch, mark, origin)
            for start, length, pitch, mark, origin, _ in self._edit(notes)
            if start >= 0 and length > 0
        ]
        line.fuel -= len(edited)
        return sorted(edited, key=START)
