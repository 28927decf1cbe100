"""Where a note came from: always its place in the text and, if asked for, the way there."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from perform.derive.chance import ChoiceKey

_LONGEST, _KEPT_AT_EACH_END = 256, 64
_MOST_RECALLS = 8


class Site(NamedTuple):
    """An offset into the text, and the rule that it lies in."""

    rule: str
    at: int


class Cause(NamedTuple):
    """One thing in the text that a derivation can pass through.

    `name` is a rule's, an operator's or a binding's, or what a hold calls a loop. `number` counts
    a rule's or a group's alternatives from 1.
    """

    kind: Literal["rule", "growth", "choice", "operator", "pass", "binding", "recall"]
    name: str
    site: Site
    number: int = 0


class TraceStep:
    """One passage through a cause, linked to the step that led to it."""

    __slots__ = ("arguments", "cause", "depth", "parent", "place", "voice")

    def __init__(
        self,
        parent: "TraceStep | None",
        cause: Cause,
        arguments: tuple[object, ...],
        place: ChoiceKey,
        voice: str,
    ) -> None:
        if parent is not None and parent.depth >= _LONGEST:
            parent = parent._shortened()
        self.parent = parent
        self.cause = cause
        self.arguments = arguments
        self.place = place
        self.voice = voice
        self.depth: int = parent.depth + 1 if parent else 1

    def path(self) -> list["TraceStep"]:
        """Return the steps from the piece down to this one."""
        steps = [self]
        while (parent := steps[-1].parent) is not None:
            steps.append(parent)
        return steps[::-1]

    def _shortened(self) -> "TraceStep":
        """Return the same way without its middle, so that endless recursion keeps flat memory."""
        path = self.path()
        last = path[_KEPT_AT_EACH_END]
        for step in path[-_KEPT_AT_EACH_END:]:
            last = TraceStep(last, step.cause, step.arguments, step.place, step.voice)
        return last


class Trace:
    """A note's site, and the last step of each way that led to it.

    A note of a binding has several ways: first where it was played, last where it was drawn.
    """

    __slots__ = ("site", "ways")

    def __init__(self, origin: "Site | Trace", way: TraceStep) -> None:
        earlier = origin.ways[-_MOST_RECALLS:] if isinstance(origin, Trace) else ()
        self.site: Site = origin.site if isinstance(origin, Trace) else origin
        self.ways: tuple[TraceStep, ...] = (way, *earlier)

    @property
    def rule(self) -> str:
        """The name of the rule that the note is written in."""
        return self.site.rule

    # Unisons are sorted by their sites, and one of them may not have been traced.
    def __eq__(self, other: object) -> bool:
        return self.site == getattr(other, "site", other)

    def __lt__(self, other: "Site | Trace") -> bool:
        return self.site < (other.site if isinstance(other, Trace) else other)

    def __gt__(self, other: "Site | Trace") -> bool:
        return other < self.site

    def steps(self) -> Iterator[TraceStep]:
        """Return the rules, alternatives and operators behind the note, outermost first."""
        yield from self.ways[0].path()
        for way in self.ways[1:]:
            path = way.path()
            bound = (n for n in reversed(range(len(path))) if path[n].cause.kind == "binding")
            yield from path[next(bound, 0) :]
