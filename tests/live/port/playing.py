"""Shorthand for the fake-clock tests. At 60 beats a minute, a beat is a second."""

from itertools import count

from perform.live.port import protocol
from perform.live.port.protocol import Control, Queue, QueuedNote, Route, Start, Tempo, Wiring
from tests.live.port.rehearsal import Rehearsal

ROUTES = {"lead": Route("Synth", 0), "twin": Route("Synth", 0), "bass": Route("Synth", 1)}
PEDAL_DOWN, PEDAL_UP = bytes((0xB0, 64, 127)), bytes((0xB0, 64, 0))
BENT, STRAIGHT = bytes((0xE0, 0, 96)), bytes((0xE0, 0, 64))

_ids = count(1)


def note(start, end, pitch=60, voice="lead", velocity=80):
    return QueuedNote(next(_ids), start, end, voice, pitch, velocity)


def control(beat, message, voice="lead"):
    return Control(beat, voice, message[0] & 0xF0, tuple(message[1:]))


def on(pitch=60, channel=0, velocity=80):
    return bytes((0x90 | channel, pitch, velocity))


def off(pitch=60, channel=0):
    return bytes((0x80 | channel, pitch, 64))


def queue(*events, epoch=0):
    kinds = (
        tuple(e for e in events if isinstance(e, kind)) for kind in (QueuedNote, Control, Tempo)
    )
    return Queue(*kinds, epoch)


class Playing(Rehearsal):
    """A rehearsal that has been started, and whose times count from beat 0."""

    def __init__(self, *events, wiring=None, **rig):
        super().__init__(**rig)
        self.send(wiring or Wiring(ROUTES), queue(Tempo(0, 60), *events), Start())
        self.reports = []
        self.zero = self.reported(protocol.BeatMap)[-1].time

    def until(self, seconds):
        self.advance_to(self.zero + seconds)
        return self

    def heard(self, port=None):
        return [(round(s.time - self.zero, 6), s.message) for s in self.sent(port)]

    def messages(self, port=None):
        return [sent.message for sent in self.sent(port)]

    def reported(self, kind):
        self.reports += self.receive()
        return [report for report in self.reports if isinstance(report, kind)]

    def struck(self):
        return [id for played in self.reported(protocol.Played) for id in played.struck]

    def cut(self):
        return [(id, round(beat, 6)) for p in self.reported(protocol.Played) for id, beat in p.cut]

    def notices(self):
        return [notice.text for notice in self.reported(protocol.Notice)]
