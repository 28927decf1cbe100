"""Turns moves of knobs and weights, holds and redraws into events on the derivation's timeline."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence

from perform.derive.chance import nth
from perform.derive.library import TasteScorer
from perform.derive.timeline import (
    Controls,
    Heard,
    HeldChord,
    Hold,
    Marked,
    Move,
    Redraw,
    Timeline,
    TimelineEvent,
)
from perform.derive.trace import Trace, TraceStep
from perform.errors import PerformError
from perform.language.arithmetic import known_value
from perform.language.flow import reachable
from perform.language.knobs import checked_value, edition, find_setting, weight_names
from perform.language.syntax import Grammar, Knob
from perform.music.beat import Exact, Ticks
from perform.music.memo import Memo
from perform.music.notes import Figure

_RECENT_NOTES = 512
_SAVED_TO = 0.001  # a value is rounded when it is written into the file


class Knobs:
    """The knobs, weights and holds of the open piece.

    What is done here is stamped and logged by `stamp`, just before more is derived.
    """

    def __init__(self, grammar: Grammar, moves: Iterable[Move]) -> None:
        self.timeline = Timeline([*moves], open=True)
        self.holds: dict[tuple[str, str], Hold] = {}
        self._waiting: dict[object, TimelineEvent] = {}
        self._last_heard: Heard | None = None
        self.held_chord = ""
        """The symbol of the chord under the player's hand, which is empty before the first."""
        self._tastes: dict[str, Marked] = {}
        self._recent: deque[Trace] = deque(maxlen=_RECENT_NOTES)
        self._follow(grammar)

    def read(self, grammar: Grammar, now: Ticks) -> list[str]:
        """Go by a new text, and return the names whose values have jumped by that.

        Moves on what it has changed end here, even if the old text returns.
        """
        editions = {name: edition(self.grammar, name) for name in self._moved_names()}
        ended = {
            name: self.value(name, now)
            for name in editions
            if editions[name] != edition(grammar, name)
        }
        for name in ended:
            self._waiting.pop((name, False), None)
            self._waiting.pop((name, True), None)
            self._waiting[object()] = Move(0, name, None, editions[name])
        self._follow(grammar)
        still_there = {*grammar.knobs, *weight_names(grammar)} if ended else set()
        return [
            name
            for name, value in ended.items()
            if name in still_there
            and abs(float((self.value(name, now) or 0) - (value or 0))) > _SAVED_TO
        ]

    def _follow(self, grammar: Grammar) -> None:
        self.grammar = grammar
        self._controls = Controls(grammar, self.timeline)
        rules = grammar.rules
        self._recurs = Memo[str, bool](
            lambda name: (
                name in rules
                and not rules[name].is_operator
                and name in reachable(rules[name].uses, lambda used: rules[used].uses)
            )
        )

    def rewind(self, now: Ticks, earlier: Sequence[TimelineEvent], at: Ticks) -> None:
        """Open a new timeline: the `earlier` events, and from `at`, all as it stands at `now`."""
        self.stamp(now)
        carried: list[TimelineEvent] = [
            *self.standing(now),
            *self.holds.values(),
            *self._tastes.values(),
        ]
        carried += [self._last_heard] if self._last_heard else []
        held = [each.symbol for each in earlier if isinstance(each, HeldChord)]
        self.held_chord = self.held_chord or "".join(held[-1:])
        carried += [HeldChord(0, self.held_chord)] if self.held_chord else []
        events = [event._replace(at=min(event.at, at)) for event in earlier]
        events += (event._replace(at=at) for event in carried)
        self.timeline = Timeline(events, open=True)
        self._follow(self.grammar)

    def standing(self, now: Ticks) -> list[Move]:
        """Return the moves that would set a new timeline as this one stands."""
        moved = self.moved(now).items()
        return [Move(0, name, value, edition(self.grammar, name)) for name, value in moved]

    def stamp(self, frontier: Ticks) -> None:
        """Put all that is waiting on the timeline, at `frontier`."""
        self.timeline.events += [event._replace(at=frontier) for event in self._waiting.values()]
        self._waiting.clear()

    def move(self, name: str, value: Exact | float | str, glide: Ticks = 0) -> None:
        """Check a value for a knob or a weight, and go to it over `glide` ticks."""
        exact = checked_value(self.grammar, name, value)
        # A fader sends far more often than anything is derived, so only its last value is kept.
        self._waiting[name, bool(glide)] = Move(0, name, exact, edition(self.grammar, name), glide)
        if not glide:
            self._waiting.pop((name, True), None)

    def heard(self, figure: Figure, began: Ticks) -> None:
        """Give the grammar the player's last phrase, which began at tick `began`."""
        self._last_heard = self._waiting[object()] = Heard(0, figure, began)

    def hold_chord(self, chord: HeldChord) -> None:
        """Put the chord under the player's hand on the timeline, with the stamp that it has."""
        self.held_chord = chord.symbol
        self.timeline.events.append(chord)

    def set_taste(self, name: str, taste: TasteScorer) -> None:
        """Have `taste` choose wherever the grammar uses the taste of that name."""
        if self._tastes.get(name) != (marked := Marked(0, name, taste)):
            self._tastes[name] = self._waiting[object()] = marked

    def value(self, name: str, now: Ticks) -> Exact | None:
        """Return a knob's or a weight's value, or `None` for a weight that rests on a parameter."""
        if isinstance(waiting := self._waiting.get((name, False)), Move):
            return waiting.value
        self._controls.catch_up()
        setting = find_setting(self.grammar, name)
        if isinstance(setting, Knob):
            return self._controls.knob(setting, now)
        knobs = {knob: self.value(knob, now) for knob in self.grammar.knobs}
        return self._controls.dials[name].read(now, known_value(setting.weight, knobs))

    def moved(self, now: Ticks) -> dict[str, Exact]:
        """Return the knobs and weights that have been moved since their text was written."""
        names = self._moved_names()
        return {name: value for name in names if (value := self.value(name, now)) is not None}

    def _moved_names(self) -> list[str]:
        self._controls.catch_up()
        waiting = [event for event in self._waiting.values() if isinstance(event, Move)]
        return [
            *(name for name, dial in self._controls.dials.items() if dial.is_moved),
            *(move.name for move in waiting if move.value is not None),
        ]

    def sounded(self, origin: Trace) -> None:
        """Remember how a note that was sent was derived, for `hold` and `redraw`."""
        self._recent.append(origin)

    def hold(self, rule: str, on: bool | None) -> bool:
        """Hold or let go the latest draw of a rule, and return whether it is now held.

        With no rule, it is what repeats in each voice. With `on` as None, it toggles.
        """
        held = [key for key in self.holds if rule in ("", key[0])]
        if on is False or (on is None and held):
            for key in held:
                self._waiting[key] = self.holds.pop(key)._replace(place=None)
            return False
        for step in self._latest(rule):
            key = (step.cause.name, step.voice)
            self._waiting[key] = self.holds.setdefault(key, Hold(0, *key, step.place))
        return True

    def hold_again(self, holds: Iterable[Hold]) -> None:
        """Restore the holds of an earlier performance."""
        for hold in holds:
            self._waiting[hold[1:3]] = self.holds[hold[1:3]] = hold

    def redraw(self, rule: str) -> None:
        """Draw a rule anew, even if it is held. With no rule, it is whatever repeats."""
        for key, hold in self.holds.items():
            if rule in ("", key[0]) and hold.place is not None:
                self._waiting[key] = self.holds[key] = hold._replace(place=nth(hold.place, 0))
        targets = {rule} if rule else {step.cause.name for step in self._latest("")}
        for target in sorted(targets - {held for held, _ in self.holds}):
            self._waiting[object()] = Redraw(0, target)

    def _latest(self, rule: str) -> list[TraceStep]:
        """Return each voice's step of `rule`, or of the repeat, that last led to a note."""
        latest: dict[tuple[str, str], TraceStep] = {}
        for origin in reversed(self._recent):
            steps = (each for each in origin.steps() if each.cause[:2] == ("rule", rule))
            for step in reversed(list(steps if rule else self._repeats(origin.ways[0].path()))):
                latest.setdefault((step.cause.name, step.voice), step)
        if not latest:
            raise PerformError(
                f"{rule} has not sounded lately" if rule else "nothing is repeating yet"
            )
        return list(latest.values())

    def _repeats(self, path: list[TraceStep]) -> Iterator[TraceStep]:
        """Yield the outermost loop's pass, or the uses of the outermost rule that uses itself."""
        for step in path:
            kind, name = step.cause[:2]
            if kind == "pass":
                yield step
                return
            if kind == "rule" and self._recurs[name]:
                yield from (each for each in path if each.cause[:2] == ("rule", name))
                return
