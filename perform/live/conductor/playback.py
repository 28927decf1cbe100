"""Playback: derives the music a moment ahead, queues it, and gives the port process its orders."""

from collections import deque
from collections.abc import Sequence
from math import ceil, inf

from perform.derive.passages import cut_at
from perform.derive.players.learned import Models, Question
from perform.derive.timeline import HeldChord, TimelineEvent
from perform.errors import PerformError
from perform.files.patch.schema import Assignment, Trigger
from perform.files.take.lines import beat_text
from perform.files.take.state import PieceState
from perform.language.syntax import Grammar
from perform.live.conductor.clock import ConductorClock
from perform.live.conductor.following_notes import FollowingNotes
from perform.live.conductor.handover import Handover, Version
from perform.live.conductor.knobs import Knobs
from perform.live.conductor.lookahead import AHEAD_SECONDS, Lookahead
from perform.live.conductor.model_client import ModelClient
from perform.live.conductor.mute_solo import MuteSolo
from perform.live.conductor.sender import Sender
from perform.live.conductor.services import Services
from perform.live.conductor.set_list import Opening
from perform.live.conductor.take_log import TakeLog
from perform.live.conductor.wiring import PARTNER, PARTNER_DRUMS, wiring_for
from perform.live.messages import Plan, Text
from perform.live.port import protocol
from perform.music.bars import BarGrid
from perform.music.beat import TICKS_PER_BEAT, Exact, Ticks, float_beats, nearest_tick
from perform.music.key import KeyChange
from perform.music.notes import STRAIGHT, Figure, Heading
from perform.music.tempo_map import measured_tempo
from perform.piece.file_channels import without_ports
from perform.piece.piece import Piece

TICK_SECONDS = 0.025

_LEAST_MARGIN = 0.05  # between deriving a note and the time that its port needs it
_TEMPO_CHANGE = 0.003  # a smaller one, as a fraction of the tempo, may be an outside clock's jitter
_NUDGE_STEP, _LONGEST_NUDGE_MS = 0.015, 500
BUSY_SECONDS = 0.001  # between slices of catching up, so that other threads get a turn
_LONGEST_SLEEP = 0.13


class Playback:
    """The player of the open piece, which derives its notes and controls the port process.

    A run is the music from where the transport was put; a rewind or a jump opens another.
    """

    def __init__(
        self, plan: Plan, clock: ConductorClock, services: Services, log: TakeLog, opening: Opening
    ) -> None:
        self.plan, self._clock, self._services, self._log = plan, clock, services, log
        self.port = services.start_port()
        self.model_client = ModelClient(services)
        self.sender = Sender(self.order, log)
        self._following = FollowingNotes(self.sender)
        self.beats = protocol.BeatMap(0.0, 0.0, 120.0, False)
        self.wired = protocol.Wired({}, {}, {}, 0.0)
        self.controls: dict[Trigger, Assignment] = {}
        self.is_playing = False
        """Whether the port has been told to run, even if it has not yet said that it does."""
        self.pace = 1.0
        """The performed tempo as a multiple of the written one."""
        self.tempos_set, self.nudged = 0, 0.0
        """How often a tempo has been set, and the sum of the nudges that the port has had."""
        self._joins: protocol.BeatMap | None = None
        """The beat that a dead conductor was keeping, until this one has joined it."""
        self._partner: Models | None = None
        self._sent_wiring: protocol.Wiring | None = None
        self._sent_mutes: list[protocol.Mute] = []
        self._stops_at, self._nudge_left, self._nudged_at = 0.0, 0.0, -inf
        self._is_rejoining = self._has_played = False
        self._faults: deque[tuple[int, str]] = deque(maxlen=100)
        self._begin_piece(opening)
        # Each run has these afresh.
        self.handover = Handover(self.new_version(*self.latest, 0), 0)
        self.wiring = wiring_for(self.piece, plan, self.controls)
        self.reached, self._logged_tempo = 0.0, inf
        self.has_started = self._end_is_ordered = False
        self._ends_at: Ticks | None = None
        self._begin_run(0)

    @property
    def version(self) -> Version:
        """The text and the seed that are playing."""
        return self.handover.current

    @property
    def piece(self) -> Piece:
        """The piece that is playing."""
        return self.handover.current.piece

    @property
    def grammar(self) -> Grammar:
        """The grammar that is playing."""
        return self.piece.grammar

    @property
    def heading(self) -> Heading:
        """The title, key, meter and voices of the piece that is playing."""
        return self.piece.heading

    @property
    def bars(self) -> BarGrid:
        """The barlines of the text that is playing."""
        return self.version.bars

    @property
    def frontier(self) -> Ticks:
        """The first tick that is not yet derived, from which a move can take effect."""
        return self.handover.frontier

    @property
    def is_awaiting(self) -> bool:
        """Whether another text or seed is on its way."""
        return self.handover.is_awaiting

    @property
    def beat(self) -> float:
        """The beat that is sounding now."""
        return self.beats.beat_at(self._clock.now)

    @property
    def tempo(self) -> float:
        """The beats a minute, as the port last reported them."""
        return self.beats.tempo

    @property
    def is_running(self) -> bool:
        """Whether the port has said that the beat is moving."""
        return self.beats.running

    @property
    def lead(self) -> float:
        """The seconds by which the ports need a note ahead of its time."""
        return self.wired.lead

    @property
    def lacks_input(self) -> bool:
        """Whether no port, screen or OSC could bring it a player's note."""
        has_keys = self.plan.watched or self.plan.osc_in or self.piece.patch.osc_in
        return not (self.wiring.order.inputs or has_keys)

    @property
    def voices(self) -> list[str]:
        """The names of all voices that can sound, the player's and the answer's included."""
        return [voice.name for voice in self.wiring.heading.voices]

    @property
    def routes(self) -> dict[str, protocol.Route]:
        """The port and the channel of each voice."""
        return self.wiring.order.routes

    def moved_values(self) -> dict[str, Exact]:
        """Return the knobs and weights that differ from the text, with their values."""
        return self.knobs.moved(self.frontier)

    def piece_state(self) -> PieceState:
        """Return the seed and the moves that would open the piece as it now stands."""
        return PieceState(self.latest_seed, self.knobs.standing(self.frontier), self.latest_key)

    def order(self, order: protocol.Order) -> None:
        """Send an order to the port process."""
        self.port.send(order)

    def take_answers_from(self, partner: Models) -> None:
        """Have `partner` answer the grammar's questions to the continuator."""
        self._partner = partner

    def answer(self, question: Question, at: Ticks) -> Figure | None:
        """Return the continuator's notes for a derivation, or None if it has none."""
        return self._partner.answer(question, at) if self._partner else None

    def collect_models(self) -> None:
        """Take in what the models' process has finished, and derive on if there was anything."""
        if self.model_client.collect(self._clock.now):
            self._clock.hurry()

    def open(self, opening: Opening) -> None:
        """Begin another piece, with its own knobs and no mutes. The transport stands at 0."""
        self._begin_piece(opening)
        self._derive_afresh(0)

    def _begin_piece(self, opening: Opening) -> None:
        piece, seed, moves, _, key = opening
        self.model_client.prepare(piece)
        self.knobs = Knobs(piece.grammar, moves)
        self.mutes = MuteSolo()
        self._lookahead = Lookahead()
        self.set_latest(piece, seed, key)
        self.set_tempo(None)

    @property
    def latest(self) -> tuple[Piece, int, KeyChange]:
        """The text, the seed and the key that the next run will play."""
        return self.latest_piece, self.latest_seed, self.latest_key

    def set_latest(self, piece: Piece, seed: int, key: KeyChange) -> None:
        """Choose what the next run will play: the last good save, even before it takes over."""
        self.latest_piece, self.latest_seed, self.latest_key = piece, seed, key

    def hold_chord(self, chord: HeldChord) -> None:
        """Give the chord under the player's hand to the notes to come, and to those sounding."""
        self.knobs.hold_chord(chord)
        soonest = self.beats.beat_at(self._clock.now + self.lead + BUSY_SECONDS)
        self._following.change(
            chord.symbol, soonest, chord.restrikes_at is not None and self.is_running
        )

    def panic(self) -> None:
        """Tell the port to silence everything, and to drop what is queued."""
        self.order(protocol.Panic())
        self.sender.drop_coming()
        self._following.clear()

    def jump(self, beat: float, earlier: Sequence[TimelineEvent]) -> None:
        """Begin a run at `beat`, where the port now stands. `earlier` events lead there."""
        self.knobs.rewind(self.frontier, earlier, nearest_tick(beat) if earlier else 0)
        self._derive_afresh(nearest_tick(beat))

    def finish_run(self) -> None:
        """Log the end of the run in the take."""
        self.sender.pass_to(self.reached)
        self._log.add(["end", beat_text(self.reached)])
        self._log.add_timeline(self.version)

    def _derive_afresh(self, at: Ticks) -> None:
        self.handover = Handover(self.new_version(*self.latest, 0), at)
        self._begin_run(at)

    def _begin_run(self, at: Ticks) -> None:
        self.sender.rewind()
        self._following.clear()
        self._log.begin_run()
        self.beats = self.beats._replace(beat=float_beats(at), running=False)
        self.reached, self._logged_tempo = self.beats.beat, inf
        self.has_started = self._end_is_ordered = False
        self._ends_at = self.plan.bars and BarGrid.played(self.heading).barline(self.plan.bars)
        self.rewire()
        self.send_mutes(self.beats.beat)

    def new_version(self, piece: Piece, seed: int, key: KeyChange, start: Ticks) -> Version:
        """Compile a text. That is slow, so a running performance does it in a background job."""
        return Version(piece, seed, key, self.knobs.timeline, start, self, self.model_client)

    def rewire(self, keeps_routes: bool = False) -> None:
        """Work out the wiring again, and send it to the port if it has changed.

        With `keeps_routes`, voices that have gone keep theirs, for notes that are still queued.
        """
        kept = self.routes if keeps_routes else {}
        self.wiring = wiring_for(self.piece, self.plan, self.controls)
        order = self.wiring.order._replace(routes=kept | self.routes)
        if order != self._sent_wiring:
            self._sent_wiring = order
            self.order(order)

    def set_controls(self, controls: dict[Trigger, Assignment], keeps_routes: bool) -> None:
        """Say what each MIDI controller does, so that the port keeps it from the synth."""
        self.controls = controls
        self.rewire(keeps_routes)

    def set_plan(self, plan: Plan) -> None:
        """Go by the ports of this plan, and close any others."""
        self.plan = plan
        self.rewire()

    def note_wired(self, wired: protocol.Wired) -> list[str]:
        """Take in which ports are open, and return the problems that are new."""
        known, self.wired = self.wired.problems, wired
        return [problem for port, problem in wired.problems.items() if port not in known]

    def fatal_port_problem(self) -> str | None:
        """Return why the performance cannot start on these ports, or None if it can.

        A port of a patch may yet be plugged in. One named in the plan is needed now.
        """
        needed = (self.plan.output, self.plan.input, "link", "midi", *self.wired.ambiguous)
        problems = reversed(self.wired.problems.items())
        return next((problem for port, problem in problems if port in needed), None)

    def try_out(self, plan: Plan) -> None:
        """Open another plan's ports beside those that are in use, to see whether they are there."""
        wiring = self.wiring.order
        routes = wiring.routes | {"(trial)": protocol.Route(plan.output or self.wiring.output, 0)}
        inputs = tuple(dict.fromkeys(filter(None, (*wiring.inputs, plan.input))))
        self._sent_wiring = wiring._replace(routes=routes, inputs=inputs)
        self.order(self._sent_wiring)

    def silent(self) -> set[str]:
        """Return the voices that mutes, solos or an audition keep from sounding."""
        silent = self.mutes.silent(self.voices)
        return silent | {PARTNER, PARTNER_DRUMS} if self.wiring.answers_in in silent else silent

    def send_mutes(self, beat: float) -> None:
        """Send the mutes and solos to the port, to take effect on the first beat from `beat`."""
        mute = protocol.Mute(ceil(beat) if self.is_running else beat, tuple(sorted(self.silent())))
        self._sent_mutes = [
            *(each for each in self._sent_mutes[-2:] if each.beat < mute.beat),
            mute,
        ]
        self.order(mute)

    def is_silent(self, voice: str, beat: float) -> bool:
        """Return whether the port was told to mute `voice` at `beat`."""
        past = (mute for mute in reversed(self._sent_mutes) if mute.beat <= beat)
        return next((voice in mute.voices for mute in past), False)

    @property
    def is_ready(self) -> bool:
        """Whether it could start now, with no model's notes missing from its opening."""
        if self.has_started or self._joins:
            return True
        if self.piece.needs_model:
            return not (self.model_client.is_preparing or self.handover.is_behind)
        return self._has_played or not self.model_client.is_preparing  # so no piece waits later

    def play(self) -> None:
        """Tell the port to resume after a pause, or to start if this run has not yet."""
        start = protocol.Start(self.beats.beat, self._joins)
        self.order(protocol.Resume() if self.has_started else start)
        self._joins = None
        self.has_started = self._has_played = self.is_playing = True

    def pause(self) -> None:
        """Tell the port to stand still and release the notes. It keeps its queue."""
        self.is_playing, self._joins = False, None
        self.order(protocol.Pause())

    def stop(self, beat: float, joins: protocol.BeatMap | None = None) -> None:
        """Tell the port to drop its queue and stand at `beat`.

        The next start falls in with `joins`, the beat that a dead conductor was keeping.
        """
        self.is_playing, self._joins, self._stops_at = False, joins, beat
        self.order(protocol.Stop(beat))

    def set_tempo(self, bpm: float | None) -> None:
        """Play at `bpm` beats a minute, or with None, as the text says."""
        if bpm and self.wiring.order.clock_source == "midi":
            raise PerformError("the tempo comes from the MIDI clock")
        self.pace = 1.0 if bpm is None else bpm / float(self.version.tempo)
        if bpm and not self.has_started:
            self._send_written_tempo()
        self.order(protocol.SetTempo(bpm))
        self.tempos_set += 1

    def _send_written_tempo(self) -> None:
        """Send the text's tempo, which the port needs first to set a performed one against."""
        tempo = protocol.Tempo(0, float(self.version.tempo))
        self.order(protocol.Queue(tempos=(tempo,), epoch=self.sender.epoch))

    @property
    def is_paced(self) -> bool:
        """Whether the performer has taken the tempo from the text."""
        return self.pace != 1

    def changed_tempo(self) -> float | None:
        """Return the performer's tempo for the start of the piece, or None if it is the text's."""
        return round(self.pace * float(self.heading.tempo), 3) if self.is_paced else None

    def nudge(self, milliseconds: int) -> None:
        """Move the beat earlier, or if negative, later.

        The beat goes back at once, but forward in small steps, so as to pass over no note.
        """
        if abs(milliseconds) > _LONGEST_NUDGE_MS:
            raise PerformError(f"a nudge is at most {_LONGEST_NUDGE_MS} ms")
        self._nudge_left += milliseconds / 1000
        if self._nudge_left < 0:
            self._order_nudge(self._nudge_left)

    def _nudge_on(self, now: float) -> None:
        if self._nudge_left and now >= self._nudged_at + TICK_SECONDS:
            step, self._nudged_at = min(self._nudge_left, _NUDGE_STEP), now
            self._order_nudge(step)

    def _order_nudge(self, seconds: float) -> None:
        self._nudge_left -= seconds
        self.nudged += seconds
        self.order(protocol.Nudge(seconds))

    def end_at_barline(self) -> None:
        """Tell the port to end at the first barline for which it is not too late."""
        soonest = nearest_tick(self.beats.beat_at(self._clock.now + self.lead)) + 1
        barline = self.version.barline_from(soonest)
        self._ends_at = min(barline, self._ends_at or barline)
        self._order_end(float_beats(self._ends_at))

    def _order_end(self, beat: float) -> None:
        self._end_is_ordered = True
        self.order(protocol.End(beat))

    def follow(self, beats: protocol.BeatMap) -> None:
        """Take in the port's report of where the beat is, and whether it moves."""
        if self._is_rejoining:
            return  # a new port process stands at 0, but the music has gone on
        if self.is_running:
            self.reach(self.beats.beat_at(min(self._clock.now, beats.time)))
        if beats.running != self.beats.running:
            self.is_playing = beats.running
        self.beats = beats
        self.has_started |= beats.running

    def reach(self, beat: float) -> None:
        """Note how far the run has got, for the take."""
        self.reached = max(self.reached, beat)
        if self._ends_at is not None:
            self.reached = min(self.reached, float_beats(self._ends_at))

    def restart_port(self) -> None:
        """Replace a port process that has died. Once the new one is wired, call `rejoin`."""
        self.port.close()
        self._is_rejoining = True
        self.port, self._sent_wiring = self._services.start_port(), None
        self.sender.enter_epoch(0)
        self.rewire()

    def rejoin(self, is_stopping: bool) -> None:
        """Give a new port process what the dead one had, and go on from where the music is."""
        self._end_is_ordered = self._is_rejoining = False
        beat = self.beats.beat_at(self._clock.now + self.lead + protocol.START_SECONDS)
        version, was = self.version, self.beats
        self.reach(self.beat)
        self.beats = self.beats._replace(beat=beat, running=False)
        self.order(protocol.Stop(self._stops_at if is_stopping else beat))
        self._send_written_tempo()
        if self.is_paced:
            self.order(protocol.SetTempo(self.pace * float(version.tempo)))
        self.send_mutes(0)
        if not is_stopping:
            coming = tuple(note for note in self.sender.unreported() if note.start >= beat)
            self.order(protocol.Queue(coming))
            self.sender.queue(version.entrance(nearest_tick(beat), None), version.voices)
        if self.is_playing:
            self.order(protocol.Start(beat, was))

    def tick(self) -> bool:
        """Derive and queue what is coming, and return whether a text has just taken over."""
        now, beat, handover, took_over = self._clock.now, self.beat, self.handover, False
        self.knobs.stamp(handover.frontier)
        until = nearest_tick(beat + self._beats_ahead())
        soonest = nearest_tick(self.beats.beat_at(now + self.lead + BUSY_SECONDS))
        for version, passage, enters in handover.advance(
            min(until, self._ends_at or until), soonest
        ):
            if enters:
                took_over = True
                self._enter(version, passage.end)
            if self._ends_at is not None:
                passage = next(cut_at([passage], self._ends_at))
            passage = version.piece.remapped(passage)
            queued = self.sender.queue(passage, version.voices, version.edition)
            self._following.add(version, queued, beat)
        for version in filter(None, (handover.current, handover.next)):
            for fault in version.derivation.take_faults():
                self._tell_once(version.edition, str(fault))
        self._lookahead.note(handover.is_deriving and not self.model_client.is_preparing, now)
        self._end_if_over()
        self._nudge_on(now)
        if self.is_running:
            self.reach(beat)
            self.sender.pass_to(beat)
            self._log_tempo()
        return took_over

    def seconds_to_next_tick(self) -> float:
        """Return how long it can sleep. Waking costs more than deriving does, so it is long."""
        if self.handover.is_behind and not self.model_client.is_preparing:
            return BUSY_SECONDS
        if self.plan.watched or self._nudge_left or not self.is_running:
            return TICK_SECONDS
        beat, soon = self.beat, self.frontier + 8 * TICKS_PER_BEAT
        due = float_beats(min(self.handover.next_time, self._ends_at or soon, soon))
        tempo = max(self.beats.tempo, self.sender.fastest_tempo(beat) * self.pace)
        wait = (due - beat - self._beats_ahead()) * 60 / tempo + BUSY_SECONDS
        return min(_LONGEST_SLEEP, max(TICK_SECONDS, wait))

    def _beats_ahead(self) -> float:
        """Return the lookahead in beats."""
        heading, beat = self.heading, self.beat
        coming = self.sender.fastest_tempo(beat) if self.has_started else float(heading.tempo)
        tempo = max(self.tempo if self.has_started else 0.0, coming * self.pace)
        seconds = max(AHEAD_SECONDS, self.lead + _LEAST_MARGIN)
        if any(each.piece.needs_model for each in (self.version, self.handover.next) if each):
            seconds += self._lookahead.extra_seconds(self._clock.now)
        return seconds * tempo / 60 + max(0.0, float(STRAIGHT - heading.swing))

    def _enter(self, version: Version, at: Ticks) -> None:
        grammar, before = version.piece.grammar, self.knobs.grammar
        reset = self.knobs.read(grammar, at)
        if grammar.source != before.source:
            bars = version.bars.bar_at(at).number
            also = f", and its values replace your moves of {', '.join(reset)}" if reset else ""
            self._services.tell(f"the new text plays from bar {bars + 1}{also}")
        if grammar.heading.tempo != before.heading.tempo and self.is_paced:
            self.set_tempo(None)  # like any move, it gives way to an edit of its line
        self.rewire(keeps_routes=True)
        if self.mutes.soloed:
            self.send_mutes(float_beats(at))  # there may be a new voice to keep quiet
        self._log.add_text(version, without_ports(self.wiring.heading, version.piece.patch), at)
        if self.plan.watched:
            path = str(version.piece.path) if version.piece.path else None
            self._services.report(Text(grammar.source.text, path, version.edition))

    def _end_if_over(self) -> None:
        handover = self.handover
        if self._end_is_ordered or handover.current.derivation.reached < handover.frontier:
            return
        if (
            handover.end is not None
            and handover.end <= handover.frontier
            and not handover.is_awaiting
        ):
            end = max(float_beats(handover.end), self.sender.last_end)  # swing may have moved it
            self._order_end(end if self._ends_at is None else min(end, float_beats(self._ends_at)))
        elif self._ends_at is not None and self._ends_at <= handover.frontier:
            self._order_end(float_beats(self._ends_at))

    def _log_tempo(self) -> None:
        _, beat, tempo, _ = self.beats
        least = 0.0 if self.wiring.order.clock_source == "player" else _TEMPO_CHANGE
        if abs(tempo / self._logged_tempo - 1) > least:
            self._logged_tempo = tempo
            self._log.add(["change", beat_text(beat), "", "tempo", str(measured_tempo(tempo)), 0])

    def _tell_once(self, edition: int, problem: str) -> None:
        """Report a fault once for each text, though its line may fail in every bar."""
        if (edition, problem) not in self._faults:
            self._faults.append((edition, problem))
            self._services.warn(problem)
