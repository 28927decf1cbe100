import pickle

import pytest

import perform
from perform import PerformError, jobs
from perform.files.read.sources import files_of

TUNES = b"M:3/4\nL:1/4\n\nX:1\nK:Ddor\nDEF|\n\nX:7\nC|\n\nX:1\nT:Air\nK:G\nF[K:C]F2|\n"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(
        "perform.files.read.score_cache.user_cache_path", lambda _: tmp_path / ".cache"
    )
    (tmp_path / "a.abc").write_bytes(TUNES)
    perform.render(perform.parse('title "b"\nS -> 1 2'), tmp_path / "b.mid")
    (tmp_path / "c.krn").write_text("no spine")
    return tmp_path


def test_workers_give_the_works_and_warnings_of_one_process_in_order(folder, monkeypatch):
    sent = []

    def as_workers_would(batch):
        sent.extend(batch)
        yield from (pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(job))())) for job in batch)

    monkeypatch.setattr(jobs, "_WORTH_WORKERS", 0)
    monkeypatch.setattr(jobs, "_on_all_cores", as_workers_would)
    reading = perform.read(folder)
    assert len(sent) == 3  # the first job sets the pace
    assert [work.title for work in reading.works] == ["a 1", "Air", "b"]
    assert [note.pitch for note in reading.works[0].notes] == [62, 64, 65]
    assert reading.warnings[0].startswith(f"{folder / 'a.abc'}: tune X:7: cannot read it as ABC")
    assert "c.krn" in reading.warnings[1]
    assert perform.read(folder) == reading and len(sent) == 3


def test_a_few_small_files_start_no_workers(folder, monkeypatch):
    monkeypatch.delattr(jobs, "_on_all_cores")
    assert len(perform.read(folder).works) == 3


def test_a_range_names_the_chorales():
    assert [path.stem for path in files_of("corpus:bach/bwv253..438")] == [
        f"bwv{number}" for number in range(253, 439)
    ]
    assert [path.stem for path in files_of("corpus:bwv65..bwv66")] == [
        "bwv65.2",
        "bwv65.7",
        "bwv66.6",
    ]
    with pytest.raises(PerformError, match="corpus has no"):
        files_of("corpus:bach/bwv438..253")
