"""Lays a grammar out for reading: from the whole down to the motifs, in rows that follow bars."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from perform.derive.runtime.tone import DEFAULT_VELOCITY
from perform.models.induction.exact.costs import WORD
from perform.models.induction.exact.index import SearchIndex
from perform.models.induction.exact.motifs import FoundMotif
from perform.models.induction.exact.names import motif_names
from perform.models.induction.exact.prune import uses_in
from perform.models.induction.exact.segments import Body, Segment
from perform.models.induction.exact.text import ItemWriter
from perform.models.induction.text import (
    DRUM_WORDS,
    as_item,
    heading_text,
    named_voices,
    rule_names,
)
from perform.music.beat import to_beats
from perform.music.key import MusicalKey
from perform.music.notes import Heading
from perform.music.work import ScoreBars, Work

_FULL_ROW = 7  # words: a line that has so many ends at the next barline
_LONGEST_ROW = 20
_ROWS_A_BAR_NUMBER = 4
_LONGEST_STEM = 20


class Layout:
    """A writer of the whole text of a grammar, from the bodies that the search found."""

    def __init__(
        self, work: Work, key: MusicalKey, index: SearchIndex, bodies: Sequence[Body]
    ) -> None:
        self._work, self._index, self._lines = work, index, index.lines
        voices, pickup = named_voices(work.parts), ScoreBars.of(work).pickup
        self._heading = Heading(work.title, voices, work.tempo, work.meter, key, pickup=pickup)
        self._bodies = bodies[: len(index.lines)]
        self._motifs = {body.motif: body for body in bodies if body.motif}
        unnamed = _only_repeated(bodies)
        labels = motif_names(index, bodies, to_beats(work.meter.bar), unnamed)
        names = rule_names(["Piece", *labels.values(), *self._line_names()])
        self._named = dict(zip(labels, names[1:], strict=False))
        self._names = names[1 + len(labels) :]
        words = dict(self._named)
        self._writer = ItemWriter(index, key, words)
        for motif, body in reversed(self._motifs.items()):
            if motif in unnamed:
                text = self._writer.text(body, body.items, self._velocity_of(motif))
                words[motif] = as_item(text)

    def text(self) -> str:
        """Return the heading, the first rule, the rules for the lines, and then the motifs."""
        rules = [*self._piece()]
        for motif, name in self._named.items():
            rules.append(self._rule(name, self._motifs[motif], self._velocity_of(motif)))
        # Rules of one line stand together.
        spaced = [f"\n{rule}\n\n" if "\n" in rule else f"{rule}\n" for rule in rules[1:]]
        whole = "".join([heading_text(self._heading), "\n", rules[0], "\n\n", *spaced])
        return whole.replace("\n\n\n", "\n\n").rstrip() + "\n"

    def _piece(self) -> Iterator[str]:
        """The first rule, and then the lines that are too long to stand in it."""
        sides, rules, voices = [], [], self._heading.voices
        for line, body, name in zip(self._lines, self._bodies, self._names, strict=True):
            velocity = Counter(event.velocity for event in line.events).most_common(1)[0][0]
            # Drums go to a voice of their own unless they are given one.
            is_named = len(voices) > 1 or line.events[-1].is_drum
            operators = [f"voice({voices[line.part].name})"] if is_named else []
            if self._index.legato != 1:
                operators.append(f"legato({self._index.legato})")
            if velocity != DEFAULT_VELOCITY:
                operators.append(f"velocity({velocity})")
            if line.octaves:
                operators.append(f"octave({line.octaves})")
            if len(self._lines) == 1 and not operators:
                yield self._rule("Piece", body, velocity)
                return
            if len(body.items) <= 3:
                text = self._writer.text(body, body.items, velocity)
                sides.append(" ".join([*operators, as_item(text) if operators else text]))
            else:
                sides.append(" ".join([*operators, name]))
                rules.append(self._rule(name, body, velocity))
        yield "Piece -> " + "\n       & ".join(sides)
        yield from rules

    def _velocity_of(self, motif: FoundMotif) -> int:
        return self._index.events[self._index.first_note(motif.start)].velocity

    def _line_names(self) -> Iterator[str]:
        layers: dict[int, int] = defaultdict(int)
        for part, events, _ in self._lines:
            name = self._heading.voices[part].name
            if events[-1].is_drum:
                yield f"{DRUM_WORDS[events[-1].pitches[0]]} line"
            else:
                layers[part] += 1
                yield name if layers[part] == 1 else f"{name[:_LONGEST_STEM]} layer {layers[part]}"

    def _rule(self, name: str, body: Body, velocity: int) -> str:
        rows, indent = [], " " * len(f"{name} -> ")
        for number, items in enumerate(self._rows(body)):
            if number and not number % _ROWS_A_BAR_NUMBER and not body.motif:
                rows.append(f"{indent}# bar {self._index.bar_numbers[items[0].start]}")
            rows.append(indent + self._writer.text(body, items, velocity))
        return f"{name} -> " + "\n".join(rows).lstrip()

    def _rows(self, body: Body) -> Iterator[list[Segment]]:
        """Split the items into rows of text. A full row ends at a new bar, if not the last item."""
        bars = self._index.bar_numbers
        row: list[Segment] = []
        for item in body.items:
            is_new_bar = row and bars[item.start] > bars[row[-1].start]
            weight = sum(each.cost for each in row) / WORD
            is_full = weight >= (_FULL_ROW if is_new_bar else _LONGEST_ROW)
            if is_full and item is not body.items[-1]:
                yield row
                row = []
            row.append(item)
        yield row


def _only_repeated(bodies: Sequence[Body]) -> set[FoundMotif]:
    """Short motifs whose one use is to be repeated. They read better in place than by name."""
    uses = uses_in(bodies)
    return {
        body.motif
        for body in bodies
        if body.motif and len(uses[body.motif]) == 1 and body.cost <= _FULL_ROW * WORD
    }
