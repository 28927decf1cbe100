"""How well and how fast audio becomes notes, beside Praat's autocorrelation method.

    python benchmarks/transcription.py [--audio FOLDER] [--soundfont FILE] [--seed 1] [--each]

A note is right if it starts within 100 ms and 50 cents of a true one (mir_eval). FOLDER holds
NAME.flac beside NAME.notes.csv. Speeds are in processor time on one thread, decoding included.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from itertools import groupby
from pathlib import Path

import numpy as np
import parselmouth
import soundfile
import soxr
from mir_eval.transcription import precision_recall_f1_overlap
from mir_eval.util import midi_to_hz
from threadpoolctl import threadpool_limits
from transcription_clips import RATE, SOUNDFONT, SPOILERS, Clip, Notes, band, singer

import perform
from perform.models.transcription.hearing import PRESETS

AUDIO = Path(__file__).parents[2] / "shared" / "files" / "audio"
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
PEAK_MEMORY = """
import sys, time, perform
notes = len(perform.read(sys.argv[1]).works[0].notes)
peak = next(line for line in open("/proc/self/status") if line.startswith("VmHWM"))
print(notes, time.process_time(), peak.split()[1])
"""


def by_perform(path: Path, preset: str) -> Notes:
    work = perform.read(path, hearing=perform.Hearing(preset)).works[0]
    return [(note.start, note.start + note.length, note.pitch) for note in work.played]


def by_praat(path: Path, preset: str) -> Notes:
    """Its pitch track in the preset's range, smoothed, in runs of one semitone for 80 ms."""
    floor, ceiling = midi_to_hz(np.array(PRESETS[preset][:2]) + np.array([-1, 1]))
    track = parselmouth.Sound(str(path)).to_pitch_ac(0.01, floor, pitch_ceiling=ceiling)
    hertz = track.selected_array["frequency"]
    pitches = np.rint(69 + 12 * np.log2(hertz.clip(1) / 440)).clip(0)
    smoothed = np.median(np.lib.stride_tricks.sliding_window_view(np.pad(pitches, 2), 5), axis=1)
    notes = []
    for pitch, run in groupby(zip(smoothed, track.xs(), strict=True), lambda frame: frame[0]):
        times = [time for _, time in run]
        if pitch and len(times) >= 8:
            notes.append((times[0], times[-1], pitch))
    return notes


def f1(truth: Notes, heard: Notes) -> float:
    if not heard:
        return 0.0
    both = [np.array(notes) for notes in (truth, heard)]
    columns = [column for notes in both for column in (notes[:, :2], midi_to_hz(notes[:, 2]))]
    return precision_recall_f1_overlap(*columns, onset_tolerance=0.1, offset_ratio=None)[2]


def annotated(folder: Path) -> list[Clip]:
    clips = []
    for table in sorted(folder.glob("*.notes.csv")):
        name = table.name.removesuffix(".notes.csv")
        samples, rate = soundfile.read(folder / f"{name}.flac", always_2d=True)
        preset = {"viol": "violin", "voca": "voice"}.get(name[:4], "other")
        notes = np.loadtxt(table, delimiter=",", skiprows=1).tolist()
        clips.append(Clip(name, preset, soxr.resample(samples.mean(axis=1), rate, RATE), notes))
    return clips


def report(name: str, clips: list[Clip], path: Path, each: bool) -> None:
    rows = []
    for clip in clips:
        soundfile.write(path, clip.samples, RATE, "FLOAT")
        default = by_perform(path, "other")
        own = default if clip.preset == "other" else by_perform(path, clip.preset)
        rows.append([f1(clip.notes, one) for one in (default, own, by_praat(path, clip.preset))])
    print(f"{f'{name} ({len(clips)})':32}", *(f"{mean:8.3f}" for mean in np.mean(rows, axis=0)))
    for clip, row in zip(clips, rows, strict=True) if each else ():
        print(f"  {clip.name:30}", *(f"{score:8.3f}" for score in row))


def speed_and_memory(clip: Clip, path: Path) -> None:
    samples = soxr.resample(clip.samples, RATE, 44_100)
    for minutes in (3, 30):
        with soundfile.SoundFile(path, "w", 44_100, 2) as file:
            while file.frames < (wanted := minutes * 60 * 44_100):
                file.write(np.c_[samples, samples][: wanted - file.frames])
        command = [sys.executable, "-c", PEAK_MEMORY, path]
        printed = subprocess.check_output(command, env=os.environ | ONE_THREAD, text=True)
        notes, seconds, kilobytes = map(float, printed.split())
        print(
            f"{minutes} minutes of stereo, {notes:.0f} notes: {60 * minutes / seconds:.0f} times "
            f"real time with start-up, {kilobytes / 1000:.0f} MB at most"
        )
        if minutes == 3:
            began = time.process_time()
            by_praat(path, "other")
            print(f"  Praat: {180 / (time.process_time() - began):.0f} times real time")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--audio", type=Path, default=AUDIO)
    parser.add_argument("--soundfont", type=Path, default=SOUNDFONT)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--each", action="store_true", help="a line for each clip")
    arguments = parser.parse_args()
    seed, real = arguments.seed, annotated(arguments.audio)
    played, sung = band(seed, 0.15, arguments.soundfont), [singer(seed + n) for n in range(6)]
    sets = {"annotated": real, "FluidSynth": played, "synthetic singers": sung}
    sets["FluidSynth, half repeats"] = band(seed + 1, 0.5, arguments.soundfont)
    for name, spoil in SPOILERS.items():
        clips = [*real, *played[::3], sung[0]]
        sets[name] = [clip._replace(samples=spoil(clip.samples)) for clip in clips]

    with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
        path = Path(folder) / "clip.wav"
        print(f"{'Note F1':32}", *(f"{column:>8}" for column in ("default", "preset", "Praat")))
        for name, clips in sets.items():
            if clips:
                report(name, clips, path, arguments.each or clips is real)
        speed_and_memory(played[0], path)


if __name__ == "__main__":
    main()
