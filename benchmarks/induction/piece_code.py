"""One lossless code for the pitches and onset gaps of a piece, with or without a grammar.

After a header, notes are sent one by one from `Counts`: the gap, then the pitch. With a grammar,
most notes are copied instead, as `copies.py` describes.
"""

from collections.abc import Hashable
from typing import NamedTuple

from benchmarks.induction.coder import Channel, Counts
from benchmarks.induction.copies import Copier, Grammar, Note


class Piece(NamedTuple):
    """The notes of the parts end to end; and for each part its first onset and its size."""

    notes: list[Note]
    parts: list[tuple[int, int]]
    ticks_a_beat: int


class Method(NamedTuple):
    """How a note is predicted: from how many before it, by interval or pitch, and by gaps too."""

    order: int
    by_interval: bool
    is_joint: bool


def code(channel: Channel, piece: Piece, method: Method, grammar: Grammar | None) -> Piece:
    """Send a piece through the channel and return it. A decoder ignores the other arguments."""
    order, by_interval, is_joint = (
        channel.number(method.order),
        *(channel.uniform(each, 2) for each in method[1:]),
    )
    ticks_a_beat = channel.number(piece.ticks_a_beat)
    parts = [
        (channel.number(onset), channel.number(size))
        for onset, size in _listed(channel, piece.parts, (0, 0))
    ]
    pitches = [note.pitch for note in piece.notes]
    lowest = channel.uniform(min(pitches), 128)
    span = channel.uniform(max(pitches) - min(pitches), 128 - lowest) + 1
    gaps = [*map(channel.number, _listed(channel, sorted({note.gap for note in piece.notes}), 0))]
    voice = _Voice(Method(order, bool(by_interval), bool(is_joint)), lowest, span, gaps)
    has_grammar = channel.uniform(grammar is not None, 2)
    copier = has_grammar and Copier(channel, grammar or Grammar(0, 0, {}), parts)

    notes = voice.notes
    while len(notes) < sum(size for _, size in parts):
        voice.send(channel, piece.notes[min(len(notes), len(piece.notes) - 1)])
        for note in copier.send(notes) if copier else ():
            voice.hear(note)
    return Piece(notes, parts, ticks_a_beat)


def _listed(channel, items, blank):
    """Sends how many there are, and gives as many to be sent."""
    count = channel.number(len(items))
    return [*items, *[blank] * count][:count]


class _Voice:
    """Predicts each gap, and then each pitch. It learns from copied notes too."""

    def __init__(self, method: Method, lowest: int, span: int, gaps: list[int]) -> None:
        self.notes: list[Note] = []
        self._method, self._lowest, self._span, self._gaps = method, lowest, span, gaps
        self._gap_counts, self._pitch_counts = Counts(len(gaps)), Counts(span)
        self._heard: list[tuple[int, int]] = []

    def send(self, channel: Channel, note: Note) -> None:
        gap, pitch = self._symbols(note)
        gap = self._gap_counts.send(channel, gap, self._contexts(0, None))
        pitch = self._pitch_counts.send(channel, pitch, self._contexts(1, gap))
        self._heard.append((gap, pitch))
        above_lowest = (self._origin() + pitch - self._lowest) % self._span
        self.notes.append(Note(self._lowest + above_lowest, self._gaps[gap]))

    def hear(self, note: Note) -> None:
        self.send(Channel(), note)

    def _origin(self) -> int:
        return self.notes[-1].pitch if self.notes and self._method.by_interval else self._lowest

    def _symbols(self, note: Note) -> tuple[int, int]:
        gap = self._gaps.index(note.gap) if note.gap in self._gaps else 0
        return gap, (note.pitch - self._origin()) % self._span

    def _contexts(self, which: int, gap: int | None) -> list[Hashable]:
        order, _, is_joint = self._method
        recent = self._heard[: -order - 1 : -1]
        if not is_joint:
            own = tuple(each[which] for each in recent)
            return [own[:size] for size in range(len(own) + 1)]
        contexts: list[Hashable] = [(), *[(each[which],) for each in recent[:1]]]
        return contexts + [(gap, *recent[:size]) for size in range(1, len(recent) + 1)]
