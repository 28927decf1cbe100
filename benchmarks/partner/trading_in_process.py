"""Runs the trial of trading.py in one process, through `TurnTaking`, with the chart as harmony.

    python benchmarks/partner/trading_in_process.py TUNES.json ... [--half even|odd] [--seeds N]

The weights were set on the even tunes. `--plain` reduces each chord to a triad or a seventh, and
`--wrong 0.05` replaces that share of them, as a recognizer might. Answers are still measured
against the true chart.
"""

import argparse
import json
from pathlib import Path
from random import Random

from trading import FIGURES, bar_of, measure, tones, turns

from perform.files.patch.schema import ContinuatorPatch
from perform.music.bars import BarGrid
from perform.music.beat import float_beats
from perform.music.harmony import HarmonySpan, RootedChord
from perform.music.key import SCALES, key_of
from perform.music.notes import Heading, Meter
from perform.music.pitch import read_note
from perform.runners.continuator import ContinuatorRunner
from perform.runners.continuator_jobs import Answered
from perform.runners.turn_taking import TurnTaking

PLAIN = {"6": "", "m6": "m", "mmaj7": "m", "aug7": "7", "7sus4": "7", "7b9": "7", "7#9": "7"}


class ChartHost:
    lead = 0.0

    def __init__(self, tune, spans, seed):
        meter = Meter(*map(int, tune["meter"].split("/")))
        self.heading = Heading(tune["title"], (), tune["tempo"], meter, spans[0].key)
        self.bars, self.tempo, self.seed = BarGrid.played(self.heading), tune["tempo"], seed
        self.spans, self.notes, self.runner = spans, [], ContinuatorRunner()
        self.turns = TurnTaking(self, self.work)
        self.turns.configure(ContinuatorPatch("trade", on_beat=True, bars=4, in_key=True))

    def work(self, job):
        if isinstance(result := self.runner.work(job), Answered):
            self.turns.receive(result)

    def beat_at(self, time):
        return time * self.tempo / 60

    def harmony(self, start, end):
        first = sum(span.beat <= float_beats(start) for span in self.spans[1:])
        return [span for span in self.spans[first:] if span.beat < float_beats(end)]

    def heard(self, figure, began):
        pass

    def sound(self, notes, start, swings):
        self.notes += [(float_beats(start) + n.beat, float(n.length), n.pitch) for n in notes]

    def stop_answer(self):
        raise AssertionError("a call cut an answer short")

    def trade(self, calls, beats):
        """The notes that are played between the calls, as (beat, length, pitch)."""
        events = [(beat, 80, pitch) for beat, _, pitch in calls]
        events += [(beat + length - 0.001, 0, pitch) for beat, length, pitch in calls]
        now = 0.0
        for beat, velocity, pitch in [*sorted(events), (beats, 0, 0)]:
            time = beat * 60 / self.tempo
            while (due := self.turns.deadline(now)) <= time:
                self.turns.poll(now := max(now, due))
            self.turns.hear(now := time, bytes([0x90, pitch, velocity]))
        return self.notes


def key_named(name):
    tonic, mode = name.split()
    return key_of(read_note(tonic), SCALES[mode])


def chord_named(symbol, plain=False):
    name = symbol[: 2 if symbol[1:2] in ("b", "#") else 1]
    quality = symbol.removeprefix(name)
    quality = PLAIN.get(quality, quality) if plain else quality
    return RootedChord(read_note(name).semitone % 12, frozenset(tones(name + quality)))


def answers(tune, seed, plain=False, wrong=0.0):
    random, spans = Random(seed), []
    for beat, symbol in tune["chords"]:
        if random.random() < wrong:
            symbol = random.choice("CDEFGAB") + random.choice(["", "m", "7", "m7"])
        spans.append(HarmonySpan(beat, key_named(tune["key"]), chord_named(symbol, plain)))
    calls = [note for call in turns(tune["notes"], tune, 0) for note in call]
    return ChartHost(tune, spans, seed).trade(calls, 32 * bar_of(tune["meter"]))


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("tunes", type=Path, nargs="+", metavar="TUNES.json")
    parser.add_argument("--half", choices=["even", "odd"])
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--plain", action="store_true")
    parser.add_argument("--wrong", type=float, default=0.0)
    args = parser.parse_args()
    for path in args.tunes:
        tunes = json.loads(path.read_text())["tunes"]
        tunes = tunes[args.half == "odd" :: 2] if args.half else tunes
        human, runs = measure(tunes, [tune["notes"] for tune in tunes]), []
        for seed in range(args.seeds):
            numbered = enumerate(tunes, 1000 * seed)
            runs.append(
                measure(tunes, [answers(t, n, args.plain, args.wrong) for n, t in numbered])
            )
        for name, (_, bounds) in FIGURES.items():
            figures, (low, high) = [run[name] for run in runs], bounds(human[name])
            missed = sum(not low <= figure <= high for figure in figures)
            row = f"{path.stem} {name:9} {min(figures):.3f} to {max(figures):.3f}"
            print(f"{row}, bounds {low:.3f} to {high:.3f}", f"MISSED {missed}" if missed else "")


if __name__ == "__main__":
    main()
