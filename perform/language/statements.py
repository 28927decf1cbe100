"""Reads each statement of a file into a draft, which is not yet checked."""

import re
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, NamedTuple

from perform.errors import did_you_mean
from perform.language import syntax as s
from perform.language.expressions import IDENTIFIER, RESERVED, read_expression, read_number
from perform.language.items import ARROW, HYPHENATED, NOTE, QUOTED, read_alternatives, read_key
from perform.language.scanner import Scanner, statements
from perform.language.source import Source
from perform.music.beat import Exact, divided
from perform.music.general_midi import PROGRAMS, find_program
from perform.music.notes import FASTEST_TEMPO, SLOWEST_TEMPO, Meter

_RULE_HEAD = re.compile(rf'[^"]*?(?:{ARROW.pattern})')
_IF, _IN = re.compile(r"if\b"), re.compile(r"in\b", re.IGNORECASE)
_DOTS = re.compile(r"\.\.\.?|…")
_TITLE = re.compile(r'"[^\r\n]*"')
_INSTRUMENT = re.compile(r"[\w-]+(?:[ \t]+[\w-]++(?!\s*=))*")
_METER_UNITS = (1, 2, 4, 8, 16, 32, 64)


class UncheckedVoice(NamedTuple):
    """A ``voice`` statement as it was read. `None` is an option left out."""

    at: int
    channel: int | None = None
    program: int | None = None


@dataclass
class UncheckedGrammar:
    """All the statements of a file as they were read, before names are checked."""

    settings: dict[str, Any] = field(default_factory=dict)
    voices: dict[str, UncheckedVoice] = field(default_factory=dict)
    knobs: dict[str, s.Knob] = field(default_factory=dict)
    productions: list[s.Production] = field(default_factory=list)


def read_statements(source: Source) -> UncheckedGrammar:
    """Read every statement, or raise a `GrammarError` at the first mistake of syntax."""
    draft = UncheckedGrammar()
    for scanner in statements(source):
        if scanner.peek(_RULE_HEAD):
            draft.productions.append(_read_production(scanner))
        else:
            _read_declaration(scanner, draft)
        if scanner.next in (")", "]", "}"):
            raise scanner.error(f"this {scanner.next} closes nothing")
        if not scanner.done:
            raise scanner.expected("the end of the statement (the next starts in the first column)")
    return draft


def _read_declaration(scanner: Scanner, draft: UncheckedGrammar) -> None:
    at = scanner.at
    written = scanner.need(IDENTIFIER, "a rule or a setting (a line that continues is indented)")[0]
    word = written.lower()
    if word == "voice":
        _read_voice(scanner, draft.voices)
    elif word == "knob":
        _read_knob(scanner, draft.knobs)
    elif word in draft.settings:
        raise scanner.error(f"{word} is set twice: remove one", at)
    elif word in _SETTINGS:
        draft.settings[word] = _SETTINGS[word](scanner)
    elif hint := did_you_mean(word, [*_SETTINGS, "voice", "knob"]):
        raise scanner.error(f"unknown statement {written}{hint}", at)
    else:
        raise scanner.error(
            f"expected -> after {written}, or indent this line to continue the one above", at
        )


def _read_fraction(scanner: Scanner) -> Exact:
    at, sign = scanner.at, -1 if scanner.skip("-") else 1
    numerator = sign * read_number(scanner)
    denominator = read_number(scanner) if scanner.skip("/") else 1
    if not denominator:
        raise scanner.error("division by zero", at)
    return divided(numerator, denominator)


def _read_whole(scanner: Scanner, what: str, lowest: int, highest: int) -> int:
    at, number = scanner.at, read_number(scanner)
    if not isinstance(number, int) or not lowest <= number <= highest:
        raise scanner.error(f"{what} is a whole number from {lowest} to {highest}", at)
    return number


def _read_title(scanner: Scanner) -> str:
    quoted = scanner.need(_TITLE, 'a title in quotes, such as "Canon"')
    return scanner.source.text[quoted.start() + 1 : quoted.end() - 1]


def _read_tempo(scanner: Scanner) -> Exact:
    at, tempo = scanner.at, _read_fraction(scanner)
    if not SLOWEST_TEMPO <= tempo <= FASTEST_TEMPO:
        raise scanner.error(f"a tempo is from {SLOWEST_TEMPO} to {FASTEST_TEMPO:,}", at)
    return tempo


def _read_meter(scanner: Scanner) -> Meter:
    count = _read_whole(scanner, "a meter's top", 1, 255)
    if not scanner.skip("/"):
        raise scanner.expected("a meter such as 6/8")
    at, unit = scanner.at, read_number(scanner)
    if unit not in _METER_UNITS:
        raise scanner.error("a meter's bottom is 1, 2, 4, 8, 16, 32 or 64", at)
    return Meter(count, int(unit))


def _read_swing(scanner: Scanner) -> Exact:
    at, swing = scanner.at, _read_fraction(scanner)
    if scanner.skip("%"):
        swing = Fraction(swing, 100)
    if not 0 < swing < 1:
        raise scanner.error("swing lies between 0 and 1: 1/2 is straight, 2/3 a triplet feel", at)
    return swing


def _read_pickup(scanner: Scanner) -> tuple[int, Exact]:
    """Read a pickup with its offset, as it can be checked only once the meter is known."""
    return scanner.at, _read_fraction(scanner)


def _read_seed(scanner: Scanner) -> int:
    at, seed = scanner.at, _read_fraction(scanner)
    if not isinstance(seed, int):
        raise scanner.error("a seed is a whole number", at)
    return seed


_SETTINGS = {
    "title": _read_title,
    "tempo": _read_tempo,
    "meter": _read_meter,
    "pickup": _read_pickup,
    "key": read_key,
    "swing": _read_swing,
    "seed": _read_seed,
}


def _read_voice(scanner: Scanner, voices: dict[str, UncheckedVoice]) -> None:
    voice = UncheckedVoice(scanner.at)
    name = scanner.need(HYPHENATED, "a voice's name")[0]
    if name in voices:
        raise scanner.error(f"voice {name} is declared twice", voice.at)
    while option := scanner.take(IDENTIFIER):
        word = option[0].lower()
        if word not in ("channel", "instrument") or not scanner.skip("="):
            hint = did_you_mean(word, ["channel=", "instrument="])
            raise scanner.error(
                f"a voice takes channel=N and instrument=NAME{hint}", option.start()
            )
        if word == "channel":
            voice = voice._replace(channel=_read_whole(scanner, "a channel", 1, 16))
        else:
            voice = voice._replace(program=_read_program(scanner))
    voices[name] = voice


def _read_program(scanner: Scanner) -> int:
    at = scanner.at
    if scanner.next.isdigit():
        return _read_whole(scanner, "an instrument's number", 1, 128) - 1
    quoted = scanner.take(QUOTED)
    name = quoted[1] if quoted else scanner.need(_INSTRUMENT, "an instrument's name")[0]
    program = find_program(name)
    if program is None:
        raise scanner.error(f"unknown instrument {name}{did_you_mean(name, PROGRAMS)}", at)
    return program


def _read_own_name(scanner: Scanner, wanted: str) -> str:
    name = scanner.need(IDENTIFIER, wanted)
    if name[0] in RESERVED:
        raise scanner.error(
            f"{name[0]} is a word of expressions: choose another name", name.start()
        )
    return name[0]


def _read_knob(scanner: Scanner, knobs: dict[str, s.Knob]) -> None:
    at, name = scanner.at, _read_own_name(scanner, "a knob's name")
    if name in knobs:
        raise scanner.error(f"knob {name} is declared twice", at)
    if not scanner.skip("="):
        raise scanner.expected(f"= and a value, as in knob {name} = 0.5")
    value_at, value = scanner.at, _read_fraction(scanner)
    knob = knobs[name] = s.Knob(at, name, value, (value_at, scanner.taken_to))
    if scanner.take(_IN):
        knob.lowest = _read_fraction(scanner)
        scanner.need(_DOTS, "a range such as 1..16")
        knob.highest = _read_fraction(scanner)
        knob.whole = not re.search(r"/|(?<!\.)\.[0-9]", scanner.text_from(value_at))
        if knob.lowest >= knob.highest:
            raise scanner.error("a knob's range goes from low to high", value_at)
    if not knob.lowest <= knob.value <= knob.highest:
        raise scanner.error(
            f"knob {name} is outside its range {knob.lowest}..{knob.highest}: give it a range "
            f"that holds it, as in knob {name} = 4 in 1..16",
            value_at,
        )


def _read_pattern(scanner: Scanner) -> s.Pattern:
    at = scanner.at
    if note := scanner.take(NOTE):
        better = note[0].capitalize().replace("#", "s")
        raise scanner.error(f"{note[0]} spells a note: call the rule Part{better}, say", at)
    name = scanner.need(IDENTIFIER, "a rule's name")[0]
    if not name[0].isupper():
        raise scanner.error(f"a rule's name starts with a capital: write {name.capitalize()}", at)
    parameters: list[str] = []
    if scanner.skip("("):
        while not scanner.skip(")"):
            if parameters and not scanner.skip(","):
                raise scanner.expected("a comma or )")
            parameters.append(_read_own_name(scanner, "a parameter's name"))
    return s.Pattern(at, name, tuple(parameters))


def _read_production(scanner: Scanner) -> s.Production:
    at, left, head = scanner.at, None, _read_pattern(scanner)
    if scanner.skip("<"):
        left, head = head, _read_pattern(scanner)
    right = _read_pattern(scanner) if scanner.skip(">") else None
    guard = read_expression(scanner) if scanner.take(_IF) else None
    arrow = scanner.need(ARROW, "-> or =>")
    grows = arrow[0][0] in "=⇒⟹"
    if (left or right) and not grows:
        raise scanner.error("only a growth rule has neighbours: write =>", arrow.start())
    alternatives = read_alternatives(scanner)
    wording = " ".join(scanner.text_from(at).split())
    return s.Production(at, wording, head, grows, left, right, guard, alternatives)
