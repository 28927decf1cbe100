import sys
from pathlib import Path

import pytest

from perform.errors import PerformError
from perform.files import atomic
from perform.files.atomic import replacing, write_keeping_old


@pytest.fixture
def old(tmp_path):
    path = tmp_path / "out.mid"
    path.write_bytes(b"old")
    return path


def test_the_file_changes_only_at_the_end_and_keeps_its_mode(old):
    old.chmod(0o640)
    mode = old.stat().st_mode
    with replacing(old) as file:
        file.write(b"new")
        file.flush()
        assert old.read_bytes() == b"old"
    assert (old.read_bytes(), old.stat().st_mode) == (b"new", mode)
    assert list(old.parent.iterdir()) == [old]


@pytest.mark.parametrize("trouble", [PerformError, KeyboardInterrupt])
def test_a_failure_leaves_the_old_file_and_no_draft(old, trouble):
    with pytest.raises(trouble), replacing(old) as file:
        file.write(b"half")
        raise trouble
    assert old.read_bytes() == b"old"
    assert list(old.parent.iterdir()) == [old]


def test_a_link_stays_a_link(old):
    link = old.with_name("link.mid")
    link.symlink_to(old)
    with replacing(link) as file:
        file.write(b"new")
    assert (link.is_symlink(), old.read_bytes()) == (True, b"new")


def test_an_input_is_never_written_over_by_any_name(old):
    link = old.with_name("link.mid")
    link.symlink_to(old)
    with pytest.raises(PerformError, match="is an input"), replacing(link, [old]):
        pass
    assert old.read_bytes() == b"old"


@pytest.mark.parametrize("name", ["no/such/folder.mid", "."])
def test_a_place_that_cannot_be_written_is_a_plain_error(tmp_path, name):
    with pytest.raises(PerformError, match="cannot write"), replacing(tmp_path / name):
        pass


@pytest.mark.parametrize("room", [0, 2])
@pytest.mark.parametrize("keep_old", [None, print])
def test_a_full_disk_leaves_the_old_file_and_no_draft(old, disk, room, keep_old):
    disk.fill(old.parent, room)
    with pytest.raises(PerformError, match="No space"), replacing(old, (), keep_old) as file:
        file.write(b"new")
    assert (list(old.parent.iterdir()), old.read_bytes()) == ([old], b"old")


def test_a_full_disk_is_refused_before_the_work(old, disk):
    disk.fill(old.parent)
    with pytest.raises(PerformError, match="No space"):
        atomic.try_writing(old)


def test_each_different_file_is_kept_under_a_number(old):
    said = [write_keeping_old(old, data) for data in (b"second", b"second", b"third")]
    kept = {path.name: path.read_bytes() for path in old.parent.iterdir()}
    assert kept == {"out.mid": b"third", "out-2.mid": b"old", "out-3.mid": b"second"}
    assert list(map(len, said)) == [1, 0, 1]
    assert said[2] == [f"the earlier {old} is kept as {old.with_name('out-3.mid')}"]


def test_an_old_file_gets_its_name_back_if_the_new_one_cannot_have_it(old, monkeypatch):
    replace = Path.replace

    def refuse_drafts(source, target):
        if source.suffix == ".part":
            raise PermissionError
        replace(source, target)

    monkeypatch.setattr(Path, "replace", refuse_drafts)
    with pytest.raises(PerformError):
        write_keeping_old(old, b"new")
    assert (list(old.parent.iterdir()), old.read_bytes()) == ([old], b"old")


def test_a_write_protected_file_is_refused_even_to_root(old):
    old.chmod(0o444)
    with pytest.raises(PerformError, match="read-only"), replacing(old):
        pass


@pytest.fixture
def refusals(monkeypatch):
    """Windows, which refuses to replace a file once for each item in this list."""
    refusals, replace = [], Path.replace

    def replace_unless_open(draft, target):
        if refusals:
            raise refusals.pop()
        replace(draft, target)

    monkeypatch.setattr(sys, "platform", "win32")
    monkeypatch.setattr(Path, "replace", replace_unless_open)
    monkeypatch.setattr(atomic, "_PAUSE_SECONDS", 0)
    return refusals


def test_windows_waits_for_a_file_that_is_open_for_a_moment(old, refusals):
    refusals += [PermissionError] * 3
    with replacing(old) as file:
        file.write(b"new")
    assert old.read_bytes() == b"new"


def test_windows_says_when_a_file_is_held_open(old, refusals):
    refusals += [PermissionError] * 1000
    with pytest.raises(PerformError, match="another program has it open"), replacing(old):
        pass
    assert (list(old.parent.iterdir()), old.read_bytes()) == ([old], b"old")


def test_windows_refuses_a_read_only_file_before_the_work(old, refusals, monkeypatch):
    monkeypatch.setattr("os.access", lambda *_: False)
    with pytest.raises(PerformError, match="read-only"):
        atomic.try_writing(old)
