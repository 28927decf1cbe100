import os
import queue
import random
import signal
import subprocess
import sys
import threading
import time
from contextlib import closing

import numpy as np
import pytest

from perform.live.speaker import session as speaker_session
from perform.live.speaker.process import LEAD_SECONDS, RECORD, read_records
from perform.live.speaker.schedule import OUTPUT_SECONDS, AudioFeed, Schedule
from perform.live.speaker.session import BACK, LOST, NO_DEVICE, SpeakerSession
from perform.sound.audio import LATENCY, RATE
from perform.sound.synth import Synth
from tests.jack_rig import wait_for
from tests.sound import ears

ON, OFF, CLAVES, CLARINET = b"\x90\x45\x64", b"\x80\x45\x00", b"\x99\x4b\x7f", b"\xc0\x47"
SPEAKER = [sys.executable, "-m", "perform.live.speaker"]
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="would play on a real device")


def record(message, due=0.0):
    return RECORD.pack(due, len(message), *message.ljust(3, b"\0"))


def onsets(sound):
    (loud,) = np.nonzero(np.abs(sound[:, 0]) > 0.05)
    return loud[np.diff(loud, prepend=-RATE) > RATE // 20]


def perform(dues, seconds, frames, time_of):
    """Play claves on a simulated device, which asks for frame n at `time_of(n)`."""
    schedule, dues = Schedule(), list(dues)
    feed = AudioFeed(Synth(room=0), schedule)
    blocks = []
    for frame in range(0, round(seconds * RATE), frames):
        now = time_of(frame)
        while dues and dues[0] - LEAD_SECONDS + 0.003 <= now:  # the pipe takes a while
            schedule.add(dues.pop(0), CLAVES)
        blocks.append(feed.render(frames, now))
    return np.concatenate(blocks)


def test_importing_the_module_does_not_load_numpy():
    code = "import sys, perform.live.speaker; print('numpy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code]).strip() == b"False"


def test_records_may_arrive_in_pieces(monkeypatch):
    data = record(ON, 1.5) + record(CLARINET, 2.5) + record(OFF)[:7]
    pieces = iter((data[:5], data[5:17], data[17:], b""))
    monkeypatch.setattr(os, "read", lambda descriptor, size: next(pieces))
    assert list(read_records(0)) == [(1.5, ON), (2.5, CLARINET)]


@pytest.mark.parametrize("frames", [384, 441])
def test_notes_land_on_their_own_frames(frames):
    wanted = [5000, 12_345, 20_001]
    dues = [100 + OUTPUT_SECONDS + frame / RATE for frame in wanted]
    heard = onsets(perform(dues, 0.5, frames, lambda frame: 100 + frame / RATE))
    rise = onsets(ears.play([(0, CLAVES)]))[0]
    assert list(heard - rise - LATENCY) == wanted


@pytest.mark.parametrize("burst", [384, 1024])
def test_jitter_bursts_and_drift_do_not_reach_the_rhythm(burst):
    dice = random.Random(1)

    def time_of(frame):
        return frame // burst * burst / RATE * 1.0001 + dice.expovariate(1 / 0.001)

    heard = onsets(perform(np.arange(1, 5, 0.2), 5.2, 384, time_of))
    assert len(heard) == 20
    assert np.abs(np.diff(heard) / RATE - 0.2).max() < 0.0002


@pytest.mark.parametrize(("gap", "after"), [(0.05, 1.2), (60, 0.55)], ids=["dropout", "sleep"])
def test_notes_are_on_time_again_after_a_gap(gap, after):
    def time_of(frame):
        return frame / RATE + gap * (frame > RATE / 2)

    (heard,) = onsets(perform([gap + after + OUTPUT_SECONDS], 1.4, 384, time_of))
    assert (heard - LATENCY) / RATE == pytest.approx(after, abs=0.001)


@pytest.mark.parametrize("due", [0.0, 99.99, float("nan")])
def test_a_record_already_due_sounds_in_the_next_block(due):
    schedule = Schedule()
    schedule.add(500.0, ON)
    schedule.add(due, CLAVES)
    assert AudioFeed(Synth(), schedule).render(384, 100.0).any()


@pytest.mark.parametrize(
    ("queued", "urgent", "dropped"),
    [
        (ON, OFF, True),
        (ON, b"\xb0\x7b\x00", True),
        (ON, b"\xb0\x78\x00", True),
        (b"\xb0\x40\x7f", b"\xb0\x40\x00", True),
        (ON, b"\x80\x46\x00", False),
        (ON, b"\xb1\x7b\x00", False),
        (CLARINET, b"\xb0\x78\x00", False),
    ],
)
def test_a_release_drops_what_it_overtakes_so_that_nothing_sticks(queued, urgent, dropped):
    schedule = Schedule()
    schedule.add(2.0, queued)
    schedule.add(1.0, urgent)
    assert schedule.take(3.0) == [(1.0, urgent)] + [(2.0, queued)] * (not dropped)


def test_messages_due_together_keep_their_order():
    schedule = Schedule()
    for message in (CLARINET, ON, OFF):
        schedule.add(1.0, message)
    assert [message for _, message in schedule.take(1.0)] == [CLARINET, ON, OFF]


class FakeDevice:
    def __init__(self, render):
        self.blocks, self._unplugged = [], threading.Event()
        self._thread = threading.Thread(target=self._play, args=(render,), daemon=True)
        self._thread.start()

    def _play(self, render):
        while not self._unplugged.wait(0.002):
            self.blocks.append(render(384, time.perf_counter()))

    def close(self):
        self._unplugged.set()
        self._thread.join()


def test_a_lost_device_is_reported_and_reopened_and_the_end_is_a_fade(monkeypatch):
    monkeypatch.setattr(speaker_session.gc, "freeze", lambda: None)
    notices, devices, plugged_in = queue.Queue(), [], threading.Event()

    def open_device(render):
        if devices and not plugged_in.is_set():
            return None
        devices.append(FakeDevice(render))
        return devices[-1]

    def records():
        devices[0].close()
        assert notices.get(timeout=20) == LOST
        yield from ((0, CLARINET), (0, b"\x90\x51\x64"))
        plugged_in.set()
        assert notices.get(timeout=20) == BACK
        yield 0, ON
        wait_for(lambda: sum(block.any() for block in devices[1].blocks) > 40)

    SpeakerSession(None, notices.put, open_device, timeout=0.3).run(records())
    sound = np.concatenate(devices[1].blocks)
    hertz, power = ears.spectrum(sound)
    # The missed note is gone, and the missed program change is not: a clarinet has no octave.
    assert hertz[power.argmax()] == pytest.approx(440, abs=3)
    assert power[np.abs(hertz - 880) < 10].max() < power.max() / 100
    assert np.abs(sound[-2000:]).max() < 1e-9
    assert ears.loudest_click(sound) < -35


def test_a_device_that_is_missing_at_the_start_is_waited_for(monkeypatch):
    monkeypatch.setattr(speaker_session.gc, "freeze", lambda: None)
    notices, attempts = [], iter([lambda _: None, lambda _: None, FakeDevice])

    def records():
        wait_for(lambda: BACK in notices)
        yield 0, ON

    SpeakerSession(None, notices.append, lambda render: next(attempts)(render), timeout=0.2).run(
        records()
    )
    assert notices == [NO_DEVICE, BACK]


@pytest.fixture
def no_sound_card(monkeypatch, tmp_path):
    (tmp_path / "alsa.conf").touch()
    monkeypatch.setenv("ALSA_CONFIG_PATH", str(tmp_path / "alsa.conf"))
    monkeypatch.setenv("PULSE_SERVER", f"unix:{tmp_path}/no-pulse")
    monkeypatch.setenv("JACK_DEFAULT_SERVER", "perform-no-such-server")


@linux_only
def test_with_no_device_and_a_bad_soundfont_it_says_so_and_drains_its_input(no_sound_card):
    command = [*SPEAKER, "--soundfont", "missing.sf2"]
    done = subprocess.run(command, input=record(ON) * 50_000, capture_output=True, timeout=30)
    soundfont, device, ready = done.stdout.decode().splitlines()
    assert "built-in synth instead" in soundfont and "missing.sf2" in soundfont
    assert (device, ready, done.stderr, done.returncode) == (NO_DEVICE, "ready", b"", 0)


@linux_only
@pytest.mark.parametrize(
    "options", [[], pytest.param(["--soundfont", ears.SOUNDFONT], marks=ears.needs_soundfont)]
)
def test_the_process_is_heard_through_jack_and_ignores_ctrl_c(no_sound_card, jack, options):
    jack_client = pytest.importorskip("jack")
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    blocks = []
    with (
        subprocess.Popen([*SPEAKER, *options], bufsize=0, **pipes) as process,
        closing(jack_client.Client("ear", no_start_server=True, servername=jack.name)) as client,
    ):
        assert process.stdout.readline() == b"ready\n"
        process.send_signal(signal.SIGINT)
        ear = client.inports.register("in")
        client.set_process_callback(lambda frames: blocks.append(ear.get_array().copy()))
        client.activate()
        client.connect(client.get_ports("perform-synth", is_output=True)[0], ear)
        process.stdin.write(record(CLARINET) + record(ON, time.perf_counter() + LEAD_SECONDS))
        wait_for(lambda: sum(len(block) for block in blocks if block.any()) > RATE // 3)
        assert process.communicate(timeout=20) == (b"", b"")
    assert process.returncode == 0
    assert ears.strongest_pitch(np.concatenate(blocks)[:, None], 69) == pytest.approx(69, abs=0.2)
