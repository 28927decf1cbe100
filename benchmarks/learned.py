"""Do `improvise`, `harmonize` and `best` ever make a live note late, or lose one?

    python -m benchmarks.learned [--bars N]

`perform play --headless` plays each piece to a JACK dummy server, heard by `midi_probe.py`, and
every note is matched with the render of the same seed. The baseline has no learned symbol. Needs
jackd, and a machine with nothing else to do.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import perform
from perform.runners.harmonizer import default_harmonizer
from tests.jack_rig import JackServer

TEMPO = 160
HEAD = f"tempo {TEMPO}\nvoice lead\nvoice alto\nvoice tenor\nvoice bass\nvoice pulse\n"
PULSE = "voice(pulse) loop c2/4"
TUNE = "repeat({}) degree(random(1, 10))/4"
LINES = {
    "no learned symbol": TUNE.format(16),
    "improvise, 16 beats": 'improvise("bach.style", 16)',
    "harmonize, 16 beats": "harmonize repeat(16) degree(random(1, 8))",
    "harmonize, 64 beats": "harmonize repeat(64) degree(random(1, 8))",
    "best(32), 16 notes": f'best(32, "bach.taste") {TUNE.format(16)}',
    "best(32), 128 notes": f'best(32, "bach.taste") {TUNE.format(128)}',
    "all three": 'harmonize best(4, "bach.taste") improvise("bach.style", 8)',
}


def measure(server: JackServer, grammar: Path, bars: int) -> str:
    recorder = server.recorder()
    play = ["play", str(grammar), "--headless", "--out", "sink", "--seed", "1", "--bars", str(bars)]
    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    env = server.env | {"PERFORM_TAKES": str(grammar.parent)}
    subprocess.run([sys.executable, "-m", "perform", *play], env=env, check=True, **quiet)
    recording = recorder.stop()
    server.close_clients()
    heard: dict[tuple[int, int], list[float]] = {}
    for on in recording.note_ons:
        key = (on.message[0] % 16 + 1, on.message[1])
        heard.setdefault(key, []).append(on.seconds - recording.note_ons[0].seconds)
    written = perform.render(grammar, seed=1, bars=bars).notes
    errors = np.array(
        [
            np.abs(np.subtract(heard.get((channel, pitch), np.inf), float(beat) * 60 / TEMPO)).min()
            for beat, _, pitch, _, _, channel, _ in written
        ]
    )
    on_time = errors[errors < 0.02]
    return (
        f"{len(on_time):5} of {len(written):5} notes, {len(recording.note_ons) - len(on_time)} "
        f"others, {recording.xruns} xruns; worst onset {1000 * on_time.max():.3f} ms"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--bars", type=int, default=20)
    bars = parser.parse_args().bars
    default_harmonizer()
    with tempfile.TemporaryDirectory() as name, JackServer(period=256, synchronous=False) as server:
        folder = Path(name)
        perform.learn_style("corpus:bach/bwv253..438", folder / "bach.style")
        perform.learn_taste("corpus:bach/bwv253", folder / "bach.taste")
        for title, line in LINES.items():
            (grammar := folder / "piece.grammar").write_text(f"{HEAD}S -> loop {line} & {PULSE}")
            print(f"{title:22}{measure(server, grammar, bars)}", flush=True)


if __name__ == "__main__":
    main()
