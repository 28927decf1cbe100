"""Mutes and solos. They act after derivation, so a muted voice keeps its place."""

from collections.abc import Iterable


class MuteSolo:
    def __init__(self) -> None:
        self.soloed: set[str] = set()
        self.is_hushed = False  # for an audition
        self._by_hand: set[str] = set()
        self._by_scene: set[str] = set()

    @property
    def muted(self) -> set[str]:
        return self._by_hand | self._by_scene

    def mute(self, voice: str, on: bool | None) -> None:
        if voice not in self.muted if on is None else on:
            self._by_hand.add(voice)
        else:
            self._by_hand.discard(voice)
            self._by_scene.discard(voice)

    def solo(self, voice: str, on: bool | None) -> None:
        if voice not in self.soloed if on is None else on:
            self.soloed.add(voice)
        else:
            self.soloed.discard(voice)

    def scene(self, muted: Iterable[str]) -> None:
        """A scene's mutes replace the last scene's, and leave the performer's own."""
        self._by_scene = set(muted)

    def leave_to_scene(self, muted: Iterable[str]) -> None:
        """Count these mutes as the scene's, so that the next scene replaces them."""
        self._by_scene = self._by_hand.intersection(muted)
        self._by_hand -= self._by_scene

    def silent(self, voices: Iterable[str]) -> set[str]:
        everyone = set(voices)
        if self.is_hushed:
            return everyone
        return everyone - self.soloed if self.soloed & everyone else everyone & self.muted
