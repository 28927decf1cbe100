"""Turns a checked grammar's items into players."""

from collections import Counter
from collections.abc import Callable, Mapping
from functools import partial
from itertools import groupby
from typing import Any, TypeAlias, cast

from perform.derive import literals, players
from perform.derive.chance import Place, lane_of
from perform.derive.choices import Option, Statement, chooser
from perform.derive.context import Context
from perform.derive.emit import play_motif
from perform.derive.growth import Garden
from perform.derive.learned import Learned, Models
from perform.derive.limits import Fault, distance
from perform.derive.line import PARAMETERS, Line, Locals, Player
from perform.derive.literals import Literal
from perform.derive.motif import Motif
from perform.derive.operands import Part, operand_player
from perform.derive.operators import MAKERS, Use
from perform.derive.passes import Passes
from perform.derive.places import Spot
from perform.derive.rules import Group, Rule, Symbol, group_player, use_player
from perform.derive.seedbed import Seedbed
from perform.derive.timeline import Controls
from perform.derive.trace import Cause
from perform.derive.values import Values, reading, readings
from perform.language import syntax as s
from perform.language.arithmetic import NumberTooLargeError
from perform.language.flow import leading_to, may_recur
from perform.language.operators import OPERATORS
from perform.language.parse import DRUM_VOICE
from perform.music.key import Key
from perform.music.memo import Memo
from perform.music.score import Figure

Compiled: TypeAlias = Part | Literal

_TALLEST = 48
_CALLS_TO_DRAW = 5


class Compiler:
    def __init__(
        self,
        grammar: s.Grammar,
        controls: Controls,
        motifs: Mapping[str, Figure],
        models: Models | None,
        tracing: bool,
    ) -> None:
        self._grammar = grammar
        self._controls = controls
        self._tracing = tracing
        self._sound: players.Sounder = players.play_traced if tracing else play_motif
        self._learned = Learned(controls, motifs, models, self._sound)
        self._values = Values(grammar.knobs, controls)
        self._symbols: dict[int, Symbol] = {}
        self._groups: dict[int, Group] = {}
        self._keys = {grammar.heading.key}
        self._voices = {voice.name: index for index, voice in enumerate(grammar.heading.voices)}
        self._has_context = any(
            each.has_context for rule in grammar.rules.values() for each in rule.growths
        )
        self._sets_voice = leading_to(
            {name: rule for name, rule in grammar.rules.items() if rule.is_operator}, s.VoiceName
        )
        self.garden = Garden(grammar, Seedbed(self._symbols, self._groups))
        self._operand = operand_player(self.garden.grow)
        self.rules = {
            name: Rule(
                name, bool(rule.growths), self._operand if rule.is_operator else players.nothing
            )
            for name, rule in grammar.rules.items()
        }
        for name in may_recur(grammar.rules):
            self.rules[name].may_recur = True
        for rule in grammar.rules.values():
            self._rule(rule)

    def axiom(self, name: str) -> Part:
        """A use of a rule from outside the text."""
        spot = Spot(name, (), Counter())
        return self._use(s.Use(self._grammar.rules[name].at, name, ()), spot, None)

    def _rule(self, written: s.Rule) -> None:
        rule, number = self.rules[written.name], 0
        voice = self._grammar.heading.voices[0].name if rule.name == self._grammar.start else ""
        for production in written.productions:
            options = []
            for alternative in production.alternatives:
                number += 1
                spot = Spot(rule.name, production.parameters, Counter(), voice)
                cause = Cause(
                    "growth" if production.grows else "rule",
                    rule.name,
                    spot.site(alternative),
                    number,
                )
                try:
                    part = self._part(alternative.item, spot)
                except NumberTooLargeError as error:
                    raise self._grammar.source.error(alternative.at, str(error)) from None
                part = self._traced(cause, part, slice(PARAMETERS, PARAMETERS + written.arity))
                weight = self._values.compile(alternative.weight, spot.under(f"@{number}"))
                dial = self._controls.dials[f"{rule.name}.{number}"]
                options.append(Option(part, weight, lane_of(number), dial))
                rule.steps = max(rule.steps, part.height + 2)
            spot = Spot(rule.name, production.parameters, Counter()).under("if")
            guard = (
                reading(self._values.compile(production.guard, spot)) if production.guard else None
            )
            (rule.growths if production.grows else rule.plays).append(
                Statement(options, guard, production)
            )
        rule.grows_by_luck = any(
            isinstance(node, s.Formula) and node.function == "random"
            for production in written.growths
            for node in s.walk(
                *filter(None, [production.guard]),
                *(each.weight for each in production.alternatives),
            )
        )
        rule.tune(self._controls)

    def _part(self, node: s.Node, spot: Spot) -> Part:
        return self._as_part(self._item(node, spot), node)

    def _as_part(self, compiled: Compiled, node: s.Node) -> Part:
        if isinstance(compiled, Part):
            return compiled
        return Part(players.literal(compiled.motif(), self._sound), 1, node)

    def _around(self, play: Player, calls: int, node: s.Node, *inside: Part) -> Part:
        height = calls + max(part.height for part in inside)
        if height > _TALLEST:
            play, height = players.checkpoint(play, height), 1
        return Part(play, height, node, any(part.has_operand for part in inside))

    def _traced(self, cause: Cause, part: Part, arguments: tuple[object, ...] | slice = ()) -> Part:
        if not self._tracing:
            return part
        return self._around(players.traced(cause, part.play, arguments), 1, part.node, part)

    def _item(self, node: s.Node, spot: Spot) -> Compiled:
        site = spot.site(node)
        if literal := literals.word(node, site):
            return literal
        match node:
            case s.Sequence():
                return self._sequence(node, spot)
            case s.Use():
                return self._use(node, spot, None)
            case s.Stretch():
                return self._stretch(node, spot)
            case s.Apply():
                return self._apply(node, spot, None)
            case s.Choice():
                return self._group(node, spot, lambda item: self._part(item, spot))
            case s.Together():
                sides = [self._item(side, spot) for side in node.sides]
                written = [side for side in sides if isinstance(side, Literal)]
                if len(written) == len(sides):
                    return literals.all_at_once(written)
                parts = [self._as_part(side, node) for side in sides]
                return self._around(
                    players.together(site, [part.play for part in parts]), 2, node, *parts
                )
            case s.Branch() | s.Braces():
                inner, aside = self._item(node.item, spot), isinstance(node, s.Branch)
                if isinstance(inner, Literal):
                    return inner._replace(length=0) if aside else inner
                play = players.branch(site, inner.play) if aside else players.braces(inner.play)
                return self._around(play, 1 + aside, node, inner)
            case s.CursorMove():
                return Part(players.cursor_move(node.steps), 1, node)
            case s.Recall():
                recall = Part(self._learned.recall(node.name, site), 1, node)
                return self._traced(Cause("recall", node.text, site), recall)
            case s.LearnedItem():
                learned, salt = self._learned, spot.salt(node.name)
                answer, motif = partial(learned.answer, site, salt), partial(learned.motif, site)
                play = self._given(node.arguments, spot, answer if node.name == "answer" else motif)
                return self._traced(Cause("recall", node.name, site), Part(play, 2, node))
            case s.Operand():
                return Part(self._operand, 1, node, has_operand=True)
            case s.ComputedDegree():
                return self._computed(
                    node, spot, lambda n: literals.degree(distance(site, n) - 1, site)
                )
            case s.ChangeItem(kind=kind):
                return self._computed(
                    node, spot, lambda *numbers: literals.change(kind, site, *numbers)
                )
        assert isinstance(node, s.ChordSymbol)
        motifs = Memo[Key, Motif](lambda key: literals.chord(node.chord, key, site).motif())

        def play_numeral(line: Line, context: Context, local: Locals, place: Place) -> bool:
            return self._sound(line, context, motifs[context.shape.key], line.cursor)

        return Part(play_numeral, 1, node)

    def _computed(self, node: s.Node, spot: Spot, make: Callable[..., Literal]) -> Part:
        play = self._given(
            s.children(node),
            spot,
            lambda *numbers: players.literal(make(*numbers).motif(), self._sound),
        )
        return Part(play, 2, node)

    def _given(
        self, arguments: tuple[s.Node, ...], spot: Spot, make: Callable[..., Player]
    ) -> Player:
        """The player that `make` gives for these arguments, made once for each set of values."""
        values = [self._argument(argument, spot) for argument in arguments]
        if not any(map(callable, values)):
            try:
                return make(*values)
            except Fault:
                pass  # it is a fault only if it is ever played
        read, made = (
            readings(values),
            Memo[tuple[Any, ...], Player](lambda given: make(*given), 256),
        )
        return lambda line, context, local, place: made[read(line, local, place)](
            line, context, local, place
        )

    def _argument(self, node: s.Node, spot: Spot) -> Any:
        match node:
            case s.Recall():
                return node.name
            case s.FileName():
                return node.path
            case s.KeyName():
                self._keys.add(node.key)
                return node.key
            case s.VoiceName(text=name):
                return (
                    name,
                    self._voices[name],
                    name == DRUM_VOICE or name in self._grammar.channel_given,
                )
        return self._values.compile(node, spot)

    def _sequence(self, node: s.Sequence, spot: Spot) -> Compiled:
        runs: list[list[Compiled]] = [[]]
        bindings: list[tuple[s.Bind, Part]] = []
        for item in node.items:
            if isinstance(item, s.Bind):
                drawn = self._part(item.item, spot.under(f"${item.name}"))
                bindings.append(
                    (item, self._traced(Cause("binding", f"${item.name}", spot.site(item)), drawn))
                )
                runs.append([])
            else:
                runs[-1].append(self._item(item, spot))
        rest = self._in_a_row(runs.pop(), node)
        for bind, drawn in reversed(bindings):
            after = self._as_part(rest, node)
            play = players.binding(spot.site(bind), bind.name, drawn.play, after.play)
            rest = self._in_a_row(
                [*runs.pop(), self._around(play, _CALLS_TO_DRAW, node, drawn, after)], node
            )
        return rest

    def _in_a_row(self, items: list[Compiled], node: s.Node) -> Compiled:
        merged: list[Compiled] = []
        for is_literal, group in groupby(items, lambda item: isinstance(item, Literal)):
            run = list(group)
            merged += [literals.one_after_another(cast(list[Literal], run))] if is_literal else run
        if len(merged) < 2:
            only = merged[0] if merged else Literal([], 0)
            return only if isinstance(only, Literal) else only._replace(node=node)
        parts = [self._as_part(item, node) for item in merged]
        return self._around(players.sequence([part.play for part in parts]), 1, node, *parts)

    def _stretch(self, node: s.Stretch, spot: Spot) -> Compiled:
        inner = self._item(node.item, spot)
        if isinstance(inner, Literal) and isinstance(node.factor, s.Number):
            return inner.stretched(node.factor.value)
        stretch = s.Operator(node.at, "augment", (node.factor,))
        return self._built_in(stretch, spot, self._as_part(inner, node.item), shown=False)._replace(
            node=node
        )

    def _use(self, node: s.Use, spot: Spot, item: Part | None) -> Part:
        values = [self._values.compile(argument, spot) for argument in node.arguments]
        symbol = Symbol(
            self.rules[node.name],
            spot.site(node),
            spot.salt(node.name),
            readings(values) if values else None,
        )
        self._symbols[node.at] = symbol
        return Part(use_player(symbol, item), 1, node, bool(item and item.has_operand))

    def _group(
        self,
        node: s.Choice,
        spot: Spot,
        compile_item: Callable[[s.Node], Part],
        otherwise: Part | None = None,
    ) -> Part:
        salt, options = spot.salt("|"), []
        for number, each in enumerate(node.alternatives, 1):
            part = self._traced(
                Cause("choice", spot.rule, spot.site(each), number), compile_item(each.item)
            )
            options.append(Option(part, self._values.compile(each.weight, spot), lane_of(number)))
        group = self._groups[node.at] = Group(node.at, Statement(options), salt)
        none = otherwise.play if otherwise else players.nothing
        play = chooser([group.statement], salt, none)
        if self._has_context:
            play = group_player(group, play, none)
        return self._around(play, 1 + self._has_context, node, *(option.part for option in options))

    def _apply(self, node: s.Apply, spot: Spot, operand: Part | None) -> Part:
        """`operand` fills the hole of a group of operators; all its alternatives share the one."""
        spots = [spot]
        for operator in node.operators:
            spots.append(self._inside(operator, spots[-1]))
        part = operand or self._part(node.item, spots[-1])
        for operator, outside in reversed(list(zip(node.operators, spots, strict=False))):
            part = self._operator(operator, outside, part)._replace(
                node=s.Apply(operator.at, (operator,), part.node)
            )
        return part

    def _inside(self, operator: s.Node, spot: Spot) -> Spot:
        for node in s.walk(operator):
            if isinstance(node, s.VoiceName):
                spot = spot.in_voice(node.text)
            elif isinstance(node, s.Use) and node.name in self._sets_voice:
                spot = spot.under(node.name)
        return spot

    def _operator(self, node: s.Node, spot: Spot, item: Part) -> Part:
        if isinstance(node, s.Use):
            return self._use(node, spot, item)
        if isinstance(node, s.Operator):
            return self._built_in(node, spot, item, shown=True)
        assert isinstance(node, s.Choice)
        return self._group(node, spot, lambda stack: self._apply(stack, spot, item), item)  # type: ignore[arg-type]

    def _built_in(self, node: s.Operator, spot: Spot, item: Part, shown: bool) -> Part:
        site, name = spot.site(node), node.name
        salt = spot.salt(name) if name in ("thin", "loop") else 0
        loop = f"{spot.rule}.loop.{salt % 10**6}"
        body = self._traced(Cause("pass", loop, site), item) if name == "loop" else item
        use = Use(
            item,
            site,
            salt,
            Passes(body, site, loop, self._controls),
            self.garden.grow,
            self._keys,
            self._learned,
        )

        def make(*arguments: Any) -> Player:
            play = MAKERS[name](use, *arguments)
            return (
                players.traced(Cause("operator", name, site), play, arguments)
                if shown and self._tracing
                else play
            )

        calls = _CALLS_TO_DRAW if OPERATORS[name].draws_whole or name == "grow" else 1
        return self._around(
            self._given(node.arguments, spot, make),
            calls + bool(node.arguments) + self._tracing,
            node,
            body,
        )
