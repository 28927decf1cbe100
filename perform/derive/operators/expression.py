"""The operators that say who plays a note, how loud and how long, or whether at all."""

from perform.derive.chance import within
from perform.derive.limits import in_bounds
from perform.derive.operators.registry import OperatorUse, operator, restyling, streaming, varying
from perform.derive.operators.stages import Thin
from perform.derive.runtime.line import Line, Player
from perform.derive.runtime.motif import SHAPES, Motif
from perform.derive.runtime.tone import Mark
from perform.music.beat import Exact
from perform.music.memo import Memo


@operator
def same(use: OperatorUse) -> Player:
    """Play the item as it is."""
    return use.item.play


@operator
def thin(use: OperatorUse, chance: Exact) -> Player:
    """Drop each note with a probability."""
    odds = float(max(0, min(1, chance)))
    return streaming(
        use, lambda line, context, place: Thin(odds, within(place, use.salt), line.time)
    )


@operator
def velocity(use: OperatorUse, value: Exact) -> Player:
    """Set the velocity of the notes that have none of their own."""
    return restyling(use, defaults=lambda defaults: defaults.but(velocity=value // 1))


@operator
def accent(use: OperatorUse, more: Exact) -> Player:
    """Add to the velocity."""
    return restyling(
        use, defaults=lambda defaults: defaults.but(accent=defaults.traits.accent + more // 1)
    )


@operator
def crescendo(use: OperatorUse, first: Exact, last: Exact) -> Player:
    """Ramp the velocity over the item's length, for the notes that have none of their own."""

    def vary(motif: Motif, line: Line) -> Motif:
        whole = motif.length or 1
        tones = []
        for start, length, pitch, mark, origin in motif.tones:
            ramp = (first * whole + (last - first) * min(start, whole)) // whole
            tones.append((start, length, pitch, marks[mark, ramp], origin))
        return motif.varied(tones, motif.length)

    def unless_set(asked: tuple[Mark, int]) -> Mark:
        mark, ramp = asked
        return mark.but(velocity=ramp) if mark.traits.velocity is None else mark

    marks = Memo(unless_set)
    return varying(use, vary)


@operator
def legato(use: OperatorUse, factor: Exact) -> Player:
    """Scale how long notes sound, and leave their starts. A factor of 0 or less leaves rests."""
    if factor <= 0:
        return thin(use, 1)
    return restyling(
        use,
        lambda shape: SHAPES[shape.unit, shape.key, in_bounds(use.site, shape.legato * factor)],
        lambda defaults: defaults.but(legato=in_bounds(use.site, defaults.traits.legato * factor)),
    )


@operator
def voice(use: OperatorUse, part: tuple[str, int, bool]) -> Player:
    """Give the notes to a voice, and the drums too if that voice takes them."""
    name, index, takes_drums = part
    drums = {"drum_voice": index} if takes_drums else {}
    return restyling(use, defaults=lambda defaults: defaults.but(name, voice=index, **drums))
