import csv
import struct
import zipfile
from fractions import Fraction
from random import Random

import mido
import pytest

import perform
from perform import PerformError
from perform.files.read import score_formats
from perform.files.read.midi import read_midi
from perform.models.analysis.melody import melody_of, phrases_of
from perform.music.beat import to_ticks
from perform.music.notes import Meter, Section
from tests.playing import SHARED_FILES, needs_shared_files, pitches

END = b"\0\xff\x2f\0"
TWO_NOTES = b"\0\x90\x3c\x40\x60\x3c\0\0\x3e\x50\x30\x3e\0"  # in running status


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(
        "perform.files.read.score_cache.user_cache_path", lambda _: tmp_path / ".cache"
    )
    return tmp_path / ".cache"


def midi(*tracks, midi_format=1, division=96):
    chunks = [b"MTrk" + struct.pack(">I", len(each + END)) + each + END for each in tracks]
    return b"MThd" + struct.pack(">IHHH", 6, midi_format, len(tracks), division) + b"".join(chunks)


def written(work):
    return " ".join(f"{note.beat}:{note.length}:{note.pitch}" for note in work.notes)


@pytest.fixture
def saved(tmp_path):
    def save(name, contents):
        (tmp_path / name).write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return tmp_path / name

    return save


@needs_shared_files
def test_every_shared_file_has_its_count_of_notes():
    with (SHARED_FILES / "SOURCES.tsv").open() as table:
        listed = list(csv.DictReader(table, delimiter="\t"))
    rows = [row for row in listed if row["notes"] and "audio/" not in row["file"]]
    assert rows
    counts = {
        row["file"]: sum(len(work.notes) for work in perform.read(SHARED_FILES / row["file"]).works)
        for row in rows
    }
    assert counts == {row["file"]: int(row["notes"]) for row in rows}


@needs_shared_files
@pytest.mark.parametrize(
    "name", ["midi/tempo-change", "midi/lilypond-pickup", "playing/partitura-mozart-k265"]
)
def test_timed_messages_agree_with_mido(name):
    path, time, theirs = SHARED_FILES / f"{name}.mid", 0, []
    for message in mido.MidiFile(path):
        time += message.time
        if not message.is_meta and message.type != "sysex":
            theirs.append((pytest.approx(time), bytes(message.bytes())))
    assert list(perform.read(path).works[0].messages()) == theirs


@needs_shared_files
def test_scores_are_read_at_sounding_pitch():
    (work,) = perform.read(SHARED_FILES / "scores/72a-TransposingInstruments.xml").works
    assert [pitches(work.part(name)) for name in ("trumpet", "2", "Piano")] == [
        [60, 62, 64, 65, 67, 69, 71, 72]
    ] * 3


def test_midi_gives_exact_beats_seconds_and_its_heading():
    heading = b"\0\xff\x51\3\x0f\x42\x40\0\xff\x58\4\6\3\x18\x08\0\xff\x59\2\xff\1"
    work = read_midi(midi(heading, b"\0\xff\3\4Oboe\0\xc0\x44" + TWO_NOTES), "x")
    assert written(work) == "0:1:60 1:1/2:62"
    assert [note[:2] for note in work.played] == [(0, 1), (1, 0.5)]
    assert (work.tempo, str(work.meter), work.key.signature()[0]) == (60, "6/8", -1)
    assert work.parts == (("Oboe", 1, 68),)


def test_smpte_time_and_format_2():
    smpte = read_midi(midi(TWO_NOTES, division=0xE728), "x")
    assert (smpte.played[1].start, smpte.notes[1].beat) == (0.096, Fraction(24, 125))
    in_turn = read_midi(midi(TWO_NOTES, TWO_NOTES, midi_format=2), "x")
    assert [str(note.beat) for note in in_turn.notes] == ["0", "1", "3/2", "5/2"]


def test_odd_meta_events_and_an_unreleased_note_are_no_obstacle():
    odd = b"\0\xff\x59\2\x63\7\0\xff\x51\3\0\0\0\0\xff\x58\2\0\xff\0\xff\5\2\xe9\xff"
    assert written(read_midi(midi(odd + b"\0\x90\x3c\x40\x60\xb0\7\1"), "x")) == "0:1:60"


def test_a_cut_or_damaged_midi_file_is_a_clear_error():
    whole, random = midi(TWO_NOTES, TWO_NOTES), Random(1)
    for size in range(len(whole) - 1):
        with pytest.raises(PerformError, match=r"cut short|not a MIDI file"):
            read_midi(whole[:size], "x")
    refused = 0
    for _ in range(500):
        damaged = bytearray(whole)
        damaged[random.randrange(len(whole))] = random.randrange(256)
        try:
            phrases_of(read_midi(bytes(damaged), "x"))
        except PerformError:
            refused += 1
    assert 0 < refused < 500


@pytest.mark.parametrize(
    ("music", "notes"),
    [
        ('"Am"A2- A z|', "0:3:69"),
        ("|:C4:|D4|", "0:4:60 4:4:62"),
        ("^F F [FA]2|F4|", "0:1:66 1:1:66 2:2:66 2:2:69 4:4:65"),
        ("^F4-|F2 F2|", "0:6:66 6:2:65"),
        ("F4|[K:D]F4|[L:1/8]F8|", "0:4:65 4:4:66 8:4:66"),
        ("C4|Z2|D4|", "0:4:60 12:4:62"),
        ("C4| % a bad face\n\nSome free text", "0:4:60"),
        ("V:1\nc4|\nV:2\nC4|\nV:1\nd4|\nV:2\nD4|", "0:4:72 0:4:60 4:4:74 4:4:62"),
        ("[V:S] c4|d4|\n[V:B] C4|D4|", "0:4:72 0:4:60 4:4:74 4:4:62"),
        ('HC ">"D +trill+E PJF|', "0:1:60 1:1:62 2:1:64 3:1:65"),
        ("C x2 D|X|E4|", "0:1:60 3:1:62 8:4:64"),
        ("[^CE]4-|[CE]2 [C-E] [CE]|", "0:6:61 0:6:64 6:2:60 6:1:64 7:1:64"),
        ("[K:D Phr ^f clef=bass]E F =F2|[K:HP]FG|", "0:1:63 1:1:66 2:2:65 4:1:66 5:1:67"),
        ("[M:(2+3)/4]Z|C5|", "5:5:60"),
        ("(3CDE {G}F2|", "0:2/3:60 2/3:2/3:62 4/3:2/3:64 2:0:67 2:2:65"),
    ],
)
def test_abc(saved, music, notes):
    path = saved(
        "tune.abc", f"\ufeffX:1\nT:Air\nM:4/4\nL:1/4\nK:C\n{music}\n".replace("\n", "\r\n")
    )
    assert written(perform.read(path).works[0]) == notes


def test_one_bad_file_or_tune_is_a_warning_that_names_it(saved, tmp_path):
    saved("a.mid", midi(TWO_NOTES))
    saved("b.mid", midi(TWO_NOTES)[:-6])
    saved("c.abc", "X:1\nK:Ddor\nDE|\n\nX:7\nK:C\nC99999999|\n\nX:1\nK:G\nF|\n")
    saved("._a.mid", "a resource fork")
    saved("notes.txt", "not music")
    seen = []
    reading = perform.read(tmp_path, progress=lambda *step: seen.append(step))
    assert [pitches(work) for work in reading.works] == [[60, 62], [62, 64], [66]]
    assert str(reading.works[1].key) == "D dorian"
    assert len(reading.warnings) == 2
    assert "b.mid: the MIDI file is cut short" in reading.warnings[0]
    assert "c.abc: tune X:7" in reading.warnings[1]
    assert (seen[0], seen[-1]) == ((0, 3, "reading a.mid"), (3, 3, "reading c.abc"))


@pytest.mark.parametrize(
    ("name", "contents", "message"),
    [
        ("x.mid", "", "empty"),
        ("x.mid", "<html>", "not a MIDI file"),
        ("x.pdf", "%PDF", "files that end with .mid"),
        ("x.xml", "<score-partwise><part", "cannot read it as MusicXML"),
        ("x.xml", "<html/>", "holds <html>"),
        ("x.mxl", "PK nonsense", "not a zip file"),
        ("x.krn", "words", r"no \*\*kern spine"),
        ("x.abc", "words", "no K: line"),
        ("x.abc", "K:C\nC4 & E4|", "give each a V: line"),
        pytest.param("x.abc", "K:C\nC4|" + "Z256|" * 3000, "1,000 bars to a voice", id="rests"),
        ("x.abc", "M:1/64\nL:1/1\nK:C\nC|D|[CE]256|", "1,000 bars to a voice"),
        pytest.param(
            "x.abc",
            "K:C\n" + "".join(f"V:{voice}\nC4|Z256|\n" for voice in range(20)),
            "5,000 bars to a tune",
            id="voices",
        ),
        ("x.krn", "**kern\n*M99999/4\n4c\n*-\n", "a meter of over 256 beats"),
        ("x.xml", "<score-partwise><beats>200+200</beats></score-partwise>", "over 256 beats"),
        pytest.param("x.abc", "C" * 4_000_001, "too big", id="huge"),
    ],
)
def test_a_bad_file_that_was_named_is_an_error(saved, name, contents, message):
    with pytest.raises(PerformError, match=f"{name}: .*{message}"):
        perform.read(saved(name, contents))


def test_an_archive_that_unpacks_too_big_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(score_formats, "LARGEST_XML", 1000)
    with zipfile.ZipFile(tmp_path / "x.mxl", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("META-INF/container.xml", " " * 2000)
    with pytest.raises(PerformError, match="unpacks to more than"):
        perform.read(tmp_path / "x.mxl")


def test_an_archive_with_a_malformed_container_gives_its_only_score(tmp_path):
    perform.render(perform.parse("Piece -> 1 2 3"), tmp_path / "plain.xml")
    with zipfile.ZipFile(tmp_path / "x.mxl", "w") as archive:
        archive.writestr("META-INF/container.xml", "<rootfile full-path='Mary's.xml'/>")
        archive.write(tmp_path / "plain.xml", "Mary's.xml")
    assert pitches(perform.read(tmp_path / "x.mxl").works[0]) == [60, 62, 64]
    with zipfile.ZipFile(tmp_path / "x.mxl", "a") as archive:
        archive.write(tmp_path / "plain.xml", "other.xml")
    with pytest.raises(PerformError, match="names no score"):
        perform.read(tmp_path / "x.mxl")


def test_the_numbers_of_an_ending_cost_nothing(tmp_path):
    path = tmp_path / "x.xml"
    perform.render(perform.parse("Piece -> 1 2 3"), path)
    ending = f'<ending number="1-{10**18}" type="start"/></barline>'
    assert "</barline>" in path.read_text()
    path.write_text(path.read_text().replace("</barline>", ending))
    assert pitches(perform.read(path).works[0]) == [60, 62, 64]


def test_a_chorale_has_parts_a_pickup_and_phrases_that_end_at_fermatas():
    (work,) = perform.read("corpus:bwv66.6").works
    assert [part.name for part in work.parts] == ["Soprano", "Alto", "Tenor", "Bass"]
    assert (str(work.key), work.barlines[:2]) == ("F# minor", (-3, 1))
    assert pitches(melody_of(work))[:6] == [73, 71, 69, 71, 73, 76]
    assert len(phrases_of(work)) == 6
    with pytest.raises(PerformError, match=r"1 Soprano.*did you mean Alto"):
        perform.read("corpus:bach/bwv66.6.mxl", part="altto")
    with pytest.raises(PerformError, match="did you mean essenFolksong/kinder0"):
        perform.read("corpus:essenFolksong/kindr0")


def test_the_cache_gives_the_same_work_and_notices_change_and_damage(saved, cache, monkeypatch):
    fresh = perform.read("corpus:bwv66.6")
    with monkeypatch.context() as patch:
        patch.delattr(score_formats, "parse_work")
        assert perform.read("corpus:bwv66.6") == fresh
    for entry in cache.rglob("*.json"):
        entry.write_text("[[[1]], []]")
    assert perform.read("corpus:bwv66.6") == fresh
    edits = [pitches(perform.read(saved("x.abc", f"K:C\n{each}|")).works[0]) for each in "CD"]
    assert edits == [[60], [62]]


def test_a_melody_is_the_top_line(saved):
    kern = "**kern\n*M4/4\n*^\n2g\t4c\n.\t4d\n4e 4cc\t4c\n*v\t*v\n*-\n"
    assert pitches(melody_of(perform.read(saved("x.krn", kern)).works[0])) == [67, 72]


def test_both_staves_of_a_piano_part_are_read():
    (work,) = perform.read("corpus:bach/bwv846").works
    assert len(work.parts) == 2
    assert pitches(work)[:8] == [60, 64, 67, 72, 76, 67, 72, 76]


def test_a_score_of_a_bare_tune_with_no_signature_is_put_in_its_key(tmp_path):
    notes = ["f#", "f#", "g", "a", "a", "g", "f#", "e", "d", "d", "e", "f#", "f#", "e", "d"]
    (tmp_path / "tune.krn").write_text("\n".join(["**kern", *(f"4{n}" for n in notes), "*-"]))
    assert str(perform.read(tmp_path / "tune.krn").works[0].key) == "D major"


def test_a_bare_tune_is_put_in_its_key_whatever_signature_its_file_has(tmp_path):
    tune = "Piece -> key(Db major) (3 3 4 5 5 4 3 2 1 1 2 3 2*3/2 1/2 1*2)"
    perform.render(perform.parse(tune), tmp_path / "tune.mid")
    assert str(perform.read(tmp_path / "tune.mid").works[0].key) == "Db major"


def test_a_short_first_bar_of_a_midi_file_is_a_pickup(tmp_path):
    rendering = perform.render(perform.parse("meter 3/4\nPiece -> 5, 1 2 3"))
    heading = rendering.heading
    sections = [
        Section(0, Meter(1, 4), heading.key),
        Section(to_ticks(1), *heading.sections[0][1:]),
    ]
    rendering.heading = heading.in_sections(sections)
    rendering.write(tmp_path / "pickup.mid")
    work = perform.read(tmp_path / "pickup.mid").works[0]
    assert (work.meter, work.barlines) == ((3, 4), (-2, 1))
