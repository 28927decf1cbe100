"""Writes the rules for a family's cells: their alternatives, shared motifs and variations."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import median_low

from perform.models.induction.style.cells import Cell
from perform.models.induction.style.changes import SAME, CellChange, CellIndex
from perform.models.induction.style.forms import FormPlace, FormSpan
from perform.models.induction.style.merge import merged
from perform.models.induction.style.rule_set import CountedAlternative, RuleSet, by_use
from perform.models.induction.style.text import cell_text
from perform.models.induction.style.traits import occurrence_of
from perform.models.induction.style.variation import Variations
from perform.models.induction.text import as_item
from perform.music.key import MusicalKey
from perform.music.notes import Voice

DARING, BUSY = "daring", "busy"

_RULE_WORDS = 4  # what a rule costs beyond its right side
_ENOUGH_CHOICE = 3


class BarRules:
    """A writer of the rules for one family's cells. If `is_scarce`, it adds variations."""

    def __init__(
        self, rule_set: RuleSet, key: MusicalKey, voices: Sequence[Voice], is_scarce: bool
    ) -> None:
        self._rule_set, self._key, self._voices, self._is_scarce = rule_set, key, voices, is_scarce
        self._varying: dict[tuple[str, ...], str] = {}

    def write(self, places: Sequence[FormPlace], tolerance: int) -> dict[FormSpan, str]:
        """Add the rules. Return each cell's text: its rule's name, or its notes if it is rare."""
        rules = merged(
            {place: occurrence_of(*place, tolerance) for place in places if place.span.is_cell}
        )
        texts = self._with_motifs(
            Counter(cell for rule in rules for cell in dict.fromkeys(s.music for _, s in rule))
        )
        variations = Variations(places) if self._is_scarce else None
        names: dict[FormSpan, str] = {}
        for rule in rules:
            form, span = rule[0]
            if len(rule) == 1 and form.tune.is_melody and not variations:
                names[span] = texts[span.music]
                continue
            if variations and len({each.music for _, each in rule}) < _ENOUGH_CHOICE:
                alternatives = by_use(
                    self._varied(texts[place.span.music], variations.of(place)) for place in rule
                )
            else:
                alternatives = self._by_pace([each.music for _, each in rule], texts)
            name = self._rule_set.add(form.roles[span.last].name.title(), alternatives)
            names |= {each: name for _, each in rule}
        return names

    def _by_pace(self, cells: Sequence[Cell], texts: dict[Cell, str]) -> list[CountedAlternative]:
        """Return the cells as alternatives, those with more notes than usual under a knob."""
        usual = median_low(len(cell.notes) for cell in cells)
        busy = {texts[cell]: BUSY for cell in cells if len(cell.notes) > usual}
        return by_use((texts[cell] for cell in cells), busy)

    def _with_motifs(self, cells: Counter[Cell]) -> dict[Cell, str]:
        """The text of each cell. One that others are made from is named, if that saves words."""
        texts = {cell: cell_text(cell, self._key, self._voices) for cell in cells}
        index: CellIndex[Cell] = CellIndex()
        derived: dict[Cell, dict[Cell, CellChange]] = defaultdict(dict)
        for cell, _ in cells.most_common():
            if not (found := index.source_of(cell)):
                index.put(cell, cell)
            source, change = found or (cell, SAME)
            derived[source][cell] = change
        for source, changes in derived.items():
            words = len(texts[source].split())
            savings = {cell: words - 1 - change.words for cell, change in changes.items()}
            worthwhile = [cell for cell, saving in savings.items() if saving > 0]
            if sum(savings[cell] * cells[cell] for cell in worthwhile) > words + _RULE_WORDS:
                name = self._rule_set.add("Motif", [CountedAlternative(texts[source])])
                for cell in worthwhile:
                    texts[cell] = name if changes[cell] == SAME else f"{changes[cell]} {name}"
        return texts

    def _varied(self, text: str, operators: tuple[str, ...]) -> str:
        if not operators:
            return text
        if operators not in self._varying:
            daring = [CountedAlternative(operator, knob=DARING) for operator in operators]
            self._varying[operators] = self._rule_set.add(
                "Vary", [CountedAlternative(str(SAME)), *daring]
            )
        return f"{self._varying[operators]} {as_item(text)}"
