import pytest

from perform import PerformError
from perform.files.patch.toml_table import Table
from perform.language.source import Source


@pytest.mark.parametrize(
    ("text", "message"),
    [
        pytest.param("a" + ".a" * 20_000 + " = 1", "1:2: this is nested too deep", id="dotted"),
        pytest.param("[a" + """ . "b.\\"" .'c'""" * 5000 + "]", "1:4: .*too deep", id="quoted"),
        pytest.param("a = " + "{a.a.a = " * 20 + "1" + "}" * 20, "too deep", id="inline"),
        pytest.param("a = " + "[" * 20_000 + "]" * 20_000, "too deep", id="arrays"),
        pytest.param("".join(f"[k{n}]\n" for n in range(2001)), "too many keys", id="keys"),
        pytest.param("a = [" + "1," * 50_000 + "]", "too long", id="long"),
    ],
)
def test_toml_past_a_limit_is_refused(text, message):
    with pytest.raises(PerformError, match=message):
        Table.of(Source(text))


def test_dots_in_comments_texts_and_numbers_are_no_nesting():
    names = [f"piece{number}.grammar" for number in range(100)]
    table = Table.of(Source(f"# {'.' * 100}\npieces = {names}\nn = {[0.5] * 100}\n"))
    assert table.texts("pieces") == tuple(names)


def test_an_error_points_at_the_key_and_not_at_a_comment_or_a_longer_key():
    error = Table.of(Source("# seed = 1\nreseed = 2 # seed = 3\nSeed = 4\n")).error("seed", "")
    assert (error.line, error.column) == (3, 1)
