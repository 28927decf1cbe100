"""After a change that is meant, look at the report and run with ``--snapshot-update``."""

from pathlib import Path

import pytest

from tests.live.conductor.stage import Stage
from tests.tui.screens import TUNE, User, app_on


@pytest.mark.parametrize(
    ("size", "keys", "words"),
    [
        ((80, 24), [], "Step.2"),
        ((160, 50), [], "Step.2"),
        ((80, 24), ["e", *["down"] * 7, "f7"], "Step.1  at"),
    ],
    ids=["perform-small", "perform-large", "edit-small"],
)
def test_how_it_looks(snap_compare, size, keys, words):
    stage = Stage(Path(), TUNE, watched=True)
    app = app_on(stage)

    async def arrange(pilot):
        user = User(pilot, stage)
        await user.settles()
        await user.wait(7.3)
        app.state.remarks.clear()  # they name the take, by its folder and date
        app.state.remarked_at = float("-inf")
        await user.press(*keys)
        await user.sees(words)
        await user.settles()
        await user.wait(0)

    assert snap_compare(app, terminal_size=size, run_before=arrange)
    stage.finish()
