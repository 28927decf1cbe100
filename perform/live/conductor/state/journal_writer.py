"""Writes the state of the performance to the journal, so that another can go on from it."""

from dataclasses import dataclass
from math import inf

from perform.files.take.state import PerformerState, state_row
from perform.live.conductor.clock import ConductorClock
from perform.live.conductor.playback import Playback
from perform.live.conductor.player_input import PlayerInput
from perform.live.conductor.services import ErrorGuard, Services
from perform.live.conductor.set_list import SetList
from perform.live.conductor.settings import LiveSettings
from perform.live.conductor.take_log import TakeLog
from perform.live.conductor.transport import TransportControl
from perform.live.recording.journal import Checkpoint
from perform.music.beat import float_beats

_WRITE_SECONDS = 0.25
_STATE_SECONDS = 2.0  # for what changes with no command, as in a glide


@dataclass
class JournalWriter:
    """The writer of the performance's state to the journal: often, and at once after a command."""

    _clock: ConductorClock
    _services: Services
    _guard: ErrorGuard
    _log: TakeLog
    _playback: Playback
    _player_input: PlayerInput
    _set_list: SetList
    _settings: LiveSettings
    _transport: TransportControl
    _next_write: float = -inf
    _next_state: float = -inf
    _changed_at: float = -inf
    _logged_state: PerformerState | None = None
    _commands: int = 0
    _port_reports: int = 0

    def count_command(self) -> None:
        """Count a command from the client, which after a crash sends the uncounted ones again."""
        self._commands += 1

    def count_port_report(self) -> None:
        """Count a report from the port, so that after a crash the later ones can be made good."""
        self._port_reports += 1

    def note_new_port(self) -> None:
        """Count the reports of another port process from 0, and have that written at once."""
        self._port_reports = 0
        self._log.mark_urgent()

    def note_change(self) -> None:
        """Have the state looked at soon, since a command or the beat may have changed it."""
        self._next_write = min(self._next_write, self._changed_at + _WRITE_SECONDS)
        self._next_state = -inf

    @property
    def is_due(self) -> bool:
        """Whether it is time to `write`."""
        return self._clock.now >= self._next_write or self._log.is_urgent

    def write(self) -> None:
        """Make an entry: the new rows, the performer's state if it is new, and a checkpoint."""
        now = self._clock.now
        self._next_write = now + _WRITE_SECONDS
        self._changed_at = now if self._next_state == -inf else self._changed_at
        self._log.add_timeline(self._playback.version)
        if self._log.is_urgent or now >= self._next_state:
            self._next_state = now + _STATE_SECONDS
            self._guard(self._log_state)
        self._log.write(self._checkpoint())

    def keep(self, bars: int) -> None:
        """Bring the journal up to date, and write its last bars to a MIDI file."""
        self.write()
        self._log.keep(bars, self._playback.reached)

    def _log_state(self) -> None:
        playback, set_list, folder = self._playback, self._set_list, self._services.folder
        state = PerformerState(
            set_list=[str(folder / path) for path in set_list.paths],
            place=set_list.place,
            current=set_list.current,
            pieces=set_list.piece_states(playback.piece_state()),
            settings=self._settings.changed(),
            mode=self._player_input.changed_mode(),
            muted=sorted(playback.mutes.muted),
            soloed=sorted(playback.mutes.soloed),
            scene=self._settings.scene,
            holds=list(playback.knobs.holds.values()),
            copy=str(folder / set_list.copy) if set_list.copy else None,
            role=self._player_input.partner.settings.role,
        )
        if state != self._logged_state:
            self._logged_state = state
            self._log.add(state_row(state))

    def _checkpoint(self) -> Checkpoint:
        playback, beats, now = self._playback, self._playback.beats, self._clock.now
        if beats.running and now > beats.time:
            beats = beats._replace(time=now, beat=playback.beat)
        return Checkpoint(
            beats=beats,
            first_barline=float_beats(playback.version.start),
            bar=float_beats(playback.bars.bar_at_beat(beats.beat).length),
            plays=self._transport.plays,
            is_playback=playback.piece.take is not None,
            output=playback.plan.output,
            input=playback.plan.input,
            styles=tuple(self._player_input.styles),
            commands=self._commands,
            port_reports=self._port_reports,
            phrased_until=self._player_input.phrased_until,
        )
