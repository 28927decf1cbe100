"""``python onset_players.py NAME PORT``: play eight voices of sixteenths at 120 until ended."""

import sys
from itertools import count
from time import perf_counter

VOICES = range(8)
LENGTH = 0.2  # beats


def pitch(voice: int, step: int) -> int:
    return 48 + 3 * voice + step % 4


def perform(port_name: str) -> None:
    """The port process alone, fed as the conductor feeds it: a little ahead, in small batches."""
    from perform.live.port import wire
    from perform.live.port.client import PortProcess

    port = PortProcess()
    port.send(wire.Wiring({str(voice): wire.Route(port_name, voice) for voice in VOICES}))
    beat_map, ids = wire.BeatMap(0.0, 0.0, 120.0, False), count()
    while not any(isinstance(report, wire.Wired) for report in port.receive(None)):
        pass
    for step in count():
        beat = step / 4
        while step and (wait := (beat - beat_map.beat_at(perf_counter())) / 2 - 0.07) > 0:
            for report in port.receive(wait):
                if isinstance(report, wire.BeatMap):
                    beat_map = report
        notes = (
            wire.Note(next(ids), beat, beat + LENGTH, str(v), pitch(v, step), 80) for v in VOICES
        )
        port.send(wire.Queue(tuple(notes)))
        if step == 0:
            port.send(wire.Start())


def subsequence(port_name: str) -> None:
    from subsequence import Composition

    composition = Composition(output_device=port_name, bpm=120)
    for voice in VOICES:

        def pattern(builder, voice=voice) -> None:
            for step in range(16):
                builder.note(pitch(voice, step), beat=step / 4, velocity=80, duration=LENGTH)

        pattern.__name__ = f"voice{voice}"
        composition.pattern(channel=voice + 1, beats=4)(pattern)
    composition.play()


def isobar(port_name: str) -> None:
    import isobar

    timeline = isobar.Timeline(120, output_device=isobar.MidiOutputDevice(port_name))
    for voice in VOICES:
        pitches = isobar.PSequence([pitch(voice, step) for step in range(4)])
        timeline.schedule({"note": pitches, "duration": 0.25, "gate": 4 * LENGTH, "channel": voice})
    timeline.run()


if __name__ == "__main__":
    {"perform": perform, "subsequence": subsequence, "isobar": isobar}[sys.argv[1]](sys.argv[2])
