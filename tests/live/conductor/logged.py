"""Reads a take's timeline back, to show that the log is enough to derive it again."""

from perform.derive.timeline import Heard, Marked, Reply, Won
from perform.files.learned.taste import taste_of
from perform.files.take.format import number, read_steering, ticks
from perform.music.notes import Figure, FigureNote


def read_timeline_row(row):
    match row:
        case ["move" | "hold" | "redraw", *_]:
            return read_steering(row)
        case ["heard", at, figure, began]:
            return Heard(ticks(at), _read_figure(*figure), ticks(began))
        case ["reply", at, ticket, figure]:
            return Reply(ticks(at), ticket, _read_figure(*figure))
        case ["won", at, ticket, draw]:
            return Won(ticks(at), ticket, draw)
        case ["marked", at, name, dict(fields)]:
            return Marked(ticks(at), name, taste_of(fields))
    return None


def _read_figure(notes, length):
    read = (FigureNote(number(beat), number(held), *rest) for beat, held, *rest in notes)
    return Figure(tuple(read), number(length))
