"""Does `accompany` find the harmony with no band?   accompany.py [TUNES.json ...] [--part PART]

A bass is played along with each tune's melody, and with random block chords. The player is up to
`--jitter` seconds early or late, and a chord's keys spread over 30 ms. The grammar gives the tempo
and the meter, but not the key. The even tunes were used to set the weights; the odd ones were not.
"""

import argparse
import json
import re
import tempfile
from bisect import bisect_right
from collections import defaultdict
from fractions import Fraction
from itertools import groupby, pairwise
from pathlib import Path
from random import Random
from statistics import mean

import mido

import perform
from perform.music.chord import read_chord
from perform.music.key import C_MAJOR

PATCH = 'grammar = "none.grammar"\ncontinuator = {{ mode = "accompany", role = "{}" }}\n'
BLOCKS = ["C", "Dm", "Em", "F", "G7", "Am", "E7", "Bb", "D7"]
AFTER = 0.15  # seconds after a strong beat, at which the accompaniment is read
BARS = 32


def tones(symbol):
    """A chord's pitch classes, from the root up."""
    chord = read_chord(symbol) or read_chord(re.match(r"[A-G][b#]?(m(?!aj))?", symbol)[0])
    return [C_MAJOR.semitones[tone.pitch] % 12 for tone in chord.in_key(C_MAJOR)]


def block_chords(seed):
    """A tune of chords that last two beats, a bar or two bars, in no order that can be learned."""
    random, chords, notes, beat = Random(seed), [], [], 0
    while beat < 4 * BARS:
        symbol, length = random.choice(BLOCKS), 2 if beat % 4 else random.choice((2, 4, 4, 4, 8))
        chords.append((beat, symbol))
        notes += [(beat, length - 0.3, 55 + (tone - 55) % 12) for tone in tones(symbol)]
        beat += length
    return {"tempo": random.randint(80, 140), "meter": "4/4", "chords": chords, "notes": notes}


def accompany(tune, role, jitter):
    """The accompanist's notes, as (beat, length, pitch)."""
    random, events, second = Random(1), [], tune["tempo"] / 60
    strikes = [list(notes) for _, notes in groupby(tune["notes"], lambda note: note[0])]
    last = -1
    for notes in strikes:
        last = max(0, last + 0.01, notes[0][0] + random.uniform(-jitter, jitter) * second)
        for _, length, pitch in notes:
            start = last + random.uniform(0, 0.03) * second * (len(notes) > 1)
            events += [
                (round(960 * start), 80, pitch),
                (round(960 * (start + 0.8 * length)), 0, pitch),
            ]
    track = mido.MidiTrack([mido.MetaMessage("set_tempo", tempo=mido.bpm2tempo(tune["tempo"]))])
    for (before, *_), (tick, velocity, pitch) in pairwise([(0,), *sorted(events)]):
        track.append(mido.Message("note_on", note=pitch, velocity=velocity, time=tick - before))
    with tempfile.TemporaryDirectory() as folder:
        patch, playing = Path(folder, "accompany.toml"), Path(folder, "playing.mid")
        grammar = f"tempo {tune['tempo']}\nmeter {tune['meter']}\nPiece -> loop r\n"
        Path(folder, "none.grammar").write_text(grammar)
        patch.write_text(PATCH.format(role))
        mido.MidiFile(ticks_per_beat=960, tracks=[track]).save(playing)
        notes = perform.render(patch, performer=playing, bars=BARS, seed=1).notes
    return [(float(note.beat), float(note.length), note.pitch) for note in notes]


def measure(tune, jitter):
    """Yield (figure, value) for each note or strong beat that a figure counts."""
    bass, chords = (accompany(tune, role, jitter) for role in ("bass", "chords"))
    bar, second = float(4 * Fraction(tune["meter"])), tune["tempo"] / 60
    strong, after = bar if tune["meter"] == "3/4" else bar / 2, AFTER * second
    starts = [beat for beat, _ in tune["chords"]]

    def real(beat):
        return tones(tune["chords"][max(0, bisect_right(starts, beat) - 1)][1])

    def sounding(notes, beat):
        return [note for note in notes if note[0] <= beat + after < note[0] + note[1]]

    for beat, _, pitch in bass:
        yield "bass notes in the real chord", pitch % 12 in real(beat + 0.01)
    for beat in starts:
        if beat < BARS * bar:
            roots = [note for note in sounding(bass, beat) if note[2] % 12 == real(beat)[0]]
            yield "changes with the real root at once", bool(roots)
    for beat, _, pitch in tune["notes"]:
        if beat % strong == 0 and beat < BARS * bar:
            # A chord stays in force through the rests of its rhythm.
            last = max((note[0] for note in chords if note[0] <= beat + after), default=None)
            chord = {note[2] % 12 for note in chords if note[0] == last}
            yield "strong-beat notes in the chord in force", pitch % 12 in chord
    for beat, *_ in bass:
        if beat % strong <= after:
            yield "seconds that a strong-beat bass note is late", beat % strong / second


def report(name, tunes, jitter):
    values = defaultdict(list)
    for tune in tunes:
        for figure, value in measure(tune, jitter):
            values[figure].append(value)
    for figure, each in sorted(values.items()):
        print(f"{name}: {figure}: {mean(each):.3f} of {len(each)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tunes", type=Path, nargs="*")
    parser.add_argument("--part", choices=["even", "odd"], default="odd")
    parser.add_argument("--jitter", type=float, default=0.04)
    arguments = parser.parse_args()
    first = int(arguments.part == "odd")
    report("block chords", map(block_chords, range(first, 20, 2)), arguments.jitter)
    for path in arguments.tunes:
        report(path.stem, json.loads(path.read_text())["tunes"][first::2], arguments.jitter)


if __name__ == "__main__":
    main()
