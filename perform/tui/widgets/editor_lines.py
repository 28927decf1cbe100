"""The lines above and below the editor."""

from perform.tui.widgets.canvas import Canvas, Run, StateCanvas, spread
from perform.tui.widgets.editor import Editor
from perform.tui.widgets.transport import alerts, play_status


class Headline(StateCanvas):
    """The line above the editor: position, title, tempo and whether it plays."""

    def line(self, y: int, width: int) -> list[Run]:
        state, snapshot = self.state, self.state.snapshot
        bar, beat = state.bar_and_beat(state.beat)
        about = f"  tempo {round(snapshot.beats.tempo)}  {snapshot.key}  seed {snapshot.seed}"
        left = [(f"{bar}.{beat}".ljust(6), "accent"), (snapshot.title, "strong"), (about, "muted")]
        return spread(left, [*alerts(state), (" ", ""), play_status(state)], width)


class FindingLine(Canvas):
    """The line below the editor: the worst mistake, on the cursor's line if one is there."""

    def __init__(self, editor: Editor) -> None:
        super().__init__()
        self._editor = editor

    def line(self, y: int, width: int) -> list[Run]:
        findings, (row, column) = self._editor.findings, self._editor.cursor_location
        place = [(f"{row + 1}:{column + 1}", "muted")]
        if not findings:
            return spread([("✓ no mistakes", "lit")], place, width)
        finding = min(findings, key=lambda each: (each.severity != "error", each.line != row + 1))
        sign = "✗" if finding.severity == "error" else "! warning,"
        said = f"{sign} line {finding.line}: {finding.message}"
        more = [(f"{len(findings)} in all: f8  ", "muted")] if len(findings) > 1 else []
        right = [*more, *place] if len(said) < width - 8 else []
        return spread([(said, f"{finding.severity} @screen.next_finding")], right, width)
