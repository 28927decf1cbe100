"""The text area for a grammar, with colours, mistakes, completion and what is sounding."""

from collections.abc import Callable, Iterator, Sequence
from typing import ClassVar, TypeAlias

from rich.style import Style
from rich.text import Text
from textual.binding import Binding, BindingType
from textual.widgets import TextArea
from textual.widgets.text_area import Edit, EditResult

from perform.api.check import Finding
from perform.editor.buffer import normalized
from perform.editor.completion import Vocabulary, kinds_of_word, opening
from perform.language.source import Source
from perform.tui.widgets.canvas import Canvas, Run, drawable, spread

_KINDS = ("comment", "string", "sign", "weight", "binding", "note", "rule", "operator", "statement")
_MARKS = ("sounding", "error", "warning")
_INDENT = "    "

ColumnSpan: TypeAlias = tuple[int, int, int]
"""A row, and the columns where the mark starts and ends."""


class PlayedText:
    """A text that has played. Its places are found again by their lines, after any editing."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._source = Source(text)
        self.lines = normalized(text).split("\n")

    def place(self, at: int) -> tuple[int, int]:
        """Return the row and the column, both from 0, of an offset."""
        line, column = self._source.locate(at)
        row = min(line, len(self.lines)) - 1
        return row, max(0, column - 1 - (row == 0 and self.text.startswith("\ufeff")))

    def marks(self, start: int, end: int) -> Iterator[ColumnSpan]:
        """Yield the part of each row that lies between two offsets."""
        (first, left), (last, right) = self.place(start), self.place(end)
        for row in range(first, last + 1):
            line = self.lines[row]
            indent = len(line) - len(line.lstrip())
            yield row, left if row == first else indent, right if row == last else len(line)

    def row_among(self, row: int, lines: Sequence[str]) -> int | None:
        """Return the nearest row of `lines` that equals one of ours, or None."""
        wanted = self.lines[row]
        if row < len(lines) and lines[row] == wanted:
            return row
        alike = (n for n, line in enumerate(lines) if line == wanted)
        return min(alike, key=lambda n: abs(n - row), default=None)


class Editor(TextArea):
    """A text area that highlights and completes the grammar language."""

    COMPONENT_CLASSES: ClassVar[set[str]] = {f"word--{kind}" for kind in (*_KINDS, *_MARKS)}
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("tab", "complete", show=False),
        Binding("shift+tab", "next_completion", show=False),
    ]

    def __init__(self, report_text: Callable[[str], object]) -> None:
        """`report_text` gets the text after each edit, since a message could trail a save."""
        self._report_text = report_text
        self.vocabulary = Vocabulary()
        self.findings: list[Finding] = []
        self.completions: dict[str, str] = {}
        self.begun = ""
        self._completed_at = (0, 0)
        self._sounding: set[ColumnSpan] = set()
        self._style_cache: dict[str, Style] = {}
        # TextArea's highlight of the cursor's line would paint over the colours of its words.
        super().__init__(soft_wrap=False, show_line_numbers=True, highlight_cursor_line=False)
        self.cursor_blink = False

    def edit(self, edit: Edit) -> EditResult:
        result = super().edit(edit)
        self._report_text(self.text)
        return result

    def undo(self) -> None:
        super().undo()
        self._report_text(self.text)

    def redo(self) -> None:
        super().redo()
        self._report_text(self.text)

    def get_line(self, line_index: int) -> Text:
        typed = self.document.get_line(line_index)
        line = Text("\t".join(map(drawable, typed.split("\t"))), end="", no_wrap=True)
        for start, end, kind in kinds_of_word(typed):
            line.stylize(self._word_style(kind), start, end)
        for row, start, end in self._sounding:
            if row == line_index:
                line.stylize(self._word_style("sounding"), start, end)
        for finding in self.findings:
            if finding.line - 1 == line_index:
                # A mistake past the end of the line marks its last character.
                start = max(0, min(finding.column - 1, len(typed.rstrip()) - 1))
                end = typed.find(" ", start + 1)
                line.stylize(
                    self._word_style(finding.severity), start, end if end > 0 else len(typed)
                )
        return line

    def _word_style(self, kind: str) -> Style:
        if kind not in self._style_cache:
            whole = self.get_component_rich_style(f"word--{kind}")
            self._style_cache[kind] = (
                whole if kind in _MARKS else whole.without_color + Style(color=whole.color)
            )
        return self._style_cache[kind]

    def on_resize(self) -> None:
        self.call_after_refresh(self.scroll_cursor_visible)

    def notify_style_update(self) -> None:
        self._style_cache.clear()
        super().notify_style_update()

    def _repaint(self, rows: set[int]) -> None:
        super().notify_style_update()  # the one public way to empty TextArea's cache of lines
        for row in rows:
            if 0 <= row - self.scroll_offset.y < self.size.height:
                self.refresh_lines(row)

    def mark_sounding(self, marks: set[ColumnSpan]) -> None:
        """Highlight these spans as sounding, in place of the last ones."""
        changed, self._sounding = marks ^ self._sounding, marks
        if changed:
            self._repaint({row for row, _, _ in changed})

    def mark_findings(self, findings: list[Finding]) -> None:
        """Mark these errors and warnings, in place of the last ones."""
        rows = {finding.line - 1 for finding in (*self.findings, *findings)}
        self.findings = findings
        self._repaint(rows)

    def update_suggestion(self) -> None:
        row, column = self._completed_at = self.cursor_location
        self.begun, self.completions = self.vocabulary.completions(self.document[row], column)
        self._suggest()

    def _suggest(self) -> None:
        word, (row, column) = next(iter(self.completions), ""), self.cursor_location
        line = self.document[row]
        bracket = "" if line[column:].startswith("(") else opening(word, line[:column])
        self.suggestion = word[len(self.begun) :] + bracket

    def dismiss_completions(self) -> bool:
        """Hide the completions, and return whether any were shown."""
        were_shown, self.completions = bool(self.completions), {}
        self._suggest()
        return were_shown

    def on_text_area_selection_changed(self) -> None:
        if self.cursor_location != self._completed_at:
            self.dismiss_completions()

    def action_cursor_right(self, select: bool = False) -> None:
        self.dismiss_completions()  # or TextArea would take the suggestion
        super().action_cursor_right(select)

    def action_complete(self) -> None:
        self.insert(self.suggestion or _INDENT, maintain_selection_offset=False)
        self.dismiss_completions()

    def action_next_completion(self) -> None:
        if self.completions:
            first = next(iter(self.completions))
            self.completions[first] = self.completions.pop(first)
            self._suggest()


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
