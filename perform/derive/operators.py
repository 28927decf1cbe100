"""What each built-in operator does. Each takes its use and its arguments, and makes a player."""

from collections.abc import Callable, Collection
from typing import NamedTuple, TypeVar

from perform.derive import retiming
from perform.derive.chance import Place, within
from perform.derive.context import Context, Stage
from perform.derive.drawing import Reader, draw_whole, proceed
from perform.derive.emit import play_motif
from perform.derive.harmony import Follow
from perform.derive.learned import Learned
from perform.derive.limits import FOREVER, Fault, distance, in_bounds
from perform.derive.line import Line, Locals, Player, end_truncation
from perform.derive.marks import Mark
from perform.derive.motif import Motif, stretched
from perform.derive.operands import Grower, Part
from perform.derive.passes import Passes
from perform.derive.players import nothing
from perform.derive.ranges import Range
from perform.derive.stages import (
    Arpeggio,
    Mirror,
    Repitch,
    Revoice,
    Thin,
    Window,
    before_legato,
    staged,
    tabled,
)
from perform.derive.trace import Site
from perform.language.expressions import counted
from perform.music.beat import Exact, Ticks, divided, exact
from perform.music.key import Key
from perform.music.memo import Memo
from perform.music.pitch import OCTAVE, SEMITONE, Pitch, parts

Maker = TypeVar("Maker", bound=Callable[..., Player])

MAKERS: dict[str, Callable[..., Player]] = {}
"""By the names in `perform.language.operators.OPERATORS`."""


class Use(NamedTuple):
    """One use of an operator, and what it may need of the grammar around it."""

    item: Part
    site: Site
    salt: int
    passes: Passes
    grow: Grower
    keys: Collection[Key]
    learned: Learned


def operator(make: Maker) -> Maker:
    MAKERS[make.__name__.removesuffix("_")] = make
    return make


def _inheriting(use: Use, change: Callable[[Context], Context]) -> Player:
    """For an operator that only changes the context. A loop brings the same one again and again."""
    item = use.item.play
    outer = inner = None

    def play(line: Line, context: Context, local: Locals, place: Place) -> bool:
        nonlocal outer, inner
        if context is not outer or inner is None:
            outer, inner = context, change(context)
        return item(line, inner, local, place)

    return play


def _streaming(use: Use, make: Callable[[Line, Context, Place], Stage]) -> Player:
    def play(line: Line, context: Context, local: Locals, place: Place) -> bool:
        inner = staged(context, use.site, make(line, context, place))
        return use.item.play(line, inner, local, place)

    return play


def _whole(use: Use, vary: Callable[[Motif, Line], Motif]) -> Player:
    def play(line: Line, context: Context, local: Locals, place: Place) -> bool:
        return draw_whole(line, use.site, use.item.play, context, local, place, sound, context)

    def sound(line: Line, motif: Motif, context: Context) -> bool:
        return play_motif(line, context, vary(motif, line), 0)

    return play


def _moved(use: Use, shift: Pitch, sign: int = 1) -> Player:
    return _inheriting(use, lambda context: context.moved(shift, sign))


def _setting(use: Use, part: str | None = None, **traits: object) -> Player:
    return _inheriting(use, lambda context: context.in_manner(context.manner.but(part, **traits)))


@operator
def same(use: Use) -> Player:
    return use.item.play


@operator
def transpose(use: Use, steps: Exact) -> Player:
    return _moved(use, distance(use.site, steps))


@operator
def shift(use: Use, semitones: Exact) -> Player:
    return _moved(use, distance(use.site, semitones) * SEMITONE)


@operator
def octave(use: Use, octaves: Exact) -> Player:
    return _moved(use, distance(use.site, octaves) * OCTAVE)


@operator
def invert(use: Use, degree: Exact | None = None) -> Player:
    if degree is None:
        return _streaming(use, lambda line, context, place: Mirror(line))
    return _moved(use, 2 * (distance(use.site, degree) - 1), sign=-1)


@operator
def revoice(use: Use, times: Exact) -> Player:
    if not -1000 <= times <= 1000:
        raise Fault(use.site, "revoice turns a chord at most 1,000 times")
    return _streaming(use, lambda line, context, place: Revoice(line, times // 1))


@operator
def replace(use: Use, old: Exact, new: Exact) -> Player:
    step, move = old // 1 - 1, distance(use.site, new // 1 - old // 1)
    tables = tabled(
        lambda key, pitch: pitch + move * ((parts(pitch)[0] - step) % len(key.scale) == 0)
    )
    return _inheriting(use, lambda context: staged(context, use.site, Repitch(tables)))


@operator
def range_(use: Use, low: Exact, high: Exact) -> Player:
    lowest = max(0, min(116, low // 1))
    fold = Range(lowest, max(lowest + 11, min(127, high // 1)), use.keys)
    return _inheriting(
        use, lambda context: fold.merged(staged(context, use.site, Repitch(fold.tables)))
    )


@operator
def augment(use: Use, factor: Exact = 2) -> Player:
    def stretch(context: Context) -> Context:
        unit = in_bounds(use.site, context.ticks(factor))
        return context.reshaped(unit, context.shape.key, context.shape.legato)

    return _inheriting(use, stretch) if factor > 0 else nothing


@operator
def diminish(use: Use, factor: Exact = 2) -> Player:
    if not factor:
        raise Fault(use.site, "division by zero")
    return augment(use, divided(1, factor))


@operator
def fit(use: Use, beats: Exact) -> Player:
    def vary(motif: Motif, line: Line) -> Motif:
        length = in_bounds(use.site, motif.shape.unit * beats)
        factor = in_bounds(use.site, divided(length, motif.length)) if motif.length else 1
        return motif.varied(stretched(motif.tones, factor, factor), length)

    return _whole(use, vary) if beats > 0 else nothing


@operator
def lasts(use: Use, beats: Exact) -> Player:
    def vary(motif: Motif, line: Line) -> Motif:
        length = exact(motif.shape.unit * max(0, beats))
        if motif.length == length:
            return motif
        found = counted(divided(motif.length, motif.shape.unit), "beat")
        problem = f"this should last {counted(beats, 'beat')}, but lasts {found}"
        line.scope.output.object_to(Fault(use.site, problem))
        cut = motif.length > length
        return motif.varied(
            Window(closes=length).apply(line, motif.tones) if cut else motif.tones, length
        )

    return _whole(use, vary)


@operator
def truncate(use: Use, beats: Exact) -> Player:
    def play(line: Line, context: Context, local: Locals, place: Place) -> bool:
        end = line.time + context.ticks(beats)
        inner = staged(before_legato(context), use.site, Window(closes=end))
        afterwards = (end, line.cut, line.cursor)
        line.cut_at(min(end, line.cut))
        if use.item.play(line, inner, local, place):
            return line.pause(end_truncation, *afterwards)
        return end_truncation(line, *afterwards)

    return play if beats > 0 else nothing


@operator
def skip(use: Use, beats: Exact) -> Player:
    def play(line: Line, context: Context, local: Locals, place: Place) -> bool:
        start = line.time
        line.floor, line.time = max(line.floor, start), start - context.ticks(beats)
        if use.item.play(line, staged(context, use.site, Window(opens=start)), local, place):
            return line.pause(end_no_earlier, start)
        return end_no_earlier(line, start)

    def end_no_earlier(line: Line, start: Ticks) -> bool:
        line.time = max(line.time, start)
        return False

    return play if beats > 0 else use.item.play


@operator
def reverse(use: Use) -> Player:
    def vary(motif: Motif, line: Line) -> Motif:
        extent = motif.extent
        tones = [
            (extent - start - length, length, pitch, mark, origin)
            for start, length, pitch, mark, origin in motif.tones
        ]
        return motif.varied(tones, extent)

    return _whole(use, vary)


@operator
def rotate(use: Use, beats: Exact) -> Player:
    def vary(motif: Motif, line: Line) -> Motif:
        whole = motif.length
        turn = exact(motif.shape.unit * beats % whole) if whole else 0
        tones = [
            (start - turn + (whole if start < turn else 0), length, pitch, mark, origin)
            for start, length, pitch, mark, origin in motif.tones
        ]
        return motif.varied(tones, whole)

    return _whole(use, vary)


@operator
def repeat(use: Use, times: Exact) -> Player:
    return use.passes.repeating(times // 1)


@operator
def loop(use: Use) -> Player:
    return use.passes.looping()


@operator
def euclid(use: Use, sounding: Exact, slots: Exact) -> Player:
    k, n = sounding // 1, slots // 1

    def in_slot(context: Context, slot: int) -> Context:
        return context if slot * k % n < k else staged(context, use.site, Window(opens=FOREVER))

    return use.passes.repeating(n, in_slot)


@operator
def rhythm(use: Use, name: str) -> Player:
    def play(line: Line, context: Context, local: Locals, place: Place) -> bool:
        reader = Reader(line, use.site, use.item.play, context, local, place)
        motif = use.learned.binding(line, context, name, use.site).motif
        if all(tone[3].is_change for tone in motif.tones):
            return play_motif(line, context, motif, 0)  # a rhythm of rests is those rests
        return proceed(line, retiming.in_rhythm(line, context, reader, motif))

    return play


@operator
def arpeggio(use: Use, beats: Exact) -> Player:
    spread = _streaming(
        use, lambda line, context, place: Arpeggio(line, use.site, context.ticks(beats))
    )

    def play(line: Line, context: Context, local: Locals, place: Place) -> bool:
        return spread(line, before_legato(context), local, place)

    return play if beats > 0 else use.item.play


@operator
def tie(use: Use) -> Player:
    def play(line: Line, context: Context, local: Locals, place: Place) -> bool:
        reader = Reader(line, use.site, use.item.play, context, local, place)
        return proceed(line, retiming.tied(line, use.site, context, reader))

    return play


@operator
def thin(use: Use, chance: Exact) -> Player:
    odds = float(max(0, min(1, chance)))
    return _streaming(
        use, lambda line, context, place: Thin(odds, within(place, use.salt), line.time)
    )


@operator
def velocity(use: Use, value: Exact) -> Player:
    return _setting(use, velocity=value // 1)


@operator
def accent(use: Use, more: Exact) -> Player:
    def louder(context: Context) -> Context:
        return context.in_manner(
            context.manner.but(accent=context.manner.traits.accent + more // 1)
        )

    return _inheriting(use, louder)


@operator
def crescendo(use: Use, first: Exact, last: Exact) -> Player:
    def vary(motif: Motif, line: Line) -> Motif:
        whole = motif.length or 1
        tones = [
            (
                start,
                length,
                pitch,
                at[mark, (first * whole + (last - first) * min(start, whole)) // whole],
                origin,
            )
            for start, length, pitch, mark, origin in motif.tones
        ]
        return motif.varied(tones, motif.length)

    at = Memo[tuple[Mark, int], Mark](lambda asked: asked[0].but(velocity=asked[1]))
    return _whole(use, vary)


@operator
def legato(use: Use, factor: Exact) -> Player:
    def held(context: Context) -> Context:
        shape, manner = context.shape, context.manner
        inner = context.reshaped(shape.unit, shape.key, in_bounds(use.site, shape.legato * factor))
        return inner.in_manner(
            manner.but(legato=in_bounds(use.site, manner.traits.legato * factor))
        )

    return _inheriting(use, held) if factor > 0 else thin(use, 1)


@operator
def voice(use: Use, part: tuple[str, int, bool]) -> Player:
    name, index, takes_drums = part
    return _setting(use, name, voice=index, **({"drum_voice": index} if takes_drums else {}))


@operator
def key(use: Use, new: Key) -> Player:
    def modulated(context: Context) -> Context:
        inner = context.reshaped(context.shape.unit, new, context.shape.legato)
        return inner.in_manner(context.manner.but(key=new, keeps_key=True))

    return _inheriting(use, modulated)


def _following(use: Use, name: str, rank: int | None) -> Player:
    def follow(line: Line, context: Context, place: Place) -> Stage:
        chords = use.learned.binding(line, context, name, use.site)
        return Follow(line, chords, context.shape.key, rank)

    return _streaming(use, follow)


@operator
def over(use: Use, name: str) -> Player:
    return _following(use, name, None)


@operator
def snap(use: Use, name: str, rank: Exact = 0) -> Player:
    return _following(use, name, distance(use.site, rank))


@operator
def grow(use: Use, generations: Exact) -> Player:
    def play(line: Line, context: Context, local: Locals, place: Place) -> bool:
        return use.grow(line, use.item, max(0, generations // 1), context, local, place)

    return play
