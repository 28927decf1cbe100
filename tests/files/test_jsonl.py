import io
import json

import perform


def lines(text):
    out = io.BytesIO()
    rendering = perform.render(perform.parse(text), out, seed=1)
    return out.getvalue().decode().splitlines(), rendering.notes


def test_a_line_is_one_note():
    assert lines("voice lead\nS -> r*3/2 Subject\nSubject -> 2/2")[0] == [
        '{"beat": "3/2", "length": "1/2", "pitch": 62, "velocity": 80, "voice": "lead", '
        '"channel": 1, "rule": "Subject"}'
    ]


def test_the_lines_are_the_notes_in_time_order_with_exact_fractions():
    written, notes = lines(
        "voice flûte\nS -> repeat(20) Été/17 & repeat(9) kick*2/7\nÉté -> 1 | 2*3"
    )
    assert [json.loads(line) for line in written] == [
        note._asdict() | {"beat": str(note.beat), "length": str(note.length)} for note in notes
    ]
    assert [note.beat for note in notes] == sorted(note.beat for note in notes)
