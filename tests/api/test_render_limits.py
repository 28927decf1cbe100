"""A render that is too long is refused after little work, and one that fits never is."""

import mido
import pytest

import perform
from perform import PerformError
from perform.derive.derivation import Derivation
from perform.files.write import formats, limits


@pytest.fixture(autouse=True)
def little_work(monkeypatch):
    """Work is counted, since a clock would depend on the machine."""
    advance, calls = Derivation.advance, iter(range(10_000))

    def counted(self, *arguments):
        assert next(calls, None) is not None and self.steps < 500_000, "too much was derived"
        return advance(self, *arguments)

    monkeypatch.setattr(Derivation, "advance", counted)


@pytest.fixture
def two_notes(tmp_path):
    def save(gap, ticks_per_beat=480):
        track = mido.MidiTrack(
            mido.Message("note_on", note=note, velocity=velocity, time=time)
            for note, velocity, time in [(60, 80, 0), (60, 0, 480), (62, 80, gap), (62, 0, 480)]
        )
        mido.MidiFile(tracks=[track], ticks_per_beat=ticks_per_beat).save(tmp_path / "in.mid")
        return tmp_path / "in.mid"

    return save


@pytest.mark.parametrize(
    ("name", "limit"),
    [
        ("x.wav", "6.2 hours"),
        ("x.mid", "10,000,000 notes"),
        ("x.jsonl", "10,000,000 notes"),
        ("x.mxl", "10,000 bars"),
        ("x.svg", "20,000 bars"),
    ],
)
def test_a_million_bars_are_refused_early(tmp_path, name, limit):
    with pytest.raises(PerformError, match=f"holds up to {limit}"):
        perform.render("canon", tmp_path / name, bars=1_000_000, seed=1)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("text", ["S -> loop r/64", "S -> tempo(100) loop 1/64"])
def test_a_wav_is_refused_early_with_few_notes_or_a_change_of_tempo(tmp_path, text):
    with pytest.raises(PerformError, match="a WAV file holds up to"):
        perform.render(perform.parse(text), tmp_path / "x.wav", bars=1_000_000)


def test_a_piece_that_ends_is_judged_by_its_own_length(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "SAMPLE_NOTES", 1)
    for name in ("x.mid", "x.xml", "x.wav"):
        perform.render(perform.parse("S -> repeat(16) 1/4"), tmp_path / name, bars=1_000_000)
    assert len(perform.read(tmp_path / "x.mid").works[0].notes) == 16


def test_the_length_of_a_wav_follows_changes_of_tempo(tmp_path, monkeypatch):
    short = formats.WAV_LIMITS._replace(seconds=3)
    monkeypatch.setattr(
        formats, "FORMATS", [formats.checked_format("x.wav")._replace(limits=short)]
    )
    monkeypatch.setattr("perform.files.write.wav.WAV_LIMITS", short)
    for rules in ("S -> tempo(480) loop 1", "S -> loop grow(1) A\nA => tempo(480) 1"):
        perform.render(perform.parse(f"tempo 4\n{rules}"), tmp_path / "x.wav", bars=4)
    with pytest.raises(PerformError, match="a WAV file holds up to"):
        perform.render(perform.parse("S -> tempo(4) repeat(1000000) 1"), tmp_path / "x.wav")


def test_a_player_is_followed_only_as_far_as_the_render_goes(two_notes):
    player = two_notes(gap=2**28 - 1)
    whole, cut = (
        perform.render("duet", bars=bars, seed=1, performer=player) for bars in (None, 64)
    )
    assert whole.notes == cut.notes != []


def test_a_player_is_not_followed_after_the_piece_has_ended(two_notes):
    player = two_notes(gap=2**28 - 1, ticks_per_beat=32767)
    assert perform.render(perform.parse("S -> 1 2 3"), performer=player).notes


def test_days_of_playing_are_refused(two_notes):
    with pytest.raises(PerformError, match=r"up to 12 hours, and this lasts 77\.7"):
        perform.render("duet", bars=1_000_000, performer=two_notes(gap=2**28 - 1))
