"""``python render_peers.py NAME BARS OUT``: a peer renders eight L-system voices to a MIDI file."""

import sys

VOICES = range(8)


def subsequence(bars: int, out: str) -> None:
    from subsequence import Composition

    composition = Composition(bpm=120, seed=1)
    for voice in VOICES:

        def pattern(builder, voice=voice) -> None:
            builder.lsystem(
                pitch_map={"A": 48 + 3 * voice, "B": 55 + 3 * voice},
                axiom="A",
                rules={"A": [("AB", 3), ("BA", 1)], "B": "A"},
                generations=6,
            )

        pattern.__name__ = f"voice{voice}"
        composition.pattern(channel=voice + 1, beats=4)(pattern)
    composition.render(bars=bars, filename=out, max_minutes=None)


def isobar(bars: int, out: str) -> None:
    import isobar
    from isobar.io.midifile import MidiFileOutputDevice

    file = MidiFileOutputDevice(out)
    timeline = isobar.Timeline(120, output_device=file, clock_source=isobar.DummyClock())
    timeline.stop_when_done = True
    for voice in VOICES:
        pitches = isobar.PLoop(isobar.PLSystem("N[-N++N]-N", 3)) + 48 + 3 * voice
        timeline.schedule({"note": pitches, "duration": 0.25, "channel": voice}, count=16 * bars)
    timeline.run()
    file.write()


if __name__ == "__main__":
    {"subsequence": subsequence, "isobar": isobar}[sys.argv[1]](int(sys.argv[2]), sys.argv[3])
