"""Does a long performance stay on time, whole and small, while all that can happen happens?

    python -m benchmarks.soak [--minutes N]

`perform play --headless` plays eight voices of sixteenths to a JACK dummy server, heard by
`midi_probe.py`. Throughout, a controller moves ten times a second, the grammar is saved every
five seconds, and a quick phrase is played every eight and answered. A quiet run of the same piece
comes first, as the baseline. Needs jackd, and a machine with nothing else to do.
"""

import argparse
import gc
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from random import Random

import numpy as np
import psutil

import perform
from benchmarks.onsets import STEP_SECONDS, VOICES, p99_error
from perform.derive.timeline import Move, Timeline
from perform.language.knobs import edition
from perform.live.conductor.handover import Version
from perform.music.beat import TICKS_PER_BEAT
from perform.music.key import KeyChange
from tests.jack_rig import JackServer, Recording

TEXT = Path(__file__).with_name("sixteenths.grammar").read_text()
PATCH = """grammar = "piece.grammar"
[input]
port = "keys"
[controls]
cc1 = { to = "N.2", takeover = "jump" }
[continuator]
mode = "answer"
"""
BAR_SECONDS = 16 * STEP_SECONDS
SAVE_EVERY, PHRASE_EVERY, PHRASE_NOTES = 5.03, 8.0, 12


class Night:
    """One performance, and when things were done to it."""

    def __init__(self, server: JackServer, seconds: float, busy: bool) -> None:
        self.saves: list[tuple[float, int]] = []
        self.releases: list[float] = []
        self.megabytes: list[dict[str, float]] = []
        recorder, self._keys = server.recorder(), server.keyboard()
        with tempfile.TemporaryDirectory() as folder:
            self._grammar = Path(folder, "piece.grammar")
            self._grammar.write_text(TEXT)
            Path(folder, "rig.toml").write_text(PATCH)
            player = psutil.Popen(
                [
                    sys.executable,
                    "-m",
                    "perform",
                    "play",
                    "rig.toml",
                    "--headless",
                    "--out",
                    "sink",
                ],
                cwd=folder,
                env=server.env | {"PERFORM_TAKES": folder},
                stdin=subprocess.DEVNULL,
            )
            self._play(player, seconds, busy)
            player.terminate()
            player.wait()
            (take,) = Path(folder).glob("*.take")
            self.taken = len(perform.render(take).notes)
            self.take_bytes = take.stat().st_size
        self.heard: Recording = recorder.stop()
        server.close_clients()

    def _play(self, player: psutil.Popen, seconds: float, busy: bool) -> None:
        start, random = time.monotonic(), Random(1)
        while (elapsed := time.monotonic() - start) < seconds:
            time.sleep(0.1)
            if elapsed > (len(self.megabytes) + 1) * seconds / 10 - 0.2:
                processes = [player, *player.children(recursive=True)]
                names = [
                    "client",
                    *(each.cmdline()[3].rpartition(".")[2] for each in processes[1:]),
                ]
                sizes = (each.memory_info().rss / 1e6 for each in processes)
                self.megabytes.append(dict(zip(names, sizes, strict=True)))
            if not busy or not 2 < elapsed < seconds - 5:
                continue
            self._keys.send([0xB0, 1, random.randrange(128)])
            if elapsed > (len(self.saves) + 1) * SAVE_EVERY:
                mark = len(self.saves) % 126 + 2  # the first voice's velocity tells the texts apart
                self._grammar.write_text(TEXT.replace("velocity(1)", f"velocity({mark})"))
                self.saves.append((time.monotonic(), mark))
            if elapsed > (len(self.releases) + 0.5) * PHRASE_EVERY:
                pitches = random.choices(range(60, 73), k=PHRASE_NOTES)
                phrase = [
                    (0.15 * index + after, [0x9F, pitch, velocity])
                    for index, pitch in enumerate(pitches)
                    for after, velocity in ((0, 90), (0.1, 0))
                ]
                self._keys.play(phrase)
                self.releases.append(time.monotonic() + phrase[-1][0])

    def onsets(self) -> np.ndarray:
        return np.array([on.seconds for on in self.heard.note_ons if on.message[0] & 15 < VOICES])

    def report(self, name: str) -> float:
        onsets = self.onsets()
        errors = onsets - np.arange(len(onsets)) // VOICES * STEP_SECONDS
        expected = (round((onsets[-1] - onsets[0]) / STEP_SECONDS) + 1) * VOICES
        tenth = len(errors) // 10
        drift = np.median(errors[-tenth:]) - np.median(errors[:tenth])
        print(
            f"{name}: {len(onsets):,} of {expected:,} notes, {len(self.heard.stuck)} stuck, "
            f"{self.heard.xruns} xruns; onset error p99 {p99_error(onsets):.3f} ms, worst "
            f"{1000 * np.abs(errors - np.median(errors)).max():.3f} ms; "
            f"drift {1000 * drift:.3f} ms\n"
            f"  the take has {self.taken:,} of the {len(self.heard.note_ons):,} notes heard, "
            f"in {self.take_bytes / 1e6:.1f} MB"
        )
        return p99_error(onsets)

    def report_responses(self) -> None:
        ons = self.heard.note_ons

        def wait(since: float, status: int, velocity: int | None = None) -> float:
            later = (on for on in ons if on.wall > since and on.message[0] == status)
            return next(on.wall for on in later if velocity in (None, on.message[2])) - since

        saves = [wait(at, 0x90, mark) / BAR_SECONDS for at, mark in self.saves]
        answers = [wait(at, 0x90 + VOICES) for at in self.releases]
        for name, waits, unit in (("saves", saves, "bars"), ("answers", answers, "s")):
            middle, worst = np.median(waits), max(waits)
            print(f"  {len(waits)} {name}, heard after {middle:.3f} {unit} (worst {worst:.3f})")
        first, last = self.megabytes[0], self.megabytes[-1]
        sizes = ", ".join(f"{name} {first[name]:.1f} to {last[name]:.1f}" for name in first)
        print(f"  MB after a tenth of the time, and at the end: {sizes}")


def catch_up(hours: float) -> None:
    """What a save costs so long into a performance, with 3,000 moves an hour."""
    piece, end = perform.parse(TEXT), round(hours * 7200) * TICKS_PER_BEAT
    count, stamp = round(3000 * hours), edition(piece.grammar, "N.1")
    moves = [Move(end * n // count, f"N.{n % 5 + 1}", n % 7 + 1, stamp) for n in range(count)]
    reading, slices = (
        Version(piece, 1, KeyChange(), Timeline([*moves], open=True), 0, None, None),
        [time.perf_counter()],
    )
    while not reading.reaches(end):
        slices.append(time.perf_counter())
    seconds = slices[-1] - slices[0]
    print(
        f"a save {hours:g} h in: derived again in {seconds:.2f} s "
        f"({seconds / BAR_SECONDS:.2f} bars), "
        f"in slices of at most {1000 * np.diff(slices).max():.1f} ms"
    )


def main() -> None:
    gc.set_threshold(700, 10, 1 << 30)  # as in the conductor
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--minutes", type=float, default=10)
    seconds = 60 * parser.parse_args().minutes
    for hours in (0.1, 1):
        catch_up(hours)
    with JackServer(period=256, synchronous=False) as server:
        quiet = Night(server, min(30, seconds), busy=False).report("left alone")
        night = Night(server, seconds, busy=True)
    ratio = night.report("with moves, saves and phrases") / quiet
    night.report_responses()
    print(f"  p99 onset error is {ratio:.2f} times that when left alone")


if __name__ == "__main__":
    main()
