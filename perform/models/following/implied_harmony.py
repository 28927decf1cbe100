"""The key and the chords that a player implies, for when the band names none.

Times are in seconds, and pitch classes run from 0 (C) to 11 (B).
"""

from collections.abc import Iterable, Sequence
from math import exp, inf
from typing import NamedTuple

from perform.models.following.held_chord import ChordRecognizer
from perform.models.following.player_state import PlayerState
from perform.music.beat import TICKS_PER_BEAT, Ticks
from perform.music.harmony import RootedChord, scale_with_chord
from perform.music.key import SCALES, MusicalKey
from perform.music.notes import PitchClasses

# What speaks for a triad under a melody, where having the note on the strong beat counts 1.
_DEGREE_BONUSES = (0.4, 0.0, -0.4, 0.15, 0.3, -0.1, 0.0)
_STAYING_BONUSES = (0.0, 0.15)  # at a barline, and within the bar
_EARLIER_WEIGHT = 0.1  # for each beat of the notes before
_TRUSTED = 3  # changes in a row that were as expected, before the next is played unheard
_MIDDLE_C = 60


def clashes(pitch: int, others: Iterable[int]) -> bool:
    """Return whether a pitch is a semitone from one of the others, in any octave."""
    return any((pitch - other) % 12 in (1, 11) for other in others)


class DiatonicScale(NamedTuple):
    """Seven pitch classes, from the tonic up."""

    tones: tuple[int, ...]

    def triads(self) -> list[tuple[int, RootedChord]]:
        """Return the triads with a perfect fifth, each with its degree from 0.

        The last is the major one on the fifth degree, which a minor key borrows.
        """
        stacks = [(n, [self.tones[(n + step) % 7] for step in (0, 2, 4)]) for n in range(7)]
        stacks.append((4, [(self.tones[0] + step) % 12 for step in (7, 11, 2)]))
        return [
            (degree, RootedChord(tones[0], frozenset(tones)))
            for degree, tones in stacks
            if (tones[0] + 7) % 12 in tones
        ]

    def fit(self, histogram: Sequence[float]) -> float:
        """Return how well the scale suits some counts of the pitch classes."""
        counts = [histogram[tone] for tone in self.tones]
        return sum(counts) + 0.25 * (1.5 * counts[0] + counts[2] + counts[4])

    def over(self, chord: RootedChord) -> PitchClasses:
        """Return the scale with the chord's own tones in place of those that they alter."""
        return scale_with_chord(frozenset(self.tones), chord.tones)


def _scale_on(tonic: int, steps: Sequence[int]) -> DiatonicScale:
    return DiatonicScale(tuple((tonic + step) % 12 for step in steps))


def _scale_of(key: MusicalKey) -> DiatonicScale:
    nearest = SCALES["minor" if key.signature()[1] else "major"]
    return _scale_on(key.tonic.semitone, key.scale if len(key.scale) == 7 else nearest)


_KEYS = [_scale_on(tonic, SCALES[mode]) for mode in ("major", "minor") for tonic in range(12)]


class TimedChord(NamedTuple):
    """A chord, and when it starts."""

    start: Ticks
    chord: RootedChord


class _Progression:
    """The player's changes of chord. Each is expected to go as it went the last time."""

    def __init__(self) -> None:
        self._roots: tuple[int, ...] = ()  # of the chord before, and of the one in force
        self._began: Ticks = 0
        self._went_to: dict[tuple[int, ...], TimedChord] = {}  # timed from the chord's beginning
        self.times_right = 0

    def add(self, start: Ticks, chord: RootedChord) -> None:
        """Take the chord in force, which was struck at `start`. It may be the same as before."""
        if self._roots[-1:] == (chord.root,):
            return
        length, expected = start - self._began, self._went_to.get(self._roots)
        was_right = expected and (expected.start, expected.chord.root) == (length, chord.root)
        self.times_right = self.times_right + 1 if was_right else 0
        self._went_to[self._roots] = TimedChord(length, chord)
        self._roots, self._began = (*self._roots[-1:], chord.root), start

    def next_change(self, at: Ticks) -> TimedChord | None:
        """Return the change that is to come, if it can be trusted and is not overdue."""
        expected = self._went_to.get(self._roots)
        if not expected or self.times_right < _TRUSTED:
            return None
        start = self._began + expected.start
        return expected._replace(start=start) if at < start + TICKS_PER_BEAT else None


class ImpliedHarmony:
    """The player's key, and their chord: the one that they hold, or a triad under their melody."""

    def __init__(self, player: PlayerState) -> None:
        self._player = player
        self._recognizer = ChordRecognizer()
        self._progression = _Progression()
        self._triad: RootedChord | None = None
        self.scale = _KEYS[0]

    def hear(self, time: float, message: Sequence[int]) -> None:
        """Take in a MIDI message that is not of drums."""
        self._recognizer.hear(time, message)

    def find_scale(self, key: MusicalKey | None, band_has_chords: bool) -> None:
        """Choose the scale. A band's key counts for much more if the band plays chords in it."""
        histogram = self._player.histogram
        bonuses = {self.scale: 0.04 * sum(histogram)}
        if key and band_has_chords:
            bonuses = {_scale_of(key): 2 + 0.15 * sum(histogram)}
        elif key:
            bonuses[_scale_of(key)] = bonuses.get(_scale_of(key), 0) + 1
        self.scale = max([*bonuses, *_KEYS], key=lambda s: s.fit(histogram) + bonuses.get(s, 0))
        self._recognizer.scale = self.scale.tones

    def played_chord(self) -> RootedChord | None:
        """Return the chord of the player's chords or bass line, or `None` for a bare melody."""
        found, register = self._recognizer.chord(), self._player.register()
        if found and register and (self._player.has_chords or register[1] < _MIDDLE_C):
            return RootedChord(found.root, frozenset(found.pitch_classes))
        return None

    def foresees(self, at: Ticks) -> bool:
        """Return whether the chord at a place is known before it is heard."""
        return bool(self.played_chord() and self._progression.next_change(at))

    def stop_foreseeing(self) -> None:
        """Go by ear again, since the player has left their progression."""
        self._progression.times_right = 0

    def changes(self, at: Ticks, struck: Ticks) -> list[TimedChord]:
        """Return the chord at a place, and any that is foreseen. The last key fell at `struck`."""
        if not (chord := self.played_chord()):
            return [TimedChord(at, self._triad or self.scale.triads()[0][1])]
        self._progression.add(struck, chord)
        coming = self._progression.next_change(at)
        return [TimedChord(at, chord), *([coming] if coming else [])]

    def fit_melody(self, now: float, beat: float, is_barline: bool) -> None:
        """Choose the triad for the melody's latest note. A beat lasts `beat` seconds."""
        if not self._player.presses:
            return
        *earlier, (end, latest) = self._player.presses
        weights = [float(tone == latest % 12) for tone in range(12)]
        # A melody that comes to rest on the tonic may be over.
        is_home = latest % 12 == self.scale.tones[0] and now - end > beat / 2
        for time, pitch in reversed(earlier):
            if end < now - 4 * beat:
                break
            beats = min(1, (end - time) / beat + 0.2)
            weights[pitch % 12] += _EARLIER_WEIGHT * exp((end - now) / beat) * beats
            end = time

        def score(triad: tuple[int, RootedChord]) -> float:
            degree, chord = triad
            if is_home and degree == 0:
                return inf
            stays = _STAYING_BONUSES[not is_barline] * (chord == self._triad)
            return sum(weights[tone] for tone in chord.tones) + _DEGREE_BONUSES[degree] + stays

        self._triad = max(self.scale.triads(), key=score)[1]
