from fractions import Fraction
from itertools import groupby, pairwise
from math import inf
from statistics import mean

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from perform.models.following.accompanist import Accompanist, BeatToAccompany
from perform.music.beat import TICKS_PER_BEAT
from perform.music.harmony import HarmonySpan, RootedChord, counted_from
from perform.music.key import C_MAJOR
from perform.music.notes import Meter

BEAT, LEAD = 0.5, 0.07  # seconds
ROLES = ["bass", "chords", "counter"]
COMMON_TIME = Meter()
AM, F, G, E = (57, 60, 64), (53, 57, 60), (55, 59, 62), (52, 56, 59)
LOOP = [AM, F, G, E]
seeds = pytest.mark.parametrize("seed", range(3))


def line(pitches, length=1, start=0, velocity=80, channel=1):
    """Notes as (beat, length, pitch, velocity, channel). A tuple of pitches is a chord."""
    return [
        (start + n * length, length * 0.95, pitch, velocity, channel)
        for n, each in enumerate(pitches)
        for pitch in (each if isinstance(each, tuple) else [each])
    ]


def chart(chords, length=4):
    return [
        HarmonySpan(n * length, C_MAJOR, RootedChord(keys[0] % 12, frozenset(k % 12 for k in keys)))
        for n, keys in enumerate(chords)
    ]


def accompany(played, beats, role=None, harmony=(), meter=COMMON_TIME, seed=0, band=()):
    """Return the notes as they would sound, timed from beat 0, and the role at each beat."""
    messages = sorted(
        (time * BEAT, (status + channel - 1, pitch, velocity))
        for beat, length, pitch, velocity, channel in played
        for time, status in ((beat, 0x90), (beat + length, 0x80))
    )
    accompanist, notes, roles, beat, now = Accompanist(), [], [], 0, -inf
    while beat < beats or accompanist.is_waiting:
        cue = inf if accompanist.is_waiting else beat * BEAT - LEAD
        now = max(now, min(cue, accompanist.deadline, messages[0][0] if messages else inf))
        while messages and messages[0][0] <= now:
            accompanist.hear(*messages.pop(0))
        if now >= cue:
            start, spans = beat * TICKS_PER_BEAT, counted_from(beat, harmony)
            place = start, start % meter.bar, meter, beat * BEAT, BEAT
            if accompanist.is_playing(now):
                accompanist.cue(BeatToAccompany(*place, spans, band, role, seed))
            roles.append(accompanist.role)
            beat += 1
        start, made, replaces = accompanist.poll(now)
        if replaces:
            kept = [note for note in notes if note.beat < now / BEAT]
            notes = [n._replace(length=min(n.length, now / BEAT - n.beat)) for n in kept]
        for note in made:
            due = start // TICKS_PER_BEAT + note.beat
            late = max(0, now / BEAT - due)
            notes.append(note._replace(beat=due + late, length=note.length - late))
    return notes, roles


def sounding(notes, beat):
    """The pitch classes at a beat."""
    return {note.pitch % 12 for note in notes if note.beat <= beat < note.beat + note.length}


def between(notes, start, end):
    return [note for note in notes if start <= note.beat < end]


TUNE = line([72, 74, 76, 79, 77, 76, 74, 71] * 8)


@pytest.mark.parametrize(
    ("played", "role"),
    [
        (TUNE, "bass"),
        (line(LOOP * 4, 4), "bass"),
        (line([33, 40, 45, 40, 29, 36, 41, 36] * 8), "chords"),
        (line([(keys[0] - 12, *keys) for keys in LOOP] * 4, 4), "counter"),
    ],
)
def test_it_plays_the_role_that_the_player_leaves_free(played, role):
    notes, roles = accompany(played, 64)
    assert set(roles[8:]) == {role}
    assert len(notes) > 16


@pytest.mark.parametrize(
    ("played", "band", "role"),
    [
        (TUNE, {"chords"}, "bass"),
        (TUNE, {"bass"}, "chords"),
        (TUNE, {"bass", "chords"}, "counter"),
        (line(LOOP * 4, 4), {"bass"}, "counter"),
        (line([33, 40, 45, 40] * 16), {"chords"}, "counter"),
    ],
)
def test_it_leaves_the_bands_roles_alone_unless_it_is_given_one(played, band, role):
    assert set(accompany(played, 32, band=band)[1][8:]) == {role}
    assert accompany(played, 32, "bass", band=band) == accompany(played, 32, "bass")


def test_the_role_changes_at_a_barline_and_only_for_a_lasting_change_in_the_playing():
    dip = line([40, 43], start=20.5)
    _, roles = accompany(TUNE + dip + line([33, 40, 45, 40] * 24, start=64), 160)
    assert [role for role, _ in groupby(roles[2:])] == ["bass", "chords"]
    assert (roles.index("chords") - 1) % 4 == 0  # roles are noted before the beat is played


def test_the_bass_has_the_root_at_each_change_and_leads_to_it_by_step():
    lines = [accompany(TUNE, 64, "bass", chart(LOOP * 4), seed=seed)[0] for seed in range(8)]
    changes = [(a, b) for notes in lines for a, b in pairwise(notes) if b.beat % 4 == 0]
    assert [b.pitch % 12 for _, b in changes] == [keys[0] % 12 for keys in LOOP * 4][1:] * 8
    assert mean(1 <= abs(a.pitch - b.pitch) <= 2 for a, b in changes) > 0.5


def test_the_bass_falls_in_with_a_new_chord_and_is_on_the_beat_once_it_knows_the_round():
    notes, _ = accompany(line(LOOP * 4, 4, start=4), 68)
    firsts = [between(notes, 4 * bar, 4 * bar + 4)[0] for bar in range(1, 17)]
    assert [note.pitch % 12 for note in firsts[1:]] == [keys[0] % 12 for keys in LOOP * 4][1:]
    assert all(0 < note.beat % 4 < 0.1 for note in firsts[1:5])
    assert all(note.beat % 4 == 0 for note in firsts[10:])


@pytest.mark.parametrize("off", [-0.08, -0.03, 0, 0.04, 0.08])
@pytest.mark.parametrize("role", ["bass", "chords"])
def test_an_unforeseen_chord_is_joined_at_once_though_early_or_late_and_spread(role, off):
    chords = [AM, G, E, F, AM, E, G, F]
    played = [
        (4 * bar + (off + 0.015 * finger) / BEAT, 3.5, key + 12, 80, 1)
        for bar, keys in enumerate(chords)
        for finger, key in enumerate(keys)
    ]
    notes, _ = accompany(played, 32, role)
    for bar, keys in list(enumerate(chords))[1:]:
        first = between(notes, 4 * bar, 4 * bar + 4)[0]
        assert (first.beat - 4 * bar) * BEAT <= max(0, off + 0.04)
        assert sounding(notes, first.beat) <= {key % 12 for key in keys}
        assert role == "chords" or first.pitch % 12 == keys[0] % 12


def test_a_chord_that_is_held_over_the_barline_goes_on():
    notes, _ = accompany(line([AM, F], 12), 24, "bass")
    assert [sounding(notes, beat + 0.2) for beat in (4, 8, 12, 16)] == [{9}, {9}, {5}, {5}]


@pytest.mark.parametrize(
    ("before", "beat"),
    [(line(LOOP * 4, 4), 64), (line([AM, F], 4), 8.3), (line([AM, F], 4) + line([G], 3, 8), 11)],
    ids=["against the round", "very late", "on a weak beat"],
)
def test_a_chord_that_takes_it_by_surprise_is_put_right_at_once(before, beat):
    notes, _ = accompany(before + line([(58, 62, 65)], 4, start=beat), int(beat) + 4, "bass")
    assert sounding(notes, beat + 0.25) == {10}


@pytest.mark.parametrize("shift", range(0, 12, 2))
def test_the_bass_is_with_a_plain_tune_and_ends_on_its_tonic(shift):
    half_bars = [(72, 72), (79, 79), (81, 81), (79,), (77, 77), (76, 76), (74, 74), (72,)]
    played = [
        note
        for n, pitches in enumerate(half_bars)
        for note in line([pitch + shift for pitch in pitches], 2 / len(pitches), start=2 * n)
    ]
    notes, _ = accompany(played, 24, "bass", seed=shift)
    under = [sounding(notes, beat + 0.2) for beat in range(4, 16, 2)]
    assert under == [{(root + shift) % 12} for root in (5, 0, 5, 0, 7, 0)]
    assert {note.pitch % 12 for note in between(notes, 14, 24)} == {shift}


@seeds
def test_chords_are_the_bands_and_move_little_and_leave_space(seed):
    harmony = chart(LOOP * 4)
    notes, _ = accompany(TUNE, 64, "chords", harmony, seed=seed)
    assert all(note.pitch % 12 in harmony[note.beat // 4].chord.tones for note in notes)
    assert {note.beat // 4 for note in notes} >= set(range(1, 16))
    strikes = [list(group) for _, group in groupby(notes, lambda note: note.beat)]
    assert mean(abs(a[-1].pitch - b[-1].pitch) for a, b in pairwise(strikes)) < 2.5
    assert sum(strike[0].length for strike in strikes) < 0.7 * 64


@seeds
def test_the_counter_melody_moves_while_the_player_holds_and_rests_while_they_are_busy(seed):
    played = line([60, 62, 64, 65, 67, 65, 64, 62] * 8, 0.5) + line([64, 60] * 4, 4, start=32)
    notes, _ = accompany(played, 64, "counter", chart([(60, 64, 67)]), seed=seed)
    moving = between(notes, 32, 64)
    assert len(between(notes, 4, 32)) <= 4
    assert len(moving) >= 16
    assert len({note.pitch for note in moving}) >= 4
    assert mean(abs(a.pitch - b.pitch) for a, b in pairwise(moving)) < 4


@pytest.mark.parametrize("shift", [0, 3, 6])
def test_a_bare_melody_gets_the_chords_of_its_own_key(shift):
    bars = [(72, 76, 79, 76), (77, 81, 72, 77), (74, 71, 79, 74), (72, 76, 79, 72)] * 4
    notes, _ = accompany(line([pitch + shift for bar in bars for pitch in bar]), 64, "chords")
    heard = [
        {(tone - shift) % 12 for tone in sounding(notes, 4 * bar + 0.2)} for bar in range(13, 16)
    ]
    assert heard == [{5, 9, 0}, {7, 11, 2}, {0, 4, 7}]


@seeds
@pytest.mark.parametrize("role", ["bass", "chords"])
def test_a_waltz_is_in_three_and_a_jig_in_two(role, seed):
    def places(meter):
        notes, _ = accompany(TUNE, 48, role, chart(LOOP * 4, 3), meter, seed)
        return {note.beat % 3 for note in notes}

    waltz, jig = places(Meter(3, 4)), places(Meter(6, 8))
    assert waltz <= {0, 1, 1.5, 2}
    assert jig <= {0, 1, 1.5, 2.5}
    assert 2 in waltz or 1 in waltz
    assert 1.5 in jig or 2.5 in jig


@pytest.mark.parametrize("role", ROLES)
def test_loudness_follows_the_player(role):
    played = line([72, 76] * 4, 4, velocity=40) + line([72, 76] * 4, 4, start=32, velocity=110)
    notes, _ = accompany(played, 64, role)
    assert max(note.velocity for note in between(notes, 0, 32)) < 45
    assert min(note.velocity for note in between(notes, 40, 64)) > 65


@pytest.mark.parametrize("role", ROLES)
def test_it_starts_with_the_player_and_stops_within_about_a_bar_of_them(role):
    notes, _ = accompany(line([72, 74, 76, 72] * 4, start=8), 64, role, chart(LOOP * 4))
    assert notes[0].beat > 8
    assert 24 <= max(note.beat + note.length for note in notes) <= 24 + 5.5


def test_drums_are_accompanied_on_the_bands_chords_but_are_no_harmony():
    drums = line([(36, 42, 46), (38, 42, 49)] * 16, channel=10)
    assert not accompany(drums, 32)[0]
    notes, _ = accompany(drums, 32, harmony=chart(LOOP * 2))
    assert [note.pitch % 12 for note in notes if note.beat % 4 == 0] == [5, 7, 4, 9, 5, 7, 4]
    alone, together = (accompany(line(LOOP * 2, 4) + more, 32)[0] for more in ([], drums))
    for notes in (alone, together):
        assert [sounding(notes, beat + 0.2) for beat in (4, 8, 12, 16)] == [{5}, {7}, {4}, {9}]


def test_it_asks_to_be_stopped_when_the_player_lands_on_its_note():
    accompanist = Accompanist()
    accompanist.hear(0, (0x90, 72, 80))
    accompanist.cue(BeatToAccompany(0, 0, COMMON_TIME, 0.17, BEAT, chart([AM]), role="bass"))
    (note,) = accompanist.poll(0.1).notes
    assert not accompanist.hear(0.2, (0x99, note.pitch, 80))
    assert not accompanist.hear(0.2, (0x90, note.pitch + 12, 80))
    assert accompanist.hear(0.3, (0x90, note.pitch, 80))


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    strokes=st.lists(st.tuples(st.integers(0, 127), st.integers(1, 127)), min_size=1, max_size=24),
    gap=st.sampled_from([0.01, 0.25, 1]),
    role=st.sampled_from([None, *ROLES]),
    meter=st.builds(Meter, st.integers(1, 13), st.sampled_from([1, 2, 4, 8, 16])),
    harmony=st.sampled_from([(), [HarmonySpan(0, C_MAJOR)], chart(LOOP * 4, Fraction(3, 2))]),
)
def test_in_any_meter_it_keeps_out_of_the_register_that_it_has_heard(
    strokes, gap, role, meter, harmony
):
    played = [(n * gap, 3, *stroke, 1) for n, stroke in enumerate(strokes)]
    notes, _ = accompany(played, 14, role, harmony, meter)
    assert notes == accompany(played, 14, role, harmony, meter)[0]
    for note in notes:
        heard = [pitch for beat, _, pitch, *_ in played if beat <= note.beat // 1 - LEAD / BEAT]
        assert not min(heard) - 3 < note.pitch < max(heard) + 3
        assert note.length > 0
        assert 1 <= note.velocity <= 127
    assert all(a.beat == b.beat or a.beat + a.length <= b.beat + 1e-9 for a, b in pairwise(notes))
