"""The built-in words. The parser, the checker and the manual all read this table."""

from typing import NamedTuple


class BuiltIn(NamedTuple):
    """`arguments` are as the manual shows them, and their names tell how each is read.

    ``$…`` is a binding, ``name`` a voice, ``key`` a key, ``low`` and ``high`` pitches,
    ``"file"`` a path, and any other a number. The last `optional` of them may be left out.
    """

    name: str
    arguments: tuple[str, ...]
    help: str
    optional: int = 0
    draws_whole: bool = False

    @property
    def usage(self) -> str:
        counts = range(len(self.arguments) - self.optional, len(self.arguments) + 1)
        return " or ".join(
            f"{self.name}({', '.join(self.arguments[:count])})" if count else self.name
            for count in counts
        )


def _table(*entries: BuiltIn) -> dict[str, BuiltIn]:
    return {entry.name: entry for entry in entries}


OPERATORS = _table(
    BuiltIn("transpose", ("n",), "move by n scale steps"),
    BuiltIn("shift", ("n",), "move by n semitones"),
    BuiltIn("octave", ("n",), "move by n octaves"),
    BuiltIn("invert", ("d",), "mirror about the first note, or about degree d", optional=1),
    BuiltIn("revoice", ("n",), "n times, lift the lowest note of each chord by an octave"),
    BuiltIn("replace", ("a", "b"), "turn degree a, in any octave, into degree b"),
    BuiltIn("range", ("low", "high"), "fold by octaves into a range of twelve pitches or more"),
    BuiltIn("augment", ("k",), "make k times as long, or twice", optional=1),
    BuiltIn("diminish", ("k",), "make k times as short, or half as long", optional=1),
    BuiltIn("fit", ("b",), "stretch to a length of b beats", draws_whole=True),
    BuiltIn("lasts", ("b",), "check that the length is b beats", draws_whole=True),
    BuiltIn("truncate", ("b",), "keep at most b beats, and cut the notes there"),
    BuiltIn("skip", ("b",), "drop the first b beats, and the notes that start in them"),
    BuiltIn("reverse", (), "play backwards", draws_whole=True),
    BuiltIn("rotate", ("b",), "move the notes of the first b beats to the end", draws_whole=True),
    BuiltIn("repeat", ("n",), "play n times, drawing afresh each time"),
    BuiltIn("loop", (), "play for ever, drawing afresh each time"),
    BuiltIn("euclid", ("k", "n"), "n draws, of which k sound, spread evenly"),
    BuiltIn("rhythm", ("$r",), "play the notes and chords in the rhythm of $r"),
    BuiltIn("arpeggio", ("b",), "spread each chord upward over its length, b beats a note"),
    BuiltIn("tie", (), "join touching notes of one pitch"),
    BuiltIn("thin", ("p",), "drop each note with probability p"),
    BuiltIn("velocity", ("v",), "set the velocity, from 1 to 127"),
    BuiltIn("accent", ("n",), "add n to the velocity"),
    BuiltIn("crescendo", ("a", "b"), "ramp the velocity from a to b", draws_whole=True),
    BuiltIn("legato", ("k",), "let notes sound k times as long, in the same rhythm"),
    BuiltIn("voice", ("name",), "give the notes to a voice"),
    BuiltIn("key", ("key",), "read the degrees in another key"),
    BuiltIn("over", ("$c",), "read the degrees against the chords of $c"),
    BuiltIn("snap", ("$c", "n"), "move to the nearest tone of $c, or the nth above", optional=1),
    BuiltIn("harmonize", (), "add alto, tenor and bass under a melody", draws_whole=True),
    BuiltIn(
        "best",
        ("n", '"file"'),
        "of n draws, keep the one that a taste prefers",
        optional=1,
        draws_whole=True,
    ),
    BuiltIn("grow", ("n",), "rewrite by the => rules, n times over"),
    BuiltIn("same", (), "change nothing"),
)

ITEMS = _table(
    BuiltIn("degree", ("n",), "a computed scale degree; 0 is the step below 1"),
    BuiltIn("cc", ("number", "value"), "a controller change; both run from 0 to 127"),
    BuiltIn("bend", ("amount",), "a pitch bend, from -1 to 1"),
    BuiltIn("tempo", ("bpm",), "a tempo change"),
    BuiltIn(
        "answer", ("b", "$c"), "b beats in reply to the player, on the chords of $c", optional=1
    ),
    BuiltIn("motif", ('"file"',), "the notes of a MIDI file, a score or a recording"),
    BuiltIn("improvise", ('"file"', "b"), "b beats in a learned style, in the key in force"),
    BuiltIn("r", (), "a rest of one beat"),
    BuiltIn("nothing", (), "no notes and no time"),
)
