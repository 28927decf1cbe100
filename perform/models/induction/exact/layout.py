"""Sets out a grammar for reading: from the whole down to the motifs, in lines that follow bars."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from perform.derive.runtime.tone import DEFAULT_VELOCITY
from perform.models.induction.exact.index import SearchIndex
from perform.models.induction.exact.lines import MonoLine
from perform.models.induction.exact.motifs import FoundMotif
from perform.models.induction.exact.naming import motif_names
from perform.models.induction.exact.prices import WORD
from perform.models.induction.exact.segmenting import Body, Segment
from perform.models.induction.exact.text import ItemWriter, bracketed
from perform.models.induction.exact.tidying import uses_in
from perform.models.induction.text import DRUM_WORDS, heading_text, named_voices, rule_names
from perform.music.beat import to_beats
from perform.music.key import MusicalKey
from perform.music.notes import Heading
from perform.music.work import ScoreBars, Work

_FULL_LINE = 7  # words: a line that has so many ends at the next barline
_LONGEST_LINE = 20
_LINES_A_BAR_NUMBER = 4
_LONGEST_STEM = 20


class Layout:
    def __init__(
        self,
        work: Work,
        key: MusicalKey,
        strands: Sequence[MonoLine],
        fabric: SearchIndex,
        bodies: Sequence[Body],
    ) -> None:
        self._work, self._fabric, self._strands = work, fabric, strands
        voices, pickup = named_voices(work.parts), ScoreBars.of(work).pickup
        self._heading = Heading(work.title, voices, work.tempo, work.meter, key, pickup=pickup)
        self._bodies = bodies[: len(strands)]
        self._motifs = {body.motif: body for body in bodies if body.motif}
        unnamed = _only_repeated(bodies)
        wishes = motif_names(fabric, strands, bodies, to_beats(work.meter.bar), unnamed)
        names = rule_names(["Piece", *wishes.values(), *self._strand_names()])
        self._named = dict(zip(wishes, names[1:], strict=False))
        self._names = names[1 + len(wishes) :]
        words = dict(self._named)
        self._scribe = ItemWriter(fabric, key, words)
        for motif, body in reversed(self._motifs.items()):
            if motif in unnamed:
                words[motif] = bracketed(self._scribe.text(body, body.items, self._level(motif)))

    def text(self) -> str:
        rules = [*self._piece()]
        for motif, name in self._named.items():
            rules.append(self._rule(name, self._motifs[motif], self._level(motif)))
        # Rules of one line stand together.
        spaced = [f"\n{rule}\n\n" if "\n" in rule else f"{rule}\n" for rule in rules[1:]]
        whole = "".join([heading_text(self._heading), "\n", rules[0], "\n\n", *spaced])
        return whole.replace("\n\n\n", "\n\n").rstrip() + "\n"

    def _piece(self) -> Iterator[str]:
        """The first rule, and then the strands that are too long to stand in it."""
        sides, rules, voices = [], [], self._heading.voices
        legato = [f"legato({self._fabric.legato})"] * (self._fabric.legato != 1)
        for strand, body, name in zip(self._strands, self._bodies, self._names, strict=True):
            velocity = Counter(event.velocity for event in strand.events).most_common(1)[0][0]
            # Drums go to a voice of their own unless they are given one.
            is_named = len(voices) > 1 or strand.events[-1].is_drum
            operators = [f"voice({voices[strand.part].name})"] * is_named + legato
            operators += [f"velocity({velocity})"] * (velocity != DEFAULT_VELOCITY)
            operators += [f"octave({strand.octaves})"] * (strand.octaves != 0)
            if len(self._strands) == 1 and not operators:
                yield self._rule("Piece", body, velocity)
                return
            if len(body.items) <= 3:
                text = self._scribe.text(body, body.items, velocity)
                sides.append(" ".join([*operators, bracketed(text) if operators else text]))
            else:
                sides.append(" ".join([*operators, name]))
                rules.append(self._rule(name, body, velocity))
        yield "Piece -> " + "\n       & ".join(sides)
        yield from rules

    def _level(self, motif: FoundMotif) -> int:
        return self._fabric.events[self._fabric.first_note(motif.start)].velocity

    def _strand_names(self) -> Iterator[str]:
        layers: dict[int, int] = defaultdict(int)
        for part, events, _ in self._strands:
            name = self._heading.voices[part].name
            if events[-1].is_drum:
                yield f"{DRUM_WORDS[events[-1].pitches[0]]} line"
            else:
                layers[part] += 1
                yield name if layers[part] == 1 else f"{name[:_LONGEST_STEM]} layer {layers[part]}"

    def _rule(self, name: str, body: Body, velocity: int) -> str:
        lines, indent = [], " " * len(f"{name} -> ")
        for number, items in enumerate(self._lines(body)):
            if number and not number % _LINES_A_BAR_NUMBER and not body.motif:
                lines.append(f"{indent}# bar {self._fabric.bar_numbers[items[0].start]}")
            lines.append(indent + self._scribe.text(body, items, velocity))
        return f"{name} -> " + "\n".join(lines).lstrip()

    def _lines(self, body: Body) -> Iterator[list[Segment]]:
        """A line ends before the first item to start in a new bar, unless that is the last."""
        bars = self._fabric.bar_numbers
        line: list[Segment] = []
        for item in body.items:
            is_new_bar = line and bars[item.start] > bars[line[-1].start]
            weight = sum(each.price for each in line) / WORD
            is_full = weight >= (_FULL_LINE if is_new_bar else _LONGEST_LINE)
            if is_full and item is not body.items[-1]:
                yield line
                line = []
            line.append(item)
        yield line


def _only_repeated(bodies: Sequence[Body]) -> set[FoundMotif]:
    """Short motifs whose one use is to be repeated. They read better in place than by name."""
    uses = uses_in(bodies)
    return {
        body.motif
        for body in bodies
        if body.motif and len(uses[body.motif]) == 1 and body.price <= _FULL_LINE * WORD
    }
