"""The rows of a panel: headings, sliders, voices and buttons."""

from collections.abc import Callable, Sequence

from perform.editor.faders import Bank, Fader
from perform.live.messages import Command, Do, VoiceState
from perform.music.beat import Exact
from perform.tui.widgets.canvas import Run, fitted, spread, voice_mark, voice_style
from perform.tui.widgets.row_panel import Row, RowPanel

_VALUE_WIDTH, _SHARE_WIDTH = 5, 5


class Caption(Row):
    """A row of text that cannot be selected."""

    is_selectable = False

    def __init__(self, panel: RowPanel, runs: Callable[[], list[Run]]) -> None:
        super().__init__(panel)
        self._runs = runs

    def runs(self, width: int) -> list[Run]:
        return spread(self._runs(), [], width)


class RuleHeading(Row):
    """The row above a rule's sliders, which shows whether the rule is held."""

    is_selectable = False

    def __init__(self, panel: RowPanel, bank: Bank) -> None:
        super().__init__(panel)
        self.rule, self._heading = bank.rule, bank.heading

    def runs(self, width: int) -> list[Run]:
        held = [(" held ", "warning reverse")] if self.rule in self.state.snapshot.held else []
        return spread([(self._heading, "accent")], held, width)


def _short(value: Exact | float | None) -> str:
    """Format a value for a slider's narrow column."""
    if value is None:
        return "?"
    number = float(value)
    if abs(number) >= 10_000:
        return f"{number:.0e}".replace("+0", "").replace("+", "")
    return f"{number:.0f}" if abs(number) >= 100 else f"{round(number, 2):.3g}"


class Slider(Row):
    """A row that sets a knob or, with a `rule`, a weight: that has a light and a percentage too."""

    def __init__(self, panel: RowPanel, fader: Fader, rule: str = "") -> None:
        super().__init__(panel)
        self.fader, self.control, self.at, self.rule = fader, fader.name, fader.at, rule
        self.hint = (
            f"← → make {fader.name} rarer or likelier   ↑ ↓ choose   tab next panel"
            if rule
            else f"← → turn {fader.name}   shift finer   l MIDI learn   tab next panel"
        )

    @property
    def value(self) -> Exact | float | None:
        return self.state.faders.value(self.control, self.state.values)

    def _track(self, width: int) -> tuple[int, int]:
        """Return the column where the track starts, and its length."""
        room = width - _VALUE_WIDTH - (_SHARE_WIDTH if self.rule else 0)
        label_width = max(10, room * 2 // 5) + len(self.controller_of(self.control))
        length = max(3, min(31, room // 3) if self.rule else room - label_width)
        return room - length, length

    def runs(self, width: int) -> list[Run]:
        start, length = self._track(width)
        value, is_lit = self.value, self.at in self.panel.sounding
        filled = round(self.fader.position_of(value or 0) * (length - 1))
        is_lit &= self.at in self.state.faders.choices  # a rule with no choice gets only its dot
        label = [(self.fader.label, "lit" if is_lit else "plain" if value != 0 else "muted")]
        if self.fader.formula and self.control not in self.state.values:
            label.append((f"  {self.fader.formula}", "muted"))
        controller = [(self.controller_of(self.control) + " ", "warning")]
        style = "lit" if is_lit else "accent"
        runs = [
            *spread([self.light(self.at), *label] if self.rule else label, controller, start),
            ("━" * filled + "●", style) if value is not None else ("─", "faint"),
            ("─" * (length - 1 - filled), "faint"),
            (_short(value).rjust(_VALUE_WIDTH), "plain"),
        ]
        if self.rule:
            share = self.panel.share(self.control)
            percent = "?" if share is None else f"{share:.0%}"
            runs.append((percent.rjust(_SHARE_WIDTH), "strong"))
        return runs

    def step(self, direction: int, fine: bool) -> None:
        value = self.value
        self.state.set(
            self.control, self.fader.stepped(1 if value is None else value, direction, fine)
        )

    def press(self) -> None:
        self.panel.call_later(self.panel.run_action, f"app.type_value({self.control!r})")

    def point(self, x: int, width: int, is_drag: bool) -> None:
        start, length = self._track(width)
        if is_drag or start <= x < start + length:
            self.state.set(self.control, self.fader.value_at((x - start) / (length - 1)))
            self.panel.capture_mouse()


class VoiceRow(Row):
    """A row with a voice's light, channel, and mute and solo buttons."""

    hint = "m or enter mute   s solo   l MIDI learn   tab next panel"

    def __init__(self, panel: RowPanel, place: int, voice: VoiceState) -> None:
        super().__init__(panel)
        self.place, self.voice, self.control = place, voice, f"mute:{voice.name}"

    def runs(self, width: int) -> list[Run]:
        voice, style = self.voice, voice_style(self.place)
        mix = "solo" if voice.is_soloed else "muted" if voice.is_muted else ""
        note = (
            (mix, "warning")
            if mix
            else (self.controller_of(self.control) or f"ch {voice.channel}", "muted")
        )
        return spread(
            [
                self.light(voice.name, style),
                (voice_mark(self.place), f"{style} reverse"),
                (f" {voice.name}", "muted" if voice.is_muted else style),
            ],
            [
                note if voice.is_connected else ("no port", "error"),
                (" ", ""),
                (" M ", "warning reverse" if voice.is_muted else "muted"),
                (" S ", "warning reverse" if voice.is_soloed else "muted"),
            ],
            width,
        )

    def press(self) -> None:
        self.state.send(Do("mute", self.voice.name))

    def point(self, x: int, width: int, is_drag: bool) -> None:
        if x >= width - 6:
            self.state.send(Do("solo" if x >= width - 3 else "mute", self.voice.name))


class Button(Row):
    """A row that sends its `control`, written ``action`` or ``action:target``, when pressed."""

    def __init__(
        self, panel: RowPanel, label: str, control: str, hint: str, mark: str = "›"
    ) -> None:
        super().__init__(panel)
        self.label, self.control, self.mark = label, control, mark
        self.hint = f"enter: {hint}   l MIDI learn"

    def runs(self, width: int) -> list[Run]:
        left = [
            (f"{self.mark} ", "accent"),
            (self.label, "strong" if self.mark == "◉" else "plain"),
        ]
        return spread(left, [(self.controller_of(self.control), "warning")], width)

    def press(self) -> None:
        action, _, target = self.control.partition(":")
        self.state.send(Do(action, target))


class Switch(Row):
    """A row with a few positions, which the arrows cycle through."""

    def __init__(
        self,
        panel: RowPanel,
        name: str,
        positions: Sequence[str],
        position: Callable[[], str],
        command: Callable[[str], Command],
    ) -> None:
        super().__init__(panel)
        self.name, self._positions = name, positions
        self._position, self._command = position, command
        self.hint = f"← → {', '.join(positions)}   tab next panel"

    def runs(self, width: int) -> list[Run]:
        shown = [("‹ ", "accent"), (self._position().center(9), "strong"), (" ›", "accent")]
        return spread([(fitted(self.name, 8), "plain")], shown, width)

    def step(self, direction: int, fine: bool) -> None:
        place = (self._positions.index(self._position()) + direction) % len(self._positions)
        self.state.send(self._command(self._positions[place]))

    def press(self) -> None:
        self.step(1, False)

    def point(self, x: int, width: int, is_drag: bool) -> None:
        self.step(-1 if width - 14 <= x < width - 10 else 1, False)
