"""The rules above the bars: changes that echoes make, phrases, and whole tunes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from perform.models.induction.style.forms import Form, FormPlace, FormSpan, Role
from perform.models.induction.style.merging import merged
from perform.models.induction.style.motifs import SAME
from perform.models.induction.style.rulebook import CountedAlternative, Rulebook, by_use
from perform.models.induction.style.text import as_item
from perform.models.induction.style.traits import use_of, use_of_change
from perform.models.induction.text import letters

_MANY_FORMS = 12


class FormRules:
    """`names` has what stands for each cell."""

    def __init__(self, book: Rulebook, names: dict[FormSpan, str]) -> None:
        self._book, self._names = book, names
        self._operators: dict[FormSpan, str] = {}

    def write(self, forms: Sequence[Form], leeway: int) -> list[CountedAlternative]:
        """Gives the ways to play a tune. Where there are many, each length has a rule."""
        self._name_changes([place for form in forms for place in form.places()], leeway)
        self._name_phrases(
            [FormPlace(f, span) for f in forms for span in _phrases(f.whole)], leeway
        )
        if len(forms) < _MANY_FORMS:
            return by_use(self._body(form.whole) for form in forms)
        lengths: dict[int, list[str]] = defaultdict(list)
        for form in forms:
            lengths[form.bars].append(self._body(form.whole))
        tunes = []
        for bars, bodies in sorted(lengths.items(), key=lambda each: -len(each[1])):
            if len(bodies) > 1:
                bodies = [self._book.add("Form", by_use(bodies), f"Of{bars}Bars")] * len(bodies)
            tunes += bodies
        return by_use(tunes)

    def _name_changes(self, places: Sequence[FormPlace], leeway: int) -> None:
        """An echo that ends a tune keeps its own change, so that it comes home."""
        changed = [(form, span) for form, span in places if span.change != SAME]
        self._operators = {span: str(span.change) for _, span in changed}
        free = (span for form, span in changed if form.roles[span.last] < Role.CLOSE)
        for rule in merged({span: use_of_change(span, leeway) for span in free}):
            if len(changes := by_use(str(span.change) for span in rule)) > 1:
                self._operators |= dict.fromkeys(rule, self._book.add("Answer", changes))

    def _name_phrases(self, places: Sequence[FormPlace], leeway: int) -> None:
        for rule in merged({place: use_of(*place, leeway) for place in places}):
            if len(rule) > 1:
                form, span = rule[0]
                stem = "Ending" if form.roles[span.last] is Role.CLOSE else "Phrase"
                name = self._book.add(stem, by_use(self._body(span) for _, span in rule))
                self._names |= {span: name for _, span in rule}

    def _body(self, whole: FormSpan) -> str:
        """Its parts in a row. What is echoed is bound, just before the part that needs it."""
        bound: dict[FormSpan, str] = {}
        words: list[str] = []

        def played(span: FormSpan) -> str:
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


def _phrases(whole: FormSpan) -> Iterator[FormSpan]:
    """The largest groups of bars that can be rules."""
    for span in whole.parts:
        if span.parts and span.stands_alone:
            yield span
        else:
            yield from _phrases(span)
