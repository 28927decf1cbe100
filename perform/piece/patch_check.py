"""Checks that a patch fits its grammar."""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from typing import get_args

from perform.errors import PerformError, did_you_mean
from perform.files.patch.schema import MEASURES, Assignment, Mode, Patch, Trigger
from perform.files.patch.toml_table import Table
from perform.language.items import parse_key
from perform.language.knobs import checked_value
from perform.language.source import GrammarError
from perform.language.syntax import Grammar
from perform.music.beat import Exact
from perform.music.key import MOST_TRANSPOSED
from perform.music.notes import PLAYER, Role
from perform.piece.actions import (
    ACTIONS,
    NUMBERS,
    PASS,
    is_own_setting,
    read_control,
    span_of,
)

ANSWER = "answer"
"""The continuator's voice, unless a patch gives it another."""


def need(name: str, known: Collection[str], kind: str) -> None:
    """Raise a `PerformError`, with a hint, unless the name is among the `known` of its kind."""
    if name not in known:
        hint = did_you_mean(name, known) or f": there is {', '.join(known) or 'none'}"
        raise PerformError(f"unknown {kind} {name}{hint}" if name else f"say which {kind}{hint}")


def voice_names(grammar: Grammar) -> list[str]:
    """List the voices that a patch may name: the grammar's, the player's and the answer's."""
    return [*dict.fromkeys([*(voice.name for voice in grammar.heading.voices), PLAYER, ANSWER])]


def check_action(grammar: Grammar, patch: Patch, action: str, target: str) -> None:
    """Raise a `PerformError` unless the action can be done to that target."""
    need(action, ACTIONS, "command")
    takes = ACTIONS[action].takes
    named = {
        "VOICE": voice_names(grammar),
        "SCENE": patch.scenes,
        "RULE": grammar.rules,
        "MODE": get_args(Mode),
        "ROLE": get_args(Role),
    }
    kind = takes.strip("[]")
    if target and not takes:
        raise PerformError(f"{action} takes nothing after it")
    if not target and kind != takes:
        return
    if kind in named:
        need(target, named[kind], kind.lower())
    elif kind == "CONTROL":
        check_control(grammar, patch, target)
    elif kind == "KEY":
        parse_key(target)
    elif kind == "all" and target.lower() != kind:
        raise PerformError(f"write {action}, or {action} all")
    elif kind in NUMBERS and not re.fullmatch(r"[-+]?[0-9]{1,18}", target):
        raise PerformError(f"{action} takes a whole number")
    elif kind == "SEMITONES" and abs(int(target)) > MOST_TRANSPOSED:
        raise PerformError(f"{action} takes from -{MOST_TRANSPOSED} to {MOST_TRANSPOSED} semitones")
    elif takes and not target:
        raise PerformError(f"write {action} {takes}")


def check_control(grammar: Grammar, patch: Patch, control: str) -> str:
    """Check what a controller is to do, and return the action."""
    action, target = read_control(grammar, control)
    if action == PASS:
        voice, _, number = target.partition(":")
        need(voice, voice_names(grammar), "voice")
        if number and not (number.isdecimal() and len(number) < 4 and int(number) < 128):
            raise PerformError(f"write pass:{voice}, or pass:{voice}:74 to change the number")
    elif action != "set":
        if ACTIONS[action].is_local and (target or ACTIONS[action].takes != "[FILE]"):
            raise PerformError(f"{action} cannot be given to a controller")
        check_action(grammar, patch, action, target)
    return action


def check_value(grammar: Grammar, name: str, value: Exact | float | str) -> Exact | float:
    """Return the number for a knob, a weight or one of Perform's own settings, or raise."""
    if not is_own_setting(grammar, name):
        return checked_value(grammar, name, value)
    lowest, highest, _ = span_of(grammar, name)
    with suppress(ValueError):
        if lowest <= float(value) <= highest:
            return float(value)
    raise PerformError(f"{name} is a number from {lowest} to {highest}")


def _check_assignment(
    grammar: Grammar, patch: Patch, trigger: Trigger, assignment: Assignment
) -> None:
    action = check_control(grammar, patch, assignment.target)
    if action != "set" and (trigger.kind in MEASURES or assignment.span):
        raise PerformError(f"{assignment.target} is no knob or weight, so it cannot be swept")
    if action == PASS and trigger.kind != "cc":
        raise PerformError("only a controller can be passed on")
    for end in assignment.span or ():
        check_value(grammar, assignment.target, end)


def mismatches(patch: Patch, grammar: Grammar) -> list[GrammarError]:
    """Return an error for each thing that the patch names and the grammar lacks."""
    found: list[GrammarError] = []
    top, voices = patch.table, voice_names(grammar)
    if top is None:
        return found

    @contextmanager
    def at(table: Table, key: str) -> Iterator[None]:
        try:
            yield
        except PerformError as error:
            found.append(table.error(key, str(error)))

    named = [(top.table("voices"), name, name) for name in patch.voices]
    named.append((top.table("input"), "thru", patch.thru or PLAYER))
    if patch.continuator:
        named.append((top.table("continuator"), "voice", patch.continuator.voice or ANSWER))
    values = [(top.table("set"), patch.values)]
    for name, scene in patch.scenes.items():
        table = top.table("scenes").table(name)
        named += [(table, "mute", voice) for voice in scene.mute]
        values.append((table.table("set"), scene.values))
    for table, key, voice in named:
        with at(table, key):
            need(voice, voices, "voice")
    for table, settings in values:
        for name, value in settings.items():
            with at(table, name):
                check_value(grammar, name, value)
    for trigger, assignment in patch.controls.items():
        with at(top.table("controls"), str(trigger)):
            _check_assignment(grammar, patch, trigger, assignment)
    return found
