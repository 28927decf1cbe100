"""The melody that is to be derived, and whether a motif is part of it."""

from bisect import bisect_left
from math import inf

from perform.models.analysis.melody import Melody
from perform.models.parsing.matching import Matching
from perform.models.parsing.operators import NoteRun
from perform.models.parsing.view import Transform
from perform.music.beat import Ticks, scaled, to_ticks


class Target:
    """A melody under one matching, with its times in ticks."""

    def __init__(self, melody: Melody, matching: Matching) -> None:
        onsets, lengths = matching.times_of(melody)
        self.pitches = [pitch + matching.semitones for pitch in melody.pitches]
        self.onsets = [to_ticks(onset) for onset in onsets]
        self._lengths = [to_ticks(length) for length in lengths] if matching.lengths else None
        self.is_opening = matching.opening
        self.end: Ticks = self.onsets[-1] + 1 if self.onsets else 0
        """Just after its last note starts."""
        self._known_until = self.end if matching.opening else inf
        self.reached = 0
        """The most notes, from the first, that a derivation has matched."""

    def next_note(self, time: Ticks | float) -> int:
        """Return the index of the first note that starts at `time` or later."""
        return bisect_left(self.onsets, time)

    def heard_until(self, view: Transform) -> Ticks | float:
        """Return the time from which notes need no longer match the melody."""
        return min(view.cut, self._known_until)

    def splits_a_note(self, time: Ticks) -> bool:
        """Tell whether a note of the melody is still sounding at `time`."""
        note = self.next_note(time) - 1
        return note >= 0 and bool(self._lengths and self.onsets[note] + self._lengths[note] > time)

    def match(self, motif: NoteRun, view: Transform, time: Ticks, cursor: int) -> Ticks | None:
        """Return the time after a motif, if its notes are all that the melody has meanwhile."""
        scale, onsets, until = view.scale, self.onsets, self.heard_until(view)
        span = motif.length if scale == 1 else scaled(motif.length, scale)
        start, end = (time - span, time) if view.backwards else (time, time + span)
        note = bisect_left(onsets, start)
        for tone in reversed(motif.tones) if view.backwards else motif.tones:
            offset, length = tone.start, tone.length
            if scale != 1:
                offset, length = scaled(offset, scale), scaled(length, scale)
            onset = end - offset - length if view.backwards else start + offset
            if onset >= until:
                break
            if note == len(onsets) or onsets[note] != onset:
                return None
            pitch, key = tone.read_in(view.key)
            if not view.any_pitch and view.sounds(pitch + cursor, key, note) != self.pitches[note]:
                return None
            if not self._lasts(note, length, view):
                return None
            note += 1
            if note == self.reached + 1 and not view.any_pitch:
                self.reached = note
        if start < 0 or (note < len(onsets) and onsets[note] < min(end, until)):
            return None
        return start if view.backwards else end

    def _lasts(self, note: int, length: Ticks, view: Transform) -> bool:
        if self._lengths is None:
            return True
        if view.legato != 1:
            length = scaled(length, view.legato)
        if not isinstance(view.cut, float):
            length = scaled(min(length, view.cut - self.onsets[note]), view.legato_after_cut)
        may_be_cut = self.is_opening and note == len(self.onsets) - 1
        return length == self._lengths[note] or (may_be_cut and length > self._lengths[note])
