"""`range`, and how a rule that uses itself under it still runs in constant memory."""

from collections.abc import Collection

from perform.derive.context import Context, Stage
from perform.derive.stages import Repitch, tabled
from perform.music.key import Key
from perform.music.pitch import OCTAVE, SEMITONE, VOICING_OCTAVE, Pitch, octaves_into, parts

_WORTH_MERGING = 48


class Range:
    def __init__(self, lowest: int, highest: int, keys: Collection[Key]) -> None:
        self._lowest = lowest
        self._highest = highest
        self._keys = keys
        self.tables = tabled(self._fold)

    def _fold(self, key: Key, pitch: Pitch) -> Pitch:
        octaves = octaves_into(key.semitones[pitch], self._lowest, self._highest)
        return pitch + octaves * VOICING_OCTAVE

    def merged(self, context: Context) -> Context:
        """`context`, whose stage is this range, with the pitch stages behind it made one table.

        Few pitches come out of a range, so what the later stages do to each can be worked out
        beforehand, and those stages forgotten.
        """
        stages: list[Stage] = []
        stage = context.stage
        while stage is not None and (isinstance(stage, Repitch) or stage.axis is not None):
            stages.append(stage)
            stage = stage.next
        if len(stages) < _WORTH_MERGING:
            return context
        results = {
            key: {pitch: _through(stages, key, pitch) for pitch in self._pitches(key)}
            for key in self._keys
        }
        merged = Repitch(
            tabled(lambda key, pitch: results[key][_plain(key, self._fold(key, pitch))])
        )
        outer = context.copy()
        outer.stage = stage
        return outer.through(merged)

    def _pitches(self, key: Key) -> list[Pitch]:
        """Every spelling of every pitch in the range, in the form that `_plain` gives."""
        spellings = []
        for step in range(len(key.scale)):
            for semitone in range(self._lowest, self._highest + 1):
                octave, offset = divmod(semitone - key.semitones[step], 12)
                spellings.append(step + octave * OCTAVE + offset * SEMITONE)
        return spellings


def _plain(key: Key, pitch: Pitch) -> Pitch:
    step, octave, offset = parts(pitch)
    turns, step = divmod(step, len(key.scale))
    return step + (octave + turns + offset // 12) * OCTAVE + offset % 12 * SEMITONE


def _through(stages: list[Stage], key: Key, pitch: Pitch) -> Pitch:
    for stage in stages:
        if isinstance(stage, Repitch):
            pitch = stage.tables[key][pitch]
        elif stage.axis is not None:
            pitch = stage.axis - pitch
        pitch = stage.sign * pitch + stage.shift
    return pitch
