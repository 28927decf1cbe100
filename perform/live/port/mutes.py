"""Which voices are silent at which beat."""

from math import inf


class Mutes:
    """The muted voices from each of a few beats on. From `end`, every voice is silent."""

    def __init__(self) -> None:
        self._changes: list[tuple[float, frozenset[str]]] = [(-inf, frozenset())]
        self.end = inf

    def set(self, beat: float, voices: frozenset[str]) -> None:
        self._changes = [change for change in self._changes if change[0] < beat]
        self._changes.append((beat, voices))

    def is_silent(self, voice: str, beat: float) -> bool:
        for start, voices in reversed(self._changes):
            if start <= beat:
                return voice in voices or beat >= self.end
        return False

    def changes_after(self, beat: float) -> list[float]:
        beats = [start for start, _ in self._changes] + [self.end]
        return [start for start in beats if beat < start < inf]

    def forget_before(self, beat: float) -> None:
        while len(self._changes) > 1 and self._changes[1][0] <= beat:
            del self._changes[0]
        self._changes[0] = (-inf, self._changes[0][1])

    def rewind(self) -> None:
        """The beats mean nothing after a jump, so the latest wish holds everywhere."""
        self.forget_before(inf)
        self.end = inf
