from fractions import Fraction
from itertools import product

import pytest
from music21 import key as their_key

from perform.music.beat import divided, next_multiple, to_beats, to_ticks
from perform.music.general_midi import DRUMS, INSTRUMENTS, find_program
from perform.music.key import SCALES, key_of
from perform.music.memo import Memo
from perform.music.pitch import (
    OCTAVE,
    SEMITONE,
    VOICING_OCTAVE,
    note_name,
    parts,
    read_note,
    unvoiced,
)

MODES = ["major", "minor", "dorian", "phrygian", "lydian", "mixolydian", "locrian"]


def test_a_pitch_keeps_its_parts_apart():
    for step, octave, offset in product([-9, 0, 1000], repeat=3):
        pitch = step + octave * OCTAVE + offset * SEMITONE
        assert parts(pitch) == (step, octave, offset)
        assert parts(-pitch) == (-step, -octave, -offset)
        assert unvoiced(pitch - 2 * VOICING_OCTAVE) == pitch


def test_note_names_read_back():
    assert [read_note(note_name(n)).semitone for n in range(12, 128)] == list(range(12, 128))
    assert [read_note(name).semitone for name in ("cb4", "B#3", "BB3")] == [59, 60, 58]


@pytest.mark.parametrize("scale", SCALES)
def test_any_note_is_spelled_in_any_key(scale):
    key = key_of(read_note("Eb"), SCALES[scale])
    for semitone in range(40, 80):
        raised, lowered = key.spell(semitone), key.spell(semitone, flat=True)
        assert key.semitones[raised] == key.semitones[lowered] == semitone
        assert parts(lowered)[2] <= 0 <= parts(raised)[2]


@pytest.mark.parametrize("mode", MODES)
def test_modes_and_their_signatures_agree_with_music21(mode):
    for tonic in "CDEFGAB":
        ours, theirs = key_of(read_note(tonic), SCALES[mode]), their_key.Key(tonic, mode)
        assert ours.signature() == (theirs.sharps, mode == "minor")
        assert [ours.midi[step] for step in range(8)] == [each.midi for each in theirs.pitches]


def test_time_is_exact_and_whole_where_it_can_be():
    assert type(to_ticks(Fraction(1, 7))) is type(divided(Fraction(3, 2), Fraction(1, 2))) is int
    assert to_beats(17 * to_ticks(Fraction(1, 17))) == 1
    assert [next_multiple(time, 4) for time in (0, Fraction(7, 2), 4)] == [4, 4, 8]


def test_general_midi():
    assert len(set(INSTRUMENTS)) == 128
    assert [find_program(name) for name in ("Piano", "French Horn", "flute", "x")] == [
        0,
        60,
        73,
        None,
    ]
    assert set(DRUMS.values()) == set(range(35, 82))
    assert [DRUMS[name] for name in ("kick", "open-hat", "ride", "cowbell")] == [36, 46, 51, 56]


def test_a_memo_computes_once_and_stays_small():
    asked = []
    memo = Memo(lambda number: asked.append(number) or -number, most=4)
    assert [memo[1], memo[1], asked] == [-1, -1, [1]]
    assert [memo[number] for number in range(100)][-1] == -99
    assert len(memo) <= 4
