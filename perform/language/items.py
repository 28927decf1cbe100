"""Reads the right-hand side of a rule.

Operators and ``$name =`` are left standing in their sequences. Which rules are operators is
known only once the whole file is read, and then `attach` gives each its item.
"""

import re
from contextlib import suppress
from typing import cast

from perform.errors import PerformError, did_you_mean
from perform.language import syntax as s
from perform.language.expressions import (
    IDENTIFIER,
    another_argument,
    formula,
    read_expression,
    read_operand,
    read_operands,
)
from perform.language.operators import ITEMS, OPERATORS, BuiltIn
from perform.language.scanner import Scanner, statements
from perform.language.source import GrammarError, Source
from perform.music.chord import read_chord
from perform.music.general_midi import DRUMS
from perform.music.key import SCALES, MusicalKey, key_of
from perform.music.notes import ChangeKind
from perform.music.pitch import OCTAVE, SEMITONE, accidentals, read_note

ARROW = re.compile(r"-{1,3}>|={1,3}>|[→⟶⇒⟹]")
NOTE = re.compile(r"[a-gA-G](?:#{0,2}|[bB]{0,2})[0-9](?!\w)")
HYPHENATED = re.compile(r"[^\W\d]\w*(?:-\w+)*")
QUOTED = re.compile(r'"([^"\r\n]*)"')
_DEGREE = re.compile(r"([0-9]+)([b#,']*)")
_RUN_ON = re.compile(r"[\w.]")
_NEGATIVE_DEGREE = re.compile(r"-[0-9]")
_TONIC = re.compile(r"([a-g][#b]?)(m?)(?![\w#])", re.IGNORECASE | re.ASCII)
_SCALE_NAME = re.compile(r"[a-zA-Z]+(?:[-_ \t]+[a-zA-Z]+)*")
_SEMITONES = re.compile(r"[0-9]{1,2}(?:[\s,]+[0-9]{1,2})*(?![0-9])")
_EQUALS = re.compile(r"=(?!>)")
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_ENDS_SEQUENCE = frozenset(["", "|", "&", "@", ")", "]", "}"])
_HIGHEST_DEGREE = 999


def read_alternatives(scanner: Scanner) -> tuple[s.Alternative, ...]:
    """Read alternatives separated by ``|``, each with its weight."""
    alternatives = []
    scanner.skip("|")  # a list may be written with a bar before each line
    while True:
        at = scanner.at
        sides = [_read_sequence(scanner)]
        while scanner.skip("&"):
            sides.append(_read_sequence(scanner))
        item = sides[0] if len(sides) == 1 else s.Together(at, tuple(sides))
        end = scanner.taken_to
        alternatives.append(s.Alternative(at, item, *_read_weight(scanner, end)))
        if not scanner.skip("|"):
            return tuple(alternatives)


def _read_weight(scanner: Scanner, end: int) -> tuple[s.Expression, int, tuple[int, int] | None]:
    if not scanner.skip("@"):
        return s.Number(end, 1), end, None
    at = scanner.at
    weight = read_operand(scanner) if scanner.next != "-" else s.Number(at, -1)
    if scanner.skip("/"):
        weight = formula(scanner, at, "/", weight, read_operand(scanner))
    if isinstance(weight, s.Number) and weight.value < 0:
        raise scanner.error("a weight cannot be below 0", at)
    if scanner.next not in _ENDS_SEQUENCE - {"&", "@"}:
        raise scanner.expected("| after a weight, which ends its alternative")
    return weight, end, (at, scanner.taken_to)


def _read_sequence(scanner: Scanner) -> s.Sequence:
    at, items = scanner.at, []
    while scanner.next not in _ENDS_SEQUENCE:
        item = _read_group(scanner) if scanner.next in _CLOSERS else _read_word(scanner)
        items.append(_read_stretch(scanner, item) if scanner.next in ("*", "/") else item)
    if not items:
        raise scanner.expected("a note, a rule or a group (for silence, write r or nothing)")
    return s.Sequence(at, tuple(items))


def _read_group(scanner: Scanner) -> s.Node:
    at, opener = scanner.at, scanner.next
    scanner.descend()
    scanner.skip(opener)
    alternatives = read_alternatives(scanner)
    if scanner.done:
        raise scanner.error(f"this {opener} is never closed: add {_CLOSERS[opener]}", at)
    if not scanner.skip(_CLOSERS[opener]):
        line, column = scanner.source.locate(at)
        raise scanner.expected(f"{_CLOSERS[opener]} to close the {opener} at {line}:{column}")
    scanner.ascend()
    plain = len(alternatives) == 1 and alternatives[0].weight_span is None
    inside = alternatives[0].item if plain else s.Choice(at, alternatives)
    if opener == "(":
        return inside
    return s.Branch(at, inside) if opener == "[" else s.Braces(at, inside)


def _read_stretch(scanner: Scanner, item: s.Node) -> s.Stretch:
    factor: s.Expression = s.Number(scanner.at, 1)
    levels = 0
    while (sign := scanner.next) in ("*", "/"):
        at = scanner.at
        scanner.skip(sign)
        scanner.descend()
        levels += 1
        factor = formula(scanner, at, sign, factor, read_operand(scanner))
    scanner.ascend(levels)
    return s.Stretch(item.at, item, factor)


def _read_word(scanner: Scanner) -> s.Node:
    at, first = scanner.at, scanner.next
    if degree := scanner.take(_DEGREE):
        return _degree(scanner, degree)
    if (name := scanner.take(NOTE)) and (note := read_note(name[0])):
        return s.FixedPitch(at, name[0], note)
    if first.isupper() and (name := scanner.take(IDENTIFIER)):
        return s.Use(at, name[0], read_operands(scanner, name[0]))
    if name := scanner.take(HYPHENATED):
        return _read_built_in(scanner, at, name[0])
    if first == '"':
        return _read_chord(scanner)
    if first == "$":
        recall = _read_recall(scanner)
        return s.Bind(at, recall.name, s.Operand(at)) if scanner.take(_EQUALS) else recall
    if scanner.peek(ARROW):
        raise scanner.error("a second arrow: start each rule in the first column of its own line")
    if scanner.peek(_NEGATIVE_DEGREE):
        raise scanner.error(
            "degrees start at 1: write 7, for the step below, or - 1 to move the cursor down"
        )
    if scanner.skip("+") or scanner.skip("-"):
        return s.CursorMove(at, first, 1 if first == "+" else -1)
    raise scanner.expected("a note, a rule or an operator")


def _degree(scanner: Scanner, match: re.Match[str]) -> s.Degree:
    at, digits, signs = match.start(), match[1].lstrip("0"), match[2]
    if not digits:
        raise scanner.error("degrees start at 1: write 7, for the step below, or r for a rest", at)
    if len(digits) > len(str(_HIGHEST_DEGREE)):
        raise scanner.error(f"degrees stop at {_HIGHEST_DEGREE}: put spaces between notes", at)
    if scanner.touching and scanner.peek(_RUN_ON):
        raise scanner.expected(f"a space or a stretch, as in {match[0]}*1.5, after a degree")
    octaves = signs.count("'") - signs.count(",")
    return s.Degree(
        at, match[0], int(digits) - 1 + octaves * OCTAVE + accidentals(signs) * SEMITONE
    )


def _read_chord(scanner: Scanner) -> s.ChordSymbol:
    at = scanner.at
    quoted = scanner.take(QUOTED)
    if quoted is None:
        raise scanner.error('this chord has no closing "')
    chord = read_chord(quoted[1]) if len(quoted[1]) < 40 else None
    if chord is None:
        raise scanner.error(
            f'unknown chord "{quoted[1][:40]}": write one such as "Dm7", "C/E" or "V7"', at
        )
    return s.ChordSymbol(at, quoted[0], chord)


def _read_recall(scanner: Scanner) -> s.Recall:
    at = scanner.at
    if not scanner.skip("$") or not scanner.touching:
        raise scanner.expected("a binding's name, such as $theme")
    name = scanner.need(IDENTIFIER, "a binding's name, such as $theme")[0]
    return s.Recall(at, f"${name}", name)


def _read_built_in(scanner: Scanner, at: int, word: str) -> s.Node:
    if word in DRUMS:
        return s.Drum(at, word, DRUMS[word])
    if word in OPERATORS:
        return s.Operator(at, word, _read_arguments(scanner, at, OPERATORS[word]))
    if word in ("r", "nothing"):
        return s.Rest(at, word, int(word == "r"))
    if word in ("answer", "motif", "improvise"):
        return s.LearnedItem(at, word, _read_arguments(scanner, at, ITEMS[word]))
    if word == "changes":
        return s.ChordChart(at, cast(s.Recall, _read_arguments(scanner, at, ITEMS[word])[0]))
    if word in ITEMS:
        numbers = cast(tuple[s.Expression, ...], _read_arguments(scanner, at, ITEMS[word]))
        if word == "degree":
            return s.ComputedDegree(at, numbers[0])
        return s.ChangeItem(at, cast(ChangeKind, word), numbers)
    if read_note(word):
        sharp = "#" if scanner.touching and scanner.next == "#" else ""
        raise scanner.error(f"the note {word}{sharp} needs an octave, as in {word}{sharp}4", at)
    rules = re.findall(r"^[A-Z]\w*", scanner.source.text, re.MULTILINE)
    hint = did_you_mean(word, [*DRUMS, *ITEMS, *OPERATORS, *rules])
    raise scanner.error(f"unknown word {word}{hint}", at)


def _read_arguments(scanner: Scanner, at: int, built_in: BuiltIn) -> tuple[s.Argument, ...]:
    name, arguments = built_in.name, []
    if scanner.touching and scanner.skip("(") and not scanner.skip(")"):
        if not built_in.arguments:
            raise scanner.error(f"{name} takes no arguments: put a space before the group", at)
        for kind in built_in.arguments:
            arguments.append(_read_argument(scanner, kind))
            if not another_argument(scanner, name):
                break
        else:
            raise scanner.error(f"too many arguments: write {built_in.usage}", at)
    if len(arguments) < len(built_in.arguments) - built_in.optional:
        touch = (
            ", with no space before the bracket" if not arguments and scanner.next == "(" else ""
        )
        raise scanner.error(f"{name} needs more arguments: write {built_in.usage}{touch}", at)
    return tuple(arguments)


def _read_argument(scanner: Scanner, kind: str) -> s.Argument:
    at = scanner.at
    if kind.startswith("$"):
        return _read_recall(scanner)
    if kind == "name":
        return s.VoiceName(at, scanner.need(HYPHENATED, "a voice's name")[0])
    if kind == '"file"':
        quoted = scanner.need(QUOTED, 'a file in quotes, such as "theme.mid"')
        return s.FileName(at, quoted[0], scanner.source.text[quoted.start(1) : quoted.end(1)])
    if kind == "key":
        key = read_key(scanner)
        return s.KeyName(at, str(key), key)
    if kind in ("low", "high") and (name := scanner.take(NOTE)) and (note := read_note(name[0])):
        return s.Number(at, note.semitone)
    return read_expression(scanner)


_SPOKEN = {r"[ -]?sharp\b": "#", r"[ -]?flat\b": "b", r" ?min$": " minor", r" ?maj$": " major"}


def parse_key(text: str) -> MusicalKey:
    """Return the key that a text such as ``F# minor`` names, or raise a `PerformError`."""
    plain = text
    for spoken, written in _SPOKEN.items():
        plain = re.sub(spoken, written, plain, flags=re.IGNORECASE)
    with suppress(GrammarError, ValueError):
        (scanner,) = statements(Source(plain, "key"))
        key = read_key(scanner)
        if scanner.done:
            return key
    tonic, _, scale = plain.partition(" ")
    hint = did_you_mean(scale, SCALES) if read_note(tonic) and scale not in SCALES else ""
    raise PerformError(f"unknown key {text}{hint or ': write one such as F# minor'}")


def read_key(scanner: Scanner) -> MusicalKey:
    """Read a key: a tonic, then a scale's name or semitones. It is major if neither is given."""
    written = scanner.need(_TONIC, "a tonic and a scale, such as F# minor")
    tonic = read_note(written[1])
    assert tonic is not None
    at = scanner.at
    if written[2]:
        return key_of(tonic, SCALES["minor" if written[2] == "m" else "major"])
    if numbers := scanner.take(_SEMITONES):
        scale = tuple(map(int, re.findall("[0-9]+", numbers[0])))
        if scale[0] != 0 or scale[-1] > 11 or list(scale) != sorted(set(scale)):
            raise scanner.error("a scale's semitones start at 0 and rise to at most 11", at)
        return key_of(tonic, scale)
    words = scanner.take(_SCALE_NAME)
    name = re.sub(r"[-_\s]+", "-", words[0].lower()) if words else "major"
    if name not in SCALES:
        raise scanner.error(f"unknown scale {name}{did_you_mean(name, SCALES)}", at)
    return key_of(tonic, SCALES[name])
