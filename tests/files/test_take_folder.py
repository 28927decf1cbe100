from pathlib import Path

from perform.files import take_folder


def test_a_take_that_windows_will_not_remove_is_passed_over(tmp_path, monkeypatch):
    monkeypatch.setenv("PERFORM_TAKES", str(tmp_path))
    paths = [tmp_path / f"2026-01-0{day}-120000-canon.take" for day in (1, 2, 3)]
    for path in paths:
        path.touch()
    unlink = Path.unlink

    def unlink_unless_open(path, **how):
        if path == paths[1]:
            raise PermissionError
        unlink(path, **how)

    monkeypatch.setattr(Path, "unlink", unlink_unless_open)
    take_folder.prune(most_takes=1)
    assert take_folder.takes() == paths[1:]
