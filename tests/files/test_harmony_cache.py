import numpy as np
import pytest

from perform.api import harmonize
from perform.files.learned import harmony as harmony_cache
from tests.harmony_rig import install_small_harmonizer


@pytest.fixture
def experts(monkeypatch, tmp_path):
    return install_small_harmonizer(monkeypatch, tmp_path).experts


def test_what_was_kept_comes_back(experts):
    assert np.array_equal(harmonize.default_harmonizer().experts.weights, experts.weights)


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: b"not a model",
        lambda data: data[: len(data) // 2],
        lambda data: data[:5000] + bytes(64) + data[5064:],
    ],
)
def test_damaged_bytes_are_not_used(experts, damage):
    entry = harmony_cache.entry()
    entry.write_bytes(damage(entry.read_bytes()))
    assert harmony_cache.fetch() is None


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("kind", lambda _: "perform style"),
        ("version", lambda version: version + 1),
        ("weights", lambda weights: weights[1:]),
        ("weights", lambda weights: weights * np.nan),
        ("weights", lambda weights: weights.astype(int)),
    ],
)
def test_wrong_contents_are_not_used(experts, name, change):
    with np.load(harmony_cache.entry()) as kept:
        contents = dict(kept)
    np.savez(harmony_cache.entry(), **contents | {name: change(contents[name])})
    assert harmony_cache.fetch() is None


def test_an_archive_that_would_swell_is_not_unpacked(experts):
    with np.load(harmony_cache.entry()) as kept:
        contents = dict(kept)
    np.savez_compressed(harmony_cache.entry(), **contents, padding=np.zeros(100_000))
    assert harmony_cache.fetch() is None


def test_a_missing_model_is_trained_even_if_it_cannot_be_kept(experts, monkeypatch, tmp_path):
    monkeypatch.setattr("perform.runners.harmonizer.CHORALES", "corpus:bach/bwv255")
    harmony_cache.entry().unlink()
    doings = set()
    trained = harmonize.default_harmonizer(lambda done, total, doing: doings.add(doing)).experts
    assert "learning harmony from the chorales" in doings
    assert np.array_equal(harmony_cache.fetch().weights, trained.weights)

    (tmp_path / "file").touch()
    monkeypatch.setattr(harmony_cache, "entry", lambda: tmp_path / "file" / "harmony.npz")
    assert np.array_equal(harmonize.default_harmonizer().experts.weights, trained.weights)
