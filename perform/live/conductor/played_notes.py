"""Passes the notes that the port has sent to all who follow them, a soundcheck included."""

from perform.derive.trace import Trace
from perform.live.conductor.playback import Playback
from perform.live.conductor.services import Services
from perform.live.conductor.taste_marks import TasteMarks
from perform.live.messages import Sounds
from perform.live.port import protocol


class PlayedNotes:
    """The handler of the port's `Played` reports."""

    def __init__(self, services: Services, playback: Playback, taste_marks: TasteMarks) -> None:
        self._services, self._playback, self._taste_marks = services, playback, taste_marks
        self._announced: set[str] = set()

    def handle(self, report: protocol.Played) -> None:
        """Log the notes, remember them for marks and holds, and show them on the screen."""
        playback = self._playback
        struck = playback.sender.played(report)
        for note in struck:
            self._taste_marks.sounded(note)
            if isinstance(origin := note.event.origin, Trace):
                playback.knobs.sounded(origin)
            if playback.plan.soundcheck and note.voice not in self._announced:
                self._announce(note.voice)
        if struck and playback.plan.watched:
            self._services.report(Sounds(tuple(note.shown() for note in struck)))

    def _announce(self, voice: str) -> None:
        self._announced.add(voice)
        route, outputs = self._playback.routes[voice], self._playback.wired.outputs
        self._services.tell(f"{voice}: {outputs.get(route.port)}, channel {route.channel + 1}")
