"""`improvise`, `harmonize` and `best`, against a runner whose notes tell what it was asked."""

from fractions import Fraction
from itertools import pairwise

import pytest

import perform
from perform.derive.derivation import Derivation
from perform.derive.library import Library, StyleFile
from perform.derive.requests import Improvisation
from perform.derive.timeline import Marked, Timeline
from perform.files.learned.taste import write_taste
from perform.language.parse import parse
from perform.music.beat import to_beats, to_ticks
from tests.learning import STEPWISE, Copyist

LIBRARY = Library(styles={"s": StyleFile("s", 0)})
RANDOM_TUNE = "Tune -> repeat(8) degree(random(1, 10))"


def derived(text, runner=None, timeline=None, beats=64):
    """``(beat, voice, pitch, length)`` of each note."""
    derivation = Derivation(parse(text), 1, timeline, library=LIBRARY, runner=runner)
    voices = derivation.grammar.heading.voices
    return [
        (to_beats(start), voices[voice].name, pitch, to_beats(length))
        for start, voice, pitch, length, *_ in derivation.advance(to_ticks(beats)).events
    ]


def test_an_improvisation_is_as_long_as_asked_and_comes_in_whole_bars():
    runner = Copyist()
    notes = derived('key D minor\nmeter 3/4\nPiece -> r improvise("s", 35) c2', runner)
    assert [beat for beat, *_ in notes] == list(range(1, 37))
    assert [(job.beats, job.setting.in_bar) for job in runner.asked] == [(14, 1), (15, 0), (6, 0)]
    assert {str(job.setting.key) for job in runner.asked} == {"D minor"}


def test_each_use_on_a_line_carries_on_from_the_last_with_a_seed_of_its_own():
    runner = Copyist()
    notes = derived('Piece -> repeat(2) improvise("s", 4)', runner)
    first, second = runner.asked
    assert (first.so_far, first.seed == second.seed) == ((), False)
    assert [(note.beat + 4, note.pitch) for note in second.so_far] == [n[::2] for n in notes[:4]]


def test_operators_act_on_an_improvisation():
    plain = derived('Piece -> improvise("s", 4)', Copyist())
    changed = derived('Piece -> octave(1) diminish reverse improvise("s", 4)', Copyist())
    assert [pitch - 12 for _, _, pitch, _ in changed] == [pitch for _, _, pitch, _ in plain][::-1]
    assert changed[-1][0] == Fraction(3, 2)


def test_a_long_improvisation_is_written_only_as_far_as_it_is_played():
    runner = Copyist()
    assert len(derived('Piece -> improvise("s", 1000000000)', runner, beats=20)) == 20
    assert len(runner.asked) == 2


@pytest.mark.parametrize("item", ['loop improvise("s", 1/1000)', 'reverse loop improvise("s", 64)'])
def test_a_runaway_is_stopped_after_few_commissions(item):
    runner = Copyist()
    with pytest.raises(perform.GrammarError, match="steps"):
        derived(f"Piece -> {item}", runner)
    assert len(runner.asked) < 300


def test_the_parts_go_to_the_voices_of_their_names_or_else_to_the_melodys():
    text = "voice flute\nvoice tune\nvoice bass\nPiece -> harmonize voice(tune) (5*2 r) 1"
    assert derived(text, Copyist()) == [
        (0, "tune", 59, 2),
        (0, "tune", 63, 2),
        (0, "tune", 67, 2),
        (0, "bass", 43, 2),
        (3, "flute", 60, 1),
    ]


def test_the_harmonizer_gets_the_top_line_in_its_own_key_and_beats():
    runner = Copyist()
    notes = derived("Piece -> augment harmonize key(G major) ([kick] (1 & 3) 2/2)", runner)
    (asked,) = runner.asked
    assert [note[:3] for note in asked.melody] == [(0, 1, 71), (1, Fraction(1, 2), 69)]
    assert (str(asked.setting.key), asked.beats) == ("G major", Fraction(3, 2))
    assert (2, "main", 45, 1) in notes


def test_a_harmony_can_be_bound_and_nothing_is_asked_for_rests():
    runner = Copyist()
    notes = derived("Piece -> $h = harmonize 1  harmonize r  $h shift(1) $h", runner)
    assert [pitch for _, _, pitch, _ in notes] == [36, 52, 56, 60, 37, 53, 57, 61]
    assert len(runner.asked) == 1


def test_a_models_error_is_told_at_its_place():
    class Broken:
        def fill(self, request):
            assert isinstance(request, Improvisation)
            raise perform.PerformError("s is damaged")

    with pytest.raises(perform.GrammarError, match=r":1:12: s is damaged"):
        derived('Piece -> 1 improvise("s", 4)', Broken())


def leaps(notes):
    tunes = [notes[start : start + 8] for start in range(0, len(notes), 8)]
    return sum(abs(a - b) >= 7 for tune in tunes for a, b in pairwise(tune))


def test_best_keeps_the_draws_that_a_taste_prefers(tmp_path):
    write_taste(tmp_path / "x.taste", STEPWISE)
    played = {}
    for draws in (1, 32):
        text = f'Piece -> repeat(40) best({draws}, "x.taste") Tune\n{RANDOM_TUNE}'
        piece = perform.parse(text, tmp_path / "piece.grammar")
        played[draws] = [note.pitch for note in perform.render(piece, seed=1).notes]
    assert len(played[32]) == len(played[1]) == 320
    assert leaps(played[32]) <= leaps(played[1]) / 4


def test_a_mark_changes_only_the_choices_after_it():
    text = f"Piece -> loop best(32) Tune\n{RANDOM_TUNE}"
    before = derived(text)
    after = derived(text, timeline=Timeline([Marked(to_ticks(9), "", STEPWISE)]))
    assert after[:16] == before[:16]
    assert leaps([note[2] for note in after[16:]]) < leaps([note[2] for note in before[16:]]) / 2


def test_only_the_winner_moves_the_cursor():
    marked = Timeline([Marked(0, "", STEPWISE)])
    assert [note[2] for note in derived("Piece -> best(9) (1 +) 1", timeline=marked)] == [60, 62]


@pytest.mark.parametrize(
    ("item", "message"),
    [
        ('improvise("no.style", 4)', r":1:20: .*no\.style: cannot read it"),
        ('best(4, "no.taste") 1', r":1:18: .*no\.taste: cannot read it"),
        ("best(1001) 1", "at most 1,000 draws"),
    ],
)
def test_a_mistake_names_its_cause(item, message):
    with pytest.raises(perform.GrammarError, match=message):
        perform.render(perform.parse(f"Piece -> {item}"))


def test_a_motifs_drums_stay_drums_and_it_may_be_from_the_corpus(tmp_path):
    perform.render(perform.parse("Piece -> kick 1"), tmp_path / "m.mid")
    piece = perform.parse('Piece -> motif("m.mid") motif("corpus:bwv66.6")', tmp_path / "x.grammar")
    notes = perform.render(piece).notes
    assert [(note.voice, note.channel) for note in notes[:2]] == [("drums", 10), ("main", 1)]
    assert len(notes) == 2 + len(perform.read("corpus:bwv66.6").works[0].notes)


def test_harmonize_before_bare_notes_is_warned_of():
    (finding,) = perform.check(perform.parse("Piece -> harmonize 1 2 3"))
    assert finding.message.startswith("harmonize takes only the first note")


def test_an_improvisation_carries_on_from_the_draw_that_won():
    runner, marked = Copyist(), Timeline([Marked(0, "", STEPWISE)])
    notes = derived('Piece -> repeat(2) best(3) improvise("s", 4)', runner, marked)
    led_in = {tuple(note.pitch for note in job.so_far) for job in runner.asked[3:]}
    assert led_in == {tuple(pitch for _, _, pitch, _ in notes[:4])}
