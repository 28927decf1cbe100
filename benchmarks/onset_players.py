"""``python onset_players.py NAME PORT``: have a peer play eight voices of sixteenths at 120."""

import sys

VOICES = range(8)
LENGTH = 0.2  # beats


def pitch(voice: int, step: int) -> int:
    return 48 + 3 * voice + step % 4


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
    {"subsequence": subsequence, "isobar": isobar}[sys.argv[1]](sys.argv[2])
