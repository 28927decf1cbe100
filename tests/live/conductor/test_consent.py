"""A file alone never reaches beyond this computer. Sockets are mocks, and Link is pretended."""

import io
import socket
import subprocess
import sys
from pathlib import Path
from unittest.mock import Mock

import pytest

import perform
from perform.cli import consent
from perform.files.patch.consent import answers_file
from perform.live.conductor.controls import osc
from tests.live.conductor.stage import Stage
from tests.live.port.rehearsal import Rehearsal

TUNE = "S -> loop 1"
SEND = '[osc]\nsend = "far.invalid:9000"'
LINK = '[clock]\nsource = "link"'
FAR = {
    SEND: "far.invalid:9000",
    '[osc]\nsend = "192.0.2.1:9000"': "192.0.2.1:9000",
    '[osc]\nsend = "127.0.0.1.far.invalid:9000"': "127.0.0.1.far.invalid:9000",
    '[osc]\nlisten = "0.0.0.0:9000"': "0.0.0.0:9000",
    LINK: "Ableton Link",
}


@pytest.fixture(autouse=True)
def network(monkeypatch):
    """Gets a call for each look-up, end of OSC and Link session."""
    network = Mock()
    for name in ("socket", "gethostbyname", "getaddrinfo"):
        monkeypatch.setattr(socket, name, getattr(network, name))
    for name in ("OscIn", "OscOut"):
        end = getattr(network, name)
        end.side_effect = lambda address, *_: Mock(address=address, waiting=[])
        monkeypatch.setattr(osc, name, end)
    network.link.side_effect = perform.PerformError("a pretended Link")
    monkeypatch.setattr(Rehearsal, "_join_link", lambda _, tempo: network.link())
    return network


@pytest.fixture
def ask(monkeypatch, capsys):
    """Runs the question with an answer typed at the terminal, and gives what was asked."""

    def ask(piece, typed, **plan):
        monkeypatch.setattr(consent, "_can_ask", lambda: True)
        monkeypatch.setattr(sys, "stdin", io.StringIO(typed))
        consent.ask_consent(perform.Plan((str(piece),), **plan))
        return capsys.readouterr().err

    return ask


def write_patch(folder, patch, name="piece.toml"):
    (folder / "piece.grammar").write_text(TUNE)
    (folder / name).write_text(f'grammar = "piece.grammar"\n{patch}')
    return folder / name


@pytest.mark.parametrize(("patch", "address"), FAR.items())
def test_without_consent_it_plays_on_and_says_how_to_allow_it(tmp_path, network, patch, address):
    stage = Stage(tmp_path, TUNE, patch).to_beat(2.5).finish()
    assert (network.mock_calls, stage.pitches()) == ([], [60, 60, 60])
    (told,) = stage.problems
    assert address in told
    assert "--allow-network" in told


@pytest.mark.parametrize(("patch", "address"), FAR.items())
def test_the_option_allows_it_and_it_is_named(tmp_path, network, patch, address):
    stage = Stage(tmp_path, TUNE, patch, allow_network=True)
    assert network.mock_calls
    assert any("piece.toml will" in told and address in told for told in stage.remarks)


@pytest.mark.parametrize("address", ["9000", '"localhost:9000"', '"127.0.0.1:9000"'])
def test_loopback_needs_no_consent_but_is_named(tmp_path, network, ask, address):
    stage = Stage(tmp_path, TUNE, f"[osc]\nlisten = {address}").finish()
    assert network.OscIn.call_args.args[0] == ("127.0.0.1", 9000)
    assert stage.problems == ["piece.toml will take commands by OSC at 127.0.0.1:9000"]
    assert ask(stage.patch, "y") == ""


def test_what_the_user_types_is_consent_to_that_and_no_more(tmp_path, network):
    Stage(tmp_path, TUNE, f"{SEND}\n{LINK}", osc_out=("mine.invalid", 1)).finish()
    assert [(name, *given) for name, given, _ in network.mock_calls] == [
        ("OscOut", ("mine.invalid", 1))
    ]


@pytest.mark.parametrize("way", ["edit", "open", "next", "soundcheck"])
def test_there_is_no_other_way_in(tmp_path, network, way):
    other = write_patch(tmp_path, f"{SEND}\n{LINK}", "other.toml")
    (tmp_path / "set.toml").write_text('pieces = ["piece.toml", "other.toml"]')
    if way == "soundcheck":
        stage = Stage(tmp_path, pieces=(str(other),), soundcheck=True)
    else:
        stage = Stage(tmp_path, TUNE, "", pieces=(str(tmp_path / "set.toml"),)).wait(0.5)
        if way == "edit":
            stage.save(other.read_text(), stage.patch)
        else:
            stage.do(perform.Do(way, str(other) * (way == "open")))
    stage.wait(5).finish()
    assert network.mock_calls == []
    assert sum("--allow-network" in told for told in stage.problems) == (way != "soundcheck")


def test_an_answer_is_remembered_for_that_patch_and_that_address(tmp_path, network, ask):
    patch = write_patch(tmp_path, SEND)
    assert "far.invalid:9000" in ask(patch, "y\n")
    assert ask(patch, "") == ""
    assert ask(write_patch(tmp_path, SEND, "copy.toml"), "\n")
    stage = Stage(tmp_path, TUNE, SEND).wait(0.5)
    assert network.OscOut.call_count == 1
    stage.save(patch.read_text().replace("9000", "9001"), patch).wait(3)
    assert stage.conductor.deadline() > stage.now  # no note is still due at the closed socket
    stage.finish()
    assert network.OscOut.call_count == 1
    assert "far.invalid:9001" in ask(patch, "\n")


@pytest.mark.parametrize(("typed", "asks_again"), [("n\n", False), ("\n", True), ("", True)])
def test_anything_but_yes_allows_nothing(tmp_path, network, ask, typed, asks_again):
    patch = write_patch(tmp_path, SEND)
    (tmp_path / "set.toml").write_text('pieces = ["canon", "set.toml", "piece.toml"]')
    assert ask(tmp_path / "set.toml", typed)
    assert bool(ask(patch, "")) == asks_again
    Stage(tmp_path, TUNE, SEND).finish()
    assert network.mock_calls == []


@pytest.mark.parametrize("damage", ["", "[1]", '{"a": 1}'])
def test_damaged_answers_are_asked_for_again(tmp_path, ask, damage):
    patch = write_patch(tmp_path, LINK)
    ask(patch, "y")
    answers_file().write_text(damage)
    assert ask(patch, "y")
    assert not ask(patch, "")


def test_a_patch_that_midi_learn_wrote_keeps_the_users_link(tmp_path, network, ask):
    stage = Stage(tmp_path, TUNE, input="Keys")
    stage.conductor.playback.plan = stage.conductor.playback.plan._replace(clock="link")
    stage.do("learn tempo").send(0xB0, 21, 64).finish()
    network.reset_mock()
    assert ask(stage.patch, "") == ""
    Stage(tmp_path, pieces=(str(stage.patch),))
    assert network.link.called


def test_a_piece_that_needs_no_consent_starts_without_the_engine():
    script = (
        "import sys, perform; from perform.cli import consent; consent._can_ask = lambda: True;"
        "consent.ask_consent(perform.Plan(('canon', 'laptop'))); print(*sys.modules)"
    )
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "perform.live.network" in modules
    assert not {"perform.piece.piece", "perform.language.parse"} & {*modules}


def test_play_check_and_the_question_name_the_files_outside_its_folder(tmp_path, run, ask):
    folder, music = tmp_path / "download", tmp_path / "music"
    for each in (folder / "tunes", music):
        each.mkdir(parents=True)
    for each in (folder / "own.abc", music / "a.abc", music / "b.abc"):
        each.write_text("X:1\nL:1/4\nK:C\nCDEF|\n")
    outside = [music]
    if sys.platform != "win32":
        (folder / "tunes/link.abc").symlink_to(music / "b.abc")
        outside.append(music / "b.abc")
    (folder / "tunes/own.abc").write_text("X:1\nL:1/4\nK:C\nC|\n")
    grammar = 'S -> motif("own.abc") motif("../music") motif("tunes") motif("corpus:bach/bwv269")'
    stage = Stage(folder, grammar, SEND).finish()
    assert stage.problems[0].endswith(f"outside its folder: {', '.join(map(str, outside))}")
    notes = [f"it will read {each}, outside its folder" for each in outside]
    notes.insert(0, "it will send each note by OSC to far.invalid:9000, if you allow it")
    assert [each.message for each in perform.check(stage.patch)] == notes
    plain, as_json = run("check", stage.patch), run("check", stage.patch, "--json")
    assert (plain.status, plain.out) == (0, f"{stage.patch}: ok\n")
    assert all(note in plain.err for note in notes)
    assert as_json.out.count('"severity": "note"') == len(notes)
    assert f"read {music}" in ask(stage.patch, "")


@pytest.mark.parametrize("share", [r"\\far\x", "//far/x", r"/\far\x", r"\??\UNC\far\x"])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.grammar", 'S -> motif("{}")'),
        ("a.grammar", 'S -> improvise("{}", 8)'),
        ("a.grammar", 'S -> best(4, "{}") 1'),
        ("a.toml", "grammar = '{}'"),
        ("a.toml", "pieces = ['canon', '{}']"),
        ("a.toml", "grammar = 'canon'\ntaste = '{}'"),
        ("a.toml", "grammar = 'canon'\n[output]\nsoundfont = '{}'"),
        ("a.toml", "grammar = 'canon'\n[continuator]\nstyle = '{}'"),
    ],
)
def test_a_windows_share_is_refused_unseen(tmp_path, monkeypatch, name, text, share):
    (tmp_path / name).write_text(text.format(share))

    def guard(real):
        def guarded(path, *arguments, **options):
            assert "far" not in str(path)
            return real(path, *arguments, **options)

        return guarded

    for method in ("stat", "open", "exists", "is_dir", "resolve"):
        monkeypatch.setattr(Path, method, guard(getattr(Path, method)))
    (finding,) = perform.check(tmp_path / name)
    assert "is on another computer" in finding.message
    assert finding.line == text.count("\n") + 1
