import perform
from tests.live.conductor.stage import Stage

TWO = "voice a\nvoice b\nvoice c\nS -> voice(a) 1*2 & voice(b) (r 1) & voice(c) 3"
PATCH = """[voices]
a = { channel = 1 }
b = { channel = 1, port = "Moog" }
c = { channel = 1, port = "Moog" }
"""


def test_voices_that_only_ports_keep_apart_stay_apart_in_a_file(tmp_path):
    stage = Stage(tmp_path, TWO, PATCH, ("Synth", "Moog")).to_beat(3).finish()
    assert {note.channel for note in stage.struck()} == {1}
    for piece in (stage.patch, stage.takes[0]):
        channels = {note.voice: note.channel for note in perform.render(piece).notes}
        assert channels == {"a": 1, "b": 2, "c": 2}
