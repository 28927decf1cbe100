"""Play, pause and resume, stop and end, and going from one piece of the set to another."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from math import ceil, inf
from typing import Protocol

from perform.derive.timeline import TimelineEvent
from perform.files.take.format import read_steering
from perform.files.take.lines import rows_of
from perform.live.conductor.audition import Auditions
from perform.live.conductor.clock import ConductorClock
from perform.live.conductor.live_edits import LiveEdits
from perform.live.conductor.playback import Playback
from perform.live.conductor.player_input import PlayerInput
from perform.live.conductor.services import ErrorGuard, Services
from perform.live.conductor.set_list import Opening, SetList
from perform.live.conductor.settings import LiveSettings
from perform.live.conductor.taste_marks import TasteMarks
from perform.live.conductor.tempo_following import NO_INPUT, TempoFollowing
from perform.live.messages import Sounded
from perform.live.port import protocol
from perform.live.recording.journal import Checkpoint
from perform.music.beat import nearest_tick
from perform.piece.piece import Piece

_PATCHING_SECONDS = 0.5  # for somebody to connect to a port that we have only just made
_RINGING_SECONDS = 1.0  # for the built-in synth's last notes to fade
_CATCHING_UP_SECONDS = 0.1  # to derive silently up to where a dead conductor was


class PieceFollower(Protocol):
    """A part whose settings depend on the piece or its patch."""

    def follow_piece(self) -> None:
        """Take up what is new, when a piece has opened or a save has taken over."""


@dataclass
class TransportControl:
    """The transport's buttons. The port process keeps the beat, and this tells it what to do.

    A pause keeps the queue and the derivation, so `play` goes on from the same place. A stop
    drops both: it waits for the port's `Stopped`, and then begins another run. With the player
    as the clock, a run waits for their first note, unless `play` starts it.
    """

    _clock: ConductorClock
    _services: Services
    _playback: Playback
    _player_input: PlayerInput
    _set_list: SetList
    _edits: LiveEdits
    _settings: LiveSettings
    _guard: ErrorGuard
    _auditions: Auditions
    _taste_marks: TasteMarks
    _followers: Sequence[PieceFollower]
    following: TempoFollowing
    play_at: float = inf
    """The time at which it is to play by itself."""
    is_cued: bool = False
    """Whether it is to play as soon as its models are ready."""
    is_ending: bool = False
    _wants_tick: bool = False
    _once_stopped: Callable[[], object] | None = None

    @property
    def is_stopping(self) -> bool:
        """Whether the port has been told to stop, and has not yet said that it has."""
        return self._once_stopped is not None

    @property
    def plays(self) -> bool:
        """Whether it is playing, or is about to be."""
        return self._playback.is_playing or self.is_cued or self.play_at < inf

    @property
    def is_running(self) -> bool:
        """Whether the beat is moving, or is set to start at `play_at`."""
        return self._playback.is_running or self.play_at < inf

    def begin(self) -> None:
        """Announce the first piece, and have it play."""
        self._announce()
        self.following.wait_for_player(rest=0)
        if not self.following.is_waiting:
            is_virtual = protocol.VIRTUAL in self._playback.wired.outputs
            self.play_at = self._clock.now + (_PATCHING_SECONDS if is_virtual else 0.0)

    def play(self) -> None:
        """Start, or resume after a pause. The tick that follows derives, and tells the port."""
        self.following.stop_waiting()
        self.is_cued, self._wants_tick = True, not self.is_stopping

    def play_if_due(self) -> None:
        """Play, if `play_at` has come."""
        if self._clock.now >= self.play_at:
            self.play_at = inf
            self.play()

    def take_tick_request(self) -> bool:
        """Return True once after each `play` that needs a tick at once."""
        wanted, self._wants_tick = self._wants_tick, False
        return wanted

    def start_if_ready(self, is_learning: bool) -> None:
        """Start the port, if `play` was asked for and the opening is derived. Ends each tick.

        While MIDI learn `is_learning`, the next note is a pad's, and must not start the band.
        """
        playback = self._playback
        if playback.is_awaiting and not playback.has_started:
            # Nothing is sounding, so a save need not wait for a barline.
            self._stop(self.plays, playback.beats.beat)
        if self.is_cued and playback.is_ready and not self.is_stopping:
            self.is_cued = False
            playback.play()
        self.following.arm(playback.is_ready and not (self.is_stopping or is_learning))

    def pause(self) -> None:
        """Stand still and release the notes, and drop any start that was waiting."""
        self.is_cued, self.play_at = False, inf
        self.following.stop_waiting()
        self._playback.pause()

    def stop(self, then_play: bool = False) -> None:
        """Stop, and go back to the start, or on to the piece that is cued."""
        self._stop(then_play, 0.0)
        self.following.wait_for_player()

    def rewind(self) -> None:
        """Go back to the start and play on. A band that follows starts with the very next note."""
        self._stop(self.is_running, 0.0)
        self.following.wait_for_player(rest=0)

    def _stop(self, then_play: bool, beat: float) -> None:
        def rewind() -> None:
            if self._set_list.cued:
                self._change_piece(*self._set_list.cued)
            else:
                self._jump(beat)

        self.is_cued, self.play_at = then_play, inf
        self._playback.reach(self._playback.beat)
        # What the port has sent must all be in the take before another run is opened.
        if not self.is_stopping:
            self._playback.stop(beat)
        self._once_stopped = rewind

    def stopped(self) -> None:
        """Do what was waiting for the port's `Stopped`."""
        then, self._once_stopped = self._once_stopped, None
        if then:
            then()
            self.is_cued &= not self.following.is_waiting
            if self.is_cued:
                self.play()

    def moved(self, beat: float, epoch: int) -> None:
        """Follow an outside clock to `beat`, if a new `epoch` says that the queue was dropped."""
        if self._playback.sender.enter_epoch(epoch):
            self._jump(beat)

    def _jump(self, beat: float, earlier: Sequence[TimelineEvent] = ()) -> None:
        self.end_run()
        self._playback.jump(beat, earlier)

    def end_run(self) -> None:
        """Close the run in every part, before a jump, another piece, or leaving."""
        self.is_ending = False
        self._auditions.forget()
        self._taste_marks.forget_phrases()
        self._player_input.end_run()
        self.following.end_run()
        self._playback.finish_run()
        self._clock.hurry()

    def end(self) -> None:
        """End the piece at the next barline, or at once if it stands still."""
        self.is_ending = True
        if self._playback.is_running:
            self._playback.end_at_barline()
        else:
            self.finished()

    def finished(self) -> None:
        """Go on from a piece that is over: to the next, back to its start, or out."""
        set_list, plan = self._set_list, self._playback.plan
        if set_list.cued:
            self.stop(then_play=True)
            if self.following.hears_player:  # they play on into it, so it has no first note
                self.following.stop_waiting()
        elif set_list.place + 1 < len(set_list.paths) and not plan.soundcheck:
            # After `end`, the next piece waits for `play`; after the music's own end, it follows.
            plays = not self.is_ending
            self.stop()
            self.go_to(set_list.place + 1, plays)
        elif plan.watched:
            self.stop()
        else:
            rings = protocol.SYNTH in self._playback.wired.outputs
            self._clock.quit(after=_RINGING_SECONDS if rings else 0.0)

    def go_to(self, place: int, plays: bool = True) -> None:
        """Load a piece of the set, and change to it at the next barline."""

        def change() -> None:
            if self._playback.is_running:
                self._playback.end_at_barline()
            else:
                self.stop(then_play=plays)

        self._set_list.cue(place, change)

    def _change_piece(self, place: int, piece: Piece) -> None:
        self.end_run()
        self._set_list.leave(self._playback.piece_state())
        self._guard(self._open, place, piece)
        self._announce()

    def _open(self, place: int, piece: Piece) -> None:
        opening = self._set_list.open(place, piece, {})
        self._edits.reset()
        self._playback.open(opening)
        self._settings.reset()
        self.apply_patch(opening)

    def apply_patch(self, opening: Opening) -> None:
        """Set every part up for the piece that has just opened."""
        self.follow_piece()
        for name, value in opening.own_settings.items():
            self._guard(self._settings.set, name, value)

    def follow_piece(self) -> None:
        """Have each follower, in order, take up what is new in the piece and its patch."""
        for follower in self._followers:
            follower.follow_piece()

    def _announce(self) -> None:
        playback = self._playback
        if not playback.plan.soundcheck:
            self._services.tell(f"{playback.heading.title}, seed {playback.version.seed}")
        if self.following.lacks_input:
            self._services.warn(NO_INPUT)
        elif playback.lacks_input and (playback.grammar.played or self._player_input.state().turn):
            self._services.tell("this piece is for a player: name your keyboard with --in PORT")
        for warning in playback.piece.warnings:
            self._services.warn(warning)

    def audition(self, notes: tuple[Sounded, ...]) -> None:
        """Play an editor's notes. If the transport stands still, it runs just for them."""
        self._auditions.play(notes)
        if not self._playback.is_running:
            self.play()

    def end_audition_if_over(self) -> None:
        """Put the transport back as it was, once an audition has been played."""
        if self._auditions.end_if_over() == "stopped":
            self.stop()

    def recover(self, last: Checkpoint, steering: bytes) -> None:
        """Come in on a beat, where the conductor that has died would have been by then.

        `steering` has its moves. Made from beat 0 instead, they could lead somewhere else.
        """
        start = nearest_tick(last.first_barline)
        events = (read_steering(row) for _, row in rows_of(steering.splitlines()))
        earlier = [event._replace(at=max(0, event.at - start)) for event in events]
        playback, at = self._playback, self._clock.now
        beats = last.beats._replace(beat=last.beats.beat - last.first_barline)
        entry, delay = max(0, beats.beat), playback.lead + protocol.START_SECONDS
        if beats.running:
            entry = max(0, ceil(beats.beat_at(at + delay + _CATCHING_UP_SECONDS)))
            at = beats.time + (entry - beats.beat) * 60 / beats.tempo - delay
        playback.order(protocol.Panic())  # in case its port process has gone too
        playback.stop(entry, joins=beats if last.plays and beats.running else None)
        self._once_stopped = partial(self._jump, entry, earlier)
        if last.plays:
            self.play_at = at
        elif not entry:
            self.following.wait_for_player()
        if entry:
            self.following.recover(beats.tempo)
