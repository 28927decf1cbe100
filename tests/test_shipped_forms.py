"""Each shipped grammar is the kind of piece that it says it is."""

from collections import defaultdict
from itertools import pairwise

import perform
from perform.derive.derivation import Derivation
from perform.derive.timeline import Heard, Timeline
from perform.music.beat import to_beats, to_ticks
from perform.music.general_midi import DRUMS
from perform.music.notes import Figure, FigureNote
from tests.repertoire import GRAMMARS, part, parts, performances, piece, pitches, rendering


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
    whole = rendering("plant", 1, None)
    assert whole.remarks == []
    assert max(note.beat + note.length for note in whole.notes) % 4 == 0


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
        assert [len(tones) for tones in last_bars.values()] == [1] * ((notes[-1].beat + 3) // 48)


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


def test_the_blues_substitutes_dominants_that_fall_by_a_fifth_or_a_semitone():
    changes = perform.parse("Trial -> loop Changes\n" + GRAMMARS["blues"].read_text("utf-8"))

    def roots(subs):
        chords = defaultdict(list)
        for note in perform.render(changes, bars=120, seed=1, settings={"subs": subs}).notes:
            chords[note.beat].append(note.pitch)
        return [(min(chord) - 5) % 12 for chord in chords.values()]

    assert set(roots(0)) == {0, 5, 7}
    bebop = roots(1)
    assert len(set(bebop)) > 8
    moves = {(after - root) % 12 for root, after in pairwise(bebop) if root not in (0, 5, 6)}
    assert moves == {5, 11}


def test_the_phase_piece_gains_a_sixteenth_at_each_slip_and_comes_round():
    steady, hasty, *_ = parts("phase", rendering("phase", 1, hold=1, drift=1).notes)

    def bar(notes, start):
        return {(4 * (n.beat - start), n.pitch) for n in notes if start <= n.beat < start + 3}

    for slips in range(13):
        ahead = {((at - slips) % 12, pitch) for at, pitch in bar(steady, 6 * slips)}
        assert bar(hasty, 6 * slips) == ahead


def test_every_form_of_the_row_has_twelve_tones_and_no_bar_doubles_one():
    for notes in performances("row"):
        tones = defaultdict(list)
        for note in notes:
            tones[note.voice, note.beat // 12].append(note.pitch % 12)
        assert all(sorted(form) == list(range(12)) for form in tones.values())
        assert len({(note.beat // 3, note.pitch % 12) for note in notes}) == len(notes)


def test_the_hilbert_tune_is_the_height_of_a_curve_that_fills_the_square():
    def heights(sideways):
        flute = part(rendering("hilbert", 1, sideways=sideways).notes, "middle")
        rungs = sorted(set(pitches(flute, 0, 64)))
        return [rungs.index(pitches(flute, 0, beat + 1)[-1]) for beat in range(64)]

    points = list(zip(heights(1), heights(0), strict=True))  # on its side, the height is x
    assert sorted(points) == [(x, y) for x in range(8) for y in range(8)]
    assert {abs(x - u) + abs(y - v) for (x, y), (u, v) in pairwise(points)} == {1}


def test_a_signal_crosses_the_bar_and_comes_back():
    notes = rendering("signal", 1, signals=1).notes
    assert [note.beat % 4 * 4 for note in part(notes, "out")] == list(range(16))
    assert [note.beat % 4 * 4 for note in part(notes, "back")] == list(range(15, -1, -1))


def test_the_tihai_is_three_even_strokes_of_which_the_last_is_sam():
    tihais = 0
    for notes in performances("tabla"):
        marked = [note.beat for note in part(notes, "drums") if note.pitch == DRUMS["triangle"]]
        for first, second, third in zip(marked[::3], marked[1::3], marked[2::3], strict=False):
            assert (third % 16, third - second) == (0, second - first)
            tihais += 1
    assert tihais > 10
