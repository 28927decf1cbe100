"""Do the screens keep out of the music's way, and answer at once?

    python -m benchmarks.ui [--seconds N]

All runs are in a pseudo-terminal of 160 by 50, against one JACK dummy server. Onsets are measured
as in `onsets.py`, on eight voices of sixteenths; "stressed" is an arrow key repeating 30 times a
second and the window resizing twice a second. The scheduler thread sleeps and then spins, inside
the same screens under the same stress, with Python's own settings for threads and collection.
A key's time runs from writing it to the terminal until its effect is read back from there.
Needs jackd, and a machine with nothing else to do.
"""

import argparse
import random
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import psutil

from benchmarks.onsets import HERE, PORT, cpu_seconds, measure
from benchmarks.ui_players import LEFT, RIGHT, Terminal
from tests.jack_rig import JackServer

PERFORM = str(Path(sys.executable).with_name("perform"))
SIXTEENTHS = str(HERE / "sixteenths.grammar")
PLAYERS = [sys.executable, "-m", "benchmarks.ui_players"]
KEYS, LAUNCHES, CPU_SECONDS = 30, 3, 6


def row(name: str, figure: float, target: float, unit: str = "") -> None:
    verdict = "" if figure <= target else "  MISSED"
    shown = f"{figure:.3g}{unit}", f"{target:g}{unit}"
    print(f"{name:52}{shown[0]:>10}{shown[1]:>10}{figure / target:8.2f}{verdict}", flush=True)


def onsets(server: JackServer, seconds: float) -> None:
    play, stress = [PERFORM, "play", SIXTEENTHS, "--out", PORT], [*PLAYERS, "stress"]
    runs = {
        "headless": ([*play, "--headless"], "jack-rtmidi"),
        "screens, stressed": ([*stress, *play], "jack-rtmidi"),
        "scheduler thread, stressed": ([*stress, *PLAYERS, "thread", SIXTEENTHS, PORT], "jack"),
    }
    sent = []
    for name, (command, system) in runs.items():
        figures = measure(server, command, seconds, PERFORM_MIDI_SYSTEM=system)
        sent.append(figures.sent)
        print(
            f"p99 onset error, {name:30}{figures.sent:8.3f} ms{figures.notes:6} notes", flush=True
        )
    print(f"\n{'':52}{'measured':>10}{'target':>10}{'ratio':>8}")
    row("onset error: screens / scheduler thread", sent[1] / sent[2], 0.01)
    row("onset error: screens / headless", sent[1] / sent[0], 2)


def launches(server: JackServer, env: dict[str, str]) -> None:
    heard, drawn = [], []
    for _ in range(LAUNCHES):
        recorder, start = server.recorder(), time.monotonic()
        with closing(Terminal([PERFORM, "play", "--out", PORT], env)) as terminal:
            terminal.watch(20, until="Rules")
            drawn.append(time.monotonic() - start)
            terminal.watch(0.5)
        heard.append(recorder.stop().note_ons[0].wall - start)
    row("launch to first note, median", float(np.median(heard)), 1.5, " s")
    row("launch to first screen, median", float(np.median(drawn)), 1.5, " s")


def cpu(env: dict[str, str]) -> None:
    for name, piece in {"canon": "canon", "sixteenths": SIXTEENTHS}.items():
        with closing(Terminal([PERFORM, "play", piece, "--out", PORT], env)) as terminal:
            terminal.watch(20, until="Rules")
            terminal.watch(2)
            screens = [psutil.Process(terminal.process.pid)]
            before = cpu_seconds(screens)
            terminal.watch(CPU_SECONDS)
            share = 100 * (cpu_seconds(screens) - before) / CPU_SECONDS
        row(f"CPU of the screens' process, {name}", share, 20, "%")


def delays(terminal: Terminal, keys: Iterator[tuple[bytes, str]], longest_gap: float) -> float:
    """The 95th percentile, in milliseconds."""
    times = []
    for key, effect in islice(keys, KEYS):
        terminal.watch(random.uniform(0.05, longest_gap))
        start = time.perf_counter()
        terminal.press(key)
        terminal.watch(10, until=effect)
        times.append(1000 * (time.perf_counter() - start))
    return float(np.percentile(times, 95))


def keys(env: dict[str, str], folder: Path, lines: int) -> None:
    piece = folder / f"{lines}.grammar"
    rules = [f"R{n} -> (1 2 3 4)/4 @3 | transpose(2) (5 3 1)/3 @7" for n in range(lines - 3)]
    piece.write_text("\n".join(["#", "Piece -> loop (Lead/2 & R0)", "Lead -> 1 | 5", *rules]))
    with closing(Terminal([PERFORM, "play", str(piece), "--out", PORT], env)) as terminal:
        terminal.watch(20, until="make Lead.2")
        weight = delays(terminal, cycle([(RIGHT, "67%"), (LEFT, "50%")]), 0.12)
        row(f"key to effect, p95, {lines} lines: a weight", weight, 50, " ms")
        mute = delays(terminal, cycle([(b"1", "muted"), (b"1", "ch 1")]), 0.12)
        row(f"key to effect, p95, {lines} lines: a mute", mute, 50, " ms")
        terminal.press(b"e")
        terminal.watch(20, until="Derivation")
        terminal.press(RIGHT)
        # Each letter is new to the screen, and the gaps let the text be parsed between keys.
        letters = ((chr(code).encode(), chr(code)) for code in range(ord("а"), ord("я")))
        row(f"key to effect, p95, {lines} lines: typing", delays(terminal, letters, 0.5), 50, " ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument(
        "--seconds", type=float, default=20, help="of onsets, in each of three runs"
    )
    options = parser.parse_args()
    with (
        JackServer(period=256, synchronous=False) as server,
        tempfile.TemporaryDirectory() as folder,
    ):
        env = server.env | {"PERFORM_TAKES": folder}
        onsets(server, options.seconds)
        launches(server, env)
        server.recorder()
        cpu(env)
        for lines in (20, 2000):
            keys(env, Path(folder), lines)


if __name__ == "__main__":
    main()
