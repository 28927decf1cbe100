import pytest

from perform.errors import PerformError
from perform.files.atomic import replacing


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
