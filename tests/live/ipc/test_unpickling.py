"""What may be unpickled, and where."""

import pickle
from base64 import b64encode
from enum import IntEnum
from pathlib import Path

import pytest

import perform
from perform.live.port import protocol
from perform.live.port.history import MARK, LastReports
from tests.live.conductor.stage import PortProcess, Stage
from tests.live.port.real_port import run_script


def test_the_ports_orders_import_only_its_protocol(tmp_path, monkeypatch):
    orders, send = [], PortProcess.send
    monkeypatch.setattr(
        PortProcess, "send", lambda port, order: (orders.append(order), send(port, order))
    )
    stage = Stage(tmp_path, "S -> cc(1, 9) loop 1 3 5", input="Keys").wait(1)
    stage.play([60, 62]).wait(3).do("tempo 90", "panic", "rewind").finish()
    assert {protocol.Wiring, protocol.Queue} <= set(map(type, orders))
    script = f"""
import pickle, sys, perform.live.port.protocol
before = set(sys.modules)
pickle.loads({pickle.dumps(orders)!r})
print(set(sys.modules) - before)
"""
    assert run_script(script).stdout.strip() == "set()"


def test_last_reports_are_read_only_if_whole_and_made_of_the_ports_messages():
    last = LastReports(((0, protocol.InputMessage(1.0, 2.0, "Keys", b"\x90\n\n")),), (), None, 3.0)
    line = last.as_line().strip(b"\n")
    assert repr(LastReports.of_line(line)) == repr(last)
    foreign = MARK + b64encode(pickle.dumps(((), (), Path("a"), 3.0)))
    for damaged in (line[:-8], line[:40] + b"a warning" + line[40:], foreign):
        assert LastReports.of_line(damaged) is None


def test_a_callers_own_class_is_refused_before_any_process_starts():
    plan = perform.Plan(settings={"tempo": IntEnum("Speed", "SLOW").SLOW})
    with pytest.raises(TypeError, match="a Speed cannot be sent"):
        perform.Performance(plan)
