"""Measures a piece in the code of `piece_code.py`, by each method."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import accumulate, pairwise, product
from math import lcm
from typing import NamedTuple

from benchmarks.induction.coder import Channel, Decoder, Encoder
from benchmarks.induction.copies import Copy, Grammar, Note, forms
from benchmarks.induction.piece_code import Method, Piece, code
from perform.models.induction.exact.costs import IMPOSSIBLE, WordCosts
from perform.models.induction.exact.index import SearchIndex
from perform.models.induction.exact.lines import LineEvent, MonoLine
from perform.models.induction.exact.motifs import FoundMotif, Matcher
from perform.models.induction.exact.search import search
from perform.music.work import ScoreBars, Work

MARKOV, PPM = (1,), (3, 6, 12)
_BITS_A_COPY = (10, 16, 24)
_OPERATORS = ("transpose", "shift", "invert", "reverse", "augment", "truncate", "repeat")


class Coding(NamedTuple):
    """The size of a piece in bits, and the method and grammar that gave it."""

    bits: float
    method: Method
    grammar: Grammar | None


class Use(NamedTuple):
    """A use of a motif, by notes: where it could be copied from, and the uses inside it."""

    start: int
    size: int
    copy: Copy | None
    inner: list["Use"]


class CodedPiece:
    """One piece, prepared to be coded by each method."""

    def __init__(self, work: Work) -> None:
        self._work, lines, entries = work, [], []
        for number, part in enumerate(work.parts):
            notes = [note for note in work.notes if note.voice == part.name and note.length]
            chords = defaultdict(list)
            for note in notes:
                chords[note.beat].append(note.pitch)
            times = pairwise([*chords, notes[-1].beat + notes[-1].length])
            events = [LineEvent(tuple(sorted(chords[at])), until - at, 80) for at, until in times]
            if notes[0].beat > 0:
                events.insert(0, LineEvent((), notes[0].beat, 80))
            lines.append(MonoLine(number, events))
            entries.append((notes[0].beat, len(notes)))
        self._bars = ScoreBars.of(work)
        self._index = SearchIndex(lines, self._bars)
        events = self._index.events
        ticks = lcm(self._bars.length.denominator, *(event.length.denominator for event in events))
        notes = [
            Note(pitch, int(event.length * ticks) * (number == len(event.pitches)))
            for event in events
            for number, pitch in enumerate(event.pitches, 1)
        ]
        self.piece = Piece(notes, [(int(beat * ticks), size) for beat, size in entries], ticks)
        self._firsts = [0, *accumulate(len(event.pitches) for event in events)]
        self._tonic = 7 * work.key.signature()[0] % 12

    def plain(self, orders: Sequence[int]) -> Coding:
        """Return the shortest coding with no grammar, of all orders and views of the notes."""
        return min(
            self._coding(Method(*each), None)
            for each in product(orders, (False, True), (False, True))
        )

    def with_grammar(self, uses: list[Use], plain: Coding) -> Coding:
        """Return the shortest coding that copies the uses of motifs.

        A use whose notes cost little anyway is written out. The best of a few bounds wins.
        """
        costs = self._costs(plain.method)

        def paying(uses: list[Use], least: float) -> Iterator[tuple[int, Copy]]:
            for start, size, copy, inner in uses:
                if copy and costs[start + size] - costs[start + 1] > least:
                    yield start, copy
                else:
                    yield from paying(inner, least)

        bar = int(self._bars.length * self.piece.ticks_a_beat)
        grammars = [Grammar(self._tonic, bar, dict(paying(uses, least))) for least in _BITS_A_COPY]
        return min((self._coding(plain.method, each) for each in grammars), key=lambda c: c.bits)

    def sent(self, coding: Coding) -> int:
        """Return the length of the real message, after checking that it decodes on its own."""
        encoder = Encoder()
        code(encoder, self.piece, coding.method, coding.grammar)
        blank = Piece([Note(0, 0)], [], 0)
        decoded = code(Decoder(encoder.message()), blank, Method(0, False, False), None)
        assert decoded == self.piece
        return len(encoder.message())

    def _coding(self, method: Method, grammar: Grammar | None) -> Coding:
        channel = Channel()
        code(channel, self.piece, method, grammar)
        return Coding(channel.totals[-1], method, grammar)

    def _costs(self, method: Method) -> list[float]:
        """The bits spent before each note, with no grammar."""
        channel = Channel()
        code(channel, self.piece, method, None)
        return channel.totals[-2 * len(self.piece.notes) - 1 :: 2]

    def uses(self, operators: Collection[str]) -> list[Use]:
        """Return the derivation of the grammar that the search finds with these operators."""
        costs = WordCosts(**{name: IMPOSSIBLE for name in _OPERATORS if name not in operators})
        bodies = search(Matcher(self._index, self._work.key, costs))
        body_of = {body.motif: body for body in bodies}
        heard: dict[FoundMotif, list[tuple[int, int]]] = defaultdict(list)

        def within(body, offset: int, stop: int) -> Iterator[Use]:
            for item in body.items:
                if not (match := item.match):
                    continue
                for place in range(item.start + offset, min(stop, item.stop + offset), match.size):
                    end = min(stop, place + match.size)
                    start, size = self._firsts[place], self._firsts[end] - self._firsts[place]
                    inner = []
                    if not match.variation(body.shift, body.strict).backwards:
                        inner = [*within(body_of[match.motif], place - match.motif.start, end)]
                    yield Use(start, size, self._copy(start, size, heard[match.motif]), inner)
                    heard[match.motif].append((start, size))

        return [use for body in bodies if not body.motif for use in within(body, 0, body.stop)]

    def _copy(self, start: int, size: int, earlier: list[tuple[int, int]]) -> Copy | None:
        notes = self.piece.notes
        wanted = notes[start : start + size]
        for backwards, inverted in product((False, True), repeat=2):
            for first, whole in earlier[:3]:
                copy = Copy(first + (whole - 1) * backwards, size, backwards, inverted, 0)
                if 1 < size <= whole and wanted in (ways := forms(notes, start, copy, self._tonic)):
                    return copy._replace(form=ways.index(wanted))
        return None
