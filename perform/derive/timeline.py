"""The timeline: an open log of all that a performer did to change the notes.

Each event is stamped with the first tick that had not been derived when it came, so deriving
again from the start, against the same log, gives the same music.
"""

from bisect import bisect_right
from collections import defaultdict
from dataclasses import dataclass, field
from fractions import Fraction
from typing import NamedTuple, TypeAlias

from perform.derive.chance import ChoiceKey, nth
from perform.derive.library import TasteScorer
from perform.language import syntax as s
from perform.language.knobs import edition
from perform.music.beat import Exact, Ticks, exact, to_beats
from perform.music.memo import Memo
from perform.music.notes import START, Figure, FigureNote

Parts: TypeAlias = tuple[tuple[FigureNote, ...], ...]
"""What a model has written: a line, or several."""

_GLIDE_STEPS = 128
_MOST_REMEMBERED = 2_048


class Move(NamedTuple):
    """An event: a knob or a weight (``Vary.2``) goes to a value, at once or over `glide` ticks.

    It holds only while the knob's or the rule's text is of the `edition` that it was made on. With
    no value, it is back to what the text gives.
    """

    at: Ticks
    name: str
    value: Exact | None
    edition: int | None
    glide: Ticks = 0


class Hold(NamedTuple):
    """An event: every use of a rule or pass of a loop, in one voice, draws as at `place`.

    `None` lets go.
    """

    at: Ticks
    target: str
    voice: str
    place: ChoiceKey | None


class Redraw(NamedTuple):
    """An event: the uses of a rule, or the passes of a loop, draw otherwise from now on."""

    at: Ticks
    target: str


class Heard(NamedTuple):
    """An event: the performer ended a phrase, which is counted from the barline at `began`."""

    at: Ticks
    figure: Figure
    began: Ticks


class HeldChord(NamedTuple):
    """An event: the chord under the performer's hand, as a symbol, for notes that start from `at`.

    Unlike the others, it is stamped with the time of the key, which has been derived already.
    Once all its keys are down, it comes again with a time to strike the sounding notes anew.
    """

    at: Ticks
    symbol: str
    restrikes_at: Ticks | None = None


class Reply(NamedTuple):
    """An event: what a model gave, so that deriving again never asks it twice."""

    at: Ticks
    ticket: int
    figure: Figure


class Won(NamedTuple):
    """An event: which draw a `best` kept."""

    at: Ticks
    ticket: int
    draw: int


class Marked(NamedTuple):
    """An event: a taste, by its name in the grammar, as the performer's latest mark left it."""

    at: Ticks
    name: str
    taste: TasteScorer


TimelineEvent: TypeAlias = Move | Hold | Redraw | Heard | HeldChord | Reply | Won | Marked


@dataclass
class Timeline:
    """Events in the order that they came. One that is not `open` will get no more."""

    events: list[TimelineEvent] = field(default_factory=list)
    open: bool = False
    written: list[Reply] = field(default_factory=list)
    """What models have written, until the take has it. There is too much to keep for good."""
    _remembered: dict[int, Parts] = field(default_factory=dict)

    def remember(self, now: Ticks, ticket: int, parts: Parts) -> None:
        """Keep a model's notes, so that deriving again need not ask.

        What is forgotten would come out the same.
        """
        if self.open:
            self.written += (
                Reply(now, nth(ticket, n), Figure(each, 0)) for n, each in enumerate(parts)
            )
            self._remembered[ticket] = parts
            if len(self._remembered) > _MOST_REMEMBERED:
                del self._remembered[next(iter(self._remembered))]

    def recall(self, ticket: int) -> Parts | None:
        """Return the notes that `remember` has kept for a request, if it still has them."""
        if (parts := self._remembered.pop(ticket, None)) is not None:
            self._remembered[ticket] = parts  # as the newest
        return parts


class Dial:
    """The value of one knob or weight through time."""

    def __init__(self) -> None:
        self.stamps: list[Ticks] = []
        self._moves: list[tuple[Move, Exact | None]] = []

    @property
    def at_rest(self) -> bool:
        """Whether it has had one value from the start."""
        return not any(move.at or move.glide or move.value is None for move, _ in self._moves)

    @property
    def is_moved(self) -> bool:
        """Whether its latest move overrides the text."""
        return bool(self._moves) and self._moves[-1][0].value is not None

    def turn(self, move: Move, written: Exact | None) -> None:
        """Add a move. `written` is the text's value, which a first glide starts from."""
        self._moves.append((move, self.read(move.at, written) if move.glide else None))
        self.stamps.append(move.at)

    def read(self, now: Ticks, written: Exact | None) -> Exact | None:
        """Return its value at `now`; `written` is what the text gives, where that is known."""
        index = bisect_right(self.stamps, now)
        if not index:
            return written
        move, start = self._moves[index - 1]
        if move.value is None:
            return written
        if now >= move.at + move.glide or (start := written if start is None else start) is None:
            return move.value
        # Few and simple values, since a gliding stretch would otherwise breed huge denominators.
        way = Fraction((now - move.at) * _GLIDE_STEPS // move.glide, _GLIDE_STEPS)
        return exact((start + (move.value - start) * way).limit_denominator(1000))


class Controls:
    """An index of a timeline's events, which gives one grammar its knobs and inputs at any time."""

    def __init__(self, grammar: s.Grammar, timeline: Timeline) -> None:
        self._grammar = grammar
        self.timeline = timeline
        self._read = 0
        self._editions = Memo[str, int | None](lambda name: edition(grammar, name))
        self._holds: dict[tuple[str, str], list[Hold]] = defaultdict(list)
        self._redraws: dict[str, list[Ticks]] = defaultdict(list)
        self.dials: dict[str, Dial] = defaultdict(Dial)
        self.steered: set[str] = set()
        self._stamps: list[Ticks] = []
        self._calm_from: list[Ticks] = [0]  # when the glides of so many moves are all over
        self.heard = [Heard(0, Figure((), to_beats(grammar.heading.meter.bar)), 0)]
        self.held = [HeldChord(0, "")]
        self.transposition = grammar.transposition
        self.replies: dict[int, Figure] = {}
        self.winners: dict[int, int] = {}
        self._marks: dict[str, list[Marked]] = defaultdict(list)

    def catch_up(self) -> set[str]:
        """Take in the events that are new, and return the names that they touch."""
        touched = set()
        news = self.timeline.events[self._read :]
        self._read += len(news)
        for event in news:
            match event:
                case Move() if self._is_current(event):
                    knob = self._grammar.knobs.get(event.name)
                    self.dials[event.name].turn(event, knob.value if knob else None)
                    touched.add(event.name.partition(".")[0])
                    self._stamps.append(event.at)
                    self._calm_from.append(max(self._calm_from[-1], event.at + event.glide))
                case Hold():
                    self._holds[event.target, event.voice].append(event)
                case Redraw():
                    self._redraws[event.target].append(event.at)
                case Heard():
                    self.heard.append(event)
                case HeldChord():
                    self.held.append(event._replace(at=max(event.at, self.held[-1].at)))
                case Reply():
                    self.replies[event.ticket] = event.figure
                case Won():
                    self.winners[event.ticket] = event.draw
                case Marked():
                    self._marks[event.name].append(event)
            if isinstance(event, Hold | Redraw):
                self.steered.add(event.target)
                touched.add(event.target)
        return touched

    def _is_current(self, move: Move) -> bool:
        return move.edition == self._editions[move.name]

    def era(self, now: Ticks) -> int | None:
        """Return a number that holds until a knob or weight changes; `None` during a glide."""
        moves = bisect_right(self._stamps, now)
        return moves if now >= self._calm_from[moves] else None

    def heard_by(self, now: Ticks) -> int:
        """Return how many phrases have been heard, which is also where the last is in `heard`."""
        return bisect_right(self.heard, now, lo=1, key=lambda heard: heard.at) - 1

    def held_by(self, now: Ticks) -> int:
        """Return where in `held` the chord at `now` is."""
        return bisect_right(self.held, now, lo=1, key=START) - 1

    def held_at(self, now: Ticks) -> str:
        """Return the symbol of the chord that is held at `now`, which is empty before the first."""
        return self.held[self.held_by(now)].symbol

    def log_reply(self, now: Ticks, ticket: int, figure: Figure) -> None:
        """Keep the continuator's reply, and add it to the timeline."""
        self.replies[ticket] = figure
        self.timeline.events.append(Reply(now, ticket, figure))

    def log_winner(self, now: Ticks, ticket: int, draw: int) -> None:
        """Add the draw that a `best` kept to an open timeline, if that is news."""
        if self.timeline.open and self.winners.get(ticket) != draw:
            self.winners[ticket] = draw
            self.timeline.events.append(Won(now, ticket, draw))

    def taste(self, name: str, now: Ticks) -> TasteScorer | None:
        """Return a taste as marks have left it by `now`, if there have been any."""
        marks = self._marks.get(name, ())
        index = bisect_right(marks, now, key=lambda marked: marked.at)
        return marks[index - 1].taste if index else None

    def never_moves(self, name: str) -> bool:
        """Tell whether a knob keeps, for good, the value that it has at the start."""
        return not self.timeline.open and self.dials[name].at_rest

    def knob(self, knob: s.Knob, now: Ticks) -> Exact:
        """Return a knob's value at `now`."""
        value = self.dials[knob.name].read(now, knob.value)
        assert value is not None
        return value // 1 if knob.whole else value

    def steer(self, target: str, voice: str, now: Ticks, place: ChoiceKey) -> ChoiceKey:
        """Return the place to draw at instead of `place`, given holds and redraws."""
        holds = self._holds.get((target, voice), ())
        index = bisect_right(holds, now, key=lambda hold: hold.at)
        if index and (held := holds[index - 1].place) is not None:
            return held
        redraws = bisect_right(self._redraws.get(target, ()), now)
        return nth(place, -1 - redraws) if redraws else place
