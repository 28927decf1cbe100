"""Learned symbols and marks on stage: never late, and the same as a render."""

from fractions import Fraction
from itertools import pairwise

import pytest

from perform.errors import PerformError
from perform.files.learned.taste import read_taste, write_taste
from perform.files.take.lines import read_rows
from perform.live.workers import model_jobs
from perform.models.taste.constraints import NAMES
from tests.learning import STEPWISE, Copyist
from tests.live.conductor.logged import read_timeline_row
from tests.live.conductor.stage import Stage, rendered, within

TUNE = "Tune -> repeat(8) degree(random(1, 10))/2"
DUO = "voice lead\nvoice pulse\nPiece -> loop {} & voice(pulse) loop c2"
IMPROVISED, HARMONIZED = DUO.format('improvise("x.style", 4)'), DUO.format("harmonize (1 2 3 5)")


@pytest.fixture(autouse=True)
def copyist(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "x.style").touch()
    for home in ("perform.api.render", "tests.live.conductor.stage"):
        monkeypatch.setattr(f"{home}.GrammarModels", lambda *_: Copyist())
    monkeypatch.setattr("perform.live.conductor.set_list.check_styles", lambda piece: None)


def requests(stage):
    return [job for job in stage.runner.jobs if not isinstance(job, model_jobs.Prepare)]


@pytest.mark.parametrize(
    "item",
    [
        'improvise("x.style", 4)',
        "harmonize (1 2 3 5)",
        'harmonize improvise("x.style", 4)',
        "invert harmonize (1 2 3 5)",
        "arpeggio(1/4) harmonize (1 2)*2",
        'tie improvise("x.style", 4)',
        '(c4*4 skip(16) improvise("x.style", 20))',
    ],
)
def test_the_stage_plays_what_a_render_gives(tmp_path, item):
    text = DUO.format(item)
    stage = Stage(tmp_path, text)
    stage.runner.delay = 0.1
    assert within(stage.to_beat(17).heard(), 0, 16) == rendered(text, bars=4)
    assert not stage.problems


def test_a_late_improvisation_is_a_rest_and_holds_nothing_up(tmp_path):
    stage = Stage(tmp_path, IMPROVISED)
    stage.runner.delay = 0.6
    stage.to_beat(6).runner.delay = 0.01
    heard, written = stage.to_beat(17).heard(1), rendered(IMPROVISED, 1, bars=4)
    assert within(heard, 0, 8) == within(written, 0, 4)
    assert [beat for beat, _ in within(heard, 8, 16)] == list(range(8, 16))
    assert within(stage.heard(2), 0, 16) == rendered(IMPROVISED, 2, bars=4)
    assert ["a model was late" in problem for problem in stage.problems] == [True]


def test_late_parts_join_in_under_a_melody_that_does_not_wait(tmp_path):
    stage = Stage(tmp_path, HARMONIZED)
    stage.runner.delay = 1.0
    heard, written = stage.to_beat(8.5).heard(1), rendered(HARMONIZED, 1, bars=2)
    assert within(heard, 4, 6) == [(4, 60), (5, 62)]
    assert within(heard, 6, 8) == within(written, 6, 8)


def test_a_save_asks_for_nothing_twice(tmp_path):
    stage = Stage(tmp_path, IMPROVISED).to_beat(21)
    edited = IMPROVISED.replace("c2", "d2")
    stage.save(edited).to_beat(33)
    assert within(stage.heard(), 24, 32) == within(rendered(edited, bars=8), 24, 32)
    assert len(requests(stage)) == 9


def test_a_save_waits_for_a_draw_that_was_bound_long_ago_but_not_for_what_is_over(tmp_path):
    stage = Stage(tmp_path, "Piece -> loop c2").to_beat(41)
    text = 'Piece -> $t = improvise("x.style", 4)  loop ($t improvise("x.style", 4))'
    stage.runner.delay = 0.2
    stage.save(text).to_beat(57)
    assert within(stage.heard(), 48, 52) == within(rendered(text, bars=14), 48, 52)
    assert [beat for beat, _ in within(stage.heard(), 52, 56)] == [52, 53, 54, 55]
    assert len(requests(stage)) <= 4


def test_a_failing_model_is_told_of_once_and_the_melody_plays_on(tmp_path, monkeypatch):
    def fail(runner, request):
        raise PerformError("no chorales")

    monkeypatch.setattr(Copyist, "fill", fail)
    stage = Stage(tmp_path, HARMONIZED).to_beat(12.5)
    assert ["no chorales" in problem for problem in stage.problems] == [True]
    assert stage.pitches(1)[:12] == [60, 62, 64, 67] * 3


def test_best_on_stage_is_its_render(tmp_path):
    write_taste(tmp_path / "x.taste", STEPWISE)
    text = f'Piece -> loop best(32, "x.taste") Tune\n{TUNE}'
    assert within(Stage(tmp_path, text).to_beat(17).heard(), 0, 16) == rendered(text, bars=4)


def leaps(pitches):
    return sum(abs(a - b) >= 7 for a, b in pairwise(pitches))


def test_marks_teach_the_taste_during_the_performance_and_are_not_lost(tmp_path, takes_folder):
    stage = Stage(tmp_path, f"Piece -> loop best(32) Tune\n{TUNE}")
    for bar in range(1, 13):
        stage.to_beat(4 * bar + 1)  # a moment into the next phrase
        phrase = [pitch for _, pitch in within(stage.heard(), 4 * bar - 4, 4 * bar)]
        stage.do("bad" if leaps(phrase) > 1 else "good")
        assert stage.remarks[-1].startswith("marked 8 notes")
    stage.to_beat(112).finish()
    unmarked = rendered(f"Piece -> loop best(32) Tune\n{TUNE}", bars=28)
    late, plain = ([p for _, p in within(each, 52, 112)] for each in (stage.heard(), unmarked))
    assert leaps(late) < leaps(plain) * Fraction(2, 3)
    (left,) = takes_folder.glob("*.taste")
    logged = [read_timeline_row(row) for _, row in read_rows(stage.takes[0]) if row[0] == "marked"]
    assert read_taste(left) == logged[-1].taste


def test_a_named_taste_learns_apart_from_its_file(tmp_path):
    write_taste(tmp_path / "x.taste", STEPWISE)
    stage = Stage(tmp_path, f'Piece -> loop best(4, "x.taste") Tune\n{TUNE}').to_beat(9)
    stage.do("bad", "save-taste new.taste").finish()
    assert "x.taste ranks highest" in "".join(stage.remarks)
    assert read_taste(tmp_path / "x.taste") == STEPWISE != read_taste(tmp_path / "new.taste")
    assert sum("wrote the taste" in remark for remark in stage.remarks) == 1


def test_any_piece_can_be_marked_once_it_has_sounded(tmp_path):
    stage = Stage(tmp_path, "Piece -> r*8 loop (1 8)").do("good", "save-taste")
    assert [problem.split(",")[0] for problem in stage.problems] == [
        "no phrase has been heard yet",
        "nothing has been marked good or bad",
    ]
    stage.to_beat(17).do("bad", "save-taste new.taste")
    ranking = dict(zip(NAMES, read_taste(tmp_path / "new.taste").values, strict=True))
    assert ranking["LEAP"] > ranking["REPEAT"]


def test_a_taste_picks_among_the_continuators_answers(tmp_path):
    write_taste(tmp_path / "x.taste", STEPWISE)
    answers = []
    for taste in ("", 'taste = "x.taste"'):
        stage = Stage(
            tmp_path, "Piece -> loop r", f"{taste}\n[continuator]\non_beat = false", input="Keys"
        )
        for _ in range(5):
            stage.play([60, 62, 64, 72, 71, 69, 60, 67, 65, 64, 74, 62, 60]).wait(4)
        answers.append(stage.pitches())
    assert leaps(answers[1]) < leaps(answers[0])
    assert stage.do("good").remarks[-1].startswith("marked")


def test_models_that_need_longer_are_given_longer(tmp_path):
    text = DUO.format('best(99, "x.taste") improvise("x.style", 4)')
    write_taste(tmp_path / "x.taste", STEPWISE)
    stage = Stage(tmp_path, text)
    assert within(stage.to_beat(13).heard(), 0, 12) == rendered(text, bars=3)
    assert not stage.problems


def test_a_piece_that_was_left_keeps_its_seed_and_moves(tmp_path):
    (tmp_path / "b.grammar").write_text("Piece -> loop 2")
    stage = Stage(tmp_path, "knob k = 0 in 0..7\nPiece -> loop transpose(k) 1", seed=None)
    seed = stage.conductor.playback.latest_seed
    stage.do("k 4", "open b.grammar").wait(3).do("previous").wait(3)
    assert (stage.pitches()[-1], stage.conductor.playback.latest_seed) == (67, seed)


def test_a_new_seed_late_in_a_piece_draws_every_binding(tmp_path):
    text = 'Piece -> 1*4 $a = Tune $b = Tune loop ($a $b)\nTune -> improvise("x.style", 4)'
    stage = Stage(tmp_path, text).to_beat(281).do("seed 2").to_beat(301)
    assert within(stage.heard(), 292, 300) == within(rendered(text, seed=2, bars=75), 292, 300)


def test_a_text_that_is_catching_up_does_not_starve_the_one_that_plays(tmp_path):
    text = DUO.format('reverse improvise("x.style", 2)')
    stage = Stage(tmp_path, text)
    stage.to_beat(81).runner.delay = 0.05
    stage.do("seed 2").to_beat(101)
    assert not stage.problems
    assert within(stage.heard(), 96, 100) == within(rendered(text, seed=2, bars=25), 96, 100)
