import random
import tracemalloc

import numpy as np
import pytest

from perform.sound import offline
from perform.sound.audio import RATE, TICK
from perform.sound.limiter import CEILING, Limiter
from perform.sound.synth import Synth
from perform.sound.timbre import voicing
from tests.sound import ears
from tests.sound.ears import bend, between, control, decibels, note, play, program

PURE = program(ears.CELESTA)
HELD = note(57, 0.01, length=9)


def crowd(count, start=0.0, spacing=0.0):
    """Many low, pure notes at full force."""
    programs = [program(ears.CELESTA, channel) for channel in range(8)]
    notes = [note(30 + n // 8 % 40, start + n * spacing, 9, 127, n % 8) for n in range(count)]
    return ears.in_order(*programs, *notes)


@pytest.mark.parametrize("frame", [1, 127, 128, 1000, offline.BLOCK - 1, offline.BLOCK + 77])
@pytest.mark.parametrize("channel", [0, ears.DRUMS])
def test_a_note_starts_on_its_exact_frame(frame, channel):
    sound = play(PURE, note(56, frame / RATE, channel=channel), seconds=0.15)
    assert np.flatnonzero(np.abs(sound[:, 0]) > 1e-9)[0] in (frame, frame + 1)  # a sine starts at 0
    at_once = play(PURE, note(56, channel=channel), seconds=0.05)
    assert np.allclose(sound[frame : frame + len(at_once)], at_once, atol=1e-3)


def test_the_click_detector_hears_a_click():
    sound = play(PURE, HELD)
    sound[5000:] *= 0.9
    assert ears.loudest_click(sound) > -50


def flips(controller, low, high):
    return [m for n in range(8) for m in control(controller, (low, high)[n % 2], 0.05 + n * 0.041)]


ROUGH_HANDLING = {
    "note-off": note(57, 0.01, 0.1),
    "no length": note(57, 0.01, 0),
    "very short": [m for n in range(9) for m in note(50 + n, 0.01 + n * 0.03, n * 0.0007)],
    "restrikes": [m for n in range(20) for m in note(57, 0.01 + n * 0.0173, 9)],
    "volume": HELD + flips(7, 0, 127),
    "expression": HELD + flips(11, 0, 127),
    "pan": HELD + flips(10, 0, 127),
    "modulation": HELD + flips(1, 127, 0),
    "brightness": HELD + flips(74, 0, 127),
    "brightness on and off": HELD + control(74, 5, 0.1) + control(74, 64, 0.2),
    "bend": HELD + bend(8191, 0.1) + bend(-8192, 0.2),
    "all sound off": HELD + control(120, 0, 0.1),
    "all sound off while fading": HELD + note(57, 0.09, 9) + control(120, 0, 0.15),
    "stealing": crowd(200, 0.01, 0.0015),
    "limiting": HELD + crowd(40, 0.2),
}


@pytest.mark.parametrize("handling", ROUGH_HANDLING)
def test_nothing_clicks(handling):
    assert ears.loudest_click(play(PURE, ROUGH_HANDLING[handling], seconds=0.45, room=0.2)) < -62


@pytest.mark.parametrize("count", [32, 2000])
def test_nothing_clips(count):
    loud = [control(7, 127, channel=channel) for channel in range(8)]
    assert 0.7 < np.abs(play(*loud, crowd(count), room=0.2)).max() <= CEILING + 1e-6


def test_the_limiter_holds_any_signal_and_recovers():
    noise = np.random.default_rng(1)
    bursts = noise.standard_normal((2, 300, TICK)) * 10 ** noise.uniform(-2, 2, (300, 1))
    limiter = Limiter()
    assert np.abs(limiter.limit(bursts.reshape(2, -1).astype(np.float32))).max() <= CEILING + 1e-6
    assert limiter.limit(np.full((2, 4000 * TICK), 0.5, np.float32))[-1, 0] == 0.5


def test_a_new_note_is_heard_when_every_voice_is_taken():
    sound = play(crowd(160), note(100, 0.2, velocity=127))
    assert ears.strongest_pitch(between(sound, 0.2, 0.4), 100) == pytest.approx(100, abs=0.02)


def test_one_flute_and_a_dense_mix_are_both_a_comfortable_level():
    flute = play(program(ears.FLUTE), note(72, velocity=80), room=0.2)
    mix = play(program(ears.STRINGS), *(note(40 + n, velocity=100) for n in range(32)), room=0.2)
    assert -28 < decibels(flute) < -20
    assert -18 < decibels(mix) < -9


def test_the_room_is_a_faint_stereo_tail():
    dry, wet = (play(note(37, channel=ears.DRUMS), seconds=1, room=room) for room in (0, 0.2))
    echo = wet - dry
    assert -22 < decibels(echo) - decibels(dry) < -10
    assert abs(np.corrcoef(echo.T)[0, 1]) < 0.5
    assert decibels(between(echo, 0.9, 1)) < -110


def test_the_size_of_the_blocks_does_not_change_the_sound(monkeypatch):
    piece = (note(60, 0.013, 0.2), note(49, 0.1, channel=9), bend(3000, 0.11), control(7, 50, 0.2))
    whole = play(*piece, room=0.2)
    monkeypatch.setattr(offline, "BLOCK", 3 * TICK)
    assert np.allclose(play(*piece, room=0.2), whole, atol=1e-4)


def test_any_bytes_give_finite_sound_and_the_same_sound_twice():
    dice = random.Random(3)
    messages = []
    for n in range(3000):
        status = dice.choice((0x80, 0x90, 0x90, 0xB0, 0xB0, 0xC0, 0xE0, 0xF0, 0)) | n % 16
        data = bytes((status, dice.randrange(140), dice.randrange(140)))
        messages.append((n / 2000, data[: dice.choice((3, 3, 3, 3, 2, 1, 0))]))
    with np.errstate(over="raise", invalid="raise", divide="raise"):
        sound = play(messages, seconds=1.5, room=0.2)
    assert 0.1 < np.abs(sound).max() <= CEILING + 1e-6
    assert np.array_equal(sound, play(messages, seconds=1.5, room=0.2))


def test_an_expected_note_has_no_waves_left_to_make():
    messages = (b"\xc3\x28", b"\x93\x45\x64", b"\x99\x24\x64", b"\x99\x01\x64")
    synth = Synth()
    voicing.cache_clear()
    for message in messages:
        synth.prepare(message)
    assert voicing.cache_info().misses == 2
    assert synth.play(4 * TICK, [(0, message) for message in messages]).any()
    assert voicing.cache_info().misses == 2


def test_memory_does_not_grow_with_length():
    messages = (m for n in range(200) for m in note(60 + n % 4, n / 10, 0.05))
    tracemalloc.start()
    try:
        used = [tracemalloc.get_traced_memory()[0] for _ in offline.render(Synth(), messages, 20)]
    finally:
        tracemalloc.stop()
    assert max(used[-100:]) < max(used[50:100]) + 50_000
