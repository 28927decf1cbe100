"""Holds the tables of actions and own settings, their handlers and the manual together.

Every row is tried by every route, so a new control is tested as soon as it is in its table.
"""

import re
from pathlib import Path

import pytest

import perform
from perform.live.commands_text import command_help
from perform.live.conductor.controls.osc import read_message
from perform.live.messages import Do
from perform.piece.actions import ACTIONS, OWN_SETTINGS
from tests.live.conductor.stage import Stage

MANUAL = Path(__file__).parents[3] / "docs/performing.md"
GRAMMAR = "voice lead\nTune -> loop 1"
TARGETS = {"VOICE": "lead", "SCENE": "calm", "RULE": "Tune", "MODE": "trade", "CONTROL": "tempo"}
TARGETS |= {"KEY": "D minor", "ROLE": "bass", "all": "all"}


def stage_with(folder, control):
    """A stage on which controller 20 has `control`, by a patch that passes `check`."""
    patch = f'[scenes.calm]\n[controls]\ncc20 = "{control}"'
    stage = Stage(folder, GRAMMAR, patch, input="Keys", watched=True)
    assert perform.check(stage.patch) == []
    return stage


def test_every_row_has_a_handler_and_a_place_in_the_manual_and_nothing_else_has(tmp_path):
    conductor = Stage(tmp_path, GRAMMAR).conductor
    table = MANUAL.read_text().partition("| Command | Effect |\n")[2].partition("\n\n")[0]
    _, values, *actions = table.splitlines()
    assert set(conductor.commands.handlers) == set(ACTIONS)
    assert {re.findall(r"`([\w-]+)", row)[0] for row in actions} == set(ACTIONS)
    assert set(conductor.settings.own) == set(OWN_SETTINGS)
    assert set(re.findall(r"`([a-z][\w.]*)`", values)) == set(OWN_SETTINGS)


@pytest.mark.parametrize("name", ACTIONS)
def test_an_action_reaches_its_own_handler_when_typed_by_osc_and_from_a_controller(tmp_path, name):
    takes, about, is_local, _ = ACTIONS[name]
    target = TARGETS.get(takes.strip("[]"), "2") if takes else ""
    stage = stage_with(tmp_path, "tempo" if is_local else f"{name}:{target}")
    handlers, handled = stage.conductor.commands.handlers, []
    for each in handlers:
        handlers[each] = lambda do, each=each: handled.append((each, do))
    stage.do(f"{name} {target}")
    if not is_local:
        arguments = [int(target) if target.isdecimal() else target] if target else []
        stage.do(read_message(f"/perform/{name}", arguments)).send(0xB0, 20, 127)
    assert handled == [(name, Do(name, target))] * (1 if is_local else 3)
    assert about in command_help()


@pytest.mark.parametrize("name", OWN_SETTINGS)
def test_an_own_setting_moves_alone_when_typed_by_osc_and_from_a_controller(tmp_path, name):
    stage = stage_with(tmp_path, name).wait(0.5)
    before, (low, high) = stage.snapshot.values, OWN_SETTINGS[name].usual
    middle = low + (high - low) * 0.625
    assert stage.do(f"{name} {middle}").snapshot.values == pytest.approx(before | {name: middle})
    assert stage.conductor.settings.changed() == pytest.approx({name: middle})
    stage.do(read_message(f"/perform/{name}", [low]))
    assert stage.snapshot.values == pytest.approx(before | {name: low})
    stage.send(0xB0, 20, 0).send(0xB0, 20, 127)
    assert stage.snapshot.values == pytest.approx(before | {name: high})
    assert stage.problems == []
