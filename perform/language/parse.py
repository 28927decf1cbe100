"""Turns text into a checked grammar, by running each pass of this package in order."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import PurePath

from perform.language import syntax as s
from perform.language.attach import attach_items
from perform.language.flow import Flow
from perform.language.names import NameCheck
from perform.language.source import Source
from perform.language.statements import UncheckedGrammar, UncheckedVoice, read_statements
from perform.music.beat import to_beats
from perform.music.general_midi import DRUM_CHANNEL
from perform.music.notes import DRUM_VOICE, Heading, Meter, Voice, is_pickup

LONGEST_TEXT = 1_000_000
TALLEST_TREE = 256
DEFAULT_VOICE = "main"


def parse(text: str, name: str = "<grammar>") -> s.Grammar:
    """Read and check a grammar, or raise the `GrammarError` for its first mistake."""
    source = Source(text, name)
    if len(text) > LONGEST_TEXT:
        raise source.error(0, f"a grammar has at most {LONGEST_TEXT:,} characters")
    if "\0" in text:
        raise source.error(text.index("\0"), "this is not plain text: save the grammar as UTF-8")
    draft = read_statements(source)
    rules: dict[str, s.Rule] = {}
    for production in draft.productions:
        rule = rules.setdefault(production.head.name, s.Rule(production.head.name, []))
        rule.productions.append(production)
    voices = _voices(source, draft)
    names = NameCheck(source, rules, draft.knobs, [voice.name for voice in voices])
    for production in draft.productions:
        names.check(production)
    attach_items(source, rules)
    _check_height(source, draft.productions)
    settings = {"title": PurePath(name).stem, **draft.settings}
    at, pickup = settings.pop("pickup", (0, 0))
    if not is_pickup(pickup, to_beats(settings.get("meter", Meter()).bar)):
        raise source.error(at, "a pickup is less than a bar, in beats such as 1 or 3/4")
    grammar = s.Grammar(
        source=source,
        seed=settings.pop("seed", None),
        heading=Heading(voices=voices, pickup=pickup, **settings),
        knobs=draft.knobs,
        rules=rules,
        start=_start(source, rules),
        channel_given=frozenset(name for name, voice in draft.voices.items() if voice.channel),
        declared_at={name: voice.at for name, voice in draft.voices.items()},
    )
    flow = Flow(grammar)
    played = flow.check_bindings()
    flow.check_time_passes()
    return replace(grammar, played=played)


def _check_height(source: Source, productions: Iterable[s.Node]) -> None:
    """Refuse a tree so tall that a later pass would run out of stack.

    One bracket can hold a choice, a binding and more, and later passes recur through each.
    """
    level = list(productions)
    for _ in range(TALLEST_TREE):
        if not (level := [child for node in level for child in s.children(node)]):
            return
    raise source.error(level[0].at, "nested too deep: move the inner part to a rule of its own")


def _start(source: Source, rules: dict[str, s.Rule]) -> str:
    if not rules:
        raise source.error(0, "there is no rule to play: add one, such as Piece -> 1 2 3")
    rule = next((rule for rule in rules.values() if rule.plays), next(iter(rules.values())))
    if rule.arity:
        raise source.error(
            rule.at,
            f"the first rule is the piece, so it takes no arguments: above it, add a line such as "
            f"Piece -> {rule.name}({', '.join('1' * rule.arity)})",
        )
    if rule.is_operator:
        last = [
            node for node in s.walk(rule.alternatives[0]) if isinstance(node, s.Use | s.Operator)
        ]
        raise source.error(
            last[-1].at,
            f"{last[-1].name} is an operator with no item after it, but the first rule must play",
        )
    return rule.name


def _voices(source: Source, draft: UncheckedGrammar) -> tuple[Voice, ...]:
    """Return the declared voices, or a default one, and then the drums if anything goes to them."""
    drafts = dict(draft.voices) or {DEFAULT_VOICE: UncheckedVoice(0)}
    if any(
        isinstance(node, s.Drum) or (isinstance(node, s.VoiceName) and node.text == DRUM_VOICE)
        for node in s.walk(*draft.productions)
    ):
        drafts.setdefault(DRUM_VOICE, UncheckedVoice(0))
    taken = {DRUM_CHANNEL, *(voice.channel for voice in drafts.values())}
    free = (channel for channel in range(1, 17) if channel not in taken)
    voices = []
    for name, voice in drafts.items():
        channel = voice.channel or (DRUM_CHANNEL if name == DRUM_VOICE else next(free, None))
        if channel is None:
            raise source.error(voice.at, f"no channel is free for {name}: share one with channel=N")
        voices.append(Voice(name, channel, voice.program))
    return tuple(voices)
