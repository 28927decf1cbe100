"""The words of a grammar's text, for an editor: their kinds, their help and their completion.

It goes a line at a time and never parses, so it is quick, and works on a text that is broken.
"""

import re
from collections.abc import Iterator

from perform.language.operators import ITEMS, OPERATORS
from perform.music.general_midi import DRUMS, INSTRUMENTS
from perform.music.key import SCALES

STATEMENTS = {
    "title": 'title "…": the name of the piece',
    "tempo": "tempo 96: quarter notes a minute",
    "meter": "meter 6/8: the length of a bar",
    "pickup": "pickup 1: the beats before the first barline, in scores and MIDI files",
    "key": "key F# minor: the tonic and the scale",
    "swing": "swing 2/3: where the off-beat eighth falls in the beat",
    "seed": "seed 7: the same seed gives the same music",
    "voice": "voice bass channel=2 instrument=cello: a named part",
    "knob": "knob size = 4 in 1..16: a number to turn while it plays",
}
_ROWS = OPERATORS | ITEMS
_BUILT_IN = {name: f"{row.usage}: {row.help}" for name, row in _ROWS.items()}
_TAKES_A_KEY = "|".join(name for name, row in _ROWS.items() if row.arguments[:1] == ("key",))
_IN_RULES = {
    **_BUILT_IN,
    "$heard": "$heard: the player's last phrase",
    "$held": "$held: the chord under the player's hand",
    **{drum: f"{drum}: a drum" for drum in DRUMS},
}
_TOKEN = re.compile(
    r"""(?P<comment>(?<!\S)\#.*)
    |(?P<string>["“][^"”]*["”]?)
    |(?P<sign>->|=>|[→⇒|&]|\b(?:if|and|or|not|in)\b)
    |(?P<weight>@(?:[\w./]+|\((?:[^()]|\([^()]*\))*\))?)
    |(?P<binding>\$\w*)
    |(?P<note>\b[A-Ga-g][\#b♯♭]?\d\b|(?<![\w*/.])\d+(?:\.\d+)?[\#b♯♭',]*)
    |(?P<rule>\b[A-Z]\w*)
    |(?P<word>\b[a-z]\w*(?:-[a-z]+)*)""",
    re.VERBOSE,
)
_WORD = re.compile(r"\$\w*|[^\W\d]\w*(?:-[a-z]+)*-?")
_RULE = re.compile(r"^(?:[^\s#][^#\n<]*<\s*)?([A-Z]\w*)[^#\n]*?(?:->|=>|→|⇒)[^#\n]*", re.MULTILINE)
_DECLARED = re.compile(r"^(?:voice|knob)[ \t]+(\w+).*", re.MULTILINE)
_BOUND = re.compile(r"(\$\w+)\s*=[^#\n]{0,60}")


def kinds_of_word(line: str) -> Iterator[tuple[int, int, str]]:
    """Yield the start, end and kind of each thing on a line that deserves a colour."""
    for token in _TOKEN.finditer(line):
        kind = token.lastgroup or ""
        if kind == "rule" and line.startswith("key "):
            continue
        if kind == "word":
            if token.start() == 0 and token[0] in STATEMENTS:
                kind = "statement"
            elif token[0] in DRUMS or token[0] == "r":
                kind = "note"
            elif token[0] in _BUILT_IN:
                kind = "operator"
            else:
                continue
        yield *token.span(), kind


class Vocabulary:
    """The built-in words, and the rules, knobs, voices and bindings of one text."""

    def __init__(self, text: str = "") -> None:
        self.text = text
        self._own: dict[str, str] = {}
        for pattern in (_RULE, _DECLARED, _BOUND):
            for found in pattern.finditer(text):
                self._own.setdefault(found[1], " ".join(found[0].split()))

    def _words(self, line: str, start: int) -> dict[str, str]:
        """Return the words that may stand at this place, each with its help."""
        if start == 0:
            return STATEMENTS | {
                name: said for name, said in self._own.items() if name[0].isupper()
            }
        if re.search(r"instrument\s*=\s*$", line[:start]):
            return {name: f"{name}: a General MIDI instrument" for name in INSTRUMENTS}
        if re.search(rf"\b(?:key|{_TAKES_A_KEY})[ (]+\S+\s+$", line[:start]):
            return {name: f"{name}: semitones {SCALES[name]}" for name in SCALES}
        if line.startswith("voice "):
            return {"instrument": STATEMENTS["voice"], "channel": STATEMENTS["voice"]}
        return self._own | _IN_RULES

    def help_at(self, line: str, column: int) -> str:
        """Return the help for the word at the cursor, or the operator whose brackets it is in."""
        if _is_prose(line, column):
            return ""
        for word in _WORD.finditer(line):
            if word.start() <= column <= word.end():
                if said := self._words(line, word.start()).get(word[0]):
                    return said
                break
        call = re.search(r"(\w+)\([^()]*$", line[:column])
        statement = STATEMENTS.get(line.partition(" ")[0], "")
        return (self._own | _BUILT_IN).get(call[1], "") if call else statement

    def completions(self, line: str, column: int) -> tuple[str, dict[str, str]]:
        """Return the word that ends at the cursor, and the longer ones that it may become."""
        word = next((each for each in _WORD.finditer(line) if each.end() == column), None)
        if word is None or _is_prose(line, column) or line[: word.start()][-1:].isdigit():
            return "", {}
        words = self._words(line, word.start())
        return word[0], {
            w: said for w, said in words.items() if w.startswith(word[0]) and w != word[0]
        }


def opening(word: str, line: str) -> str:
    """Return what has to follow a word that is completed at the end of `line`: a bracket, or
    nothing.
    """
    row, is_statement = _ROWS.get(word), word.startswith(line)
    return "(" if row and len(row.arguments) > row.optional and not is_statement else ""


def _is_prose(line: str, column: int) -> bool:
    spans = kinds_of_word(line)
    return any(a < column <= b and kind in ("comment", "string") for a, b, kind in spans)
