"""Fit the chord recognizer's weights, or score them.   fit_chords.py DATA.json [--score] [--all]

The data is pop piano from POP909 (Wang et al., ISMIR 2020; MIT, (c) 2020 Music X Lab), with the
chord labels of POP909-CL (Yao et al.; MIT, (c) 2025 AndyWeasley2004). Every fourth song is held
out, unless --all is given, as it is for the weights that ship. The model is a network with one
hidden layer. It scores the major and the minor triad on a root, alike for all twelve roots.
"""

import argparse
import json
import random
from pathlib import Path

import numpy as np

from perform.models.following import chords

BEAT = 480
HIDDEN, EPOCHS, BATCH, DROPOUT, DECAY = 32, 9, 256, 0.15, 0.2
SCALE = 256  # weights are stored as whole numbers
# Each song is also heard slower, faster, in other registers and with no pedal.
VARIANTS = ((1, 0, True), (0.75, 4, True), (1.3, -3, True), (1, 0, False))
FIGURES = ((0, 7, 4, 7), (0, 7, 16, 7), (0, 4, 7, 4), (0, 7, 12, 7), (0, 4, 7, 12), (0, 7, 12, 16))
CREDIT = (
    "Fitted by benchmarks/partner/fit_chords.py on POP909 (MIT, (c) 2020 Music X Lab) "
    "with the labels of POP909-CL (MIT, (c) 2025 AndyWeasley2004)."
)


def messages(piece, shift=0, pedal=True):
    """Return a piece as (tick, MIDI message), with None half a beat after each beat."""
    events, start = [], 0
    for gap, length, pitch, velocity in piece["notes"]:
        start += gap
        events.append((start, 2, (0x90, pitch + shift, velocity)))
        events.append((start + length, 0, (0x80, pitch + shift, 0)))
    for down, up in piece["pedals"] if pedal else ():
        events += [(down, 1, (0xB0, 64, 127)), (up, 1, (0xB0, 64, 0))]
    events += [(beat * BEAT + BEAT // 2, -1, None) for beat in range(len(piece["chords"]))]
    return [(tick, message) for tick, _, message in sorted(events, key=lambda event: event[:2])]


def broken_chords(number):
    """Make up a piece of left-hand figures, which the songs have too few of."""
    chance, notes, labels = random.Random(number), [], []
    tonic, figure = chance.randrange(12), FIGURES[number % len(FIGURES)]
    for _ in range(24):
        step, third = chance.choice(((0, 4), (2, 3), (4, 3), (5, 4), (7, 4), (9, 3)))
        root, beats = (tonic + step) % 12, chance.choice((2, 4))
        low = 40 + (root - 40) % 12
        for size in figure * (beats // 2):
            pitch = low + size - (size % 12 == 4 and third == 3)
            notes.append([BEAT // 2 if notes else 0, chance.randrange(180, 260), pitch, 80])
        labels += [[root, third]] * beats
    return {"tempo": chance.randrange(70, 130), "notes": notes, "pedals": [], "chords": labels}


def examples(piece, speed, shift, pedal):
    """Yield (features, triad) after each strike, and half a beat after each beat."""
    keys, features, seconds = chords.RecentKeys(), None, 60 / piece["tempo"] / BEAT / speed
    for tick, message in messages(piece, shift, pedal):
        if features and (message is None or keys.begins_strike(tick * seconds, message)):
            at = tick if message is None else round(keys.struck_at / seconds) + BEAT // 8
            if at // BEAT < len(piece["chords"]) and (label := piece["chords"][at // BEAT]):
                yield features, 2 * ((label[0] + shift) % 12) + (label[1] == 3)
        if message and keys.hear(tick * seconds, message):
            features = keys.features()


def fit(pieces):
    """Train the network with AdamW, and return its table."""
    pairs = [pair for piece in pieces for each in VARIANTS for pair in examples(piece, *each)]
    pairs += [pair for n in range(24) for pair in examples(broken_chords(n), 1, 0, False)]
    x = np.array([features for features, _ in pairs], np.float32)
    y = np.array([triad for _, triad in pairs])
    size, chance = x.shape[1], np.random.default_rng(0)
    turns = np.array([[i - i % 12 + (i + root) % 12 for i in range(size)] for root in range(12)])
    shapes = ((size, HIDDEN), (HIDDEN,), (HIDDEN, 2))
    weights = [chance.normal(0, 0.08, shape).astype(np.float32) for shape in shapes]
    means, squares = ([np.zeros_like(w) for w in weights] for _ in range(2))
    steps = EPOCHS * len(x) // BATCH
    for step in range(steps):
        batch = chance.integers(len(x), size=BATCH)
        kept = np.repeat(chance.random((BATCH, size // 12)) > DROPOUT, 12, axis=1)
        inputs = (x[batch] * kept / (1 - DROPOUT))[:, turns].reshape(-1, size)
        hidden = np.maximum(inputs @ weights[0] + weights[1], 0)
        scores = (hidden @ weights[2]).reshape(BATCH, 24)
        error = np.exp(scores - scores.max(1, keepdims=True))
        error /= error.sum(1, keepdims=True)
        error[np.arange(BATCH), y[batch]] -= 1
        error = error.reshape(-1, 2) / BATCH
        back = error @ weights[2].T * (hidden > 0)
        slopes, rate = (inputs.T @ back, back.sum(0), hidden.T @ error), 0.005 * (1 - step / steps)
        for w, mean, square, slope in zip(weights, means, squares, slopes, strict=True):
            mean += 0.1 * (slope - mean)
            square += 0.01 * (slope**2 - square)
            w -= rate * (mean / (np.sqrt(square) + 1e-8) + DECAY * w)
    hidden, bias, output = (np.rint(w.T * SCALE).astype(int).tolist() for w in weights)
    return {"credit": CREDIT, "scale": SCALE, "hidden": hidden, "bias": bias, "output": output}


def score(pieces, in_time=True):
    """Return the share of beats with root and third right, and the changes a beat."""
    right = labelled = beats = changes = settled = written = 0
    for piece in pieces:
        recognizer, seconds = chords.ChordRecognizer(), 60 / piece["tempo"] / BEAT
        found, last, history = None, None, []
        for tick, message in messages(piece):
            if message:
                recognizer.hear(tick * seconds, message, tick / BEAT % 4 if in_time else None)
                if (chord := recognizer.chord()) != found:
                    found = chord
                    history.append((tick * seconds, chord.symbol))
            elif label := piece["chords"][tick // BEAT]:
                root, third = found.pitch_classes[:2] if found else (None, None)
                right += bool(found) and [root, (third - root) % 12] == label
                labelled, written, last = labelled + 1, written + (label != last), label
        ends = [time for time, _ in history[1:]] + [np.inf]
        lasting = [s for (t, s), end in zip(history, ends, strict=True) if end - t > chords.SPREAD]
        settled += sum(a != b for a, b in zip([None, *lasting], lasting, strict=False))
        changes, beats = changes + len(history), beats + len(piece["chords"])
    return (
        f"{right / labelled:.3f} of {labelled} beats; changes a beat {changes / beats:.2f}, "
        f"lasting ones {settled / beats:.2f}, in the labels {written / beats:.2f}"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--score", action="store_true", help="keep the weights as they are")
    parser.add_argument("--all", action="store_true", help="hold out no song")
    arguments = parser.parse_args()
    pieces = json.loads(arguments.data.read_text())["pieces"]
    pop = [piece for piece in pieces if piece["kind"] == "pop"]
    fitted = [piece for number, piece in enumerate(pop) if number % 4 or arguments.all]
    if not arguments.score:
        chords.WEIGHTS.write_text(json.dumps(fit(fitted), separators=(",", ":")) + "\n")
    print("blocks:", score([piece for piece in pieces if piece["kind"] == "blocks"]))
    print("fitted:", score(fitted))
    print("every fourth song:", score(pop[::4]))
    print("  with no beat given:", score(pop[::4], in_time=False))


if __name__ == "__main__":
    main()
