"""How fast the built-in synth is, as multiples of real time, beside FluidSynth where installed.

    python benchmarks/synth.py [--seconds 20] [--soundfont FILE]

All figures are in processor time. "File" is the whole of `write_wav`, start-up included. "Live"
plays the same messages in the blocks that the speaker uses, without a device.
"""

import argparse
import tempfile
import time
from collections import defaultdict
from contextlib import closing
from pathlib import Path

from perform.errors import PerformError
from perform.files.write.wav import write_wav
from perform.live.speaker.device import PERIOD_FRAMES
from perform.sound.audio import RATE, Instrument
from perform.sound.fluid import Fluid
from perform.sound.sources import noise_loop
from perform.sound.synth import Synth, warm_up
from perform.sound.timbre import voicing

Messages = list[tuple[float, bytes]]

SOUNDFONT = Path("/usr/share/sounds/sf2/TimGM6mb.sf2")
BAND = (0, 48, 24, 33, 73, 56, 11, 89)


def chords(programs: tuple[int, ...], notes: int, length: float, seconds: float) -> Messages:
    """Keep `notes` keys down at all times, each changing pitch every `length` seconds."""
    messages = [(0.0, bytes((0xC0 | n, program))) for n, program in enumerate(programs)]
    for step in range(round(seconds / length)):
        for voice in range(notes):
            channel, pitch = voice % len(programs), 33 + (voice * 7 + step * 5) % 60
            messages.append((step * length, bytes((0x90 | channel, pitch, 90))))
            messages.append(((step + 1) * length - 1e-4, bytes((0x80 | channel, pitch, 0))))
    return sorted(messages, key=lambda message: message[0])


def swept(messages: Messages, seconds: float) -> Messages:
    """Add a filter sweep on the first channel, in fifty steps a second."""
    sweep = [(n / 50, bytes((0xB0, 74, n % 128))) for n in range(round(seconds * 50))]
    return sorted(messages + sweep, key=lambda message: message[0])


def file_speed(messages: Messages, seconds: float, soundfont: Path | None) -> float:
    with tempfile.TemporaryFile() as file:
        began = time.process_time()
        write_wav(file, messages, seconds, soundfont)
        return seconds / (time.process_time() - began)


def live_load(messages: Messages, seconds: float, instrument: Instrument) -> tuple[float, float]:
    """The share of a core, and the slowest block as a share of the time that it lasts."""
    cues = defaultdict(list)
    for at, message in messages:
        block, frame = divmod(round(at * RATE), PERIOD_FRAMES)
        cues[block].append((frame, message))
    began, slowest = time.thread_time(), 0.0
    with closing(instrument):
        for block in range(round(seconds * RATE / PERIOD_FRAMES)):
            for _, message in cues[block]:
                instrument.prepare(message)  # the speaker does this between blocks
            asked = time.thread_time()
            instrument.play(PERIOD_FRAMES, cues[block])
            slowest = max(slowest, time.thread_time() - asked)
        return (time.thread_time() - began) / seconds, slowest * RATE / PERIOD_FRAMES


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seconds", type=float, default=20)
    parser.add_argument("--soundfont", type=Path, default=SOUNDFONT)
    arguments = parser.parse_args()
    seconds = arguments.seconds
    synths: dict[str, Path | None] = {"built-in": None}
    try:
        Fluid(arguments.soundfont).close()
        synths["FluidSynth"] = arguments.soundfont
    except PerformError as error:
        print(f"No baseline: {error}\n")

    pieces = {
        "one flute, eighths": chords((73,), 1, 0.25, seconds),
        "eight voices, sixteenths": chords(BAND, 8, 0.125, seconds),
        "32 notes, piano": chords((0,), 32, 1, seconds),
        "32 notes, strings": chords((48,), 32, 1, seconds),
        "32 notes, pad, filter sweep": swept(chords((89,), 32, 1, seconds), seconds),
        "32 notes, eight timbres": chords(BAND, 32, 1, seconds),
        "32 notes, eight timbres, eighths": chords(BAND, 32, 0.25, seconds),
    }
    print(
        "| Piece | Synth | File, × real time | Live, of a core | Slowest live block, of its time |"
    )
    print("|---|---|--:|--:|--:|")
    for piece, messages in pieces.items():
        for name, soundfont in synths.items():
            voicing.cache_clear()  # so that every run pays for its first notes
            noise_loop.cache_clear()
            speed = file_speed(messages, seconds, soundfont)
            voicing.cache_clear()
            warm_up()
            load, worst = live_load(messages, seconds, Fluid(soundfont) if soundfont else Synth())
            print(f"| {piece} | {name} | {speed:.0f} | {load:.1%} | {worst:.0%} |")


if __name__ == "__main__":
    main()
