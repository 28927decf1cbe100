"""The chord under a player's hand, and the chords of a band."""

import random
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import pytest

import perform
from perform.models.following.band_chords import chords_of
from perform.models.following.held_chord import ChordRecognizer
from perform.music.chord import read_chord
from perform.music.notes import Note

QUALITIES = {
    "": (0, 4, 7), "m": (0, 3, 7), "dim": (0, 3, 6), "aug": (0, 4, 8), "6": (0, 4, 7, 9),
    "m6": (0, 3, 7, 9), "7": (0, 4, 7, 10), "maj7": (0, 4, 7, 11), "m7": (0, 3, 7, 10),
    "mmaj7": (0, 3, 7, 11), "m7b5": (0, 3, 6, 10), "dim7": (0, 3, 6, 9), "aug7": (0, 4, 8, 10),
    "7sus4": (0, 5, 7, 10), "7b9": (0, 4, 7, 10, 13), "7#9": (0, 4, 7, 10, 15),
    "sus4": (0, 5, 7), "sus2": (0, 2, 7),
}  # fmt: skip
ONE_ROOT = ("", "m", "dim", "7", "maj7", "mmaj7")  # no other chord has their tones
C_MAJOR = (0, 2, 4, 5, 7, 9, 11)


def play(strikes, length=0.5, pedal=None, gap=1.0, scale=(), roll=0.008, beats=None):
    """Return the chord after each strike. `pedal` is None, "held" or "changed".

    `roll` is the time between a strike's keys, and `beats` the band's beats a second.
    """
    events = [(0, (0xB0, 64, 127))] if pedal else []
    for number, keys in enumerate(strikes):
        start, following = number * gap, [key for s in strikes[number + 1 :][:1] for key in s]
        for place, key in enumerate(keys):
            end = min(length, gap - 0.01) if key in following else length
            events.append((start + roll * place, (0x90, key, 80)))
            events.append((start + end + 0.008 * place * (end == length), (0x80, key, 0)))
        if pedal == "changed":
            events += [(start + 0.06, (0xB0, 64, 0)), (start + 0.15, (0xB0, 64, 127))]
        events.append((start + 0.9 * gap, None))
    recognizer, found = ChordRecognizer(scale), []
    for time, message in sorted(events, key=lambda event: event[0]):
        if message:
            recognizer.hear(time, bytes(message), beats and time * beats % 4)
        else:
            found.append(recognizer.chord())
    return found


def symbols(*arguments, **options):
    return " ".join(map(str, play(*arguments, **options)))


def note(beat, length, pitch, voice="piano"):
    return Note(Fraction(beat), Fraction(length), pitch, 80, voice, 0, "")


@pytest.mark.parametrize(
    ("length", "pedal"), [(0.05, None), (1.08, None), (0.5, "held"), (1.08, "changed")]
)
def test_a_close_chord_is_what_it_spells_in_every_inversion_and_key(length, pedal):
    chance, cases = random.Random(f"{length}{pedal}"), []
    for quality, steps in QUALITIES.items():
        for root in range(12):
            for bass in steps if steps[-1] < 12 else [0]:
                low = chance.choice((36, 48, 60)) + (root + bass) % 12
                keys = [low + (step - bass) % 12 for step in steps]
                cases.append((root, quality, bass, chance.sample(keys, len(keys))))
    cases = chance.sample(cases, 250)
    found = play([keys for *_, keys in cases], length, pedal)
    for (root, quality, bass, keys), chord in zip(cases, found, strict=True):
        assert set(chord.pitch_classes) == {key % 12 for key in keys}
        assert chord.bass == min(keys) % 12
        if bass == 0 or quality in ONE_ROOT:
            assert (chord.root, chord.quality) == (root, quality)
        assert read_chord(str(chord)).root.semitone % 12 == chord.root


@pytest.mark.parametrize("steps", [(0,), (0, 7), (0, 12), (0, 7, 12)])
@pytest.mark.parametrize("length", [0.3, 1.05])
def test_the_key_supplies_a_missing_third(steps, length):
    strikes = [[root + step for step in steps] for root in (48, 45, 41, 43, 40, 50)]
    assert symbols(strikes, length, scale=C_MAJOR) == "C Am F G Em Dm"


@pytest.mark.parametrize("steps", [(0,), (0, 7)])
@pytest.mark.parametrize("beats", [None, 2, 1.7])
def test_bare_roots_in_any_order_take_the_keys_thirds(steps, beats):
    names = {48: "C", 50: "Dm", 52: "Em", 41: "F", 43: "G", 45: "Am", 46: "Bb"}
    roots = random.Random(f"{steps}{beats}").choices(list(names), k=40)
    strikes = [[root + step for step in steps] for root in roots]
    assert symbols(strikes, scale=C_MAJOR, beats=beats).split() == [names[r] for r in roots]


def test_a_pianist_keeps_their_own_key_against_the_bands():
    figure = [[45], [52], [61], [52], [50], [57], [66], [57], [52], [59], [68], [59]]
    assert play([*figure * 2, [45, 52]], 0.4, gap=0.45, scale=C_MAJOR)[-1].symbol == "A"


@pytest.mark.parametrize("length", [0.3, 1.03])
@pytest.mark.parametrize("roll", [0.03, 0.09])
def test_a_rolled_chord_is_what_it_spells(length, roll):
    chance = random.Random(f"{length}{roll}")
    chart = [(chance.randrange(12), chance.choice((*ONE_ROOT, "sus4", "aug"))) for _ in range(40)]
    strikes = [[48 + root + step for step in QUALITIES[quality]] for root, quality in chart]
    assert [chord[:2] for chord in play(strikes, length, roll=roll)] == chart


def test_shell_voicings_are_seventh_chords():
    assert symbols([[50, 53, 60], [43, 53, 59], [48, 52, 59]]) == "Dm7 G7 Cmaj7"
    assert symbols([[50, 60], [43, 53], [48, 59]], scale=C_MAJOR) == "Dm7 G7 Cmaj7"


def test_a_bass_that_alternates_keeps_the_chord():
    strikes = [[36], [52, 55, 60], [43], [52, 55, 60]] * 2
    assert {chord.symbol for chord in play(strikes, 0.3, gap=0.5)} == {"C"}


def test_the_model_follows_arpeggios():
    bars = [(48, 55, 64, 55), (45, 52, 60, 52), (41, 48, 57, 48), (43, 50, 59, 50)]
    found = play([[key] for bar in bars for key in bar], 0.28, gap=0.3)
    assert [chord.symbol for chord in found[3::4]] == ["C", "Am", "F", "G"]


def test_a_melody_and_lifting_fingers_leave_the_chord():
    recognizer = ChordRecognizer()
    assert recognizer.chord() is None
    for key in (48, 52, 55, 58):
        recognizer.hear(0, (0x90, key, 80))
    messages = [(0x90, key, velocity) for key in range(72, 84) for velocity in (80, 0)]
    messages += [(0x80, key, 0) for key in (48, 52, 55, 58)] + [(0xF8,), (0xC0, 1), ()]
    for number, message in enumerate(messages, 1):
        recognizer.hear(0.1 * number, message)
        assert str(recognizer.chord()) == "C7"


def test_one_finger_can_change_a_held_chord():
    recognizer = ChordRecognizer()
    for key in (48, 52, 55):
        recognizer.hear(0, (0x90, key, 80))
    recognizer.hear(1, (0x90, 53, 80))
    recognizer.hear(1.05, (0x80, 52, 0))
    assert str(recognizer.chord()) == "Csus4"


def test_a_finger_that_stays_down_belongs_to_the_next_chord():
    recognizer = ChordRecognizer()
    for time, velocity, keys in [(0, 80, (48, 52, 55)), (0.9, 0, (48, 52)), (1, 80, (47, 50, 53))]:
        for key in keys:
            recognizer.hear(time, (0x90, key, velocity))
    assert str(recognizer.chord()) == "G7/B"


def test_any_messages_at_any_times_give_a_readable_chord():
    chance, recognizer, time = random.Random(1), ChordRecognizer(C_MAJOR), 0
    recognizer.hear(time, (0x90, 60, 80))
    for _ in range(400):
        time += chance.choice((0, 0.01, 0.2, 0.6, 1e4, -1e4))
        message = (chance.choice((0x80, 0x90, 0xB0)), chance.randrange(128), chance.randrange(128))
        recognizer.hear(time, message)
        assert read_chord(str(recognizer.chord()))


@pytest.mark.parametrize("lengths", [(4,), (1, 2, 3), (0.5, 1.5)])
def test_block_chords_over_a_bass_are_exact(lengths):
    chance, notes, expected, beat = random.Random(2), [], [], 0
    chart = [(root, quality) for root in range(12) for quality in QUALITIES]
    for root, quality in chance.sample(chart, len(chart)):
        length = chance.choice(lengths)
        notes += [note(beat, length, 60 + root + step) for step in QUALITIES[quality]]
        notes.append(note(beat, length, 36 + root, "bass"))
        expected.append((beat, (root, quality, root)))
        beat += length
    assert chords_of(notes) == expected


def test_a_waltz_changes_on_its_barlines():
    notes = []
    for bar, (bass, *triad) in enumerate([(36, 55, 60, 64), (45, 57, 60, 64), (43, 53, 59, 62)]):
        notes.append(note(3 * bar, 1, bass, "bass"))
        notes += [note(3 * bar + beat, 1, pitch) for beat in (1, 2) for pitch in triad]
    assert [(b, str(chord)) for b, chord in chords_of(notes, 3)] == [(0, "C"), (3, "Am"), (6, "G7")]


def test_a_scale_has_no_chord_and_an_arpeggio_has():
    assert chords_of([]) == []
    assert chords_of([note(i / 2, 0.5, 60 + step) for i, step in enumerate(C_MAJOR)]) == []
    arpeggio = [note(beat, 1, pitch) for beat, pitch in enumerate((57, 60, 64, 69))]
    assert [(beat, str(chord)) for beat, chord in chords_of(arpeggio)] == [(0, "Am")]


def test_drums_and_a_legato_melody_have_no_chord():
    drums = [note(beat, 1, key)._replace(channel=10) for beat in range(8) for key in (36, 40, 43)]
    tune = [note(i, 1.2, 60 + step) for i, step in enumerate((0, 4, 7, 9, 7, 5, 4, 2, 0))]
    assert chords_of(drums) == chords_of(drums + tune) == []


def test_block_chords_may_change_under_a_bass_note_that_lasts():
    notes = [note(0, 1.5, pitch) for pitch in (62, 66, 69)]
    notes += [note(1.5, 1.5, pitch) for pitch in (69, 73, 76, 79)]
    notes += [note(beat, 1, pitch, "bass") for beat, pitch in enumerate((38, 38, 45))]
    assert [(beat, str(chord)) for beat, chord in chords_of(notes, 3)] == [(0, "D"), (1.5, "A7")]


@pytest.mark.parametrize(
    ("name", "bar", "band", "chart"),
    [("blues", 4, "Sax & Piano", "$changes"), ("waltz", 3, "Tune & Chords", "$chords")],
)
def test_a_shipped_band_is_heard_to_play_its_chart(name, bar, band, chart):
    text = (Path(__file__).parents[2] / "grammars" / f"{name}.grammar").read_text()
    piece = perform.parse("voice chart\n" + text.replace(band, f"voice(chart) {chart} & {band}"))
    notes = perform.render(piece, bars=96, seed=20).notes
    found = chords_of([n for n in notes if n.voice != "chart"], bar)
    written = [set() for _ in range(96 * bar)]
    for each in (n for n in notes if n.voice == "chart"):
        for tones in written[int(each.beat) : int(each.beat + each.length)]:
            tones.add(each.pitch % 12)
    named = [[chord for start, chord in found if start <= beat][-1] for beat in range(96 * bar)]
    right = sum(tones == set(c.pitch_classes) for tones, c in zip(written, named, strict=True))
    assert right / (96 * bar) > 0.9


def test_it_needs_no_numpy():
    code = "import sys, perform.models.following.held_chord as c; c.ChordRecognizer()\n"
    subprocess.run([sys.executable, "-c", code + "assert 'numpy' not in sys.modules"], check=True)
