"""The two easy ways to write an operator: as a function of one note, or of a whole item.

Both see notes with named fields and times in beats, and leave controller, bend and tempo changes
where they are. An operator that has to be fast works on bare tones, with `registry`'s helpers.
"""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from perform.derive.chance import ChoiceKey, within
from perform.derive.limits import Fault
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

    class EachNote(Stage):
        def __init__(self, line: Line, context: Context, place: ChoiceKey) -> None:
            self._convert = _Converter(context.shape.unit, line.time, within(place, use.salt))

        def apply(self, line: Line, tones: list[Tone]) -> list[Tone]:
            pairs = [(old, new) for old in self._convert.notes(tones) for new in change(old)]
            if any(new.start < old.start for old, new in pairs):
                raise Fault(use.site, f"{use.row.name} cannot move a note to an earlier time")
            line.steps_left -= len(pairs)
            return self._convert.tones((new for _, new in pairs), tones)

    play = streaming(use, EachNote)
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
            convert = _Converter(unit, 0, within(place, use.salt))
            notes, beats = change(convert.notes(motif.tones), divided(motif.length, unit))
            return motif.varied(convert.tones(notes, motif.tones), scaled(unit, max(0, beats)))

        return varying(use, vary)(line, context, local, place)

    return play


class _Converter(NamedTuple):
    """Converts between tones and the notes of an item that `began` with `unit` ticks a beat."""

    unit: Ticks
    began: Ticks
    place: ChoiceKey

    def notes(self, tones: list[Tone]) -> list[ItemNote]:
        unit, began, place = self
        return [
            ItemNote(divided(t[0] - began, unit), divided(t[1], unit), *t[2:], random)
            for t in tones
            if not t[3].is_change
            for random in [random_for(t, place, began)]
        ]

    def tones(self, notes: Iterable[ItemNote], old: list[Tone]) -> list[Tone]:
        """Return the notes that can sound, with the changes that were among the `old` tones."""
        tones = [tone for tone in old if tone[3].is_change]
        tones += [
            (self.began + scaled(self.unit, start), scaled(self.unit, length), pitch, mark, origin)
            for start, length, pitch, mark, origin, _ in notes
            if start >= 0 and length > 0
        ]
        return sorted(tones, key=START)
