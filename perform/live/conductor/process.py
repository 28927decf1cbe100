"""The conductor's process: its start, and its loop on the real clock."""

import gc
import sys
import threading
from contextlib import suppress
from time import perf_counter
from typing import TYPE_CHECKING, Any

from perform.errors import PerformError
from perform.files.paths import current_folder
from perform.live import messages
from perform.live.ipc.child import Child, connect_to_parent
from perform.live.ipc.pipe import Pipe, PipeClosedError
from perform.live.port.client import PortProcess
from perform.live.priority import ask_for_fine_timers
from perform.live.recording.journal import Journal
from perform.live.signals import ending_on_signals

if TYPE_CHECKING:
    from perform.live.conductor.conductor import Conductor

_LONGEST_WAIT = 0.25
_SWEEP_SECONDS = 20.0
_MOST_SILENCE = 3.0  # after a shorter stall it goes on by itself, in phase


def serve() -> None:
    """Run one performance for the parent process.

    A fault that gets this far is a crash: the port process lets go, and the client restarts.
    """
    woken, ending = threading.Event(), threading.Event()
    ask_for_fine_timers()
    sys.setswitchinterval(0.001)  # a save is read on another thread, which must give way quickly
    client = connect_to_parent(woken.set)
    problem = None
    try:
        with suppress(PipeClosedError), ending_on_signals(ending.set):
            problem = _conduct(client, woken, ending)
    except PerformError as error:
        problem = str(error)
    client.send(messages.Ended(problem))
    client.close(None)  # a client that is suspended must still get all of the journal


def _conduct(
    client: Pipe[Any, Any],
    woken: threading.Event,
    ending: threading.Event,
) -> str | None:
    ports = [PortProcess(woken.set)]  # it starts up while the engine is imported
    try:
        with client.busy():
            conductor, commands = _start(client, woken, ports)
    finally:
        for unused in ports:
            unused.close()
    gc.collect()
    gc.freeze()  # so that no later collection has to walk through all that was imported
    # A full collection in the midst of a runaway would be long, so we choose its moment.
    gc.set_threshold(*gc.get_threshold()[:2], 1 << 30)
    next_sweep = perf_counter() + _SWEEP_SECONDS
    with suppress(PipeClosedError):
        while not (conductor.is_over or ending.is_set()):
            for command in commands:
                conductor.obey(command, perf_counter())
            conductor.run(perf_counter())
            if perf_counter() > next_sweep + (_SWEEP_SECONDS if conductor.is_behind else 0):
                gc.collect()
                next_sweep = perf_counter() + _SWEEP_SECONDS
            client.keep_alive(_MOST_SILENCE)
            woken.wait(min(_LONGEST_WAIT, conductor.deadline() - perf_counter()))
            woken.clear()
            commands = client.receive()
    with client.busy():
        conductor.close(perf_counter())
    return conductor.problem


def _start(
    client: Pipe[Any, Any], woken: threading.Event, ports: list[PortProcess]
) -> tuple["Conductor", list[messages.Command]]:
    """Build the conductor, and return it with the commands that came with its plan."""
    from perform.live.conductor.conductor import Conductor
    from perform.live.conductor.services import BackgroundJobs, Services

    received = client.receive(None)
    earlier = received.pop(0) if isinstance(received[0], Journal) else None
    plan, *commands = received or client.receive(None)
    services = Services(
        report=client.send,
        start_port=lambda: ports.pop() if ports else PortProcess(woken.set),
        start_continuator=lambda: Child("perform.live.workers.continuator", woken.set),
        start_runner=lambda: Child("perform.live.workers.grammar_models", woken.set),
        reading=BackgroundJobs(woken.set),
        writing=BackgroundJobs(woken.set),
        wake=woken.set,
        folder=current_folder(),
    )
    return Conductor(plan, services, perf_counter(), earlier), commands
