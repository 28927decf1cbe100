"""The music as it runs: derives it a moment ahead of the port, and moves the transport."""

from collections import deque
from collections.abc import Sequence
from fractions import Fraction
from math import ceil, inf

from perform.derive.passages import cut_at
from perform.derive.players.learned import Models
from perform.derive.timeline import Move, TimelineEvent
from perform.errors import PerformError
from perform.files.patch.schema import Assignment, Trigger
from perform.files.take.lines import beat_text
from perform.live.conductor.handover import Handover, Version
from perform.live.conductor.knobs import Knobs
from perform.live.conductor.lookahead import AHEAD_SECONDS, Lookahead
from perform.live.conductor.mixer import MuteSolo
from perform.live.conductor.model_client import ModelClient
from perform.live.conductor.sender import Sender
from perform.live.conductor.services import Services
from perform.live.conductor.take_log import TakeLog
from perform.live.conductor.wiring import PARTNER, rig_for
from perform.live.messages import Plan, Text
from perform.live.port import protocol
from perform.music.bars import BarGrid
from perform.music.beat import TICKS_PER_BEAT, Ticks, float_beats, nearest_tick
from perform.music.notes import FASTEST_TEMPO, SLOWEST_TEMPO, STRAIGHT
from perform.piece.file_channels import without_ports
from perform.piece.piece import Piece

TICK_SECONDS = 0.025

_LEAST_MARGIN = 0.05  # between deriving a note and the time that its port needs it
_TEMPO_CHANGE = 0.003
_NUDGE_STEP = 0.015
_BUSY_SECONDS = 0.001  # between slices of catching up, so that other threads get a turn
_LONGEST_SLEEP = 0.13


class Playback:
    """A run is the music from where the transport was put; a rewind or a jump opens another."""

    def __init__(self, plan: Plan, around: Services, log: TakeLog, models: Models) -> None:
        self.plan = plan
        self.port = around.start_port()
        self.model_client = ModelClient(around)
        self.sender = Sender(self.order, log)
        self.beats = protocol.BeatMap(0.0, 0.0, 120.0, False)
        self.wired = protocol.Wired({}, {}, {}, 0.0)
        self.ends_at: Ticks | None = None
        self.controls: dict[Trigger, Assignment] = {}
        self._around, self._log, self._models = around, log, models
        self._wiring: protocol.Wiring | None = None
        self.pace = 1.0
        """The performed tempo as a multiple of the written one."""
        self.is_playing = False
        """Whether the port has been told to run, even if it has not yet said that it does."""
        self.stops_at = 0.0
        self.joins: protocol.BeatMap | None = None
        """The beat that a dead conductor was keeping, until this one has joined it."""
        self._nudge_left, self._nudged_at = 0.0, -inf
        self.is_rejoining = self._has_played = False
        self._mutes: list[protocol.Mute] = []
        self._faults: deque[tuple[int, str]] = deque(maxlen=100)

    def order(self, order: protocol.Order) -> None:
        self.port.send(order)

    def open(self, piece: Piece, seed: int, moves: list[Move]) -> None:
        """Begin another piece, with a clean desk. The transport stands at 0."""
        self.desk, self.mixer = Knobs(piece.grammar, moves), MuteSolo()
        self._foresight = Lookahead()
        self.latest = piece, seed
        """What the next run will play: the last good save, even if it has not taken over."""
        self.set_tempo(None)
        self._begin_run(0)

    def jump(self, beat: float, earlier: Sequence[TimelineEvent]) -> None:
        """The port has forgotten its queue, and stands at `beat`. `earlier` events lead there."""
        self.desk.rewind(self.stand.frontier, earlier, nearest_tick(beat) if earlier else 0)
        self._begin_run(nearest_tick(beat))

    def finish_run(self) -> None:
        self.sender.pass_to(self.reached)
        self._log.add(["end", beat_text(self.reached)])
        self._log.add_timeline(self.stand.current)

    def _begin_run(self, at: Ticks) -> None:
        self.stand = Handover(self.reading(*self.latest, 0), at)
        self.sender.rewind()
        self._log.begin_run()
        self.beats = self.beats._replace(beat=float_beats(at), running=False)
        self.reached = self.beats.beat
        self._logged_tempo = inf
        self.has_started = self._end_is_ordered = False
        self.ends_at = self.plan.bars and BarGrid.played(self.piece.heading).barline(self.plan.bars)
        self.rewire()
        self.remix(self.beats.beat)

    def reading(self, piece: Piece, seed: int, start: Ticks) -> Version:
        """This compiles, so a running performance leaves it to an errand."""
        return Version(piece, seed, self.desk.timeline, start, self._models, self.model_client)

    @property
    def piece(self) -> Piece:
        return self.stand.current.piece

    def rewire(self, before: protocol.Wiring | None = None) -> None:
        """Voices that only `before` has keep their routes, for notes that are still queued."""
        self.rig = rig_for(self.piece, self.plan, self.controls)
        wiring = self.rig.wiring
        if before:
            wiring = wiring._replace(routes=before.routes | wiring.routes)
        if wiring != self._wiring:
            self._wiring = wiring
            self.order(wiring)

    def try_out(self, plan: Plan) -> None:
        """Open another plan's ports beside those that are in use, to see whether they are there."""
        wiring = self.rig.wiring
        routes = wiring.routes | {"(trial)": protocol.Route(plan.output or self.rig.output, 0)}
        inputs = tuple(dict.fromkeys(filter(None, (*wiring.inputs, plan.input))))
        self._wiring = wiring._replace(routes=routes, inputs=inputs)
        self.order(self._wiring)

    def silent(self) -> set[str]:
        silent = self.mixer.silent(voice.name for voice in self.rig.heading.voices)
        return silent | {PARTNER} if self.rig.answers_in in silent else silent

    def remix(self, beat: float) -> None:
        """Mutes and solos take effect on the next beat."""
        mute = protocol.Mute(
            ceil(beat) if self.beats.running else beat, tuple(sorted(self.silent()))
        )
        self._mutes = [*(each for each in self._mutes[-2:] if each.beat < mute.beat), mute]
        self.order(mute)

    def is_silent(self, voice: str, beat: float) -> bool:
        return next(
            (voice in each.voices for each in reversed(self._mutes) if each.beat <= beat), False
        )

    @property
    def is_ready(self) -> bool:
        """Whether it could start now, with no model's notes missing from its opening."""
        if self.has_started or self.joins:
            return True
        if self.piece.needs_thought:
            return not (self.model_client.is_preparing or self.stand.is_behind)
        return self._has_played or not self.model_client.is_preparing  # so no piece waits later

    def play(self) -> None:
        self.order(
            protocol.Resume() if self.has_started else protocol.Start(self.beats.beat, self.joins)
        )
        self.joins = None
        self.has_started = self._has_played = self.is_playing = True

    def pause(self) -> None:
        self.is_playing, self.joins = False, None
        self.order(protocol.Pause())

    def stop(self, beat: float) -> None:
        self.is_playing, self.joins, self.stops_at = False, None, beat
        self.order(protocol.Stop(beat))

    def set_tempo(self, bpm: float | None) -> None:
        if bpm and self.rig.wiring.clock_source == "midi":
            raise PerformError("the tempo comes from the MIDI clock")
        self.pace = 1.0 if bpm is None else bpm / float(self.stand.current.tempo)
        if bpm and not self.has_started:
            self._send_written_tempo()
        self.order(protocol.SetTempo(bpm))

    def _send_written_tempo(self) -> None:
        """The port sets a performed tempo against the written one, so it needs that first."""
        tempo = protocol.Tempo(0, float(self.stand.current.tempo))
        self.order(protocol.Queue(tempos=(tempo,), epoch=self.sender.epoch))

    @property
    def is_paced(self) -> bool:
        """Whether the performer has taken the tempo from the text."""
        return self.pace != 1

    def nudge(self, seconds: float) -> None:
        """The beat goes back at once, but forward in small steps, so as to pass over no note."""
        self._nudge_left += seconds
        if self._nudge_left < 0:
            self.order(protocol.Nudge(self._nudge_left))
            self._nudge_left = 0.0

    def _nudge_on(self, now: float) -> None:
        if self._nudge_left and now >= self._nudged_at + TICK_SECONDS:
            step, self._nudged_at = min(self._nudge_left, _NUDGE_STEP), now
            self._nudge_left -= step
            self.order(protocol.Nudge(step))

    def end_at_barline(self, now: float) -> None:
        soonest = nearest_tick(self.beats.beat_at(now + self.wired.lead)) + 1
        barline = self.stand.current.barline_from(soonest)
        self.ends_at = min(barline, self.ends_at or barline)
        self._order_end(float_beats(self.ends_at))

    def _order_end(self, beat: float) -> None:
        self._end_is_ordered = True
        self.order(protocol.End(beat))

    def follow(self, beats: protocol.BeatMap, now: float) -> None:
        if self.is_rejoining:
            return  # a new port process stands at 0, but the music has gone on
        if self.beats.running:
            self.reach(self.beats.beat_at(min(now, beats.time)))
        if beats.running != self.beats.running:
            self.is_playing = beats.running
        self.beats = beats
        self.has_started |= beats.running

    def reach(self, beat: float) -> None:
        """Note how far the run has got, for the take."""
        self.reached = max(self.reached, beat)
        if self.ends_at is not None:
            self.reached = min(self.reached, float_beats(self.ends_at))

    def restart_port(self) -> None:
        """The port process has died. Once the new one is wired, `rejoin`."""
        self.port.close()
        self.is_rejoining = True
        self.port, self._wiring, self.sender.epoch = self._around.start_port(), None, 0
        self.rewire()

    def rejoin(self, now: float, is_stopping: bool) -> None:
        """Give a new port process what the dead one had, and go on from where the music is."""
        self._end_is_ordered = self.is_rejoining = False
        beat = self.beats.beat_at(now + self.wired.lead + protocol.START_SECONDS)
        reading, was = self.stand.current, self.beats
        self.reach(self.beats.beat_at(now))
        self.beats = self.beats._replace(beat=beat, running=False)
        self.order(protocol.Stop(self.stops_at if is_stopping else beat))
        self._send_written_tempo()
        if self.is_paced:
            self.order(protocol.SetTempo(self.pace * float(reading.tempo)))
        self.remix(0)
        if not is_stopping:
            self.order(
                protocol.Queue(tuple(n for n in self.sender.unreported() if n.start >= beat))
            )
            self.sender.queue(reading.entrance(nearest_tick(beat), None), reading.voices)
        if self.is_playing:
            self.order(protocol.Start(beat, was))

    def tick(self, now: float) -> bool:
        """Derive and queue what is coming. Returns whether a text has just taken over."""
        beat, stand, took_over = self.beats.beat_at(now), self.stand, False
        self.desk.stamp(stand.frontier)
        until = nearest_tick(beat + self._beats_ahead(now))
        soonest = nearest_tick(self.beats.beat_at(now + self.wired.lead + _BUSY_SECONDS))
        for reading, passage, enters in stand.advance(min(until, self.ends_at or until), soonest):
            if enters:
                took_over = True
                self._enter(reading, passage.end)
            if self.ends_at is not None:
                passage = next(cut_at([passage], self.ends_at))
            self.sender.queue(reading.piece.remapped(passage), reading.voices, reading.edition)
        for reading in filter(None, (stand.current, stand.next)):
            for fault in reading.derivation.take_faults():
                self._tell_once(reading.edition, str(fault))
        self._foresight.note(stand.is_deriving and not self.model_client.is_preparing, now)
        self._end_if_over()
        self._nudge_on(now)
        if self.beats.running:
            self.reach(beat)
            self.sender.pass_to(beat)
            self._log_tempo()
        return took_over

    def seconds_to_next_tick(self, now: float) -> float:
        """Waking costs more than deriving does, so it sleeps until there is something to derive."""
        if self.stand.is_behind and not self.model_client.is_preparing:
            return _BUSY_SECONDS
        if self.plan.watched or self._nudge_left or not self.beats.running:
            return TICK_SECONDS
        beat, soon = self.beats.beat_at(now), self.stand.frontier + 8 * TICKS_PER_BEAT
        due = float_beats(min(self.stand.next_time, self.ends_at or soon, soon))
        tempo = max(self.beats.tempo, self.sender.fastest_tempo(beat) * self.pace)
        wait = (due - beat - self._beats_ahead(now)) * 60 / tempo + _BUSY_SECONDS
        return min(_LONGEST_SLEEP, max(TICK_SECONDS, wait))

    def _beats_ahead(self, now: float) -> float:
        heading, beat = self.piece.heading, self.beats.beat_at(now)
        coming = self.sender.fastest_tempo(beat) if self.has_started else float(heading.tempo)
        tempo = max(self.beats.tempo * self.has_started, coming * self.pace)
        seconds = max(AHEAD_SECONDS, self.wired.lead + _LEAST_MARGIN)
        if any(each.piece.needs_thought for each in (self.stand.current, self.stand.next) if each):
            seconds += self._foresight.thinking(now)
        return seconds * tempo / 60 + max(0.0, float(STRAIGHT - heading.swing))

    def _enter(self, reading: Version, at: Ticks) -> None:
        grammar, before = reading.piece.grammar, self.desk.grammar
        reset = self.desk.read(grammar, at)
        if grammar.source != before.source:
            bars = reading.bars.bar_at(at).number
            also = f", and its values replace your moves of {', '.join(reset)}" if reset else ""
            self._around.tell(f"the new text plays from bar {bars + 1}{also}")
        if grammar.heading.tempo != before.heading.tempo and self.is_paced:
            self.set_tempo(None)  # like any move, it gives way to an edit of its line
        self.rewire(self.rig.wiring)
        if self.mixer.soloed:
            self.remix(float_beats(at))  # there may be a new voice to keep quiet
        self._log.add_text(reading, without_ports(self.rig.heading, reading.piece.patch), at)
        if self.plan.watched:
            path = reading.piece.path
            self._around.report(
                Text(
                    reading.piece.grammar.source.text, str(path) if path else None, reading.edition
                )
            )

    def _end_if_over(self) -> None:
        stand = self.stand
        if self._end_is_ordered or stand.current.derivation.reached < stand.frontier:
            return
        if stand.end is not None and stand.end <= stand.frontier and not stand.is_awaiting:
            end = max(float_beats(stand.end), self.sender.last_end)  # swing may have moved it
            self._order_end(end if self.ends_at is None else min(end, float_beats(self.ends_at)))
        elif self.ends_at is not None and self.ends_at <= stand.frontier:
            self._order_end(float_beats(self.ends_at))

    def _log_tempo(self) -> None:
        _, beat, tempo, _ = self.beats
        if abs(tempo / self._logged_tempo - 1) > _TEMPO_CHANGE:
            self._logged_tempo = tempo
            exact = Fraction(min(FASTEST_TEMPO, max(SLOWEST_TEMPO, tempo))).limit_denominator(1000)
            self._log.add(["change", beat_text(beat), "", "tempo", str(exact), 0])

    def _tell_once(self, edition: int, problem: str) -> None:
        """A line that fails in every bar is mentioned once for each text."""
        if (edition, problem) not in self._faults:
            self._faults.append((edition, problem))
            self._around.warn(problem)
