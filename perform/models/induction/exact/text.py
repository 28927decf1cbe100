"""Writes the items of a body as the words of the language."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import groupby
from typing import NamedTuple

from perform.models.induction.exact.index import SearchIndex
from perform.models.induction.exact.lines import LineEvent
from perform.models.induction.exact.motifs import FoundMotif, Match
from perform.models.induction.exact.segments import Body, Segment
from perform.models.induction.exact.variations import Variation
from perform.models.induction.text import (
    DRUM_WORDS,
    REST,
    Timed,
    as_item,
    chord_text,
    degree_of,
    degree_text,
    run_text,
    stretch_text,
)
from perform.music.key import MusicalKey

_OVER_RESTS = ("velocity", "accent", "legato", "shift", "transpose", "octave")
_SHARED = (*_OVER_RESTS, "augment", "diminish", "invert(")


class WrittenItem(NamedTuple):
    """An item's operators, the outermost first, and what they act on."""

    operators: tuple[str, ...]
    core: Timed
    is_motif: bool = False


@dataclass(frozen=True)
class ItemWriter:
    """A writer of items as text. `names` has the text that stands for each motif."""

    index: SearchIndex
    key: MusicalKey
    names: Mapping[FoundMotif, str]

    def text(self, body: Body, items: Sequence[Segment], velocity: int) -> str:
        """Write some of a body's items, where `velocity` is in force."""
        return _joined([self._written(body, item, velocity) for item in items])

    def _written(self, body: Body, item: Segment, in_force: int) -> WrittenItem:
        events = self.index.events
        event, match = events[item.start], item.match
        times = (item.stop - item.start) // (match.size if match else 1)
        velocity, operators = event.velocity, [f"repeat({times})"] if times > 1 else []
        if match:
            variation = match.variation(body.shift, body.strict)
            first, note = map(self.index.first_note, (match.motif.start, item.start))
            last = match.motif.start + match.motif.size - 1
            event, source = events[note], events[last if variation.backwards else first]
            velocity = event.velocity + events[first].velocity - source.velocity
            operators += self._operators(match, variation, event.length / source.length)
            core = Timed(self.names[match.motif])
        else:
            core = Timed(self._word(event, body.shift), event.length)
            if not event.pitches:
                return WrittenItem((), core)
            if event.legato != self.index.legato:
                operators.insert(0, f"legato({Fraction(event.legato, self.index.legato)})")
        if velocity != in_force:
            # A motif's dynamics are relative, so that it can come back louder.
            dynamic = f"accent({velocity - in_force})" if body.motif else f"velocity({velocity})"
            operators.insert(0, dynamic)
        return WrittenItem(tuple(operators), core, match is not None)

    def _word(self, event: LineEvent, shift: int) -> str:
        words = [
            DRUM_WORDS[pitch]
            if event.is_drum
            else degree_text(degree_of(pitch - shift, self.key), self.key)
            for pitch in event.pitches
        ]
        return chord_text(words)

    def _operators(self, match: Match, variation: Variation, stretch: Fraction) -> list[str]:
        operators = []
        if match.size < match.motif.size:
            beats = self.index.beats[match.start + match.size] - self.index.beats[match.start]
            operators.append(f"truncate({beats})")
        if stretch != 1:
            word, factor = ("augment", stretch) if stretch > 1 else ("diminish", 1 / stretch)
            operators.append(word if factor == 2 else f"{word}({factor})")
        if variation.backwards:
            operators.append("reverse")
        if variation.semitones:
            operators.append(f"shift({variation.semitones})")
        steps, mirror = variation.steps, ""
        if variation.inverted:
            steps, mirror = self._mirror(match.motif, steps)
        if steps:
            octaves, more = divmod(steps, len(self.key.scale))
            operators.append(f"transpose({steps})" if more else f"octave({octaves})")
        return [*operators, mirror] if mirror else operators

    def _mirror(self, motif: FoundMotif, steps: int) -> tuple[int, str]:
        """The steps that are left to move by, after the plainest `invert` that serves."""
        lowest = self.index.events[self.index.first_note(motif.start)].pitches[0]
        first = degree_of(lowest - motif.shift, self.key)
        if not first.accidental and (steps % 2 or steps == 2 * first.step):
            return steps - 2 * first.step, "invert"
        return steps % 2, f"invert({steps // 2 + 1})"


def _joined(row: Sequence[WrittenItem]) -> str:
    """Write items in a row. Neighbours under one operator share it, over any rests between."""
    outermost = [each.operators[0] if each.operators else "" for each in row]
    for at in range(1, len(row) - 1):
        if (
            row[at].core.word == REST
            and outermost[at - 1] == outermost[at + 1]
            and outermost[at - 1].startswith(_OVER_RESTS)
        ):
            outermost[at] = outermost[at - 1]
    texts = []
    for operator, members in groupby(zip(outermost, row, strict=True), lambda each: each[0]):
        group = [each._replace(operators=each.operators[1:]) for _, each in members]
        if not operator:
            for is_motif, run in groupby(group, lambda each: each.is_motif):
                cores = [each.core for each in run]
                texts += [core.word for core in cores] if is_motif else [run_text(cores)]
        elif len(group) > 1 and operator.startswith(_SHARED):
            texts.append(f"{operator} {as_item(_joined(group))}")
        else:
            texts += [
                " ".join([operator, *operators, core.word + stretch_text(core.length)])
                for operators, core, _ in group
            ]
    return " ".join(texts)
