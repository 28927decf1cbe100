"""The built-in synth as an output: starts the speaker process, and writes messages to it."""

import threading
from collections.abc import Callable

from perform.live.ipc.child import start_detached, wait_or_kill
from perform.live.ipc.streams import Writer, read_items, split_lines
from perform.live.port.backends.base import PortError
from perform.live.priority import demote
from perform.live.speaker import process as speaker

LONGEST_START_SECONDS = 30.0  # a large soundfont on a slow disk
_TIMEOUT_SECONDS = 0.7
_FADE_SECONDS = 3.0
_MARGIN_SECONDS = 0.002  # for the pipe


class SynthOutput:
    """An `Output` to the speaker process. Making one waits until the synth can take notes."""

    lead = speaker.LEAD_SECONDS + _MARGIN_SECONDS

    def __init__(self, soundfont: str | None, notify: Callable[[str], None]) -> None:
        self._notify = notify
        self._answered = threading.Event()
        self._heard = threading.Event()
        self._playing = False
        arguments = ["--heartbeat", *([f"--soundfont={soundfont}"] if soundfont else [])]
        try:
            self._process, lines, records = start_detached("perform.live.speaker", arguments)
        except OSError as error:
            raise PortError(f"the built-in synth cannot start ({error})") from error
        demote(self._process.pid)
        self._writer = Writer(records)
        read_items(lines, split_lines, self._read)
        self._answered.wait(LONGEST_START_SECONDS)
        if not self._playing:
            self.close()
            raise PortError("the built-in synth did not start")
        threading.Thread(target=self._watch, daemon=True).start()

    def send(self, messages: list[tuple[float, bytes]]) -> None:
        """Write the messages with their due times, without waiting."""
        pack = speaker.RECORD.pack
        self._writer.write(b"".join(pack(due, len(m), *m.ljust(3, b"\0")) for due, m in messages))

    def is_alive(self) -> bool:
        """Tell whether the process still runs and answers."""
        return self._playing

    def close(self) -> None:
        """Let the sound fade, and end the process."""
        self._playing = False
        self._writer.close()
        wait_or_kill(self._process, _FADE_SECONDS)

    def _watch(self) -> None:
        """Kill a synth that hangs, so that it is restarted like one that has died."""
        # Two waits, so that a sleep of the whole computer is not held against it.
        while self._heard.wait(_TIMEOUT_SECONDS) or self._heard.wait(_TIMEOUT_SECONDS):
            self._heard.clear()
        if self._playing:
            self._playing = False
            self._process.kill()
            self._notify("the built-in synth has stopped answering")

    def _read(self, line: bytes | None) -> None:
        self._heard.set()
        if line is None:
            if self._playing:
                self._notify("the built-in synth has stopped")
            self._playing = False
            self._answered.set()
        elif (text := line.decode(errors="replace").strip()) == speaker.READY:
            self._playing = True
            self._answered.set()
        elif text:
            self._notify(text)
