"""The faders of a grammar: a slider for each knob and weight, and the probabilities they give."""

from collections import Counter
from collections.abc import Iterator, Mapping
from fractions import Fraction
from math import ceil, floor
from typing import NamedTuple, TypeAlias

from perform.derive.library import Library, StyleFile
from perform.derive.trace import Trace
from perform.editor.preview import traced_opening
from perform.language import syntax as s
from perform.language.arithmetic import known_value
from perform.language.edits import with_values
from perform.language.parse import parse
from perform.music.beat import Exact, exact
from perform.music.memo import Memo
from perform.music.notes import Figure
from perform.piece.actions import OWN_SETTINGS, span_of
from perform.piece.piece import Piece

FaderValues: TypeAlias = Mapping[str, Exact | float]

_OWN_STEPS = {"tempo": Fraction(2), "answer.length": Fraction(1, 4)}
_FINE = 10
_BLANK = Library(Memo(lambda _: Figure((), 1)), Memo(lambda name: StyleFile(name, 0)))
"""In the place of a grammar's files, which have no say in how often its rules come round."""


class Fader(NamedTuple):
    """The range and the step of one knob or weight.

    `at` is where its alternative starts in the text, if it is a weight.
    """

    name: str
    label: str
    lowest: Exact
    highest: Exact
    step: Exact
    is_whole: bool = False
    at: int | None = None
    formula: str = ""  # a weight's, if it is more than a number

    def stepped(self, value: Exact | float, way: int, fine: bool = False) -> Exact:
        """Return the next multiple of the step, up or down. Past an end it goes no further."""
        step = Fraction(self.step, _FINE if fine and not self.is_whole else 1)
        now = Fraction(value).limit_denominator(100_000)
        notch = floor(now / step) + 1 if way > 0 else ceil(now / step) - 1
        return exact(min(max(notch * step, min(self.lowest, now)), max(self.highest, now)))

    def value_at(self, position: float) -> Exact:
        """Return the value at a position from 0 to 1, rounded to one that reads well."""
        step = Fraction(self.step, 1 if self.is_whole else 2)
        value = round((self.lowest + (self.highest - self.lowest) * position) / step) * step
        return exact(min(max(value, self.lowest), self.highest))

    def position_of(self, value: Exact | float) -> float:
        """Return a value's position in the range, from 0 to 1."""
        span = self.highest - self.lowest
        return min(1.0, max(0.0, float((value - self.lowest) / span))) if span else 1.0


class Bank(NamedTuple):
    """The alternatives of a rule that are drawn against each other, under their guard if any."""

    rule: str
    heading: str
    faders: list[Fader]


class Faders:
    """All the faders of one grammar's text.

    `banks` has the rules that choose first. `choices` maps the start of each competing alternative,
    in a rule or in a group, to its end.
    """

    def __init__(self, text: str) -> None:
        self.text = text
        self.grammar = grammar = parse(text)
        self.knobs = [self._knob(name) for name in grammar.knobs]
        self.own = {name: self._knob(name) for name in OWN_SETTINGS if name not in grammar.knobs}
        self._weights: dict[str, s.Expression] = {}
        self._competitors: dict[str, list[str]] = {}
        rules = grammar.rules.values()
        self.banks = [bank for rule in rules for bank in self._banks(rule)]
        self.banks.sort(key=lambda bank: not self._has_competitors(bank.faders[0].name))
        nodes = (node for rule in rules for node in s.walk(*rule.productions))
        pools = [node.alternatives for node in nodes if isinstance(node, s.Choice)]
        pools += [tuple(rule.alternatives) for rule in rules if len(rule.alternatives) > 1]
        self.choices = {each.at: each.end for pool in pools for each in pool}

    def _knob(self, name: str) -> Fader:
        lowest, highest = (exact(Fraction(end)) for end in span_of(self.grammar, name).usual)
        knob = self.grammar.knobs.get(name)
        if knob and knob.whole:
            return Fader(name, name, lowest, highest, 1, is_whole=True)
        step = Fraction(highest - lowest or 1, 20)
        label = name.removeprefix("answer.")
        return Fader(name, label, lowest, highest, step if knob else _OWN_STEPS.get(name, step))

    def _banks(self, rule: s.Rule) -> Iterator[Bank]:
        highest = exact(Fraction(span_of(self.grammar, f"{rule.name}.1").usual[1]))
        pools: dict[tuple[bool, str], list[Fader]] = {}
        number = 0
        for production in rule.productions:
            is_guarded = production.guard or production.has_context
            guard = self._words(production.at, production.alternatives[0].at) if is_guarded else ""
            pool = pools.setdefault((production.grows, guard.rstrip("-=>→⇒| ")), [])
            for each in production.alternatives:
                number += 1
                name, label = f"{rule.name}.{number}", self._words(each.at, each.end)
                self._weights[name] = each.weight
                span = None if isinstance(each.weight, s.Number) else each.weight_span
                formula = f"@{self._words(*span)}" if span else ""
                step = int(highest // 10)
                pool.append(Fader(name, label, 0, highest, step, at=each.at, formula=formula))
        for (grows, guard), pool in pools.items():
            always = pools.get((grows, ""), []) if guard else []
            competitors = [each.name for each in (*pool, *always)]
            self._competitors |= dict.fromkeys((each.name for each in pool), competitors)
            yield Bank(rule.name, (guard or rule.name) + (" =>" if grows else ""), pool)

    def _has_competitors(self, weight: str) -> bool:
        return len(self._competitors[weight]) > 1

    def _words(self, start: int, end: int) -> str:
        lines = self.text[start:end].splitlines()
        return " ".join(word for line in lines for word in f" {line}".split(" #")[0].split())

    def value(self, name: str, values: FaderValues) -> Exact | float | None:
        """Return a knob's or a weight's value: None if it depends on a parameter or on chance."""
        if name in values:
            return values[name]
        if name in self._weights:
            knobs = {knob: Fraction(self.value(knob, values) or 0) for knob in self.grammar.knobs}
            return known_value(self._weights[name], knobs)
        return self.grammar.knobs[name].value if name in self.grammar.knobs else None

    def shares(self, name: str, values: FaderValues) -> dict[str, float]:
        """Return the probabilities of a weight and its competitors, or nothing if not known."""
        weights = {each: self.value(each, values) for each in self._competitors[name]}
        known = {each: max(0.0, float(w)) for each, w in weights.items() if w is not None}
        if len(known) < len(weights):
            return {}
        total = sum(known.values()) or 1
        return {each: weight / total for each, weight in known.items()}

    def text_with(self, values: FaderValues) -> str:
        """Return the text, with the knobs and weights that have been moved written into it."""
        return with_values(self.grammar, self.moved(values))

    def moved(self, values: FaderValues) -> dict[str, Exact]:
        """Return the weights among `values`, and the knobs that differ from the text."""
        knobs = self.grammar.knobs
        return {
            name: exact(Fraction(value).limit_denominator(1000))
            for name, value in values.items()
            if name in self._weights or (name in knobs and value != knobs[name].value)
        }

    def _last_plain(self, weights: list[str]) -> str:
        """Return the last weight that is a plain number, or else the last of all.

        Moving a weight that rests on a knob would part it from the knob.
        """
        plain = [name for name in weights if isinstance(self._weights[name], s.Number)]
        return (plain or weights)[-1]

    def most_drawn_weight(self) -> str | None:
        """Return the last weight of the choice that is made most often: a move is soon heard."""
        events, _ = traced_opening(Piece(self.grammar, library=_BLANK), 0, bars=8, steps=20_000)
        traces = (event.origin for event in events if isinstance(event.origin, Trace))
        steps = {id(step): step for trace in traces for step in trace.steps()}
        draws = Counter(
            self._last_plain(self._competitors[weight])
            for step in steps.values()
            if step.cause.kind == "rule"
            and self._has_competitors(weight := f"{step.cause.name}.{step.cause.number}")
        )
        return draws.most_common(1)[0][0] if draws else None
