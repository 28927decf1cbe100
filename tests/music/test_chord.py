import pytest
from music21 import harmony, roman

from perform.music.chord import read_chord
from perform.music.key import SCALES, key_of
from perform.music.pitch import read_note

ROOTS = ["C", "F#", "Bb", "Eb", "B"]
# Ours, and music21's where it spells them otherwise.
SUFFIXES = {
    each: each
    for each in [
        "m",
        "7",
        "maj7",
        "m7",
        "m7b5",
        "dim",
        "dim7",
        "aug",
        "sus4",
        "sus2",
        "6",
        "m6",
        "9",
        "m9",
    ]
}
SUFFIXES |= {each: each for each in ["7b9", "7#9", "7sus4", "add9", "11", "13", "mM7"]}
SUFFIXES |= {"": "", "°": "dim", "°7": "dim7", "ø": "m7b5", "maj9": "M9", "+": "aug", "5": "power"}


def semitones(symbol, tonic="C", scale="major"):
    key = key_of(read_note(tonic), SCALES[scale])
    return [key.semitones[tone.pitch] for tone in read_chord(symbol).in_key(key)]


def classes(numbers):
    return {number % 12 for number in numbers}


@pytest.mark.parametrize(("ours", "theirs"), SUFFIXES.items())
def test_symbols_agree_with_music21(ours, theirs):
    for root in ROOTS:
        expected = harmony.ChordSymbol(root[0] + root[1:].replace("b", "-") + theirs)
        tones = semitones(root + ours, "E", "minor-pentatonic")
        assert classes(tones) == set(expected.pitchClasses)
        assert tones == sorted(tones)
        assert tones[0] == read_note(root).semitone


@pytest.mark.parametrize("tonic", ROOTS)
@pytest.mark.parametrize(
    ("scale", "numerals"),
    [
        ("major", "I ii iii IV V vi viio V7 ii7 viiø7 viio7 bVII bII bVI iv V7/V V/ii viio7/V"),
        ("minor", "i iio III iv v V VI VII V7 iiø7 V7/III"),
    ],
)
def test_numerals_agree_with_music21(tonic, scale, numerals):
    name = tonic[0] + tonic[1:].replace("b", "-")
    for numeral in numerals.split():
        expected = roman.RomanNumeral(numeral, name if scale == "major" else name.lower())
        tones = semitones(numeral, tonic, scale)
        assert classes(tones) == set(expected.pitchClasses), numeral
        assert 60 <= tones[0] < 72


def test_a_numeral_takes_its_quality_from_its_writing_and_not_from_the_key():
    assert semitones("IV7") == [65, 69, 72, 75]
    assert semitones("bVII", scale="minor") == semitones("bVII") == [70, 74, 77]


def test_numerals_count_in_the_major_scale_where_the_key_has_not_seven_tones():
    assert semitones("IV", scale="pentatonic") == semitones("IV", scale="chromatic") == [65, 69, 72]


def test_a_slash_bass_lies_just_below():
    assert semitones("C/E") == [52, 60, 64, 67]
    assert semitones("G7/F") == [65, 67, 71, 74, 77]


@pytest.mark.parametrize("text", ["", "H", "Cx", "C/", "VIII", "V/C"])
def test_what_is_no_chord(text):
    assert read_chord(text) is None
