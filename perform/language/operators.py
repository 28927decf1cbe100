"""The table of built-in words. A row holds every fact about its operator or item.

To add an operator, give it a row here, a function of the same name in `perform.derive.operators`,
and a line in ``docs/language.md``. A row needs only a name, arguments and help: every other field
starts at the value that is safe for any operator. No other module lists operators by name.
"""

from collections.abc import Callable
from enum import Enum, IntEnum, auto
from typing import Any, Literal, NamedTuple

from perform.music.beat import Exact, divided
from perform.music.notes import FASTEST_TEMPO, SLOWEST_TEMPO

FARTHEST = 1_000_000


class Extent(Enum):
    """What an operator does to the length of its item. Here n is the operator's last argument.

    The size estimate, the check for recursion that stops time, and lint all go by this.
    """

    UNKNOWN = auto()  # it may skip, cut, lengthen or repeat its item, so nothing is assumed
    SAME = auto()  # it plays its item, adds no time, and ends if and only if the item does
    PADDED = auto()  # as SAME, but it may take time where its item takes none
    STRETCHED = auto()  # the length is scaled, and nothing plays unless n > 0
    FITTED = auto()  # the length is n beats
    CUT = auto()  # the length is at most n beats, even if the item is endless
    REPEATED = auto()  # the item is played n times
    ENDLESS = auto()  # the item is played for ever, in passes that a performer can hold
    RETIMED = auto()  # the notes take the rhythm of a binding
    GROWN = auto()  # the item is rewritten by the => rules, n times


class ParsedAs(IntEnum):
    """What the melody parser takes an operator for, and the values that `read` must then give."""

    REFUSED = auto()  # `perform parse` names it, and stops
    IGNORED = auto()  # it changes no pitch or time of a single line
    TRANSPOSE = auto()  # whole scale steps
    SHIFT = auto()  # whole semitones
    OCTAVE = auto()  # whole octaves
    INVERT = auto()  # none, to mirror about the first note; or the pitch to subtract each from
    REPLACE = auto()  # a scale step from 0, and the steps that it moves by
    RANGE = auto()  # the lowest and the highest MIDI number
    KEY = auto()  # a key
    STRETCH = auto()  # a factor
    LEGATO = auto()  # a factor
    FIT = auto()  # beats
    TRUNCATE = auto()  # beats
    SKIP = auto()  # beats
    ROTATE = auto()  # beats
    REPEAT = auto()  # the number of passes, and how many of them sound
    REVERSE = auto()
    TIE = auto()
    LOOP = auto()
    MOVE = auto()  # a sign and a shift, for ``sign * pitch + shift``
    MUTE = auto()  # it leaves a rest as long as its item
    DROP = auto()  # it leaves no notes and no time


class BuiltIn(NamedTuple):
    """One row of the table: an operator, or an item that is written as a word.

    `arguments` are as the manual shows them, and their names give their types: ``$…`` is a
    binding, ``name`` a voice, ``key`` a key, ``low`` and ``high`` pitches, ``"file"`` a path, and
    any other a number.
    """

    name: str
    arguments: tuple[str, ...]
    help: str
    extent: Extent = Extent.UNKNOWN
    parsed: ParsedAs = ParsedAs.REFUSED
    read: Callable[..., tuple[Any, ...]] = lambda *values: values
    """Turns the arguments' values into those that the engine's function and the parser both get.
    It raises `ArithmeticError` for values that cannot be played."""
    optional: int = 0  # how many of the last arguments may be left out
    check: Callable[..., str | None] = lambda *values: None
    """Gives the error, at load, for impossible arguments. Those not yet known are `None`."""
    useful: tuple[Exact, Exact] | None = None  # lint warns of a number outside this range
    takes_phrase: bool = False  # lint warns if it is given only the first of several notes
    draws_whole: bool = False  # all of its item is derived before any of it sounds
    model: Literal["harmony", "taste"] | None = None  # the learned model that it needs
    refusal: str = ""  # why the parser refuses it, or what to write instead

    @property
    def usage(self) -> str:
        """Each way to write it, as in ``invert or invert(d)``."""
        counts = range(len(self.arguments) - self.optional, len(self.arguments) + 1)
        return " or ".join(
            f"{self.name}({', '.join(self.arguments[:count])})" if count else self.name
            for count in counts
        )


def distance(amount: Exact) -> int:
    """Return a whole number of steps, semitones or octaves, small enough to pack into a pitch."""
    if not -FARTHEST <= amount <= FARTHEST:
        raise OverflowError(f"a pitch cannot move by more than {FARTHEST:,}")
    return amount // 1


def _read_distance(amount: Exact) -> tuple[int]:
    return (distance(amount),)


def _read_axis(degree: Exact | None = None) -> tuple[int, ...]:
    return () if degree is None else (2 * (distance(degree) - 1),)


def _read_range(low: Exact, high: Exact) -> tuple[int, int]:
    lowest = max(0, min(116, low // 1))  # twelve pitches must fit below 128
    return lowest, max(lowest + 11, min(127, high // 1))


def _check_range(low: Exact | None, high: Exact | None) -> str | None:
    if low is None or high is None or high - low >= 11:
        return None
    return "a range goes from low to high and holds at least twelve pitches, as c4 to b4 does"


def _first_within(what: str, low: int, high: int) -> Callable[..., str | None]:
    problem = f"{what} is from {low} to {high:,}"
    return lambda value, *_: None if value is None or low <= value <= high else problem


def _table(*rows: BuiltIn) -> dict[str, BuiltIn]:
    return {row.name: row for row in rows}


# fmt: off
OPERATORS = _table(
    BuiltIn("transpose", ("n",), "move by n scale steps",
            Extent.SAME, ParsedAs.TRANSPOSE, _read_distance),
    BuiltIn("shift", ("n",), "move by n semitones", Extent.SAME, ParsedAs.SHIFT, _read_distance),
    BuiltIn("octave", ("n",), "move by n octaves", Extent.SAME, ParsedAs.OCTAVE, _read_distance),
    BuiltIn("invert", ("d",), "mirror about the first note, or about degree d",
            Extent.SAME, ParsedAs.INVERT, _read_axis, optional=1),
    BuiltIn("revoice", ("n",), "n times, lift the lowest note of each chord by an octave",
            Extent.SAME, ParsedAs.IGNORED),
    BuiltIn("replace", ("a", "b"), "turn degree a, in any octave, into degree b",
            Extent.SAME, ParsedAs.REPLACE, lambda a, b: (a // 1 - 1, distance(b // 1 - a // 1))),
    BuiltIn("range", ("low", "high"), "fold by octaves into a range of twelve pitches or more",
            Extent.SAME, ParsedAs.RANGE, _read_range, check=_check_range),
    BuiltIn("augment", ("k",), "make k times as long, or twice",
            Extent.STRETCHED, ParsedAs.STRETCH, lambda k=2: (k,), optional=1),
    BuiltIn("diminish", ("k",), "make k times as short, or half as long",
            Extent.STRETCHED, ParsedAs.STRETCH, lambda k=2: (divided(1, k),), optional=1,
            check=lambda k=2: "division by zero" if k == 0 else None),
    BuiltIn("fit", ("b",), "stretch to a length of b beats",
            Extent.FITTED, ParsedAs.FIT, draws_whole=True),
    BuiltIn("lasts", ("b",), "check that the length is b beats",
            Extent.PADDED, ParsedAs.IGNORED, draws_whole=True),
    BuiltIn("truncate", ("b",), "keep at most b beats, and cut the notes there",
            Extent.CUT, ParsedAs.TRUNCATE),
    BuiltIn("skip", ("b",), "drop the first b beats, and the notes that start in them",
            Extent.SAME, ParsedAs.SKIP, lambda b: (max(0, b),)),
    BuiltIn("reverse", (), "play backwards", Extent.PADDED, ParsedAs.REVERSE, draws_whole=True),
    BuiltIn("rotate", ("b",), "move the notes of the first b beats to the end",
            Extent.SAME, ParsedAs.ROTATE, draws_whole=True),
    BuiltIn("repeat", ("n",), "play n times, drawing afresh each time",
            Extent.REPEATED, ParsedAs.REPEAT, lambda n: (n // 1, n // 1)),
    BuiltIn("loop", (), "play for ever, drawing afresh each time", Extent.ENDLESS, ParsedAs.LOOP),
    BuiltIn("euclid", ("k", "n"), "n draws, of which k sound, spread evenly",
            Extent.REPEATED, ParsedAs.REPEAT, lambda k, n: (n // 1, k // 1)),
    BuiltIn("rhythm", ("$r",), "play the notes and chords in the rhythm of $r",
            Extent.RETIMED, refusal="write the rhythm into the notes"),
    BuiltIn("arpeggio", ("b",), "spread each chord upward over its length, b beats a note",
            Extent.SAME, ParsedAs.IGNORED),
    BuiltIn("tie", (), "join touching notes of one pitch", Extent.SAME, ParsedAs.TIE),
    BuiltIn("thin", ("p",), "drop each note with probability p",
            Extent.SAME, useful=(0, 1), refusal="write a note that may be left out as (1 | r)"),
    BuiltIn("velocity", ("v",), "set the velocity, from 1 to 127",
            Extent.SAME, ParsedAs.IGNORED, useful=(1, 127)),
    BuiltIn("accent", ("n",), "add n to the velocity", Extent.SAME, ParsedAs.IGNORED),
    BuiltIn("crescendo", ("a", "b"), "ramp the velocity from a to b",
            Extent.SAME, ParsedAs.IGNORED, useful=(1, 127), draws_whole=True),
    BuiltIn("legato", ("k",), "let notes sound k times as long, in the same rhythm",
            Extent.SAME, ParsedAs.LEGATO),
    BuiltIn("voice", ("name",), "give the notes to a voice",
            Extent.SAME, ParsedAs.IGNORED, takes_phrase=True),
    BuiltIn("key", ("key",), "read the degrees in another key", Extent.SAME, ParsedAs.KEY),
    BuiltIn("over", ("$c",), "read the degrees against the chords of $c",
            Extent.SAME, refusal="it reads chords"),
    BuiltIn("snap", ("$c", "n"), "move to the nearest tone of $c, or the nth above",
            Extent.SAME, read=lambda c, n=0: (c, distance(n)), optional=1,
            refusal="it reads chords"),
    BuiltIn("harmonize", (), "add alto, tenor and bass under a melody",
            Extent.SAME, takes_phrase=True, draws_whole=True, model="harmony"),
    BuiltIn("best", ("n", '"file"'), "of n draws, keep the one that a taste prefers",
            Extent.SAME, optional=1, takes_phrase=True, draws_whole=True, model="taste"),
    BuiltIn("grow", ("n",), "rewrite by the => rules, n times over",
            Extent.GROWN, refusal="only -> rules are parsed"),
    BuiltIn("same", (), "change nothing", Extent.SAME, ParsedAs.IGNORED),
)

ITEMS = _table(
    BuiltIn("degree", ("n",), "a computed scale degree; 0 is the step below 1"),
    BuiltIn("cc", ("number", "value"), "a controller change; both run from 0 to 127",
            check=_first_within("a controller's number", 0, 127), useful=(0, 127)),
    BuiltIn("bend", ("amount",), "a pitch bend, from -1 to 1", useful=(-1, 1)),
    BuiltIn("tempo", ("bpm",), "a tempo change",
            check=_first_within("a tempo", SLOWEST_TEMPO, FASTEST_TEMPO)),
    BuiltIn("changes", ("$c",), "say that $c is the band's harmony from here on"),
    BuiltIn("answer", ("b", "$c"), "b beats in reply to the player, on the chords of $c",
            optional=1, refusal="it depends on a player"),
    BuiltIn("motif", ('"file"',), "the notes of a MIDI file, a score or a recording"),
    BuiltIn("improvise", ('"file"', "b"), "b beats in a learned style, in the key in force"),
    BuiltIn("r", (), "a rest of one beat"),
    BuiltIn("nothing", (), "no notes and no time"),
)
# fmt: on
