import pytest

import perform
from perform.files.text import read_text

TEXT = "# Étude\nkey D minor\nS -> 1 3♭\n   | 2 @0\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_it_is_read_as_it_was_saved_and_plays_the_same(tmp_path, encoding, line_end):
    path = tmp_path / "a.grammar"
    path.write_bytes(TEXT.replace("\n", line_end).encode(encoding))
    assert read_text(path).encode() == path.read_bytes()
    assert [note.pitch for note in perform.render(path).notes] == [62, 64]


@pytest.mark.parametrize(
    ("data", "place"),
    [
        (b"S -> 1\n# \xc9tude", "2:3"),
        (TEXT.encode("utf-16"), "1:1"),
        (b"MThd\0\0\0\x06\0\x01", "1:5"),
        (bytes(range(255, 0, -1)), "1:1"),
    ],
)
def test_what_is_not_utf_8_is_a_located_error(tmp_path, data, place):
    path = tmp_path / "a.grammar"
    path.write_bytes(data)
    with pytest.raises(perform.GrammarError, match=f"a.grammar:{place}: .* UTF-8"):
        perform.load(path)


@pytest.mark.parametrize("name", ["missing.grammar", "."])
def test_what_cannot_be_read_is_named(tmp_path, name):
    with pytest.raises(perform.PerformError, match="cannot read it"):
        read_text(tmp_path / name)
