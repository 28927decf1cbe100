import numpy as np
import pytest

from tests.sound import ears
from tests.sound.ears import bend, between, centroid, control, decibels, note, play, program

REED = program(ears.CLARINET)
HELD = note(69, length=9)


def sounds_at_the_end(*parts):
    return between(play(REED, *parts, seconds=0.6), 0.5, 0.6).any()


def test_a_harder_stroke_is_louder_and_brighter():
    strokes = [play(note(60, velocity=velocity)) for velocity in (1, 40, 80, 127)]
    assert all(np.diff([decibels(stroke) for stroke in strokes]) > 4)
    assert decibels(strokes[0]) > -65
    assert centroid(strokes[3]) > 1.1 * centroid(strokes[1])


def test_a_program_change_leaves_sounding_notes_alone():
    assert np.array_equal(play(REED, HELD, [(0.1, b"\xc0\x00")]), play(REED, HELD))


@pytest.mark.parametrize(("amount", "pitch"), [(8191, 71), (-8192, 67), (2048, 69.5)])
def test_pitch_bend_moves_a_sounding_note(amount, pitch):
    sound = between(play(REED, HELD, bend(amount, at=0.1)), 0.2, 0.4)
    assert ears.strongest_pitch(sound, pitch) == pytest.approx(pitch, abs=0.01)


@pytest.mark.parametrize(("selected", "pitch"), [((101, 100), 57), ((99, 98), 67)])
def test_only_the_right_parameter_sets_the_bend_range(selected, pitch):
    select = control(selected[0], 0) + control(selected[1], 0)
    sound = play(REED, select, control(6, 12), bend(-8192), HELD)
    assert ears.strongest_pitch(sound, pitch) == pytest.approx(pitch, abs=0.01)


@pytest.mark.parametrize(("controller", "full"), [(7, 100), (11, 127)])
def test_volume_and_expression_follow_the_general_midi_curve(controller, full):
    change = decibels(play(REED, control(controller, 50), HELD)) - decibels(play(REED, HELD))
    assert change == pytest.approx(40 * np.log10(50 / full), abs=0.05)
    assert not play(REED, control(controller, 0), HELD).any()


def test_pan_keeps_the_power():
    left, middle, right = (play(REED, control(10, value), HELD) for value in (0, 64, 127))
    assert decibels(left[:, 1]) < -120 and decibels(right[:, 0]) < -120
    assert np.allclose(middle[:, 0], middle[:, 1], atol=1e-6)
    assert decibels(left) == pytest.approx(decibels(middle), abs=0.01)


def test_modulation_is_vibrato():
    def swing(depth):
        sound = play(REED, control(1, depth), note(93))
        starts = np.arange(0.1, 0.35, 0.02)
        return np.ptp([ears.strongest_pitch(between(sound, at, at + 0.03), 93) for at in starts])

    assert swing(0) < 0.02
    assert 0.8 < swing(127) < 1.1


def test_brightness_sweeps_a_sounding_note_and_no_other_channel():
    values = (0, 20, 40, 64, 96, 127)
    sweep = [control(74, value, at=step * 0.2) for step, value in enumerate(values)]
    sound = play(program(ears.SAW), note(45, length=2), *sweep, seconds=1.2)
    centroids = [centroid(between(sound, n * 0.2 + 0.08, n * 0.2 + 0.2)) for n in range(6)]
    assert centroids == sorted(centroids)
    assert centroids[-1] > 4 * centroids[0]
    assert np.allclose(play(REED, HELD, control(74, 0, channel=1)), play(REED, HELD), atol=1e-6)


def test_the_pedal_holds_released_notes_until_it_is_lifted():
    short, down = note(69, length=0.1), control(64, 127)
    assert not sounds_at_the_end(short)
    assert sounds_at_the_end(down, short)
    assert not sounds_at_the_end(down, short, control(64, 0, at=0.2))
    assert sounds_at_the_end(down, HELD, control(64, 0, at=0.2))


def test_a_note_on_without_velocity_is_a_note_off():
    assert not sounds_at_the_end(HELD, [(0.1, b"\x90\x45\x00")])


def test_all_notes_off_respects_the_pedal_and_the_channel():
    assert not sounds_at_the_end(HELD, control(123, 0, at=0.1))
    assert sounds_at_the_end(HELD, control(123, 0, at=0.1, channel=1))
    assert sounds_at_the_end(control(64, 127), HELD, control(123, 0, at=0.1))


def test_all_sound_off_stops_everything_at_once():
    crash, stop = note(49, channel=9), control(120, 0, 0.1) + control(120, 0, 0.1, channel=9)
    sound = play(program(89), control(64, 127), HELD, crash, stop)
    assert between(sound, 0.09, 0.1).any() and not between(sound, 0.14, 0.4).any()


def test_reset_clears_the_performers_controllers_and_keeps_the_mix():
    mix, short = control(7, 60) + control(10, 20), note(69, length=0.1)
    moves = control(1, 127) + control(11, 10) + control(64, 127) + bend(4000)
    assert np.array_equal(play(REED, mix, moves, control(121, 0), short), play(REED, mix, short))
