"""A pseudo-terminal for `ui.py`, and the two things that it runs through `onsets.measure`.

``python -m benchmarks.ui_players stress COMMAND…`` runs a command in a terminal whose keys repeat
and whose window resizes. ``… thread PIECE PORT`` opens Perform's screens on a piece, and plays
the same eight voices to PORT from a scheduler thread in the screens' own process.
"""

import fcntl
import os
import select
import signal
import struct
import subprocess
import sys
import termios
import threading
import time
from itertools import count

from benchmarks.onset_players import VOICES, pitch
from benchmarks.onsets import STEP_SECONDS

RIGHT, LEFT = b"\x1b[C", b"\x1b[D"
KEY_REPEAT_SECONDS = 1 / 30
_SPIN_SECONDS = 0.001


class Terminal:
    def __init__(self, command: list[str], env: dict[str, str] | None = None) -> None:
        self._ours, theirs = os.openpty()
        self._set_size(160, 50)
        env = {**(env or os.environ), "TERM": "xterm-256color", "COLORTERM": "truecolor"}
        self.process = subprocess.Popen(
            command, stdin=theirs, stdout=theirs, stderr=theirs, env=env
        )
        os.close(theirs)

    def _set_size(self, width: int, height: int) -> None:
        fcntl.ioctl(self._ours, termios.TIOCSWINSZ, struct.pack("HHHH", height, width, 0, 0))

    def resize(self, width: int, height: int) -> None:
        self._set_size(width, height)
        self.process.send_signal(signal.SIGWINCH)

    def watch(self, seconds: float, until: str | None = None) -> None:
        """Read what is drawn for so long, or until some text is."""
        end, drawn = time.perf_counter() + seconds, b""
        while (left := end - time.perf_counter()) > 0:
            if select.select([self._ours], [], [], left)[0]:
                drawn = drawn[-200:] + os.read(self._ours, 1 << 16)
                if until and until.encode() in drawn:
                    return
        if until:
            raise SystemExit(f"the screen never showed {until}")

    def press(self, key: bytes) -> None:
        os.write(self._ours, key)

    def close(self) -> None:
        self.process.terminate()
        try:
            self.watch(10)
        except OSError:  # the end of the terminal
            self.process.wait()
        else:
            self.process.kill()
        os.close(self._ours)


def stress(*command: str) -> None:
    terminal = Terminal(list(command))
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    try:
        terminal.watch(20, until="Rules")
        for tick in count():
            terminal.press(RIGHT if tick // 8 % 2 else LEFT)
            if tick % 15 == 0:
                terminal.resize(*[(100, 30), (160, 50)][tick // 15 % 2])
            terminal.watch(KEY_REPEAT_SECONDS)
    finally:
        terminal.close()


def thread(piece: str, port_name: str) -> None:
    """The conductor feeds the screens as ever, through JACK-Client, so its notes go unstamped."""
    import rtmidi

    from perform import Plan
    from perform.tui.app import PerformApp
    from perform.tui.state.performance import PerformanceState

    out = rtmidi.MidiOut(rtmidi.API_UNIX_JACK)
    out.open_port(next(n for n, name in enumerate(out.get_ports()) if port_name in name))

    def schedule() -> None:
        start = time.perf_counter() + 0.5
        for step in count():
            due = start + step * STEP_SECONDS
            time.sleep(max(0, due - _SPIN_SECONDS - time.perf_counter()))
            while time.perf_counter() < due:
                pass
            for voice in VOICES:
                out.send_message([0x90 + voice, pitch(voice, step), 80])
            for voice in VOICES:
                out.send_message([0x80 + voice, pitch(voice, step - 1), 0])

    state = PerformanceState(Plan((piece,), output="virtual"))
    state.wait_until_ready()
    threading.Thread(target=schedule, daemon=True).start()
    PerformApp(state).run()


if __name__ == "__main__":
    {"stress": stress, "thread": thread}[sys.argv[1]](*sys.argv[2:])
