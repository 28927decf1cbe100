"""The ways in which a melody may be laid against a grammar."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import groupby
from typing import NamedTuple

from perform.models.analysis.melody import Melody
from perform.music.notes import STRAIGHT, Heading

_FINEST_TUPLET, _FINEST_SWUNG = 96, 16
_ROUNDING = Fraction(1, 900)  # of a beat: a MIDI file cannot hold every tuplet exactly
_TRIPLET = [0, Fraction(1, 3), Fraction(2, 3)]


class Matching(NamedTuple):
    """One way to lay a melody against a grammar: what is changed, and what is overlooked."""

    semitones: int = 0
    """How far the melody is moved up."""
    delay: Fraction = Fraction(0)
    """How many beats later it starts."""
    lengths: bool = True
    """Whether the notes' lengths count, or only their pitches and starts."""
    opening: bool = False
    """Whether the piece may go on after it."""
    swing: Fraction | None = None
    """If given, this swing and a MIDI file's rounding are taken out of its times."""

    @property
    def allowances(self) -> list[str]:
        """What had to be changed or overlooked, in words."""
        needed = {
            "in another key or octave": self.semitones,
            "from another starting beat": self.delay,
            "with swing and rounding taken out": self.swing,
            "without regard to note lengths": not self.lengths,
        }
        return [words for words, is_needed in needed.items() if is_needed]

    def times_of(self, melody: Melody) -> tuple[Sequence[Fraction], Sequence[Fraction]]:
        """Return the notes' starts and lengths."""
        onsets, lengths = melody.onsets, melody.lengths
        if self.swing is not None:
            onsets, lengths = zip(*_as_written(melody, self.swing), strict=True)
        return [onset + self.delay for onset in onsets] if self.delay else onsets, lengths


def other_ways(melody: Melody, heading: Heading, plain: Matching) -> Iterator[Matching]:
    """Yield the other matchings worth trying, from the least changed on.

    Lengths are left out: a way that fails so fails with them too.
    """
    if not melody.pitches:
        return
    own, home = melody.key, heading.key
    by_signature = 7 * (home.signature()[0] - own.signature()[0])
    intervals = (0, home.tonic.semitone - own.tonic.semitone, by_signature)
    nearest = [(interval + 6) % 12 - 6 for interval in intervals]
    moves = (interval + octave for octave in (0, 12, -12, 24, -24) for interval in nearest)
    delays = (Fraction(0), melody.in_bar[0] - melody.onsets[0], -melody.onsets[0])
    swing = Fraction(heading.swing)
    is_bent = Matching(swing=swing).times_of(melody) != plain.times_of(melody)
    for semitones in dict.fromkeys(moves):
        for delay in dict.fromkeys(delays):
            for taken_out in (swing, None) if is_bent else (None,):
                if (way := Matching(semitones, delay, False, plain.opening, taken_out)) != plain:
                    yield way


def _as_written(melody: Melody, swing: Fraction) -> Iterator[tuple[Fraction, Fraction]]:
    notes = zip(melody.onsets, melody.lengths, strict=True)
    spans = ((_unrounded(onset), _unrounded(onset + length)) for onset, length in notes)
    for _, in_beat in groupby(spans, lambda span: span[0] // 1):
        played = list(in_beat)
        straight = [(_straight(start, swing), _straight(end, swing)) for start, end in played]
        is_tuplet = [start % 1 for start, _ in played] == _TRIPLET or any(
            _FINEST_SWUNG % start.denominator for start, _ in straight
        )
        yield from ((start, end - start) for start, end in (played if is_tuplet else straight))


def _unrounded(beat: Fraction) -> Fraction:
    if beat.denominator <= _FINEST_TUPLET:
        return beat
    plain = (Fraction(round(beat * parts), parts) for parts in range(1, _FINEST_TUPLET + 1))
    return next((each for each in plain if abs(each - beat) < _ROUNDING), beat)


def _straight(beat: Fraction, swing: Fraction) -> Fraction:
    whole, within = divmod(beat, 1)
    if within <= swing:
        return _unrounded(whole + within * STRAIGHT / swing)
    return _unrounded(whole + 1 - (1 - within) * STRAIGHT / (1 - swing))
