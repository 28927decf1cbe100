"""Steers the band's tempo so that its beat meets a live player's."""

from math import exp, isfinite

from perform.errors import PerformError
from perform.models.following.beats import TEMPO_RANGE, BeatEstimate, BeatTracker
from perform.models.following.onsets import OnsetGrouper, PlayedOnset
from perform.music.notes import Meter

SPACING = 0.3  # the fewest beats between two changes of tempo
QUICKEST = 0.35  # beats over which an error of phase is made up, with no inertia
CATCH_UP = 0.4  # more beats for that, at an inertia of a half
TEMPO_LAG = 0.3  # beats by which the band's own tempo trails the player's, at that inertia
MOST_PUSH = 0.16  # the share by which the band goes faster or slower to make up an error
SMALL_ERROR = 0.03  # seconds; so little is mostly the player's unevenness
EASE = 0.6  # how much more gently a small error is made up
SMALLEST_CHANGE = 0.004
IN_PHASE = 0.004  # seconds
MOST_OWED = 0.75  # beats; whole beats of a larger error are let go, not raced for
REST = 8.0  # beats of silence after which the player is looked for around the band's beat
START_DOUBT = 0.03  # beats by which a first note may miss its place
RETURN_DOUBT = 0.15
RETURN_ONSETS = 4  # a player is back after so many onsets; fewer may be stray notes


class TempoFollower:
    """Hears a player, and says when the band should change tempo. It reads no clock.

    Give every message to `hear`, and call `poll` whenever `deadline` has come. Times are in
    seconds, beats are quarter notes, and tempos are beats a minute. `tempo` is the last asked for,
    and `settled_tempo` is the same without what makes up an error of phase.
    """

    def __init__(
        self,
        written_tempo: float,
        meter: Meter,
        start_time: float,
        start_beat: float = 0,
        *,
        barline: float = 0,
        inertia: float,
    ) -> None:
        """Begin with the player's first note, which is at `start_time` and is still to be heard."""
        self.inertia = inertia
        self.anchor(written_tempo, meter, start_time, start_beat, barline=barline)
        self._listen_from(self._player, START_DOUBT, onsets=0)

    @property
    def inertia(self) -> float:
        """How firmly the band holds its own: at 0 it follows at once, and at 1 not at all."""
        return self._inertia

    @inertia.setter
    def inertia(self, value: float) -> None:
        if not 0 <= value <= 1:
            raise PerformError(f"inertia must be from 0 to 1, not {value}")
        self._inertia = value

    @property
    def deadline(self) -> float | None:
        """When `poll` next has work, or None if it has none before the next note."""
        times = (self._onsets.deadline, self._steer_at)
        return min((time for time in times if time is not None), default=None)

    def anchor(
        self,
        written_tempo: float,
        meter: Meter,
        time: float,
        beat: float,
        *,
        barline: float = 0,
        tempo: float | None = None,
    ) -> None:
        """Start afresh after a pause, a jump, or a new written tempo or meter.

        The band is at `beat` at `time`, going at `tempo`, which is by default the written one.
        `barline` is the beat of any barline in this meter.
        """
        tempo = written_tempo if tempo is None else tempo
        for each in (written_tempo, tempo):
            if not (isfinite(each) and each > 0):
                raise PerformError(f"a tempo must be above 0, not {each}")
        self.tempo = tempo
        self.settled_tempo = self._bounded(tempo, written_tempo)
        self._written_tempo, self._meter, self._barline = written_tempo, meter, barline
        self._onsets = OnsetGrouper()
        self._steer_at: float | None = None
        self._steered = self._heard = time
        self._player = BeatEstimate(time, beat - barline, 60 / self.settled_tempo)
        self._listen_from(self._player, RETURN_DOUBT, RETURN_ONSETS)

    def hear(self, time: float, message: bytes) -> None:
        """Take a MIDI message from the player. Drums are on channel 10."""
        self._onsets.hear(time, message, 60 / self.settled_tempo)

    def poll(self, now: float, beat: float) -> float | None:
        """Return the tempo to go at from now on, or None to keep it. The band is at `beat`."""
        beat -= self._barline
        if onset := self._onsets.take(now):
            self._track(onset, BeatEstimate(now, beat, 60 / self.settled_tempo))
        if self._steer_at is None or now < self._steer_at:
            return None
        return self._steer(now, beat)

    def _listen_from(self, start: BeatEstimate, doubt: float, onsets: int) -> None:
        self._tracker = BeatTracker(60 / self._written_tempo, self._meter, start, doubt)
        self._onsets_wanted = onsets

    def _track(self, onset: PlayedOnset, band: BeatEstimate) -> None:
        if onset.time - self._heard > REST * band.period:
            start = BeatEstimate(onset.time, band.beat_at(onset.time), band.period)
            self._listen_from(start, RETURN_DOUBT, RETURN_ONSETS)
        self._heard = onset.time
        estimate = self._tracker.hear(onset)
        self._onsets_wanted = max(self._onsets_wanted - 1, 0)
        if not self._onsets_wanted:
            self._player = estimate
            self._steer_at = self._steered + SPACING * band.period

    def _steer(self, now: float, beat: float) -> float | None:
        period = 60 / self.settled_tempo
        elapsed, self._steered = min((now - self._steered) / period, 1), now
        owed = self._player.beat_at(now) - beat
        if abs(owed) > MOST_OWED:
            owed -= round(owed)
        goal, push = 60 / self._player.period, 0.0
        if self._inertia < 1:
            firmness = self._inertia / (1 - self._inertia)
            self.settled_tempo += (goal - self.settled_tempo) * (
                1 - exp(-elapsed / max(TEMPO_LAG * firmness, 0.01))
            )
            urgency = 1 - EASE * exp(-((owed * period / SMALL_ERROR) ** 2))
            push = urgency * owed / (QUICKEST + CATCH_UP * firmness)
            push = max(-MOST_PUSH, min(push, MOST_PUSH))
        # Steer on through a rest only while the estimate is fresh, and then hold the tempo.
        arrived = abs(owed) * period < IN_PHASE and abs(goal / self.settled_tempo - 1) < 0.001
        if arrived or now - self._player.time > REST / 2 * period:
            self._steer_at, tempo = None, self.settled_tempo
            least = 0.0001
        else:
            self._steer_at, tempo = now + SPACING * period, self.settled_tempo * (1 + push)
            least = SMALLEST_CHANGE
        tempo = self._bounded(tempo, self._written_tempo)
        if abs(tempo / self.tempo - 1) < least:
            return None
        self.tempo = tempo
        return tempo

    @staticmethod
    def _bounded(tempo: float, written_tempo: float) -> float:
        return max(written_tempo / TEMPO_RANGE, min(tempo, written_tempo * TEMPO_RANGE))
