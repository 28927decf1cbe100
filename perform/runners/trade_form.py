"""The form of `trade`: turns of so many bars, counted from the first bar of the piece."""

from typing import Literal, NamedTuple

from perform.music.bars import BarGrid
from perform.music.beat import Ticks, float_beats

_PICKUP, _SPILL = 3 / 4, 3 / 8  # of a bar, and no more than a quarter of a turn


class TradedTurn(NamedTuple):
    """Whose turn it is, and the beats until it ends."""

    who: Literal["player", "continuator"]
    beats_left: float


class TradeForm(NamedTuple):
    """The division of a piece into turns, numbered from 0, for player and continuator to trade."""

    bars: BarGrid
    bars_per_turn: int

    def start(self, turn: int) -> Ticks:
        """Return the time at which a turn starts."""
        return self.bars.barline(turn * self.bars_per_turn)

    def turn_at(self, beat: float) -> int:
        """Return the turn that holds a beat."""
        return self.bars.bar_at_beat(beat).number // self.bars_per_turn

    def turn_led_into(self, beat: float) -> int:
        """Return the turn of a phrase that starts at `beat`. A pickup belongs to the next."""
        return self.turn_at(beat + self._leeway(beat, _PICKUP))

    def turn_spilled_from(self, beat: float) -> int:
        """Return the turn of a phrase that ends at `beat`, which may be just over the barline."""
        return self.turn_at(beat - self._leeway(beat, _SPILL))

    def _leeway(self, beat: float, bars: float) -> float:
        return float_beats(self.bars.bar_at_beat(beat).length) * min(bars, self.bars_per_turn / 4)
