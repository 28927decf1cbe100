"""Shorthand for the tests of the real process."""

import subprocess
import sys

from perform.live.ipc.child import Child
from perform.live.port.protocol import Quit, Route, Start, Wired, Wiring
from tests.jack_rig import wait_for
from tests.live.port.playing import (
    BENT,
    PEDAL_DOWN,
    control,
    note,
    queue,
)

TO_SINK = Wiring({"lead": Route("sink", 0)})
LONG_NOTE = queue(control(0, PEDAL_DOWN), control(0, BENT), note(0, 999))


class Port(Child):
    patience = 20

    def __init__(self, wiring, module="perform.live.port"):
        super().__init__(module)
        self._unread = []
        self.send(wiring)

    def expect(self, kind, is_wanted=lambda _: True):
        """Return the first such report that has not been returned yet."""

        def found():
            self._unread += self.receive(0.01)
            return [r for r in self._unread if isinstance(r, kind) and is_wanted(r)]

        report = wait_for(found, self.patience)[0]
        self._unread = [other for other in self._unread if other is not report]
        return report

    def play(self, *orders):
        assert self.expect(Wired).problems == {}
        for order in (*orders, Start()):
            self.send(order)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.send(Quit())
        self.close()


def expecting(*messages):
    def check(recording):
        assert recording.messages == list(messages)

    return check


def run_script(script):
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, timeout=100
    )
    assert done.returncode == 0, done.stderr
    return done
