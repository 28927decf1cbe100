import random

import pytest

from perform.live.port.backends.jack import FrameClock


def errors(true_time, first_frame=0):
    """Return how far off each cycle is, when callbacks come up to 3 ms late now and then."""
    clock, chance = FrameClock(48000), random.Random(1)
    found = []
    for cycle in range(2000):
        late = chance.uniform(0, 0.003 if chance.random() < 0.2 else 0.0001)
        frame = (first_frame + 256 * cycle) % 2**32
        found.append(abs(clock.cycle_began(frame, true_time(cycle) + late) - true_time(cycle)))
    return found


@pytest.mark.parametrize("crystal", [1 - 1e-4, 1, 1 + 1e-4])
def test_late_callbacks_a_drifting_card_and_a_wrapping_count_move_nothing(crystal):
    assert max(errors(lambda cycle: cycle * 256 / 48000 * crystal, 2**32 - 2**16)[20:]) < 1e-4


def test_time_lost_in_an_xrun_is_found_again():
    assert max(errors(lambda cycle: cycle * 256 / 48000 + 0.02 * (cycle > 500))[520:]) < 1e-4
