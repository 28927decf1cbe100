"""Turns the forms of a family's tunes into rules: bars first, then phrases, then whole tunes."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import TypeAlias

from perform.models.induction.heading import letters
from perform.models.induction.style.cells import Cell
from perform.models.induction.style.families import Family
from perform.models.induction.style.forms import Form, Role, Span
from perform.models.induction.style.merging import Use, merged
from perform.models.induction.style.motifs import SAME, Change, Shelf
from perform.models.induction.style.notation import as_item, cell_text
from perform.models.induction.style.rulebook import Rulebook, by_use
from perform.models.induction.style.traits import use_of, use_of_change
from perform.models.induction.style.variation import KNOB, Variations
from perform.music.score import Voice

Place: TypeAlias = tuple[Form, Span]

_RULE_WORDS = 4  # what a rule costs beyond its right side, to a reader as well
_ENOUGH_CHOICE = 3


class FamilyRules:
    """Writes its rules into `book`. `start` names the one that plays a tune.

    Where material `is_scarce`, edges may differ more, and bars with few rivals get variations.
    """

    def __init__(
        self, family: Family, voices: Sequence[Voice], book: Rulebook, is_scarce: bool
    ) -> None:
        self._key, self._voices, self._book = family.key, voices, book
        self._leeway = 3 if is_scarce else 2
        self._names: dict[Span, str] = {}
        self._operators: dict[Span, str] = {}
        self._varying: dict[tuple[str, ...], str] = {}
        forms = [Form(tune) for tune in family.tunes]
        places = [(form, span) for form in forms for span in form.whole.walk()]
        cells = [(form, span) for form, span in places if span.is_cell]
        self._name_cells(cells, Variations(forms) if is_scarce else None)
        self._name_changes([(form, span) for form, span in places if span.change != SAME])
        self._name_phrases([(form, span) for form in forms for span in _phrases(form.whole)])
        self.start = book.add("Tune", by_use(self._body(form.whole) for form in forms))

    @property
    def uses_knob(self) -> bool:
        return bool(self._varying)

    def _name_cells(self, places: Sequence[Place], variations: Variations | None) -> None:
        rules = _grouped(places, [use_of(*place, self._leeway) for place in places])
        texts = self._with_motifs(
            Counter(cell for rule in rules for cell in dict.fromkeys(s.music for _, s in rule))
        )
        for rule in rules:
            is_narrow = len({span.music for _, span in rule}) < _ENOUGH_CHOICE
            alternatives = by_use(
                self._varied(texts[span.music], variations.of(form, span))
                if variations and is_narrow
                else texts[span.music]
                for form, span in rule
            )
            form, span = rule[0]
            name = self._book.add(form.roles[span.last].name.title(), alternatives)
            self._names |= {span: name for _, span in rule}

    def _with_motifs(self, cells: Counter[Cell]) -> dict[Cell, str]:
        """The text of each cell. One that others are made from is named, if that saves words."""
        texts = {cell: cell_text(cell, self._key, self._voices) for cell in cells}
        shelf: Shelf[Cell] = Shelf()
        kin: dict[Cell, dict[Cell, Change]] = defaultdict(dict)
        for cell, _ in cells.most_common():
            if not (found := shelf.source_of(cell)):
                shelf.put(cell, cell)
            source, change = found or (cell, SAME)
            kin[source][cell] = change
        for source, changes in kin.items():
            words = len(texts[source].split())
            savings = {cell: words - 1 - change.words for cell, change in changes.items()}
            paying = [cell for cell, saving in savings.items() if saving > 0]
            if sum(savings[cell] * cells[cell] for cell in paying) > words + _RULE_WORDS:
                name = self._book.add("Motif", {texts[source]: 1})
                for cell in paying:
                    texts[cell] = name if changes[cell] == SAME else f"{changes[cell]} {name}"
        return texts

    def _varied(self, text: str, operators: tuple[str, ...]) -> str:
        if not operators:
            return text
        if operators not in self._varying:
            weights: dict[str, int | str] = {str(SAME): 1, **dict.fromkeys(operators, KNOB)}
            self._varying[operators] = self._book.add("Vary", weights)
        return f"{self._varying[operators]} {as_item(text)}"

    def _name_changes(self, places: Sequence[Place]) -> None:
        """An echo that ends a tune keeps its own change, so that it comes home."""
        self._operators = {span: str(span.change) for _, span in places}
        free = [(form, span) for form, span in places if form.roles[span.last] < Role.CLOSE]
        uses = [use_of_change(span, self._leeway - 1) for _, span in free]
        for rule in _grouped(free, uses):
            if len(changes := by_use(str(span.change) for _, span in rule)) > 1:
                name = self._book.add("Answer", changes)
                self._operators |= {span: name for _, span in rule}

    def _name_phrases(self, places: Sequence[Place]) -> None:
        """A phrase with no rival is named only where it makes a long tune easier to read."""
        for rule in _grouped(places, [use_of(*place, self._leeway - 1) for place in places]):
            form, span = rule[0]
            if len(rule) > 1:
                stem = "Ending" if form.roles[span.last] is Role.CLOSE else "Phrase"
                name = self._book.add(stem, by_use(self._body(span) for _, span in rule))
                self._names |= {span: name for _, span in rule}

    def _body(self, whole: Span) -> str:
        """Its parts in a row. What is echoed is bound, just before the part that needs it."""
        bound: dict[Span, str] = {}
        words: list[str] = []

        def played(span: Span) -> str:
            if span.source:
                return f"{self._operators.get(span, '')} {bound[span.source]}".strip()
            text = self._names.get(span) or " ".join(map(played, span.parts))
            if not span.echoes:
                return text
            bound[span] = f"${letters(len(bound)).lower()}"
            words.append(f"{bound[span]} = {as_item(text)}")
            return bound[span]

        for part in whole.parts:
            words.append(played(part))
        return " ".join(words)


def _phrases(whole: Span) -> Iterator[Span]:
    """The largest groups of bars that can be rules."""
    for span in whole.parts:
        if span.parts and span.stands_alone:
            yield span
        else:
            yield from _phrases(span)


def _grouped(places: Sequence[Place], uses: Sequence[Use]) -> list[list[Place]]:
    rules: dict[int, list[Place]] = defaultdict(list)
    for number, place in zip(merged(uses), places, strict=True):
        rules[number].append(place)
    return [rules[number] for number in sorted(rules)]
