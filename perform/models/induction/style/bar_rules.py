"""The rules for a family's cells: their alternatives, shared motifs and variations."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import median_low

from perform.models.induction.style.cells import Cell
from perform.models.induction.style.forms import FormPlace, FormSpan
from perform.models.induction.style.merging import merged
from perform.models.induction.style.motifs import SAME, CellChange, Shelf
from perform.models.induction.style.rulebook import CountedAlternative, Rulebook, by_use
from perform.models.induction.style.text import as_item, cell_text
from perform.models.induction.style.traits import use_of
from perform.models.induction.style.variation import Variations
from perform.music.key import MusicalKey
from perform.music.notes import Voice

DARING, BUSY = "daring", "busy"

_RULE_WORDS = 4  # what a rule costs beyond its right side
_ENOUGH_CHOICE = 3


class BarRules:
    def __init__(
        self, book: Rulebook, key: MusicalKey, voices: Sequence[Voice], is_scarce: bool
    ) -> None:
        self._book, self._key, self._voices, self._is_scarce = book, key, voices, is_scarce
        self._varying: dict[tuple[str, ...], str] = {}

    def write(self, places: Sequence[FormPlace], leeway: int) -> dict[FormSpan, str]:
        """Gives what stands for each cell: its rule, or its own notes if it is a rarity."""
        rules = merged({place: use_of(*place, leeway) for place in places if place.span.is_cell})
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
            name = self._book.add(form.roles[span.last].name.title(), alternatives)
            names |= {each: name for _, each in rule}
        return names

    def _by_pace(self, cells: Sequence[Cell], texts: dict[Cell, str]) -> list[CountedAlternative]:
        """Those with more notes than is usual in their rule are put under a knob."""
        usual = median_low(len(cell.tones) for cell in cells)
        busy = {texts[cell]: BUSY for cell in cells if len(cell.tones) > usual}
        return by_use((texts[cell] for cell in cells), busy)

    def _with_motifs(self, cells: Counter[Cell]) -> dict[Cell, str]:
        """The text of each cell. One that others are made from is named, if that saves words."""
        texts = {cell: cell_text(cell, self._key, self._voices) for cell in cells}
        shelf: Shelf[Cell] = Shelf()
        kin: dict[Cell, dict[Cell, CellChange]] = defaultdict(dict)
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
                name = self._book.add("Motif", [CountedAlternative(texts[source])])
                for cell in paying:
                    texts[cell] = name if changes[cell] == SAME else f"{changes[cell]} {name}"
        return texts

    def _varied(self, text: str, operators: tuple[str, ...]) -> str:
        if not operators:
            return text
        if operators not in self._varying:
            daring = [CountedAlternative(operator, knob=DARING) for operator in operators]
            self._varying[operators] = self._book.add(
                "Vary", [CountedAlternative(str(SAME)), *daring]
            )
        return f"{self._varying[operators]} {as_item(text)}"
