"""Records which voices are silent at which beat."""

from math import inf


class Mutes:
    """The muted voices from each of a few beats on. From `end`, every voice is silent."""

    def __init__(self) -> None:
        self._changes: list[tuple[float, frozenset[str]]] = [(-inf, frozenset())]
        self.end = inf

    def set(self, beat: float, voices: frozenset[str]) -> None:
        """Mute exactly `voices` from `beat` on, in place of any change at or after it."""
        self._changes = [change for change in self._changes if change[0] < beat]
        self._changes.append((beat, voices))

    def is_silent(self, voice: str, beat: float) -> bool:
        """Tell whether `voice` is muted at `beat`, or the music has ended by then."""
        for start, voices in reversed(self._changes):
            if start <= beat:
                return voice in voices or beat >= self.end
        return False

    def changes_after(self, beat: float) -> list[float]:
        """Return the later beats at which a voice may fall silent or come back."""
        beats = [start for start, _ in self._changes] + [self.end]
        return [start for start in beats if beat < start < inf]

    def forget_before(self, beat: float) -> None:
        """Drop the changes that no longer matter at `beat`."""
        while len(self._changes) > 1 and self._changes[1][0] <= beat:
            del self._changes[0]
        self._changes[0] = (-inf, self._changes[0][1])

    def rewind(self) -> None:
        """Make the latest change hold everywhere, since beats mean nothing after a jump."""
        self.forget_before(inf)
        self.end = inf
