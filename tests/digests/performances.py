"""Scripted performances on the fake clock. Each plays in the current folder."""

from pathlib import Path

from tests.digests.inputs import DUET, DUET_PATCH, EDITED, EDITED_PATCH
from tests.live.conductor.night import Night
from tests.live.conductor.stage import Stage

RUN = [60, 62, 64, 65, 67, 65, 64, 62, 64, 60]


def act(stage, *commands, gap=1.3):
    for command in commands:
        stage.do(command).wait(gap)
    return stage


def editing():
    """Knobs, weights, holds, saves, mutes, a scene, a pause and the tempo."""
    stage = Stage(Path.cwd(), EDITED, EDITED_PATCH).wait(1.1)
    act(stage, "up 3", "Cell.2 9", "hold Cell", "long 0.9", "hold Cell", "hold", "redraw", "save")
    stage.save(EDITED.replace("(5 3)/2", "(5 3 6)/2")).wait(2.7)
    stage.save(EDITED + "Oops ->").wait(0.7)
    act(stage, "undo", "redo", "mute a", "mute a", "solo b", "solo b", "pause", "play", "tempo 90")
    stage.send(0xB0, 74, 0).send(0xB0, 74, 127).wait(1.1).send(0x90, 36, 99).send(0x80, 36, 0)
    return act(stage, "seed 5", "scene high", "nudge 10", "rewind", "panic", "end").finish()


def set_list():
    """Changes of piece, with odd meters, pickups, swing and controllers."""
    Path("night.toml").write_text('pieces = ["pitch.grammar", "manner.grammar", "time.grammar"]')
    stage = Night(Path.cwd(), pieces=("night.toml",), seed=2).wait(2.2)
    act(stage, "up 5", "next", "tempo 150", "mute pad", "next", "pause", "play", gap=2.3)
    return act(stage, "previous", "stop", "play", "open chance.grammar", gap=2.3).finish()


def crashing():
    """The port and the conductor die in turn, and the music goes on."""
    stage = act(Night(Path.cwd(), EDITED, EDITED_PATCH).wait(1.1), "up 3", "hold Cell", "mute b")
    return stage.kill("port").wait(3.1).kill("conductor").wait(4.3).finish()


def duet():
    """A player who is answered, and who marks what the models play."""
    stage = Stage(Path.cwd(), DUET, DUET_PATCH).wait(0.3).play(RUN).wait(1.1)
    act(stage, "bad", "answer.daring 0.8", gap=2.1).play(RUN[::-1], gap=0.25, velocity=60).wait(3)
    act(stage, "good", "mode trade").play([67, 69, 71, 72, 71, 67], gap=0.5, held=0.4).wait(6)
    act(stage, "mode accompany").play(RUN, gap=0.3, held=0.25).wait(2)
    return act(stage, "forget", "bad", "mute low", gap=2.1).finish()


def jam():
    """A player and the continuator alone."""
    stage = Stage(Path.cwd(), input="Keys").wait(0.3)
    return stage.play(RUN).wait(5).play(RUN[::-1], gap=0.25).wait(6).finish()
