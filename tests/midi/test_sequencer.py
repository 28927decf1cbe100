"""The messages that a rendered piece comes to."""

from fractions import Fraction

import pytest

import perform
from perform.midi.sequencer import PULSES_PER_BEAT, TIME_SHIFT, Sequencer, in_seconds, message_bytes
from perform.music.beat import TICKS_PER_BEAT
from tests.composing import derivation, score

KINDS = {0x80: "off", 0x90: "on", 0xB0: "cc", 0xC0: "program", 0xE0: "bend"}


def render(text, **options):
    rendering = perform.render(perform.parse(text), seed=1, **options)
    return rendering.heading, rendering.passages()


def sequenced(heading, passages):
    """Beat, kind and data, as a player that merges the tracks in order would send them."""
    tracks = zip(*Sequencer(heading).messages(passages), strict=True)
    merged = [message for track in tracks for batch in track for message in batch]
    merged.sort(key=lambda message: message >> TIME_SHIFT)
    return [
        (Fraction(message >> TIME_SHIFT, PULSES_PER_BEAT), KINDS[data[0] & 0xF0], *data[1:])
        for message in merged
        for data in [message_bytes(message)]
    ]


def messages(text, **options):
    return sequenced(*render(text, **options))


def told(text):
    return " ".join(f"{kind}@{beat}" for beat, kind, *_ in messages(text))


def test_one_pitch_twice_is_struck_twice_and_sounds_to_the_later_end():
    assert told("S -> 1*2 & r 1*2") == "on@0 off@1 on@1 off@3"
    assert told("S -> 1*4 & r 1") == "on@0 off@1 on@1 off@4"


@pytest.mark.parametrize(("first", "second"), ["ab", "ba"])
def test_so_it_is_across_voices_that_share_a_channel(first, second):
    text = f"voice a channel=1\nvoice b channel=1\nS -> voice({first}) 1*2 & r voice({second}) 1*2"
    sent = [(round(beat, 3), kind) for beat, kind, *_ in messages(text)]
    assert sent == [(0, "on"), (1, "off"), (1, "on"), (3, "off")]


def test_on_two_channels_one_pitch_is_two_notes():
    assert told("voice a\nvoice b\nS -> 1*2 & r voice(b) 1*2") == "on@0 on@1 off@2 off@3"


def test_a_unison_is_one_stroke_as_loud_as_the_louder():
    assert messages("S -> 1*2 & velocity(99) 1") == [(0, "on", 60, 99), (2, "off", 60, 64)]


@pytest.mark.parametrize(
    "piece", ["repeat(100) 1", "legato(3/2) repeat(100) 1", "repeat(50) (1 voice(b) 1)"]
)
def test_each_off_comes_before_the_next_on(piece):
    sent = messages(f"voice a channel=1\nvoice b channel=1\nS -> {piece}")
    assert [kind for _, kind, *_ in sent] == ["on", "off"] * 100


def test_at_one_instant_offs_come_first_and_ons_last():
    text = "voice a instrument=flute\nS -> 1 (2 & cc(101, 0) cc(100, 0) bend(1) bend(-1) bend(0))"
    assert messages(text)[:-1] == [
        (0, "program", 73),
        (0, "on", 60, 80),
        (1, "off", 60, 64),
        (1, "cc", 101, 0),
        (1, "cc", 100, 0),
        (1, "bend", 127, 127),
        (1, "bend", 0, 0),
        (1, "bend", 0, 64),
        (1, "on", 62, 80),
    ]


def test_the_program_follows_each_bank_select():
    text = "voice a instrument=flute\nS -> cc(0, 1) cc(32, 2) cc(74, 9) 1 cc(32, 3) 2"
    assert [each for each in messages(text) if each[1] != "off"] == [
        *[(0, "cc", 0, 1), (0, "cc", 32, 2), (0, "program", 73), (0, "cc", 74, 9)],
        (0, "on", 60, 80),
        *[(1, "cc", 32, 3), (1, "program", 73), (1, "on", 62, 80)],
    ]
    assert told("S -> cc(0, 1) 1") == "cc@0 on@0 off@1"


def test_a_vanishing_note_has_a_proper_on_and_off():
    sent = messages("S -> repeat(40) 1/100000 r 2/1000000")
    assert [kind for _, kind, *_ in sent] == ["on", "off"] * (len(sent) // 2)
    assert all(on[0] < off[0] for on, off in zip(sent[::2], sent[1::2], strict=True))
    assert sent[-1][2] == 62


def test_lines_in_tuplets_do_not_drift():
    parts = {60: 2, 62: 3, 64: 5, 65: 7, 67: 11}
    sent = messages("S -> loop 1/2 & loop 2/3 & loop 3/5 & loop 4/7 & loop 5/11", bars=1000)
    for pitch, count in parts.items():
        beats = [each[0] for each in sent if each[1:3] == ("on", pitch)]
        assert beats[::count] == list(range(4000))
        assert abs(beats[-1] - 4000 + Fraction(1, count)) <= Fraction(1, 2 * PULSES_PER_BEAT)


def test_the_messages_are_the_same_however_the_passages_fall():
    text = (
        "swing 2/3\nvoice a channel=1\nvoice b channel=1\n"
        "S -> legato(3) repeat(40) (1 | 2)/2 & voice(b) repeat(30) (cc(1, 2) (1 | 2*5 | 1/3))"
    )
    sliced = derivation(text)
    passages = [sliced.advance(beat * TICKS_PER_BEAT) for beat in range(1, 160)]
    assert sequenced(sliced.grammar.heading, passages) == messages(text)


@pytest.mark.parametrize(
    ("piece", "expected"),
    [
        ("(1 2)/2 3", "on@0 off@2/3 on@2/3 off@1 on@1 off@2"),
        ("(1 2 3 4)/4", "on@0 off@1/3 on@1/3 off@2/3 on@2/3 off@5/6 on@5/6 off@1"),
        ("(1 2 3)/3", "on@0 off@1/3 on@1/3 off@2/3 on@2/3 off@1"),
        ("(r r r 1 r r)/6", "on@1/2 off@2/3"),
        ("r/2 legato(2/3) 1/2", "on@2/3 off@8/9"),
        ("r/2 $x = legato(2/3) 1/2 $x", "on@2/3 off@8/9"),
        ("r/2 cc(1, 1) 1", "cc@2/3 on@2/3 off@5/3"),
    ],
)
def test_swing_moves_eighths_and_leaves_tuplets(piece, expected):
    assert told(f"swing 2/3\nS -> {piece}") == expected


def test_swing_leaves_the_written_notes_alone():
    assert score("swing 2/3\nS -> (1 2)/2") == "0:1/2:60 1/2:1/2:62"


def test_note_ends_follow_a_change_of_tempo():
    timed, seconds = in_seconds(*render("tempo 120\nS -> 1*2 2 r & r tempo(60)"))
    assert [time for time, _ in timed] == pytest.approx([0, 1.5, 1.5, 2.5])
    assert seconds == pytest.approx(3.5)
