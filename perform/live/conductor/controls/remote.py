"""Remote control by OSC: opens what the patch asks for and the user allows, and says so."""

from collections.abc import Callable
from functools import partial
from math import inf
from pathlib import Path
from typing import TYPE_CHECKING

from perform.live.conductor.clock import ConductorClock
from perform.live.conductor.playback import Playback
from perform.live.conductor.services import Services
from perform.live.messages import Command
from perform.live.network import allowed, refused
from perform.piece.outside_files import outside_files
from perform.piece.piece import Piece

if TYPE_CHECKING:  # the library is slow to import, so it waits until a patch asks for OSC
    from perform.live.conductor.controls.osc import OscIn, OscOut

_MOST_AT_A_TIME = 64  # a flood must not stop the music
_LATE_SECONDS = 0.05  # a note that is later than this is not sent


class Remote:
    """The OSC sockets of the open piece: commands come in, and notes go out as they sound."""

    def __init__(self, clock: ConductorClock, services: Services, playback: Playback) -> None:
        self._clock, self._services, self._playback = clock, services, playback
        self._announced: object = None
        self._osc_in: OscIn | None = None
        self._osc_out: OscOut | None = None

    def follow_piece(self) -> None:
        """Open and close sockets as the patch says, and tell the user what the piece reaches."""
        services, piece = self._services, self._playback.piece
        announce = partial(self._announce, piece)
        services.reading.run(partial(outside_files, piece), announce, services.warn)
        addresses = dict(allowed(self._playback.plan, piece.patch))
        self._connect_osc(addresses.get("listen"), addresses.get("send"))

    def _announce(self, piece: Piece, files: list[Path]) -> None:
        """Say what a piece reaches, when that is news. As a warning, a screen shows it whole."""
        plan, patch = self._playback.plan, piece.patch
        doing = [*map(str, allowed(plan, patch))]
        if files:
            doing.append(f"read from outside its folder: {', '.join(map(str, files))}")
        path, barred = patch.path or piece.path, refused(plan, patch)
        if (path, doing, barred) == self._announced:
            return
        self._announced = path, doing, barred
        name, warn = path.name if path else "Perform", self._services.warn
        if doing:
            warn(f"{name} will {', and '.join(doing)}")
        if barred:
            warn(
                f"{name} may not {', nor '.join(map(str, barred))}, so it plays without: "
                "--allow-network lets it"
            )

    def _connect_osc(self, listen: tuple[str, int] | None, send: tuple[str, int] | None) -> None:
        if self._osc_in and self._osc_in.address != listen:
            self._osc_in.close()
            self._osc_in = None
        if self._osc_out and self._osc_out.address != send:
            self._osc_out.close()
            self._osc_out = None
        if listen or send:
            from perform.live.conductor.controls import osc

            self._osc_in = self._osc_in or (listen and osc.OscIn(listen, self._services.wake))
            self._osc_out = self._osc_out or (send and osc.OscOut(send))
        self._playback.sender.set_followed(bool(send))

    @property
    def messages_due(self) -> int:
        """How many times to call `read_next` now."""
        return min(len(self._osc_in.waiting), _MOST_AT_A_TIME) if self._osc_in else 0

    def read_next(self, obey: Callable[[Command], object]) -> None:
        """Read the oldest message that is waiting, and give its command to `obey`."""
        from perform.live.conductor.controls.osc import read_message

        if self._osc_in and (command := read_message(*self._osc_in.waiting.popleft())):
            obey(command)

    def send_notes(self) -> None:
        """Send the notes that are starting now, unless they are muted."""
        playback, out = self._playback, self._osc_out
        if not (out and playback.is_running) or self._clock.now < playback.beats.time:
            return
        beat, seconds_a_beat = playback.beat, 60 / playback.tempo
        for _, start, end, voice, pitch, velocity in playback.sender.due(beat + 1e-9):
            if (
                not playback.is_silent(voice, start)
                and (beat - start) * seconds_a_beat < _LATE_SECONDS
            ):
                name = voice if voice in playback.version.voices else playback.wiring.answers_in
                out.note(name, pitch, velocity, (end - start) * seconds_a_beat, start)

    def deadline(self) -> float:
        """Return the time at which a message is next to be read or sent."""
        if self.messages_due:
            return self._clock.now
        time, beat, tempo, running = self._playback.beats
        beats_left = max(0, self._playback.sender.next_due() - beat)
        return time + beats_left * 60 / tempo if running and self._osc_out else inf

    def close(self) -> None:
        """Close both sockets."""
        self._connect_osc(None, None)
