"""What is written on leaving, on a disk that may be full, and how the next night goes on."""

import io
import json
import os
import shutil
import sys
import tempfile
import threading
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import pytest

import perform
from perform.cli import play
from perform.errors import PerformError
from perform.files.atomic import LineLog
from perform.files.learned.taste import read_taste
from perform.files.take import folder as take_folder
from perform.live.conductor import take_log
from perform.live.conductor.services import BackgroundJobs
from perform.live.messages import Leaving
from tests.full_disk import fill_up
from tests.live.conductor import stage
from tests.live.conductor.night import Night, phrases_in, pitches_in

PIECE = "tempo 100\nknob up = 0 in 0..7\nS -> loop transpose(up) Cell\nCell -> (1 8 3 9)/4 | 5"
RUN, OTHER = [72, 74, 76, 77, 79], [84, 83, 81, 79]
STORED = Path(__file__).parents[2] / "stored"


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def next_night(run, tmp_path, monkeypatch):
    """Runs a command line on the fake clock."""

    def next_night(*words):
        plans = []
        monkeypatch.setattr(play, "_perform", lambda plan, *_: plans.append(plan))
        assert run(*words).status == 0
        return Night(tmp_path, **plans[0]._asdict() | {"watched": True})

    return next_night


def pitches_of(take):
    return [note.pitch for note in perform.render(take).notes]


def test_on_a_full_disk_the_log_makes_no_files_removes_none_and_catches_up(
    tmp_path, takes_folder, disk
):
    (real,) = Night(tmp_path, PIECE).wait(1).finish().takes
    disk.fill(takes_folder)
    night = Night(tmp_path, PIECE).wait(300)
    assert list(takes_folder.iterdir()) == [real]
    assert ["No space left" in problem for problem in night.problems] == [True]
    disk.clear()
    (take,) = night.wait(1).takes
    assert pitches_of(take)[:500] == night.pitches()[:500]
    assert pitches_of(night.finish().takes[0]) == night.pitches()


@pytest.mark.parametrize("room", [1, 17, 64, 333])
def test_a_short_write_leaves_only_whole_rows(tmp_path, takes_folder, disk, room):
    night = Night(tmp_path, PIECE).wait(1)
    disk.fill(takes_folder, room)
    (take,) = night.wait(5).takes
    assert all(map(json.loads, take.read_text().removesuffix("\n").split("\n")))
    disk.clear()
    assert "with nothing missing" in night.wait(1).remarks[-1]
    assert (night.finish().takes, pitches_of(take)) == ([take], night.pitches())


def test_on_a_real_full_disk_the_take_catches_up_and_no_draft_is_left(
    tmp_path, small_disk, monkeypatch
):
    monkeypatch.setenv("PERFORM_TAKES", str(small_disk))
    night = Night(tmp_path, PIECE).wait(1)
    filler = fill_up(small_disk)
    with pytest.raises(PerformError, match="No space left"):
        perform.render("canon", small_disk / "canon.mid", bars=1)
    assert sorted(small_disk.iterdir()) == [*night.wait(60).takes, filler]
    assert night.problems
    filler.unlink()
    assert pitches_of(night.finish().takes[0]) == night.pitches()


def test_a_take_that_is_too_long_to_hold_begins_again(tmp_path, takes_folder, disk, monkeypatch):
    monkeypatch.setattr(take_log, "LARGEST_TAKE", 8_000)
    disk.fill(takes_folder)
    night = Night(tmp_path, PIECE, record="night.mid").wait(60)
    assert len(night.conductor.log.journal.unstored) < 5_000
    disk.clear()
    kept = pitches_of(night.wait(1).finish().takes[0])
    assert kept == night.pitches()[-len(kept) :]
    assert pitches_in("night.mid") == Counter(night.pitches())


def test_pruning_is_told_and_spares_a_take_with_words_added(tmp_path, monkeypatch):
    monkeypatch.setattr(take_log, "prune", lambda: take_folder.prune(most_takes=2))
    first, second = (
        Night(tmp_path, f'title "{n}"\nS -> 1').wait(1).finish().takes[0] for n in "ab"
    )
    good = first.rename(first.with_stem(f"{first.stem}-the good one"))
    nights = [Night(tmp_path, f'title "{n}"\nS -> 1').wait(1).finish() for n in "cd"]
    assert (good.exists(), second.exists()) == (True, False)
    assert [f"removed 1 old take, up to {second.name}" in str(n.remarks) for n in nights] == [0, 1]


def test_with_no_data_folder_the_recording_and_the_marks_are_whole(tmp_path, takes_folder):
    takes_folder.write_text("a file is in the way")
    night = Night(tmp_path, PIECE, record="night.mid").wait(8).do("bad").finish()
    assert ["cannot be logged" in problem for problem in night.problems] == [True]
    assert (pitches_in("night.mid"), night.problem) == (Counter(night.pitches()), None)
    assert read_taste(*Path().glob("*.taste"))
    assert pitches_of(*Path().glob("*.take")) == night.pitches()


@pytest.mark.parametrize("crashes", [False, True])
def test_a_take_can_be_renamed_while_it_grows(tmp_path, crashes):
    night = Night(tmp_path, PIECE, input="Keys", record="night.mid").wait(2).do("bad")
    take = night.takes[0].rename(night.takes[0].with_name("best night.take"))
    night.kill("conductor") if crashes else None
    night.wait(2).finish()
    assert pitches_in("night.mid") == Counter(night.pitches()) == Counter(pitches_of(take))
    assert night.how_to_go_on[-2:] == ["--resume", str(take)]


def test_a_take_that_is_deleted_goes_on_in_another(tmp_path):
    night = Night(tmp_path, 'title "x"\nS -> loop 1').wait(2)
    night.takes[0].unlink()
    assert len(pitches_of(night.wait(4).finish().takes[-1])) >= 7


def test_a_recording_has_the_player_and_keeps_last_nights(tmp_path):
    Path("night.mid").write_bytes(b"last night")
    night = Night(tmp_path, input="Keys", record="night.mid").play(RUN).wait(4).finish()
    assert pitches_in("night.mid") == Counter([*RUN, *night.pitches()])
    assert Path("night-2.mid").read_bytes() == b"last night"
    assert "the earlier night.mid is kept as night-2.mid" in night.remarks


def test_a_recording_whose_place_has_filled_up_goes_beside_the_take(tmp_path, disk):
    (stick := tmp_path / "stick").mkdir()
    night = Night(tmp_path, PIECE, record="stick/night.mid").wait(3)
    disk.fill(stick, 20)
    assert "No space left" in night.finish().problem
    assert list(stick.iterdir()) == []
    assert pitches_in(night.takes[0].with_suffix(".mid")) == Counter(night.pitches())


def test_with_no_room_anywhere_it_says_what_is_lost(tmp_path, disk, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    night = Night(tmp_path, input="Keys")
    disk.fill()
    assert "your phrases could not be kept anywhere" in night.play(RUN).finish().problem
    assert not list(tmp_path.iterdir())


def test_saving_to_a_style_adds_to_it_and_keeps_its_melody_model(tmp_path):
    style = Path("mine.style")
    style.write_bytes((STORED / "melody-1.style").read_bytes())
    melody, old = json.loads(style.read_text())["models"]["melody"], phrases_in(style)
    Night(tmp_path, input="Keys", save_style="mine.style").play(RUN).finish()
    night = Night(tmp_path, input="Keys", style="mine.style", save_style="mine.style")
    night.play(OTHER).wait(3).do("save-style mine.style").play(OTHER, 0.2).finish()
    assert phrases_in(style) == [*old, RUN, OTHER, OTHER]
    assert json.loads(style.read_text())["models"]["melody"] == melody
    assert list(Path().glob("*.style")) == [style]


def test_a_file_that_is_no_style_is_refused_before_a_note_is_played(tmp_path):
    Path("mine.style").write_text("my notes")
    with pytest.raises(PerformError, match="not a style file"):
        Night(tmp_path, save_style="mine.style")


def test_one_line_says_how_to_go_on_and_the_next_night_does(tmp_path, next_night):
    night = Night(tmp_path, PIECE, input="Keys", seed=None, watched=True)
    night.do("up 3", "Cell.2 1/3", "tempo 130").wait(5).do("bad")
    before = night.snapshot
    night.play(RUN).finish()  # straight after the phrase
    (take,) = night.takes
    assert phrases_in(take.with_suffix(".style")) == [RUN]
    assert " ".join(night.how_to_go_on) == (
        f"perform play {night.grammar} --out Synth --in Keys --seed {before.seed} "
        f"--set up=3 --set Cell.2=1/3 --set tempo=130 --resume {take}"
    )
    for words in (night.how_to_go_on[1:], ["play", "--out", "Synth", "--resume", "last"]):
        again = next_night(*words).wait(1)
        assert (again.snapshot.seed, again.snapshot.values) == (before.seed, before.values)
        assert again.snapshot.partner.notes == len(RUN)
        again.do("save-taste again.taste").finish()
        assert read_taste(Path("again.taste")) == read_taste(take.with_suffix(".taste"))
    assert len(list(take.parent.iterdir())) == 5  # two more takes, and nothing new beside them


def test_after_a_power_cut_the_take_has_it_all_and_options_win(tmp_path, next_night):
    night = Night(tmp_path, PIECE, input="Keys").do("up 3", "Cell.1 9").play(RUN).wait(1)
    (take,) = night.takes
    again = next_night("play", "--out", "Synth", "--resume", take, "--seed", 9, "--set", "up=1")
    snapshot = again.wait(1).snapshot
    assert (snapshot.seed, snapshot.values["up"], snapshot.values["Cell.1"]) == (9, 1, 9)
    assert snapshot.partner.notes == len(RUN)
    assert f"going on from {take}, with 2 moves, 1 phrase and no marks" in again.remarks
    assert phrases_in(again.finish().takes[0].with_suffix(".style")) == [RUN]


def test_listening_to_a_take_does_not_hide_it_from_keep_and_resume(tmp_path, next_night):
    (take,) = Night(tmp_path, PIECE, mode="trade").do("up 3").wait(2).finish().takes
    assert Night(tmp_path, pieces=(str(take),)).wait(1).finish().pitches()
    assert perform.takes() == [take]
    snapshot = next_night("play", "--out", "Synth", "--resume", "last").snapshot
    assert (snapshot.values["up"], snapshot.partner.mode) == (3, "trade")


def test_each_piece_of_a_set_keeps_its_moves_for_the_next_night(tmp_path, next_night):
    Path("b.grammar").write_text("S -> loop 2")
    night = Night(tmp_path, PIECE, seed=None, watched=True).do("up 4")
    seed = night.snapshot.seed
    night.do("open b").wait(4).finish()
    again = next_night(*night.how_to_go_on[1:]).wait(1)
    assert again.snapshot.place_in_set == 1
    snapshot = again.do("previous").wait(4).snapshot
    assert (snapshot.seed, snapshot.values["up"]) == (seed, 4)


def test_going_on_leaves_the_later_pieces_of_a_set_their_own_seeds(tmp_path, next_night):
    Path("a.grammar").write_text("S -> loop 1")
    Path("b.grammar").write_text("seed 7\nS -> loop 2")
    night = Night(tmp_path, pieces=("a", "b"), seed=None, watched=True).do("mode trade").wait(1)
    seed = night.snapshot.seed
    assert f"with seed {seed}: " in night.finish().remarks[-1]
    again = next_night(*night.how_to_go_on[1:]).wait(1)
    assert (again.snapshot.seed, again.snapshot.partner.mode) == (seed, "trade")
    assert again.do("next").wait(3).snapshot.seed == 7


def test_nothing_is_lost_if_the_current_folder_goes(tmp_path, monkeypatch):
    (folder := tmp_path / "stick").mkdir()
    monkeypatch.chdir(folder)
    Path("a.grammar").write_text(PIECE)
    night = Night(tmp_path, pieces=("a",), record=str(tmp_path / "night.mid")).wait(1)
    shutil.rmtree(folder)
    assert night.do("up 2").wait(5).finish().problem is None
    assert pitches_in(tmp_path / "night.mid") == Counter(pitches_of(night.takes[0]))
    assert pitches_of(night.takes[0]) == night.pitches()


def test_a_disk_that_hangs_makes_no_note_late_and_does_not_stop_us_leaving(
    tmp_path, takes_folder, monkeypatch
):
    thaw, append = threading.Event(), LineLog.append

    def hang(log, lines, sync):
        if log.path.parent == takes_folder:
            thaw.wait(30)
        append(log, lines, sync)

    monkeypatch.setattr(LineLog, "append", hang)
    monkeypatch.setattr(take_log, "_DISK_SECONDS", 0.01)
    monkeypatch.setattr(stage, "BackgroundJobs", lambda: BackgroundJobs(lambda: None))
    night = Night(tmp_path, PIECE, record="night.mid").to_beat(15.99, tempo=100).finish()
    thaw.set()
    assert night.heard(tempo=100) == stage.rendered(PIECE, bars=4)
    assert pitches_in("night.mid") == Counter(night.pitches())
    assert pitches_of(*Path().glob("*.take")) == night.pitches()


def test_a_slow_leaving_can_be_left_to_the_background(tmp_path):
    night = Night(tmp_path, PIECE).wait(1)
    night.conductor.services.report(Leaving())
    night.is_frozen = True
    night.wait(1).do("quit", "quit").wait(11)
    assert (night.client.has_ended, "still writing" in night.remarks[-1]) == (False, True)
    assert "goes on in the background" in night.do("quit").problem


def test_a_system_that_counts_no_links_still_gets_one_take(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "fstat", lambda _: SimpleNamespace(st_nlink=0))
    assert len(Night(tmp_path, PIECE).wait(3).finish().takes) == 1


def test_a_move_does_not_outlive_an_edit_of_its_line(tmp_path, next_night):
    night = Night(tmp_path, PIECE).do("up 7", "Cell.1 9").wait(1).finish()
    night.grammar.write_text(PIECE.replace("0 in 0..7", "2 in 0..3"))
    values = next_night("play", "--out", "Synth", "--resume", "last").snapshot.values
    assert (values["up"], values["Cell.1"]) == (2, 9)


@pytest.mark.parametrize(
    ("old", "new"),
    [('"seed":1', '"seed":[]'), ('"holds":[]', '"holds":[1]'), ('"mode":null', '"mode":"x"')],
)
def test_a_damaged_state_is_refused_by_name(tmp_path, old, new):
    (take,) = Night(tmp_path, PIECE).wait(1).finish().takes
    take.write_text(take.read_text().replace(old, new))
    with pytest.raises(PerformError, match='"state" row of the take is damaged'):
        Night(tmp_path, PIECE, resume=str(take))


def test_a_damaged_phrase_costs_that_phrase_alone(tmp_path):
    (take,) = Night(tmp_path, input="Keys").play([101]).wait(3).play(RUN).finish().takes
    take.write_text(take.read_text().replace(",101,90,1]", ",901,90,1]"))
    night = Night(tmp_path, input="Keys", resume=str(take), save_style="mine.style")
    assert night.play(OTHER).finish().problems == ['a "phrase" row of the take is damaged']
    assert phrases_in("mine.style") == [RUN, OTHER]


def test_a_take_of_0_2_says_that_it_has_nothing_to_go_on_from(tmp_path):
    with pytest.raises(PerformError, match="nothing to go on from"):
        Night(tmp_path, PIECE, resume=str(Path(__file__).with_name("format-1.take")))


def test_the_thread_that_derives_never_touches_the_disk(tmp_path, monkeypatch):
    """So a slow disk cannot make a note late."""
    Path("b.grammar").write_text("S -> loop 2")
    night, touched = Night(tmp_path, PIECE, input="Keys", record="night.mid"), []

    def watched(call):
        def watch(*arguments, **options):
            frame, codes = sys._getframe(), []
            while frame := frame.f_back:
                codes.append(frame.f_code)
            names = [code.co_qualname for code in codes]
            is_apart = {"_on_the_spot", "Worker.send", "_find_and_load"}.intersection(names)
            if any(name.startswith("Conductor.") for name in names) and not is_apart:
                touched.append(names[:6])
            return call(*arguments, **options)

        return watch

    for module, name in ((os, "stat"), (os, "lstat"), (os, "scandir"), (io, "open"), (os, "fsync")):
        monkeypatch.setattr(module, name, watched(getattr(module, name)))
    night.play(RUN).wait(5).do("up 2", "save", "keep", "good", "save-taste", "save-style")
    night.wait(3).do("learn up").send(0xB0, 1, 5).wait(3).do("make-grammar").wait(4)
    night.do("open b").wait(4).kill("port").wait(1)
    assert (touched, night.pitches()[-1], night.problems[1:]) == ([], 62, [])
