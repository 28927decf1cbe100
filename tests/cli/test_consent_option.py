from unittest.mock import Mock

import pytest

import perform


@pytest.mark.parametrize("command", ["play", "edit"])
@pytest.mark.parametrize("option", [[], ["--allow-network"]], ids=["asked", "allowed"])
def test_consent_is_asked_for_before_the_performance(run, monkeypatch, command, option):
    calls = Mock()
    monkeypatch.setattr("perform.cli.play._has_terminal", lambda: True)
    monkeypatch.setattr("perform.cli.consent.ask_consent", calls.ask)
    monkeypatch.setattr("perform.tui.launch.open_screens", calls.open)
    assert run(command, "laptop", *option).status == 0
    asked, opened = (call.args[0] for call in calls.mock_calls)
    assert asked == perform.Plan(("laptop",), settings=asked.settings, allow_network=bool(option))
    assert opened.allow_network == bool(option)
