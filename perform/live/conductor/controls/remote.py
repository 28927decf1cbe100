"""All that works the performance from outside: MIDI controllers and OSC."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from perform.files.patch.schema import Assignment, Trigger
from perform.live.conductor.controls.controllers import Controllers, trigger_of
from perform.live.conductor.controls.midi_learn import write_learned
from perform.live.network import allowed, refused
from perform.live.port import protocol
from perform.piece.actions import driven, read_control
from perform.piece.outside_files import outside_files
from perform.piece.piece import Piece

if TYPE_CHECKING:
    from perform.live.conductor.conductor import Conductor
    from perform.live.conductor.controls.osc import OscIn, OscOut

_MODE_MESSAGES = 120


class Remote:
    def __init__(self, conductor: "Conductor") -> None:
        self._conductor, self._music = conductor, conductor.music
        self._controllers = Controllers(self._music.controls, conductor.commands.value)
        self._from_patch: dict[Trigger, Assignment] = {}
        self._measured: dict[str, int] = {}
        self._announced: object = None
        self._osc_in: OscIn | None = None
        self._osc_out: OscOut | None = None

    def follow_piece(self) -> None:
        music = self._music
        patch, plan = music.piece.patch, music.plan
        if patch.controls != self._from_patch:
            self._from_patch, self._measured = patch.controls, {}
            music.controls.clear()
            music.controls.update(patch.controls)
            music.rewire(music.rig.wiring)
        around, piece = self._conductor.around, music.piece
        around.reading.run(
            partial(outside_files, piece), partial(self._announce, piece), around.warn
        )
        addresses = dict(allowed(plan, patch))
        self._connect_osc(addresses.get("listen"), addresses.get("send"))

    def _announce(self, piece: Piece, files: list[Path]) -> None:
        """Say what a piece reaches, when that is news. As a warning, a screen shows it whole."""
        plan, patch = self._conductor.music.plan, piece.patch
        doing = [*map(str, allowed(plan, patch))]
        if files:
            doing.append(f"read from outside its folder: {', '.join(map(str, files))}")
        path, barred = patch.path or piece.path, refused(plan, patch)
        if (path, doing, barred) == self._announced:
            return
        self._announced = path, doing, barred
        name, warn = path.name if path else "Perform", self._conductor.around.warn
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

            self._osc_in = self._osc_in or (
                listen and osc.OscIn(listen, self._conductor.around.wake)
            )
            self._osc_out = self._osc_out or (send and osc.OscOut(send))
        self._music.sender.is_followed = bool(send)

    def takes(self, heard: protocol.InputMessage, now: float) -> bool:
        """Act on a message if it is a control's, and say whether it was."""
        if (moved := trigger_of(heard.message)) is None:
            return False
        source, value = moved
        if self._conductor.commands.learning and self._learn(source, value):
            return True
        trigger = self._controllers.find(source)
        if trigger is None:
            return False
        if command := self._controllers.command(self._music.piece.grammar, trigger, value):
            self._conductor.commands.obey(command, now)
            self._controllers.obeyed(trigger, command)
        return True

    def _learn(self, source: Trigger, value: int) -> bool:
        conductor, target = self._conductor, self._conductor.commands.learning or ""
        action, _ = read_control(self._music.piece.grammar, target)
        if source.kind != "cc" and (not value or action in ("set", "pass")):
            return False  # the player may go on playing while they reach for a knob
        if source.kind == "cc" and source.number >= _MODE_MESSAGES:
            return False
        # A pad is known by its channel, so that the key of the same number stays a key.
        trigger = (
            source
            if source.kind == "note"
            else self._controllers.find(source) or source._replace(channel=None)
        )
        conductor.commands.learning = None
        if (old := self._music.controls.get(trigger)) and old.target != target:
            conductor.around.tell(f"{trigger} is no longer {old.target}")
        self._controllers.assign(trigger, Assignment(target), value)
        self._music.rewire()
        write_learned(self._music, conductor.programme, conductor.around, trigger, target)
        return True

    def measure(self, now: float) -> None:
        measures = self._conductor.duet.partner.listener.measures(now)
        for target, value in driven(
            self._music.piece.grammar, self._music.controls, measures, self._measured
        ):
            self._conductor.commands.set(target, value)

    def run(self, now: float, guarded: Callable[[Callable[[], object]], None]) -> None:
        if self._osc_in:
            for _ in range(min(len(self._osc_in.waiting), 64)):  # a flood must not stop the music
                guarded(lambda: self._obey_osc(now))
        if out := self._osc_out:
            guarded(lambda: self._send_notes(out, now))

    def _obey_osc(self, now: float) -> None:
        from perform.live.conductor.controls.osc import read_message

        assert self._osc_in
        if command := read_message(*self._osc_in.waiting.popleft()):
            self._conductor.commands.obey(command, now)

    def _send_notes(self, out: "OscOut", now: float) -> None:
        music = self._music
        if not music.beats.running or now < music.beats.time:
            return
        beat, seconds_a_beat = music.beats.beat_at(now), 60 / music.beats.tempo
        for _, start, end, voice, pitch, velocity in music.sender.due(beat + 1e-9):
            if not music.is_silent(voice, start) and (beat - start) * seconds_a_beat < 0.05:
                name = voice if voice in music.stand.current.voices else music.rig.answers_in
                out.note(name, pitch, velocity, (end - start) * seconds_a_beat, start)

    def deadline(self, now: float) -> float:
        time, beat, tempo, running = self._music.beats
        if self._osc_in and self._osc_in.waiting:
            return now
        return (
            time + max(0, self._music.sender.next_due() - beat) * 60 / tempo
            if running
            else float("inf")
        )

    def close(self) -> None:
        self._connect_osc(None, None)
