"""Learns a style from melodies, and measures how surprising other melodies are in it."""

from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from perform.files.atomic import writable, writable_plot
from perform.files.learned.style_melodies import read_style, write_style
from perform.files.paths import user_path
from perform.files.read.melodies import melodies_of
from perform.files.read.music import Music, read
from perform.models.analysis.melody import phrases_of
from perform.models.style.style import Style, check_style_size
from perform.models.style.surprise import MelodySurprise, surprise_of
from perform.models.transcription.hearing import Hearing
from perform.progress import Progress

MOST_PLOTTED = 8


class LearnedStyle(NamedTuple):
    """How much was learned: melodies and their notes, and phrases for the continuator."""

    melodies: int
    notes: int
    phrases: int
    warnings: list[str]


class Surprise(NamedTuple):
    """The result of `surprise`: the mean bits of a pitch over all `notes`, and each melody's."""

    bits_per_note: float
    notes: int
    melodies: list[MelodySurprise]
    warnings: list[str]


def learn_style(
    music: Music,
    out: str | Path,
    *,
    part: str | None = None,
    hearing: Hearing | None = None,
    progress: Progress | None = None,
) -> LearnedStyle:
    """Write a ``.style`` with a model of the melodies, and all the phrases for the continuator."""
    path = writable(out, ".style")
    reading = read(music, part=part, progress=progress, hearing=hearing)
    melodies, warnings = melodies_of(reading)
    check_style_size(sizes := [len(melody) for melody in melodies])
    style = Style.of(melodies, progress)
    phrases = []
    for done, work in enumerate(reading.works):
        if progress:
            progress(done, len(reading.works), "finding phrases")
        phrases += phrases_of(work)
    warnings += write_style(path, style, phrases, reading.files)
    return LearnedStyle(len(melodies), sum(sizes), len(phrases), warnings)


def surprise(
    music: Music,
    style: str | Path,
    *,
    part: str | None = None,
    hearing: Hearing | None = None,
    plot: str | Path | None = None,
    progress: Progress | None = None,
) -> Surprise:
    """Measure the information in each note of each melody, for a listener who knows the style."""
    picture = writable_plot(plot)
    model = read_style(style, progress)
    reading = read(music, part=part, progress=progress, hearing=hearing)
    melodies, warnings = melodies_of(reading)
    reports = []
    for done, melody in enumerate(melodies):
        if progress:
            progress(done, len(melodies), melody.title)
        reports.append(surprise_of(melody, model))
    if picture:
        from perform.files.pictures.reports import draw_surprise  # slow to import

        draw_surprise(picture, reports[:MOST_PLOTTED], [*reading.files, user_path(style)])
        if len(reports) > MOST_PLOTTED:
            warnings.append(f"the plot has the first {MOST_PLOTTED} of {len(reports)} melodies")
    bits = [note.bits for report in reports for note in report.notes]
    return Surprise(round(fmean(bits), 4), len(bits), reports, warnings)
