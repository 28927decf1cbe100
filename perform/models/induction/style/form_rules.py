"""Writes the rules above the bars: the changes that echoes make, phrases, and whole tunes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from perform.models.induction.style.changes import SAME
from perform.models.induction.style.forms import Form, FormPlace, FormSpan, Role
from perform.models.induction.style.merge import merged
from perform.models.induction.style.rule_set import CountedAlternative, RuleSet, by_use
from perform.models.induction.style.traits import occurrence_of, occurrence_of_change
from perform.models.induction.text import as_item, letters

_MANY_FORMS = 12


class FormRules:
    """A writer of the rules for one family's phrases and tunes. `names` has each cell's text."""

    def __init__(self, rule_set: RuleSet, names: dict[FormSpan, str]) -> None:
        self._rule_set, self._names = rule_set, names
        self._operators: dict[FormSpan, str] = {}

    def write(self, forms: Sequence[Form], tolerance: int) -> list[CountedAlternative]:
        """Add the rules, and return the alternatives for a tune.

        Where there are many tunes, each length has a rule.
        """
        self._name_changes([place for form in forms for place in form.places()], tolerance)
        phrases = [FormPlace(form, span) for form in forms for span in _phrases(form.whole)]
        self._name_phrases(phrases, tolerance)
        if len(forms) < _MANY_FORMS:
            return by_use(self._body(form.whole) for form in forms)
        lengths: dict[int, list[str]] = defaultdict(list)
        for form in forms:
            lengths[form.bars].append(self._body(form.whole))
        tunes = []
        for bars, bodies in sorted(lengths.items(), key=lambda each: -len(each[1])):
            if len(bodies) > 1:
                bodies = [self._rule_set.add("Form", by_use(bodies), f"Of{bars}Bars")] * len(bodies)
            tunes += bodies
        return by_use(tunes)

    def _name_changes(self, places: Sequence[FormPlace], tolerance: int) -> None:
        """Make rules of similar changes. A tune's last echo keeps its own, to end as it did."""
        changed = [(form, span) for form, span in places if span.change != SAME]
        self._operators = {span: str(span.change) for _, span in changed}
        free = (span for form, span in changed if form.roles[span.last] < Role.CLOSE)
        for rule in merged({span: occurrence_of_change(span, tolerance) for span in free}):
            if len(changes := by_use(str(span.change) for span in rule)) > 1:
                self._operators |= dict.fromkeys(rule, self._rule_set.add("Answer", changes))

    def _name_phrases(self, places: Sequence[FormPlace], tolerance: int) -> None:
        for rule in merged({place: occurrence_of(*place, tolerance) for place in places}):
            if len(rule) > 1:
                form, span = rule[0]
                stem = "Ending" if form.roles[span.last] is Role.CLOSE else "Phrase"
                name = self._rule_set.add(stem, by_use(self._body(span) for _, span in rule))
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
