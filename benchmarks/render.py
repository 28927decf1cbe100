"""How fast `perform render` writes MIDI files, beside subsequence and isobar.

    python benchmarks/render.py [--notes 200000] [--runs 3] [--cpu] [--quick] [GRAMMAR…]

Each figure is for a whole process, start-up included, and is the median of the runs. Notes are
counted by midicsv in the file that was written.
isobar is so slow that it gets a tenth of the notes.
"""

import argparse
import compileall
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import NamedTuple

HERE = Path(__file__).parent
PYTHON = sys.executable
PERFORM = str(Path(PYTHON).with_name("perform"))
PEERS = {"subsequence": (8 * 21, 1), "isobar": (8 * 16, 10)}  # notes a bar, and how much fewer
TRIAL_BARS = 400

TO_FILE = "import perform, sys; perform.render(*sys.argv[1:3], bars=int(sys.argv[3]), seed=1)"
TO_NOTES = "import perform, sys; perform.render(sys.argv[1], bars=int(sys.argv[2]), seed=1).notes"


class Cost(NamedTuple):
    seconds: float
    megabytes: float


class Bench:
    def __init__(self, runs: int, cpu: bool, out: Path) -> None:
        self.runs = runs
        self.cpu = cpu
        self.out = out

    def once(self, *command: object) -> Cost:
        began = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            sys.exit(f"failed: {command}")
        seconds = usage.ru_utime + usage.ru_stime if self.cpu else time.perf_counter() - began
        return Cost(seconds, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3))

    def cost(self, *command: object) -> Cost:
        costs = [self.once(*command) for _ in range(self.runs)]
        return Cost(median(cost.seconds for cost in costs), max(cost.megabytes for cost in costs))

    def notes_written(self) -> int:
        # A line at a time, since a child's peak memory counts its parent's.
        with subprocess.Popen(["midicsv", self.out], stdout=subprocess.PIPE) as listing:
            return sum(b"Note_on_c" in row and not row.endswith(b", 0\n") for row in listing.stdout)

    def render(self, grammar: Path, bars: int) -> list[object]:
        return [PERFORM, "render", grammar, "-o", self.out, "--seed", 1, "--bars", bars]

    def peer(self, name: str, notes: int) -> float:
        a_bar, fewer = PEERS[name]
        cost = self.cost(PYTHON, HERE / "render_peers.py", name, notes // fewer // a_bar, self.out)
        return report(name, self.notes_written(), cost)

    def grammar(self, grammar: Path, notes: int, peer_rate: float, quick: bool) -> None:
        self.once(*self.render(grammar, TRIAL_BARS))
        bars = notes * TRIAL_BARS // self.notes_written()
        cost = self.cost(*self.render(grammar, bars))
        written = self.notes_written()
        report(grammar.stem, written, cost, peer_rate)
        if quick:
            return
        to_file = self.cost(PYTHON, "-c", TO_FILE, grammar, self.out, bars)
        report("  from Python", written, to_file, peer_rate)
        report("  to a list", written, self.cost(PYTHON, "-c", TO_NOTES, grammar, bars), peer_rate)
        longer = self.once(*self.render(grammar, 10 * bars))
        report("  ten times as long", self.notes_written(), longer, peer_rate)


def report(name: str, notes: int, cost: Cost, peer_rate: float = 0) -> float:
    rate = notes / cost.seconds
    ratio = f"{rate / peer_rate:5.1f} × subsequence" if peer_rate else ""
    print(
        f"{name:20}{notes:10,} notes {cost.seconds:6.2f} s {rate:9,.0f} notes/s "
        f"{cost.megabytes:5.0f} MB  {ratio}",
        flush=True,
    )
    return rate


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("grammars", nargs="*", type=Path)
    parser.add_argument("--notes", type=int, default=200_000)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--cpu", action="store_true", help="processor time, for a busy machine")
    parser.add_argument("--quick", action="store_true", help="only the command, at one size")
    options = parser.parse_args()
    compileall.compile_dir(HERE.parent / "perform", quiet=1)  # as an install does
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(options.runs, options.cpu, Path(folder, "out.mid"))
        peer_rate = bench.peer("subsequence", options.notes)
        bench.peer("isobar", options.notes)
        for grammar in options.grammars or sorted((HERE / "grammars").glob("*.grammar")):
            bench.grammar(grammar, options.notes, peer_rate, options.quick)
        short = bench.cost(*bench.render(HERE / "grammars" / "eight.grammar", 8))
        music21 = bench.cost(PYTHON, "-c", "import music21")
        print(f"eight bars {short.seconds:.2f} s; import music21 {music21.seconds:.2f} s")


if __name__ == "__main__":
    main()
