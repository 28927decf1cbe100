import io
import math
import wave

import numpy as np
import pytest

from perform.errors import PerformError
from perform.files.write.wav import write_wav
from perform.sound import fluid
from perform.sound.audio import RATE
from perform.sound.offline import LONGEST_TAIL_SECONDS
from tests.sound import ears
from tests.sound.ears import SOUNDFONT, between, control, in_order, needs_soundfont, note, program


def written(messages, seconds, soundfont=None):
    file = io.BytesIO()
    write_wav(file, iter(messages), seconds, soundfont)
    file.seek(0)
    with wave.open(file) as wav:
        assert wav.getparams()[:3] == (2, 2, RATE)
        assert len(file.getvalue()) == 44 + 4 * wav.getnframes()
        return np.frombuffer(wav.readframes(wav.getnframes()), np.int16).reshape(-1, 2) / 32768


@pytest.mark.parametrize("soundfont", [None, pytest.param(SOUNDFONT, marks=needs_soundfont)])
def test_a_tune_is_written_in_time_and_in_tune_and_rings_out(soundfont, capfd):
    sound = written(in_order(program(ears.FLUTE), note(69, 0.2), note(76, 0.6)), 1, soundfont)
    assert not between(sound, 0, 0.2).any() and between(sound, 0.2, 0.22).any()
    assert ears.strongest_pitch(between(sound, 0.3, 0.6), 69) == pytest.approx(69, abs=0.15)
    assert ears.strongest_pitch(between(sound, 0.7, 1), 76) == pytest.approx(76, abs=0.15)
    assert -32 < ears.decibels(between(sound, 0.3, 1)) < -16
    assert 1.1 < len(sound) / RATE < 4
    assert np.abs(sound[-100:]).max() < 1e-3
    assert capfd.readouterr() == ("", "")


def test_rests_at_the_end_are_kept():
    assert len(written(note(60), 3)) / RATE == pytest.approx(3, abs=0.1)


def test_an_empty_piece_is_a_valid_file():
    assert not written([], 0).any()


def test_what_is_held_at_the_end_is_let_go_and_what_comes_later_is_left_out():
    messages = in_order(program(ears.ORGAN), control(64, 127), note(60, length=99), note(72, 1))
    assert len(written(messages, 0.3)) / RATE < 1


@needs_soundfont
def test_a_soundfont_does_not_clip_and_has_a_bounded_tail():
    chord = [note(pitch, velocity=127) for pitch in range(30, 90)]
    sound = written(in_order(control(7, 127), *chord), 0.4, SOUNDFONT)
    assert 0.7 < np.abs(sound).max() < 0.9
    assert len(sound) / RATE <= 0.4 + LONGEST_TAIL_SECONDS


@pytest.mark.parametrize(
    ("seconds", "complaint"),
    [(7 * 3600, "at most 6.2 hours"), (math.inf, "at most"), (math.nan, "cannot"), (-1, "cannot")],
)
def test_an_impossible_length_is_refused_before_anything_is_written(seconds, complaint):
    file = io.BytesIO()
    with pytest.raises(PerformError, match=complaint):
        write_wav(file, [], seconds)
    assert not file.getvalue()


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (None, "cannot read the soundfont"),
        (b"", "is not a SoundFont"),
        (b"RIFF\0\0\0\0WAVEfmt ", "is not a SoundFont"),
        pytest.param(b"RIFF\x20\0\0\0sfbkLIST" + bytes(24), "damaged", marks=needs_soundfont),
    ],
)
def test_a_bad_soundfont_is_one_clear_error(content, complaint, tmp_path, capfd):
    soundfont = tmp_path / "piano.sf2"
    if content is not None:
        soundfont.write_bytes(content)
    with pytest.raises(PerformError, match=complaint) as error:
        written(note(60), 1, soundfont)
    assert "piano.sf2" in str(error.value)
    assert capfd.readouterr() == ("", "")


def test_without_fluidsynth_the_error_says_how_to_get_it(tmp_path, monkeypatch):
    monkeypatch.setattr(fluid, "_FILES", (str(tmp_path / "libfluidsynth.so"),))
    monkeypatch.setattr("ctypes.util.find_library", lambda name: None)
    fluid._load_library.cache_clear()
    soundfont = tmp_path / "piano.sf2"
    soundfont.write_bytes(b"RIFF\0\0\0\0sfbk")
    with pytest.raises(PerformError, match=r"^[^\n]*apt install fluidsynth[^\n]*$"):
        written(note(60), 1, soundfont)
