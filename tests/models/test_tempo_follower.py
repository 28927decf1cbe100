"""The band's tempo follows a player, and only a player's beat."""

import random
import subprocess
import sys
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from perform.errors import PerformError
from perform.models.following.beats import BeatEstimate, BeatTracker
from perform.models.following.onsets import DRUM, PEDAL, PlayedOnset
from perform.models.following.tempo import TempoFollower
from perform.music.notes import Meter
from perform.runners.player_clock import DEFAULT_INERTIA

KICK, SNARE, HAT, HAT_PEDAL = 36, 38, 42, 44


class Band:
    """A clock that does what a follower says, `delay` seconds later."""

    def __init__(self, tempo=120, meter=(4, 4), delay=0.0, **options):
        self.follower = TempoFollower(
            tempo, Meter(*meter), 0, **{"inertia": DEFAULT_INERTIA, **options}
        )
        self.changes, self.delay, self.now = [(0, 0, tempo)], delay, 0

    def beat_at(self, time):
        start, beat, tempo = next(each for each in reversed(self.changes) if each[0] <= time)
        return beat + (time - start) * tempo / 60

    def wait(self, until):
        while (deadline := self.follower.deadline) is not None and deadline <= until:
            self.now = max(self.now, deadline)
            if tempo := self.follower.poll(self.now, self.beat_at(self.now)):
                time = self.now + self.delay
                self.changes.append((time, self.beat_at(time), tempo))
        self.now = until

    def play(self, notes, status=0x99):
        """Play each ``(time, pitch)``, or ``(time, pitch, velocity)``."""
        for time, pitch, *velocity in sorted(notes):
            self.wait(time)
            self.follower.hear(time, bytes([status, pitch, *(velocity or [90])]))
        return self

    def worst_error(self, beats, first=0):
        """In beats, and in count."""
        return max(abs(self.beat_at(time) - n) for n, time in enumerate(beats, first))


def beat_times(tempos, start=0.0):
    times = [start]
    for tempo in tempos:
        times.append(times[-1] + 60 / tempo)
    return times


def rock(beats):
    noise, notes = random.Random(1), []
    for number, (time, following) in enumerate(pairwise(beats)):
        notes += [(time, HAT), (time, SNARE if number % 2 else KICK), ((time + following) / 2, HAT)]
    return [(max(time + noise.gauss(0, 0.006), 0), pitch) for time, pitch in notes]


@pytest.mark.parametrize("delay", [0, 0.03])
@pytest.mark.parametrize("goal", [138, 104])
@pytest.mark.parametrize("length", [32, 8, 1])
def test_a_drummer_pulls_the_band_to_a_new_tempo_in_count(length, goal, delay):
    ramp = [120 + (goal - 120) * (n + 1) / length for n in range(length)]
    beats = beat_times([120] * 12 + ramp + [goal] * 16)
    band = Band(delay=delay).play(rock(beats))
    assert band.worst_error(beats) < 0.35
    assert band.worst_error(beats[-8:], len(beats) - 8) < 0.05
    assert band.follower.tempo == pytest.approx(goal, rel=0.02)


@pytest.mark.parametrize("written", [104, 138])
def test_a_wrong_written_tempo_is_mended(written):
    beats = beat_times([120] * 16)
    assert Band(written).play(rock(beats)).worst_error(beats[8:], 8) < 0.07


@pytest.mark.parametrize(
    ("meter", "places"), [((3, 4), (0, 1, 2)), ((6, 8), (0, 1, 1.5, 2.5)), ((7, 8), (0, 1, 2, 3))]
)
def test_keys_are_followed_in_other_meters(meter, places):
    bar = 4 * meter[0] / meter[1]
    notes = [((n * bar + at) * 60 / 128, 64 if at else 40) for n in range(8) for at in places]
    band = Band(meter=meter).play(notes, status=0x90)
    assert band.beat_at(7 * bar * 60 / 128) == pytest.approx(7 * bar, abs=0.05)


ORNAMENTS = {
    "stray": [(8.19, SNARE)],
    "flams": [(8 + n / 2 + lead, SNARE) for n in range(4) for lead in (-0.04, 0)],
    "roll": [(8 + 0.055 * n, SNARE) for n in range(35)],
    "open roll": [(8 + 0.09 * n, SNARE) for n in range(22)],
    "fill": [(8 + n / 6, 50 - n // 2) for n in range(12)],
    "trill": [(8 + 0.11 * n, 72 + n % 2) for n in range(18)],
}


@pytest.mark.parametrize("name", ORNAMENTS)
def test_an_ornament_does_not_move_the_band(name):
    beats = beat_times([120] * 32)
    notes = rock(beats[:17]) + ORNAMENTS[name] + rock(beats[20:])
    band = Band().play(notes, status=0x90 if name == "trill" else 0x99)
    assert band.worst_error(beats) < 0.1


@pytest.mark.parametrize("pitch", [SNARE, HAT_PEDAL])
def test_a_soft_early_note_does_not_hide_the_stroke_on_the_beat(pitch):
    beats = beat_times([120] * 32)
    notes = [(time, SNARE if number % 2 else KICK) for number, time in enumerate(beats)]
    early = [(time - 0.06, pitch, 35) for time in beats[4:]]
    assert Band().play(notes + early).worst_error(beats[16:], 16) < 0.05


@pytest.mark.parametrize("seed", range(4))
def test_an_uneven_roll_does_not_move_the_band(seed):
    beats, noise = beat_times([120] * 32), random.Random(seed)
    roll = [(8 + 0.055 * n, SNARE, noise.randint(40, 110)) for n in range(35)]
    assert Band().play(rock(beats[:17]) + roll + rock(beats[20:])).worst_error(beats) < 0.1


def test_the_hi_hat_pedal_is_taken_for_a_beat_where_a_stick_is_taken_for_a_sixteenth():
    def place(sound):
        tracker = BeatTracker(0.5, Meter(), BeatEstimate(0, 0.85, 0.5), doubt=0.1)
        return tracker.hear(PlayedOnset(0, sound)).beat

    assert place(DRUM | PEDAL) == pytest.approx(1, abs=0.1)
    assert place(DRUM) == pytest.approx(0.75, abs=0.1)


def test_the_band_holds_through_a_rest_and_finds_the_player_again():
    band = Band().play(rock(beat_times([130] * 24)))
    band.wait(20)
    changes, held = len(band.changes), band.follower.tempo
    assert held == pytest.approx(130, rel=0.01)
    assert band.follower.deadline is None
    band.play([(40.1, SNARE)]).wait(3600)
    assert len(band.changes) == changes
    bar = 4 * int(band.beat_at(3600) // 4 + 1)
    beats = beat_times([124] * 24, 3600.05 + (bar - band.beat_at(3600)) * 60 / held)
    assert band.play(rock(beats)).worst_error(beats[12:], bar + 12) < 0.06


def test_it_goes_on_from_a_new_anchor():
    band = Band().play(rock(beat_times([126] * 8)))
    band.follower.anchor(80, Meter(), 10, 65, barline=1)
    assert band.follower.deadline is None
    band.changes.append((10, 65, 80))
    beats = beat_times([86] * 20, 10)
    assert band.play(rock(beats)).worst_error(beats[12:], 77) < 0.06


def test_inertia_sets_how_firmly_the_band_holds_its_own():
    beats = beat_times([120] * 8 + [130] * 12)
    bands = [Band(inertia=inertia).play(rock(beats)) for inertia in (0, 0.8, 1)]
    loose, firm, fixed = (band.worst_error(beats) for band in bands)
    assert loose < firm < fixed
    assert len(bands[-1].changes) == 1


@pytest.mark.parametrize("options", [{"inertia": 1.5}, {"tempo": 0}, {"tempo": float("nan")}])
def test_bad_settings_are_refused(options):
    with pytest.raises(PerformError, match="must be"):
        Band(**options)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    st.lists(st.tuples(st.floats(0, 0.6) | st.floats(0, 30), st.integers(30, 60)), max_size=40),
    st.sampled_from([20, 120, 400]),
    st.sampled_from([(4, 4), (12, 8), (5, 16), (1, 32), (3, 2)]),
)
def test_any_playing_gives_a_few_changes_a_beat_within_bounds(gaps, written, meter):
    band = Band(written, meter)
    for gap, pitch in gaps:
        band.play([(band.now + gap, pitch)])
    band.wait(band.now + 60)
    assert band.follower.deadline is None
    assert all(written / 1.5 <= tempo <= written * 1.5 for _, _, tempo in band.changes)
    assert all(after[1] - before[1] > 0.2 for before, after in pairwise(band.changes))


def test_it_needs_no_numpy():
    code = "import sys, perform.models.following.tempo; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
