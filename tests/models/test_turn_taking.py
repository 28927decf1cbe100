"""Turns between a player and the continuator, at 60 beats a minute so that seconds are beats."""

import pytest

from perform.files.patch.schema import ContinuatorPatch
from perform.music.bars import BarGrid
from perform.music.beat import to_beats
from perform.music.harmony import HarmonySpan, RootedChord
from perform.music.notes import Heading
from perform.runners import continuator_jobs as jobs
from perform.runners.continuator import ContinuatorRunner
from perform.runners.turn_taking import TurnTaking

CHORD = RootedChord(0, frozenset({0, 4, 7}))


class Band:
    heading = Heading("", ())
    bars, seed, tempo, lead = BarGrid.played(heading), 1, 60, 0

    def __init__(self, mode="trade"):
        self.now, self.jobs, self.entries, self.hushes, self.paused = 0, [], [], [], None
        self.runner = ContinuatorRunner()
        self.turns = TurnTaking(self, self.work)
        self.turns.configure(ContinuatorPatch(mode, bars=4))

    def work(self, job):
        self.jobs.append(job)
        if isinstance(result := self.runner.work(job), jobs.Answered):
            self.turns.receive(result)
        else:
            self.notes_learned = result.notes

    def beat_at(self, time):
        start, end = self.paused or (0, 0)
        return min(time, start) + max(0, time - end)

    def harmony(self, start, end):
        return [HarmonySpan(to_beats(start), self.heading.key, CHORD)]

    def heard(self, figure, began):
        pass

    def sound(self, notes, start, swings):
        self.entries.append(to_beats(start))

    def stop_answer(self):
        self.hushes.append(self.now)

    def until(self, time):
        while self.now < time:
            self.now = min(time, self.now + 0.05)
            self.turns.poll(self.now)
        return self

    def play(self, *times):
        for time in times:
            pitch = 60 + round(time * 4) % 7
            self.until(time).turns.hear(time, bytes([0x90, pitch, 80]))
            self.until(time + 0.2).turns.hear(time + 0.2, bytes([0x80, pitch, 0]))
        return self

    @property
    def calls(self):
        return [job.placement.beats for job in self.jobs if isinstance(job, jobs.AskForAnswer)]


@pytest.mark.parametrize(
    ("times", "entries"),
    [
        ((0, 1, 2), [16, 48]),
        ((9, 10, 11), [16, 48]),  # late
        ((20, 21, 22), [32]),  # in the second turn
        ((14.5, 15, 16, 17), [32]),  # with a pickup to the second turn
    ],
)
def test_turns_are_locked_to_the_form(times, entries):
    assert Band().play(*times).until(60).entries == entries


def test_the_call_is_the_whole_turn_and_neither_a_spill_nor_a_pickup_stops_the_answer():
    band = Band().play(0, 1, 10, 11, 15.5, 16, 16.5, 30.5, 31, 32, 33).until(60)
    assert (band.entries, band.hushes) == ([16, 48], [])
    assert band.calls == [(0, 1, 10, 11, 15.5), (-1.5, -1, 0, 1)]
    assert band.jobs[-1].harmony == (HarmonySpan(0, None, CHORD),)


def test_playing_in_the_midst_of_its_turn_stops_the_answer_but_keeps_the_form():
    band = Band().play(0, 1, 2, 22, 33, 34).until(60)
    assert (band.entries, band.hushes) == ([16, 48], [22])


def test_it_stops_trading_with_a_player_who_has_left():
    band = Band().play(0, 1, 2).until(190)
    assert band.entries == [16, 48, 80]
    assert band.play(200, 201).until(210).entries[-1] == 208


def test_a_pause_moves_neither_the_turns_nor_the_call():
    band = Band()
    band.paused = 3, 13
    band.play(0, 1, 6, 14).until(30)
    assert (band.entries, band.calls) == ([16], [(0, 1, 4)])


def test_after_a_jump_the_next_turn_that_the_player_takes_is_theirs():
    band = Band().play(0, 1).until(8)
    band.turns.give_way()
    assert band.play(20, 21).until(50).entries == [32]


def test_it_says_whose_turn_it_is():
    turns = Band().play(0, 1).until(20).turns
    assert [turns.whose_turn(time) for time in (20, 33)] == [("continuator", 12), ("player", 15)]
    assert Band("answer").turns.whose_turn(0) is None


@pytest.mark.parametrize(("back_at", "phrases", "notes"), [(2, 1, 7), (6, 2, 3)])
def test_carrying_on_through_an_answer_makes_one_phrase(back_at, phrases, notes):
    band = Band("answer").play(0, 0.25, 0.5, 0.75, back_at, back_at + 0.25, back_at + 0.5).until(9)
    learned = [job.phrase for job in band.jobs if isinstance(job, jobs.Learn)]
    assert (band.turns.phrases, len(learned[-1].notes), band.notes_learned) == (phrases, notes, 7)


def test_after_forgetting_all_there_is_nothing_to_answer():
    band = Band().play(0, 1, 8, 9).until(14)
    band.turns.forget_all()
    assert (band.until(30).entries, band.notes_learned, band.turns.just_played(30)) == ([], 0, ())
