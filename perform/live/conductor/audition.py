"""Plays a few notes for an editor, while the piece keeps time in silence."""

from math import ceil, floor
from typing import TYPE_CHECKING

from perform.live.conductor.wiring import stand_in_for
from perform.live.messages import Sounded
from perform.live.port import protocol
from perform.music.beat import Exact, nearest_tick, to_beats
from perform.music.notes import FigureNote, Passage, events_of

if TYPE_CHECKING:
    from perform.live.conductor.conductor import Conductor


def _exact(beats: float) -> Exact:
    return to_beats(nearest_tick(beats))


class Auditions:
    """A transport that stood still runs for the audition, and then stands still again."""

    def __init__(self, conductor: "Conductor") -> None:
        self._conductor, self._music = conductor, conductor.music
        self.until: float | None = None
        self._was = "running"

    def play(self, notes: tuple[Sounded, ...], now: float) -> None:
        music = self._music
        names = [voice.name for voice in music.rig.heading.voices]
        if self.until is None:
            stood = "paused" if music.has_started else "stopped"
            self._was = "running" if music.beats.running else stood
        elif music.beats.running or self._was == "running":
            music.order(protocol.Cancel(-1e9, tuple(map(stand_in_for, names)), cut=True))
        start = ceil(music.beats.beat_at(now + music.wired.lead + 0.01))
        self.until = start + max((note.beat + note.length for note in notes), default=0)
        music.mixer.is_hushed = True
        music.remix(music.beats.beat_at(now))
        for voice in dict.fromkeys(note.voice for note in notes):
            figure = [
                FigureNote(_exact(note.beat), _exact(note.length), note.pitch, note.velocity)
                for note in notes
                if note.voice == voice
            ]
            # A voice that only the unsaved text has is heard in the first one.
            seat = voice if voice in names else names[0]
            events = events_of(figure, "audition", start=nearest_tick(start))
            passage = Passage(events, (), nearest_tick(start), music.piece.heading.swing)
            music.sender.queue(passage, [seat], sent_as=stand_in_for(seat))
        if not music.beats.running:
            self._conductor.running.play()

    def look(self, now: float) -> None:
        music = self._music
        if self.until is None or not music.beats.running:
            return
        beat, last = music.beats.beat_at(now), ceil(self.until)
        if self._was == "running":
            if beat > last - 1:  # so that the piece comes back on the beat
                self.forget()
                music.remix(beat)
        elif beat >= self.until:
            self.forget()
            if self._was == "paused":
                music.order(protocol.Pause())
                music.remix(floor(beat))
            else:
                self._conductor.running.stop()

    def forget(self) -> None:
        self.until, self._music.mixer.is_hushed = None, False
