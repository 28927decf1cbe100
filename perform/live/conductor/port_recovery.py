"""Replaces a port process that has died or hung, and silences what it left sounding."""

from collections.abc import Callable

from perform.live.conductor.playback import Playback
from perform.live.conductor.player_input import PlayerInput
from perform.live.conductor.services import Services
from perform.live.ipc.pipe import PipeClosedError
from perform.live.ipc.worker import RestartLimit
from perform.live.port import protocol
from perform.live.port.tally import BATCH_SECONDS

_BEATS_OF_DOUBT = 0.5  # a voice's latency puts its notes that far from their beats
_WIRING_SECONDS = 10.0


class PortRecovery:
    """`played` takes the notes that a dead port process must have sent, but had not reported."""

    def __init__(
        self,
        music: Playback,
        duet: PlayerInput,
        around: Services,
        played: Callable[[protocol.Played], object],
    ) -> None:
        self._music, self._duet, self._around, self._played = music, duet, around, played
        self._restarts = RestartLimit()
        self._reported: tuple[float, float] | None = None
        self._keys: list[tuple[str, int]] = []
        self._is_down = False

    def note_report(self, now: float) -> None:
        """It has just said which notes it has sent."""
        self._reported = now, self._music.beats.beat_at(now)

    def replace(self, now: float) -> bool:
        """Call this for as long as it is dead. Returns whether another has been started."""
        if not self._is_down:
            self._around.warn("the port process has stopped, and is being started again")
            self._count_losses(now)
        if not self._restarts.take(now):
            return False
        self._music.restart_port()
        return True

    def _count_losses(self, now: float) -> None:
        """It reports a note at once, unless it has reported within `BATCH_SECONDS` before."""
        music, self._is_down = self._music, True
        if self._reported:
            time, beat = self._reported
            last = music.beats.beat_at(min(now, time + BATCH_SECONDS) + music.wired.lead)
            notes = music.sender.unreported()
            sent = (note.id for note in notes if self._was_sent(note, beat, last + 1e-9))
            self._played(protocol.Played(tuple(sent), ()))
            self._keys += music.sender.keys_down(beat - _BEATS_OF_DOUBT)
        self._keys += self._duet.lose_input(now)
        self._reported = None

    def _was_sent(self, note: protocol.QueuedNote, reported: float, last: float) -> bool:
        music = self._music
        route = music.rig.wiring.routes.get(note.voice)
        return (
            reported - _BEATS_OF_DOUBT <= note.start <= last
            and not music.is_silent(note.voice, note.start)
            and route is not None
            and route.port in music.wired.outputs
        )

    def silence(self) -> None:
        """The new one is wired."""
        self._music.order(protocol.Panic(tuple(dict.fromkeys(self._keys))))
        self._keys, self._is_down = [], False

    def silence_on_leaving(self, now: float) -> None:
        """If the one that has been closed did not release its notes, start another to do that."""
        music = self._music
        if not (self._is_down or music.port.has_failed):
            return
        if not self._is_down:
            self._count_losses(now)
        music.restart_port()
        try:
            while reports := music.port.receive(_WIRING_SECONDS):
                if any(isinstance(report, protocol.Wired) for report in reports):
                    self.silence()
                    break
        except PipeClosedError:
            self._around.warn("no port process could be started, so notes may still be sounding")
        music.port.close()
