"""Phrases as a table with one row for each note, chord by chord and each chord from the bottom."""

from collections.abc import Sequence
from itertools import chain
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from perform.models.analysis.chords import chord_openings
from perform.models.numeric import Floats, Ints
from perform.music.general_midi import DRUM_CHANNEL
from perform.music.harmony import Placement
from perform.music.notes import Phrase, PitchClasses, PlayedNote

ROW = np.dtype(
    [
        ("gap", "f8"),  # seconds from this chord to the next
        ("offset", "f8"),  # seconds from the start of the chord
        ("length", "f8"),
        ("tempo", "f8"),  # 0 in free time
        ("beat", "f8"),  # from the start of its turn or bar; NaN if it was not played to a band
        ("pitch", "i8"),
        ("scale", "u2"),  # the band's key and chord, with a bit for each pitch class; 0 if unknown
        ("chord", "u2"),
        ("velocity", "u1"),
        ("channel", "u1"),
        ("lowest", "?"),  # the first row of a chord
        ("opens", "?"),  # in the first chord of a phrase
        ("closes", "?"),  # in the last
    ],
    align=True,
)
NoteRows: TypeAlias = NDArray[np.void]

_LONGEST_GAP = 4.0
_BREATH = 2.0  # a phrase's last chord takes at least this many of the phrase's mean gaps
_LONE_GAP = 0.25
_EARLY = 0.1  # beats; a note this far ahead of a chord was meant for it


def rows_of(phrases: Sequence[Phrase], placement: Placement | None = None) -> NoteRows:
    """Return the table of some phrases, none of them empty. `placement` is for all their notes."""
    counts = [len(phrase.notes) for phrase in phrases]
    fields = chain.from_iterable(chain.from_iterable(phrase.notes for phrase in phrases))
    table = np.fromiter(fields, float).reshape(-1, len(PlayedNote._fields))
    openings = (chord_openings([note.start for note in phrase.notes]) for phrase in phrases)
    lowest = np.fromiter(chain.from_iterable(openings), bool)
    chord, heads = lowest.cumsum() - 1, np.flatnonzero(lowest)
    onsets = table[heads, 0]
    start, length, pitch, velocity, channel = table[
        np.argsort(chord * 128 + table[:, 2], kind="stable")
    ].T

    last = chord[np.cumsum(counts) - 1]
    first = np.append(0, last[:-1] + 1)
    mean_gaps = (onsets[last] - onsets[first]) / np.maximum(last - first, 1)
    gaps = np.diff(onsets, append=0.0)
    gaps[last] = np.maximum(
        np.maximum.reduceat(length, heads)[last],
        _BREATH * np.where(last > first, mean_gaps, _LONE_GAP),
    )

    rows = np.zeros(len(table), ROW)
    rows["gap"] = np.minimum(gaps, _LONGEST_GAP)[chord]
    rows["offset"] = start - onsets[chord]
    rows["tempo"] = np.repeat([phrase.tempo or 0 for phrase in phrases], counts)
    rows["length"], rows["pitch"], rows["velocity"] = length, pitch, velocity
    rows["channel"], rows["lowest"] = channel, lowest
    rows["opens"] = chord == np.repeat(first, counts)
    rows["closes"] = chord == np.repeat(last, counts)
    rows["beat"] = np.nan
    if placement:
        rows["beat"], rows["tempo"] = np.array(placement.beats)[heads][chord], placement.tempo
        for beat, key, under in placement.harmony:
            later = rows["beat"] >= float(beat) - _EARLY
            rows["scale"][later] = bits_of(key.pitch_classes) if key else 0
            rows["chord"][later] = bits_of(under.tones) if under else 0
    return without_unisons(rows)


def bits_of(tones: PitchClasses) -> int:
    """Return a number that has a bit set for each pitch class."""
    return sum(1 << tone for tone in tones)


def joined(tables: Sequence[NoteRows]) -> NoteRows:
    """Return the tables as one. Joining bytes is many times quicker than numpy's own way."""
    return np.frombuffer(bytearray().join([each.tobytes() for each in tables]), ROW)


def textures(rows: NoteRows, starts: Ints) -> Floats:
    """Return the texture of the rows from each of `starts` to the next, as a point in a plane.

    It tells how thick the chords are, and how far apart the notes: a tune's lie close, and those
    of two hands do not. Textures more than about 1 apart sound unlike.
    """
    counts = np.diff(starts, append=len(rows))
    chords = np.maximum(np.add.reduceat(rows["lowest"].astype(np.int64), starts), 1)
    leaps = np.abs(np.diff(rows["pitch"], prepend=0))
    leaps[starts] = 0
    mean_leaps = np.add.reduceat(leaps, starts) / np.maximum(counts - 1, 1)
    return np.stack([2.5 * np.log2(counts / chords), 2 * np.log2(np.maximum(mean_leaps, 3.5))], 1)


def playable(pitches: Ints) -> Ints:
    """Move any pitch outside MIDI's range into it, by octaves."""
    return np.where(
        pitches < 0, pitches % 12, np.where(pitches > 127, 116 + (pitches - 116) % 12, pitches)
    )


def without_unisons(rows: NoteRows) -> NoteRows:
    """Drop each note that doubles another pitch of its chord, since the two would sound as one."""
    distinct: NoteRows = rows[rows["lowest"] | (np.diff(rows["pitch"], prepend=-1) != 0)]
    return distinct


def intervals(pitches: Ints) -> bytes:
    """Return a byte for each step between notes, so that a search finds a run in any key."""
    return np.diff(pitches).astype(np.uint8).tobytes()


def is_drumming(rows: NoteRows) -> bool:
    """Return whether the rows are drums, judging by the last one."""
    return bool(rows["channel"][-1] == DRUM_CHANNEL)


def last_chords(rows: NoteRows, count: int) -> NoteRows:
    """Return the rows of the last `count` chords, or of all if there are fewer."""
    return rows[np.flatnonzero(rows["lowest"])[-count:][0] :]
