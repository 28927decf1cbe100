"""Asks the system to wake a process on time. All of it is optional, and a refusal is no error."""

import contextlib
import os
import struct
import sys

_SCHED_SETATTR = {"x86_64": 314, "aarch64": 274}
_SLICE_NANOSECONDS = 100_000
_HIGH_PRIORITY_CLASS = 0x80
_POWER_THROTTLING, _THROTTLING_VERSION = 4, 1
_EXECUTION_SPEED, _IGNORE_TIMER_RESOLUTION = 0x1, 0x4
_QOS_CLASS_USER_INTERACTIVE = 0x21
_MACOS_SHORT_WAIT, _MACOS_MOST_LATE = 0.002, 0.006


def raise_priority() -> None:
    """Ask for a high scheduling priority and fine timers.

    Call this before any thread starts, so that all inherit it: they share one interpreter.
    """
    if sys.platform == "linux":
        try:
            # The lowest realtime priority is above all ordinary work, and below all audio.
            os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(1))
        except OSError:
            _ask_for_short_slices()
    ask_for_fine_timers()
    if sys.platform == "win32":
        import ctypes

        kernel = ctypes.windll.kernel32
        kernel.SetPriorityClass(ctypes.c_void_p(kernel.GetCurrentProcess()), _HIGH_PRIORITY_CLASS)


def ask_for_fine_timers() -> None:
    """Ask for precise waits. Else they end on a 15.6 ms grid on Windows, and 5 ms late on macOS."""
    if sys.platform == "darwin":
        import ctypes

        ctypes.CDLL(None).pthread_set_qos_class_self_np(_QOS_CLASS_USER_INTERACTIVE, 0)
    elif sys.platform == "win32":
        import ctypes

        ctypes.windll.winmm.timeBeginPeriod(1)
        # Windows 11 may slow a process that is neither seen nor heard, and ignore that request.
        state = struct.pack(
            "=III", _THROTTLING_VERSION, _EXECUTION_SPEED | _IGNORE_TIMER_RESOLUTION, 0
        )
        kernel = ctypes.windll.kernel32
        process = ctypes.c_void_p(kernel.GetCurrentProcess())
        kernel.SetProcessInformation(process, _POWER_THROTTLING, state, len(state))


def wait_step(seconds: float) -> float:
    """Return how long to wait at one go, so as not to overshoot a time `seconds` away.

    macOS may lengthen a wait by a quarter, up to 5 ms, so there the steps shrink.
    """
    if sys.platform == "darwin" and seconds > _MACOS_SHORT_WAIT:
        return max(seconds * 0.75, seconds - _MACOS_MOST_LATE)
    return seconds


def demote(pid: int) -> None:
    """Give a child process normal priority, since its long computations would keep us waiting."""
    if sys.platform == "linux":
        with contextlib.suppress(OSError):
            os.sched_setscheduler(pid, os.SCHED_OTHER, os.sched_param(0))


def _ask_for_short_slices() -> None:
    """Ask for a short time slice. From Linux 6.12, such a task goes first when it wakes."""
    if sys.platform == "linux" and (call := _SCHED_SETATTR.get(os.uname().machine)):
        import ctypes

        layout = struct.Struct("=IIQiIQQQ")
        attributes = layout.pack(
            layout.size, os.SCHED_OTHER, 0, os.nice(0), 0, _SLICE_NANOSECONDS, 0, 0
        )
        ctypes.CDLL(None).syscall(call, 0, attributes, 0)
