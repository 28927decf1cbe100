import json

import pytest

from perform.errors import PerformError
from perform.files.learned.taste import read_taste, write_taste
from perform.models.taste.candidates import Examples
from perform.models.taste.gradual import GradualLearner
from perform.models.taste.learner import learn
from tests.models.taste.tunes import minded, tune


@pytest.fixture
def read(tmp_path):
    def read(**fields):
        document = {"kind": "perform-taste", "version": 1, "ranking": {"LEAP": 1}} | fields
        (tmp_path / "x.taste").write_text(json.dumps(document))
        return read_taste(tmp_path / "x.taste")

    return read


def test_a_learned_taste_comes_back_the_same(tmp_path):
    examples = Examples([tune([64, 65, 62, 60])], [tune([64, 72, 62, 60])])
    taste = learn(examples, GradualLearner(noise=0.3), 1).taste
    assert taste.excused and taste.lifted
    write_taste(tmp_path / "x.taste", taste)
    assert read_taste(tmp_path / "x.taste") == taste


def test_constraints_that_only_one_side_knows_decide_nothing(read):
    taste = read(ranking={"SYNCOPATION": 9, "REPEAT": 5, "LEAP": 0, "TRITONE": -5}, colour="red")
    assert minded(taste) == [{"REPEAT"}, {"LEAP"}]


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"kind": "perform-style"}, "not a taste file"),
        ({"version": 2}, "update Perform"),
        ({"ranking": []}, "a number for each"),
        ({"ranking": {"LEAP": float("nan")}}, "ranking of 'LEAP'"),
        ({"ranking": {"LEAP": 10**400}}, "ranking of 'LEAP'"),
        ({"ranking": {"LEAP": "high"}}, "not 'high'"),
        ({"ranking": {"non scale": 1}}, "did you mean NON-SCALE"),
        ({"ranking": {"SWING": 1}}, "no constraint that this Perform knows"),
        ({"support": {"LEAP": 2}}, "support of 'LEAP'"),
        ({"margin": 0}, "the margin"),
        ({"excused": "LEAP"}, "a list of names"),
    ],
)
def test_damage_is_named(read, fields, message):
    with pytest.raises(PerformError, match=message):
        read(**fields)


def test_what_is_no_taste_at_all(tmp_path):
    (tmp_path / "deep.taste").write_text("[" * 30_000)
    for name, message in (("deep.taste", "damaged"), ("no.taste", "cannot read"), (".", "a file")):
        with pytest.raises(PerformError, match=message):
            read_taste(tmp_path / name)
