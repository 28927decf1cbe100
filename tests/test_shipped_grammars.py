"""The shipped grammars load cleanly, can be played on their instruments, and keep their form."""

from collections import defaultdict
from fractions import Fraction
from functools import cache
from itertools import pairwise
from pathlib import Path

import pytest

import perform
from perform.derive.derivation import Derivation
from perform.derive.timeline import Heard, Timeline
from perform.music.beat import to_beats, to_ticks
from perform.music.general_midi import PROGRAMS
from perform.music.score import Figure, FigureNote

GRAMMARS = {
    path.stem: path for path in sorted(Path(__file__).parents[1].glob("grammars/*.grammar"))
}
SEEDS = (1, 2, 3)
BARS = 96

# Sounding ranges as MIDI numbers. The synthesizers get what is useful on a keyboard.
COMPASS = {
    "alto-sax": (49, 80),
    "celesta": (60, 108),
    "cello": (36, 76),
    "clarinet": (50, 91),
    "contrabass": (28, 60),
    "flute": (60, 96),
    "harp": (24, 103),
    "marimba": (45, 96),
    "piano": (21, 108),
    "pizzicato": (28, 88),
    "polysynth": (36, 96),
    "saw": (28, 96),
    "synth-bass": (24, 60),
    "tubular-bells": (60, 77),
    "upright-bass": (28, 60),
    "vibraphone": (53, 89),
    "viola": (48, 84),
    "violin": (55, 96),
    "warm-pad": (36, 96),
}
COMPASS_OF_PROGRAM = {PROGRAMS[name]: compass for name, compass in COMPASS.items()}

each_grammar = pytest.mark.parametrize("name", GRAMMARS)


@cache
def piece(name):
    return perform.load(GRAMMARS[name])


@cache
def performances(name):
    """Notes for several seeds as written, with all knobs at one end, and with each at its ends."""
    knobs = piece(name).grammar.knobs
    ends = [{k: getattr(knob, end) for k, knob in knobs.items()} for end in ("lowest", "highest")]
    trials = [(seed, settings) for seed in SEEDS for settings in ({}, *ends)]
    trials += [(SEEDS[0], {k: value}) for end in ends for k, value in end.items()]
    bars = None if name == "plant" else BARS
    return [
        perform.render(piece(name), bars=bars, seed=seed, settings=settings).notes
        for seed, settings in trials
    ]


def part(notes, voice):
    return [note for note in notes if note.voice == voice]


def out_of_range(name, voices_and_pitches):
    programs = {voice.name: voice.program for voice in piece(name).grammar.heading.voices}
    return {
        (voice, pitch)
        for voice, pitch in voices_and_pitches
        if voice != "drums"
        for low, high in [COMPASS_OF_PROGRAM[programs[voice]]]
        if not low <= pitch <= high
    }


@each_grammar
def test_it_checks_clean(name):
    assert perform.check(piece(name)) == []


@each_grammar
def test_it_introduces_itself_and_leaves_the_seed_open(name):
    text = GRAMMARS[name].read_text(encoding="utf-8")
    first, second = text.splitlines()[:2]
    assert first.startswith("# ")
    assert first.endswith(".")
    assert second in ("", "#")
    assert piece(name).grammar.heading.title != name
    assert piece(name).grammar.seed is None


@each_grammar
def test_it_sounds_from_the_first_beat_with_dynamics(name):
    for notes in performances(name):
        assert notes[0].beat == 0
        assert len({note.velocity for note in notes}) > 2


@each_grammar
def test_seeds_and_every_knob_change_the_music(name):
    def music(seed, settings):
        passages = perform.render(piece(name), bars=48, seed=seed, settings=settings).passages()
        return [([event[:5] for event in each.events], each.changes) for each in passages]

    assert music(1, {}) != music(2, {})
    needs_a_player = {"gap", "daring", "space"} if name == "duet" else set()
    for k, knob in piece(name).grammar.knobs.items():
        if k not in needs_a_player:
            assert music(1, {k: knob.lowest}) != music(1, {k: knob.highest}), k


@each_grammar
def test_it_stays_within_its_instruments(name):
    played = {(note.voice, note.pitch) for notes in performances(name) for note in notes}
    assert out_of_range(name, played) == set()


@pytest.mark.parametrize(
    ("name", "voice", "period"),
    [
        ("blues", "bass", 1),
        ("blues", "drums", 4),
        ("canon", "bass", 3),
        ("canon", "harp", 3),
        ("duet", "bass", 8),
        ("duet", "harp", 4),
        ("duet", "pad", 8),
        ("plant", "trunk", 4),
        ("techno", "acid", 128),
        ("techno", "drums", 128),
        ("waltz", "bass", 3),
    ],
)
def test_it_keeps_the_bar(name, voice, period):
    for notes in performances(name):
        onsets = {note.beat for note in part(notes, voice)}
        assert onsets >= set(range(0, int(notes[-1].beat) - period, period))


@pytest.mark.parametrize(
    ("name", "lengths"),
    [
        ("blues", {"Sax": 48, "Piano": 48, "Bass": 48, "Drums": 48}),
        ("canon", {"Tune": 60, "Subject": 3, "Slow": 3, "Close": 3}),
        ("techno", dict.fromkeys(["Kicks", "Hats", "Rims", "Claps", "Acid", "Stabs", "Break"], 32)),
        ("waltz", {"Tune": 24, "Chords": 24}),
    ],
)
def test_its_parts_are_as_long_as_each_other(name, lengths):
    """Under `&` a short part would go unnoticed, so each is played under `lasts`."""
    names = ["changes", "next", "theme", "riff", "chords", "idea", "sequel"]
    bindings = " ".join(f'${each} = "I"*3' for each in names)
    parts = " ".join(f"lasts({beats}) {rule}" for rule, beats in lengths.items())
    text = GRAMMARS[name].read_text(encoding="utf-8")
    trial = f"Trial -> {bindings} repeat(20) ({parts})\n{text}"
    assert perform.render(perform.parse(trial), seed=1).notes


def test_the_canon_is_strict():
    for notes in performances("canon"):
        lead = [(n.beat + 12, n.length, n.pitch - 12) for n in part(notes, "lead")]
        assert [note[:3] for note in part(notes, "follower")] == lead


def test_the_canon_sounds_one_triad_on_every_strong_beat():
    triads = [
        {root, (root + third) % 12, (root + 7) % 12} for root in range(12) for third in (3, 4)
    ]
    pulse = Fraction(3, 2)
    for notes in performances("canon"):
        sounding = defaultdict(set)
        for note in notes:
            for count in range(-(-note.beat // pulse), -(-(note.beat + note.length) // pulse)):
                sounding[count].add(note.pitch % 12)
        assert all(any(tones <= triad for triad in triads) for tones in sounding.values())


def test_the_canon_has_the_names_that_patches_rely_on():
    def lead(settings):
        return part(perform.render(piece("canon"), bars=8, seed=1, settings=settings).notes, "lead")

    daring = piece("canon").grammar.knobs["daring"]
    assert (daring.lowest, daring.highest) == (0, 1)
    assert lead({"Vary.2": 0}) != lead({"Vary.2": 1000})
    assert lead({"Subject.1": 1000}) != lead({"Subject.2": 1000})


def test_the_blues_comes_home_every_twelve_bars():
    for notes in performances("blues"):
        assert {note.pitch % 12 for note in part(notes, "bass") if note.beat % 48 == 0} == {5}


def test_the_techno_filter_sweeps_without_jumps():
    passages = perform.render(piece("techno"), bars=32, seed=1).passages()
    values = [change.value for each in passages for change in each.changes]
    assert max(values) - min(values) > 60
    assert max(abs(after - before) for before, after in pairwise(values)) <= 1


def test_the_plant_ends_by_itself_on_a_barline():
    rendering = perform.render(piece("plant"), seed=1)
    assert rendering.remarks == []
    assert max(note.beat + note.length for note in rendering.notes) % 4 == 0


def test_the_tintinnabuli_piano_rings_one_triad_and_phrases_start_on_barlines():
    for notes in performances("tintinnabuli"):
        assert {note.pitch % 12 for note in part(notes, "piano")} <= {2, 5, 9}
        assert {note.beat % 4 for note in part(notes, "drone")} == {0}


def test_the_waltz_tune_closes_each_period_on_the_root():
    for notes in performances("waltz"):
        last_bars = defaultdict(set)
        for note in notes:
            if note.beat % 48 == 45:
                last_bars[note.beat].add(note.pitch % 12)
        assert [len(tones) for tones in last_bars.values()] == [1] * (BARS // 16)


def test_the_duet_is_only_its_accompaniment_while_nobody_plays():
    for notes in performances("duet"):
        assert {note.voice for note in notes} == {"harp", "pad", "bass"}


def test_the_duet_makes_a_canon_of_the_phrase_and_answers_it():
    class Replier:
        def answer(self, question, at):
            return Figure((FigureNote(0, 1, 40, 80),), question.beats)

    phrase = Figure((FigureNote(0, 1, 64, 80), FigureNote(1, 2, 67, 80)), 4)
    duet = piece("duet")
    timeline = Timeline([*duet.opening({"daring": 0})[0], Heard(to_ticks(8), phrase, 0)])
    events = Derivation(duet.grammar, 1, timeline, models=Replier()).advance(to_ticks(256)).events
    parts = defaultdict(list)
    for start, voice, pitch, *_ in events:
        parts[duet.grammar.heading.voices[voice].name].append((to_beats(start), pitch))
    assert [(beat % 4, pitch) for beat, pitch in parts["lead"][:2]] == [(0, 64), (1, 67)]
    assert parts["follower"] == [
        (beat + 4, pitch - 12) for beat, pitch in parts["lead"] if beat + 4 < 256
    ]
    assert {pitch for _, pitch in parts["reply"]} == {64}
