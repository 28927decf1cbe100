"""Logs a performance so that another can go on from it, and sets one up from that."""

from functools import partial
from math import inf
from typing import TYPE_CHECKING

from perform.errors import PerformError
from perform.files.paths import check_local, user_path
from perform.files.take.lines import decoded
from perform.files.take.state import PerformerState, read_phrase_row, read_state, state_row
from perform.live.messages import Plan
from perform.live.recording.journal import Checkpoint, Summary
from perform.music.beat import float_beats
from perform.wording import counted

if TYPE_CHECKING:
    from perform.live.conductor.conductor import Conductor

WRITE_SECONDS = 0.25
_STATE_SECONDS = 2.0  # for what changes with no command, as in a glide


class JournalWriter:
    """Makes an entry every `WRITE_SECONDS`, and at once for the first command of a burst."""

    def __init__(self, conductor: "Conductor") -> None:
        self.next_write = -inf
        self._conductor = conductor
        self._next_state = self._changed_at = -inf
        self._state: PerformerState | None = None

    def note_change(self) -> None:
        self.next_write = min(self.next_write, self._changed_at + WRITE_SECONDS)
        self._next_state = -inf

    def write(self) -> None:
        conductor, now = self._conductor, self._conductor.now
        self.next_write = now + WRITE_SECONDS
        self._changed_at = now if self._next_state == -inf else self._changed_at
        conductor.log.add_timeline(conductor.music.stand.current)
        if conductor.log.is_urgent or now >= self._next_state:
            self._next_state = now + _STATE_SECONDS
            conductor.guarded(self._log_state)
        conductor.log.write(_checkpoint_of(conductor, now))

    def _log_state(self) -> None:
        if (state := _state_of(self._conductor)) != self._state:
            self._state = state
            self._conductor.log.add(state_row(state))


def _state_of(conductor: "Conductor") -> PerformerState:
    music, programme = conductor.music, conductor.programme
    folder, (settings, mode) = conductor.around.folder, conductor.duet.changed()
    if music.is_paced:
        settings["tempo"] = round(music.pace * float(music.piece.heading.tempo), 3)
    return PerformerState(
        set_list=[str(folder / path) for path in programme.set_list],
        place=programme.place,
        current=programme.current,
        pieces=conductor.running.pieces(),
        settings=settings,
        mode=mode,
        muted=sorted(music.mixer.muted),
        soloed=sorted(music.mixer.soloed),
        scene=conductor.commands.scene,
        holds=list(music.desk.holds.values()),
        copy=str(folder / programme.copy) if programme.copy else None,
    )


def _checkpoint_of(conductor: "Conductor", now: float) -> Checkpoint:
    music, beats = conductor.music, conductor.music.beats
    if beats.running and now > beats.time:
        beats = beats._replace(time=now, beat=beats.beat_at(now))
    return Checkpoint(
        beats=beats,
        first_barline=float_beats(music.stand.current.start),
        bar=float_beats(music.stand.current.bars.bar_at_beat(beats.beat).length),
        plays=conductor.running.plays,
        is_playback=music.piece.take is not None,
        output=music.plan.output,
        input=music.plan.input,
        styles=tuple(conductor.duet.styles),
        commands=conductor.commands_obeyed,
        port_reports=conductor.port_reports,
        phrased_until=conductor.duet.phrased_until,
    )


def read_resumed(plan: Plan) -> Summary:
    """What the plan's take has to go on from."""
    if (take := plan.resume) is None:
        return Summary()
    summary = Summary.of_take(user_path(take))
    if summary.state is None:
        raise PerformError(
            f"{take}: there is nothing to go on from: it is damaged, or from Perform 0.2"
        )
    try:
        check_local(read_state(summary.state).copy or "")
    except PerformError as error:
        raise PerformError(f"{take}: {error}") from None
    if summary.has_ended:  # so its phrases and marks were written out on leaving
        summary.inherited = len(summary.phrases)
        summary.marks = {file: [*row[:2], True, *row[3:]] for file, row in summary.marks.items()}
    return summary


def in_words(summary: Summary, state: PerformerState) -> str:
    """What there is to go on from, so that the user can see that it is the right take."""
    moves = len(state.settings) + sum(len(each.moves) for each in state.pieces.values())
    marks = "its marks" if summary.marks else "no marks"
    return f"{counted(moves, 'move')}, {counted(len(summary.phrases), 'phrase')} and {marks}"


def restore(
    conductor: "Conductor", summary: Summary, state: PerformerState, is_resumed: bool
) -> None:
    """Set again what opening the piece has not. Whatever no longer fits is told, and left out."""
    music, guarded, phrases = conductor.music, conductor.guarded, []

    def read_phrase(line: bytes) -> None:
        phrases.append(read_phrase_row(decoded(line)))

    for line in summary.phrases:
        guarded(partial(read_phrase, line))
    conductor.duet.recall(phrases)
    for file, row in summary.marks.items():
        guarded(partial(conductor.palate.recall, user_path(file) if file else None, row))
    if conductor.programme.current != state.current:
        return
    for name, value in state.settings.items():
        if name not in (music.plan.settings or {}):
            guarded(partial(conductor.commands.set, name, value))
    if state.mode and not (music.plan.mode and is_resumed):
        conductor.duet.partner.set_mode(state.mode)
    for change, voices in ((music.mixer.mute, state.muted), (music.mixer.solo, state.soloed)):
        for voice in voices:
            change(voice, True)
    if scene := music.piece.patch.scenes.get(state.scene or ""):
        conductor.commands.scene = state.scene
        music.mixer.leave_to_scene(scene.mute)
    music.remix(0)
    music.desk.hold_again(state.holds)
