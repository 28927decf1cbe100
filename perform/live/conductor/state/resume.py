"""Sets a performance up from an earlier one's journal, after a crash or for `--resume`."""

from perform.errors import PerformError
from perform.files.paths import check_local, user_path
from perform.files.take.lines import decoded
from perform.files.take.state import PerformerState, read_phrase_row, read_state
from perform.live.conductor.playback import Playback
from perform.live.conductor.player_input import PlayerInput
from perform.live.conductor.services import ErrorGuard
from perform.live.conductor.settings import LiveSettings
from perform.live.conductor.taste_marks import TasteMarks
from perform.live.messages import Plan
from perform.live.recording.journal import Summary
from perform.wording import counted


def read_resumed(plan: Plan) -> Summary:
    """Return the summary of the take that the plan resumes, or an empty one if it names none."""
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
    """Describe what there is to go on from, so that the user can see that it is the right take."""
    moves = len(state.settings) + sum(len(each.moves) for each in state.pieces.values())
    marks = "its marks" if summary.marks else "no marks"
    return f"{counted(moves, 'move')}, {counted(len(summary.phrases), 'phrase')} and {marks}"


def restore_learning(
    summary: Summary, guard: ErrorGuard, player_input: PlayerInput, taste_marks: TasteMarks
) -> None:
    """Bring back the player's phrases and the marks. A damaged row is reported, and left out."""
    phrases = []
    for line in summary.phrases:
        guard(lambda line: phrases.append(read_phrase_row(decoded(line))), line)
    player_input.recall(phrases)
    for file, row in summary.marks.items():
        guard(taste_marks.recall, user_path(file) if file else None, row)


def restore_controls(
    state: PerformerState,
    guard: ErrorGuard,
    playback: Playback,
    player_input: PlayerInput,
    settings: LiveSettings,
    is_resumed: bool,
) -> None:
    """Set again what opening the piece has not: own settings, mode, mutes, scene and holds."""
    for name, value in state.settings.items():
        if name not in (playback.plan.settings or {}):
            guard(settings.set, name, value)
    if state.mode and not (playback.plan.mode and is_resumed):
        player_input.partner.set_mode(state.mode)
    if state.role:
        player_input.partner.set_role(state.role)
    playback.mutes.restore(state.muted, state.soloed)
    settings.restore_scene(state.scene)
    playback.send_mutes(0)
    playback.knobs.hold_again(state.holds)
