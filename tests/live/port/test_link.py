"""Ableton Link: a pretend session on the fake clock, and a real one cut off from the network."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

import perform
from perform.errors import PerformError
from perform.live.port import protocol
from perform.live.port.clocks.link import join_link
from perform.live.port.protocol import Moved, Tempo, Wiring
from tests.live.port.playing import ROUTES, Playing, note, off, on, queue

LINKED = Wiring(ROUTES, clock_source="link")


class Session:
    """At 120 beats a minute, with beat 0.7 at time 0."""

    def __init__(self, num_peers):
        self.num_peers, self.playing, self.quantum, self.is_open = num_peers, False, 1.0, True
        self.clock = lambda: 0.0
        self._time, self._beat, self._tempo = 0.0, 0.7, 120.0

    @property
    def tempo(self):
        return self._tempo

    @tempo.setter
    def tempo(self, tempo):
        self.set_beat(self.beat_at(self.clock()))
        self._tempo = tempo

    def beat_at(self, time):
        return self._beat + (time - self._time) * self._tempo / 60

    def set_beat(self, beat):
        self._time, self._beat = self.clock(), beat

    def close(self):
        self.is_open = False


def linked(*events, peers=1):
    session = Session(peers)
    playing = Playing(*events, wiring=LINKED, link=session)
    session.clock = lambda: playing.now
    return playing, session


def session_beats(playing, session, first=0):
    onsets = [sent.time for sent in playing.sent() if sent.message[0] == 0x90]
    return [session.beat_at(time) for time in onsets[first:]]


def test_we_come_in_on_the_sessions_bar_and_at_its_tempo():
    playing, session = linked(note(0, 1), note(2, 3), Tempo(1, 200))
    playing.advance(5)
    assert session_beats(playing, session) == pytest.approx([4, 6])
    assert (session.tempo, session.playing, playing.notices()) == (120, True, ["Link has 1 peer"])
    playing.close()
    assert not session.is_open


def test_alone_we_start_within_a_second_at_the_written_tempo():
    playing, session = linked(note(0, 1), peers=0)
    playing.advance(1)
    assert session_beats(playing, session) == pytest.approx([0])
    assert session.tempo == 60


def test_a_start_waits_a_moment_for_the_peers_to_be_found():
    playing, session = linked(note(0, 1), peers=0)
    playing.advance(0.3)
    session.num_peers = 1
    playing.advance(3)
    assert session_beats(playing, session) == pytest.approx([4])


def test_tempo_goes_both_ways():
    playing, session = linked(note(4, 5))
    playing.advance(2)
    playing.send(protocol.SetTempo(150))
    assert session.tempo == 150
    playing.advance(0.51)
    session.tempo = 80
    playing.advance(5)
    assert session_beats(playing, session) == pytest.approx([8])


def test_when_the_session_jumps_no_note_is_skipped():
    playing, session = linked(*(note(n, n + 0.5) for n in range(4)))
    playing.advance(2)
    session.set_beat(session.beat_at(playing.now) + 1.6)
    playing.advance(9)
    assert session_beats(playing, session, first=1) == pytest.approx([9, 10, 11])


def test_a_peer_stops_us_and_starts_us_from_the_top():
    playing, session = linked(note(0, 9))
    playing.advance(2)
    session.playing = False
    playing.advance(1)
    assert playing.messages() == [on(), off()]
    session.playing = True
    playing.advance(0.1)
    assert playing.reported(Moved)[-1] == Moved("start", 0, 1)
    playing.send(queue(note(0, 1), epoch=1))
    playing.advance(2)
    assert session_beats(playing, session) == pytest.approx([4, 8])


def test_without_link_there_is_a_problem_and_our_own_clock_plays():
    playing = Playing(note(0, 1), wiring=LINKED).until(2)
    assert "link" in playing.reported(protocol.Wired)[0].problems
    assert playing.messages() == [on(), off()]


def test_the_missing_extra_is_one_line_on_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "aalink", None)
    with pytest.raises(
        PerformError, match=r"^Ableton Link needs its extra: .* pip install .*\[link\]'$"
    ):
        join_link(120)


@pytest.fixture
def isolated():
    pytest.importorskip("aalink")
    # Link sends multicast, so it runs only in a network namespace with nothing but loopback.
    wall = 'ip link set lo up multicast on && ip route add 224.0.0.0/4 dev lo && exec "$@"'
    isolated = ["unshare", "--map-root-user", "--net", "sh", "-c", wall, "sh"]
    if sys.platform != "linux" or subprocess.run([*isolated, "true"]).returncode:
        pytest.skip("a network namespace cannot be made here")
    return isolated


def test_alone_in_a_real_session_no_note_is_lost_to_setting_the_tempo(isolated, tmp_path):
    (tmp_path / "piece.grammar").write_text("tempo 90\nS -> (1 2 3 4)/4")
    command = [sys.executable, "-m", "perform", "play", "piece.grammar", "--headless"]
    subprocess.run([*isolated, *command, "--clock", "link"], cwd=tmp_path, timeout=60, check=True)
    assert [note.pitch for note in perform.render(perform.takes()[-1]).notes] == [60, 62, 64, 65]


def test_a_real_peer_gives_tempo_and_bar_and_stops_us(isolated):
    command = [*isolated, sys.executable, Path(__file__).with_name("link_peer.py")]
    seen = json.loads(subprocess.run(command, stdout=subprocess.PIPE, timeout=60).stdout)
    assert seen["tempo"] == pytest.approx(200, abs=0.01)
    assert (seen["beats_apart"] + 2) % 4 - 2 == pytest.approx(0, abs=0.05)
    assert seen["move"] == "stop"
