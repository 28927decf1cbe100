"""Collects rules as they are found, names them, and lays them out as text."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

_WIDTH, _SLIDERS = 100, 6
_ORDER = ("Tune", "Phrase", "Ending", "Upbeat", "Opening", "Bar", "Cadence", "Close", "Motif")


@dataclass
class Rulebook:
    """Each rule is a stem, a number and its weighted alternatives."""

    _rules: dict[tuple[str, int], list[tuple[str, int | str]]] = field(default_factory=dict)
    _numbers: Counter[str] = field(default_factory=Counter)

    def add(self, stem: str, alternatives: Mapping[str, int | str]) -> str:
        """Gives the name of the new rule."""
        self._numbers[stem] += 1
        self._rules[stem, self._numbers[stem]] = list(alternatives.items())
        return f"{stem}{self._numbers[stem]}"

    def turn_page(self) -> str:
        """The rules since the last page, from the whole down to the motifs and the operators."""
        paragraphs = []
        for stem in dict.fromkeys([*_ORDER, *(stem for stem, _ in self._rules)]):
            rules = [
                rule_text(f"{stem}{number}", alternatives)
                for (each, number), alternatives in self._rules.items()
                if each == stem
            ]
            paragraphs += ["".join(rules)] if rules else []
        self._rules.clear()
        return "\n".join(paragraphs)


def by_use(texts: Iterable[str]) -> dict[str, int]:
    """Alternatives, weighted by how often each was heard. The commonest comes first."""
    return dict(Counter(texts).most_common())


def rule_text(name: str, alternatives: Sequence[tuple[str, int | str]]) -> str:
    """The first few alternatives get a line and a slider each; the rest share one, in brackets."""
    margin = " " * len(name)
    if len(alternatives) == 1:
        return _filled(f"{name} -> ", _pieces(alternatives[0][0]), f"{margin}    ")
    own = alternatives if len(alternatives) <= _SLIDERS else alternatives[: _SLIDERS - 1]
    text = "".join(
        _filled(f"{margin}  | " if index else f"{name} -> ", _pieces(each), f"{margin}    ")
        for index, each in enumerate(_weighted(own))
    )
    if rare := alternatives[len(own) :]:
        pieces = [
            piece
            for index, each in enumerate(_weighted(rare))
            for piece in _pieces(f"| {each}" if index else f"( {each}")
        ]
        total = sum(int(weight) for _, weight in rare)
        text += _filled(f"{margin}  | ", [*pieces, f") @{total}"], f"{margin}    ")
    return text


def _weighted(alternatives: Sequence[tuple[str, int | str]]) -> list[str]:
    return [text if weight == 1 else f"{text} @{weight}" for text, weight in alternatives]


def _pieces(text: str) -> Iterator[str]:
    """A long alternative is broken between its voices if it can be, and else between words."""
    room = _WIDTH - 16
    for piece in text.replace(" & voice", "\n& voice").split("\n") if len(text) > room else [text]:
        yield from piece.split() if len(piece) > room else [piece]


def _filled(opening: str, pieces: Iterable[str], margin: str) -> str:
    first, *others = pieces
    lines = [opening + first]
    for piece in others:
        if len(lines[-1]) + len(piece) < _WIDTH:
            lines[-1] += f" {piece}"
        else:
            lines.append(margin + piece)
    return "\n".join(lines) + "\n"
