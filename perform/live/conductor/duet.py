"""The player's side of the stage: their notes for the take, and the continuator's worker."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from perform.api import model_jobs as jobs
from perform.api.cast import continuator_of
from perform.api.partner import Partner
from perform.api.patch_check import ANSWER, PLAYER
from perform.files.patch import ContinuatorPatch
from perform.live.conductor.music import Music
from perform.live.conductor.rig import PARTNER
from perform.live.conductor.surroundings import Peer, Surroundings, last_words
from perform.live.conductor.take_log import TakeLog, beat_text
from perform.live.messages import Sounded, Sounds
from perform.live.pipes import PipeClosedError
from perform.live.port import wire
from perform.music.beat import Ticks
from perform.music.score import STRAIGHT, Figure, FigureNote, Heading, Passage, events_of
from perform.music.status import CONTROLLER, NOTE_OFF, NOTE_ON

_SUSTAIN = 64
_SHORTEST = 1 / 96


class Duet:
    """The `Band` that the partner sits in, on stage."""

    music: Music

    def __init__(self, around: Surroundings, log: TakeLog) -> None:
        self.partner = Partner(self, self.ask)
        self.notes_learned = 0
        self._around, self._log = around, log
        self._worker: Peer[jobs.Job, jobs.Result] | None = None
        self._settings: ContinuatorPatch | None = None
        self._down: dict[tuple[int, int], tuple[float, int]] = {}

    @property
    def heading(self) -> Heading:
        return self.music.piece.heading

    @property
    def seed(self) -> int:
        return self.music.stand.current.seed

    @property
    def first_barline(self) -> Ticks:
        return self.music.stand.current.start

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

    def heard(self, figure: Figure, began: Ticks) -> None:
        self.music.desk.heard(figure, began)

    def sound(self, notes: Sequence[FigureNote], start: Ticks, swings: bool) -> None:
        if self.music.beats.running:
            swing = self.heading.swing if swings else STRAIGHT
            passage = Passage(events_of(notes, ANSWER, start=start), (), start, swing)
            self.music.sender.queue(passage, [self.music.rig.answers_in], sent_as=PARTNER)

    def hush(self) -> None:
        self.music.order(wire.Cancel(-1e9, (PARTNER,), cut=True))
        self.music.sender.drop_coming(PARTNER)

    def follow_piece(self) -> None:
        """Take up what the patch says of the continuator, if that is new."""
        plan, settings = self.music.plan, continuator_of(self.music.piece)
        style = Path(plan.style) if plan.style else settings.style
        settings = replace(settings, mode=plan.mode or settings.mode, style=style)
        if settings != self._settings:
            self._settings = settings
            self.partner.configure(settings)
        if self.music.rig.wiring.inputs:
            self._started_worker()  # so that it is ready for the first phrase

    def _started_worker(self) -> Peer[jobs.Job, jobs.Result]:
        if self._worker is None:
            self._worker = self._around.start_model()
        return self._worker

    def ask(self, job: jobs.Job) -> None:
        self._started_worker().send(job)

    def run(self, now: float) -> None:
        self.partner.poll(now)
        self._take_results()

    def _take_results(self) -> None:
        try:
            results = self._worker.receive() if self._worker else []
        except PipeClosedError:
            self._worker, self._settings, self.notes_learned, results = None, None, 0, []
            self._around.warn("the continuator has stopped, and starts again with no memory")
            self.follow_piece()
        for result in results:
            self._take(result)

    def _take(self, result: jobs.Result) -> None:
        if isinstance(result, jobs.Answered):
            self.partner.receive(result)
            return
        self.notes_learned = result.notes
        if result.news:
            (self._around.warn if result.failed else self._around.tell)(result.news)

    def hear(self, heard: wire.Heard) -> None:
        self._started_worker()
        self.partner.hear(heard.time, heard.message)
        kind, channel, number = heard.message[0] & 0xF0, heard.message[0] & 0x0F, heard.message[1]
        thru = self.music.rig.wiring.thru
        if kind == CONTROLLER and number == _SUSTAIN and thru:
            self._log.add(
                ["change", beat_text(heard.beat), thru, "cc", str(heard.message[2]), number]
            )
        elif kind in (NOTE_OFF, NOTE_ON):
            self._release((channel, number), heard.beat)
            if kind == NOTE_ON and (velocity := heard.message[2]):
                self._down[channel, number] = heard.beat, velocity
                self._show(heard.beat, 0, number, velocity)

    def _release(self, key: tuple[int, int], beat: float) -> None:
        if struck := self._down.pop(key, None):
            (start, velocity), thru = struck, self.music.rig.wiring.thru
            length = max(_SHORTEST, beat - start)
            if self.music.beats.running or beat > start:
                when = (beat_text(start), beat_text(length))
                self._log.add(["played", *when, key[1], velocity, thru or PLAYER, thru is not None])
            self._show(start, length, key[1], velocity)

    def _show(self, beat: float, length: float, pitch: int, velocity: int) -> None:
        if self.music.plan.watched:
            self._around.report(Sounds((Sounded(beat, length, pitch, velocity, PLAYER),)))

    def end_run(self, beat: float) -> None:
        self.partner.give_way()
        for key in list(self._down):
            self._release(key, beat)

    def close(self, style: str | None) -> None:
        if style:
            self.ask(jobs.SaveStyle(style))
        if self._worker:
            self._worker.close()
            for result in last_words(self._worker):
                if isinstance(result, jobs.Knows):
                    self._take(result)
