"""Turns the performer's knobs, faders and pads into commands."""

from collections.abc import Callable
from fractions import Fraction

from perform.files.patch.schema import Assignment, Trigger
from perform.language.syntax import Grammar
from perform.live.messages import Command, Do, Set
from perform.music.beat import Exact
from perform.music.general_midi import CONTROLLER, NOTE_OFF, NOTE_ON, PROGRAM
from perform.piece.actions import PASS, read_control, span_of, swept

_PRESSED = 64
_NEAR = 2.5 / 127
_KINDS = {NOTE_OFF: "note", NOTE_ON: "note", CONTROLLER: "cc", PROGRAM: "program"}


def trigger_of(message: bytes) -> tuple[Trigger, int] | None:
    """What a message is from, on its own channel, and its value."""
    status, kind = message[0] & 0xF0, _KINDS.get(message[0] & 0xF0)
    if kind is None:
        return None
    value = 127 if kind == "program" else 0 if status == NOTE_OFF else message[2]
    return Trigger(kind, message[1], (message[0] & 0x0F) + 1), value


class Controllers:
    """A fader takes over softly: it does nothing until it meets or crosses the present value."""

    def __init__(
        self,
        assignments: dict[Trigger, Assignment],
        value_of: Callable[[str], Exact | float | None],
    ) -> None:
        self.assignments = assignments
        self._value_of = value_of
        self._positions: dict[Trigger, int] = {}
        self._left_at: dict[Trigger, Exact | float | None] = {}

    def find(self, trigger: Trigger) -> Trigger | None:
        """The assigned trigger that this one counts as."""
        either = (trigger, trigger._replace(channel=None))
        return next((each for each in either if each in self.assignments), None)

    def assign(self, trigger: Trigger, assignment: Assignment, position: int) -> None:
        self.assignments[trigger] = assignment
        self._positions[trigger] = position
        self._left_at.pop(trigger, None)

    def command(self, grammar: Grammar, trigger: Trigger, value: int) -> Command | None:
        """What an assigned trigger asks for. Tell `obeyed` once it is done."""
        assignment = self.assignments[trigger]
        before, self._positions[trigger] = self._positions.get(trigger), value
        action, target = read_control(grammar, assignment.target)
        if action != "set":
            pressed = value >= _PRESSED and (value == 127 or (before or 0) < _PRESSED)
            acts = value > 0 if trigger.kind == "note" else pressed
            return Do(action, target) if acts and action != PASS else None
        if trigger.kind == "note" and not value:
            return None
        is_soft = trigger.kind == "cc" and not assignment.jumps
        if is_soft and not self._has_caught(grammar, trigger, target, before, value):
            return None
        return Set(target, swept(grammar, target, Fraction(value, 127), assignment.span))

    def obeyed(self, trigger: Trigger, command: Command) -> None:
        if isinstance(command, Set):
            self._left_at[trigger] = self._value_of(command.name)

    def _has_caught(
        self, grammar: Grammar, trigger: Trigger, name: str, before: int | None, value: int
    ) -> bool:
        current = self._value_of(name)
        first, last = self.assignments[trigger].span or span_of(grammar, name).usual
        if current is None or first == last or self._left_at.get(trigger) == current:
            return True
        goal = min(1.0, max(0.0, (float(current) - first) / (last - first)))
        low, high = sorted((value, value if before is None else before))
        return low / 127 - _NEAR <= goal <= high / 127 + _NEAR
