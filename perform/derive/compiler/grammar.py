"""Turns a checked grammar's rules into players."""

from collections import Counter
from itertools import count

from perform.derive.chance import lane_of
from perform.derive.compiler.assembly import Assembly
from perform.derive.compiler.items import ItemCompiler
from perform.derive.compiler.places import RulePosition
from perform.derive.compiler.values import ExpressionCompiler, reading
from perform.derive.library import Library
from perform.derive.limits import PARTS_A_STEP
from perform.derive.players.choices import Option, Statement
from perform.derive.players.learned import Learned, Models
from perform.derive.players.operands import CompiledItem
from perform.derive.requests import ModelRequests, ModelRunner
from perform.derive.runtime.line import PARAMETERS
from perform.derive.timeline import Controls
from perform.derive.trace import Cause
from perform.language import syntax as s
from perform.language.arithmetic import NumberTooLargeError
from perform.language.flow import may_recur


class Compiler:
    """The compiler of a whole grammar. It compiles every rule as it is made."""

    def __init__(
        self,
        grammar: s.Grammar,
        controls: Controls,
        library: Library,
        models: Models | None,
        runner: ModelRunner | None,
        tracing: bool,
    ) -> None:
        self._grammar = grammar
        self._controls = controls
        self._assembly = Assembly(tracing)
        self._values = ExpressionCompiler(grammar.knobs, controls)
        requests = ModelRequests(controls.timeline, runner)
        learned = Learned(controls, library, models, requests, self._assembly.sound)
        self._items = ItemCompiler(grammar, controls, self._assembly, self._values, learned)
        self.rules, self.lsystem = self._items.rules, self._items.lsystem
        for name in may_recur(grammar.rules):
            self.rules[name].may_recur = True
        for rule in grammar.rules.values():
            self._rule(rule)

    def axiom(self, name: str) -> CompiledItem:
        """Compile a use of a rule from outside the text."""
        where = RulePosition(name, (), Counter())
        return self._items.use(s.Use(self._grammar.rules[name].at, name, ()), where, None)

    def _rule(self, written: s.Rule) -> None:
        rule, numbers = self.rules[written.name], count(1)
        for production in written.productions:
            options = [
                self._option(production, each, next(numbers)) for each in production.alternatives
            ]
            rule.steps = max(rule.steps, *(option.part.height + 2 for option in options))
            where = RulePosition(rule.name, production.parameters, Counter()).under("if")
            guard = (
                reading(self._values.compile(production.guard, where)) if production.guard else None
            )
            era = self._values.era_for(production.alternatives, where)
            statement = Statement(options, era, guard, (production.left, production.right))
            (rule.growths if production.grows else rule.plays).append(statement)
        rule.steps += len(written.alternatives) // PARTS_A_STEP + len(written.productions) // 4
        rule.grows_by_chance = any(map(_rests_on_chance, written.growths))
        rule.refresh(self._controls)

    def _option(self, production: s.Production, alternative: s.Alternative, number: int) -> Option:
        grammar, name = self._grammar, production.head.name
        voice = grammar.heading.voices[0].name if name == grammar.start else ""
        where = RulePosition(name, production.parameters, Counter(), voice)
        try:
            part = self._items.part(alternative.item, where)
        except NumberTooLargeError as error:
            raise grammar.source.error(alternative.at, str(error)) from None
        cause = Cause(
            "growth" if production.grows else "rule", name, where.site(alternative), number
        )
        arguments = slice(PARAMETERS, PARAMETERS + len(production.head.parameters))
        return Option(
            self._assembly.traced(cause, part, arguments),
            self._values.compile(alternative.weight, where.under(f"@{number}")),
            lane_of(number),
            self._controls.dials[f"{name}.{number}"],
            production.parameters,
        )


def _rests_on_chance(production: s.Production) -> bool:
    """Tell whether chance has a say in its guard or its weights."""
    weights = [each.weight for each in production.alternatives]
    return bool(s.random_calls(*filter(None, [production.guard]), *weights))
