import re

import pytest

import perform
from perform.files.patch.schema import Assignment, Trigger

EXAMPLE = """grammar = "canon"
seed = 7

[clock]
source = "internal"        # or "midi", "link"
send = ["Minilogue"]

[input]
port = "Keystation"
thru = "lead"

[voices.bass]
port = "Minilogue"
channel = 2
latency_ms = -12

[controls]
cc74 = "daring"
cc21 = "Vary.2"
cc67 = "answer"
note36 = "scene:quiet"

[continuator]
mode = "answer"
voice = "lead"

[scenes.quiet]
set = { daring = 0.1, "Subject.1" = 6 }
mute = ["bass"]
glide_bars = 4
"""


@pytest.fixture
def load(tmp_path):
    def load(text):
        (tmp_path / "rig.toml").write_bytes(text.encode())
        return perform.load(tmp_path / "rig.toml")

    return load


def test_every_part_of_a_patch_is_read(load):
    patch = load(EXAMPLE).patch
    assert (patch.seed, patch.clock_outputs, patch.inputs, patch.thru) == (
        7,
        ("Minilogue",),
        ("Keystation",),
        "lead",
    )
    assert (patch.voices["bass"].channel, patch.voices["bass"].latency_ms) == (2, -12)
    assert patch.controls[Trigger("note", 36)] == Assignment("scene:quiet")
    assert (patch.continuator.mode, patch.continuator.voice) == ("answer", "lead")
    assert patch.scenes["quiet"].values == {"daring": 0.1, "Subject.1": 6}


@pytest.mark.parametrize(
    "retyped",
    [
        "\ufeff" + EXAMPLE,
        EXAMPLE.replace("\n", "\r\n\r\n"),
        EXAMPLE.replace(" = ", "\t=\t"),
        EXAMPLE.replace("[clock]", "[Clock]")
        .replace("cc74", "CC74")
        .replace("internal", "Internal"),
        EXAMPLE.replace('"Subject.1"', "Subject.1").replace('["bass"]', '"bass"'),
    ],
)
def test_a_patch_as_people_type_it_is_the_same_patch(load, retyped):
    assert load(retyped).patch == load(EXAMPLE).patch


@pytest.mark.parametrize(
    ("old", "new", "line", "says"),
    [
        ("seed = 7", "sed = 7", 2, "did you mean seed?"),
        ("latency_ms", "latency", 15, "did you mean latency_ms?"),
        ("[clock]", "[clok]", 4, "did you mean clock?"),
        ("channel = 2", "channel = 17", 14, "from 1 to 16"),
        ("channel = 2", 'channel = "2"', 14, "whole number"),
        ("channel = 2", "channel = true", 14, "whole number"),
        ("-12", "nan", 15, "a number from"),
        ("voices.bass", "voices.bas", 12, "did you mean bass?"),
        ('"daring"', '"darin"', 18, "did you mean daring?"),
        ('"daring"', '{ to = "daring", range = [0, 2] }', 18, "goes from 0 to 1"),
        ('"daring"', '"open:other"', 18, "cannot be given"),
        ("Vary.2", "Vary.99", 19, "Vary has"),
        ("cc21", "cc210", 19, "up to 127"),
        ("scene:quiet", "scene:loud", 21, "unknown scene loud"),
        ('mode = "answer"', 'mode = "trad"', 24, "did you mean trade?"),
        ("daring = 0.1", "daring = 3", 28, "goes from 0 to 1"),
        ('["bass"]', '["tuba"]', 29, "unknown voice tuba"),
        ('"Keystation"', "Keystation", 9, "straight quotes"),
        ('"canon"', '"cannon.grammar"', 1, "no such file"),
        ('grammar = "canon"', "", 1, "names its grammar"),
        ("seed = 7", "seed = " + "[" * 5000, 1, "too deep"),
    ],
)
def test_a_mistake_is_refused_with_its_line_and_a_hint(load, old, new, line, says):
    with pytest.raises(perform.PerformError, match=rf"rig\.toml:{line}:\d+: .*{re.escape(says)}"):
        load(EXAMPLE.replace(old, new))


def test_a_patch_renders_by_its_seed_and_values_unless_others_are_given(load):
    piece = load('grammar = "canon"\nseed = 7\n[set]\ndaring = 1\ntempo = 100')

    def notes(piece, **options):
        return perform.render(piece, bars=16, **options).notes

    assert notes(piece) == notes("canon", seed=7, settings={"daring": 1}) != notes("canon", seed=7)
    assert perform.render(piece, bars=1).heading.tempo == 100
    assert notes(piece, seed=8, settings={"daring": 0.3}) == notes("canon", seed=8)


@pytest.mark.parametrize("name", ["laptop", "keyboard-and-daw", "hardware"])
def test_the_shipped_patches_check_clean(name):
    assert perform.check(name) == []
