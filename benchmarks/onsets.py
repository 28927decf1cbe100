"""How punctual are eight voices of sixteenths, beside subsequence and isobar?

    python -m benchmarks.onsets [--seconds N]

Each player runs in turn against one JACK dummy server with a period of 256 frames. An onset's
error is its distance from the grid of sixteenths, less the run's median distance. It is taken
at RtMidi's send call, and as heard by `midi_probe.py`. Perform is all of `perform play
--headless`, with a choice behind every note, and CPU counts all of a player's processes.
Needs jackd and the `bench` dependency group, and a machine with nothing else to do.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
import psutil

from tests.jack_rig import JackServer

HERE = Path(__file__).parent
PORT = "sink:in"
STEP_SECONDS = 0.125
VOICES = 8
WARM_UP_SECONDS = 3.0


class Figures(NamedTuple):
    sent: float  # p99 in milliseconds; NaN when RtMidi is not used
    heard: float
    cpu: float  # per cent of a core
    notes: int
    xruns: int


def p99_error(onsets: np.ndarray) -> float:
    """Onsets come eight to a step, so a late one is never mistaken for the next step's."""
    if not len(onsets):
        return float("nan")
    errors = onsets - np.arange(len(onsets)) // VOICES * STEP_SECONDS
    return float(np.percentile(np.abs(errors - np.median(errors)), 99) * 1000)


def between(onsets: list[float], times: list[float], start: float, end: float) -> np.ndarray:
    """Return the whole steps of `onsets` whose `times` lie in the measured stretch."""
    first, last = np.searchsorted(times, [start, end]) // VOICES * VOICES
    return np.array(onsets[first:last])


def cpu_seconds(processes: list[psutil.Process]) -> float:
    return sum(sum(process.cpu_times()[:2]) for process in processes)


def measure(server: JackServer, command: list[str], seconds: float, **env: str) -> Figures:
    recorder = server.recorder()
    with tempfile.NamedTemporaryFile() as stamps, tempfile.TemporaryDirectory() as takes:
        stamps.truncate(8 * 100 * round(seconds + 60))
        hooks = {"PYTHONPATH": str(HERE / "onset_hooks"), "ONSETS_STAMPS": stamps.name}
        hooks["PERFORM_TAKES"] = takes
        hooks["MIDO_BACKEND"] = "mido.backends.rtmidi/UNIX_JACK"  # for the peers
        quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        player = psutil.Popen(command, env=server.env | hooks | env, **quiet)
        time.sleep(WARM_UP_SECONDS)
        if player.poll() is not None:
            raise SystemExit(f"this failed: {' '.join(command)}")
        processes = [player, *player.children(recursive=True)]
        start, cpu_before = time.monotonic(), cpu_seconds(processes)
        time.sleep(seconds)
        end, cpu = time.monotonic(), cpu_seconds(processes) - cpu_before
        recording = recorder.stop()
        player.terminate()
        for straggler in psutil.wait_procs(processes, timeout=3)[1]:
            straggler.kill()
        sent = [stamp for stamp in np.fromfile(stamps.name) if stamp]
    ons = recording.note_ons
    heard = between([on.seconds for on in ons], [on.wall for on in ons], start, end)
    if not len(heard):
        raise SystemExit(f"nothing was heard from: {' '.join(command)}")
    return Figures(
        p99_error(between(sent, sent, start, end)),
        p99_error(heard),
        100 * cpu / (end - start),
        len(heard),
        sum(start < wall < end for wall in recording.xrun_times),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seconds", type=float, default=30, help="to measure in each run")
    options = parser.parse_args()

    def player(name: str) -> list[str]:
        if name == "perform":
            perform = str(Path(sys.executable).with_name("perform"))
            return [perform, "play", str(HERE / "sixteenths.grammar"), "--headless", "--out", PORT]
        return [sys.executable, str(HERE / "onset_players.py"), name, PORT]

    rtmidi, busy = {"PERFORM_MIDI_SYSTEM": "jack-rtmidi"}, {"ONSETS_BUSY": "1"}
    runs = {
        "subsequence": (player("subsequence"), {}),
        "isobar": (player("isobar"), {}),
        "perform, RtMidi": (player("perform"), rtmidi),
        "perform, JACK-Client": (player("perform"), {"PERFORM_MIDI_SYSTEM": "jack"}),
        "subsequence, busy": (player("subsequence"), busy),
        "isobar, busy": (player("isobar"), busy),
        "perform, RtMidi, busy": (player("perform"), rtmidi | busy),
    }
    print(f"{'':24}{'p99 sent':>10}{'p99 heard':>11}{'CPU':>8}{'notes':>7}{'xruns':>7}")
    found = {}
    with JackServer(period=256, synchronous=False) as server:
        for name, (command, env) in runs.items():
            sent, heard, cpu, notes, xruns = found[name] = measure(
                server, command, options.seconds, **env
            )
            print(
                f"{name:24}{sent:7.3f} ms{heard:8.3f} ms{cpu:7.1f}%{notes:7}{xruns:7}", flush=True
            )

    print(f"\n{'':48}{'/ subsequence':>14}{'/ isobar':>10}{'target':>8}   (peers idle)")
    for name, figure, target in [
        ("perform, RtMidi", "sent", 1 / 2),
        ("perform, RtMidi, busy", "sent", 1 / 2),
        ("perform, RtMidi", "cpu", 1 / 2),
        ("perform, JACK-Client", "cpu", 1 / 2),
        ("perform, JACK-Client", "heard", 1 / 8),
    ]:
        ours = getattr(found[name], figure)
        first, second = (ours / getattr(found[peer], figure) for peer in ("subsequence", "isobar"))
        print(f"{figure + ': ' + name:48}{first:14.3f}{second:10.3f}{target:8.3f}")


if __name__ == "__main__":
    main()
