"""``--clock player`` on stage: waits for the player's first note, and then follows their tempo."""

from math import inf

from perform.live.conductor.clock import ConductorClock
from perform.live.conductor.playback import Playback
from perform.live.conductor.services import Services
from perform.live.messages import FollowingState
from perform.live.port import protocol
from perform.music.bars import BarGrid
from perform.music.general_midi import NOTE_OFF, NOTE_ON, is_note_on
from perform.music.notes import Heading
from perform.runners.player_clock import PlayerClock

REST_SECONDS = 1.0
"""The silence after which a player has stopped playing."""

NO_INPUT = "the band cannot follow a player whom it cannot hear: name an input with --in PORT"


class TempoFollowing:
    """The part that waits for the player and follows their tempo. It hosts a `PlayerClock`.

    The port process itself starts the beat on the first note, so that the downbeat is not late.
    """

    def __init__(self, clock: ConductorClock, services: Services, playback: Playback) -> None:
        self._clock, self._services, self._playback = clock, services, playback
        self._player_clock = PlayerClock(self)
        self._rest_needed: float | None = None  # before a note can start the band; None if none can
        self._is_armed = False  # whether the port has been told to start on a note
        self._has_said_so = self._has_heard = False
        self._heard_at = -inf
        self._given_inertia: float | None = None
        self._pace = 1.0  # to go on at, when the beat moves again
        self._recovered_tempo: float | None = None
        self._tempos_set, self._nudged = playback.tempos_set, playback.nudged

    @property
    def heading(self) -> Heading:
        """The heading of the piece that is playing."""
        return self._playback.heading

    @property
    def bars(self) -> BarGrid:
        """The barlines of the text that is playing."""
        return self._playback.bars

    @property
    def own_tempo(self) -> float:
        """The written tempo at this beat, as the performer has scaled it."""
        playback = self._playback
        written = playback.sender.tempo_at(playback.beat) or float(playback.version.tempo)
        return written * playback.pace

    def beat_at(self, time: float) -> float:
        """Return the beat at `time`."""
        return self._playback.beats.beat_at(time)

    def set_pace(self, pace: float) -> None:
        """Have the port go at `pace` times the band's own tempo."""
        self._playback.order(protocol.SetPace(self._playback.pace * pace))

    def inertia(self) -> float:
        """Return how firmly the band holds its own tempo, from 0 to 1."""
        return self._player_clock.inertia

    def set_inertia(self, inertia: float) -> None:
        """Set the inertia. It stays from piece to piece, unless a patch sets another."""
        self._player_clock.inertia = self._given_inertia = inertia

    def changed_inertia(self) -> float | None:
        """Return the inertia, or None if nothing has set it."""
        return self._given_inertia

    @property
    def _is_chosen(self) -> bool:
        playback = self._playback
        return playback.wiring.order.clock_source == "player" and not playback.plan.soundcheck

    @property
    def lacks_input(self) -> bool:
        """Whether it is to follow, but no port, screen or OSC could bring it a note."""
        return self._is_chosen and self._playback.lacks_input

    @property
    def _is_on(self) -> bool:
        return self._is_chosen and not self.lacks_input

    @property
    def is_waiting(self) -> bool:
        """Whether the band stands until the player starts it."""
        return self._rest_needed is not None and self._is_on

    @property
    def hears_player(self) -> bool:
        """Whether the player is playing, rather than resting."""
        return self._clock.now - self._heard_at < REST_SECONDS

    def state(self) -> FollowingState | None:
        """Say for a screen whether the band waits or follows, if it does either."""
        if self.is_waiting:
            return "waiting"
        return "following" if self._has_heard and self._player_clock.is_running else None

    def wait_for_player(self, rest: float = REST_SECONDS) -> None:
        """Have the next run start with the player's first note after `rest` seconds of silence."""
        self._rest_needed, self._has_said_so = rest, False
        self._recovered_tempo = None

    def stop_waiting(self) -> None:
        """Let no note start the band."""
        self._rest_needed = None
        self.arm(False)

    def arm(self, is_ready: bool) -> None:
        """Have the port start on a note for as long as the band waits and `is_ready`."""
        has_rested = self._clock.now - self._heard_at >= (self._rest_needed or 0)
        if (is_armed := is_ready and has_rested and self.is_waiting) != self._is_armed:
            self._is_armed = is_armed
            self._playback.order(protocol.StartOnNote(is_armed))
        if is_armed and not self._has_said_so:
            self._has_said_so = True
            self._services.tell("waiting for the player: your first note starts the band")

    def end_run(self) -> None:
        """Forget the player's tempo and the nudges, so that the next run starts as written."""
        self._player_clock = PlayerClock(self, self.inertia())
        self._pace, self._has_heard, self._is_armed = 1.0, False, False
        if self._is_on:
            self.set_pace(1.0)

    def recover(self, tempo: float) -> None:
        """Have the run that is about to start go on at the `tempo` of a conductor that has died."""
        if self._is_on:
            self._recovered_tempo, self._tempos_set = tempo, self._playback.tempos_set

    def lose_port(self) -> None:
        """Note that a new port process knows neither the pace, nor that the band waits."""
        self._is_armed = False
        self._halt()

    def follow(self, beats: protocol.BeatMap, is_stopping: bool) -> None:
        """Start or halt with the port's beat. `Playback` has taken this report in already."""
        if beats.running and not is_stopping:
            if self.is_waiting:
                self._player_clock.start(beats.time)
            self._is_armed, self._rest_needed = False, None
        self.run()

    def hear(self, heard: protocol.InputMessage) -> None:
        """Take a message from the player."""
        if heard.message[0] & 0xF0 in (NOTE_ON, NOTE_OFF):
            self._heard_at = heard.time
        self._player_clock.hear(heard.time, heard.message)
        if self._player_clock.is_running and is_note_on(heard.message) and not self._has_heard:
            self._has_heard = True
            self._services.tell("following the player")

    def deadline(self) -> float:
        """Return the time at which `run` next has something to do."""
        return self._player_clock.deadline()

    def run(self) -> None:
        """Keep up with the transport and the performer's changes of tempo, and steer the band."""
        playback, player_clock, now = self._playback, self._player_clock, self._clock.now
        if playback.nudged != self._nudged:
            player_clock.nudge(playback.nudged - self._nudged, playback.tempo)
            self._nudged = playback.nudged
        if playback.tempos_set != self._tempos_set:  # so the player is expected at that tempo now
            player_clock.halt()
            self._tempos_set, self._pace, self._recovered_tempo = playback.tempos_set, 1.0, None
        if not (playback.is_running and self._is_on):
            self._halt()
        elif not player_clock.is_running:
            if self._recovered_tempo:
                self._pace, self._recovered_tempo = self._recovered_tempo / self.own_tempo, None
            player_clock.join(max(now, playback.beats.time), self._pace)
        player_clock.poll(now)

    def _halt(self) -> None:
        if self._player_clock.is_running:
            pace = self._player_clock.halt()
            self._pace = pace if self._is_on else 1.0
            self.set_pace(self._pace)
