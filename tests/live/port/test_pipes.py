import os
import sys
import threading
from fractions import Fraction
from math import inf
from time import perf_counter, sleep
from typing import NamedTuple

import psutil
import pytest

from perform.live import pipes
from perform.live.pipes import Child, Codec, PipeClosedError, parent_channel
from perform.live.port import protocol


class Letter(NamedTuple):
    contents: object


def echo():
    return Child(__spec__.name, [Letter])


def test_a_message_comes_back_with_its_types():
    letter = Letter(
        {1: (Letter(None), [True, 0.1, inf]), "é\n": (b"\x90", Fraction(1, 3), frozenset("ab"))}
    )
    codec = Codec([Letter])
    decoded = codec.decode(codec.encode(letter))
    assert decoded == letter
    assert type(decoded.contents[1][0]) is Letter


def test_the_wire_needs_no_other_kinds():
    codec = Codec(protocol.MESSAGES)
    wiring = protocol.Wiring({"a": protocol.Route("b", 1)}, passed=(protocol.Passed(1, "a"),))
    assert repr(codec.decode(codec.encode(wiring))) == repr(wiring)


def test_an_unknown_kind_is_refused_by_the_sender():
    with pytest.raises(TypeError, match="a Letter cannot be sent"):
        Codec([]).encode((Letter(1),))


def test_all_that_was_sent_arrives_before_the_end():
    rung = threading.Event()
    child = Child(__spec__.name, [Letter], bell=rung.set)
    letters = [Letter("x" * n) for n in (1, 300_000, 2)]
    for letter in letters:
        child.send(letter)
    assert rung.wait(20)
    child.close(20)
    received = []
    with pytest.raises(PipeClosedError):
        while True:
            received += child.receive(None)
    assert (received, child.process.returncode) == (letters, 0)


def test_sending_to_a_frozen_or_dead_child_does_not_block():
    child = echo()
    psutil.Process(child.process.pid).suspend()
    for _ in range(100):
        child.send(Letter("x" * 10_000))
    assert child.receive(0.01) == []
    child.close(0.05)
    child.send(Letter(1))
    with pytest.raises(PipeClosedError):
        child.receive(10)


def test_a_child_that_breaks_its_promise_is_killed_but_not_one_that_is_busy():
    child = echo()
    child.send(Letter("be busy"))
    assert child.receive(20) == [Letter("done")]
    child.send(Letter("hang"))
    with pytest.raises(PipeClosedError):
        child.receive(20)
    child.close()
    assert child.has_failed


def test_a_parent_that_stood_still_too_does_not_take_its_child_for_hung(monkeypatch):
    child = echo()
    child.send(Letter("promise"))
    assert child.receive(20) == [Letter("promise")]
    child.receive()
    monkeypatch.setattr(pipes, "perf_counter", lambda: perf_counter() + 3600)
    child.receive()
    child.send(Letter(1))
    assert child.receive(20) == [Letter(1)]
    child.close()


@pytest.mark.skipif(sys.platform == "win32", reason="process groups differ")
def test_a_child_is_detached_and_ignores_modules_in_the_users_folder(tmp_path, monkeypatch):
    (tmp_path / "json.py").write_text("raise SystemExit")
    monkeypatch.chdir(tmp_path)
    child = echo()
    child.send(Letter(1))
    assert child.receive(20) == [Letter(1)]
    assert os.getpgid(child.process.pid) != os.getpgid(0)
    child.close()


def test_nothing_else_in_a_child_can_wait_on_the_pipe_that_it_reads():
    child = echo()
    child.send(Letter("read standard input"))
    assert child.receive(20) == [Letter("")]
    child.close()


if __name__ == "__main__":
    parent = parent_channel([Letter])
    print("a stray print does no harm", flush=True)
    with pytest.raises(PipeClosedError):
        while True:
            for letter in parent.receive(None):
                if letter.contents in ("promise", "be busy", "hang"):
                    parent.keep_alive(2.0 if letter.contents == "promise" else 0.3)
                if letter.contents == "be busy":
                    with parent.busy():
                        sleep(0.8)
                    letter = Letter("done")
                sleep(60 if letter.contents == "hang" else 0)
                is_order = letter == Letter("read standard input")
                parent.send(Letter(sys.stdin.read()) if is_order else letter)
    parent.close()
