"""Carries out the performer's commands, wherever they come from."""

from collections import deque
from collections.abc import Callable
from fractions import Fraction
from math import inf
from pathlib import Path
from typing import TYPE_CHECKING, cast

from perform.errors import PerformError
from perform.files.atomic import free_names, write_keeping_old
from perform.files.patch.schema import Mode
from perform.files.paths import find_piece
from perform.files.take.folder import dated
from perform.live.messages import Adopt, Audition, Command, Do, Key, Set, Sweep
from perform.live.port import protocol
from perform.live.workers import model_jobs
from perform.music.beat import Exact, Ticks
from perform.piece.actions import is_own_setting, swept
from perform.piece.patch_check import check_action, check_value
from perform.runners import continuator_jobs as jobs

if TYPE_CHECKING:
    from perform.live.conductor.conductor import Conductor

BARS_KEPT = 8
_TAPS_COUNTED = 5
_SLOWEST_TAP, _FASTEST_TAP = 2.5, 0.12
_LONGEST_NUDGE_MS = 500


class Commands:
    def __init__(self, conductor: "Conductor") -> None:
        self._conductor = conductor
        self._music, self._programme = conductor.music, conductor.programme
        self._around, self._duet = conductor.around, conductor.duet
        self._taps: deque[float] = deque(maxlen=_TAPS_COUNTED)
        self.scene: str | None = None
        self.learning: str | None = None

    def obey(self, command: Command, now: float) -> None:
        """Raises a `PerformError` for a command that cannot be carried out."""
        piece = self._music.piece
        self._conductor.journal_writer.note_change()
        match command:
            case Set(name, value):
                self.set(name, value)
            case Sweep(name, position):
                self.set(
                    name, swept(piece.grammar, name, Fraction(position).limit_denominator(1000))
                )
            case Key(message):
                self._music.order(protocol.Typed(message))
            case Audition(notes):
                self._conductor.auditions.play(notes, now)
            case Adopt(path):
                self._programme.adopt_grammar(self._music, Path(path))
            case Do(action, target, on):
                check_action(piece.grammar, piece.patch, action, target)
                self._actions(target, on, now)[action]()

    def value(self, name: str) -> Exact | float | None:
        music, partner = self._music, self._duet.partner
        if not is_own_setting(music.piece.grammar, name):
            return music.desk.value(name, music.stand.frontier)
        return {"tempo": music.beats.tempo, "answer.daring": partner.daring}.get(
            name, partner.length
        )

    def set(self, name: str, value: Exact | float | str, glide: Ticks = 0) -> None:
        music = self._music
        if not is_own_setting(music.piece.grammar, name):
            music.desk.move(name, value, glide)
            return
        number = float(check_value(music.piece.grammar, name, value))
        if name == "tempo":
            music.set_tempo(number)
        else:
            setattr(self._duet.partner, name.removeprefix("answer."), number)

    def _actions(self, target: str, on: bool | None, now: float) -> dict[str, Callable[[], object]]:
        conductor, music, programme = self._conductor, self._music, self._programme
        partner, running = self._duet.partner, conductor.running
        is_running = music.beats.running or running.play_at < inf
        return {
            "play": running.play,
            "pause": running.pause,
            "play-pause": running.pause if is_running else running.play,
            "stop": running.stop,
            "rewind": lambda: running.stop(then_play=is_running),
            "end": running.end,
            "panic": self._panic,
            "tap": lambda: self._tap(now),
            "nudge": lambda: self._nudge(int(target)),
            "mute": lambda: self._mix(music.mixer.mute, target, on, now),
            "solo": lambda: self._mix(music.mixer.solo, target, on, now),
            "scene": lambda: self._go_to_scene(target, now),
            "hold": lambda: self._around.tell("held" if music.desk.hold(target, on) else "let go"),
            "redraw": lambda: music.desk.redraw(target),
            "seed": lambda: self._reseed(int(target) if target else music.latest[1] + 1),
            "undo": lambda: programme.undo(music),
            "redo": lambda: programme.undo(music, redo=True),
            "save": lambda: programme.save_values(music),
            "keep": lambda: conductor.keep(int(target or BARS_KEPT)),
            "next": lambda: running.go_to(programme.bound_for + 1),
            "previous": lambda: running.go_to(programme.bound_for - 1),
            "open": lambda: self._open(target),
            "learn": lambda: self._learn(target),
            "answer": lambda: partner.end_phrase(now),
            "forget": partner.forget,
            "mode": lambda: partner.set_mode(cast(Mode, target)),
            "save-style": lambda: self._save_style(target),
            "make-grammar": lambda: self._make_grammar(now),
            "good": lambda: conductor.palate.mark(True, now),
            "bad": lambda: conductor.palate.mark(False, now),
            "save-taste": lambda: conductor.palate.save(target),
            "out": lambda: conductor.change_port(music.plan._replace(output=target), target),
            "in": lambda: conductor.change_port(music.plan._replace(input=target), target),
            "quit": conductor.quit,
        }

    def _open(self, name: str) -> None:
        self._around.reading.run(
            lambda: find_piece(name),
            lambda path: self._conductor.running.go_to(self._programme.insert(path)),
            self._around.warn,
        )

    def _panic(self) -> None:
        self._duet.partner.give_way()
        self._music.order(protocol.Panic())
        self._music.sender.drop_coming()

    def _tap(self, now: float) -> None:
        taps = self._taps
        if taps and now - taps[-1] < _FASTEST_TAP:
            return  # a switch that bounces
        if taps and now - taps[-1] > _SLOWEST_TAP:
            taps.clear()
        taps.append(now)
        if len(taps) > 1:
            self._music.set_tempo(60 * (len(taps) - 1) / (now - taps[0]))

    def _nudge(self, milliseconds: int) -> None:
        if abs(milliseconds) > _LONGEST_NUDGE_MS:
            raise PerformError(f"a nudge is at most {_LONGEST_NUDGE_MS} ms")
        self._music.nudge(milliseconds / 1000)

    def _mix(
        self, change: Callable[[str, bool | None], None], voice: str, on: bool | None, now: float
    ) -> None:
        change(voice, on)
        self._music.remix(self._music.beats.beat_at(now))

    def _go_to_scene(self, name: str, now: float) -> None:
        music = self._music
        scene, self.scene = music.piece.patch.scenes[name], name
        music.mixer.scene(scene.mute)
        music.remix(music.beats.beat_at(now))
        bars = music.stand.current.bars
        glide = round(bars.span(music.stand.frontier, Fraction(str(scene.glide_bars))))
        for setting, value in scene.values.items():
            try:
                self.set(setting, value, glide)
            except PerformError as error:  # a save has removed it, but the rest still hold
                self._around.warn(error)

    def _reseed(self, seed: int) -> None:
        self._programme.propose(self._music, self._music.latest[0], seed)
        self._around.tell(f"seed {seed}")

    def _learn(self, control: str) -> None:
        self.learning = control or None
        if control and not self._music.rig.wiring.inputs:
            self.learning = None
            raise PerformError("MIDI learn needs an input port")
        self._around.tell(
            f"move or press what is to be {control}" if control else "learn cancelled"
        )

    def _make_grammar(self, now: float) -> None:
        music, around = self._music, self._around
        if not (phrases := self._duet.partner.just_played(now)):
            raise PerformError("nothing has been played yet, so there is no grammar to make")

        def write(done: model_jobs.Done) -> Path:
            if done.problem:
                raise PerformError(done.problem)
            path = next(free_names(Path(), "played", ".grammar"))
            write_keeping_old(path, done.text.encode())
            return path

        def play(path: Path) -> None:
            around.tell(f"made {path} of what you played")
            self._conductor.running.go_to(self._programme.insert(path))

        music.model_client.order(
            model_jobs.WriteGrammar(phrases, music.piece.heading.meter, music.beats.tempo),
            lambda done: around.writing.run(lambda: write(done), play, around.warn),
        )

    def _save_style(self, name: str) -> None:
        self._duet.ask(
            jobs.SaveStyle(name or self._music.plan.save_style or f"{dated('style')}.style")
        )
