import sys
import tracemalloc
from pathlib import Path

import pytest

import perform
from perform.files.learned.document import DocumentFormat
from perform.files.read import score_cache

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such modes")


@pytest.fixture
def home(tmp_path, monkeypatch):
    (home := tmp_path / "alice").mkdir()
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(home))
    return home


def test_a_learned_grammar_is_not_named_after_the_user(home):
    for seed in (1, 2):
        perform.render("waltz", home / f"{seed}.mid", bars=4, seed=seed)
    assert "alice" not in perform.learn_grammar([home / "1.mid", home / "2.mid"]).text


@posix_only
def test_a_take_is_private_and_names_no_folder(home, takes_folder):
    (home / "a.grammar").write_text("tempo 600\nS -> 1 2")
    (take,) = perform.play(perform.Plan((str(home / "a.grammar"),)))
    assert "alice" not in Path(take).read_text()
    assert not takes_folder.stat().st_mode & 0o077


@posix_only
def test_the_score_cache_is_private(tmp_path):
    score_cache.keep(tmp_path / "scores" / "a.json", score_cache.Parsed([], []))
    assert not (tmp_path / "scores").stat().st_mode & 0o077


@pytest.mark.parametrize("value", ["0.1,", '"ab",'])
def test_a_file_of_loose_values_is_refused_before_it_is_parsed(tmp_path, value):
    (path := tmp_path / "a.style").write_text(f"[{value * 190_000}1]")
    tracemalloc.start()
    try:
        with pytest.raises(perform.PerformError, match="at most 1 MB"):
            DocumentFormat("style", 1, megabytes=1).read(path)
        assert tracemalloc.get_traced_memory()[1] < 2 * path.stat().st_size
    finally:
        tracemalloc.stop()
