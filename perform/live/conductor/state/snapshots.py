"""Describes the performance for a screen."""

from dataclasses import dataclass

from perform.live.conductor.audition import Auditions
from perform.live.conductor.live_edits import LiveEdits
from perform.live.conductor.playback import Playback
from perform.live.conductor.player_input import PlayerInput
from perform.live.conductor.services import Services
from perform.live.conductor.set_list import SetList
from perform.live.conductor.settings import LiveSettings
from perform.live.conductor.transport import TransportControl
from perform.live.messages import Snapshot, VoiceState
from perform.music.beat import float_beats
from perform.piece.actions import OWN_SETTINGS


def _awaited(playback: Playback) -> str:
    if playback.latest_piece is not playback.version.written:
        return "text"
    return "seed" if playback.latest_key == playback.version.key else "key"


@dataclass
class Snapshots:
    """The reporter of all that a screen shows, apart from the notes and the text."""

    _services: Services
    _playback: Playback
    _player_input: PlayerInput
    _set_list: SetList
    _edits: LiveEdits
    _settings: LiveSettings
    _auditions: Auditions
    _transport: TransportControl
    _shown: Snapshot | None = None

    def report(self, learning: str | None) -> None:
        """Send a snapshot, if it differs from the last. `learning` is MIDI learn's target."""
        if (snapshot := self._snapshot(learning)) != self._shown:
            self._shown = snapshot
            self._services.report(snapshot)

    def _snapshot(self, learning: str | None) -> Snapshot:
        playback, set_list = self._playback, self._set_list
        piece, wiring, wired, mutes = (
            playback.piece,
            playback.wiring,
            playback.wired,
            playback.mutes,
        )
        named = {name: self._settings.value(name) for name in (*OWN_SETTINGS, *piece.grammar.knobs)}
        values = {name: value for name, value in named.items() if value is not None}
        pending = {
            _awaited(playback): playback.is_awaiting,
            "next piece": set_list.cued is not None,
            "end": self._transport.is_ending,
            "audition": self._auditions.until is not None,
        }
        voices = (
            VoiceState(name, port, channel, port in wired.outputs, name in mutes.muted, is_soloed)
            for name, channel, _ in wiring.heading.voices
            for port, is_soloed in [(playback.routes[name].port, name in mutes.soloed)]
        )
        return Snapshot(
            title=piece.heading.title,
            key=str(piece.heading.key),
            transposition=piece.grammar.transposition,
            chord=self._player_input.chord(),
            split=piece.patch.split,
            meter=(*piece.heading.meter,),
            first_barline=float_beats(playback.version.start),
            seed=playback.version.seed,
            beats=playback.beats,
            clock=wiring.order.clock_source,
            following=self._transport.following.state(),
            output=wired.outputs.get(wiring.output, wiring.output),
            inputs=tuple(wired.inputs.values()),
            voices=tuple(voices),
            values=values | playback.moved_values(),
            held=tuple(dict.fromkeys(target for target, _ in playback.knobs.holds)),
            scenes=tuple(piece.patch.scenes),
            scene=self._settings.scene,
            controls={str(trigger): each.target for trigger, each in playback.controls.items()},
            learning=learning,
            pending=tuple(name for name, is_pending in pending.items() if is_pending),
            broken_save=self._edits.broken_save,
            partner=self._player_input.state(),
            set_list=tuple(path.stem for path in set_list.paths),
            place_in_set=set_list.place,
        )
