"""Every format, from each way of making music, here and on a cluster."""

import subprocess
import sys
from pathlib import Path

import pytest

import perform

BUSH = "S -> grow(2) F\nF => F [+ F] F | F [- F]\nF -> 1 | 3/97"


@pytest.mark.parametrize("suffix", [".mid", ".mxl", ".svg", ".png"])
def test_a_cluster_writes_the_same_bytes(cluster, tmp_path, suffix):
    piece, how = perform.parse(BUSH), {"colour": "rule"}
    many = perform.render_seeds(piece, tmp_path / f"a{suffix}", 2, seed=4, cluster=cluster, **how)
    assert [each.path.name for each in many] == [f"a-4{suffix}", f"a-5{suffix}"]
    for path, seed, remarks in many:
        alone = perform.render(piece, tmp_path / f"b{suffix}", seed=seed, **how)
        assert path.read_bytes() == (tmp_path / f"b{suffix}").read_bytes()
        assert remarks == alone.remarks
        assert bool(remarks) == (suffix == ".mxl")


def test_an_unknown_format_lists_the_known(tmp_path):
    with pytest.raises(perform.PerformError, match=r"\.mid, \.musicxml, .*\.svg.* or \."):
        perform.render("canon", tmp_path / "a.pdf")


def test_midi_loads_no_slow_library(tmp_path):
    code = "import perform, sys; perform.render('plant', 'a.mid', bars=1); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True)
    assert not {"matplotlib", "music21", "numpy"} & set(loaded.split())


def test_many_seeds_need_no_file_where_they_are_rendered(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    perform.render("waltz", "solo.mid", bars=2, seed=1)
    perform.learn_style("solo.mid", "mine.style")
    Path("a.grammar").write_text("S -> r*32")
    Path("a.toml").write_text(
        'grammar = "a.grammar"\n[continuator]\nmode = "answer"\nstyle = "mine.style"'
    )
    perform.render("a.toml", "alone.mid", seed=1, performer="solo.mid")

    def elsewhere(work, seeds, **_):
        for name in ("solo.mid", "mine.style", "a.grammar", "a.toml"):
            Path(name).unlink()
        return map(work, seeds)

    monkeypatch.setattr("perform.api.seeds.map_jobs", elsewhere)
    (written,) = perform.render_seeds("a.toml", "a.mid", 1, seed=1, performer="solo.mid")
    assert (written.path.read_bytes(), written.remarks) == (Path("alone.mid").read_bytes(), [])
