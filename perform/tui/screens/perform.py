"""The Perform screen, where a piece is played and steered."""

import asyncio
from typing import ClassVar

from textual import events, work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container, Vertical, VerticalScroll
from textual.widgets import Footer, Input

from perform.live.messages import Do
from perform.tui.screens.base import MainScreen, key
from perform.tui.state.performance import PerformanceState
from perform.tui.widgets.canvas import Canvas
from perform.tui.widgets.live_roll import ChainPanel, LiveRoll, ShowSource
from perform.tui.widgets.panels import (
    ContinuatorPanel,
    KnobsPanel,
    RulesPanel,
    ScenesPanel,
    VoicesPanel,
)
from perform.tui.widgets.piano import KEYS, Piano
from perform.tui.widgets.row_panel import Row, RowPanel
from perform.tui.widgets.rows import Slider
from perform.tui.widgets.transport import MessagesPanel, StatusLine, TransportBar


class PerformScreen(MainScreen):
    """The screen with the transport, the panels of controls and the piano roll."""

    AUTO_FOCUS = "RulesPanel"
    ALLOW_IN_MAXIMIZED_VIEW = "TransportBar, Footer"
    BINDINGS: ClassVar[list[BindingType]] = [
        key("space", "app.do('play-pause')", "Play/pause", "play or pause"),
        key("full_stop", "app.do('stop')", "Stop", "stop, and go back to the start"),
        key("exclamation_mark", "app.do('panic')", "Panic", "silence everything now"),
        key("e", "app.edit", "Edit", "open the editor"),
        key("g", "source", "Source", "go to the source of this alternative"),
        key("slash", "find", "Find", "search the rules"),
        key("p", "piano", "Piano", "play the computer's keyboard as a piano"),
        key("h", "app.do('hold')", "Hold", "repeat this draw, or let it go"),
        key("r", "app.do('redraw')", "Redraw", "draw anew, even what is held"),
        key("H", "on_rule('hold')", "Hold rule", "hold the rule under the cursor"),
        key("R", "on_rule('redraw')", "Redraw rule", "redraw the rule under the cursor"),
        key("n", "app.do('seed')", "Seed", "go to the next seed"),
        key("k", "app.do('keep')", "Keep", "write the last eight bars to a MIDI file"),
        key("ctrl+s", "app.save_values", "Save", "write the weights and knobs into the file"),
        key("o", "app.choose('out')", "Out", "choose the output port"),
        key("i", "app.choose('in')", "In", "choose the input port"),
        key("l", "learn", "Learn", "give this row to the next MIDI controller moved"),
        key("t", "app.do('tap')", "Tap", "tap the tempo"),
        key("minus,subtract", "tempo(-1)", "Slower", "lower the tempo"),
        key("plus,equals_sign,add", "tempo(1)", "Faster", "raise the tempo"),
        key("a", "app.do('answer')", "Answer", "end your phrase, and have it answered now"),
        key("M", "app.do('make-grammar')", "Make grammar", "turn your phrases into a grammar"),
        key("G", "app.do('good')", "Good", "mark the phrase just heard as good"),
        key("B", "app.do('bad')", "Bad", "mark the phrase just heard as bad"),
        key("left_square_bracket", "app.do('previous')", "Previous", "the piece before"),
        key("right_square_bracket", "app.do('next')", "Next", "the next piece of the set"),
        key("z", "zoom", "Zoom", "give this panel the whole screen, or take it back"),
        key("colon", "app.type_command", "Command", "type any command of headless play"),
        key("question_mark", "app.help", "Help", "show the help"),
        Binding("escape", "back", "Back"),
        key("q", "app.quit_if_silent", "Quit", "quit; while music plays, it asks first"),
        Binding("ctrl+c", "app.quit", "Quit"),
        *(Binding(str(n), f"mute({n - 1})", "Mute") for n in range(1, 10)),
    ]
    FOOTER = (
        *("space", "e", "p", "exclamation_mark", "question_mark", "ctrl+q", "slash", "h", "r"),
        *("k", "ctrl+s", "o", "i", "l", "n", "z"),
    )

    def __init__(self, state: PerformanceState, has_piano: bool) -> None:
        super().__init__(state)
        self.rules, self.roll, self.piano = RulesPanel(state), LiveRoll(state), Piano(state)
        self._transport, self._status = TransportBar(state), StatusLine(state)
        self._search = Input(placeholder="find a rule or an alternative", compact=True)
        self._canvases: list[Canvas] = []
        self.set_class(has_piano, "-piano")

    def compose(self) -> ComposeResult:
        state = self.state
        yield self._transport
        with Container(id="panels"):
            with Vertical(id="grammar"):
                yield self._search
                yield self.rules
            with VerticalScroll(id="side", can_focus=False):
                with Vertical():
                    yield KnobsPanel(state)
                    yield VoicesPanel(state)
                with Vertical():
                    yield ScenesPanel(state)
                    yield ContinuatorPanel(state)
                    yield MessagesPanel(state)
            yield self.roll
            yield ChainPanel(state, self.roll)
        yield self.piano
        yield self._status
        yield Footer()

    def on_mount(self) -> None:
        self._canvases = list(self.query(Canvas))
        self.draw()
        if not self.rules.row:
            self.query_one(ContinuatorPanel).focus()
        self._show_continuator()
        self._select_most_drawn_weight()

    def _show_continuator(self) -> None:
        """Scroll to the continuator if the piano, which plays to it, is open; else to the knobs."""
        shown = self.query_one(ContinuatorPanel if self.has_class("-piano") else KnobsPanel)
        self.call_after_refresh(shown.scroll_visible, animate=False)

    @work
    async def _select_most_drawn_weight(self) -> None:
        """Put the cursor on a weight that is soon heard, unless the user has acted meanwhile."""
        faders, cursor = self.state.faders, self.rules.cursor
        weight = await asyncio.to_thread(faders.most_drawn_weight)
        is_untouched = self.rules.cursor == cursor and not (
            self.rules.search_text or self.state.has_moved
        )
        if weight and is_untouched and faders is self.state.faders:
            self.rules.begin_at(weight)

    @property
    def _row(self) -> Row | None:
        return self.focused.row if isinstance(self.focused, RowPanel) else None

    def draw(self) -> None:
        if self.focused is self._search:
            hint = "enter go to what is found   esc show all"
        else:
            hint = self.roll.hint if self.roll.has_focus else self._row.hint if self._row else ""
        self._status.hint = ((hint, "accent"),)
        self._transport.draw()
        for canvas in self._canvases:
            canvas.draw()

    def on_key(self, event: events.Key) -> None:
        if self.focused is self._search:
            if event.key in ("down", "up"):
                self.rules.focus()
        elif self.has_class("-piano") and (self.piano.takes(event.key) or event.key == "q"):
            event.stop()  # q lies beside the keys, and a slip must not end the performance

    def shows(self, name: str) -> bool:
        return not (self.has_class("-piano") and name in {*KEYS, "z"})

    def action_piano(self) -> None:
        self.toggle_class("-piano")
        self.piano.release()
        self._show_continuator()
        self.refresh_bindings()

    def action_find(self) -> None:
        self.roll.select(None)
        self.minimize()
        self.add_class("-finding")
        self.set_focus(self._search)

    def on_input_changed(self, event: Input.Changed) -> None:
        self.rules.search(event.value)

    def on_input_submitted(self) -> None:
        self.set_focus(self.rules)

    def action_back(self) -> None:
        """Leave the one thing that was entered last."""
        if self.state.snapshot.learning:
            self.state.send(Do("learn"))
        elif self.roll.selected:
            self.set_focus(self.roll)
            self.roll.select(None)
        elif self.has_class("-finding"):
            self._search.clear()
            self.set_focus(self.rules)
            self.remove_class("-finding")
        elif self.has_class("-piano"):
            self.action_piano()

    def action_zoom(self) -> None:
        if self.maximized:
            self.minimize()
        elif self.focused:
            self.maximize(self.focused, container=False)

    def action_on_rule(self, action: str) -> None:
        """Send an action with the rule under the cursor as its target."""
        if self.rules.row:
            self.state.send(Do(action, self.rules.row.rule))

    def action_source(self) -> None:
        """Open the editor at the source of the selected note or row."""
        if self.roll.selected:
            self.roll.action_source()
        elif self.rules.row and self.rules.row.at is not None:
            self.post_message(ShowSource(self.state.text.edition, self.rules.row.at))

    def action_learn(self) -> None:
        """Start MIDI learn for the row under the cursor, or cancel it."""
        if self.state.snapshot.learning:
            self.state.send(Do("learn"))
        elif self._row and self._row.control:
            self.state.send(Do("learn", self._row.control))
        else:
            self.call_later(self.run_action, "app.choose('learn')")

    def action_tempo(self, direction: int) -> None:
        faders = self.state.faders
        fader = next(each for each in (*faders.knobs, *faders.own.values()) if each.name == "tempo")
        Slider(self.rules, fader).step(direction, fine=False)

    def action_mute(self, place: int) -> None:
        for voice in self.state.snapshot.voices[place : place + 1]:
            self.state.send(Do("mute", voice.name))
