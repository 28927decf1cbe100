"""Lays a take's rows out as music: one run after another, each from a barline."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple, get_args

from perform.errors import PerformError
from perform.files.take.format import DAMAGE, number, read_heading, ticks, within
from perform.files.take.lines import TakeRow
from perform.music.bars import BarGrid
from perform.music.beat import Exact, Ticks
from perform.music.general_midi import DRUM_CHANNEL, PEDALS
from perform.music.notes import (
    DRUM_VOICE,
    FASTEST_TEMPO,
    SLOWEST_TEMPO,
    START,
    Change,
    ChangeKind,
    Heading,
    NamedOrigin,
    NoteEvent,
    Passage,
    Section,
    Voice,
)

_RANGES = {
    "cc": (0, 127),
    "program": (0, 127),
    "bend": (-1, 1),
    "tempo": (SLOWEST_TEMPO, FASTEST_TEMPO),
}
_LATEST = 10**19
_MOST_LINES_NAMED = 5


class LoadedTake(NamedTuple):
    """The music of a take, with its runs laid end to end, and warnings of damaged rows."""

    heading: Heading
    seed: int
    passages: list[Passage]
    stopped: Ticks  # where the transport was, which a last note may outlast
    warnings: list[str]


def play_back(
    rows: Iterable[tuple[int, TakeRow]], name: str, with_player: bool = False
) -> LoadedTake:
    """Return the music that a take's rows hold.

    `with_player` adds the notes that the performer played but that were not echoed.

    A damaged row is left out, with a warning.
    """
    layout, damaged = _Layout(with_player), []
    for line, row in rows:
        try:
            layout.add(row)
        except DAMAGE:
            damaged.append(line)
    warnings = [
        f"{name}:{line}: this line of the take is damaged, and is left out"
        for line in damaged[:_MOST_LINES_NAMED]
    ]
    if len(damaged) > _MOST_LINES_NAMED:
        warnings.append(f"{name}: so are {len(damaged) - _MOST_LINES_NAMED:,} more lines")
    if layout.first is None:
        raise PerformError("\n".join([*warnings, f"{name}: nothing was played in this take"]))
    return layout.finish(layout.first, warnings)


class _Layout:
    """The music of a take so far, as its rows are added in order."""

    def __init__(self, with_player: bool) -> None:
        self.first: Heading | None = None
        self._with_player = with_player
        self._seed = self._run = 0
        self._heading = Heading("Take", ())
        self._has_ended = False
        self._voices: list[Voice] = []
        self._voice_indexes: dict[str, int] = {}
        self._programs: dict[int, int] = {}
        self._notes: dict[object, NoteEvent] = {}
        self._changes: list[Change] = []
        self._held: dict[tuple[int, ChangeKind, int], Exact] = {}  # the pedals and wheels
        self._swings: list[tuple[Ticks, Exact]] = []
        self._sections: list[Section] = []
        self._begins: Ticks = 0  # where this run is laid
        self._shift: Ticks | None = None
        self._end: Ticks = 0
        self._stopped: Ticks = 0
        self._pauses: list[Ticks] = []  # where the player played while this run stood still
        self._inserted: list[Ticks] = [0]  # the time made for that, after so many pauses
        self._in_pause = False

    def _time(self, beat: str) -> Ticks:
        """Where a beat of this run is laid. Within a pause, beats count from its start."""
        if self._shift is None:  # its text is damaged, or is still to come
            self._add_text(beat, "0", self._seed, self._heading)
        assert self._shift is not None
        time = ticks(beat)
        if self._in_pause:
            time += self._pauses[-1] + self._inserted[-2]
        elif self._pauses:
            time += self._inserted[bisect_right(self._pauses, time)]
        return max(self._begins, within(time + self._shift, -_LATEST, _LATEST, Exact))

    def _voice_index(self, name: str) -> int:
        """A voice that no text names gets a free channel."""
        if name not in self._voice_indexes:
            taken = {DRUM_CHANNEL, *(voice.channel for voice in self._voices)}
            free = next((each for each in range(1, 17) if each not in taken), 1)
            is_drums = str(name).rpartition("-")[2] == DRUM_VOICE
            self._voices.append(Voice(str(name), DRUM_CHANNEL if is_drums else free))
            self._voice_indexes[name] = len(self._voices) - 1
        return self._voice_indexes[name]

    def _barline_from(self, time: Ticks) -> Ticks:
        return BarGrid((self._sections[-1],)).barline_from(time) if self._sections else time

    def add(self, row: TakeRow) -> None:
        match row:
            case []:
                raise ValueError
            case ["run"]:
                self._begin_run()
            case ["text", beat, start, seed, _, _, fields]:
                if self._has_ended:  # the row that began this run is damaged
                    self._begin_run()
                self._add_text(beat, start, int(seed), read_heading(fields))
            case ["opening", rows] if self._shift is None:
                for each in rows:
                    if each[0] != "opening":
                        self.add(each)
            case ["paused", beat, ["played" | "change" | "unechoed", *_] as inner]:
                self._add_paused(beat, inner)
            case ["unechoed", *change] if self._with_player:
                self.add(["change", *change])
            case ["notes", notes]:
                for key, *note in notes:
                    self._add_note((self._run, key), *note)
            case ["played", beat, length, pitch, velocity, voice, echoed] if (
                echoed or self._with_player
            ):
                self._add_note(object(), beat, length, pitch, velocity, voice, "")
            case ["cut", cuts]:
                for key, beat in cuts:
                    if note := self._notes.get((self._run, key)):
                        held = min(note.length, max(1, self._time(beat) - note.start))
                        self._notes[self._run, key] = note._replace(length=held, legato=1)
            case ["change", beat, voice, kind, value, controller] if kind in get_args(ChangeKind):
                amount = within(number(value), *_RANGES[kind], Exact)
                time, index = self._time(beat), 0 if kind == "tempo" else self._voice_index(voice)
                self._changes.append(Change(time, index, kind, amount, within(controller, 0, 127)))
                if kind == "bend" or (kind == "cc" and controller in PEDALS):
                    self._held[index, kind, controller] = amount
            case ["end", beat] if self._shift is not None:
                self._end = self._stopped = self._time(beat)
                self._has_ended = True
                self._release_controls()

    def _release_controls(self) -> None:
        """The port lifted the pedals and centred the wheels when the run stopped."""
        for (index, kind, controller), value in self._held.items():
            if value:
                self._changes.append(Change(self._end, index, kind, 0, controller))
        self._held.clear()

    def _begin_run(self) -> None:
        self._sections = [each for each in self._sections if each.start < self._end]
        self._begins, self._shift = self._barline_from(self._end), None
        self._changes = [each for each in self._changes if each.start <= self._begins]
        self._swings = [each for each in self._swings if each[0] < self._begins]
        self._run, self._has_ended, self._pauses, self._inserted = self._run + 1, False, [], [0]

    def _add_paused(self, beat: str, row: TakeRow) -> None:
        """Whole bars are put in for what is played in a pause, so the barlines stay in place.

        Each spell of playing opens with its tempo.
        """
        self._time(beat)
        if not self._pauses or ticks(beat) > self._pauses[-1] or row[3] == "tempo":
            self._pauses.append(max([ticks(beat), *self._pauses[-1:]]))
            self._inserted.append(self._inserted[-1])
        notes, self._in_pause = len(self._notes), True
        try:
            self.add(row)
        finally:
            self._in_pause = False
        if len(self._notes) > notes:
            end = ticks(row[1]) + ticks(row[2])
            bars = BarGrid.played(self._heading).barline_from(end)
            self._inserted[-1] = max(self._inserted[-1], self._inserted[-2] + bars)

    def _add_text(self, beat: str, start: str, seed: int, heading: Heading) -> None:
        bars, self._heading = BarGrid.played(heading, ticks(start)), heading
        opens_run = self._shift is None
        if self._shift is None:
            self._shift = self._begins - bars.bar_at(ticks(beat)).start
        if self.first is None:
            self.first, self._seed = heading, seed
        at = self._time(beat)
        self._swings.append((at, heading.swing))
        barline = self._begins if opens_run else at + bars.barline_from(ticks(beat)) - ticks(beat)
        self._sections = [each for each in self._sections if each.start < barline]
        section = Section(barline, heading.meter, heading.key)
        if (
            not self._sections
            or self._sections[-1][1:] != section[1:]
            or self._barline_from(barline) != barline
        ):
            self._sections.append(section)
        for voice in heading.voices:
            known = [each[:2] for each in self._voices]
            if voice[:2] not in known:
                self._voices.append(voice if at == 0 else voice._replace(program=None))
                known.append(voice[:2])
            index = self._voice_indexes[voice.name] = known.index(voice[:2])
            if voice.program is not None and voice.program != self._programs.get(voice.channel):
                self._programs[voice.channel] = voice.program
                if at or voice != self._voices[index]:
                    self._changes.append(Change(at, index, "program", voice.program))

    def _add_note(
        self,
        key: object,
        beat: str,
        length: str,
        pitch: int,
        velocity: int,
        voice: str,
        rule: str,
        legato: str = "1",
    ) -> None:
        start, held = self._time(beat), within(ticks(length), 0, _LATEST, Exact)
        sound = (self._voice_index(voice), within(pitch, 0, 127), held, within(velocity, 1, 127))
        self._notes[key] = NoteEvent(start, *sound, NamedOrigin(str(rule)), number(legato) or 1)
        self._end, self._stopped = max(self._end, start + held), max(self._stopped, start)

    def finish(self, first: Heading, warnings: list[str]) -> LoadedTake:
        self._voices = self._voices or [Voice("lead", 1)]
        events = sorted(self._notes.values())
        changes = sorted(self._changes, key=START)
        end = max([self._end, *(event.end for event in events)])
        # Voices that never sounded get no track.
        used = sorted(
            {event.voice for event in events}
            | {each.voice for each in changes if each.kind in ("cc", "bend")}
        ) or [0]
        events = [event._replace(voice=used.index(event.voice)) for event in events]
        changes = [
            each._replace(voice=0 if each.kind == "tempo" else used.index(each.voice))
            for each in changes
            if each.kind == "tempo" or each.voice in used
        ]
        swings = sorted(self._swings, key=START) or [(0, first.swing)]
        sections = [each for each in self._sections if each.start < end] or first.sections
        passages = []
        for (_, swing), (until, _) in zip(swings, [*swings[1:], (end + 1, 0)], strict=True):
            notes, changed = (bisect_left(each, until, key=START) for each in (events, changes))
            passages.append(Passage(events[:notes], changes[:changed], min(until, end), swing))
            del events[:notes], changes[:changed]
        heading = replace(first, voices=tuple(self._voices[index] for index in used))
        heading = heading.in_sections(sections)
        return LoadedTake(heading, self._seed, passages, self._stopped, warnings)
