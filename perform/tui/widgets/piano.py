"""The computer's keyboard as a piano."""

from textual import events
from textual.timer import Timer

from perform.live.messages import Key
from perform.music.general_midi import NOTE_OFF, NOTE_ON
from perform.music.pitch import note_name
from perform.tui.state.performance import PerformanceState
from perform.tui.widgets.canvas import Run, StateCanvas, spread

KEYS = "awsedftgyhujkol"
_BLACK = "wetyuo"
_OCTAVE_KEYS = {"z": -12, "x": 12}
_VELOCITY = 88
_KEY_WIDTH = 4

# A terminal tells of no release, so a note ends with the next one, or after a while.
_HOLD_SECONDS = 0.4
_CHORD_SECONDS = 0.03
_REPEAT_SECONDS = 0.1


class Piano(StateCanvas):
    """A piano on the screen, played with letter keys or the mouse, that sends MIDI notes."""

    TITLE = "Piano"

    def __init__(self, state: PerformanceState) -> None:
        super().__init__(state)
        self.lowest = 60
        self._down: set[int] = set()
        self._struck_at = 0.0
        self._release_timer: Timer | None = None

    def takes(self, key: str) -> bool:
        """Act on a key if it is one of the piano's, and return whether it is."""
        if key in _OCTAVE_KEYS:
            self.lowest = max(12, min(108, self.lowest + _OCTAVE_KEYS[key]))
        elif len(key) == 1 and key in KEYS:
            self._strike(self.lowest + KEYS.index(key))
        else:
            return False
        self.draw()
        return True

    def _strike(self, pitch: int) -> None:
        now = self.state.clock()
        since, self._struck_at = now - self._struck_at, now
        if not (pitch in self._down and since < _REPEAT_SECONDS):
            if since > _CHORD_SECONDS:
                self.release()
            self._down.add(pitch)
            self.state.send(Key(bytes((NOTE_ON, pitch, _VELOCITY))))
        if self._release_timer:
            self._release_timer.stop()
        self._release_timer = self.set_timer(_HOLD_SECONDS, self.release)

    def release(self) -> None:
        """End every note that is down."""
        while self._down:
            self.state.send(Key(bytes((NOTE_OFF, self._down.pop(), 0))))

    def _places(self, black: bool) -> list[tuple[int, str]]:
        """Return the column and the letter of each key of one colour."""
        whites = [key for key in KEYS if key not in _BLACK]
        if not black:
            return [(n * _KEY_WIDTH, key) for n, key in enumerate(whites)]
        return [(whites.index(KEYS[KEYS.index(key) - 1]) * _KEY_WIDTH + 2, key) for key in _BLACK]

    def line(self, y: int, width: int) -> list[Run]:
        runs: list[Run] = []
        x = 0
        for column, key in self._places(black=y == 0):
            if self.lowest + KEYS.index(key) in self._down:
                drawn = f"[{key}]", "lit reverse"
            else:
                drawn = f" {key} ", "plain shade" if y == 0 else "plain reverse"
            runs += [(" " * (column - x), ""), drawn]
            x = column + 3
        about = f"a is {note_name(self.lowest)}   z x octave" if y == 0 else "p or esc to close"
        if y and (split := self.state.snapshot.split) is not None:
            about = f"chords below {note_name(split)}   p to close"
        return spread(runs, [(about, "muted")], width)

    def on_mouse_down(self, event: events.MouseDown) -> None:
        if (place := event.get_content_offset(self)) is not None:
            for column, key in self._places(black=place.y == 0):
                if column <= place.x < column + 3:
                    self.takes(key)
