"""Mutes and solos. They act after derivation, so a muted voice keeps its place."""

from collections.abc import Iterable


class MuteSolo:
    """The voices that are muted, by hand or by a scene, and those that are soloed."""

    def __init__(self) -> None:
        self.soloed: set[str] = set()
        self._is_all_muted = False  # for an audition
        self._by_hand: set[str] = set()
        self._by_scene: set[str] = set()

    @property
    def muted(self) -> set[str]:
        """The voices that are muted, for either reason."""
        return self._by_hand | self._by_scene

    def mute(self, voice: str, on: bool | None) -> None:
        """Mute or unmute a voice. With `on` as None, toggle."""
        if voice not in self.muted if on is None else on:
            self._by_hand.add(voice)
        else:
            self._by_hand.discard(voice)
            self._by_scene.discard(voice)

    def solo(self, voice: str, on: bool | None) -> None:
        """Solo a voice or stop soloing it. With `on` as None, toggle."""
        if voice not in self.soloed if on is None else on:
            self.soloed.add(voice)
        else:
            self.soloed.discard(voice)

    def mute_all(self, on: bool) -> None:
        """Silence every voice or stop doing so, whatever the mutes and solos say."""
        self._is_all_muted = on

    def restore(self, muted: Iterable[str], soloed: Iterable[str]) -> None:
        """Add the mutes and solos of an earlier performance."""
        self._by_hand.update(muted)
        self.soloed.update(soloed)

    def scene(self, muted: Iterable[str]) -> None:
        """Replace the last scene's mutes by these, and leave the performer's own."""
        self._by_scene = set(muted)

    def leave_to_scene(self, muted: Iterable[str]) -> None:
        """Count these mutes as the scene's, so that the next scene replaces them."""
        self._by_scene = self._by_hand.intersection(muted)
        self._by_hand -= self._by_scene

    def silent(self, voices: Iterable[str]) -> set[str]:
        """Return those of `voices` that are not to sound. A solo wins over every mute."""
        everyone = set(voices)
        if self._is_all_muted:
            return everyone
        return everyone - self.soloed if self.soloed & everyone else everyone & self.muted
