"""Fit the chord recognizer's weights, or cross-validate it.   fit_chords.py DATA.json [--folds N]

The data is pop piano from POP909 (Wang et al., ISMIR 2020; MIT, (c) 2020 Music X Lab), with the
chord labels of POP909-CL (Yao et al.; MIT, (c) 2025 AndyWeasley2004). With --folds, each song is
scored by weights fitted without it, as chords.py scores it, and nothing is written.
"""

import argparse
import json
import random
from collections import defaultdict
from itertools import accumulate, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from perform.models.following.held_chord import ChordRecognizer
from perform.models.following.recent_keys import MEASURES, SPREAD, RecentKeys
from perform.models.following.triad_network import WEIGHTS, TriadNetwork, weight_places

BEAT = 480
HIDDEN, STEPS, BATCH, RATE = 32, 8000, 128, 0.008
ROW_DROPOUT, DROPOUT, DECAY, SHRINK = 0.15, 0.1, 0.1, 0.02
SCALE = 256  # weights are stored as whole numbers
MAJOR = (0, 2, 4, 5, 7, 9, 11)
FIGURES = ((0, 7, 4, 7), (0, 7, 16, 7), (0, 4, 7, 4), (0, 7, 12, 7), (0, 4, 7, 12), (0, 7, 12, 16))
CREDIT = (
    "Fitted by benchmarks/partner/fit_chords.py on POP909 (MIT, (c) 2020 Music X Lab) "
    "with the labels of POP909-CL (MIT, (c) 2025 AndyWeasley2004)."
)
# The band's beat at each of the player's.
BANDS = {
    "in time": lambda beat: beat % 4,
    "no band": lambda beat: None,
    "a beat out": lambda beat: (beat + 1) % 4,
    "another tempo": lambda beat: (1.17 * beat + 0.4) % 4,
}


class Song(NamedTuple):
    tempo: float
    notes: list  # (start, length, pitch), in ticks
    pedals: list  # (down, up)
    labels: list  # for each beat, [root, semitones to the third] or None


def read_song(piece):
    starts = accumulate(note[0] for note in piece["notes"])
    notes = [(start, *note[1:3]) for start, note in zip(starts, piece["notes"], strict=True)]
    return Song(piece["tempo"], notes, piece["pedals"], piece["chords"])


def varied(song, chance, lost):
    """Play a song from another bar, at another tempo and pitch, and lose a share of its notes."""
    first, shift = 4 * chance.randrange(len(song.labels) // 4), chance.randint(-4, 5)

    def moved(tick):
        return max(0, (tick - first * BEAT + 60) % (len(song.labels) * BEAT) - 60)

    notes = [
        (moved(start + chance.randint(-12, 12)), length * chance.uniform(0.7, 1.1), pitch + shift)
        for start, length, pitch in song.notes
        if chance.random() > lost
    ]
    pedals = [(moved(down), moved(down) + up - down) for down, up in song.pedals]
    labels = [label and [(label[0] + shift) % 12, label[1]] for label in song.labels]
    tempo = song.tempo * chance.uniform(0.8, 1.3)
    return Song(tempo, notes, pedals, labels[first:] + labels[:first])


def tonic_of(song):
    return max(range(12), key=lambda tonic: sum((n[2] - tonic) % 12 in MAJOR for n in song.notes))


def sequenced(song, steps):
    """Move a song along its scale, so that its figures are heard on other kinds of chord."""
    tonic = tonic_of(song)

    def moved(pitch):
        degree = sum(size <= (pitch - tonic) % 12 for size in MAJOR) - 1
        octaves, goal = divmod(degree + steps, 7)
        return pitch + 12 * octaves + MAJOR[goal] - MAJOR[degree]

    def label(root, third):
        in_key = all((root + size - tonic) % 12 in MAJOR for size in (0, third, 7))
        if in_key and moved(root + 7) - moved(root) == 7:
            return [moved(root) % 12, moved(root + third) - moved(root)]
        return None

    notes = [(start, length, moved(pitch)) for start, length, pitch in song.notes]
    return song._replace(notes=notes, labels=[each and label(*each) for each in song.labels])


def with_melody(song, chance):
    """Add a made-up tune above a song: mostly chord tones on the beat, and steps between."""
    tonic, pitch, tune = tonic_of(song), 76, []
    for half in range(2 * len(song.labels)):
        if (label := song.labels[half // 2]) and chance.random() < 0.65:
            strong = half % 2 == 0 and chance.random() < 0.75
            base, sizes = (label[0], (0, label[1], 7)) if strong else (tonic, MAJOR)
            near = [key for key in range(67, 86) if (key - base) % 12 in sizes]
            pitch = chance.choices(near, [0.6 ** abs(key - pitch) for key in near])[0]
            tune.append((half * BEAT // 2 + chance.randint(-12, 12), 0.45 * BEAT, pitch))
    return song._replace(notes=song.notes + tune)


def broken_chords(chance):
    """Make up a song of left-hand figures, which the real ones have too few of."""
    tonic, figure, notes, labels = chance.randrange(12), chance.choice(FIGURES), [], []
    for _ in range(12):
        step, third = chance.choice(((0, 4), (2, 3), (4, 3), (5, 4), (7, 4), (9, 3)))
        root, beats = (tonic + step) % 12, chance.choice((2, 4))
        for size in figure * (beats // 2):
            pitch = 40 + (root - 40) % 12 + size - (size % 12 == 4 and third == 3)
            notes.append((len(notes) * BEAT // 2, chance.randrange(180, 260), pitch))
        labels += [[root, third]] * beats
    return Song(chance.randrange(70, 130), notes, [], labels)


def versions(song, chance):
    """Yield (song, band) for each way in which a song is heard in training."""
    yield song, "in time"
    yield song, "no band"
    for lost in (0.03, 0.1, 0.3):
        yield varied(song, chance, lost), "in time"
    for steps in (-2, 2):
        yield varied(sequenced(song, steps), chance, 0.03), "in time"
    yield varied(song, chance, 0)._replace(pedals=[]), "in time"
    yield varied(with_melody(song, chance), chance, 0), chance.choice(("in time", "no band"))
    yield varied(song, chance, 0.15), "no band"
    yield varied(song, chance, 0.03), chance.choice(("a beat out", "another tempo"))
    yield broken_chords(chance), chance.choice(list(BANDS))


def messages(song, band):
    """Yield (beat, seconds, MIDI message, band's beat), with no message at each half beat."""
    events = [((beat + 0.5) * BEAT, 3, None) for beat in range(len(song.labels))]
    for start, length, pitch in song.notes:
        events += [(start, 2, (0x90, pitch, 80)), (start + length, 0, (0x80, pitch, 0))]
    for down, up in song.pedals:
        events += [(down, 1, (0xB0, 64, 127)), (up, 1, (0xB0, 64, 0))]
    for tick, _, message in sorted(events, key=lambda event: event[:2]):
        yield tick / BEAT, tick / BEAT * 60 / song.tempo, message, BANDS[band](tick / BEAT)


def examples(song, band):
    """Yield (features, triad) half a beat after each beat, and after the strikes between."""
    keys, features, struck = RecentKeys(), None, None
    for beat, time, message, place in messages(song, band):
        if features and (not message or (struck and keys.begins_strike(time, message))):
            at, struck = int(struck + 1 / 8 if message else beat), None
            if at < len(song.labels) and (label := song.labels[at]):
                yield np.array(features, np.float32), 2 * label[0] + (label[1] == 3)
        if message and keys.hear(time, message, place):
            features, struck = keys.features(), keys.struck_at * song.tempo / 60


def training_set(songs):
    """Return arrays of features, of triads, and of the number of the song that each came from."""
    rows = [
        (*example, number)
        for number, song in enumerate(songs)
        for version in versions(song, random.Random(number))
        for example in examples(*version)
    ]
    return [np.array(column) for column in zip(*rows, strict=True)]


def fit(x, y):
    """Train the network with AdamW, and return its table."""
    size, chance = x.shape[1], np.random.default_rng(0)
    places = np.array(weight_places(size))
    back_places = np.argsort(places, axis=0), np.arange(12)
    shapes = ((size, HIDDEN), (HIDDEN,), (HIDDEN, 2))
    weights = [chance.normal(0, 0.06, shape).astype(np.float32) for shape in shapes]
    means, squares = ([np.zeros_like(w) for w in weights] for _ in range(2))
    for step in range(STEPS):
        batch = chance.integers(len(x), size=BATCH)
        inputs = x[batch] * (chance.random((BATCH, size), np.float32) > DROPOUT) / (1 - DROPOUT)
        rows = chance.random((BATCH, (size - MEASURES) // 12)) > ROW_DROPOUT
        inputs[:, :-MEASURES] *= np.repeat(rows / np.float32(1 - ROW_DROPOUT), 12, axis=1)
        sums = (inputs @ weights[0][places].reshape(size, -1)).reshape(-1, HIDDEN)
        hidden = np.maximum(sums + weights[1], 0)
        scores = (hidden @ weights[2]).reshape(BATCH, 24)
        error = np.exp(scores - scores.max(1, keepdims=True))
        error /= error.sum(1, keepdims=True)
        error[np.arange(BATCH), y[batch]] -= 1
        error = error.reshape(-1, 2) / BATCH
        back = error @ weights[2].T * (hidden > 0)
        by_root = (inputs.T @ back.reshape(BATCH, -1)).reshape(size, 12, HIDDEN)
        slopes = (by_root[back_places].sum(1), back.sum(0), hidden.T @ error)
        rate = RATE * (1 - step / STEPS)
        for w, mean, square, slope in zip(weights, means, squares, slopes, strict=True):
            mean += 0.1 * (slope - mean)
            square += 0.01 * (slope**2 - square)
            w -= rate * (mean / (np.sqrt(square) + 1e-8) + DECAY * w + SHRINK * np.sign(w))
    hidden, bias, output = (np.rint(w.T * SCALE).astype(int).tolist() for w in weights)
    return {"credit": CREDIT, "scale": SCALE, "hidden": hidden, "bias": bias, "output": output}


def score(song, band, network):
    """Return the counts of labelled beats, of right ones, and of chord changes that last."""
    # The band is in C major, whatever the song's key, as it is in chords.py.
    recognizer, labelled, right, heard = ChordRecognizer(MAJOR, network), 0, 0, []
    for beat, time, message, place in messages(song, band):
        if message:
            recognizer.hear(time, message, place)
        chord = recognizer.chord()
        heard.append((time, chord and [chord.root, chord.third]))
        if not message and (label := song.labels[int(beat)]):
            labelled, right = labelled + 1, right + (heard[-1][1] == label)
    lasting = [triad for (time, triad), (end, _) in pairwise(heard) if end - time > SPREAD]
    return labelled, right, sum(a != b for a, b in pairwise(lasting))


def cross_validate(songs, blocks, folds):
    x, y, source = training_set(songs)
    counts = defaultdict(list)
    for fold in range(folds):
        network = TriadNetwork(fit(x[source % folds != fold], y[source % folds != fold]))
        counts["block chords"] += [score(song, "in time", network) for song in blocks]
        for song in songs[fold::folds]:
            for band in BANDS:
                counts[band].append(score(song, band, network))
    for name, rows in counts.items():
        beats, right, changes = np.sum(rows, axis=0)
        error = np.std([row[1] / row[0] for row in rows]) / len(rows) ** 0.5
        print(f"{name}: {right / beats:.3f} ± {error:.3f}; {changes / beats:.2f} changes a beat")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--folds", type=int, metavar="N", help="cross-validate by song")
    arguments = parser.parse_args()
    pieces = json.loads(arguments.data.read_text())["pieces"]
    songs, blocks = ([read_song(p) for p in pieces if p["kind"] == k] for k in ("pop", "blocks"))
    if arguments.folds:
        cross_validate(songs, blocks, arguments.folds)
    else:
        x, y, _ = training_set(songs)
        WEIGHTS.write_text(json.dumps(fit(x, y), separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main()
