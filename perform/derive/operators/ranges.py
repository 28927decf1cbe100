"""`range`, and how a rule that uses itself under it still runs in constant memory."""

from collections.abc import Collection
from itertools import takewhile

from perform.derive.operators.stages import Repitch, tabled
from perform.derive.runtime.context import Context, Stage
from perform.music.key import MusicalKey
from perform.music.memo import Memo
from perform.music.pitch import OCTAVE, SEMITONE, VOICING_OCTAVE, Pitch, octaves_into, parts

_WORTH_MERGING = 48


class Range:
    """The limits of one `range`, with the tables that fold pitches into it."""

    def __init__(self, lowest: int, highest: int, keys: Collection[MusicalKey]) -> None:
        self._lowest = lowest
        self._highest = highest
        self._keys = keys
        self.tables = tabled(self._fold)

    def _fold(self, key: MusicalKey, pitch: Pitch) -> Pitch:
        octaves = octaves_into(key.semitones[pitch], self._lowest, self._highest)
        return pitch + octaves * VOICING_OCTAVE

    def through(self, stages: list[Stage]) -> Memo[MusicalKey, Memo[Pitch, Pitch]]:
        """Return one table for a run of stages that starts with this range.

        Few pitches come out of a range, so what the later stages do to each can be worked out
        beforehand, and those stages forgotten.
        """
        results = {
            key: {pitch: _through(stages, key, pitch) for pitch in self._pitches(key)}
            for key in self._keys
        }
        return tabled(lambda key, pitch: results[key][_plain(key, self._fold(key, pitch))])

    def _pitches(self, key: MusicalKey) -> list[Pitch]:
        """Return every spelling of every pitch in the range, in the form that `_plain` gives."""
        spellings = []
        for step in range(len(key.scale)):
            for semitone in range(self._lowest, self._highest + 1):
                octave, offset = divmod(semitone - key.semitones[step], 12)
                spellings.append(step + octave * OCTAVE + offset * SEMITONE)
        return spellings


class Fold(Repitch):
    """The stage of `range`, which moves each pitch by octaves to within its limits."""

    def __init__(self, limits: Range) -> None:
        super().__init__(limits.tables)
        self.limits = limits


def merge_folds(context: Context) -> Context:
    """Let the nearest range absorb the pitch stages behind it. What it means does not change."""
    chain = context.stage.onward() if context.stage else ()
    if (fold := next((stage for stage in chain if isinstance(stage, Fold)), None)) is not None:
        run = list(takewhile(_only_repitches, fold.onward()))
        if len(run) >= _WORTH_MERGING:
            fold.tables = fold.limits.through(run)
            fold.sign, fold.shift, fold.next = 1, 0, run[-1].next
    return context


def _only_repitches(stage: Stage) -> bool:
    return isinstance(stage, Repitch) or stage.axis is not None


def _plain(key: MusicalKey, pitch: Pitch) -> Pitch:
    step, octave, offset = parts(pitch)
    turns, step = divmod(step, len(key.scale))
    return step + (octave + turns + offset // 12) * OCTAVE + offset % 12 * SEMITONE


def _through(stages: list[Stage], key: MusicalKey, pitch: Pitch) -> Pitch:
    for stage in stages:
        if isinstance(stage, Repitch):
            pitch = stage.tables[key][pitch]
        elif stage.axis is not None:
            pitch = stage.axis - pitch
        pitch = stage.sign * pitch + stage.shift
    return pitch
