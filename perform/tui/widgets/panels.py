"""The panels of controls on the Perform screen."""

from collections.abc import Hashable, Iterator
from functools import partial
from typing import ClassVar, get_args

from textual.binding import Binding, BindingType

from perform.files.patch.schema import Mode
from perform.live.messages import Do
from perform.music.notes import Role
from perform.piece.actions import ACTIONS
from perform.tui.state.performance import grammar_file
from perform.tui.widgets.canvas import Run
from perform.tui.widgets.row_panel import Row, RowPanel
from perform.tui.widgets.rows import Button, Caption, RuleHeading, Slider, Switch, VoiceRow

_NO_GRAMMAR = (
    "No grammar is playing.",
    "Play a phrase, and it is answered.",
    "ctrl+o opens a piece; ctrl+n starts one.",
)

_ANY_ROLE = "auto"


class RulesPanel(RowPanel):
    """The panel with a slider for the weight of each alternative, rule by rule."""

    TITLE = "Rules"
    search_text = ""

    def layout_key(self) -> Hashable:
        return self.state.faders, self.search_text, self.state.text.path

    def build(self) -> Iterator[Row]:
        if grammar_file(self.state.text) is None:
            yield from (Caption(self, partial(list, [(said, "muted")])) for said in _NO_GRAMMAR)
            return
        search_text, is_empty = self.search_text.casefold().strip(), True
        for bank in self.state.faders.banks:
            found = [
                fader
                for fader in bank.faders
                if search_text in f"{bank.heading} {fader.name} {fader.label}".casefold()
            ]
            if found:
                is_empty = False
                yield RuleHeading(self, bank)
                yield from (Slider(self, fader, bank.rule) for fader in found)
        if is_empty:
            yield Caption(self, lambda: [(f"nothing matches {self.search_text}", "muted")])

    def search(self, search_text: str) -> None:
        """Show only what matches, with the cursor on the rule of that name if there is one."""
        self.search_text = search_text
        self.draw()
        if search_text:
            names = (row.rule.casefold() for row in self.rows)
            wanted = search_text.casefold().strip()
            self.put_cursor(next((y for y, name in enumerate(names) if name.startswith(wanted)), 0))
            self.draw()

    def begin_at(self, weight: str) -> None:
        """Put the cursor on a weight's slider."""
        self.put_cursor(next((y for y, row in enumerate(self.rows) if row.control == weight), 0))


class KnobsPanel(RowPanel):
    """The panel with a slider for each of the grammar's knobs, and for the tempo."""

    TITLE = "Knobs"

    def layout_key(self) -> Hashable:
        return self.state.faders, self.state.snapshot.clock

    def build(self) -> Iterator[Row]:
        faders = self.state.faders
        yield from (Slider(self, knob) for knob in faders.knobs)
        if "tempo" in faders.own:
            yield Slider(self, faders.own["tempo"])
        if self.state.snapshot.clock == "player":
            yield Slider(self, faders.own["clock.inertia"])


class VoicesPanel(RowPanel):
    """The panel that mutes and solos voices."""

    TITLE = "Voices"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("m", "mix('mute')", show=False),
        Binding("s", "mix('solo')", show=False),
    ]

    def layout_key(self) -> Hashable:
        return self.state.snapshot.voices

    def build(self) -> Iterator[Row]:
        return (VoiceRow(self, *each) for each in enumerate(self.state.snapshot.voices))

    def action_mix(self, action: str) -> None:
        if isinstance(self.row, VoiceRow):
            self.state.send(Do(action, self.row.voice.name))


class ScenesPanel(RowPanel):
    """The panel with a button for each scene of the patch."""

    TITLE = "Scenes"

    def layout_key(self) -> Hashable:
        return self.state.snapshot.scenes, self.state.snapshot.scene

    def build(self) -> Iterator[Row]:
        snapshot = self.state.snapshot
        self.set_class(not snapshot.scenes, "-empty")
        self.can_focus = bool(snapshot.scenes)
        for scene in snapshot.scenes:
            mark = "◉" if scene == snapshot.scene else "○"
            yield Button(self, scene, f"scene:{scene}", "go to this scene", mark)
        if not snapshot.scenes:
            yield Caption(self, lambda: [("none: a patch gives scenes", "muted")])


class ContinuatorPanel(RowPanel):
    """The panel with the continuator's status, mode and settings."""

    TITLE = "Continuator"

    def layout_key(self) -> Hashable:
        return self.state.faders, self.state.snapshot.partner.mode == "accompany"

    def build(self) -> Iterator[Row]:
        state = self.state
        yield Caption(self, self._status)
        yield Switch(
            self,
            "mode",
            get_args(Mode),
            lambda: state.snapshot.partner.mode,
            lambda to: Do("mode", to),
        )
        if state.snapshot.partner.mode == "accompany":
            yield Switch(
                self,
                "role",
                (_ANY_ROLE, *get_args(Role)),
                lambda: (
                    _ANY_ROLE
                    if state.snapshot.partner.chooses_role
                    else state.snapshot.partner.role
                ),
                lambda to: Do("role", "" if to == _ANY_ROLE else to),
            )
        yield from (
            Slider(self, each)
            for name, each in state.faders.own.items()
            if name.startswith("answer.")
        )
        yield Button(self, "answer now", "answer", ACTIONS["answer"].help)
        yield Button(self, "forget the last phrase", "forget", ACTIONS["forget"].help)

    def _status(self) -> list[Run]:
        doing, notes = self.state.snapshot.partner.doing, self.state.snapshot.partner.notes
        sign = {"listening": "◐", "answering": "●", "waiting": "○"}[doing]
        invites = doing == "waiting" and self.state.snapshot.partner.mode != "off"
        hint = "for your phrase" if self.screen.has_class("-piano") else "p to play to it"
        invitation = hint if invites else ""
        known = f"knows {notes} note{'s' if notes > 1 else ''}" if notes else invitation
        if doing == "answering" and (role := self.state.snapshot.partner.role):
            return [(f"{sign} playing {role}", "lit")]
        return [
            (f"{sign} {doing}", "plain" if doing == "waiting" else "lit"),
            (f"  {known}", "muted"),
        ]
