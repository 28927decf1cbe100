"""Carries out the performer's commands, wherever they come from: a handler for each action."""

from collections import deque
from collections.abc import Callable
from fractions import Fraction
from pathlib import Path
from typing import cast

from perform.errors import PerformError
from perform.files.atomic import free_names, write_keeping_old
from perform.files.patch.schema import Mode
from perform.files.paths import find_piece
from perform.language.items import parse_key
from perform.live.conductor.clock import ConductorClock
from perform.live.conductor.controls.midi_learn import MidiLearn
from perform.live.conductor.controls.port_trial import PortTrial
from perform.live.conductor.live_edits import LiveEdits
from perform.live.conductor.playback import Playback
from perform.live.conductor.player_input import PlayerInput
from perform.live.conductor.services import Services
from perform.live.conductor.set_list import SetList
from perform.live.conductor.settings import LiveSettings
from perform.live.conductor.state.journal_writer import JournalWriter
from perform.live.conductor.taste_marks import TasteMarks
from perform.live.conductor.transport import TransportControl
from perform.live.messages import Adopt, Audition, Command, Do, Key, Set, Sweep
from perform.live.port import protocol
from perform.live.workers import model_jobs
from perform.music.notes import Role
from perform.piece.actions import ACTIONS, swept
from perform.piece.patch_check import check_action

_BARS_KEPT = 8
_TAPS_COUNTED = 5
_SLOWEST_TAP, _FASTEST_TAP = 2.5, 0.12  # seconds between taps


class Commands:
    """The dispatcher of commands from the keyboard, the screens, controllers and OSC alike."""

    def __init__(
        self,
        clock: ConductorClock,
        services: Services,
        playback: Playback,
        player_input: PlayerInput,
        set_list: SetList,
        edits: LiveEdits,
        settings: LiveSettings,
        taste_marks: TasteMarks,
        midi_learn: MidiLearn,
        trial: PortTrial,
        transport: TransportControl,
        journal_writer: JournalWriter,
    ) -> None:
        self._services, self._playback, self._set_list = services, playback, set_list
        self._edits, self._settings, self._transport = edits, settings, transport
        self._partner = partner = player_input.partner
        self._journal_writer = journal_writer
        self._taps: deque[float] = deque(maxlen=_TAPS_COUNTED)
        self.handlers: dict[str, Callable[[Do], object]] = {
            "play": lambda _: transport.play(),
            "pause": lambda _: transport.pause(),
            "play-pause": lambda _: transport.pause() if transport.is_running else transport.play(),
            "stop": lambda _: transport.stop(),
            "rewind": lambda _: transport.rewind(),
            "end": lambda _: transport.end(),
            "panic": lambda _: self._panic(),
            "tap": lambda _: self._tap(clock.now),
            "nudge": lambda do: playback.nudge(int(do.target)),
            "mute": lambda do: self._mix(playback.mutes.mute, do),
            "solo": lambda do: self._mix(playback.mutes.solo, do),
            "scene": lambda do: settings.go_to_scene(do.target),
            "hold": self._hold,
            "redraw": lambda do: playback.knobs.redraw(do.target),
            "seed": lambda do: edits.reseed(int(do.target) if do.target else None),
            "key": lambda do: edits.change_key(parse_key(do.target) if do.target else None),
            "transpose": lambda do: edits.transpose(int(do.target)),
            "undo": lambda _: edits.undo(),
            "redo": lambda _: edits.undo(redo=True),
            "save": lambda _: edits.save_values(),
            "keep": lambda do: journal_writer.keep(int(do.target or _BARS_KEPT)),
            "next": lambda _: transport.go_to(set_list.bound_for + 1),
            "previous": lambda _: transport.go_to(set_list.bound_for - 1),
            "learn": lambda do: midi_learn.begin(do.target),
            "answer": lambda _: partner.end_phrase(clock.now),
            "forget": lambda do: partner.forget_all() if do.target else partner.forget(),
            "mode": lambda do: partner.set_mode(cast(Mode, do.target)),
            "role": lambda do: partner.set_role(cast(Role, do.target) or None),
            "save-style": lambda do: player_input.save_style(do.target),
            "make-grammar": lambda _: self._make_grammar(clock.now),
            "good": lambda _: taste_marks.mark(good=True),
            "bad": lambda _: taste_marks.mark(good=False),
            "save-taste": lambda do: taste_marks.save(do.target),
            "open": self._open,
            "out": lambda do: trial.begin(playback.plan._replace(output=do.target), do.target),
            "in": lambda do: trial.begin(playback.plan._replace(input=do.target), do.target),
            "quit": lambda _: clock.quit(),
        }
        """A function for each row of `perform.piece.actions.ACTIONS`. Its target is checked."""

    def obey(self, command: Command) -> None:
        """Carry out a command, or raise a `PerformError` if it cannot be."""
        piece = self._playback.piece
        self._journal_writer.note_change()
        match command:
            case Set(name, value):
                self._settings.set(name, value)
            case Sweep(name, position):
                fraction = Fraction(position).limit_denominator(1000)
                self._settings.set(name, swept(piece.grammar, name, fraction))
            case Key(message):
                self._playback.order(protocol.Typed(message))
            case Audition(notes):
                self._transport.audition(notes)
            case Adopt(path):
                self._edits.adopt_grammar(Path(path))
            case Do(name, value) if name in piece.grammar.knobs and ACTIONS[name].yields_to_knob:
                self._settings.set(name, value)
            case Do(action, target):
                check_action(piece.grammar, piece.patch, action, target)
                self.handlers[action](command)

    def _panic(self) -> None:
        self._partner.give_way()
        self._playback.panic()
        if self._transport.following.is_waiting:
            self._transport.stop()  # to queue the downbeat again

    def _tap(self, now: float) -> None:
        taps = self._taps
        if taps and now - taps[-1] < _FASTEST_TAP:
            return  # a switch that bounces
        if taps and now - taps[-1] > _SLOWEST_TAP:
            taps.clear()
        taps.append(now)
        if len(taps) > 1:
            self._playback.set_tempo(60 * (len(taps) - 1) / (now - taps[0]))

    def _mix(self, change: Callable[[str, bool | None], None], do: Do) -> None:
        change(do.target, do.on)
        self._playback.send_mutes(self._playback.beat)

    def _hold(self, do: Do) -> None:
        self._services.tell("held" if self._playback.knobs.hold(do.target, do.on) else "let go")

    def _open(self, do: Do) -> None:
        self._services.reading.run(lambda: find_piece(do.target), self._go_to, self._services.warn)

    def _go_to(self, path: Path) -> None:
        self._transport.go_to(self._set_list.insert(path))

    def _make_grammar(self, now: float) -> None:
        playback, services = self._playback, self._services
        if not (phrases := self._partner.just_played(now)):
            raise PerformError("nothing has been played yet, so there is no grammar to make")

        def write(done: model_jobs.Done) -> Path:
            if done.problem:
                raise PerformError(done.problem)
            path = next(free_names(Path(), "played", ".grammar"))
            write_keeping_old(path, done.text.encode())
            return path

        def play(path: Path) -> None:
            services.tell(f"made {path} of what you played")
            self._go_to(path)

        playback.model_client.order(
            model_jobs.WriteGrammar(phrases, playback.heading.meter, playback.tempo),
            lambda done: services.writing.run(lambda: write(done), play, services.warn),
        )
