import pytest

from perform.live.ipc.child import Child
from perform.live.ipc.pipe import PipeClosedError
from perform.live.ipc.worker import RestartLimit, Worker


def sleeper():
    return Worker(lambda: Child("tests.live.ipc.sleeper"))


class Dead:
    def __init__(self):
        self.jobs, self.is_closed = [], False
        self.send = self.jobs.append

    def receive(self):
        raise PipeClosedError

    def close(self, timeout):
        self.is_closed = True


def test_a_worker_that_keeps_dying_is_replaced_twice_a_second_and_gets_its_first_jobs():
    first, second, third = processes = Dead(), Dead(), Dead()
    worker = Worker(iter(processes).__next__, lambda: ["first"])
    assert worker.poll(0.0) == first.jobs == []
    worker.send("a")
    with pytest.raises(PipeClosedError):
        worker.poll(0.0)
    worker.send("b")
    assert worker.poll(0.4) == []
    with pytest.raises(PipeClosedError):
        worker.poll(0.5)
    assert worker.poll(9.0) == []
    assert (first.jobs, second.jobs, third.jobs) == (["first", "a"], ["first", "b"], [])
    assert first.is_closed and second.is_closed


def test_a_limit_counts_only_the_restarts_that_it_allowed():
    limit = RestartLimit(2, 10.0)
    assert [now for now in (0, 4, 5, 9, 10, 13, 14) if limit.take(now)] == [0, 4, 10, 14]


def test_a_long_job_may_take_its_time_but_another_counts_as_a_hang():
    worker = sleeper()
    assert worker.call((2, True)) == "begun"
    assert worker.start().receive(20) == [(2, True)]
    assert worker.call((60, False)) == "begun"
    with pytest.raises(PipeClosedError):
        worker.start().receive(15)
    worker.kill()


def test_the_jobs_that_are_left_are_finished_on_closing():
    worker = sleeper()
    worker.send((0.2, False))
    worker.send((0, True))
    assert worker.close() == ["begun", (0.2, False), "begun", (0, True)]


def test_a_worker_may_abandon_its_job_on_closing(monkeypatch):
    monkeypatch.setenv("ABANDONS_JOBS", "1")
    worker = sleeper()
    process = worker.start()
    assert worker.call((60, True)) == "begun"
    assert (worker.close(), process.has_failed) == ([], False)
