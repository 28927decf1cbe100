"""The widgets that show the position in the music, the status, and the latest remarks."""

import textwrap

from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.widgets import Digits

from perform.tui.state.performance import PerformanceState
from perform.tui.widgets.canvas import Run, StateCanvas, spread
from perform.wording import counted

_PENDING = {"text": "new text", "seed": "new seed", "key": "new key", "end": "the end"}
_REMARK_SECONDS = 5


def _play_status(state: PerformanceState) -> Run:
    """Return the label that says whether the music plays. A click on it plays or pauses."""
    beats, click = state.snapshot.beats, "@app.do('play-pause')"
    if state.is_down:
        return "✗ down: play restarts it", f"error {click}"
    if beats.running and "audition" in state.snapshot.pending:
        return "♪ auditioning", f"warning {click}"
    if beats.running:
        return f"► {state.snapshot.following or 'playing'}", f"lit {click}"
    if state.snapshot.following == "waiting":
        return "■ waiting for the player", f"warning {click}"
    if state.snapshot.clock == "midi":
        return "■ waiting for the clock", f"warning {click}"
    return "‖ paused" if beats.beat else "■ stopped", f"warning {click}"


def _turn(state: PerformanceState) -> list[Run]:
    """Return a label that says whose turn it is in `trade`, and counts its bars down."""
    snapshot = state.snapshot
    if (turn := snapshot.partner.turn) is None:
        return []
    whose, ends = turn
    bars, now = snapshot.bars, min(state.beat, ends - 1e-6)
    left = bars.bar_at_beat(ends - 1e-6).number - bars.bar_at_beat(now).number + 1
    label = f" {'your' if whose == 'player' else 'its'} turn: {counted(left, 'bar')} "
    return [(label, "lit reverse" if whose == "player" else "muted reverse"), ("  ", "")]


def _alerts(state: PerformanceState) -> list[Run]:
    """Return a label for the most urgent thing that is pending or wrong, if any."""
    snapshot = state.snapshot
    if snapshot.learning:
        return [(f" move a controller for {snapshot.learning} ", "warning reverse")]
    if pending := [_PENDING.get(each, each) for each in snapshot.pending if each != "audition"]:
        return [(f" next bar: {', '.join(pending)} ", "warning reverse")]
    if snapshot.broken_save:
        return [(" ✗ broken save: old text plays ", "error reverse @app.edit")]
    return [(" held ", "warning reverse @app.do('hold')")] if snapshot.held else []


class TransportDetails(StateCanvas):
    """Three lines with the title, tempo, meter, key, seed, ports and clock."""

    def line(self, y: int, width: int) -> list[Run]:
        snapshot = self.state.snapshot
        top, bottom = snapshot.meter
        if y == 0:
            count = len(snapshot.set_list)
            place = f"  {snapshot.place_in_set + 1} of {count}" if count > 1 else ""
            if self.state.broken_file:
                place = "  silent until it is mended"
                return [(self.state.broken_file.name, "strong"), (place, "muted")]
            status = [
                *_turn(self.state),
                (f"{snapshot.chord}  ", "accent"),
                _play_status(self.state),
            ]
            return spread([(snapshot.title, "strong"), (place, "muted")], status, width)
        if y == 1:
            beat = self.state.bar_and_beat(self.state.beat)[1]
            moved = f" ({snapshot.transposition:+})" if snapshot.transposition else ""
            fields = [
                *_field("tempo", f"{round(snapshot.beats.tempo, 1):g}", "type_value('tempo')"),
                (f"{top}/{bottom}  ", "plain"),
                (f"{snapshot.key}{moved}  ", "plain @app.choose('key')"),
                *_field("seed", str(snapshot.seed), "choose('seed')"),
            ]
            dots = [("○ " * (beat - 1), "faint"), ("●", "accent"), (" ○" * (top - beat), "faint")]
            return spread(fields, dots if top <= width // 9 else [], width)
        ports = [
            *_field("out", snapshot.output, "choose('out')"),
            *_field("in", ", ".join(snapshot.inputs) or "none", "choose('in')"),
            ("clock ", "muted"),
            (snapshot.clock, "plain"),
        ]
        if snapshot.clock == "player":
            inertia = f"{round(float(self.state.values['clock.inertia']), 2):g}"
            ports += [("  ", ""), *_field("inertia", inertia, "type_value('clock.inertia')")]
        return spread(ports, _alerts(self.state), width)


def _field(name: str, value: str, action: str) -> list[Run]:
    """Return a labelled value that runs an action of the app when clicked."""
    return [(f"{name} ", f"muted @app.{action}"), (value, f"plain @app.{action}"), ("  ", "")]


class TransportBar(Horizontal):
    """The top of the Perform screen: the bar and beat in large digits, and the details."""

    def __init__(self, state: PerformanceState) -> None:
        super().__init__()
        self.state, self._digits = state, Digits("1.1")

    def compose(self) -> ComposeResult:
        yield self._digits
        yield TransportDetails(self.state)

    def draw(self) -> None:
        bar, beat = self.state.bar_and_beat(self.state.beat)
        if (shown := f"{bar}.{beat}") != self._digits.value:
            self._digits.update(shown)


class StatusLine(StateCanvas):
    """A line with the latest remark for a few seconds, and otherwise a hint."""

    hint: tuple[Run, ...] = ()

    def line(self, y: int, width: int) -> list[Run]:
        state = self.state
        if state.clock() - state.remarked_at < _REMARK_SECONDS:
            text, is_problem = state.remarks[-1]
            said = (f"! {text}", "warning") if is_problem else (text, "plain")
            return spread([(said[0].partition("\n")[0], said[1])], [], width)
        return spread([*self.hint], [], width)


class MessagesPanel(StateCanvas):
    """The panel of remarks so far, with the latest at the bottom."""

    TITLE = "Messages"

    def __init__(self, state: PerformanceState) -> None:
        super().__init__(state)
        self._lines: list[Run] = []
        self._wrapped_for: object = None

    def line(self, y: int, width: int) -> list[Run]:
        height, remarks = self.size.height, self.state.remarks
        if (key := (self.size, id(remarks[-1]) if remarks else 0)) != self._wrapped_for:
            self._wrapped_for = key
            self._lines = [
                (line, "warning" if is_problem else "muted")
                for text, is_problem in list(remarks)[-height:]
                for line in textwrap.wrap(
                    ("! " if is_problem else "· ") + text.partition("\n")[0],
                    max(8, width),
                    subsequent_indent="  ",
                )
            ][-height:]
        return self._lines[y : y + 1]


class Headline(StateCanvas):
    """The line above the editor: position, title, tempo and whether it plays."""

    def line(self, y: int, width: int) -> list[Run]:
        state, snapshot = self.state, self.state.snapshot
        bar, beat = state.bar_and_beat(state.beat)
        about = f"  tempo {round(snapshot.beats.tempo)}  {snapshot.key}  seed {snapshot.seed}"
        left = [(f"{bar}.{beat}".ljust(6), "accent"), (snapshot.title, "strong"), (about, "muted")]
        return spread(left, [*_alerts(state), (" ", ""), _play_status(state)], width)
