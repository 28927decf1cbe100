"""Reads and sets any value by its name: a knob, a weight, or an own setting such as `tempo`."""

from collections.abc import Callable
from fractions import Fraction
from functools import partial
from typing import NamedTuple

from perform.errors import PerformError
from perform.live.conductor.playback import Playback
from perform.live.conductor.player_input import PlayerInput
from perform.live.conductor.services import Services
from perform.live.conductor.tempo_following import TempoFollowing
from perform.music.beat import Exact, Ticks
from perform.piece.actions import ANSWER_SETTINGS, check_whole_name, is_own_setting
from perform.piece.patch_check import check_value


class OwnSetting(NamedTuple):
    """How one of `perform.piece.actions.OWN_SETTINGS` is read and set on stage."""

    get: Callable[[], float]
    set: Callable[[float], object]
    """It is given only values within the setting's range."""
    changed: Callable[[], float | None] = lambda: None
    """The value to set again after a crash or on `--resume`, or None if it is the piece's own."""


def _of_answers(player: PlayerInput, name: str) -> OwnSetting:
    return OwnSetting(
        partial(player.answer_setting, name),
        partial(player.set_answer_setting, name),
        partial(player.changed_answer_setting, name),
    )


class LiveSettings:
    """The values that a performer can set, and the scenes, which set several at once."""

    def __init__(
        self, services: Services, playback: Playback, player: PlayerInput, following: TempoFollowing
    ) -> None:
        self._services, self._playback = services, playback
        self.scene: str | None = None
        self._patch_values = playback.piece.patch.values
        self.own = {
            "tempo": OwnSetting(lambda: playback.tempo, playback.set_tempo, playback.changed_tempo),
            **{f"answer.{name}": _of_answers(player, name) for name in ANSWER_SETTINGS},
            "clock.inertia": OwnSetting(
                following.inertia, following.set_inertia, following.changed_inertia
            ),
        }
        """A row for each name in `OWN_SETTINGS`."""

    def value(self, name: str) -> Exact | float | None:
        """Return a value as it is now, or None for a weight that rests on a parameter."""
        if is_own_setting(self._playback.grammar, name):
            return self.own[name].get()
        return self._playback.knobs.value(name, self._playback.frontier)

    def set(self, name: str, value: Exact | float | str, glide: Ticks = 0) -> None:
        """Check a value and set it. Only a knob or a weight can take `glide` ticks to get there."""
        grammar = self._playback.grammar
        if is_own_setting(grammar, name):
            self.own[name].set(float(check_value(grammar, name, value)))
        else:
            check_whole_name(grammar, name)
            self._playback.knobs.move(name, value, glide)

    def changed(self) -> dict[str, float]:
        """Return the own settings that the performer has changed, for the journal."""
        rows = sorted(self.own.items())
        return {name: value for name, row in rows if (value := row.changed()) is not None}

    def reset(self) -> None:
        """Begin another piece, whose opening has its patch's values already."""
        self.scene, self._patch_values = None, self._playback.piece.patch.values

    def follow_piece(self) -> None:
        """Set the values that a save has changed in the patch."""
        before, self._patch_values = self._patch_values, self._playback.piece.patch.values
        for name, value in self._patch_values.items():
            if value != before.get(name):
                self.set(name, value)

    def go_to_scene(self, name: str) -> None:
        """Take a scene's mutes, and glide to its values."""
        playback = self._playback
        scene, self.scene = playback.piece.patch.scenes[name], name
        playback.mutes.scene(scene.mute)
        playback.send_mutes(playback.beat)
        glide = round(playback.bars.span(playback.frontier, Fraction(str(scene.glide_bars))))
        for setting, value in scene.values.items():
            try:
                self.set(setting, value, glide)
            except PerformError as error:  # a save has removed it, but the rest still hold
                self._services.warn(error)

    def restore_scene(self, name: str | None) -> None:
        """Count a scene as the present one, when its values and mutes have been restored."""
        if scene := self._playback.piece.patch.scenes.get(name or ""):
            self.scene = name
            self._playback.mutes.leave_to_scene(scene.mute)
