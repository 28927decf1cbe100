"""The continuator's ``accompany`` mode: cues the accompanist for each beat, and sounds it."""

from collections.abc import Callable, Sequence
from math import ceil

from perform.midi.swing import unswung
from perform.models.following.accompanist import ON_THE_BEAT, Accompanist, BeatToAccompany
from perform.music.beat import TICKS_PER_BEAT, Ticks, float_beats, nearest_tick
from perform.music.general_midi import is_note_on
from perform.music.harmony import HarmonySpan
from perform.music.notes import FigureNote, Role
from perform.runners.host import TurnTakingHost, rounded_beat, soonest_beat, time_to_ask

_AHEAD = 4 * TICKS_PER_BEAT  # of the band's harmony


class Accompaniment:
    """The runner of an `Accompanist` in a performance.

    `harmony` gives the band's from one time to another, counted from a third. `sound` plays notes
    from a time, and `stop` ends them.
    """

    def __init__(
        self,
        host: TurnTakingHost,
        harmony: Callable[[Ticks, Ticks, Ticks], Sequence[HarmonySpan]],
        sound: Callable[[Sequence[FigureNote], Ticks], object],
        stop: Callable[[], object],
    ) -> None:
        self._host, self._harmony, self._sound, self._stop = host, harmony, sound, stop
        self._accompanist = Accompanist()
        self._next_beat: float | None = None

    @property
    def role(self) -> Role | None:
        """The role that it last played, or `None` before it has."""
        return self._accompanist.role

    def hear(self, time: float, message: bytes) -> None:
        """Take in one MIDI message from the player."""
        if self._accompanist.hear(time, message):
            self._stop()
        if is_note_on(message) and self._next_beat is None:
            self._next_beat = self._first_beat(time)

    def _first_beat(self, time: float) -> float:
        """Return the next beat. With no band's chord, a note on a barline is joined at once."""
        host = self._host
        barline = host.bars.bar_at_beat(max(0.0, host.beat_at(time + ON_THE_BEAT))).start
        is_near = host.beat_at(time - ON_THE_BEAT) <= float_beats(barline)
        is_on_barline = is_near and barline % TICKS_PER_BEAT == 0
        if is_on_barline and not any(span.chord for span in host.harmony(barline, barline + 1)):
            return float_beats(barline)
        return ceil(soonest_beat(host, time))

    def deadline(self, now: float) -> float:
        """Return the time when `poll` is next needed, or infinity."""
        due = max(now, self._accompanist.deadline)
        if self._accompanist.is_waiting:
            return due
        return min(due, time_to_ask(self._host, now, self._next_beat))

    def poll(self, now: float, role: Role | None) -> None:
        """Sound what is ready, and cue the next beat if it is time. With no `role`, it chooses."""
        host, accompanist, beat = self._host, self._accompanist, self._next_beat
        self._sound_ready(now)
        if accompanist.is_waiting or beat is None or soonest_beat(host, now) < beat - 1e-6:
            return
        if not accompanist.is_playing(now):
            self._next_beat = None
            return
        self._next_beat = max(beat + 1, ceil(host.beat_at(now)))
        accompanist.cue(self._beat_at(nearest_tick(beat), now, role))
        self._sound_ready(now)

    def _beat_at(self, start: Ticks, now: float, role: Role | None) -> BeatToAccompany:
        host = self._host
        bar, seconds = host.bars.bar_at(start), 60 / host.tempo
        return BeatToAccompany(
            start,
            (start - bar.start) % bar.section.meter.bar,
            bar.section.meter,
            now + (float_beats(start) - host.beat_at(now)) * seconds,
            seconds,
            self._harmony(start, start + _AHEAD, start),
            () if role else host.band_roles(start),
            role,
            host.seed,
            host.lead,
        )

    def _sound_ready(self, now: float) -> None:
        """Sound the notes that the accompanist has ready. Any that are overdue begin at once."""
        host, (start, notes, replaces) = self._host, self._accompanist.poll(now)
        if replaces:
            self._stop()
        if not notes:
            return
        beat = unswung(host.beat_at(now + host.lead), host.heading.swing) - float_beats(start)
        soonest = rounded_beat(beat)
        due = [
            note._replace(beat=begins, length=note.beat + note.length - begins)
            for note in notes
            if (begins := max(note.beat, soonest)) < note.beat + note.length
        ]
        self._sound(due, start)
