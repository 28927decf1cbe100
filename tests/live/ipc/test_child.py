import os
import sys
import threading
from fractions import Fraction
from io import BytesIO
from math import inf
from time import perf_counter

import psutil
import pytest

from perform.live.ipc.child import Child
from perform.live.ipc.pipe import Pipe, PipeClosedError
from perform.live.port.protocol import Route


def echo(wake=None):
    return Child("tests.live.ipc.echo", wake)


def test_a_message_comes_back_with_its_types_and_as_it_was_when_sent():
    child = echo()
    message = {1: (Route("a", 1), [True, 0.1, inf]), "é\n": (b"\x90", Fraction(1, 3), {"a"})}
    sent = repr(message)
    child.send(message)
    message.clear()
    assert repr(child.receive(20)[0]) == sent
    child.close()


def test_a_frame_that_is_cut_off_anywhere_reads_as_a_closed_pipe(tmp_path):
    sender = Pipe(BytesIO(), (tmp_path / "frame").open("wb"))
    sender.send("whole")
    sender.close()
    frame = (tmp_path / "frame").read_bytes()
    for size in range(len(frame)):
        receiver = Pipe(BytesIO(frame + frame[:size]), BytesIO())
        assert receiver.receive(None) == ["whole"]
        with pytest.raises(PipeClosedError):
            receiver.receive(None)
        receiver.close()


def test_all_that_was_sent_arrives_before_the_end():
    woken = threading.Event()
    child = echo(woken.set)
    messages = ["x" * n for n in (1, 300_000, 2)]
    for message in messages:
        child.send(message)
    assert woken.wait(20)
    child.close(20)
    received = []
    with pytest.raises(PipeClosedError):
        while True:
            received += child.receive(None)
    assert (received, child.process.returncode) == (messages, 0)


def test_sending_to_a_frozen_or_dead_child_does_not_block():
    child = echo()
    psutil.Process(child.process.pid).suspend()
    for _ in range(100):
        child.send("x" * 10_000)
    assert child.receive(0.01) == []
    child.close(0.05)
    child.send(1)
    with pytest.raises(PipeClosedError):
        child.receive(10)


def test_a_child_that_breaks_its_promise_is_killed_but_not_one_that_is_busy():
    child = echo()
    child.send("be busy")
    assert child.receive(20) == ["done"]
    child.send("hang")
    with pytest.raises(PipeClosedError):
        child.receive(20)
    child.close()
    assert child.has_failed


def test_a_parent_that_stood_still_too_does_not_take_its_child_for_hung(monkeypatch):
    child = echo()
    child.send("promise")
    assert child.receive(20) == ["promise"]
    child.receive()
    monkeypatch.setattr("perform.live.ipc.child.perf_counter", lambda: perf_counter() + 3600)
    child.receive()
    child.send(1)
    assert child.receive(20) == [1]
    child.close()


@pytest.mark.skipif(sys.platform == "win32", reason="process groups differ")
def test_a_child_is_detached_and_ignores_modules_in_the_users_folder(tmp_path, monkeypatch):
    (tmp_path / "pickle.py").write_text("raise SystemExit")
    monkeypatch.chdir(tmp_path)
    child = echo()
    child.send(1)
    assert child.receive(20) == [1]
    assert os.getpgid(child.process.pid) != os.getpgid(0)
    child.close()


def test_nothing_else_in_a_child_can_wait_on_the_pipe_that_it_reads():
    child = echo()
    child.send("read standard input")
    assert child.receive(20) == [""]
    child.close()
