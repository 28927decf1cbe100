"""Checks that every name is known, and that arguments are as many and as large as can be meant."""

from collections import Counter
from collections.abc import Collection

from perform.errors import did_you_mean
from perform.language import syntax as s
from perform.language.operators import ITEMS, OPERATORS
from perform.language.source import Source
from perform.music.general_midi import DRUMS
from perform.wording import counted


class NameCheck:
    """The check of the names and constant arguments in each statement."""

    def __init__(
        self,
        source: Source,
        rules: dict[str, s.Rule],
        knobs: Collection[str],
        voices: Collection[str],
    ) -> None:
        self._error = source.error
        self._rules = rules
        self._knobs = knobs
        self._voices = voices

    def check(self, production: s.Production) -> None:
        """Raise a `GrammarError` at the first unknown name or impossible argument."""
        self._check_use(production.head, len(production.head.parameters))
        for neighbour in filter(None, (production.left, production.right)):
            self._check_use(neighbour, len(neighbour.parameters) or None)
        parameters = Counter(production.parameters)
        if twice := next((name for name, count in parameters.items() if count > 1), None):
            raise self._error(production.at, f"the parameter {twice} is named twice")
        for node in s.walk(production):
            match node:
                case s.Word() if not isinstance(node, s.VoiceName):
                    pass
                case s.Use():
                    self._check_use(node, len(node.arguments))
                case s.Name(name=name) if name not in parameters and name not in self._knobs:
                    hint = did_you_mean(name, [*parameters, *self._knobs])
                    hint = hint or f": declare it, as in knob {name} = 0.5"
                    raise self._error(node.at, f"unknown knob or parameter {name}{hint}")
                case s.VoiceName(text=name) if name not in self._voices:
                    hint = did_you_mean(name, self._voices) or f": add the line voice {name}"
                    raise self._error(node.at, f"unknown voice {name}{hint}")
                case s.Operator() | s.ChangeItem():
                    known = [n.value if isinstance(n, s.Number) else None for n in node.arguments]
                    if mistake := node.row.check(*known):
                        raise self._error(node.at, mistake)

    def _check_use(self, use: s.Use | s.Pattern, count: int | None) -> None:
        rule = self._rules.get(use.name)
        if rule is None:
            built_in = [*OPERATORS, *ITEMS, *DRUMS]
            if use.name.lower() in built_in:
                hint = f": did you mean {use.name.lower()}? Built-in words are lower case"
            else:
                hint = did_you_mean(use.name, self._rules) or did_you_mean(use.name, OPERATORS)
            raise self._error(use.at, f"unknown rule {use.name}{hint}")
        if count is not None and count != rule.arity:
            usage = ", ".join(rule.productions[0].head.parameters)
            hint = f"write {use.name}({usage})" if usage else "a group after it needs a space"
            takes = counted(rule.arity, "argument")
            raise self._error(use.at, f"{use.name} takes {takes}, not {count}: {hint}")
