"""Joins recalled passages into one run of chords, and builds the Markov model of them."""

from collections.abc import Sequence

import numpy as np

from perform.models.continuator.markov import Level, SequenceModel, Transition
from perform.models.continuator.recall import RecalledPassage
from perform.models.continuator.rows import NoteRows, joined
from perform.models.numeric import Flags
from perform.music.notes import PitchClasses

# A view, an order, and the chance of backing off from it at the least and at the most daring.
_BACK_OFF = (
    ("notes and rhythm", 4, 0.6, 0.95),
    ("notes and rhythm", 2, 0.6, 0.95),
    ("notes", 2, 0.55, 0.9),
    ("notes", 1, 0.05, 0.55),
    ("top note", 1, 0.4, 0.7),
    ("interval", 2, 0.5, 0.7),
    ("breath", 0, 0.2, 0.5),  # from the end of a phrase to the start of one
    ("interval", 1, 0.6, 0.8),
    ("register", 1, 0.1, 0.3),
)
_REGISTER_WIDTH = 5
_FEW_CHORDS = 12  # with no more than this to go on, only daring gives anything new
# A hash for each pitch. Those of a chord are combined by exclusive or.
_PITCH_HASHES = np.array([pow(0x9E3779B97F4A7C15, pitch + 1, 2**56 - 5) for pitch in range(128)])


class Material:
    """The chords that one stretch of an answer is drawn from, and the Markov model of them.

    The last chords are the `history`, which is never played: it is where an answer starts.
    """

    def __init__(
        self, recalled: Sequence[RecalledPassage], history: NoteRows, daring: float
    ) -> None:
        passages = [*recalled, RecalledPassage(history, 0.0)]
        counts = [len(passage.rows) for passage in passages]
        self.rows = joined([each.rows for each in passages])
        self.heads = np.flatnonzero(self.rows["lowest"])
        self.sizes = np.diff(self.heads, append=len(self.rows))
        self.chords = self.rows[self.heads]
        """The lowest note of each chord, which has the chord's gap and place in its phrase."""
        self.last = len(self.heads) - 1

        pitches = self.rows["pitch"]
        self._pitch_classes = np.bitwise_or.reduceat(1 << pitches % 12, self.heads)
        self.notes = np.bitwise_xor.reduceat(_PITCH_HASHES[pitches], self.heads)
        """A number for each chord's set of pitches."""
        passage = np.repeat(np.arange(len(passages)), counts)[self.heads]
        self.opens = np.diff(passage, prepend=-1) != 0
        top = np.maximum.reduceat(pitches, self.heads)
        rhythm = np.rint(2 * np.log2(self.chords["gap"])).astype(np.int64)
        views = {
            "notes and rhythm": self.notes * 64 + rhythm,
            "notes": self.notes,
            "top note": top,
            "interval": np.where(self.opens, 128 + passage, np.diff(top, prepend=0)),
            "register": top // _REGISTER_WIDTH,
        }
        daring += (1 - daring) * _FEW_CHORDS / (_FEW_CHORDS + len(self.heads))
        levels: list[Level | Transition] = []
        for view, order, least, most in _BACK_OFF:
            escape = least + daring * (most - least)
            if view in views:
                levels.append(Level(view, order, escape))
            else:
                levels.append(Transition(self.chords["closes"], self.chords["opens"], escape))
        weights = np.array([each.weight for each in passages])[passage]
        self.model = SequenceModel(views, self.opens, weights, levels)

    def chord(self, place: int) -> NoteRows:
        """Return the rows of the chord at `place`."""
        return self.rows[self.heads[place] : self.heads[place] + self.sizes[place]]

    def within(self, tones: PitchClasses | None) -> Flags:
        """Mark the chords that have no note outside `tones`. With None, mark them all."""
        outside = sum(1 << tone for tone in range(12) if tones and tone not in tones)
        fits: Flags = self._pitch_classes & outside == 0
        return fits

    def is_splice(self, place: int, following: int) -> bool:
        """Return whether `following` has other notes than those played after `place`."""
        return bool(self.opens[place + 1] or self.notes[place + 1] != self.notes[following])
