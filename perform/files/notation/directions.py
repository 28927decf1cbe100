"""The marks around the notes: tempos, dynamics, accents and words."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import Literal, NamedTuple

from perform.files.notation.tones import Measure, ScoreContent, WrittenNote, by_bar
from perform.files.write.labels import instrument_name
from perform.music.beat import TICKS_PER_BEAT, Exact, Ticks

_DYNAMICS = ("ppp", "ppp", "pp", "p", "mp", "mf", "f", "ff", "fff")  # every 16 of velocity
_NOTICEABLE, _ACCENT = 11, 18
_SIXTEENTH = TICKS_PER_BEAT // 4


class Direction(NamedTuple):
    """`number` is a tempo or a velocity. A `drift` is a tempo that is played but not printed."""

    time: int
    kind: Literal["tempo", "drift", "words", "dynamic"]
    text: str = ""
    number: float = 0


def tempos(material: ScoreContent, opening: Exact) -> Iterator[Direction]:
    """One a bar is printed at most, so that a gradual change does not blacken the page."""
    changes = {0: opening} | {
        _on_a_sixteenth(each.start): each.value for each in material.changes if each.kind == "tempo"
    }
    starts = [each.start for each in material.measures]
    last, printed_in = 0.0, -1
    for time, value in sorted(changes.items()):
        tempo, bar = round(float(value), 2), bisect_right(starts, time)
        if tempo != last:
            yield Direction(time, "tempo" if bar != printed_in else "drift", number=tempo)
            last, printed_in = tempo, bar
    for time, is_swung in material.swung.items():
        yield Direction(_on_a_sixteenth(time), "words", "Swing" if is_swung else "Straight")


def instrument_changes(material: ScoreContent, voice: int) -> Iterator[Direction]:
    programs = {
        _on_a_sixteenth(each.start): int(each.value)
        for each in material.changes
        if each.kind == "program" and each.voice == voice
    }
    last = programs.pop(0, None)
    for time, program in programs.items():
        if program != last:
            yield Direction(time, "words", instrument_name(last := program))


def _on_a_sixteenth(time: Ticks) -> int:
    return time // _SIXTEENTH * _SIXTEENTH


def dynamics(tones: Sequence[WrittenNote], measures: Sequence[Measure]) -> Iterator[Direction]:
    """At a bar's first note, where the bar is clearly louder or softer than the last mark."""
    mark = Direction(0, "dynamic", number=-_NOTICEABLE)
    for bar in by_bar(tones, measures):
        level = fmean(tone.velocity for tone in bar)
        name = _DYNAMICS[round(level / 16)]
        if name != mark.text and abs(level - mark.number) >= _NOTICEABLE:
            yield (mark := Direction(bar[0].start, "dynamic", name, round(level)))


def accented(
    tones: Sequence[WrittenNote], measures: Sequence[Measure], are_drums: bool
) -> list[WrittenNote]:
    """A note stands out from its bar; a drum stroke, from its own drum's others in the bar."""
    marked = []
    for bar in by_bar(tones, measures):
        peers = defaultdict(list)
        for tone in bar:
            peers[are_drums and tone.pitch].append(tone.velocity)
        loud = {kind: fmean(velocities) + _ACCENT for kind, velocities in peers.items()}
        marked += [
            tone._replace(is_accented=True)
            if tone.velocity >= loud[are_drums and tone.pitch]
            else tone
            for tone in bar
        ]
    return marked
