"""Fit the beat tracker's table of accents, and print it as a module.

    python benchmarks/partner/fit_accents.py tempo.json > accents.py

Every third piece is held out. The output belongs in perform/models/following/.
"""

import argparse
import json
from bisect import bisect
from collections import Counter
from pathlib import Path

from perform.models.following.beats import STEPS, TRIPLET, step_kinds
from perform.models.following.onsets import DRUM, PEDAL, SOUNDS, OnsetGrouper
from perform.music.notes import Meter

HEADING = '''"""How much likelier each sound of an onset is on each kind of step than on any step.

Made by benchmarks/partner/fit_accents.py from the Groove MIDI Dataset (Gillick et al., 2019,
CC BY 4.0) and POP909 (Wang et al., 2020, MIT licence, (c) 2020 Music X Lab).
"""

# A row for each `PlayedOnset.sound`, less its PEDAL. The columns: downbeat, strong beat, weak beat,
# eighth, sixteenth, triplet.
ACCENTS = ('''
SMOOTHING = 60  # onsets of the usual sounds that are added to each kind of step


def onsets(piece):
    """Yield the piece's onsets, as the follower hears them."""
    grouper, time = OnsetGrouper(), 0
    for gap, _, pitch, velocity in piece["notes"]:
        time += gap / 1000
        if onset := grouper.take(time):
            yield onset
        grouper.hear(time, bytes([0x8F + piece["channel"], pitch, velocity]), 60 / piece["tempo"])


def count(pieces):
    """Count the onsets by sound and by the kind of the nearest step."""
    kinds, counts = step_kinds(Meter()), Counter()
    for piece in pieces:
        beats = piece["beats"]
        for onset in onsets(piece):
            time = 1000 * onset.time
            beat = bisect(beats, time) - 1
            if 0 <= beat < len(beats) - 1:
                place = STEPS * (time - beats[beat]) / (beats[beat + 1] - beats[beat])
                step = min((0, 3, 4, 6, 8, 9, 12), key=lambda step: abs(step - place))
                counts[onset.sound, kinds[(STEPS * beat + step) % len(kinds)]] += 1
    return counts


def row(counts, sounds):
    """Return the odds of any of `sounds` on each kind of step, among those of their instrument."""
    kinds = range(TRIPLET + 1)
    family = [each for each in range(SOUNDS + PEDAL) if each & DRUM == sounds[0] & DRUM]
    found = [sum(counts[each, kind] for each in sounds) for kind in kinds]
    totals = [sum(counts[each, kind] for each in family) for kind in kinds]
    usual = sum(found) / sum(totals)
    odds = [(found[kind] / usual + SMOOTHING) / (totals[kind] + SMOOTHING) for kind in kinds]
    return f"({', '.join(f'{each:.2f}' for each in odds)})"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    pieces = json.loads(parser.parse_args().data.read_text())["pieces"]
    counts = count(piece for number, piece in enumerate(pieces) if number % 3 != 2)
    print(HEADING)
    for sound in range(SOUNDS):
        print(f"    {row(counts, [sound, sound + PEDAL])},")
    print(")")
    print("# A further factor for an onset with the hi-hat pedal.")
    print(f"PEDAL_ACCENTS = {row(counts, range(PEDAL + DRUM, PEDAL + SOUNDS))}")


if __name__ == "__main__":
    main()
