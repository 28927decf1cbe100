"""The shipped grammars load cleanly, can be played on their instruments, and keep the bar."""

import pytest

import perform
from perform.live.messages import Key
from perform.music.general_midi import PROGRAMS
from tests.harmony_rig import install_small_harmonizer, parts_of
from tests.live.conductor.stage import Stage
from tests.repertoire import GRAMMARS, part, performances, piece, rendering

# Sounding ranges as MIDI numbers. The synthesizers get what is useful on a keyboard.
COMPASS = {
    "alto-sax": (49, 80),
    "celesta": (60, 108),
    "cello": (36, 76),
    "choir": (40, 81),
    "clarinet": (50, 91),
    "contrabass": (28, 60),
    "flute": (60, 96),
    "fretless": (28, 67),
    "harmonium": (48, 84),
    "harp": (24, 103),
    "kalimba": (60, 91),
    "marimba": (45, 96),
    "oboe": (58, 91),
    "organ": (36, 96),
    "piano": (21, 108),
    "pizzicato": (28, 88),
    "polysynth": (36, 96),
    "saw": (28, 96),
    "sitar": (48, 84),
    "synth-bass": (24, 60),
    "tubular-bells": (60, 77),
    "upright-bass": (28, 60),
    "vibraphone": (53, 89),
    "viola": (48, 84),
    "violin": (55, 96),
    "warm-pad": (36, 96),
}
COMPASS_OF_PROGRAM = {PROGRAMS[name]: compass for name, compass in COMPASS.items()}

# These knobs wait for a player, or for the marks that make a taste.
IDLE_KNOBS = {"duet": {"gap", "daring", "space"}, "pupil": {"draws"}, "choir": {"slower", "rests"}}

# The hymn needs a model, and has a test of its own.
each_grammar = pytest.mark.parametrize("name", [name for name in GRAMMARS if name != "hymn"])


def out_of_range(name, voices_and_pitches):
    programs = {voice.name: voice.program for voice in piece(name).grammar.heading.voices}
    return {
        (voice, pitch)
        for voice, pitch in voices_and_pitches
        if voice != "drums"
        for low, high in [COMPASS_OF_PROGRAM[programs[voice]]]
        if not low <= pitch <= high
    }


@pytest.mark.parametrize("name", GRAMMARS)
def test_it_checks_clean(name):
    assert perform.check(piece(name)) == []


@pytest.mark.parametrize("name", GRAMMARS)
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
        assert notes[0].beat < 1
        assert len({note.velocity for note in notes}) > 2


@each_grammar
def test_seeds_and_every_knob_change_the_music(name):
    def music(seed, **settings):
        passages = rendering(name, seed, **settings).passages()
        return [([event[:5] for event in each.events], each.changes) for each in passages]

    assert music(1) != music(2)
    for k, knob in piece(name).grammar.knobs.items():
        if k not in IDLE_KNOBS.get(name, ()):
            assert music(1, **{k: knob.lowest}) != music(1, **{k: knob.highest}), k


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
        ("chorale", "bass", 4),
        ("duet", "bass", 8),
        ("duet", "harp", 4),
        ("duet", "pad", 8),
        ("hilbert", "coarse", 64),
        ("phase", "steady", 3),
        ("plant", "trunk", 4),
        ("pupil", "flute", 12),
        ("row", "cello", 3),
        ("signal", "bass", 8),
        ("tabla", "drums", 16),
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
        ("fugue", {"Subject": 8, "Counter": 8, "Third": 8, "Episode(3)": 12, "Stretto": 16}),
        ("round", dict.fromkeys(["Call", "Thirds", "Descant", "Ground"], 12)),
        ("techno", dict.fromkeys(["Kicks", "Hats", "Rims", "Claps", "Acid", "Stabs", "Break"], 32)),
        ("waltz", {"Tune": 24, "Chords": 24}),
    ],
)
def test_its_parts_are_as_long_as_each_other(name, lengths):
    """Under `&` a short part would go unnoticed, so each is played under `lasts`."""
    names = ["changes", "next", "theme", "riff", "chords", "idea", "sequel", "turn", "run"]
    bindings = " ".join(f'${each} = "I"*{2 if each == "turn" else 3}' for each in names)
    parts = " ".join(f"lasts({beats}) {rule}" for rule, beats in lengths.items())
    text = GRAMMARS[name].read_text(encoding="utf-8")
    trial = f"Trial -> {bindings} repeat(20) ({parts})\n{text}"
    assert perform.render(perform.parse(trial), seed=1).notes


def test_the_hymn_is_set_in_four_parts(monkeypatch, tmp_path):
    install_small_harmonizer(monkeypatch, tmp_path)
    notes = perform.render("hymn", bars=8, seed=1).notes
    assert all({0, 16} <= {note.beat for note in each} for each in parts_of(notes))
    assert out_of_range("hymn", {(note.voice, note.pitch) for note in notes}) == set()


def test_the_choir_sings_back_in_four_parts_what_was_typed(tmp_path, monkeypatch):
    install_small_harmonizer(monkeypatch, tmp_path)
    stage, tune = Stage(tmp_path, pieces=("choir",), watched=True), [64, 62, 60, 62, 64, 65, 67]
    for pitch in tune:
        stage.do(Key(bytes((0x90, pitch, 88)))).wait(0.4).do(Key(bytes((0x80, pitch, 0)))).wait(
            0.35
        )
    stage.wait(14).finish()
    assert stage.pitches(1)[:7] == tune and all(map(stage.pitches, (2, 3, 4)))
    assert not stage.problems
