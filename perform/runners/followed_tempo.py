"""``render --in --clock player``: the beat of a band that follows a recording, and its tempos."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence

from perform.errors import PerformError
from perform.music.bars import BarGrid
from perform.music.beat import Ticks, float_beats, nearest_tick
from perform.music.general_midi import is_note_on
from perform.music.notes import START, Change, Heading, Passage
from perform.music.tempo_map import measured_tempo
from perform.runners.player_clock import PlayerClock


def from_first_note(
    messages: Sequence[tuple[float, bytes]],
) -> tuple[list[tuple[float, bytes]], float]:
    """Return the messages timed from their first note, and the seconds that came before it."""
    first = next((time for time, message in messages if is_note_on(message)), None)
    if first is None:
        raise PerformError("the band starts with the player's first note, and there is none")
    return [(max(0.0, time - first), message) for time, message in messages], first


class FollowedTempo:
    """The beat and tempo of a band that follows a recording. It is the host of its `clock`.

    It starts at time 0, with the player's first note. `tempo` stands for the heading's.
    """

    def __init__(self, heading: Heading, tempo: float, inertia: float) -> None:
        self.heading, self.bars, self.own_tempo = heading, BarGrid.played(heading), tempo
        self.clock = PlayerClock(self, inertia)
        self._opening_tempo = tempo
        self._time = self._beat = 0.0
        self._pace = 1.0
        self._coming: deque[tuple[float, float]] = deque()  # the written tempos, each by its beat
        self._paces: list[tuple[Ticks, float]] = []

    @property
    def tempo(self) -> float:
        """The beats a minute now."""
        return self.own_tempo * self._pace

    def beat_at(self, time: float) -> float:
        """Return the beat at `time`, if the present tempo holds."""
        return self._beat + (time - self._time) * self.tempo / 60

    def set_pace(self, pace: float) -> None:
        """Go at `pace` times the written tempo from now on, and keep that for `applied_to`."""
        self._pace = pace
        self._paces.append((nearest_tick(self._beat), pace))

    def move_to(self, time: float, changes: Iterable[Change]) -> float:
        """Go on to `time`, through the `changes` that were derived on the way. Return the beat."""
        scale = self._opening_tempo / float(self.heading.tempo)
        tempos = (each for each in changes if each.kind == "tempo")
        self._coming += ((float_beats(each.start), float(each.value) * scale) for each in tempos)
        while self._coming and self._coming[0][0] <= self.beat_at(time):
            beat, tempo = self._coming.popleft()
            self._time += (beat - self._beat) * 60 / self.tempo
            self._beat, self.own_tempo = beat, tempo
            self.clock.poll(self._time)
        self._time, self._beat = time, self.beat_at(time)
        if not self.clock.is_running:
            self.clock.start(time)
        self.clock.poll(time)
        return self._beat

    def applied_to(self, passages: Iterable[Passage]) -> Iterator[Passage]:
        """Yield the passages with the tempos that were played, in place of the written ones."""
        paces, own, pace = deque(self._paces), self._opening_tempo, 1.0
        for passage in passages:
            changes = [each for each in passage.changes if each.kind != "tempo"]
            steps: list[tuple[Ticks, float | None, float | None]] = [
                (each.start, float(each.value), None)
                for each in passage.changes
                if each.kind == "tempo"
            ]
            while paces and paces[0][0] < passage.end:
                start, new_pace = paces.popleft()
                steps.append((start, None, new_pace))
            for start, written, steered in sorted(steps, key=START):
                own, pace = written or own, steered or pace
                changes.append(Change(start, 0, "tempo", measured_tempo(own * pace)))
            yield passage._replace(changes=sorted(changes, key=START))
