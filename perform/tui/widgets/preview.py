"""The editor's preview of one rule: its piano roll and its derivation."""

import textwrap

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Container
from textual.content import Content
from textual.geometry import Size

from perform.editor.preview import Excerpt
from perform.music.bars import BarGrid
from perform.music.beat import float_beats
from perform.music.notes import Meter
from perform.tui.widgets.canvas import Canvas, Run, drawable, spread
from perform.tui.widgets.roll import GUTTER, Roll, View

_TREE_CHARS = "│├└─ "


class StillRoll(Roll):
    """A piano roll that fits a whole excerpt in view."""

    excerpt: Excerpt | None = None

    def on_resize(self) -> None:
        self.show(self.excerpt)

    def show(self, excerpt: Excerpt | None) -> None:
        self.excerpt = excerpt
        notes = excerpt.notes if excerpt else []
        bars = BarGrid.steady(excerpt.meter if excerpt else Meter())
        end = max([float_beats(bars.barline(1)), *(note.beat + note.length for note in notes)])
        scale = max(1, self.size.width - GUTTER - 1) / end
        pitches = [note.pitch for note in notes] or [60]
        view = View(0, scale // 2 * 2 or scale, min(pitches), max(pitches), bars)
        self.paint(notes, view, excerpt.voices if excerpt else ())


class DerivationView(Canvas):
    """The tree of rules behind an excerpt, or why there is none."""

    lines: tuple[str, ...] = ()
    deepest = 0
    problem = ""

    def line(self, y: int, width: int) -> list[Run]:
        if self.problem:
            wrapped = textwrap.wrap(self.problem, max(8, width))
            return [(said, "muted") for said in wrapped[y : y + 1]]
        if y >= len(self.lines):
            return []
        words = self.lines[y].lstrip(_TREE_CHARS)
        name, at, notes = words.partition("  at ")
        indent = self.lines[y][: -len(words)]
        if self.deepest > width // 3:  # a deep tree would leave no room for its leaves
            indent = indent[::3][-(width // 2) :]
        style = "accent" if name[:1].isupper() else "plain"
        return spread([(indent, "faint"), (name, style), (at + notes, "muted")], [], width)


class Preview(Container):
    """The pane with an excerpt's piano roll and derivation."""

    def __init__(self) -> None:
        super().__init__()
        self.roll, self.derivation = StillRoll("Audition"), DerivationView(title="Derivation")

    def compose(self) -> ComposeResult:
        yield self.roll
        yield self.derivation

    def show(self, excerpt: Excerpt | None, problem: str = "") -> None:
        """Show an excerpt, or the `problem` that says why there is none."""
        if excerpt and excerpt == self.roll.excerpt:
            return
        self.roll.show(excerpt)
        title = f"{excerpt.rule}, {excerpt.how}" if excerpt else "Audition"
        self.roll.border_title = Content(drawable(title))
        before = self.app.get_key_display(Binding("f6", ""))
        self.roll.border_subtitle = f"{before} ‹ seed {excerpt.seed} › f7" if excerpt else ""
        derivation = self.derivation
        derivation.lines = tuple(excerpt.tree) if excerpt else ()
        derivation.problem = problem or ("" if derivation.lines else "It gives no notes this time.")
        indents = (len(line) - len(line.lstrip(_TREE_CHARS)) for line in derivation.lines)
        derivation.deepest = max(indents, default=0)
        derivation.virtual_size = Size(0, len(derivation.lines))
        # A rule as it is first used may lie far down the piece's tree.
        words = f" {excerpt.rule}." if excerpt else ""
        top = next((y for y, line in enumerate(derivation.lines) if words in f" {line}"), 0)
        self.call_after_refresh(derivation.scroll_to, y=max(0, top - 1), animate=False)
        derivation.draw()
