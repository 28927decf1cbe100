"""``--clock player``: the band waits for the player, follows them, and is replayed as heard."""

from itertools import accumulate, pairwise

import mido
import pytest

import perform
from perform.errors import PerformError
from perform.live.conductor.tempo_following import NO_INPUT
from perform.live.messages import Key
from tests.live.conductor.night import Night
from tests.live.conductor.stage import Stage

CLICK = "S -> loop c4"
KICK, SNARE, HAT = 36, 38, 42
PULL = [120] * 4 + list(range(122, 138, 2)) + [138] * 12
"""The tempo of each beat of a drummer who speeds up."""


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def band(folder, grammar=CLICK, patch=None, kind=Stage, **plan):
    plan = {"clock": "player", "input": "Keys", "mode": "off", "watched": True, **plan}
    return kind(folder, grammar, patch, **plan).wait(0.2)


def groove(tempos, start=0.0):
    """The times of a drummer's beats and of the one after, and each ``(time, message)``."""
    beats, strokes = list(accumulate((60 / each for each in tempos), initial=start)), []
    for number, (beat, after) in enumerate(pairwise(beats)):
        strokes += [(beat, SNARE if number % 2 else KICK, 100), ((beat + after) / 2, HAT, 60)]
    return beats, [
        each
        for time, drum, velocity in strokes
        for each in ((time, (0x99, drum, velocity)), (time + 0.02, (0x89, drum, 0)))
    ]


def drum(stage, tempos, start=None):
    """Drum up to just before the beat after, and return the times of the beats with that one."""
    beats, messages = groove(tempos, stage.now if start is None else start)
    for time, message in messages:
        stage.wait_until(time).send(*message)
    stage.wait_until(beats[-1] - 0.1)
    return beats


def clicks(stage):
    return [note.start for note in stage.struck(channel=1)]


def clicks_in(path):
    messages = list(mido.MidiFile(path))
    times = accumulate(each.time for each in messages)
    ons = (each.type == "note_on" and each.channel == 0 for each in messages)
    return [time for time, is_on in zip(times, ons, strict=True) if is_on]


def assert_together(stage, beats, ahead=0.0):
    """The band played the drummer's last four beats."""
    assert clicks(stage)[-4:] == pytest.approx([each - ahead for each in beats[-5:-1]], abs=0.015)


def record(path, tempos, start=0.0):
    beats, messages = groove(tempos, start)
    track, now = mido.MidiTrack(), 0
    for time, message in messages:
        track.append(mido.Message.from_bytes(message, time=round(time * 10_000) - now))
        now = round(time * 10_000)
    mido.MidiFile(ticks_per_beat=5000, tracks=[track]).save(path)
    return beats


def test_the_first_note_is_the_downbeat_and_is_kept_and_learned(tmp_path):
    stage = band(tmp_path, record="heard.mid", mode="answer").wait(3).send(0xB0, 64, 0)
    assert (stage.snapshot.following, stage.struck()) == ("waiting", [])
    first = stage.now
    stage.play([72, 74], gap=0.5).wait(1)
    assert clicks(stage)[:2] == pytest.approx([first, first + 0.5], abs=1e-6)
    assert (stage.snapshot.following, stage.snapshot.partner.notes) == ("following", 2)
    told = [each.partition(":")[0] for each in stage.remarks if "the player" in each]
    assert told == ["waiting for the player", "following the player"]
    stage.finish()
    played = [note for note in perform.keep(stage.takes[0]).notes if note.voice == "player"]
    assert [(note.beat, note.pitch) for note in played] == [(0, 72), (1, 74)]


def test_a_drummer_pulls_the_band_and_its_clock_and_the_take_replays_it(tmp_path):
    patch = '[clock]\nsource = "player"\nsend = ["Synth"]'
    stage = band(tmp_path, f"swing 0.6\n{CLICK}", patch, clock=None, lead=0.03, watched=False)
    assert_together(stage, drum(stage, PULL))
    heard = clicks(stage.wait(6).finish())
    assert heard[-1] - heard[-2] == pytest.approx(60 / 138, abs=0.005)  # through a long rest
    sent = stage.port.sent()
    start = [each.message for each in sent].index(b"\xfa")
    pulses = [each.time for each in sent[start:] if each.message == b"\xf8"]
    assert pulses[24::24] == pytest.approx(heard[1:], abs=1e-6)
    perform.render(stage.takes[0], "again.mid")
    assert clicks_in("again.mid") == pytest.approx([each - heard[0] for each in heard], abs=0.001)


@pytest.mark.parametrize(
    ("grammar", "tempos"),
    [
        (CLICK, PULL),
        ("S -> c4 c4 c4 c4 c4 c4 c4 c4 tempo(70) loop c4", [126] * 8 + [73.5] * 4 + [76] * 12),
        (
            "S -> " + " ".join(f"tempo({120 - n}) c4" for n in range(30)),
            [(120 - n) * 1.08 for n in range(24)],
        ),
    ],
    ids=["pulled", "a written step", "a written ritardando"],
)
def test_a_render_follows_as_the_stage_does(tmp_path, grammar, tempos):
    stage = band(tmp_path, grammar, watched=False)
    beats = drum(stage, tempos)
    assert_together(stage, beats)
    record("in.mid", tempos, start=1.25)
    made = perform.render(stage.grammar, "out.mid", bars=6, performer="in.mid", clock="player")
    on_stage = [each - beats[0] for each in clicks(stage)]
    assert clicks_in("out.mid") == pytest.approx(on_stage, abs=0.002)
    assert made.remarks == ["the band starts with the first note, 1.25 s into the recording"]


def test_a_render_takes_its_clock_from_the_patch_unless_told_and_its_inertia_from_set(tmp_path):
    beats = record("in.mid", PULL)
    (tmp_path / "click.grammar").write_text(CLICK)
    (tmp_path / "rig.toml").write_text('grammar = "click.grammar"\n[clock]\nsource = "player"')

    def last_click(**options):
        perform.render("rig.toml", "out.mid", bars=6, **{"performer": "in.mid", **options})
        return clicks_in("out.mid")[-1]

    assert last_click() == pytest.approx(beats[23], abs=0.015)
    for deaf in ({"clock": "internal"}, {"settings": {"clock.inertia": 1}}, {"performer": None}):
        assert last_click(**deaf) == pytest.approx(11.5)
    with pytest.raises(PerformError, match="no player to follow"):
        last_click(clock="player", performer=None)


def test_after_a_stop_it_waits_for_a_rest_and_starts_again_as_written(tmp_path):
    stage = band(tmp_path)
    beats = drum(stage, PULL[:14])
    count = len(clicks(stage.do("stop")))
    drum(stage, [138] * 4, beats[-1])
    assert (len(clicks(stage)), stage.snapshot.following) == (count, "waiting")
    beats = drum(stage.wait(1.1), [120] * 2)
    assert clicks(stage)[count:] == pytest.approx(beats[:2], abs=0.002)
    beats = drum(stage.do("rewind"), [120] * 2, beats[-1] + 0.2)
    assert clicks(stage)[count + 2 :] == pytest.approx(beats[:2], abs=0.002)


def test_a_pause_is_not_ended_by_a_note_and_play_goes_on_at_the_players_tempo(tmp_path):
    stage = band(tmp_path).do("pause").play([60])
    assert (stage.struck(), stage.snapshot.following) == ([], None)
    drum(stage.do("stop").wait(1.1), PULL)
    assert not stage.do("pause").wait(2).play([60]).snapshot.beats.running
    assert stage.do("play").wait(1).snapshot.beats.tempo == pytest.approx(138, abs=1.5)


def test_play_starts_a_waiting_band_which_follows_when_the_player_comes_in(tmp_path):
    stage = band(tmp_path).do("play").wait(1.9)
    assert (len(clicks(stage)), stage.snapshot.following) == (4, None)
    assert_together(stage, drum(stage, PULL, clicks(stage)[0] + 2))


def test_a_set_tempo_is_where_the_player_is_looked_for_and_a_nudge_stays(tmp_path):
    stage = band(tmp_path).do("tempo 60")
    beats = drum(stage, [63] * 8)
    assert_together(stage, beats)
    stage.wait_until(beats[-1]).do("tempo 150")
    beats = drum(stage, [156] * 16)
    assert_together(stage, beats)
    assert stage.conductor.settings.changed() == {"tempo": 150}
    assert_together(stage, drum(stage.do("nudge 60"), [156] * 12, beats[-1]), ahead=0.06)


def test_a_saved_meter_and_tempo_are_followed_from_their_barline(tmp_path):
    stage = band(tmp_path)
    beats = drum(stage, [126] * 7)
    stage.save(f"tempo 100\nmeter 2/4\n{CLICK}")
    assert_together(stage, drum(stage, [126] + [105] * 4 + [110] * 12, beats[-1]))


def test_the_next_piece_waits_unless_the_player_plays_on_into_it(tmp_path):
    for name, text in zip(
        "abc", (CLICK, "S -> d4 d4 d4 d4", "tempo 90\nS -> loop e4"), strict=True
    ):
        (tmp_path / f"{name}.grammar").write_text(text)
    stage = band(tmp_path, None, pieces=("a.grammar", "b.grammar", "c.grammar"))
    beats = drum(stage, [120] * 2)
    drum(stage.do("next"), [120] * 7, beats[-1])
    assert stage.wait(3).pitches(channel=1) == [60] * 4 + [62] * 4
    beats = drum(stage, [90] * 2)
    assert clicks(stage)[8:] == pytest.approx(beats[:2], abs=0.002)


def test_a_panic_pad_neither_starts_the_band_as_it_is_learned_nor_loses_the_downbeat(tmp_path):
    stage = band(tmp_path, patch="").do("learn panic").send(0x99, 50, 99).send(0x89, 50, 0)
    assert stage.wait(1).send(0x99, 50, 99).wait(1.1).struck() == []
    assert len(stage.send(0x99, KICK, 99).struck(channel=1)) == 1


def test_with_no_input_a_screen_waits_for_its_keys_and_headless_play_refuses(tmp_path):
    assert len(band(tmp_path, input=None).do(Key(bytes((0x90, 72, 90)))).struck(channel=1)) == 1
    assert band(tmp_path, input=None, watched=False).conductor.problem == NO_INPUT


def test_a_soundcheck_waits_for_nobody(tmp_path):
    assert band(tmp_path, soundcheck=True, watched=False).wait(1).struck()


@pytest.mark.parametrize("victim", ["port", "conductor"])
def test_after_a_crash_it_still_waits_or_goes_on_with_the_player(tmp_path, victim):
    night = band(tmp_path, kind=Night).do("clock.inertia 0.25").wait(0.5).kill(victim).wait(2)
    assert (night.snapshot.following, night.struck()) == ("waiting", [])
    beats = drum(night, PULL)
    assert clicks(night)[0] == pytest.approx(beats[0])
    beats = drum(night.kill(victim), [138] * 6, beats[-1])
    assert_together(night, beats)
    assert_together(night, drum(night, [135] * 2 + [132] * 10, beats[-1]))
    assert night.snapshot.values["clock.inertia"] == 0.25
    night.finish()
