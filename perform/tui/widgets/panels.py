"""The racks of the Perform screen."""

from collections.abc import Hashable, Iterator
from functools import partial
from typing import ClassVar, get_args

from textual.binding import Binding, BindingType

from perform.files.patch.schema import Mode
from perform.live.messages import Do
from perform.piece.actions import ACTIONS
from perform.tui.state import grammar_file
from perform.tui.widgets.canvas import Run
from perform.tui.widgets.rack import Rack
from perform.tui.widgets.rows import Button, Caption, Row, RuleHeading, Slider, Switch, VoiceRow

_NO_GRAMMAR = (
    "No grammar is playing.",
    "Play a phrase, and it is answered.",
    "ctrl+o opens a piece; ctrl+n starts one.",
)


class Rules(Rack):
    TITLE = "Rules"
    sought = ""

    def layout_key(self) -> Hashable:
        return self.gig.faders, self.sought, self.gig.text.path

    def build(self) -> Iterator[Row]:
        if grammar_file(self.gig.text) is None:
            yield from (Caption(self, partial(list, [(said, "muted")])) for said in _NO_GRAMMAR)
            return
        sought, is_empty = self.sought.casefold().strip(), True
        for bank in self.gig.faders.banks:
            found = [
                fader
                for fader in bank.faders
                if sought in f"{bank.heading} {fader.name} {fader.label}".casefold()
            ]
            if found:
                is_empty = False
                yield RuleHeading(self, bank)
                yield from (Slider(self, fader, bank.rule) for fader in found)
        if is_empty:
            yield Caption(self, lambda: [(f"nothing matches {self.sought}", "muted")])

    def seek(self, sought: str) -> None:
        """Show only what matches, with the cursor on the rule of that name if there is one."""
        self.sought = sought
        self.draw()
        if sought:
            names = (row.rule.casefold() for row in self.rows)
            wanted = sought.casefold().strip()
            self.put_cursor(next((y for y, name in enumerate(names) if name.startswith(wanted)), 0))
            self.draw()

    def begin_at(self, weight: str) -> None:
        self.put_cursor(next((y for y, row in enumerate(self.rows) if row.control == weight), 0))


class Knobs(Rack):
    TITLE = "Knobs"

    def build(self) -> Iterator[Row]:
        faders = self.gig.faders
        yield from (Slider(self, knob) for knob in faders.knobs)
        if "tempo" in faders.own:
            yield Slider(self, faders.own["tempo"])


class Voices(Rack):
    TITLE = "Voices"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("m", "mix('mute')", show=False),
        Binding("s", "mix('solo')", show=False),
    ]

    def layout_key(self) -> Hashable:
        return self.gig.snapshot.voices

    def build(self) -> Iterator[Row]:
        return (VoiceRow(self, *each) for each in enumerate(self.gig.snapshot.voices))

    def action_mix(self, action: str) -> None:
        if isinstance(self.row, VoiceRow):
            self.gig.send(Do(action, self.row.voice.name))


class Scenes(Rack):
    TITLE = "Scenes"

    def layout_key(self) -> Hashable:
        return self.gig.snapshot.scenes, self.gig.snapshot.scene

    def build(self) -> Iterator[Row]:
        snapshot = self.gig.snapshot
        self.set_class(not snapshot.scenes, "-empty")
        self.can_focus = bool(snapshot.scenes)
        for scene in snapshot.scenes:
            mark = "◉" if scene == snapshot.scene else "○"
            yield Button(self, scene, f"scene:{scene}", "go to this scene", mark)
        if not snapshot.scenes:
            yield Caption(self, lambda: [("none: a patch gives scenes", "muted")])


class Continuator(Rack):
    TITLE = "Continuator"

    def build(self) -> Iterator[Row]:
        gig = self.gig
        yield Caption(self, self._state)
        yield Switch(
            self,
            "mode",
            get_args(Mode),
            lambda: gig.snapshot.partner.mode,
            lambda to: Do("mode", to),
        )
        yield from (Slider(self, each) for name, each in gig.faders.own.items() if name != "tempo")
        yield Button(self, "answer now", "answer", ACTIONS["answer"].help)
        yield Button(self, "forget the last phrase", "forget", ACTIONS["forget"].help)

    def _state(self) -> list[Run]:
        doing, notes = self.gig.snapshot.partner.doing, self.gig.snapshot.partner.notes
        sign = {"listening": "◐", "answering": "●", "waiting": "○"}[doing]
        invites = doing == "waiting" and self.gig.snapshot.partner.mode != "off"
        known = f"knows {notes} note{'s' * (notes > 1)}" if notes else "p to play to it" * invites
        return [
            (f"{sign} {doing}", "plain" if doing == "waiting" else "lit"),
            (f"  {known}", "muted"),
        ]
