"""Replaces a port process that has died or hung, and silences what it left sounding."""

from perform.live.conductor.clock import ConductorClock
from perform.live.conductor.playback import Playback
from perform.live.conductor.played_notes import PlayedNotes
from perform.live.conductor.player_input import PlayerInput
from perform.live.conductor.services import Services
from perform.live.ipc.pipe import PipeClosedError
from perform.live.ipc.worker import RestartLimit
from perform.live.port import protocol
from perform.live.port.protocol import BATCH_SECONDS

_BEATS_OF_DOUBT = 0.5  # a voice's latency puts its notes that far from their beats
_WIRING_SECONDS = 10.0


class PortRecovery:
    """The restarter of the port process.

    `played` takes the notes that a dead port process must have sent, but had not reported.
    """

    def __init__(
        self,
        clock: ConductorClock,
        services: Services,
        playback: Playback,
        player_input: PlayerInput,
        played: PlayedNotes,
    ) -> None:
        self._clock, self._services, self._playback = clock, services, playback
        self._player_input, self._played = player_input, played
        self._restarts = RestartLimit()
        self._reported: tuple[float, float] | None = None
        self._keys: list[tuple[str, int]] = []
        self._is_down = False

    def note_report(self) -> None:
        """Record when the port process last said which notes it has sent."""
        self._reported = self._clock.now, self._playback.beat

    def replace(self) -> bool:
        """Start another port process if the restart limit allows, and return whether it did.

        Call this for as long as it is dead.
        """
        if not self._is_down:
            self._services.warn("the port process has stopped, and is being started again")
            self._count_losses()
        if not self._restarts.take(self._clock.now):
            return False
        self._playback.restart_port()
        return True

    def _count_losses(self) -> None:
        """Work out which notes it sent without saying so, and which keys it left down.

        It reports a note at once, unless it has reported within `BATCH_SECONDS` before.
        """
        playback, self._is_down = self._playback, True
        if self._reported:
            time, beat = self._reported
            last = playback.beats.beat_at(
                min(self._clock.now, time + BATCH_SECONDS) + playback.lead
            )
            notes = playback.sender.unreported()
            sent = (note.id for note in notes if self._was_sent(note, beat, last + 1e-9))
            self._played.handle(protocol.Played(tuple(sent), ()))
            self._keys += playback.sender.keys_down(beat - _BEATS_OF_DOUBT)
        self._keys += self._player_input.lose_input()
        self._reported = None

    def _was_sent(self, note: protocol.QueuedNote, reported: float, last: float) -> bool:
        playback = self._playback
        route = playback.routes.get(note.voice)
        return (
            reported - _BEATS_OF_DOUBT <= note.start <= last
            and not playback.is_silent(note.voice, note.start)
            and route is not None
            and route.port in playback.wired.outputs
        )

    def silence(self) -> None:
        """Release the keys that the dead process left down. Call it once the new one is wired."""
        self._playback.order(protocol.Panic(tuple(dict.fromkeys(self._keys))))
        self._keys, self._is_down = [], False

    def silence_on_leaving(self) -> None:
        """Start another port process to release the notes, if the one that was closed did not."""
        playback = self._playback
        if not (self._is_down or playback.port.has_failed):
            return
        if not self._is_down:
            self._count_losses()
        playback.restart_port()
        try:
            while reports := playback.port.receive(_WIRING_SECONDS):
                if any(isinstance(report, protocol.Wired) for report in reports):
                    self.silence()
                    break
        except PipeClosedError:
            self._services.warn("no port process could be started, so notes may still be sounding")
        playback.port.close()
