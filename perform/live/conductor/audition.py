"""Plays a few notes for an editor, while the piece keeps time in silence."""

from math import ceil, floor
from typing import Literal, TypeAlias

from perform.live.conductor.clock import ConductorClock
from perform.live.conductor.playback import Playback
from perform.live.conductor.wiring import audition_voice
from perform.live.messages import Sounded
from perform.live.port import protocol
from perform.music.beat import Exact, nearest_tick, to_beats
from perform.music.notes import FigureNote, Passage, events_of

_TransportState: TypeAlias = Literal["running", "paused", "stopped"]


def _exact(beats: float) -> Exact:
    return to_beats(nearest_tick(beats))


class Auditions:
    """The notes that an editor wants to hear. The piece is muted for as long as they last."""

    def __init__(self, clock: ConductorClock, playback: Playback) -> None:
        self._clock, self._playback = clock, playback
        self.until: float | None = None
        """The beat at which the audition ends, or None if there is none."""
        self._was: _TransportState = "running"

    def play(self, notes: tuple[Sounded, ...]) -> None:
        """Queue the notes from the next beat, in place of any audition that is under way."""
        playback, names = self._playback, self._playback.voices
        if self.until is None:
            stood: _TransportState = "paused" if playback.has_started else "stopped"
            self._was = "running" if playback.is_running else stood
        elif playback.is_running or self._was == "running":
            playback.order(protocol.Cancel(-1e9, tuple(map(audition_voice, names)), cut=True))
        start = ceil(playback.beats.beat_at(self._clock.now + playback.lead + 0.01))
        self.until = start + max((note.beat + note.length for note in notes), default=0)
        playback.mutes.mute_all(True)
        playback.send_mutes(playback.beat)
        for voice in dict.fromkeys(note.voice for note in notes):
            figure = [
                FigureNote(_exact(note.beat), _exact(note.length), note.pitch, note.velocity)
                for note in notes
                if note.voice == voice
            ]
            # A voice that only the unsaved text has is heard in the first one.
            heard_in = voice if voice in names else names[0]
            events = events_of(figure, "audition", start=nearest_tick(start))
            passage = Passage(events, (), nearest_tick(start), playback.heading.swing)
            playback.sender.queue(passage, [heard_in], sent_as=audition_voice(heard_in))

    def end_if_over(self) -> _TransportState | None:
        """End an audition that has been played, and return how the transport was before it.

        A paused one is paused again here. Stopping a stopped one again is left to the caller.
        """
        playback = self._playback
        if self.until is None or not playback.is_running:
            return None
        beat = playback.beat
        # A running piece is unmuted within the last beat, so that it comes back on the next.
        is_over = beat > ceil(self.until) - 1 if self._was == "running" else beat >= self.until
        if not is_over:
            return None
        self.forget()
        if self._was == "running":
            playback.send_mutes(beat)
        elif self._was == "paused":
            playback.order(protocol.Pause())
            playback.send_mutes(floor(beat))
        return self._was

    def forget(self) -> None:
        """Drop the audition and its mute, without telling the port."""
        self.until = None
        self._playback.mutes.mute_all(False)
