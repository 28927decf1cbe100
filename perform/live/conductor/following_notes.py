"""Gives a new held chord to the notes that the port process already has."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from perform.derive.runtime.follow import FollowingNote
from perform.live.conductor.handover import Version
from perform.live.conductor.sender import Queued, Sender
from perform.midi.swing import unswung
from perform.music.beat import float_beats, nearest_tick
from perform.music.notes import Passage


class _Sent(NamedTuple):
    note: FollowingNote
    version: Version
    ids: dict[int, int]  # at the port, by pitch


class FollowingNotes:
    """The queued and sounding notes whose pitches rest on ``$held``."""

    def __init__(self, sender: Sender) -> None:
        self._sender = sender
        self._sent: list[_Sent] = []

    def add(self, version: Version, queued: Sequence[Queued], beat: float) -> None:
        """Remember those of a passage's notes that follow, and forget those that are over."""
        if not (queued and (following := version.derivation.following)):
            return
        self._sent = [each for each in self._sent if float_beats(each.note.derived.end) > beat]
        ids = defaultdict(list)
        for each in queued:
            ids[each.event[:3]].append(each.note.id)
        for note in following:
            own = {each.pitch: ids[each[:3]].pop() for each in note.notes if ids[each[:3]]}
            self._sent.append(_Sent(note, version, own))

    def change(self, chord: str, soonest: float, restrikes: bool) -> None:
        """Have them take a chord from the beat `soonest`, which the port can still meet."""
        endings: list[tuple[int, float]] = []
        replacements, soonest = [], float_beats(nearest_tick(soonest))  # ends meet starts exactly
        for note, version, ids in self._sent:
            swing = version.piece.heading.swing
            at = nearest_tick(unswung(soonest, swing))
            ended, begun = note.change(chord, at, nearest_tick(soonest) if restrikes else None)
            endings += ((ids.pop(each.pitch), soonest) for each in ended if each.pitch in ids)
            replacements.append((version, ids, Passage(begun, (), at, swing)))
        self._sender.end_early(endings)
        for version, ids, passage in replacements:
            queued = self._sender.queue(passage, version.voices, version.edition)
            ids |= {each.event.pitch: each.note.id for each in queued}

    def clear(self) -> None:
        """Forget every note, as the port has."""
        self._sent = []
