"""`improvise`: a line in a learned style, a few bars at a time."""

from perform.derive.chance import Place, nth, salt_of, within
from perform.derive.commissions import Commissions, Improvisation
from perform.derive.context import Context
from perform.derive.library import StyleFile
from perform.derive.line import Line, Locals, Player
from perform.derive.literals import fixed_motif
from perform.derive.players import Sounder, nothing
from perform.derive.trace import Site
from perform.music.beat import Exact, exact, to_beats
from perform.music.score import Figure, FigureNote

_BEATS_AT_A_TIME = 16
_NOTES_REMEMBERED = 48


def improviser(
    commissions: Commissions, sound: Sounder, site: Site, salt: int, style: StyleFile, beats: Exact
) -> Player:
    def play(line: Line, context: Context, local: Locals, place: Place) -> bool:
        # In a turn of its own, so that the asking is not charged to a line that has many sides.
        return line.pause(go_on, context, within(place, salt), 0, beats)

    def go_on(line: Line, context: Context, place: Place, count: int, left: Exact) -> bool:
        setting = commissions.setting(line, context, context.shape.key)
        bar = to_beats(setting.meter.bar)
        length = exact(min(left, max(1, _BEATS_AT_A_TIME // bar) * bar - setting.in_bar))
        so_far = line.improvised[1] if line.improvised[0] == style.path else ()
        seed = nth(place, count)
        ticket = salt_of(seed, length, setting, style)
        commission = Improvisation(seed, length, setting, style, so_far)
        parts = commissions.ask(line, site, commission, ticket, line.time + context.ticks(length))
        if parts is None and not commissions.gives_up(line, site):
            return line.stall(go_on, context, place, count, left)
        notes = parts[0] if parts else ()
        line.improvised = style.path, _moved_back((*so_far, *notes)[-_NOTES_REMEMBERED:], length)
        motif = fixed_motif(Figure(notes, length), context.shape.key, site)
        waits = sound(line, context, motif, line.cursor)
        return (
            line.pause(go_on, context, place, count + 1, left - length) if left > length else waits
        )

    return play if beats > 0 else nothing


def _moved_back(notes: tuple[FigureNote, ...], beats: Exact) -> tuple[FigureNote, ...]:
    return tuple(note._replace(beat=note.beat - beats) for note in notes)
