"""Banks, programs and parameters reach an instrument in an order that works."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from perform.live.port.protocol import Passed, Route, Wiring
from tests.live.port.playing import Playing, control, note, off, on

WITH_PROGRAM, PROGRAM = Wiring({"lead": Route("Synth", 0, 5)}), b"\xc0\x05"


def cc(number, value):
    return bytes((0xB0, number, value))


def replugged(*messages):
    """Return what an instrument is sent when it comes back, after these at beat 0."""
    playing = Playing(*(control(0, each) for each in messages), wiring=WITH_PROGRAM).until(1)
    playing.outputs.clear()
    playing.until(2).outputs.append("Synth 2")
    return playing.until(3).messages("Synth 2")


@pytest.mark.parametrize("bank", [[cc(0, 1)], [cc(32, 2)], [cc(0, 1), cc(32, 2)]])
def test_the_program_follows_the_bank_and_precedes_the_rest(bank):
    events = [control(1, message) for message in (*bank, cc(74, 9))]
    playing = Playing(note(1, 2), *events, wiring=WITH_PROGRAM).until(1.5)
    assert playing.messages() == [PROGRAM, *bank, PROGRAM, cc(74, 9), on()]
    assert replugged(*bank)[-len(bank) - 1 :] == [*bank, PROGRAM]


def test_a_voice_that_keeps_its_instrument_sends_only_the_bank():
    assert Playing(control(0, cc(0, 1))).until(1).messages() == [cc(0, 1)]


def test_a_bank_from_the_players_controller_is_followed_too():
    wiring = WITH_PROGRAM._replace(inputs=("Keys",), passed=(Passed(21, "lead", 0),))
    playing = Playing(wiring=wiring, inputs=["Keys"])
    playing.play("Keys", *cc(21, 3))
    assert playing.messages() == [PROGRAM, cc(0, 3), PROGRAM]


def test_parameters_are_replayed_whole():
    bend_range = [cc(101, 0), cc(100, 0), cc(6, 12), cc(38, 0)]
    cutoff, nothing = [cc(99, 1), cc(98, 32), cc(6, 70)], [cc(101, 127), cc(100, 127)]
    again = replugged(*bend_range, *cutoff, cc(96, 0), *nothing)
    assert again[again.index(PROGRAM) + 1 :] == [*bend_range, *cutoff, *cutoff[:2], *nothing]


def parameters_after(messages):
    """What a receiver holds: each parameter's data, and the one that is chosen."""
    halves, pair, values = dict.fromkeys((98, 99, 100, 101)), (), {}
    for _, number, value in (each for each in messages if each[0] == 0xB0):
        if number in halves:
            halves[number], pair = value, (number | 1, number & ~1)
        elif number in (6, 38):
            values[pair, *map(halves.get, pair), number] = value
    return values, pair, halves


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.lists(st.builds(cc, st.sampled_from([6, 38, 98, 99, 100, 101]), st.integers(0, 2))))
def test_a_replugged_instrument_ends_with_the_same_parameters(messages):
    assert parameters_after(replugged(*messages)) == parameters_after(messages)


def test_a_replugged_instrument_gets_the_note_offs_that_it_missed_once():
    playing = Playing(note(0, 1, 50), note(0, 30), note(9, 10.1, 62)).until(10.05)
    playing.outputs.clear()
    playing.until(20).outputs.append("Synth 2")
    messages = playing.until(21).messages("Synth 2")
    assert [message for message in messages if message[0] < 0xA0] == [off(), off(62)]
