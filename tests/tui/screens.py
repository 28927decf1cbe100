"""The screens on a whole performance with a fake clock, so that nothing rests on timing."""

import asyncio
import functools
import re
import time
from contextlib import asynccontextmanager

from textual import events
from textual._wait import wait_for_idle
from textual.keys import _character_to_key, key_to_character

from perform.live.messages import Ended
from perform.tui.app import PerformApp
from perform.tui.state.performance import PerformanceState
from tests.live.conductor.stage import Stage

TUNE = """\
title "Steps"
voice lead
voice bass
knob daring = 0.5

Piece -> loop (Tune & Bass)   # for ever
Tune  -> Vary Step Step
Step  -> 1 2 @3
       | 5 6   # the rare one
Vary  -> same | octave(1) @daring
Bass  -> voice(bass) octave(-2) 1*4
"""


class Rehearsed:
    """Stands in for a `Performance`."""

    def __init__(self, stage):
        self.stage, self.has_ended, self._read = stage, False, 0

    def send(self, command):
        if not self.has_ended:
            self.stage.do(command)

    def receive(self, timeout=0.0):
        self.stage.wait(timeout)
        reports, self._read = self.stage.reports[self._read :], len(self.stage.reports)
        self.has_ended |= any(isinstance(report, Ended) for report in reports)
        return reports

    def close(self):
        self.stage.finish()
        return self.receive()


def app_on(stage, **options):
    plan = stage.conductor.playback.plan
    state = PerformanceState(plan, start=lambda *_: Rehearsed(stage), clock=lambda: stage.now)
    state.wait_until_ready()
    return PerformApp(state, **options)


class User:
    """Types, looks at the screen, and lets musical time pass."""

    def __init__(self, pilot, stage):
        self.pilot, self.app, self.stage = pilot, pilot.app, stage

    async def press(self, *keys):
        """As `Pilot.press`, less its second idle wait for each key, which is for animations."""
        for key in keys:
            self._send(key)
            await wait_for_idle(0)
        await self.pilot._wait_for_screen()

    async def type(self, text):
        """Letters go to one widget, in order, so only the last of a word is waited for."""
        for word in re.findall(r"(?s)[^\W_]+|.", text):
            for letter in word[:-1]:
                self._send(letter)
            await self.press("enter" if word == "\n" else word[-1])

    def _send(self, key):
        name, char = (
            (_character_to_key(key), key) if len(key) == 1 else (key, key_to_character(key))
        )
        self.app.post_message(events.Key(name, char))

    async def wait(self, seconds):
        self.stage.wait(seconds)
        self.app.frame()
        await self.pilot.pause()

    @property
    def lines(self):
        return [strip.text for strip in self.app.screen._compositor.render_strips()]

    def line_with(self, words):
        return next((line for line in self.lines if words in line), "")

    def place_of(self, words):
        line = self.line_with(words)
        return line.index(words), self.lines.index(line)

    async def until(self, condition):
        give_up = time.monotonic() + 20
        while not condition():
            assert time.monotonic() < give_up, "\n".join(line.rstrip(" │") for line in self.lines)
            await asyncio.sleep(0.01)

    async def settles(self):
        await self.until(lambda: all(worker.group == "polling" for worker in self.app.workers))

    async def sees(self, *words):
        """Wait for a line with all of these."""
        await self.until(lambda: any(all(w in line for w in words) for line in self.lines))


@asynccontextmanager
async def performing(folder, grammar=TUNE, patch=None, size=(100, 40), edits=False, **plan):
    """Leaving it checks that no note is stuck."""
    stage = Stage(folder, grammar, patch, watched=True, **plan)
    app = app_on(stage, edits=edits)
    async with app.run_test(size=size, notifications=True) as pilot:
        user = User(pilot, stage)
        # The editor's first check starts a process, which few tests need to wait for.
        await (pilot.pause() if edits else user.settles())
        yield user
    app.file.buffer.close()  # as the end of its process would
    stage.finish()


def piloted(test):
    @functools.wraps(test)
    def run(*arguments, **fixtures):
        asyncio.run(test(*arguments, **fixtures))

    return run
