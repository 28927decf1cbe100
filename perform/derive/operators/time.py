"""The operators that stretch, cut, reorder and repeat."""

from perform.derive.chance import ChoiceKey
from perform.derive.limits import Fault, in_bounds
from perform.derive.operators.registry import OperatorUse, operator, restyling, streaming, varying
from perform.derive.operators.retiming import Reader, in_rhythm, tied
from perform.derive.operators.stages import Arpeggio, Cut, Skip, before_legato, staged
from perform.derive.players.structure import nothing
from perform.derive.runtime.context import Context
from perform.derive.runtime.drawing import proceed
from perform.derive.runtime.emit import play_motif
from perform.derive.runtime.line import Line, Locals, Player, end_truncation
from perform.derive.runtime.motif import SHAPES, Motif, Shape, stretched, with_charts_stretched
from perform.music.beat import Exact, Ticks, divided, exact, scaled
from perform.wording import counted


@operator
def augment(use: OperatorUse, factor: Exact) -> Player:
    """Multiply all times by a factor. One of 0 or less leaves nothing."""

    def stretch(shape: Shape) -> Shape:
        return SHAPES[in_bounds(use.site, scaled(shape.unit, factor)), shape.key, shape.legato]

    return restyling(use, stretch) if factor > 0 else nothing


@operator
def diminish(use: OperatorUse, factor: Exact) -> Player:
    """Multiply all times by a factor, which the row has already inverted."""
    return augment(use, factor)


@operator
def fit(use: OperatorUse, beats: Exact) -> Player:
    """Stretch the item to a length."""

    def vary(motif: Motif, line: Line) -> Motif:
        length = in_bounds(use.site, motif.shape.unit * beats)
        factor = in_bounds(use.site, divided(length, motif.length)) if motif.length else 1
        return motif.varied(
            with_charts_stretched(stretched(motif.tones, factor, factor), factor), length
        )

    return varying(use, vary) if beats > 0 else nothing


@operator
def lasts(use: OperatorUse, beats: Exact) -> Player:
    """Report a fault unless the item has this length. On stage it is then cut or padded to it."""

    def vary(motif: Motif, line: Line) -> Motif:
        length = exact(motif.shape.unit * max(0, beats))
        if motif.length == length:
            return motif
        found = counted(divided(motif.length, motif.shape.unit), "beat")
        problem = f"this should last {counted(beats, 'beat')}, but lasts {found}"
        line.scope.output.report_fault(Fault(use.site, problem))
        tones = Cut(length).apply(line, motif.tones) if motif.length > length else motif.tones
        return motif.varied(tones, length)

    return varying(use, vary)


@operator
def truncate(use: OperatorUse, beats: Exact) -> Player:
    """End the item after so many beats, and put the cursor back."""

    def play(line: Line, context: Context, local: Locals, place: ChoiceKey) -> bool:
        end = line.time + context.ticks(beats)
        inner = staged(before_legato(context), use.site, Cut(end))
        afterwards = (end, line.cut, line.cursor)
        line.cut_at(min(end, line.cut))
        if use.item.play(line, inner, local, place):
            return line.pause(end_truncation, *afterwards)
        return end_truncation(line, *afterwards)

    return play if beats > 0 else nothing


@operator
def skip(use: OperatorUse, beats: Exact) -> Player:
    """Start the item so many beats in the past, and drop what falls there."""

    def play(line: Line, context: Context, local: Locals, place: ChoiceKey) -> bool:
        start = line.time
        line.floor, line.time = max(line.floor, start), start - context.ticks(beats)
        if use.item.play(line, staged(context, use.site, Skip(start)), local, place):
            return line.pause(end_no_earlier, start)
        return end_no_earlier(line, start)

    def end_no_earlier(line: Line, start: Ticks) -> bool:
        line.time = max(line.time, start)
        return False

    return play if beats > 0 else use.item.play


@operator
def reverse(use: OperatorUse) -> Player:
    """Play the item backwards, from the end of its last sound."""

    def vary(motif: Motif, line: Line) -> Motif:
        extent = motif.extent
        tones = [
            (extent - start - length, length, pitch, mark, origin)
            for start, length, pitch, mark, origin in motif.tones
        ]
        return motif.varied(tones, extent)

    return varying(use, vary)


@operator
def rotate(use: OperatorUse, beats: Exact) -> Player:
    """Move the notes of the first beats to the end."""

    def vary(motif: Motif, line: Line) -> Motif:
        whole = motif.length
        turn = exact(motif.shape.unit * beats % whole) if whole else 0
        tones = [
            (start - turn + (whole if start < turn else 0), length, pitch, mark, origin)
            for start, length, pitch, mark, origin in motif.tones
        ]
        return motif.varied(tones, whole)

    return varying(use, vary)


@operator
def repeat(use: OperatorUse, times: int, sounding: int) -> Player:
    """Play the item so many times."""
    return use.passes.repeating(times, sounding)


@operator
def loop(use: OperatorUse) -> Player:
    """Play the item for ever."""
    return use.passes.looping()


@operator
def euclid(use: OperatorUse, slots: int, sounding: int) -> Player:
    """Play the item in so many slots, of which only some sound."""
    return use.passes.repeating(slots, sounding)


@operator
def grow(use: OperatorUse, generations: Exact) -> Player:
    """Play the item as an L-system's axiom, so many generations on."""

    def play(line: Line, context: Context, local: Locals, place: ChoiceKey) -> bool:
        return use.grow(line, use.item, max(0, generations // 1), context, local, place)

    return play


@operator
def rhythm(use: OperatorUse, name: str) -> Player:
    """Give the item's notes the starts and lengths of a binding's."""

    def play(line: Line, context: Context, local: Locals, place: ChoiceKey) -> bool:
        motif = use.learned.binding(line, context, name, use.site).motif
        if all(tone[3].is_change for tone in motif.tones):
            return play_motif(line, context, motif, 0)  # a rhythm of rests is those rests
        reader = Reader(line, use.site, use.item.play, context, local, place)
        return proceed(line, in_rhythm(line, reader, motif))

    return play


@operator
def arpeggio(use: OperatorUse, beats: Exact) -> Player:
    """Turn each chord into rising notes of so many beats each."""
    spread = streaming(
        use, lambda line, context, place: Arpeggio(line, use.site, context.ticks(beats))
    )

    def play(line: Line, context: Context, local: Locals, place: ChoiceKey) -> bool:
        return spread(line, before_legato(context), local, place)

    return play if beats > 0 else use.item.play


@operator
def tie(use: OperatorUse) -> Player:
    """Join touching notes of one pitch."""

    def play(line: Line, context: Context, local: Locals, place: ChoiceKey) -> bool:
        reader = Reader(line, use.site, use.item.play, context, local, place)
        return proceed(line, tied(line, reader))

    return play
