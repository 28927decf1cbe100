"""Accompanies a live player a beat at a time: chooses a role, and when to play or to listen.

Times are in seconds, and beats are quarter notes.
"""

from collections.abc import Collection, Sequence
from math import inf
from typing import NamedTuple

from perform.models.following.accompanying_part import AccompanyingPart, SlotContext
from perform.models.following.bar_slots import BarSlot, slots_from
from perform.models.following.implied_harmony import ImpliedHarmony, TimedChord
from perform.models.following.player_state import RECENT_SECONDS, PlayerState
from perform.music.beat import TICKS_PER_BEAT, Ticks, float_beats, to_ticks
from perform.music.general_midi import is_drums, is_note_on
from perform.music.harmony import HarmonySpan
from perform.music.key import MusicalKey
from perform.music.notes import FigureNote, Meter, Role

ON_THE_BEAT = 0.09
"""A key that is struck within so many seconds of a beat belongs to it."""

_MOST_OFF_THE_BEAT = 0.22  # beats, so that at speed a sixteenth note is not taken for the beat
_ROLE_CHANGE_SECONDS = RECENT_SECONDS + 2  # so that a stray note changes nothing
_LEAST_SILENCE, _MOST_SILENCE = 1.5, 2.5  # a bar of silence ends the playing, within these
_RING_SECONDS = 0.04  # for which a note is still heard after its end
_SETTLING_BEATS = 8  # at first, the role and key may change at any beat
_EIGHTH = TICKS_PER_BEAT // 2
_ROLES: tuple[Role, ...] = ("bass", "chords")  # it takes the first that is free


class BeatToAccompany(NamedTuple):
    """A beat of the piece, and what the band does from there."""

    start: Ticks
    into_bar: Ticks
    meter: Meter
    time: float
    seconds: float  # that it lasts
    harmony: Sequence[HarmonySpan] = ()  # counted from this beat
    band_roles: Collection[Role] = ()
    role: Role | None = None  # to play; with none, one that the player and the band leave free
    seed: int = 0
    lead: float = 0.0  # the seconds that a note needs to be heard

    @property
    def key(self) -> MusicalKey | None:
        """The band's key."""
        return self._spans[0].key if self.harmony else None

    @property
    def changes(self) -> list[TimedChord]:
        """The band's chords. There are none unless one is in force at the start."""
        chords = [
            TimedChord(self.start + to_ticks(beat), chord)
            for beat, _, chord in self._spans
            if chord
        ]
        return chords if chords and chords[0].start <= self.start else []

    @property
    def _spans(self) -> list[HarmonySpan]:
        begun = [span for span in self.harmony if span.beat <= 0]
        return [*begun[-1:], *self.harmony[len(begun) :]]

    @property
    def margin(self) -> float:
        """The seconds by which the player may be early or late."""
        return min(ON_THE_BEAT, _MOST_OFF_THE_BEAT * self.seconds)

    def time_at(self, offset: Ticks) -> float:
        """Return the time of a place, which is counted from this beat."""
        return self.time + float_beats(offset) * self.seconds


class ChosenNotes(NamedTuple):
    """Notes that are counted from the beat at `start`. Those that are overdue are to sound now."""

    start: Ticks
    notes: Sequence[FigureNote]
    replaces: bool  # all earlier notes, which are to be stopped


class Accompanist:
    """A second player, who takes one role and keeps clear of the first.

    Give it every message with `hear`. While `is_playing`, call `cue` shortly before each beat, and
    `poll` at each `deadline`. Where the band names no chord it plays by ear: at a strong beat, it
    waits for the player's note or chord.
    """

    def __init__(self) -> None:
        self._player = PlayerState()
        self._implied = ImpliedHarmony(self._player)
        self._part = AccompanyingPart(self._player)
        self._beat = BeatToAccompany(0, 0, Meter(), -inf, 0.5)
        self._slots: list[tuple[Ticks, BarSlot]] = []  # of that beat, with their offsets
        self._roots: list[int] = []  # of the chords in the slots that have been played
        self._is_begun = False
        self._check_at = inf  # when a chord of the player's is to be compared with ours
        self._beats = 0  # that it has played
        self._wrong_for = 0.0  # seconds for which another role would have been better
        self._silence_allowed = _MOST_SILENCE
        self._key: MusicalKey | None = None
        self._sounding_until: dict[int, float] = {}

    @property
    def role(self) -> Role | None:
        """The role that it last played, or `None` before it has."""
        return self._part.role

    def is_playing(self, now: float) -> bool:
        """Return whether the player has played lately enough to be accompanied."""
        return self._player.silence(now) <= self._silence_allowed

    def hear(self, time: float, message: Sequence[int]) -> bool:
        """Take a MIDI message. Return whether the notes from `poll` should now be stopped.

        They should if the player has struck one of them, or the key next to one.
        """
        if len(message) != 3 or message[1] > 127 or message[2] > 127:
            return False
        is_drum = is_drums(message)
        self._player.hear(time, message, is_drum)
        if is_drum:
            return False
        self._implied.hear(time, message)
        if not is_note_on(message):
            return False
        if len(self._player.keys.strike) > 2 and not self._beat.changes:
            self._check_at = self._player.settled_at
        near = (self._sounding_until.get(message[1] + step, -inf) for step in (-1, 0, 1))
        if max(near) <= time:
            return False
        self._sounding_until.clear()
        return True

    def cue(self, beat: BeatToAccompany) -> None:
        """Take the next beat. Call it only while not `is_waiting`."""
        if not 0 <= beat.time - self._beat.time < 1.9 * beat.seconds:  # it comes in afresh
            self._part.break_off()
        bar = float_beats(beat.meter.bar) * beat.seconds
        self._silence_allowed = min(max(bar, _LEAST_SILENCE), _MOST_SILENCE)
        self._beat, self._roots, self._is_begun = beat, [], False
        has_harmony = beat.changes or beat.key or self._player.presses  # drums imply no key
        self._slots = list(slots_from(beat.meter, beat.into_bar)) if has_harmony else []

    @property
    def is_waiting(self) -> bool:
        """Whether some of the beat has yet to be played."""
        return len(self._roots) < len(self._slots)

    @property
    def deadline(self) -> float:
        """The time at which `poll` is next needed, which may have passed; or infinity."""
        return min(self._check_at, self._next_slot_due())

    def _next_slot_due(self) -> float:
        if not self.is_waiting:
            return inf
        beat, player, (offset, slot) = self._beat, self._player, self._slots[len(self._roots)]
        if beat.changes:
            return -inf
        if not self._listens_at(offset, slot):
            return player.settled_at
        time = beat.time_at(offset)
        if player.keys.struck_at < time - beat.margin:
            return time + beat.margin
        return max(player.settled_at, time - beat.lead)

    def _listens_at(self, offset: Ticks, slot: BarSlot) -> bool:
        """Return whether the player is likely to show, in a slot, a chord that is not foreseen."""
        beat, player = self._beat, self._player
        if slot.place or not player.presses or self._implied.foresees(beat.start + offset):
            return False
        if slot.start == 0 or not player.has_chords:
            return True
        before = (beat.time_at(offset - bars * beat.meter.bar) for bars in (1, 2))
        is_new = self._beats < _SETTLING_BEATS
        return is_new or any(player.struck_near(time, beat.margin) for time in before)

    def poll(self, now: float) -> ChosenNotes:
        """Return the notes that can be chosen by now."""
        beat, notes = self._beat, []
        replaces = now >= self._check_at and self._take_back()
        while now >= self._next_slot_due():
            if not self._is_begun:
                self._begin_beat(now)
            moment = self._moment(*self._slots[len(self._roots)], now)
            self._roots.append(moment.chord.root)
            notes += self._part.notes_at(moment)
        for note in notes:
            end = beat.time_at(to_ticks(note.beat + note.length))
            self._sounding_until[note.pitch] = end + _RING_SECONDS
        return ChosenNotes(beat.start, notes, replaces)

    def _take_back(self) -> bool:
        """Go back to the slot of a chord just struck, if we played another. Return whether so."""
        self._check_at = inf
        beat, chord, struck = self._beat, self._implied.played_chord(), self._struck()
        index = sum(beat.start + offset < struck for offset, _ in self._slots)
        if beat.changes or not chord or self._roots[index : index + 1] in ([], [chord.root]):
            return False
        del self._roots[index:]
        self._implied.stop_foreseeing()
        self._part.break_off()
        self._sounding_until.clear()
        return True

    def _struck(self) -> Ticks:
        """Return the place of the player's latest strike, to the nearest eighth note."""
        beat = self._beat
        if not self._player.presses or beat.time == -inf:
            return beat.start
        return (
            beat.start
            + round(2 * (self._player.keys.struck_at - beat.time) / beat.seconds) * _EIGHTH
        )

    def _begin_beat(self, now: float) -> None:
        """Count a beat, and reconsider the role, the key and the rhythm if it is time to."""
        beat, part = self._beat, self._part
        is_settling, new_bar = self._beats < _SETTLING_BEATS, beat.into_bar < TICKS_PER_BEAT
        wanted = beat.role or self._free_role()
        self._wrong_for = self._wrong_for + beat.seconds if wanted != part.role else 0.0
        is_overdue = new_bar and self._wrong_for >= _ROLE_CHANGE_SECONDS
        if wanted != part.role and (beat.role or is_settling or is_overdue):
            part.take_role(wanted)
            self._wrong_for = 0.0
        if new_bar or is_settling or beat.key is not self._key or not beat.changes:
            self._implied.find_scale(beat.key, band_has_chords=bool(beat.changes))
        part.begin_beat(beat.start, beat.seed * 1009 + self._beats, new_bar, now, beat.seconds)
        self._key, self._is_begun = beat.key, True
        self._beats += 1

    def _free_role(self) -> Role:
        had_bass = self.role not in (None, "bass") and "bass" not in self._beat.band_roles
        covered = self._player.roles(had_bass).union(self._beat.band_roles)
        return next((role for role in _ROLES if role not in covered), "counter")

    def _moment(self, offset: Ticks, slot: BarSlot, now: float) -> SlotContext:
        beat, implied, presses = self._beat, self._implied, self._player.presses
        at, changes = beat.start + offset, beat.changes
        if is_by_ear := not changes:
            if slot.place == 0 or self._beats == 1:
                implied.fit_melody(now, beat.seconds, is_barline=slot.start == 0)
            changes = implied.changes(at, self._struck())
        chord = next(each for start, each in reversed(changes) if start <= at)
        later = ((start - at, each) for start, each in changes if start > at and each != chord)
        lasts, following = next(later, ((slot.size - slot.place) * slot.length, None))
        left = self._silence_allowed - self._player.silence(now)
        is_on_tonic = bool(presses) and presses[-1].pitch % 12 == implied.scale.tones[0]
        return SlotContext(
            offset,
            slot,
            chord,
            lasts,
            following,
            implied.scale,
            is_by_ear,
            is_cadence=is_by_ear and is_on_tonic and not self._player.has_chords,
            now=now,
            beat_seconds=beat.seconds,
            seconds_left=left,
            is_ending=left < min(2 * beat.seconds, self._silence_allowed / 2),
        )
