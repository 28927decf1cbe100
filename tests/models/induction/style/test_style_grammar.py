"""A learned style plays new music that keeps the bar and the form, and gives back its sources."""

import re
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import perform
from perform.editor.faders import Faders
from perform.models.analysis.melody import Melody
from perform.models.induction.style import families, style_grammar
from perform.models.induction.style.merge import Occurrence, Trait, merged
from perform.models.parsing.parser import Parser
from perform.music.beat import to_beats
from tests.models.induction.style.songs import songs, work_of

TUNE = "1 2 3 1  3 4 5*2  (5 6 5 4)/2 3 1  2 3 2*2  1 2 3 1  3 4 5*2  (5 4 3 2)/2 3 2  1*4"
DRUMS = (
    "repeat(3) (kick snare (kick kick)/2 velocity(20) snare & repeat(8) hat/2) (snare tom)*2 crash"
)


def draws(text, count=12, **knobs):
    """Each tune's notes as beat, length, pitch and voice; and how long it lasts."""
    piece = perform.parse(text.replace("loop Tune", f"repeat({count}) (Tune velocity(1) c0)"))
    tunes, notes, start = [], [], 0
    for note in perform.render(piece, seed=1, settings=knobs).notes:
        if note.velocity == 1:
            tunes.append((sorted(notes), note.beat - start))
            notes, start = [], note.beat + 1
        else:
            notes.append((note.beat - start, note.length, note.pitch, note.voice))
    return tunes


def learned(*works):
    text = style_grammar(works, "Test")
    assert perform.check(perform.parse(text)) == []
    return text


def derives(text, work, **knobs):
    return Parser(perform.parse(text).grammar, knobs).find(Melody.of(work)).forest is not None


@pytest.fixture(scope="module")
def corpus():
    works = songs(50)
    return works, learned(*works)


def test_one_tune_is_varied_but_keeps_its_repeat_and_its_close():
    work = work_of(TUNE)
    text = learned(work)
    tunes = draws(text)
    assert len({tuple(notes) for notes, _ in tunes}) > 8
    for notes, length in tunes:
        assert length == 32
        assert notes[-1][:3] == (28, 4, 60)
        opening, again = ([n[1:] for n in notes if at <= n[0] < at + 8] for at in (0, 16))
        assert opening == again
    assert derives(text, work)


def test_without_daring_only_what_was_heard_is_played():
    work = work_of("1 (2 3)/2 5 3  4 (3 2)/2 1*2")
    heard = {(note.length, note.pitch) for note in work.notes}
    text = learned(work)
    assert all(note[1:3] in heard for notes, _ in draws(text, daring=0) for note in notes)
    assert any(note[1:3] not in heard for notes, _ in draws(text) for note in notes)


def test_a_corpus_gives_new_tunes_with_its_own_joins_and_closes(corpus):
    works, text = corpus
    known = {tuple((note.beat, note.pitch) for note in work.notes) for work in works}
    tunes = draws(text, 30)
    assert sum(tuple((n[0], n[2]) for n in notes) not in known for notes, _ in tunes) >= 27
    assert {(length, notes[-1][2]) for notes, length in tunes} == {(32, 60)}
    leaps = [abs(a[2] - b[2]) for notes, _ in tunes for a, b in pairwise(notes)]
    assert sum(leap > 7 for leap in leaps) < 0.02 * len(leaps)


def test_a_corpus_is_derived_by_its_grammar(corpus):
    works, text = corpus
    assert all(derives(text, work) for work in works[::10])


def test_sliders_are_few_and_busy_adds_notes(corpus):
    _, text = corpus
    assert max(len(bank.faders) for bank in Faders(text).banks) <= 6
    calm, busy = (sum(len(notes) for notes, _ in draws(text, busy=value)) for value in (0, 4))
    assert busy > 1.1 * calm
    assert max(map(len, text.splitlines())) <= 100


def test_mixed_keys_and_meters_keep_the_bar_and_are_derived_unstretched():
    works = [
        work_of(TUNE, "key G major"),
        work_of("5, " + TUNE, "key G major", pickup=1),
        work_of("1 3 5  6*2 5  4 3 2  1*3", "key D minor\nmeter 3/4"),
        work_of("(1 2 3 5 4 3)/2 (2 1 7,)/2 1*3/2", "key Bb major\nmeter 6/8"),
        work_of("1 5 3 2 1*2", "meter 2/4"),
    ]
    text = learned(*works)
    assert "key G major" in text
    assert "key(G minor)" in text
    assert all(length % 4 == 0 for _, length in draws(text, 30))
    assert all(derives(text, work, rebar=0) for work in works)


def test_transformations_become_operators():
    subject = "(1 (2 3)/2 5 (4 3)/2)"
    text = learned(
        work_of(f"$s = {subject} $s transpose(1) $s transpose(2) $s 5*4 3*2 2*2 1*4"),
        work_of("$s = (5 (6 8)/2 7 (5 4)/2 3 4 6*2) $s invert $s reverse $s 2*4 1*4"),
    )
    (rule,) = re.findall(r"Answer1 -> (.*)\n +\| (.*)", text)
    literal = re.findall(r"(transpose\(\d\)|invert|reverse) \$", text)
    assert {*rule, *literal} == {"transpose(1)", "transpose(2)", "invert", "reverse"}


def test_a_motif_that_tunes_share_is_written_once():
    motif = "(1 3 2 4 3 5 4 6)/2"
    works = [work_of(f"transpose({n}) {motif} degree({n + 5})*4 1*4") for n in range(0, 24, 4)]
    text = learned(*works, *songs(3))
    assert re.search(r"transpose\(-?\d+\) Motif\d", text)


def test_voices_stay_together():
    upper, lower = "(3 4 5*2 6 5 3*2 4 3 2*2 3 2 1*2)", "(1 2 3*2 4 3 1*2 2 1 7,*2 1 7, 6,*2)"
    work = work_of(
        f"{upper} & voice(low) octave(-1) {lower}", "voice high\nvoice low instrument=cello"
    )
    text = learned(work)
    assert "voice low channel=2 instrument=cello" in text
    tunes = draws(text)
    assert len({tuple(notes) for notes, _ in tunes}) > 3
    for notes, _ in tunes:
        high, low = ([n for n in notes if n[3] == voice] for voice in ("high", "low"))
        assert [n[0] for n in high] == [n[0] for n in low]
        assert {a[2] - b[2] for a, b in zip(high, low, strict=True)} <= {15, 16}


def test_drums_stay_drums_with_their_ghost_notes():
    work = work_of(DRUMS)
    text = learned(work)
    assert "accent(-24) snare" in text
    tunes = draws(text)
    assert {n[2] for notes, _ in tunes for n in notes} == {note.pitch for note in work.notes}
    assert len({tuple(notes) for notes, _ in tunes}) > 3


def test_a_tie_over_the_barline_is_kept():
    work = work_of("1 2 3 5*2 4 3 2  1 2 3 6*2 4 3 2 1*4")
    assert derives(learned(work), work)


def test_a_sequencers_short_gates_and_ragged_chords_are_tidied():
    work = work_of("legato(479/480) (1 2 3 4) (1*2 & 3*7/4) 5*2")
    text = learned(replace(work, barlines=(), recording=()))
    assert {note[1] for notes, _ in draws(text) for note in notes} == {1, 2}


def test_a_bar_of_another_length_is_filled_out():
    work = work_of("1 2 3 4  5 6 5  4 3 2 3  1*4")
    work = replace(work, barlines=tuple(map(Fraction, (0, 4, 7, 11))))
    assert {(length, notes[-1][0]) for notes, length in draws(learned(work))} == {(16, 12)}


@pytest.mark.parametrize("music", ["1", '"C"*4', "1*1000", "1 r*100000 2", "voice(drums) c1 kick"])
def test_odd_music_gives_a_short_grammar(music):
    assert len(learned(work_of(music, "voice main\nvoice drums channel=10"))) < 900


def test_silence_is_refused():
    for works in ([], [work_of("r")]):
        with pytest.raises(perform.PerformError, match="no notes"):
            style_grammar(works, "Test")


def test_too_much_music_is_sampled_and_the_file_says_so(corpus, monkeypatch):
    monkeypatch.setattr(families, "MOST_NOTES", 200)
    told = []
    text = style_grammar(corpus[0], 'A "title"\n', lambda *news: told.append(news[:2]))
    assert re.match(r"# The style of \d works \(\d+ of the [\d,]+ notes given\)", text)
    assert told[-1] == (1, 1)


def test_merging_joins_neighbours_but_not_across_a_leap_or_a_sort():
    def use(first, before, sort=""):
        return Occurrence(sort, (Trait(first, 2), Trait(before, 99)), ((0, 1),))

    uses = {
        "a": use(0, 1),
        "b": use(1, 1),
        "far": use(5, 5),
        "leap": use(2, 6),
        "c": use(0, 1, "x"),
    }
    assert sorted(merged(uses)) == [["a", "b"], ["c"], ["far"], ["leap"]]


NOTES = st.builds(
    "{}*{}".format,
    st.sampled_from(["1", "2", "3", "4#", "5", "7b,", "r", '"V7"', "kick", "[6*5] 1"]),
    st.sampled_from(["1", "1/2", "1/3", "3/2", "5"]),
)


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.lists(NOTES, max_size=12), st.sampled_from(["2/4", "3/4", "4/4", "6/8", "7/8"]))
def test_any_music_gives_a_sound_grammar_that_keeps_the_bar(notes, meter):
    work = work_of(f"repeat(2) (1 {' '.join(notes)})", f"meter {meter}")
    text = learned(work)
    assert text == style_grammar([work], "Test")
    assert all(length % to_beats(work.meter.bar) == 0 for _, length in draws(text, 3))
