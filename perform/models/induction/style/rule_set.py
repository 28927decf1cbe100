"""Collects rules as they are found, names them, and lays them out as text."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from textwrap import wrap
from typing import NamedTuple

_WIDTH, _RULES_WITH_SLIDERS, _SLIDERS = 100, 16, 6
_ORDER = ("Form", "Phrase", "Ending", "Upbeat", "Opening", "Bar", "Cadence", "Close", "Motif")
_HARD_SPACE = "\0"  # stands for a space at which a line must not be broken
_UNBREAKABLE = re.compile(r"(?<=[&|=(]) | (?=[=@)])")


class CountedAlternative(NamedTuple):
    """An alternative of a rule. Its weight is its `uses`, times a knob if it names one."""

    text: str
    uses: int = 1
    knob: str = ""

    def __str__(self) -> str:
        if self.knob:
            return f"{self.text} @{self.knob if self.uses == 1 else f'({self.uses}*{self.knob})'}"
        return self.text if self.uses == 1 else f"{self.text} @{self.uses}"


class _NamedRule(NamedTuple):
    name: str
    stem: str
    alternatives: Sequence[CountedAlternative]


@dataclass
class RuleSet:
    """The rules of a grammar, in sections. `str` gives their text.

    Only those that are drawn most often have sliders, so that the sliders are few.
    """

    knobs: set[str] = field(default_factory=set)
    _sections: list[tuple[str, list[_NamedRule]]] = field(default_factory=list)
    _numbers: Counter[str] = field(default_factory=Counter)

    def open_section(self, caption: str) -> None:
        """Start the section that later rules go in. A caption is written as a comment."""
        self._sections.append((caption, []))

    def add(
        self, stem: str, alternatives: Sequence[CountedAlternative], preferred: str = ""
    ) -> str:
        """Add a rule and return its name: the `preferred` one, or else its stem and a number."""
        self._numbers[preferred or stem] += 1
        number = self._numbers[preferred or stem]
        name = f"{stem}{number}"
        if preferred:
            name = preferred if number == 1 else f"{preferred}_{number}"
        self._sections[-1][1].append(_NamedRule(name, stem, alternatives))
        self.knobs.update(each.knob for each in alternatives if each.knob)
        return name

    def __str__(self) -> str:
        """Write each section from the whole tune down to the motifs, and then the operators."""
        choosing = [rule for _, rules in self._sections for rule in rules if rule.alternatives[1:]]
        choosing.sort(key=lambda rule: -sum(each.uses for each in rule.alternatives))
        with_sliders = {rule.name for rule in choosing[:_RULES_WITH_SLIDERS]}
        paragraphs = []
        for caption, rules in self._sections:
            paragraphs += [f"# {caption}\n"] if caption else []
            for stem in dict.fromkeys(["Tune", *_ORDER, *(rule.stem for rule in rules)]):
                texts = (
                    rule_text(name, alternatives, name in with_sliders or stem not in _ORDER)
                    for name, its_stem, alternatives in rules
                    if its_stem == stem
                )
                paragraphs.append("".join(texts))
        return "\n".join(filter(None, paragraphs))


def by_use(
    texts: Iterable[str], knobs: Mapping[str, str] | None = None
) -> list[CountedAlternative]:
    """Count equal texts as alternatives, the commonest first. `knobs` maps texts to their knobs."""
    counts = Counter(texts).most_common()
    return [CountedAlternative(text, uses, (knobs or {}).get(text, "")) for text, uses in counts]


def rule_text(
    name: str, alternatives: Sequence[CountedAlternative], has_sliders: bool = True
) -> str:
    """Write one rule.

    An alternative on a line of its own gets a slider. The rare ones share one, in brackets.
    """
    own = len(alternatives) if len(alternatives) <= _SLIDERS else _SLIDERS - 2
    if not has_sliders and len(alternatives) > 1:
        rows = [_bracketed(list(map(str, alternatives)), "")]
    else:
        rows = [[str(each)] for each in alternatives[:own]]
        for knob in sorted({each.knob for each in alternatives[own:]}):
            rare = [each._replace(knob="") for each in alternatives[own:] if each.knob == knob]
            weight = CountedAlternative("", sum(each.uses for each in rare), knob)
            rows.append(_bracketed(list(map(str, rare)), str(weight)))
    margin = " " * len(name)
    return "".join(
        f"{line}\n"
        for index, row in enumerate(rows)
        for line in _lines(f"{margin}  | " if index else f"{name} -> ", row)
    )


def _bracketed(texts: Sequence[str], weight: str) -> list[str]:
    pieces = [f"( {texts[0]}", *(f"| {text}" for text in texts[1:])]
    return [*pieces[:-1], f"{pieces[-1]} ){weight}"]


def _lines(opening: str, pieces: Collection[str]) -> Iterator[str]:
    """Wrap alternatives. Short ones share a line; a long one breaks between voices if it can."""
    margin, line = " " * len(opening), ""
    room = _WIDTH - len(margin)
    for piece in pieces:
        if line and len(line) + len(piece) >= room:
            yield opening + line
            opening, line = margin, ""
        line = f"{line} {piece}".lstrip().replace("\n", " ")
        if len(line) > room:
            inset = "  " if len(pieces) > 1 else ""
            first, *others = _broken(piece, room - len(inset))
            yield opening + first
            yield from (margin + inset + each for each in others)
            opening, line = margin, ""
    if line:
        yield opening + line


def _broken(text: str, room: int) -> list[str]:
    return [
        line.replace(_HARD_SPACE, " ")
        for part in text.splitlines()
        for line in wrap(
            _UNBREAKABLE.sub(_HARD_SPACE, part),
            room,
            break_long_words=False,
            break_on_hyphens=False,
        )
    ]
