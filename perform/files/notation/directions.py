"""The marks around the notes: tempos, chord symbols, dynamics, accents and words."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import Literal, NamedTuple

from perform.files.notation.content import Measure, ScoreContent, WrittenNote, by_bar
from perform.files.write.labels import instrument_name
from perform.music.beat import TICKS_PER_BEAT, Exact, Ticks
from perform.music.notes import HELD_CHORD

_DYNAMICS = ("ppp", "ppp", "pp", "p", "mp", "mf", "f", "ff", "fff")  # every 16 of velocity
_NOTICEABLE, _ACCENT = 11, 18  # differences of velocity
_SIXTEENTH = TICKS_PER_BEAT // 4


class Direction(NamedTuple):
    """A mark above or below the staff.

    `number` is a tempo or a velocity. A `drift` is a tempo that is played but not printed.
    """

    time: int
    kind: Literal["tempo", "drift", "words", "dynamic", "chord"]
    text: str = ""
    number: float = 0


def tempos(content: ScoreContent, opening: Exact) -> Iterator[Direction]:
    """Yield the marks for tempo and swing.

    One a bar is printed at most, so that a gradual change does not blacken the page.
    """
    changes = {0: opening} | {
        _on_a_sixteenth(each.start): each.value for each in content.changes if each.kind == "tempo"
    }
    starts = [each.start for each in content.measures]
    last, printed_in = 0.0, -1
    for time, value in sorted(changes.items()):
        tempo, bar = round(float(value), 2), bisect_right(starts, time)
        if tempo != last:
            yield Direction(time, "tempo" if bar != printed_in else "drift", number=tempo)
            last, printed_in = tempo, bar
    for time, is_swung in content.swung.items():
        yield Direction(_on_a_sixteenth(time), "words", "Swing" if is_swung else "Straight")


def chord_symbols(content: ScoreContent) -> Iterator[Direction]:
    """Yield the chords that the grammar names with `changes`. A rest among them has no text."""
    symbols = {_on_a_sixteenth(each.start): each.symbol for each in content.chords}
    return (Direction(time, "chord", text) for time, text in symbols.items() if text != HELD_CHORD)


def instrument_changes(content: ScoreContent, voice: int) -> Iterator[Direction]:
    """Yield the name of each instrument that a voice changes to after its start."""
    programs = {
        _on_a_sixteenth(each.start): int(each.value)
        for each in content.changes
        if each.kind == "program" and each.voice == voice
    }
    last = programs.pop(0, None)
    for time, program in programs.items():
        if program != last:
            yield Direction(time, "words", instrument_name(last := program))


def _on_a_sixteenth(time: Ticks) -> int:
    return time // _SIXTEENTH * _SIXTEENTH


def dynamics(notes: Sequence[WrittenNote], measures: Sequence[Measure]) -> Iterator[Direction]:
    """Yield a loudness mark for each bar that is clearly louder or softer than the last mark."""
    mark = Direction(0, "dynamic", number=-_NOTICEABLE)
    for bar in by_bar(notes, measures):
        level = fmean(note.velocity for note in bar)
        name = _DYNAMICS[round(level / 16)]
        if name != mark.text and abs(level - mark.number) >= _NOTICEABLE:
            yield (mark := Direction(bar[0].start, "dynamic", name, round(level)))


def accented(
    notes: Sequence[WrittenNote], measures: Sequence[Measure], are_drums: bool
) -> list[WrittenNote]:
    """Return the notes, with an accent on each that is much louder than its bar.

    A drum stroke is compared only with its own drum's others.
    """
    marked = []
    for bar in by_bar(notes, measures):
        peers = defaultdict(list)
        for note in bar:
            peers[are_drums and note.pitch].append(note.velocity)
        loud = {kind: fmean(velocities) + _ACCENT for kind, velocities in peers.items()}
        for note in bar:
            is_loud = note.velocity >= loud[are_drums and note.pitch]
            marked.append(note._replace(is_accented=True) if is_loud else note)
    return marked
