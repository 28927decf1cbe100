import os
import socket
import sys

import pytest

import perform
from perform import jobs
from perform.jobs import map_jobs


def process_of(_):
    return os.getpid()


@pytest.fixture(params=["here", "cores", "cluster"])
def place(request):
    if request.param == "cluster":
        return {"cluster": request.getfixturevalue("cluster")}
    return {"seconds": 100} if request.param == "cores" else {}


def test_results_come_in_order_with_progress(place):
    told = []
    items = [(3, 1), [2], "ab", {5: 1}]
    results = map_jobs(repr, items, doing="x", progress=lambda *now: told.append(now), **place)
    assert list(results) == [repr(item) for item in items]
    assert told == [(done, 4, "x") for done in range(5)]


def test_the_first_error_arrives_whole(place):
    texts = ["A -> C4", "A -> C4\nB -> (", "A -> )"]
    with pytest.raises(perform.GrammarError) as direct:
        perform.parse(texts[1])
    with pytest.raises(perform.GrammarError) as sent:
        list(map_jobs(lambda text: bool(perform.parse(text)), texts, **place))
    assert (str(sent.value), vars(sent.value)) == (str(direct.value), vars(direct.value))


def test_small_work_and_single_jobs_stay_here():
    assert set(map_jobs(process_of, range(5))) == {os.getpid()}
    assert list(map_jobs(process_of, [0], seconds=100)) == [os.getpid()]
    assert list(map_jobs(process_of, [])) == []


def test_slow_work_moves_to_workers(monkeypatch):
    if pytest.importorskip("joblib").cpu_count() < 2:
        pytest.skip("there is one core")
    monkeypatch.setattr(jobs, "perf_counter", iter(range(0, 100, 5)).__next__)
    first, *others = map_jobs(lambda _: os.getpid(), range(4))
    assert first == os.getpid()
    assert first not in others


def test_a_cluster_that_is_not_there(monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(jobs, "_PATIENCE", 0.1)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        with pytest.raises(perform.PerformError, match="no Dask scheduler answers at"):
            list(map_jobs(repr, [1], cluster=address))
    for address in ("", "127.0.0.1", "127.0.0.1:99999"):
        with pytest.raises(perform.PerformError, match="give the cluster's address"):
            list(map_jobs(repr, [1], cluster=address))


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(perform.PerformError, match=r"pip install '\.\[cluster\]'"):
        list(map_jobs(repr, [1], cluster="tcp://127.0.0.1:1"))
