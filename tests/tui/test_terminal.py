"""The real command, in a real terminal, heard at a real JACK port."""

import os
import shlex
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

import perform
from perform.editor.buffer import EditBuffer
from tests.jack_rig import despite_xruns, wait_for

PERFORM = [sys.executable, "-m", "perform"]
DRONE = "Piece -> loop 1*1000"
FAULTY = """
from perform.cli import main
from perform.tui.screens.edit import EditScreen

EditScreen.action_audition = lambda self: 1 / 0
main()
"""


class Terminal:
    """A tmux server of its own, with a shell that goes on after the command."""

    def __init__(self, socket):
        self._tmux = ["tmux", "-u", "-f", os.devnull, "-L", socket]

    def tmux(self, *arguments):
        return subprocess.run([*self._tmux, *arguments], capture_output=True, text=True).stdout

    def run(self, *command):
        self.tmux("kill-session", "-t", "test")
        script = (
            f'stty -g >before; {shlex.join(command)}; s=$?; stty -g >after; echo "left: $s"; cat'
        )
        self.tmux("new-session", "-d", "-s", "test", "-x", "80", "-y", "24", "sh", "-c", script)

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    @property
    def text(self):
        return self.tmux("capture-pane", "-p", "-J", "-S", "-200")

    def sees(self, words):
        try:
            wait_for(lambda: words in self.text, timeout=30)
        except AssertionError:
            pytest.fail(f"no {words!r} in:\n{self.text}")

    @property
    def process(self):
        return psutil.Process(int(self.tmux("display", "-p", "#{pane_pid}"))).children()[0]

    def is_usable(self):
        modes = self.tmux("display", "-p", "#{alternate_on}#{mouse_any_flag}#{cursor_flag}")
        return modes.strip() == "001" and Path("before").read_text() == Path("after").read_text()


@pytest.fixture
def terminal(jack, tmp_path):
    if not shutil.which("tmux"):
        pytest.skip("tmux is not installed")
    terminal = Terminal(f"perform-{os.getpid()}-{tmp_path.name}")
    yield terminal
    terminal.tmux("kill-server")


def test_a_weight_moved_in_the_terminal_is_heard_at_the_port(jack, terminal):
    Path("two.grammar").write_text("tempo 240\nPiece -> loop Note/2\nNote -> c4 | g4 @0")

    def record():
        recorder = jack.recorder()
        terminal.run(*PERFORM, "play", "two", "--out", recorder.port, "--record", "heard.mid")
        terminal.sees("make Note.2 rarer")
        terminal.sees("● c4")
        terminal.press("Right", "Up", "Left")
        terminal.sees("● g4")
        terminal.press("C-q")
        terminal.sees("left: 0")
        return recorder.stop()

    def check(recording):
        pitches = [on.message[1] for on in recording.note_ons]
        assert (pitches[0], pitches[-1], recording.stuck) == (60, 67, [])
        assert [note.pitch for note in perform.read("heard.mid").works[0].notes] == pitches
        assert terminal.is_usable()

    despite_xruns(record, check)


@pytest.mark.parametrize("ending", ["fault", "signal", "closed window"])
def test_however_it_ends_no_note_sticks_and_no_text_is_lost(jack, terminal, ending):
    Path("drone.grammar").write_text(DRONE)
    recorder = jack.recorder()
    terminal.run(sys.executable, "-c", FAULTY, "edit", "drone", "--out", recorder.port)
    terminal.sees("playing")
    terminal.press("F2")
    terminal.sees("● 1 main")
    terminal.press("F2")
    terminal.sees("no mistakes")
    terminal.press("#")
    terminal.sees("unsaved")
    processes = [terminal.process, *terminal.process.children(recursive=True)]
    if ending == "closed window":
        terminal.tmux("kill-server")
    else:
        terminal.press("C-r") if ending == "fault" else processes[0].send_signal(signal.SIGTERM)
        terminal.sees("left: 1" if ending == "fault" else "left: 0")
        assert "the unsaved text of drone.grammar is kept" in terminal.text
        assert ("a fault in Perform" in terminal.text) == (ending == "fault")
        assert terminal.is_usable()
    wait_for(lambda: all(map(has_gone, processes)), timeout=30)
    recording = recorder.stop()
    assert recording.xruns or (len(recording.note_ons), recording.stuck) == (1, [])
    assert EditBuffer(Path("drone.grammar")).text == "#" + DRONE


def has_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_broken_file_opens_plays_once_mended_and_outlives_its_conductor(jack, terminal):
    Path("a.grammar").write_text(f"?{DRONE}")
    recorder = jack.recorder()
    terminal.run(*PERFORM, "edit", "a.grammar", "--out", recorder.port)
    terminal.sees("✗ line 1")
    terminal.press("DC", "C-s", "F2")
    terminal.sees("● 1 main")
    wait_for(perform.takes)
    next(p for p in terminal.process.children() if "conductor" in p.cmdline()[-1]).kill()
    terminal.sees("is being started again")
    # A run's tempo is logged once it is playing.
    wait_for(lambda: '"","tempo"' in perform.takes()[-1].read_text().rpartition('["end"')[2])
    terminal.press("q")
    terminal.sees("Quit while the music plays?")
    terminal.press("F12")
    terminal.sees("left: 0")
    recording = recorder.stop()
    assert recording.xruns or (len(recording.note_ons), recording.stuck) == (1, [])
    assert "to go on from here: perform play" in terminal.text


def test_a_mistake_in_the_command_is_one_message_and_no_screen(terminal):
    terminal.run(*PERFORM, "play", "canon", "--out", "nowhere")
    terminal.sees("left: 1")
    assert "nowhere" in terminal.text
    assert "Traceback" not in terminal.text


def test_with_no_terminal_it_plays_headless_and_never_loads_textual(no_midi_system):
    command = [sys.executable, "-X", "importtime", "-m", "perform"]
    done = subprocess.run(command, input="quit\n", capture_output=True, text=True, timeout=60)
    assert done.returncode == 0
    assert "there is no terminal here, so this plays headless" in done.stderr
    assert " textual" not in done.stderr
