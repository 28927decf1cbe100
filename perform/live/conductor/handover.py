"""Hands over from the text that is playing to a saved one, at a barline, once it has caught up."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import count, cycle
from typing import TypeAlias

from perform.derive.derivation import Derivation
from perform.derive.players.learned import Models
from perform.derive.requests import ModelRunner
from perform.derive.runtime.follow import FollowingNote
from perform.derive.timeline import Timeline
from perform.language.source import GrammarError
from perform.midi.swing import swung
from perform.music.bars import BarGrid
from perform.music.beat import Exact, Ticks
from perform.music.general_midi import PEDALS
from perform.music.key import KeyChange
from perform.music.notes import START, Change, ChangeKind, Passage
from perform.piece.piece import Piece


class Replay:
    """A recorded take, played through the same methods as a `Derivation`."""

    is_waiting = False

    def __init__(self, passages: Sequence[Passage]) -> None:
        sounding = [swung(passage) for passage in passages]
        self._events = sorted((event for each in sounding for event in each.events), key=START)
        self._changes = sorted((change for each in sounding for change in each.changes), key=START)
        self._length = passages[-1].end
        self.reached: Ticks = 0
        self.following: list[FollowingNote] = []

    @property
    def end(self) -> Ticks | None:
        """The take's length, or None until it has been played to there."""
        return self._length if self.reached >= self._length else None

    @property
    def next_time(self) -> Ticks:
        """The tick before which `advance` has nothing to give."""
        return self.reached

    def pass_over(self, until: Ticks, is_catching_up: bool = False) -> None:
        """Do nothing: a take has no tracing to save."""

    def advance(self, until: Ticks, steps: int | None = None) -> Passage:
        """Return the notes and changes that start before `until`, and were not yet given."""
        events, changes = (
            each[bisect_left(each, self.reached, key=START) : bisect_left(each, until, key=START)]
            for each in (self._events, self._changes)
        )
        self.reached = max(self.reached, until)
        return Passage(events, changes, until)  # type: ignore[arg-type]

    def take_faults(self) -> list[GrammarError]:
        """Return no faults: a take has no grammar to fail."""
        return []


STEPS_AT_A_TIME = 8_000
"""A few milliseconds of work."""

_editions = count(1)

SettingKey: TypeAlias = tuple[str, ChangeKind, int]
"""A voice's controller or bend, or the tempo."""


class Version:
    """One text with one seed, derived from `start` against the timeline.

    `written` is the piece as it was read, and `piece` is that in the performer's key.
    """

    def __init__(
        self,
        written: Piece,
        seed: int,
        key: KeyChange,
        timeline: Timeline,
        start: Ticks,
        models: Models,
        runner: ModelRunner,
    ) -> None:
        self.written, self.seed, self.key = written, seed, key
        self.piece = piece = written.in_key(key)
        self.timeline, self.start = timeline, start
        self.edition = next(_editions)
        self.bars = BarGrid.played(piece.heading, start)
        self.derivation = (
            Replay(piece.take)
            if piece.take is not None
            else Derivation(
                piece.grammar,
                seed,
                timeline,
                start=start,
                trace=True,
                forgiving=True,
                library=piece.library,
                models=models,
                runner=runner,
            )
        )
        self.voices = [voice.name for voice in piece.heading.voices]
        self.settings: dict[SettingKey, tuple[Ticks, Exact]] = {
            ("", "tempo", 0): (start, piece.heading.tempo)
        }

    @property
    def tempo(self) -> Exact:
        """The written tempo, as far as it has been derived."""
        return self.settings["", "tempo", 0][1]

    def barline_from(self, time: Ticks) -> Ticks:
        """Return the first barline that is not before `time`."""
        return self.bars.barline_from(max(time, self.start))

    def advance(self, until: Ticks) -> Passage:
        """Derive toward `until` for a few milliseconds, and note the settings that change."""
        passage = self.derivation.advance(until, STEPS_AT_A_TIME)
        for start, voice, kind, value, controller in passage.changes:
            setting = ("" if kind == "tempo" else self.voices[voice], kind, controller)
            if start >= self.settings.get(setting, (start,))[0]:
                self.settings[setting] = start, value
        return passage

    def reaches(self, time: Ticks) -> bool:
        """Derive silently toward `time`, and say whether it is there."""
        if self.derivation.reached < time:
            self.derivation.pass_over(time, is_catching_up=True)
            self.advance(time)
        return self.derivation.reached >= time

    def entrance(self, at: Ticks, before: "Version | None") -> Passage:
        """Return the tempo and controllers as they now stand, where they differ from `before`."""
        old = {setting: value for setting, (_, value) in before.settings.items()} if before else {}
        new: dict[SettingKey, Exact] = {
            each: 0 for each in old if each[1] == "bend" or each[2] in PEDALS
        }
        new |= {setting: value for setting, (_, value) in self.settings.items()}
        changes = [
            Change(at, self.voices.index(voice) if voice else 0, kind, value, controller)
            for (voice, kind, controller), value in new.items()
            if value != old.get((voice, kind, controller)) and (not voice or voice in self.voices)
        ]
        return Passage((), changes, at)


class Handover:
    """The version that is playing, and the one that is catching up to take its place.

    `enters_at` is where the first version's notes begin; it derives silently up to there.
    """

    def __init__(self, version: Version, enters_at: Ticks) -> None:
        self.current = version
        self.next: Version | None = None
        self.is_awaiting = False
        """Whether another version is on its way, even if it is not yet built."""
        self._enters_at: Ticks | None = enters_at
        self._turns = cycle((False, False, False, True))  # at the models, if both texts wait
        self.frontier = enters_at
        """The first tick that is not yet derived: the stamp for whatever happens now."""

    @property
    def is_behind(self) -> bool:
        """Whether either version has yet to reach the frontier."""
        versions = (self.current, self.next or self.current)
        return any(version.derivation.reached < self.frontier for version in versions)

    @property
    def is_deriving(self) -> bool:
        """Whether the text that plays has yet to reach the frontier."""
        return self._enters_at is None and self.current.derivation.reached < self.frontier

    @property
    def next_time(self) -> Ticks:
        """The tick before which nothing needs deriving."""
        if self.is_awaiting or self._enters_at is not None or self.end is not None:
            return self.frontier
        return self.current.derivation.next_time

    @property
    def end(self) -> Ticks | None:
        """The tick at which the playing text ends, or None if that is not yet known."""
        return None if self._enters_at is not None else self.current.derivation.end

    @property
    def next_barline(self) -> Ticks:
        """The first barline after all that has been derived."""
        return self.current.barline_from(self.frontier + 1)

    def expect(self) -> None:
        """Note that another version is being built, and drop any that was waiting."""
        self.next, self.is_awaiting = None, True

    def stop_expecting(self) -> None:
        """Note that the version could not be built."""
        self.is_awaiting = False

    def offer(self, version: Version) -> None:
        """Have `version` catch up, and take over at the first barline that it reaches in time."""
        self.next = version

    def advance(self, until: Ticks, soonest: Ticks) -> Iterator[tuple[Version, Passage, bool]]:
        """Yield what starts before `until`, with its version and whether that enters with it.

        The next version never gets ahead of the current one, so both meet every move alike. It
        takes over no sooner than `soonest`, since the ports could not have its notes in time.
        """
        before, self.frontier = self.frontier, max(until, self.frontier)
        if self._enters_at is not None:
            if not self.current.reaches(self._enters_at):
                return
            yield self.current, self.current.entrance(self._enters_at, None), True
            self._enters_at = None
        if (new := self.next) is not None:
            barline = max(self.current.barline_from(max(before, soonest)), new.start)
            if before <= barline < self.frontier and new.reaches(barline) and not self.next_is_over:
                yield self.current, self.current.advance(barline), False
                entrance = new.entrance(barline, self.current)
                self.current, self.next, self.is_awaiting = new, None, False
                yield new, entrance, True
            elif not self.current.derivation.is_waiting or next(self._turns):
                new.reaches(self.frontier)
        self.current.derivation.pass_over(soonest)
        yield self.current, self.current.advance(self.frontier), False

    @property
    def next_is_over(self) -> bool:
        """Whether the next version has ended before its turn, and so has to start afresh."""
        if self.next is None or (end := self.next.derivation.end) is None:
            return False
        return self.next.start < end <= self.next.derivation.reached
