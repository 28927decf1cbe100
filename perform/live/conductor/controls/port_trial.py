"""Changes the input or output port, but only after a trial has shown that the new one is there."""

from perform.live.conductor.playback import Playback
from perform.live.conductor.player_input import PlayerInput
from perform.live.messages import Plan
from perform.live.port import protocol


class PortTrial:
    """The trial of a port that `in` or `out` has named. The old port is in use until it passes."""

    def __init__(self, playback: Playback, player_input: PlayerInput) -> None:
        self._playback, self._player_input = playback, player_input
        self._trial: tuple[Plan, str] | None = None

    def begin(self, plan: Plan, port: str) -> None:
        """Try `plan`, which differs from the present one by `port`."""
        self._trial = plan, port
        self._playback.try_out(plan)

    def judge(self, wired: protocol.Wired) -> None:
        """Keep the plan or drop it, if this report says what became of its port."""
        if self._trial is None:
            return
        plan, port = self._trial
        if not port or port in (*wired.outputs, *wired.inputs, *wired.problems):
            self._trial = None
            self._playback.set_plan(self._playback.plan if port in wired.problems else plan)
            self._player_input.follow_piece()
