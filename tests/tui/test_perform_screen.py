from pathlib import Path

import pytest
from textual import events

import perform
from perform.live.messages import Ended, Remark
from perform.live.port.backends.base import PortNames
from perform.piece.actions import ACTIONS
from perform.tui import palette
from tests.tui.screens import TUNE, performing, piloted

RARE, COMMON = {67, 69, 79, 81}, {60, 62, 72, 74}


@piloted
async def test_the_first_arrow_keys_move_a_weight_that_is_soon_heard(tmp_path):
    async with performing(tmp_path, size=(80, 24)) as user:
        await user.sees("make Step.2 rarer or likelier")
        await user.press("right", "right")
        await user.sees("5 6", " 3 ", "50%")
        await user.press("up", "left", "left", "left", "left")
        await user.sees("1 2", " 0 ", " 0%")
        await user.wait(2)
        heard = len(user.stage.pitches(channel=1))
        await user.wait(16)
        assert set(user.stage.pitches(channel=1)[heard:]) == RARE


@piloted
async def test_the_mouse_drags_a_slider_and_a_knob_moves_the_odds_that_rest_on_it(tmp_path):
    async with performing(tmp_path) as user:
        await user.sees("octave(1)", "0.5", "33%")
        x, y = user.place_of("daring  ")
        await user.pilot.mouse_down(offset=(x + 14, y))
        await user.pilot.hover(offset=(x + 29, y))
        await user.pilot.mouse_up(offset=(x + 29, y))
        await user.sees("octave(1)", "50%")
        assert user.stage.snapshot.values["daring"] == 1
        await user.press("enter")
        await user.type("1/4\n")
        await user.sees("octave(1)", "0.25", "20%")


@piloted
async def test_an_alternative_is_lit_while_its_notes_sound(tmp_path):
    grammar = "S -> loop (A r*2)\nA -> 1*2 | 5*2 @0"
    async with performing(tmp_path, grammar) as user:
        await user.wait(0.5)
        await user.sees("● 1*2")
        await user.sees("● 1 main")
        assert user.line_with("· 5*2")
        await user.wait(1)
        await user.sees("· 1*2")
        await user.sees("· 1 main")


@piloted
async def test_a_long_grammar_is_searched(tmp_path):
    grammar = "S -> loop R0\n" + "".join(f"R{n} -> 1 | 2\n" for n in range(500))
    async with performing(tmp_path, grammar) as user:
        await user.type("/r417\n")
        await user.press("right")
        await user.sees("R417.1")
        assert not user.line_with("R416")
        assert user.stage.snapshot.values["R417.1"] == 2
        await user.press("escape")
        await user.sees("R416")


@piloted
async def test_saving_writes_the_weights_and_nothing_else(tmp_path):
    written = "\ufeff" + TUNE.replace("\n", "\r\n")
    async with performing(tmp_path, written) as user:
        await user.press("right", "ctrl+s")
        await user.until(lambda: user.stage.grammar.read_bytes() != written.encode())
        assert user.stage.grammar.read_bytes() == written.replace("5 6", "5 6 @2").encode()
        await user.press("e")
        await user.sees("5 6 @2")


@piloted
async def test_saving_a_shipped_piece_makes_a_copy_and_keeps_its_patch(tmp_path):
    shipped = perform.load("canon").grammar.source.text
    async with performing(tmp_path, None, pieces=("laptop",)) as user:
        await user.press("right", "ctrl+s")
        await user.sees("my-canon.grammar")
        copy = Path("my-canon.grammar").read_text()
        assert (
            copy
            != shipped
            == perform.load("canon").grammar.source.text
            == copy.replace("5 3 8 5 3 @2", "5 3 8 5 3")
        )
        await user.wait(4)
        assert user.app.state.text.path == "my-canon.grammar"
        assert user.stage.snapshot.scenes


@pytest.mark.parametrize("size", [(80, 24), (160, 50)])
@piloted
async def test_a_note_shows_its_chain_and_leads_to_its_source(tmp_path, size):
    async with performing(tmp_path, size=size) as user:
        await user.wait(1.2)
        await user.sees("2━━")
        await user.pilot.click(offset=user.place_of("2━━"))
        await user.sees("c2 bass")
        await user.sees("octave(-2)", "line 11")
        await user.press("up")
        await user.sees("Step.", "line")
        await user.press("down", "enter")
        await user.sees("piece.grammar")
        editor = user.app.edit_screen.editor
        await user.until(lambda: editor.cursor_location == (10, TUNE.splitlines()[10].index("1*4")))


@piloted
async def test_mute_solo_scene_hold_pause_and_seed(tmp_path):
    patch = '[scenes.quiet]\nset = { daring = 0 }\n[controls]\ncc74 = "daring"'
    async with performing(tmp_path, patch=patch) as user:
        await user.sees("daring", "cc74")
        await user.wait(0.3)
        await user.press("2")
        await user.sees("bass", "muted")
        await user.pilot.click(
            offset=(user.line_with("1 lead").rindex("S"), user.place_of("1 lead")[1])
        )
        await user.sees("lead", "solo")
        await user.pilot.click(offset=user.place_of("quiet"))
        await user.sees("◉ quiet")
        await user.press("H")
        await user.sees("Step", "held")
        await user.press("n")
        await user.sees("next bar: new seed")
        await user.wait(2)
        await user.sees("seed 2")
        await user.press("space")
        await user.sees("paused")


@piloted
async def test_one_key_panics_even_in_a_dialog_and_one_keeps_the_last_bars(tmp_path):
    async with performing(tmp_path, "S -> loop 1*64") as user:
        await user.wait(2.2)
        await user.press("k")
        await user.sees("kept the last 8 bars")
        await user.press("question_mark")
        await user.sees("A piece is a grammar")
        assert user.stage.struck()[0].end > user.stage.now
        await user.press("f9")
        assert user.stage.struck()[0].end <= user.stage.now


@piloted
async def test_the_computers_keyboard_is_answered_by_the_continuator(tmp_path):
    async with performing(tmp_path, None) as user:
        await user.sees("z x octave")
        for key in "xadgh":
            await user.press(key)
            await user.wait(0.2)
        await user.sees("listening")
        await user.press("p")
        await user.wait(4)
        notes = user.app.state.notes
        assert [n.pitch for n in notes if n.voice == "player" and n.length] == [72, 76, 79, 81]
        assert any(note.voice == "answer" for note in notes)
        await user.pilot.click(offset=user.place_of(" ›"))
        await user.sees("mode", "trade")


@piloted
async def test_ports_are_picked_and_a_controller_is_learned(tmp_path, monkeypatch):
    other = "[b]Old[/] synth"
    monkeypatch.setattr(perform, "list_ports", lambda: PortNames("jack", ("Keys",), (other,)))
    async with performing(tmp_path, outputs=("Synth", other)) as user:
        await user.press("o")
        await user.sees(other)
        await user.type("old\n")
        await user.sees(f"out {other}")
        await user.press("i")
        await user.sees("Keys")
        await user.press("down", "enter")
        await user.sees("in Keys")
        await user.press("l")
        await user.sees("move a controller for Step.2")
        user.stage.send(0xB0, 21, 64)
        await user.wait(0.1)
        await user.sees("5 6", "cc21")


@piloted
async def test_every_action_is_in_the_palette_and_asks_for_what_it_takes(tmp_path):
    async with performing(tmp_path) as user:
        entries = palette.entries([*user.app.screen.BINDINGS, *user.app.BINDINGS])
        reached = " ".join(action for _, action in entries.values())
        assert [
            name for name in ACTIONS if f"'{name}'" not in reached and f"app.{name}" not in reached
        ] == []
        await user.press("ctrl+p")
        await user.sees("Commands ─")
        await user.type("sol\n")
        await user.sees("Solo ─")
        await user.type("ba\n")
        await user.sees("bass", "solo")
        await user.type(":tempo 90\n")
        await user.sees("tempo 90")


@piloted
async def test_a_dialog_that_is_answered_twice_closes_once(tmp_path):
    async with performing(tmp_path) as user:
        await user.press("colon")
        await user.sees("As in headless play")
        for _ in range(2):
            user.app.post_message(events.Key("escape", None))
        await user.until(lambda: not user.line_with("As in headless play"))
        await user.press("right")
        await user.sees("5 6", "40%")


@piloted
async def test_markup_and_control_characters_are_shown_as_typed(tmp_path):
    title = "[b]Loud[/] [/x] $a"
    async with performing(tmp_path, f'title "{title}\x1b[2J"\nS -> loop 1') as user:
        await user.sees(title)
        user.stage.reports.append(Remark("no port [/red]", is_problem=True))
        await user.sees("no port [/red]")
        await user.press("e")
        await user.sees(f'title "{title}')
        assert "\x1b" not in "".join(user.lines)


@piloted
async def test_a_dead_conductor_is_told_of_and_the_editor_goes_on(tmp_path):
    async with performing(tmp_path, edits=True) as user:
        user.stage.reports.append(Ended("the conductor has stopped"))
        await user.sees("the conductor has stopped")
        await user.press("l")
        await user.sees("down: play restarts it")
        await user.press("#", "ctrl+s")
        await user.until(lambda: user.stage.grammar.read_text() == "#" + TUNE)


@piloted
async def test_a_slip_onto_q_does_not_quit_from_the_piano(tmp_path):
    async with performing(tmp_path) as user:
        await user.press("p", "a", "q")
        await user.wait(1)
        assert user.app.is_running
        assert not user.app._exit


@piloted
async def test_one_key_makes_a_grammar_of_what_was_played(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    async with performing(tmp_path, None, input="Keys") as user:
        await user.press("M")
        await user.sees("nothing has been played yet")
        tune = [62, 64, 66, 69, 67, 66, 64, 62]
        user.stage.play(tune, gap=0.43, held=0.35)
        await user.press("M")
        await user.wait(12)
        await user.sees("Just played")
        assert user.app.file.buffer.name == "played.grammar"
        made = [note.pitch for note in user.app.state.notes if note.voice == "keys"]
        assert len(made) > 8
        assert {pitch % 12 for pitch in made} <= {1, 2, 4, 6, 7, 9, 11}


@piloted
async def test_two_keys_mark_the_phrase_just_heard(tmp_path):
    (tmp_path / "m.abc").write_text("X:1\nL:1/4\nK:C\nCcCc|\n")
    async with performing(tmp_path, 'Piece -> loop best(4) (motif("m.abc") | 1 2 3 2)') as user:
        for key, said in (("B", "marked 4 notes as bad"), ("G", "marked 4 notes as good")):
            await user.wait(2.5)
            await user.press(key)
            await user.wait(0.1)
            await user.sees(said)


@piloted
async def test_a_small_screen_shows_a_band_that_waits_for_its_keys_and_then_follows(tmp_path):
    async with performing(tmp_path, size=(80, 24), clock="player") as user:
        await user.sees("waiting for the player")
        await user.sees("clock player", "inertia 0.3")
        await user.press("a")
        await user.sees("► following")


@piloted
async def test_the_arranger_is_steered_with_one_finger_from_the_computers_keys(tmp_path):
    async with performing(tmp_path, None, size=(80, 24), pieces=("arranger",)) as user:
        await user.sees("chords below c4")
        await user.press("z")
        for key, chord in (("h", " Am "), ("f", " F "), ("s", " Dm "), ("g", " G ")):
            await user.press(key)
            await user.wait(0.7)
            await user.sees("Ballad", chord)


@piloted
async def test_a_small_screen_counts_each_turn_of_fours_down(tmp_path):
    async with performing(tmp_path, None, size=(80, 24), pieces=("fours",)) as user:
        await user.sees("your turn: 4 bars", "F7")
        for key in "fyuk":
            await user.press(key)
            await user.wait(0.25)
        user.app.perform_screen.piano.release()
        await user.wait(9)
        await user.sees("its turn: 3 bars")
        assert user.stage.struck(1)
