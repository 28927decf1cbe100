from pathlib import Path

from perform.files.take import folder as take_folder
from perform.files.take.lines import as_lines, header


def test_a_take_that_windows_will_not_remove_is_passed_over(tmp_path, monkeypatch):
    monkeypatch.setenv("PERFORM_TAKES", str(tmp_path))
    paths = [tmp_path / f"2026-01-0{day}-120000-canon.take" for day in (1, 2, 3)]
    for path in paths:
        path.write_bytes(as_lines([header(path.name)]))
    unlink = Path.unlink

    def unlink_unless_open(path, **how):
        if path == paths[1]:
            raise PermissionError
        unlink(path, **how)

    monkeypatch.setattr(Path, "unlink", unlink_unless_open)
    take_folder.prune(most_takes=1)
    assert take_folder.takes() == paths[1:]


def test_only_the_oldest_takes_that_still_have_their_names_are_pruned(takes_folder):
    takes_folder.mkdir()
    names = [f"2027-01-0{day}-120000-set.take" for day in range(1, 8)]
    for name in names:
        (takes_folder / name).write_bytes(as_lines([header(name)]).ljust(200))
    renamed = ["2027-01-01-120000-set-the-good-one.take", "2027-01-02-120000-set-2.take", "a.take"]
    for name, new in zip(names, renamed, strict=False):
        (takes_folder / name).rename(takes_folder / new)
    assert [path.name for path in take_folder.prune(most_bytes=650)] == names[3:4]
    take_folder.prune(most_takes=1)
    assert sorted(path.name for path in takes_folder.iterdir()) == sorted([*renamed, names[-1]])


def test_the_empty_takes_that_a_full_disk_once_left_count_for_nothing(takes_folder):
    takes_folder.mkdir()
    real = takes_folder / "2027-01-01-120000-set.take"
    real.write_bytes(as_lines([header(real.name)]))
    for number in range(1200):
        (takes_folder / f"2027-01-02-120000-set-{number}.take").touch()
    assert (take_folder.prune(), take_folder.latest_take()) == ([], real)
