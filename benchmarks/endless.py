"""Does an endless piece keep flat memory and steady time at ten times the length?

    python -m benchmarks.endless [PIECE]

`perform play --headless` plays eight voices of sixteenths at twenty times their tempo, to the
built-in sound. Its conductor and its port process are looked at after each tenth of the run.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

TEMPO, TENTH_SECONDS = 2400, 8


def main() -> None:
    piece = sys.argv[1] if sys.argv[1:] else str(Path(__file__).with_name("sixteenths.grammar"))
    command = [sys.executable, "-m", "perform", "play", piece, "--headless"]
    with tempfile.TemporaryDirectory() as takes:
        player = psutil.Popen(
            [*command, "--set", f"tempo={TEMPO}"],
            env=os.environ | {"PERFORM_TAKES": takes},
            stdin=subprocess.DEVNULL,
        )
        time.sleep(2)
        conductor, port = player.children(recursive=True)[:2]
        processes = {"conductor": conductor, "port": port}
        for process in processes.values():
            process.cpu_percent()
        for tenth in range(1, 11):
            time.sleep(TENTH_SECONDS)
            figures = (
                f"{name} {each.memory_info().rss / 1e6:.1f} MB, {each.cpu_percent():.1f}% of a core"
                for name, each in processes.items()
            )
            print(f"{tenth * TENTH_SECONDS * TEMPO // 240:5} bars:", "; ".join(figures), flush=True)
        player.terminate()
        player.wait()


if __name__ == "__main__":
    main()
