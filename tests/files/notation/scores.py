"""Writes scores, and reads them strictly, with no help from music21."""

import io
from collections import defaultdict
from fractions import Fraction
from xml.etree import ElementTree

import perform
from perform.files.notation.musicxml import write_musicxml
from perform.music.beat import to_ticks
from perform.music.notes import Heading, NamedOrigin, Passage, Voice

TYPES = ["breve", "whole", "half", "quarter", "eighth", "16th", "32nd", "64th", "128th"]
STEPS = dict(zip("CDEFGAB", (0, 2, 4, 5, 7, 9, 11), strict=True))
PIANO, DRUMS = Voice("piano", 1, 0), Voice("drums", 10)


def passage(notes):
    """Of beats, lengths and pitches."""
    events = sorted(
        (to_ticks(beat), 0, pitch, to_ticks(length), 80, NamedOrigin(""), 1)
        for beat, length, pitch in notes
    )
    return Passage(events, (), 0)


def written(heading, passages):
    file = io.BytesIO()
    remarks = write_musicxml(file, heading, passages)
    return ElementTree.fromstring(file.getvalue()), remarks


def of_notes(notes, voice=PIANO, **heading):
    return written(Heading("test", (voice,), **heading), [passage(notes)])


def of_text(text, **options):
    rendering = perform.render(perform.parse(text), seed=1, **options)
    score, _ = written(rendering.heading, rendering.passages())
    played(score)
    return score


def texts(score, path):
    return [each.text for each in score.findall(f".//{path}")]


def played(score):
    """Each beat, length and pitch, with ties joined. It asserts that the score is well formed."""
    drums = {
        each.get("id"): int(each.findtext("midi-unpitched", 0)) - 1
        for each in score.iter("midi-instrument")
    }
    notes = []
    for part in score.iter("part"):
        divisions, barline, tied = int(part.findtext(".//divisions")), 0, {}
        for measure in part:
            if time := measure.findall("attributes/time/*"):
                bar = Fraction(4 * int(time[0].text), int(time[1].text))
            assert not measure.get("implicit"), "pickups are beyond this reader"
            voices = defaultdict(list)
            for note in measure.iter("note"):
                voices[note.findtext("voice")].append(note)
            backups = [Fraction(int(each), divisions) for each in texts(measure, "backup/duration")]
            assert backups == [bar] * (len(voices) - 1)
            for voice, row in voices.items():
                _check_brackets(row)
                start = end = barline
                for note in row:
                    length = Fraction(int(note.findtext("duration")), divisions)
                    assert length == (bar if note.find("type") is None else _looks(note))
                    if note.find("chord") is None:
                        start, end = end, end + length
                    if note.find("rest") is None:
                        pitch, ties = _pitch(note, drums), [t.get("type") for t in note.iter("tie")]
                        first = tied.pop((voice, pitch, start)) if "stop" in ties else start
                        if "start" in ties:
                            tied[voice, pitch, end] = first
                        else:
                            notes.append((first, end - first, pitch))
                assert end == barline + bar
            barline += bar
        assert not tied
    return sorted(notes)


def _looks(note):
    length = Fraction(8, 2 ** TYPES.index(note.findtext("type")))
    ratio = [int(note.findtext(f".//{each}-notes", 1)) for each in ("normal", "actual")]
    return length * (2 - Fraction(1, 2 ** len(note.findall("dot")))) * Fraction(*ratio)


def _pitch(note, drums):
    if note.find("unpitched") is not None:
        return drums[note.find("instrument").get("id")]
    octave, alter = int(note.findtext("pitch/octave")), int(note.findtext("pitch/alter", 0))
    assert octave >= 0
    return 12 * octave + 12 + STEPS[note.findtext("pitch/step")] + alter


def _check_brackets(row):
    """Tuplets and beams that open also close."""
    in_tuplet, beams = False, set()
    for note in (each for each in row if each.find("chord") is None):
        edges = [each.get("type") for each in note.iter("tuplet")]
        assert ("start" in edges) <= (not in_tuplet)
        in_tuplet |= "start" in edges
        assert in_tuplet == (note.find("time-modification") is not None)
        in_tuplet &= "stop" not in edges
        for beam in note.iter("beam"):
            assert (beam.get("number") in beams) == (beam.text in ("continue", "end"))
            beams ^= {beam.get("number")} if beam.text in ("begin", "end") else set()
    assert not in_tuplet
    assert not beams
