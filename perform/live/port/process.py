"""The port process's timing loop, which runs the core on the real clock and the real ports."""

import gc
import signal
import sys
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from math import inf
from queue import Empty, SimpleQueue
from time import perf_counter
from typing import BinaryIO, ParamSpec, TypeVar

from perform.live.ipc.child import connect_to_parent
from perform.live.ipc.pipe import BUSY_SECONDS, PipeClosedError
from perform.live.port import protocol
from perform.live.port.backends.synth import LONGEST_START_SECONDS, SynthOutput
from perform.live.port.backends.systems import open_backend
from perform.live.port.connections import PortConnections
from perform.live.port.core import Core
from perform.live.port.history import History
from perform.live.priority import raise_priority, wait_step

_SIGNALS = ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGBREAK", "SIGUSR1", "SIGUSR2", "SIGALRM")
_CLOSING_SECONDS = 4.0
_MOST_SILENCE = 1.2
_LONGEST_WAIT = 0.25  # a signal that lands on another thread does not end our wait
_HUNG_SECONDS = 10.0  # Windows can take 5 s over one call to a device that has gone
_DELIVERY_SECONDS = 0.3  # for the last note-offs to leave a port that cannot be closed

_Arguments = ParamSpec("_Arguments")
_Started = TypeVar("_Started")


class _JobThread:
    """One thread that does slow jobs in order, such as scanning and opening ports."""

    def __init__(self) -> None:
        self._jobs: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self.fault: str | None = None
        self._hung_at = inf
        threading.Thread(target=self._work, daemon=True).start()

    def add(self, job: Callable[[], None]) -> None:
        """Queue a job, and return at once."""
        self._jobs.put(job)

    def is_hung(self) -> bool:
        """Tell whether a job has been stuck for too long, and so keeps all the others waiting."""
        return self._hung_at != inf and perf_counter() > self._hung_at

    def with_time_to_start(
        self, start: Callable[_Arguments, _Started]
    ) -> Callable[_Arguments, _Started]:
        """Wrap a call that may rightly be slow, as it loads a soundfont or wakes a service."""

        def timed(*arguments: _Arguments.args, **options: _Arguments.kwargs) -> _Started:
            self._hung_at += LONGEST_START_SECONDS
            try:
                return start(*arguments, **options)
            finally:
                self._hung_at = perf_counter() + _HUNG_SECONDS

        return timed

    def finish(self, timeout: float) -> None:
        """Wait up to `timeout` seconds for the queued jobs, or only briefly if one is hung."""
        done = threading.Event()
        self.add(done.set)
        done.wait(_DELIVERY_SECONDS if self.is_hung() else timeout)

    def _work(self) -> None:
        while True:
            job = self._jobs.get()
            self._hung_at = perf_counter() + _HUNG_SECONDS
            try:
                job()
            except Exception:
                self.fault = traceback.format_exc()
            self._hung_at = inf
            del job  # it may hold a closed port
            gc.collect(0)  # a failed look for a port leaves cycles, and jobs run while we are idle


class _Sleeper:
    """The loop's wait, which `wake` ends safely from any thread, or from a signal handler."""

    def __init__(self) -> None:
        self._wakes: SimpleQueue[None] = SimpleQueue()
        self.signalled = False

    def wake(self) -> None:
        """End the present wait, or the next one."""
        self._wakes.put(None)

    def on_signal(self, *_: object) -> None:
        """Note that a signal has asked us to exit, and wake."""
        self.signalled = True
        self.wake()

    def wait(self, until: float) -> None:
        """Sleep until the time `until` at the latest. It may return early."""
        with suppress(Empty):
            self._wakes.get(timeout=min(wait_step(max(until - perf_counter(), 0.0)), _LONGEST_WAIT))
        while not self._wakes.empty():
            self._wakes.get()


def serve(errors: BinaryIO) -> None:
    """Obey the parent until it quits or dies, or a signal comes. Then release every note.

    If the parent has died, its client gets our last reports through `errors`.
    """
    sleeper = _Sleeper()
    for name in _SIGNALS:
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), sleeper.on_signal)
    raise_priority()
    gc.disable()  # nothing that is made for each note is part of a cycle
    sys.setswitchinterval(0.0005)  # JACK's callback must not wait 5 ms for the interpreter
    parent = connect_to_parent(sleeper.wake)
    jobs = _JobThread()
    slow = jobs.with_time_to_start
    core = Core(PortConnections(slow(open_backend), slow(SynthOutput), jobs.add, sleeper.wake))
    history, is_orphan = History(), False

    def send_reports() -> None:
        for report in core.take_reports():
            parent.send(report)
            history.reported(report)

    try:
        while not (core.has_quit or sleeper.signalled or jobs.fault or jobs.is_hung()):
            sleeper.wait(core.deadline())
            for order in parent.receive():
                core.obey(order, perf_counter())
                history.ordered(order)
            core.run(perf_counter())
            send_reports()
            # RtMidi holds the interpreter while it opens a port, which can be slow.
            parent.keep_alive(_MOST_SILENCE if history.is_wired else BUSY_SECONDS)
        if jobs.fault:
            raise RuntimeError(jobs.fault)
        if jobs.is_hung():
            parent.send(protocol.Notice("a MIDI driver has stopped answering"))
    except PipeClosedError:
        is_orphan = not core.has_quit
    finally:
        core.obey(protocol.Quit(), perf_counter())
        send_reports()
        parent.keep_alive(BUSY_SECONDS)
        if is_orphan:
            with suppress(OSError), errors:  # the client may have died too
                errors.write(history.last(perf_counter()).as_line())
        jobs.finish(_CLOSING_SECONDS)
        parent.close(0.5)
