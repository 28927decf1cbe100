"""Turns the items of a checked grammar into players."""

from collections.abc import Callable
from functools import partial
from typing import Any

from perform.derive.chance import ChoiceKey, lane_of
from perform.derive.compiler import literals
from perform.derive.compiler.assembly import Assembly, Compiled
from perform.derive.compiler.literals import Literal
from perform.derive.compiler.places import RulePosition
from perform.derive.compiler.values import ExpressionCompiler, given, readings
from perform.derive.limits import computed
from perform.derive.operators import MAKERS, OperatorUse
from perform.derive.players import structure
from perform.derive.players.choices import Option, Statement, chooser
from perform.derive.players.learned import Learned
from perform.derive.players.lsystem import LSystem, LSystemLayout
from perform.derive.players.operands import CompiledItem, operand_player
from perform.derive.players.repeats import Passes
from perform.derive.players.rules import CompiledRule, Group, RuleCall, group_player, use_player
from perform.derive.runtime.context import Context
from perform.derive.runtime.line import Line, Locals, Player
from perform.derive.runtime.motif import Motif
from perform.derive.timeline import Controls
from perform.derive.trace import Cause
from perform.language import syntax as s
from perform.language.arithmetic import bounded
from perform.language.flow import growing_by_context, is_positive, operator_rules_with
from perform.language.operators import Extent, distance
from perform.music.beat import Exact, to_ticks
from perform.music.key import MusicalKey
from perform.music.memo import Memo
from perform.music.notes import DRUM_VOICE

_CALLS_TO_DRAW = 5


class ItemCompiler:
    """The compiler of items: the right-hand sides of rules, and all that is in them."""

    def __init__(
        self,
        grammar: s.Grammar,
        controls: Controls,
        assembly: Assembly,
        values: ExpressionCompiler,
        learned: Learned,
    ) -> None:
        self._grammar = grammar
        self._controls = controls
        self._assembly = assembly
        self._values = values
        self._learned = learned
        self._symbols: dict[int, RuleCall] = {}
        self._groups: dict[int, Group] = {}
        self._keys = {grammar.heading.key}
        self._voices = {voice.name: index for index, voice in enumerate(grammar.heading.voices)}
        self._meet_context = growing_by_context(grammar.rules)
        self._sets_voice = operator_rules_with(grammar.rules, lambda n: isinstance(n, s.VoiceName))
        self.lsystem = LSystem(
            grammar, LSystemLayout(self._symbols, self._groups), assembly.tracing
        )
        self._operand = operand_player(self.lsystem.grow)
        self.rules = {
            name: CompiledRule(
                name, bool(rule.growths), self._operand if rule.is_operator else structure.nothing
            )
            for name, rule in grammar.rules.items()
        }

    def part(self, node: s.Node, where: RulePosition) -> CompiledItem:
        """Compile an item to a player."""
        return self._assembly.as_part(self._item(node, where), node)

    def _item(self, node: s.Node, where: RulePosition) -> Compiled:
        site = where.site(node)
        if literal := literals.word(node, site):
            return literal
        match node:
            case s.Sequence():
                return self._sequence(node, where)
            case s.Use():
                return self.use(node, where, None)
            case s.Stretch():
                return self._stretch(node, where)
            case s.Apply():
                return self._apply(node, where, None)
            case s.Choice():
                return self._group(node, where, lambda item: self.part(item, where))
            case s.Together():
                sides = [self._item(side, where) for side in node.sides]
                written = [side for side in sides if isinstance(side, Literal)]
                if len(written) == len(sides):
                    return literals.all_at_once(written)
                parts = [self._assembly.as_part(side, node) for side in sides]
                return self._assembly.around(
                    structure.together(site, [part.play for part in parts]), 2, node, *parts
                )
            case s.Branch() | s.Braces():
                inner, aside = self._item(node.item, where), isinstance(node, s.Branch)
                if isinstance(inner, Literal):
                    return inner._replace(length=0) if aside else inner
                play = structure.branch(site, inner.play) if aside else structure.braces(inner.play)
                return self._assembly.around(play, 1 + aside, node, inner)
            case s.CursorMove():
                return CompiledItem(structure.cursor_move(node.steps), 1, node)
            case s.Recall():
                recall = CompiledItem(self._learned.recall(node.name, site), 1, node)
                return self._assembly.traced(Cause("recall", node.text, site), recall)
            case s.LearnedItem():
                make = partial(self._learned.item, node.name, site, where.salt(node.name))
                play = self._given(node.arguments, where, make)
                return self._assembly.traced(
                    Cause("recall", node.name, site), CompiledItem(play, 2, node)
                )
            case s.ChordChart():
                return CompiledItem(self._learned.changes(node.chords.name, site), 2, node)
            case s.Operand():
                return CompiledItem(self._operand, 1, node, has_operand=True)
            case s.ComputedDegree():
                return self._degree(node, where, 1)
            case s.ChangeItem(kind=kind):
                return self._computed(
                    node, where, lambda *numbers: literals.change(kind, site, *numbers)
                )
        assert isinstance(node, s.ChordSymbol)
        motifs = Memo[MusicalKey, Motif](lambda key: literals.chord(node.chord, key, site).motif())

        def play_numeral(line: Line, context: Context, local: Locals, place: ChoiceKey) -> bool:
            return self._assembly.sound(line, context, motifs[context.shape.key], line.cursor)

        return CompiledItem(play_numeral, 1, node)

    def _degree(self, node: s.ComputedDegree, where: RulePosition, beats: Exact) -> CompiledItem:
        site, length = where.site(node), bounded(to_ticks(beats))
        return self._computed(
            node, where, lambda n: literals.degree(computed(site, distance, n) - 1, site, length)
        )

    def _computed(
        self, node: s.Node, where: RulePosition, make: Callable[..., Literal]
    ) -> CompiledItem:
        play = self._given(
            s.children(node),
            where,
            lambda *numbers: structure.literal(make(*numbers).motif(), self._assembly.sound),
        )
        return CompiledItem(play, 2, node)

    def _given(
        self, arguments: tuple[s.Node, ...], where: RulePosition, make: Callable[..., Player]
    ) -> Player:
        return given([self._argument(argument, where) for argument in arguments], make)

    def _argument(self, node: s.Node, where: RulePosition) -> Any:
        match node:
            case s.Recall():
                return node.name
            case s.FileName():
                return node.path
            case s.KeyName():
                self._keys.add(node.key)
                return node.key
            case s.VoiceName(text=name):
                takes_drums = name == DRUM_VOICE or name in self._grammar.channel_given
                return name, self._voices[name], takes_drums
        return self._values.compile(node, where)

    def _sequence(self, node: s.Sequence, where: RulePosition) -> Compiled:
        runs: list[list[Compiled]] = [[]]
        bindings: list[tuple[s.Bind, CompiledItem]] = []
        for item in node.items:
            if isinstance(item, s.Bind):
                drawn = self.part(item.item, where.under(f"${item.name}"))
                cause = Cause("binding", f"${item.name}", where.site(item))
                bindings.append((item, self._assembly.traced(cause, drawn)))
                runs.append([])
            else:
                runs[-1].append(self._item(item, where))
        rest = self._assembly.in_a_row(runs.pop(), node)
        for bind, drawn in reversed(bindings):
            after = self._assembly.as_part(rest, node)
            play = structure.binding(where.site(bind), bind.name, drawn.play, after.play)
            rest = self._assembly.in_a_row(
                [*runs.pop(), self._assembly.around(play, _CALLS_TO_DRAW, node, drawn, after)], node
            )
        return rest

    def _stretch(self, node: s.Stretch, where: RulePosition) -> Compiled:
        if isinstance(node.item, s.ComputedDegree) and is_positive(node.factor):
            return self._degree(node.item, where, node.factor.value)._replace(node=node)
        inner = self._item(node.item, where)
        if isinstance(inner, Literal) and isinstance(node.factor, s.Number):
            return inner.stretched(node.factor.value)
        item = self._assembly.as_part(inner, node.item)
        return self._built_in(node.operator, where, item, shown=False)._replace(node=node)

    def use(self, node: s.Use, where: RulePosition, item: CompiledItem | None) -> CompiledItem:
        """Compile a use of a rule. `item` is what an operator rule is given."""
        values = [self._values.compile(argument, where) for argument in node.arguments]
        symbol = RuleCall(
            self.rules[node.name],
            where.site(node),
            where.salt(node.name),
            readings(values) if values else None,
        )
        self._symbols[node.at] = symbol
        meets_context = node.name in self._meet_context or bool(item and item.meets_context)
        return CompiledItem(
            use_player(symbol, item), 1, node, bool(item and item.has_operand), meets_context
        )

    def _group(
        self,
        node: s.Choice,
        where: RulePosition,
        compile_item: Callable[[s.Node], CompiledItem],
        otherwise: CompiledItem | None = None,
    ) -> CompiledItem:
        salt, options = where.salt("|"), []
        for number, each in enumerate(node.alternatives, 1):
            part = self._assembly.traced(
                Cause("choice", where.rule, where.site(each), number), compile_item(each.item)
            )
            options.append(Option(part, self._values.compile(each.weight, where), lane_of(number)))
        statement = Statement(options, self._values.era_for(node.alternatives, where))
        group = self._groups[node.at] = Group(node.at, statement, salt)
        none = otherwise.play if otherwise else structure.nothing
        play = chooser([group.statement], salt, none)
        if self._meet_context:
            play = group_player(group, play, none)
        return self._assembly.around(
            play, 1 + bool(self._meet_context), node, *(option.part for option in options)
        )

    def _apply(
        self, node: s.Apply, where: RulePosition, operand: CompiledItem | None
    ) -> CompiledItem:
        """Compile a stack of operators.

        `operand` fills the hole of a group of operators; all its alternatives share the one.
        """
        positions = [where]
        for operator in node.operators:
            positions.append(self._inside(operator, positions[-1]))
        part = operand or self.part(node.item, positions[-1])
        for operator, outside in reversed(list(zip(node.operators, positions, strict=False))):
            part = self._operator(operator, outside, part)._replace(
                node=s.Apply(operator.at, (operator,), part.node)
            )
        return part

    def _inside(self, operator: s.Node, where: RulePosition) -> RulePosition:
        for node in s.walk(operator):
            if isinstance(node, s.VoiceName):
                where = where.in_voice(node.text)
            elif isinstance(node, s.Use) and node.name in self._sets_voice:
                where = where.under(node.name)
        return where

    def _operator(self, node: s.Node, where: RulePosition, item: CompiledItem) -> CompiledItem:
        if isinstance(node, s.Use):
            return self.use(node, where, item)
        if isinstance(node, s.Operator):
            return self._built_in(node, where, item, shown=True)
        assert isinstance(node, s.Choice)
        return self._group(node, where, lambda stack: self._apply(stack, where, item), item)  # type: ignore[arg-type]

    def _built_in(
        self, node: s.Operator, where: RulePosition, item: CompiledItem, shown: bool
    ) -> CompiledItem:
        row, site, salt = node.row, where.site(node), where.salt(node.name)
        loop = f"{where.rule}.loop.{salt % 10**6}"  # what a hold or a redraw calls it
        if row.extent is Extent.ENDLESS:
            item = self._assembly.traced(Cause("pass", loop, site), item)
        passes = Passes(item, site, loop, self._controls)
        use = OperatorUse(
            row,
            item,
            site,
            salt,
            passes,
            self.lsystem.grow,
            self._keys,
            self._voices,
            self._learned,
        )

        def make(*arguments: Any) -> Player:
            play = MAKERS[row.name](use, *computed(site, row.read, *arguments))
            if shown and self._assembly.tracing:
                return structure.traced(Cause("operator", row.name, site), play, arguments)
            return play

        calls = _CALLS_TO_DRAW if row.draws_whole or row.extent is Extent.GROWN else 1
        calls += bool(node.arguments) + self._assembly.tracing
        return self._assembly.around(self._given(node.arguments, where, make), calls, node, item)
