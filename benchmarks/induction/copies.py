"""How the code of `piece_code.py` sends the uses of a grammar's rules.

A rule is free when it is first heard. After each note that is sent, a flag says whether it opens a
further use of a rule. If so, there follow `reverse` and `invert`, where the rule was first heard,
its length, and which transposition it is. The note has already given the pitch and the speed.
"""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import cache, partial
from itertools import accumulate, product
from typing import NamedTuple

from benchmarks.induction.coder import Channel, Flags
from perform.models.induction.text import ScaleDegree, degree_of, pitch_of
from perform.music.key import MusicalKey, key_of
from perform.music.pitch import MAJOR, MIDDLE_C, Spelling


class Note(NamedTuple):
    """A pitch, and the time to the next note."""

    pitch: int
    gap: int
    """Ticks to the next note of its part: 0 within a chord. The last has its own length."""


class Copy(NamedTuple):
    """A repeat of `size` notes from `source`. `form` is an index into the result of `forms`."""

    source: int
    size: int
    backwards: bool
    inverted: bool
    form: int


class Grammar(NamedTuple):
    """The tonic of the key signature's major key, the ticks in a bar, and the copies by place."""

    tonic: int
    bar: int
    copies: Mapping[int, Copy]


@cache
def _turned(pitch: int, key: MusicalKey, sign: int, steps: int) -> int:
    step, accidental = degree_of(pitch, key)
    return pitch_of(ScaleDegree(sign * step + steps, sign * accidental), key)


def forms(notes: Sequence[Note], here: int, copy: Copy, tonic: int) -> list[list[Note]]:
    """Return all that the copy could be, given its first note: the likeliest first."""
    way, first = -1 if copy.backwards else 1, notes[here]
    source = [notes[copy.source + way * number] for number in range(copy.size)]
    stretch = Fraction(first.gap, source[0].gap) if first.gap and source[0].gap else 1
    keys = [key_of(Spelling(0, MIDDLE_C + (tonic + 7 * up) % 12), MAJOR) for up in range(12)]
    classes = [note.pitch % 12 for note in source]
    nearest = max(keys, key=lambda key: sum(map(key.pitch_classes.__contains__, classes)))
    found = []
    for (rank, key), steps in product(enumerate(dict.fromkeys([keys[0], nearest])), range(7)):
        pitches = [_turned(note.pitch, key, 1 - 2 * copy.inverted, steps) for note in source]
        move = first.pitch - pitches[0]
        found.append((move % 12 > 0, rank, steps, tuple(pitch + move for pitch in pitches)))
    return [
        [Note(pitch, note.gap * stretch) for pitch, note in zip(pitches, source, strict=True)]
        for pitches in dict.fromkeys(each[-1] for each in sorted(found))
    ]


class Copier:
    """The coder of copies, which is asked after each note whether one starts there."""

    def __init__(
        self, channel: Channel, grammar: Grammar, parts: Sequence[tuple[int, int]]
    ) -> None:
        self._channel, self._flag = channel, partial(Flags().send, channel)
        self._tonic, self._bar = channel.uniform(grammar.tonic, 12), channel.number(grammar.bar)
        self._copies = grammar.copies
        firsts = accumulate((size for _, size in parts), initial=0)
        self._entries = dict(zip(firsts, (onset for onset, _ in parts), strict=False))
        self._in_bar: list[int] = []
        self._met: set[tuple[Note, int]] = set()
        self._sizes: dict[tuple[int, bool], set[int]] = {}
        self._copied_to = -1

    def send(self, notes: Sequence[Note]) -> list[Note]:
        """The notes that follow from the last one, if it opens a copy."""
        here, flag, in_bar = len(notes) - 1, self._flag, self._in_bar
        for place in range(len(in_bar), here + 1):
            since = in_bar[-1] + notes[place - 1].gap if place else 0
            in_bar.append(self._entries.get(place, since) % self._bar)
            is_familiar = (notes[place], in_bar[place]) in self._met
            self._met.add((notes[place], in_bar[place]))
        follows = self._copied_to == here
        prior = 0.3 if follows else 0.08 if is_familiar else 0.01
        if here < 2 or not flag(here in self._copies, prior, "copy", follows, is_familiar):
            return []
        copy = self._copies.get(here, Copy(0, 0, False, False, 0))
        backwards, inverted = (
            flag(copy.backwards, 0.03, "reverse"),
            flag(copy.inverted, 0.05, "invert"),
        )
        source = self._source(notes, copy, backwards, is_familiar)
        copy = Copy(
            source, self._size(copy.size, source, backwards), backwards, inverted, copy.form
        )
        self._copied_to = here + copy.size
        ways, form = forms(notes, here, copy, self._tonic), 0
        is_moved = notes[source].pitch != notes[here].pitch
        while ways[form + 1 :] and flag(
            copy.form > form, 0.3 if form or is_moved else 0.05, "form", form > 0, is_moved
        ):
            form += 1
        return ways[form][1:]

    def _source(self, notes: Sequence[Note], copy: Copy, backwards: bool, is_familiar: bool) -> int:
        """Some questions narrow it down, and then all that remain are equally likely."""
        here, places = len(notes) - 1, list(range(len(notes) - 1))
        questions = {
            "used before": (0.3, lambda place: (place, backwards) in self._sizes),
            "same gap": (0.95, lambda place: notes[place].gap == notes[here].gap),
            "same beat": (0.8, lambda place: self._in_bar[place] == self._in_bar[here]),
            "same pitch": (0.8, lambda place: notes[place].pitch == notes[here].pitch),
        }
        for name, (prior, holds) in questions.items():
            if 0 < sum(map(holds, places)) < len(places):
                answer = self._flag(holds(copy.source), prior, name, is_familiar)
                places = [place for place in places if holds(place) == answer]
        index = places.index(copy.source) if copy.source in places else 0
        return places[self._channel.uniform(index, len(places))]

    def _size(self, wanted: int, source: int, backwards: bool) -> int:
        """Note by note, whether it ends: more likely at a barline, or where it has before."""
        sizes, size = self._sizes.setdefault((source, backwards), set()), 2
        most = source + 1 if backwards else len(self._in_bar) - 1 - source
        while size < most:
            is_bar = self._in_bar[source + (-size if backwards else size)] == self._in_bar[source]
            prior = 0.7 if size in sizes else 0.2 if is_bar else 0.06
            if self._flag(size == wanted, prior, "end", prior, bool(sizes), size > 16):
                break
            size += 1
        sizes.add(size)
        return size
