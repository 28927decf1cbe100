"""Plays with the band at a real JACK port: trades fours, steers the arranger, and drums.

    python -m benchmarks.partner.on_jack [fours] [arranger] [drummer]

Each trial plays a script on a JACK keyboard, records the port, and compares that with the take.
Perform's clock is the player's, so that the script's first note is beat 0.
"""

import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from itertools import accumulate
from pathlib import Path
from statistics import median

import mido

import perform
from tests.jack_rig import JackServer

LICK = [(0, 0.6, 77), (0.67, 0.3, 80), (1, 0.6, 82), (1.67, 0.3, 83), (2, 1.5, 84), (4, 0.6, 80)]
LICK += [(4.67, 0.3, 77), (5, 0.6, 75), (5.67, 0.3, 72), (6, 2, 77)]
CHORDS = [(45, 48, 52), (41, 45, 48), (43, 47, 50), (40, 44, 47)]
CLOCK_PULSE = 0xF8


def keys(notes, tempo, channel=0):
    """The timed messages of (beat, length, pitch)."""
    ons = [(beat * 60 / tempo, [0x90 | channel, pitch, 90]) for beat, _, pitch in notes]
    offs = [((beat + n) * 60 / tempo, [0x80 | channel, pitch, 0]) for beat, n, pitch in notes]
    return sorted(ons + offs)


@contextmanager
def performance(piece, script, bars, *options):
    """Yield the recording, and each channel's (seconds, pitch) from the band's first note."""
    with JackServer() as server, tempfile.TemporaryDirectory() as folder:
        recorder, keyboard = server.recorder(), server.keyboard()
        words = [sys.executable, "-m", "perform", "play", piece, "--headless", "--out", "sink"]
        words += ["--in", "keys", "--clock", "player", "--bars", str(bars), "--seed", "1", *options]
        env = server.env | {"PERFORM_TAKES": folder}
        pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE}
        with subprocess.Popen(words, env=env, cwd=folder, text=True, **pipes) as process:
            next(line for line in process.stderr if "waiting for the player" in line)
            time.sleep(1)  # for the continuator's process
            keyboard.play(script)
            process.stderr.read()
        recording = recorder.stop()
        zero = recording.note_ons[0].seconds
        heard = [
            (e.message[0] % 16 + 1, e.message[1], e.seconds - zero) for e in recording.note_ons
        ]
        yield recording, heard
        compare_with_take(recording, heard, next(Path(folder).glob("*.take")))


def compare_with_take(recording, heard, take):
    perform.render(take, midi := take.with_suffix(".mid"))
    messages = list(mido.MidiFile(midi))
    times = accumulate(each.time for each in messages)
    replayed = [
        (each.channel + 1, each.note, at)
        for each, at in zip(messages, times, strict=True)
        if each.type == "note_on" and each.velocity
    ]
    pairs = list(zip(sorted(heard), sorted(replayed), strict=False))
    is_same = len(heard) == len(replayed) and all(a[:2] == b[:2] for a, b in pairs)
    offset = median(a[2] - b[2] for a, b in pairs)
    worst = max(abs(a[2] - b[2] - offset) for a, b in pairs)
    print(
        f"  the take has {len(replayed)} of {len(heard)} notes, "
        + (f"all within {1000 * worst:.1f} ms" if is_same else "AND THEY DIFFER")
        + f"; {len(recording.stuck)} stuck, {recording.xruns} xruns"
    )


def fours():
    """Three choruses. One call comes in two bars late, and one begins with a pickup."""
    tempo, notes = 126, []
    for turn, delays in ((0, (0, 8)), (2, (8,)), (4, (0, 8)), (6, (0,)), (8, (1,))):
        notes += [(16 * turn + delay + b, n, p) for delay in delays for b, n, p in LICK]
    notes += [(62, 0.6, 72), (62.67, 0.3, 74), (63, 0.9, 75)]
    with performance("fours", keys(notes, tempo), 36, "--set", "clock.inertia=1") as (_, heard):
        sax = perform.load("fours").heading.voices[0].channel
        turns = [int((at * tempo / 60 + 0.05) // 16) for channel, _, at in heard if channel == sax]
        print(f"fours: notes of the answers, by turn: {[turns.count(turn) for turn in range(9)]}")


def arranger():
    """The left hand is 30 ms early in the first eight bars, and 30 ms late in the next eight."""
    tempo, notes = 92, []
    for bar in range(16):
        shift = 0 if bar == 0 else (-0.03 if bar < 8 else 0.03) * tempo / 60
        notes += [(4 * bar + shift, 3, pitch) for pitch in CHORDS[bar % 4]]
    tune = [(0, 0.9, 76), (1, 0.45, 72), (1.5, 0.45, 74), (2, 0.9, 76), (3, 0.9, 81), (4, 1.5, 77)]
    notes += [(start + b, n, p) for start in (16, 32, 48) for b, n, p in tune]
    with performance("arranger", keys(notes, tempo), 16, "--set", "clock.inertia=1") as (_, heard):
        voices = {voice.name: voice.channel for voice in perform.load("arranger").heading.voices}
        bass = [(at, pitch % 12) for channel, pitch, at in heard if channel == voices["bass"]]
        delays = [
            min(
                at - due for at, tone in bass if at > due - 0.01 and tone == CHORDS[bar % 4][0] % 12
            )
            for bar in range(16)
            for due in [bar * 240 / tempo]
        ]
        on_time = sum(delay < 0.005 for delay in delays[1:8])
        answers = [pitch for channel, pitch, _ in heard if channel not in voices.values()]
        print(f"arranger: the bass has the root on the beat after {on_time} of 7 early chords,")
        print(f"  and at most {1000 * max(delays[8:]) - 30:.0f} ms after a late one;")
        print(f"  {len(answers)} notes of answers, from {min(answers)} to {max(answers)}")


def drummer():
    """Four bars at 120, eight that speed up, and eight at 138."""
    tempos = [120 + 18 * min(1, max(0, (eighth - 32) / 64)) for eighth in range(160)]
    times = [0, *accumulate(30 / tempo for tempo in tempos)]
    drums = [(times[n], 0.05, 42) for n in range(160)]
    drums += [(times[n], 0.05, 38 if n % 4 else 36) for n in range(0, 160, 2)]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "click.grammar").write_text("Click -> loop c4")
        patch = Path(folder, "click.toml")
        patch.write_text('grammar = "click.grammar"\nclock.send = ["sink"]')
        with performance(str(patch), keys(drums, 60, channel=9), 20) as (recording, heard):
            first, last = (recording.note_ons[n].seconds for n in (0, -1))
            pulses = [e.seconds for e in recording.events if e.message[0] == CLOCK_PULSE]
            pulses = [each for each in pulses if first <= each <= last]
            start, end = 240 / (pulses[192] - pulses[96]), 240 / (pulses[-1] - pulses[-97])
            lags = [abs(at - due) for (*_, at), due in zip(heard, times[::2], strict=False)]
            print(f"drummer: the clock goes from {start:.1f} to {end:.1f}; the band is at most")
            print(f"  {1000 * max(lags):.0f} ms off, and {1000 * max(lags[-8:]):.0f} ms at the end")


if __name__ == "__main__":
    for trial in (fours, arranger, drummer):
        if trial.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            trial()
