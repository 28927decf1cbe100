"""The player's side of the stage: their notes for the take, and the continuator's worker."""

from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from math import inf
from pathlib import Path

from perform.errors import PerformError
from perform.files.patch.schema import ContinuatorPatch, Mode
from perform.files.take.state import phrase_row
from perform.live.conductor.playback import Playback
from perform.live.conductor.services import Services
from perform.live.conductor.take_log import TakeLog
from perform.live.conductor.wiring import PARTNER
from perform.live.ipc.pipe import PipeClosedError
from perform.live.ipc.worker import Worker
from perform.live.messages import Sounded, Sounds
from perform.live.port import protocol
from perform.live.recording.player_rows import PlayerRows
from perform.music.bars import BarGrid
from perform.music.beat import Ticks, to_beats
from perform.music.harmony import HarmonySpan
from perform.music.notes import (
    STRAIGHT,
    Figure,
    FigureNote,
    Heading,
    LearnedPhrase,
    Passage,
    events_of,
)
from perform.piece.guests import continuator_of
from perform.piece.patch_check import ANSWER
from perform.runners import continuator_jobs as jobs
from perform.runners.turn_taking import TurnTaking


class PlayerInput:
    """The `Band` that the partner sits in, on stage."""

    music: Playback

    def __init__(self, around: Services, log: TakeLog) -> None:
        self.partner = TurnTaking(self, self.ask)
        self.player = PlayerRows(log.add, self._show)
        self.notes_learned = 0
        self.styles = dict.fromkeys(log.journal.checkpoint.styles)
        self.phrased_until = -inf
        self._around, self._log = around, log
        self._worker = Worker(around.start_continuator, self._first_jobs)
        self._settings: ContinuatorPatch | None = None
        self._given: dict[str, float] = {}
        self._lessons: list[jobs.Learn] = []
        self._unanswered: deque[jobs.ContinuatorJob] = deque()  # each job has one result, in order

    @property
    def heading(self) -> Heading:
        return self.music.piece.heading

    @property
    def seed(self) -> int:
        return self.music.stand.current.seed

    @property
    def bars(self) -> BarGrid:
        return self.music.stand.current.bars

    @property
    def tempo(self) -> float:
        return self.music.beats.tempo

    @property
    def lead(self) -> float:
        return self.music.wired.lead + 0.005

    def beat_at(self, time: float) -> float:
        """The map is carried back too, since a phrase may have begun before it was drawn."""
        since, beat, tempo, running = self.music.beats
        return beat + (time - since) * tempo / 60 if running else beat

    def harmony(self, start: Ticks, end: Ticks) -> Sequence[HarmonySpan]:
        """Return the heading's key, with no chord."""
        return [HarmonySpan(to_beats(start), self.heading.key)]

    def heard(self, figure: Figure, began: Ticks) -> None:
        self.music.desk.heard(figure, began)

    def sound(self, notes: Sequence[FigureNote], start: Ticks, swings: bool) -> None:
        if self.music.beats.running:
            swing = self.heading.swing if swings else STRAIGHT
            passage = Passage(events_of(notes, ANSWER, start=start), (), start, swing)
            self.music.sender.queue(passage, [self.music.rig.answers_in], sent_as=PARTNER)

    def hush(self) -> None:
        self.music.order(protocol.Cancel(-1e9, (PARTNER,), cut=True))
        self.music.sender.drop_coming(PARTNER)

    def follow_piece(self) -> None:
        """Take up what the patch says of the continuator, if that is new."""
        plan, settings = self.music.plan, continuator_of(self.music.piece)
        style = Path(plan.style) if plan.style else settings.style
        settings = replace(settings, mode=plan.mode or settings.mode, style=style)
        if settings != self._settings:
            self._settings = settings
            self.partner.configure(settings)
            self._given = self._values()
        if self.music.rig.wiring.inputs:
            self._worker.start()  # so that it is ready for the first phrase

    def changed(self) -> tuple[dict[str, float], Mode | None]:
        """The settings and the mode that are not the patch's."""
        mode = self.partner.settings.mode
        moved = dict(sorted(self._values().items() - self._given.items()))
        return moved, None if mode == continuator_of(self.music.piece).mode else mode

    def _values(self) -> dict[str, float]:
        return {"answer.daring": self.partner.daring, "answer.length": self.partner.length}

    def _first_jobs(self) -> deque[jobs.ContinuatorJob]:
        """Return the jobs that teach a new worker all that the last one knew."""
        saves = [job for job in self._unanswered if isinstance(job, jobs.SaveStyle)]
        self._unanswered = deque([*map(jobs.LoadStyle, self.styles), *self._lessons, *saves])
        return self._unanswered

    def ask(self, job: jobs.ContinuatorJob) -> None:
        self._worker.send(job)
        self._unanswered.append(job)
        match job:
            case jobs.Learn(phrase, barline):
                self._lessons.append(job)
                self.phrased_until = phrase.notes[-1].start
                self._log.add(phrase_row(LearnedPhrase(phrase, barline, self.tempo)))
            case jobs.Forget():
                del self._lessons[-1:]
                self._log.add(["forget"])
            case jobs.LoadStyle(path):
                self.styles[path] = None

    def recall(self, phrases: list[LearnedPhrase]) -> None:
        """Take up the phrases of an earlier performance, which the journal has already."""
        for phrase, barline, _ in phrases:
            self._worker.send(lesson := jobs.Learn(phrase, barline))
            self._unanswered.append(lesson)
            self._lessons.append(lesson)
        self.partner.recall(phrases)

    def run(self, now: float) -> None:
        self.partner.poll(now)
        try:
            results = self._worker.poll(now)
        except PipeClosedError:
            self._worker.start()
            self.partner.ask_again()
            raise PerformError(
                "the continuator has stopped, and starts again with its memory"
            ) from None
        for result in results:
            self._take(result)

    def _take(self, result: jobs.ContinuatorResult) -> None:
        self._unanswered.popleft()
        if isinstance(result, jobs.Answered):
            self.partner.receive(result)
        else:
            self._tell_news(result)

    def _tell_news(self, result: jobs.Knows) -> None:
        self.notes_learned = result.notes
        if result.news:
            (self._around.warn if result.failed else self._around.tell)(result.news)

    def hear(self, heard: protocol.InputMessage) -> None:
        self.player.hear(heard, self.music.rig.wiring.thru)
        self.partner.hear(heard.time, heard.message)

    def _show(self, note: Sounded) -> None:
        if self.music.plan.watched:
            self._around.report(Sounds((note,)))

    def lose_input(self, now: float) -> list[tuple[str, int]]:
        """The port process has died with the player's keys. Return those that it was echoing."""
        echoed = [(voice, pitch) for (_, pitch), voice in self.player.echoes.items()]
        self.player.echoes.clear()
        self.player.release_all(self.beat_at(now), now)
        self.partner.listener.release_all(now)
        if self.partner.listener.playing:  # the next port process could not vouch for its start
            self.partner.end_phrase(now)
        return echoed

    def end_run(self, beat: float, now: float) -> None:
        self.partner.give_way()
        self.player.release_all(beat, now)

    def close(self) -> None:
        """Wait for a style that is being saved."""
        for result in self._worker.close():
            if isinstance(result, jobs.Knows):
                self._tell_news(result)
