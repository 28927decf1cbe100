"""Real MIDI without hardware: a private JACK server, a recorder, and a keyboard.

The dummy server now and then has an xrun and loses messages by itself. Wrap what a test does
in `despite_xruns`, and it is tried again when it fails on a run that had one.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from itertools import count
from pathlib import Path
from typing import NamedTuple

PROBE = Path(__file__).parents[1] / "benchmarks" / "midi_probe.py"
KEYBOARD = Path(__file__).with_name("jack_keyboard.py")


def wait_for(condition, timeout=10.0):
    """Return `condition()` as soon as it is true."""
    give_up = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < give_up, "waited in vain"
        time.sleep(0.01)
    return result


def jack_is_installed():
    return shutil.which("jackd") is not None


def _claim_name():
    """JACK has room for eight servers, and frees a crashed one's only when its name is reused."""
    import fcntl

    for number in count():
        name = f"perform-test-{os.getuid()}-{number}"
        claim = Path("/tmp", f"{name}.lock").open("w")  # noqa: SIM115
        try:
            fcntl.flock(claim, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:
            claim.close()
        else:
            return name, claim
    raise AssertionError


class JackServer:
    """A dummy server with a name of its own. Give `env` to every process that is to use it.

    When `synchronous`, it waits for a slow client rather than lose that client's messages.
    It waits ten times its `-t` for a killed one too, so that is kept short.
    """

    def __init__(self, period=256, synchronous=True):
        self.name, self._claim = _claim_name()
        self.env = {**os.environ, "JACK_DEFAULT_SERVER": self.name}
        self.env.setdefault("PERFORM_MIDI_SYSTEM", "jack")  # even where ALSA has a sequencer
        self._command = ["jackd", "-n", self.name, *(["-S", "-t", "30"] if synchronous else [])]
        self._command += ["-d", "dummy", "-r", "48000", "-p", str(period)]
        self._clients = []
        self.start()

    def start(self):
        self.process = subprocess.Popen(
            self._command,
            env={**self.env, "JACK_NO_AUDIO_RESERVATION": "1"},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            pass_fds=[self._claim.fileno()],
        )
        wait_for(self.ports)

    def stop(self):
        _end(self.process)

    def ports(self):
        """Return the full names of all its ports."""
        env = {**self.env, "JACK_NO_START_SERVER": "1"}
        listing = subprocess.run(["jack_lsp"], env=env, capture_output=True, text=True)
        return listing.stdout.splitlines()

    def recorder(self, name="sink", source=None):
        """Start recording at the port ``NAME:in``, from `source` as soon as that exists."""
        self._clients.append(Recorder(self, name, source))
        return self._clients[-1]

    def keyboard(self, name="keys"):
        """Make the port ``NAME:out``, and return something to play it with."""
        self._clients.append(Keyboard(self, name))
        return self._clients[-1]

    def close_clients(self):
        while self._clients:
            self._clients.pop().close()

    def close(self):
        self.close_clients()
        self.stop()
        for leftover in Path("/dev/shm").glob(f"jack*_{self.name}_*"):
            leftover.unlink(missing_ok=True)
        self._claim.close()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()


class Event(NamedTuple):
    seconds: float  # by the server's frames
    wall: float  # by `time.monotonic`
    message: bytes


class Recording(NamedTuple):
    events: list[Event]
    xrun_times: list[float]

    @property
    def xruns(self):
        return len(self.xrun_times)

    @property
    def messages(self):
        return [event.message for event in self.events]

    @property
    def note_ons(self):
        return [e for e in self.events if e.message[0] & 0xF0 == 0x90 and e.message[2]]

    @property
    def stuck(self):
        """Return the (channel, pitch) of each key that was left down."""
        return stuck_keys(self.messages)


def stuck_keys(messages):
    """Return the (channel, pitch) of each key with more note-ons than note-offs."""
    down = Counter()
    for status, *data in messages:
        if status & 0xF0 in (0x80, 0x90):
            down[status & 0x0F, data[0]] += 1 if status & 0xF0 == 0x90 and data[1] else -1
    return sorted(+down)


class Recorder:
    """The independent probe, in a process of its own. `stop` unplugs it."""

    def __init__(self, server, name, source):
        self.port = f"{name}:in"
        self._folder = tempfile.TemporaryDirectory()
        self._path = Path(self._folder.name) / "heard.jsonl"
        command = [sys.executable, PROBE, self._path, "--name", name]
        self.process = subprocess.Popen(
            command + (["--port", source] if source else []),
            env=server.env,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        self._is_ready = False
        if source is None:
            self.wait_until_ready()

    def wait_until_ready(self):
        """With a `source`, wait until it has been found and connected."""
        self._is_ready = self._is_ready or self.process.stdout.readline() == b"ready\n"
        assert self._is_ready, "the probe did not start"

    def stop(self):
        """Stop, and return the `Recording`."""
        _end(self.process)
        rows = [json.loads(line) for line in self._path.read_text().splitlines()]
        events = [
            Event(row["frame"] / rows[0]["rate"], row["wall"], bytes(row["bytes"]))
            for row in rows
            if row["type"] == "midi"
        ]
        return Recording(events, [row["wall"] for row in rows if row["type"] == "xrun"])

    def close(self):
        _end(self.process)
        self.process.stdout.close()
        self._folder.cleanup()


class Keyboard:
    """A source of MIDI, in a process of its own. `close` unplugs it."""

    def __init__(self, server, name):
        self.port = f"{name}:out"
        self.process = subprocess.Popen(
            [sys.executable, KEYBOARD, name],
            env=server.env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        assert self.process.stdout.readline() == b"ready\n", "the keyboard did not start"

    def send(self, *messages):
        """Send some messages now."""
        self.play((0.0, message) for message in messages)

    def play(self, timed_messages):
        """Send each (seconds from now, message), in that order. This returns at once."""
        batch = [(seconds, list(message)) for seconds, message in timed_messages]
        self.process.stdin.write(json.dumps(batch).encode() + b"\n")
        self.process.stdin.flush()

    def close(self):
        self.process.stdin.close()
        _wait_or_kill(self.process)
        self.process.stdout.close()


def despite_xruns(record, check, attempts=3):
    """Run ``check(record())``, again if it fails on a `Recording` that had an xrun."""
    for attempts_left in reversed(range(attempts)):
        recording = record()
        try:
            return check(recording)
        except AssertionError:
            if not (recording.xruns and attempts_left):
                raise
    return None


def _end(process):
    process.terminate()
    _wait_or_kill(process)


def _wait_or_kill(process):
    try:
        process.wait(10)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()
