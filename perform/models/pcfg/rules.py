"""The rules that produce a whole span: a learned motif, or an echo (a repeat within the tune)."""

from collections.abc import Hashable, Iterator, Sequence
from enum import Enum
from typing import NamedTuple

from perform.models.analysis.melody import Melody
from perform.models.induction.text import ScaleDegree, degree_of, pitch_of
from perform.models.pcfg.spans import Split
from perform.music.memo import Memo


class Kind(Enum):
    """A kind of rule that produces a whole span."""

    MOTIF = "a motif"
    TRANSPOSED = "a motif, transposed"
    INVERTED = "a motif, inverted"
    REVERSED = "a motif, reversed"
    ECHO = "an echo"
    REJOINED = "an echo that is led into as before"
    SEQUENCE = "an echo, transposed"
    MIRROR = "an echo, inverted"


MOTIFS = frozenset({Kind.MOTIF, Kind.TRANSPOSED, Kind.INVERTED, Kind.REVERSED})
"""The kinds that are context-free. An echo is a binding, which is not."""


class Trie:
    """A prefix tree of sequences of numbers. Each node counts those that pass through it."""

    __slots__ = ("count", "distinct", "next")

    def __init__(self) -> None:
        self.count = self.distinct = 0
        self.next: dict[int, Trie] = {}

    def add(self, run: Sequence[int]) -> None:
        """Count one more sequence. Only the root keeps count of the `distinct` ones."""
        node = self
        node.count += 1
        for number in run:
            node = node.next.get(number) or node.next.setdefault(number, Trie())
            node.count += 1
        self.distinct += node.count == 1


class SpanGuess(NamedTuple):
    """The prediction of one kind of rule for a span.

    `ways` has a note, a pitch, and the share of the rule's alternatives that agree with the melody
    before that note and give that pitch. `share` is of those that agree with all of the span.
    """

    kind: Kind
    recurrence: int
    """How often its alternatives have recurred, from 0 to 3."""
    ways: list[tuple[int, int, float]]
    share: float

    @property
    def has_free_head(self) -> bool:
        """Whether it starts on whatever note the join gives."""
        return self.kind not in (Kind.ECHO, Kind.REJOINED)


class PitchLine:
    """A melody's pitches, and the same as steps of its scale."""

    def __init__(self, melody: Melody) -> None:
        self.key, self.pitches = melody.key, melody.pitches
        steps: Memo[int, int] = Memo(lambda pitch: degree_of(pitch, melody.key).step)
        self.steps = [steps[pitch] for pitch in melody.pitches]
        self.pitch_of_step: Memo[int, int] = Memo(
            lambda step: pitch_of(ScaleDegree(step), melody.key)
        )

    def shape(self, span: Split) -> list[int]:
        """Return the scale steps from the span's first note to each later one."""
        return [step - self.steps[span.first] for step in self.steps[span.first + 1 : span.stop]]

    def head(self, span: Split) -> Hashable:
        """Return the scale, and the span's first pitch class counted from the tonic."""
        return self.key.scale, (self.pitches[span.first] - self.key.tonic.semitone) % 12

    def entry(self, span: Split) -> int | None:
        """Return the pitch just before the span, or None at the start of the melody."""
        return self.pitches[span.first - 1] if span.first else None


class _Tries(dict[Hashable, Trie]):
    def put(self, label: Hashable, run: Sequence[int]) -> None:
        (self.get(label) or self.setdefault(label, Trie())).add(run)


class Motifs:
    """A store of every span of the training melodies, by its rhythm."""

    def __init__(self) -> None:
        self._written, self._shapes, self._backwards = _Tries(), _Tries(), _Tries()

    def learn(self, line: PitchLine, span: Split) -> None:
        """Store the span as written, as a shape in scale steps, and as that shape reversed."""
        first, *rest = line.pitches[span.first : span.stop]
        self._written.put((span.rhythm, line.head(span)), [pitch - first for pitch in rest])
        self._shapes.put(span.rhythm, shape := line.shape(span))
        backwards = [step - shape[-1] for step in reversed([0, *shape[:-1]])]
        self._backwards.put(span.rhythm[::-1], backwards)

    def guesses(self, line: PitchLine, span: Split) -> Iterator[SpanGuess]:
        """Yield a guess for each kind of motif rule that knows the span's rhythm."""
        if shapes := self._shapes.get(span.rhythm):
            moved = _moved(Kind.TRANSPOSED, shapes, line, span, 1)
            # Where no motif starts on this degree, one is transposed to it.
            if written := self._written.get((span.rhythm, line.head(span))):
                ways = _follow(written, line, span.first + 1, span.stop, line.pitches[span.first])
                yield SpanGuess(Kind.MOTIF, moved.recurrence, *ways)
            else:
                yield moved._replace(kind=Kind.MOTIF)
            yield moved
            yield _moved(Kind.INVERTED, shapes, line, span, -1)
        if backwards := self._backwards.get(span.rhythm):
            yield _moved(Kind.REVERSED, backwards, line, span, 1)


class EarlierSpans:
    """A store of the spans of one melody so far, by their rhythm."""

    def __init__(self) -> None:
        self._pitches, self._shapes = _Tries(), _Tries()

    def learn(self, line: PitchLine, span: Split) -> None:
        """Store the span's pitches and its shape, for later spans to echo."""
        pitches = line.pitches[span.first : span.stop]
        self._pitches.put(span.rhythm, pitches)
        self._pitches.put((span.rhythm, line.entry(span)), pitches)
        self._shapes.put(span.rhythm, line.shape(span))

    def guesses(self, line: PitchLine, span: Split) -> Iterator[SpanGuess]:
        """Yield a guess for each kind of echo rule that knows the span's rhythm."""
        labels = (Kind.ECHO, span.rhythm), (Kind.REJOINED, (span.rhythm, line.entry(span)))
        for kind, label in labels:
            if earlier := self._pitches.get(label):
                yield SpanGuess(
                    kind, _recurrence(earlier), *_follow(earlier, line, span.first, span.stop, 0)
                )
        if shapes := self._shapes.get(span.rhythm):
            yield _moved(Kind.SEQUENCE, shapes, line, span, 1)
            yield _moved(Kind.MIRROR, shapes, line, span, -1)


def _recurrence(trie: Trie) -> int:
    return min(3, (trie.count > trie.distinct) + (trie.count // trie.distinct).bit_length() // 2)


def _moved(kind: Kind, shapes: Trie, line: PitchLine, span: Split, direction: int) -> SpanGuess:
    ways = _follow(shapes, line, span.first + 1, span.stop, line.steps[span.first], direction)
    return SpanGuess(kind, _recurrence(shapes), *ways)


def _follow(
    trie: Trie, line: PitchLine, start: int, stop: int, base: int, direction: int = 0
) -> tuple[list[tuple[int, int, float]], float]:
    """Walk the trie along the melody, and return the `ways` and `share` of a `SpanGuess`.

    The trie holds steps from `base`, to be taken up or down by `direction`; or else semitones.
    """
    ways, node = [], trie
    for note in range(start, stop):
        agreeing = None
        for number, child in node.next.items():
            pitch = line.pitch_of_step[base + direction * number] if direction else base + number
            ways.append((note, pitch, child.count / trie.count))
            if pitch == line.pitches[note]:
                agreeing = child
        if agreeing is None:
            return ways, 0.0
        node = agreeing
    return ways, node.count / trie.count
