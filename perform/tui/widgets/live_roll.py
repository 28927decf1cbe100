"""The piano roll that scrolls with the music, and the panel that explains one of its notes."""

from collections.abc import Hashable, Iterator
from math import floor
from typing import ClassVar

from textual import events
from textual.binding import Binding, BindingType
from textual.message import Message

from perform.live.messages import Link, Sounded
from perform.music.beat import float_beats
from perform.music.pitch import note_name
from perform.tui.state.performance import PerformanceState
from perform.tui.widgets.canvas import Run, spread
from perform.tui.widgets.roll import GUTTER, Roll, View
from perform.tui.widgets.row_panel import Row, RowPanel
from perform.tui.widgets.rows import Caption

_MOST_COLUMNS_A_SECOND = 9
_BARS_IN_VIEW = 3


class ShowSource(Message):
    """A request to open the editor at an offset into the text of an edition."""

    def __init__(self, edition: int, at: int) -> None:
        super().__init__()
        self.edition, self.at = edition, at


class LiveRoll(Roll):
    """The piano roll of what has been played. It stands still while a note is selected."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("left", "select_in_time(-1)", show=False),
        Binding("right", "select_in_time(1)", show=False),
        Binding("up", "select_in_pitch(1)", show=False),
        Binding("down", "select_in_pitch(-1)", show=False),
        Binding("enter", "source", show=False),
    ]
    can_focus = True

    def __init__(self, state: PerformanceState) -> None:
        super().__init__("Piano roll")
        self.state = state
        self.selected: Sounded | None = None
        self._notes: list[Sounded] = []
        self._edge = 0.0
        self._range = 57, 72
        self._painted: Hashable = None

    @property
    def hint(self) -> str:
        """The keys to show in the status line while it has the focus."""
        if self.selected:
            return "arrows choose a note   enter its source   tab its chain   esc scroll on"
        return "click a note or press ← to see what made it   z zoom"

    def draw(self) -> None:
        state, width = self.state, self.size.width - GUTTER
        snapshot, beat = state.snapshot, state.beat
        fastest = _MOST_COLUMNS_A_SECOND * 60 / snapshot.beats.tempo
        bars = snapshot.bars
        widest = max(2, width / float_beats(bars.bar_at_beat(beat).length) / _BARS_IN_VIEW)
        scale = next((n for n in (6, 4, 2, 1, 0.5, 0.25) if n <= min(fastest, widest)), 0.125)
        if self.selected is None:
            self._edge = state.notes[-1].beat if state.is_rewound and state.notes else beat
        else:
            behind = (width * 7 // 8 - 1) / scale
            self._edge = min(max(self._edge, self.selected.beat), self.selected.beat + behind)
        first = max(0, floor(self._edge * scale) - width * 7 // 8)
        now = None if state.is_rewound else floor(beat * scale) - first
        voices = tuple(voice.name for voice in snapshot.voices)
        latest = state.notes[-1] if state.notes else None
        view_key = (first, now, scale, self.size, self.selected, voices, latest)
        if view_key == self._painted:
            return
        self._painted = view_key
        if self.selected is None:
            self._notes = list(state.notes)
        start = first / scale
        shown = [
            note for note in self._notes if note.beat + note.length >= start or not note.length
        ]
        view = View(first, scale, *self._pitch_range(shown), bars, now)
        self.paint(shown, view, voices, self.selected)

    def _pitch_range(self, notes: list[Sounded]) -> tuple[int, int]:
        """Return the lowest and the highest pitch to show.

        It widens at once and narrows only by a lot, so that notes seldom change their rows.
        """
        if notes:
            low, high = min(note.pitch for note in notes), max(note.pitch for note in notes)
            lowest, highest = self._range
            lowest = lowest if 0 <= low - lowest < 18 else low // 3 * 3
            self._range = lowest, highest if 0 <= highest - high < 18 else high // 3 * 3 + 2
        return self._range

    def select(self, note: Sounded | None) -> None:
        """Select a note and stop scrolling or, with None, scroll on."""
        self.selected = note
        self.screen.set_class(note is not None, "-inspecting")
        self.border_subtitle = "standing still: esc" if note else ""
        self.draw()

    def action_select_in_time(self, direction: int) -> None:
        notes = sorted(self._notes, key=lambda note: (note.beat, note.pitch))
        if notes:
            place = notes.index(self.selected) + direction if self.selected in notes else len(notes)
            self.select(notes[max(0, min(place, len(notes) - 1))])

    def action_select_in_pitch(self, direction: int) -> None:
        if (here := self.selected) is None:
            self.action_select_in_time(-1)
            return
        beyond = (note for note in self._notes if (note.pitch - here.pitch) * direction > 0)

        def distance(note: Sounded) -> tuple[float, int]:
            gap = max(0, note.beat - here.beat, here.beat - note.beat - note.length + 1e-6)
            return gap, abs(note.pitch - here.pitch)

        self.select(min(beyond, key=distance, default=here))

    def action_source(self) -> None:
        if self.selected and self.selected.at is not None:
            self.post_message(ShowSource(self.selected.edition, self.selected.at))

    def on_click(self, event: events.Click) -> None:
        if (place := event.get_content_offset(self)) is not None:
            self.select(self.note_near(*place))


class LinkRow(Row):
    """A row for one rule or operator behind a note, which leads to its source."""

    hint = "enter or click: go to its source   esc scroll on"

    def __init__(self, panel: RowPanel, edition: int, link: Link, source: str) -> None:
        super().__init__(panel)
        self._edition, self._link, self._source = edition, link, source

    def runs(self, width: int) -> list[Run]:
        label, at, weight = self._link
        line = self._source.count("\n", 0, at) + 1
        left = [(label, "accent")] if weight else [(f"  {label}", "plain")]
        return spread(left, [(f"line {line}", "muted")], width)

    def press(self) -> None:
        self.panel.post_message(ShowSource(self._edition, self._link.at))


class ChainPanel(RowPanel):
    """The rules and operators behind the selected note, or else behind the top voice's latest."""

    TITLE = "What made this note"

    def __init__(self, state: PerformanceState, roll: LiveRoll) -> None:
        super().__init__(state)
        self._roll = roll
        self._note: Sounded | None = None

    def layout_key(self) -> Hashable:
        if self._roll.selected:
            self._note = self._roll.selected
        elif self.state.notes and self.size and not self.has_focus:
            order = {voice.name: place for place, voice in enumerate(self.state.snapshot.voices)}
            recent = [self.state.notes[-n] for n in range(1, min(len(self.state.notes), 24) + 1)]
            self._note = min(recent, key=lambda note: (order.get(note.voice, 99), -note.beat))
        return self._note

    def build(self) -> Iterator[Row]:
        note = self._note
        if note is None:
            yield Caption(self, lambda: [("select a note in the roll", "muted")])
            return
        bar, beat = self.state.bar_and_beat(note.beat)
        name = f"{note_name(note.pitch)} {note.voice}"
        yield Caption(self, lambda: [(name, "strong"), (f"  at {bar}.{beat}", "muted")])
        text = self.state.texts.get(note.edition)
        if note.at is None or text is None:
            yield Caption(self, lambda: [("it is from no rule of this text", "muted")])
            return
        # The note comes first, since the nearest causes tell the most and the list may be long.
        for link in (Link("the note", note.at), *reversed(note.chain)):
            yield LinkRow(self, note.edition, link, text.text)
