import json
import sys

import numpy as np
import pytest

import perform
from perform import Hearing, PerformError
from tests.playing import SHARED_FILES, needs_shared_files, pitches
from tests.singing import RATE, sung

soundfile = pytest.importorskip("soundfile")

TUNE = [57, 60, 60, 64]


@pytest.fixture
def recorded(tmp_path):
    def record(name="hum.wav", samples=None, rate=RATE, subtype=None):
        samples = sung(TUNE, gap=0.3, rate=rate) if samples is None else samples
        soundfile.write(tmp_path / name, samples, rate, subtype)
        return tmp_path / name

    return record


@pytest.mark.parametrize(
    ("name", "rate"), [("a.wav", 8000), ("a.FLAC", 96_000), ("a.mp3", 44_100), ("a.ogg", 22_050)]
)
def test_each_format_and_rate(recorded, name, rate, monkeypatch):
    monkeypatch.setattr("perform.files.read.audio._BLOCK_SAMPLES", 5000)
    reading = perform.read(recorded(name, rate=rate))
    assert (pitches(reading.works[0]), reading.warnings) == (TUNE, [])


@pytest.mark.parametrize("gains", [(1, -1), (0, 1)])
def test_channels_do_not_cancel(recorded, gains):
    path = recorded(samples=np.outer(sung(TUNE), gains))
    assert pitches(perform.read(path).works[0]) == TUNE


@pytest.mark.parametrize("name", ["junk.wav", "junk.mp3"])
def test_a_damaged_file_is_one_line(tmp_path, name, capfd):
    (tmp_path / name).write_bytes(np.random.default_rng(0).bytes(5000))
    with pytest.raises(PerformError, match=rf"^[^\n]*{name}: it is damaged[^\n]*$"):
        perform.read(tmp_path / name)
    assert not capfd.readouterr().err


def test_samples_and_rates_that_cannot_be(recorded):
    with pytest.raises(PerformError, match="not numbers"):
        perform.read(recorded(samples=np.r_[sung(TUNE), np.nan], subtype="FLOAT"))
    with pytest.raises(PerformError, match="claims 2 samples a second"):
        perform.read(recorded(samples=sung(TUNE), rate=2))


def test_a_recording_that_is_cut_short_is_heard_with_a_warning(recorded):
    path = recorded()
    path.write_bytes(path.read_bytes()[: round(2 * 0.68 * RATE)])
    reading = perform.read(path)
    assert pitches(reading.works[0]) == TUNE[:2]
    assert "part of the recording is missing" in reading.warnings[0]


def test_without_the_extra_a_folder_still_reads(recorded, tmp_path, monkeypatch):
    path = recorded()
    perform.render(perform.parse("S -> 1 2"), tmp_path / "a.mid")
    monkeypatch.setitem(sys.modules, "soundfile", None)
    with pytest.raises(PerformError, match=r"pip install '\.\[audio\]'$"):
        perform.read(path)
    reading = perform.read(tmp_path, hearing=Hearing(key="E dorian"))
    assert [str(work.key) for work in reading.works] == ["E dorian"]
    assert "hum.wav: audio needs its extra" in reading.warnings[0]


def test_audio_is_a_motif_and_can_be_continued(recorded, tmp_path):
    path = recorded()
    rendering = perform.render(perform.parse('S -> motif("hum.wav")', tmp_path / "a.grammar"))
    assert [(note.beat * 2, note.pitch) for note in rendering.notes] == list(enumerate(TUNE))
    assert len(perform.continue_music(path, notes=5, seed=1).notes) == 5


def test_the_command_gives_seconds_and_takes_the_options(recorded, run):
    options = ["--preset", "Voice", "--key", "A major", "--snap", "--min-note", "100"]
    result = run("notes", recorded(samples=sung([57, 60.2, 64])), *options)
    lines = [json.loads(line) for line in result.out.splitlines()]
    assert [line["pitch"] for line in lines] == [57, 61, 64]
    assert [line["seconds"] for line in lines] == pytest.approx([0.1, 0.35, 0.6], abs=0.03)


@pytest.mark.parametrize(
    "line",
    [
        "learn style hum.wav -o hum.style",
        "harmonize hum.wav -o hum.mid",
        "ngrams hum.wav",
        "evaluate hum.wav",
        "classify hum.wav --against waltz",
        "cross-classify hum.wav ./hum.wav",
    ],
)
def test_other_commands_hear_as_they_are_told(recorded, run, line):
    recorded()
    assert "shorter than the minimum of 900 ms" in run(*line.split(), "--min-note", 900).err


@needs_shared_files
@pytest.mark.parametrize(("name", "pitch"), [("bass-A2", 45), ("flute-C4", 60)])
def test_one_real_note_is_one_note(name, pitch):
    assert pitches(perform.read(SHARED_FILES / f"audio/tinysol-{name}.flac").works[0]) == [pitch]


@needs_shared_files
@pytest.mark.parametrize(("name", "least"), [("vocadito_1", 0.8), ("violin-bwv1002-6", 0.95)])
def test_real_performances(name, least):
    truth = np.loadtxt(SHARED_FILES / f"audio/{name}.notes.csv", delimiter=",", skiprows=1)
    played = perform.read(SHARED_FILES / f"audio/{name}.flac").works[0].played
    found = sum(
        any(abs(note.start - start) <= 0.1 and abs(note.pitch - pitch) <= 0.5 for note in played)
        for start, _, pitch in truth
    )
    assert 2 * found / (len(truth) + len(played)) >= least


def test_an_mp3_that_is_cut_short_is_heard_with_a_warning(recorded):
    path = recorded("hum.mp3", rate=44_100)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert "part of the recording is missing" in perform.read(path).warnings[0]


@pytest.mark.parametrize(("noise", "is_whole"), [(0, True), (0.2, False)])
def test_an_mp3_that_does_not_state_its_length_is_whole_or_says_so(recorded, noise, is_whole):
    # The length is guessed from the size of the first frame, which noise makes large.
    opening = np.random.default_rng(0).normal(0, noise, 5000)
    path = recorded("hum.mp3", np.r_[opening, sung(TUNE, gap=0.3, rate=44_100)], 44_100)
    data = path.read_bytes()
    path.write_bytes(data[data.index(data[:2], 100) :])
    reading = perform.read(path)
    assert (pitches(reading.works[0]) == TUNE) == is_whole
    assert bool(reading.warnings) != is_whole
    assert all("does not state its length" in each for each in reading.warnings)
