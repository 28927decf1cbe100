"""Quantizes a whole recording: puts it on a grid of beats, whether or not it kept to a click."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import compress

import numpy as np

from perform.models.analysis.beats import beats_of
from perform.models.analysis.grid import openings_in_hindsight, places_on_grid
from perform.music.beat import nearest_tick, to_beats, to_ticks
from perform.music.lengths import meant_lengths
from perform.music.tempo_map import playable_tempo
from perform.music.work import Work

_SEQUENCED = 0.75  # the share of onsets that lie exactly on a grid when a machine placed them
_ROUNDING = 0.002  # beats: a file cannot hold every tuplet exactly
_WITH_THE_CLICK = 0.3  # how closely onsets gather round a division of the beat, from 0 to 1


def work_on_grid(work: Work) -> Work:
    """Return the work, with human playing put on a grid of beats. A score stays as it is.

    So does a sequenced file. Playing that ignores the file's tempo gets a tempo of its own.
    """
    is_a_score = work.barlines and work.recording is None
    if is_a_score or _is_sequenced({note.beat for note in work.notes}):
        return work
    openings = openings_in_hindsight(work.played)
    seconds = [note.start for note in compress(work.played, openings)]
    chords = np.cumsum(openings) - 1
    sizes = np.bincount(chords)
    written = (np.bincount(chords, [float(note.beat) for note in work.notes]) / sizes).tolist()
    if (lag := _lag_behind_the_click(written)) is not None:
        places = places_on_grid(max(0, beat - lag) for beat in written)
        beats, tempo = [beat for beat, _ in places], work.tempo
    else:
        beats = _from_a_barline(beats_of(seconds, sizes), to_beats(work.meter.bar))
        paces = np.diff(np.array(beats, float)) / np.diff(seconds)
        tempo = playable_tempo(round(60 * np.median(paces))) if paces.any() else work.tempo

    onsets = [beats[chord] for chord in chords]
    ends = np.interp(
        [note.start + note.length for note in work.played],
        [*seconds, seconds[-1] + 3600],
        np.array([*beats, beats[-1] + 60 * tempo], float),
    )
    of_part = defaultdict(list)
    for note, onset, end in zip(work.notes, onsets, ends.tolist(), strict=True):
        of_part[note.voice].append((to_ticks(onset), nearest_tick(max(0, end - onset))))
    lengths = {part: iter(meant_lengths(times)) for part, times in of_part.items()}
    notes = tuple(
        note._replace(beat=onset, length=to_beats(next(lengths[note.voice])))
        for note, onset in zip(work.notes, onsets, strict=True)
    )
    return replace(work, notes=notes, tempo=tempo)


def _is_sequenced(onsets: set[Fraction]) -> bool:
    """Return whether onsets lie on plain divisions of the beat or, as in swing, on only a few."""
    places = Counter(onset % 1 for onset in onsets)
    plain = sum(
        count
        for place, count in places.items()
        if place.denominator <= 16 or abs(place.limit_denominator(13) - place) < _ROUNDING
    )
    usual = sum(count for _, count in places.most_common(min(8, len(onsets) // 4)))
    return max(plain, usual) >= _SEQUENCED * len(onsets)


def _lag_behind_the_click(beats: Sequence[float]) -> float | None:
    """Return the player's mean lateness in beats, or None if the file's beat was not followed."""
    turns = 2 * np.pi * np.arange(1, 5)
    gathered = np.exp(1j * np.outer(turns, beats)).mean(axis=1)
    near = np.abs(gathered) * (np.abs(np.angle(gathered)) < np.pi / 3)
    # A few notes may gather by luck.
    if near.max() < min(0.9, _WITH_THE_CLICK + 1.7 / len(beats) ** 0.5):
        return None
    return float((np.angle(gathered) / turns)[near.argmax()])


def _from_a_barline(beats: list[Fraction], bar: Fraction) -> list[Fraction]:
    """Shift by whole beats, so that long notes open bars. In doubt, the first note does."""
    weights: dict[Fraction, float] = defaultdict(float, {Fraction(0): 2 + len(beats) / 10})
    for beat, following in zip(beats, [*beats[1:], beats[-1] + 1], strict=True):
        if beat.denominator == 1:
            weights[-beat % bar] += min(float(following - beat), 2)
    pickup = max(weights, key=lambda move: (move.denominator == 1, weights[move]))
    return [beat + pickup for beat in beats]
