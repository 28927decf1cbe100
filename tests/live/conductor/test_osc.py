"""OSC's numbers, as programs that have only floats send them."""

import pytest

from perform.errors import PerformError
from perform.live.conductor.controls.osc import read_message
from perform.live.messages import Key


@pytest.mark.parametrize("arguments", [[60.0, 90.0], [60, 90.0], [60.0, 90]])
def test_a_key_takes_whole_floats(arguments):
    assert read_message("/perform/key", arguments) == Key(bytes((0x90, 60, 90)))


@pytest.mark.parametrize("arguments", [[60.5, 90.0], [60.0, 0.7], [128.0, 90.0], [60, -1]])
def test_a_key_that_midi_lacks_is_explained(arguments):
    with pytest.raises(PerformError, match="whole numbers from 0 to 127"):
        read_message("/perform/key", arguments)
