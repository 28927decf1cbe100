from itertools import combinations

import numpy as np
import pytest

from perform.sound.timbres.programs import PROGRAMS
from tests.sound import ears
from tests.sound.ears import between, centroid, decibels, note, play, program

FAMILIES = (0, 11, 16, 24, 33, 40, 48, 56, 68, 73, 81, 89, 97, 104, 114, 122)
NAMED = (0, 4, 6, 11, 12, 19, 24, 40, 42, 45, 46, 52, 56, 68, 71, 73, 80, 81, 104)
ONE_OF_EACH = sorted({timbre: number for number, timbre in enumerate(PROGRAMS)}.values())
EFFECTS = range(119, 128)


def test_there_is_a_timbre_for_every_program():
    assert len(PROGRAMS) == 128


@pytest.mark.parametrize("number", ONE_OF_EACH)
def test_every_program_is_in_tune_and_audible_from_bass_to_treble(number):
    for pitch in (28, 48, 67, 88, 108):
        if number in EFFECTS and pitch < 60:
            continue  # the tone is there, but so is a rumble or a trill around it
        sound = play(program(number), note(pitch), seconds=0.4)
        assert ears.strongest_pitch(sound, pitch) == pytest.approx(pitch, abs=0.15), pitch
        assert -42 < decibels(sound) < -17, pitch
        hertz, power = ears.spectrum(sound)
        # It is the right octave too: the fundamental is strong, with nothing much beneath it.
        ratio = hertz / ears.hertz_of(pitch)
        fundamental = power[(ratio > 0.9) & (ratio < 1.1)].max()
        assert fundamental > power.max() / 100, pitch
        assert power[ratio < 0.75].max() < fundamental / (2 if number in EFFECTS else 10), pitch


def fingerprint(number):
    """Decibels in octave bands at four stages of a note, down to 40 below the loudest."""
    sound = play(program(number), note(60, length=0.6), seconds=0.8)
    bands = []
    for start, end in ((0, 0.05), (0.05, 0.2), (0.4, 0.6), (0.65, 0.8)):
        hertz, power = ears.spectrum(between(sound, start, end))
        edges = np.searchsorted(hertz, [180, 390, 650, 1200, 2200, 4400, 9000])
        bands += list(np.add.reduceat(power, edges) / len(power) ** 2)
    return 10 * np.log10(np.maximum(np.array(bands) / max(bands), 1e-4))


@pytest.mark.parametrize("numbers", [FAMILIES, NAMED], ids=["families", "named instruments"])
def test_instruments_differ(numbers):
    prints = {number: fingerprint(number) for number in numbers}
    for one, other in combinations(numbers, 2):
        assert np.abs(prints[one] - prints[other]).max() > 6, (one, other)


def test_a_clarinet_lacks_even_harmonics():
    hertz, power = ears.spectrum(play(program(ears.CLARINET), note(57)))
    second, third = (power[np.abs(hertz - 220 * n) < 10].max() for n in (2, 3))
    assert second < third / 50


def test_a_piano_fades_and_darkens_while_an_organ_holds():
    piano, organ = (
        play(program(number), note(60, length=2), seconds=2) for number in (ears.PIANO, ears.ORGAN)
    )
    assert decibels(between(piano, 1.5, 2)) < decibels(between(piano, 0, 0.5)) - 8
    assert centroid(between(piano, 1.5, 2)) < 0.85 * centroid(between(piano, 0, 0.2))
    assert decibels(between(organ, 1.5, 2)) > decibels(between(organ, 0, 0.5)) - 3


@pytest.mark.parametrize("pitch", [96, 108, 120, 127])
@pytest.mark.parametrize("bend_range", [2, 7, 10])
def test_high_notes_do_not_alias_even_when_bent(pitch, bend_range):
    widen = ears.control(101, 0) + ears.control(100, 0) + ears.control(6, bend_range)
    sound = play(program(ears.CLARINET), widen, ears.bend(8191), note(pitch, length=1), seconds=0.6)
    hertz, power = ears.spectrum(between(sound, 0.2, 0.6))
    fundamental = ears.hertz_of(pitch + bend_range * 8191 / 8192)
    off_harmonic = np.abs((hertz + fundamental / 2) % fundamental - fundamental / 2) > 60
    assert power[off_harmonic].max() < power.max() * 1e-7
