"""Ableton Link through aalink, which is an extra."""

from time import perf_counter
from typing import Any

from perform.errors import PerformError


class _NoLoop:
    """Stands where aalink wants an asyncio loop. We poll, so it has nothing to call back."""

    def is_running(self) -> bool:
        return False

    def call_soon_threadsafe(self, *_: object) -> None:
        return None


def join_link(tempo: float) -> Any:
    """Return a `link_clock.Session` on the local network."""
    try:
        from aalink import Link
    except ImportError as error:
        raise PerformError(
            "Ableton Link needs its extra: with Python 3.14 or earlier, "
            "in Perform's folder, pip install '.[link]'"
        ) from error

    class Session(Link):  # type: ignore[misc]
        def beat_at(self, time: float) -> float:
            # Link tells only the beat now, so use a reading that nothing interrupted.
            readings = [(perf_counter(), self.beat, perf_counter()) for _ in range(2)]
            before, beat, after = min(readings, key=lambda reading: reading[2] - reading[0])
            return float(beat + (time - (before + after) / 2) * self.tempo / 60)

        def set_beat(self, beat: float) -> None:
            self.request_beat(beat)  # unlike force_beat, it can never move a peer

        def close(self) -> None:
            self.enabled = False

    session = Session(tempo, _NoLoop())
    session.start_stop_sync_enabled = True
    session.enabled = True
    return session
