"""Counts the n-grams of pitches or pitch classes in some music."""

from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple, TypeAlias, cast

import numpy as np

from perform.errors import PerformError
from perform.files.atomic import writable_plot
from perform.files.read.music import Music, read
from perform.models.analysis.melody import melody_of
from perform.models.baselines.ngram import Ngrams, Smoothing, check_ngram, counted_notes
from perform.models.transcription.hearing import Hearing
from perform.music.pitch import note_name, read_note
from perform.progress import Progress

Beat: TypeAlias = int | float | str | Fraction


class Ngram(NamedTuple):
    """A run of pitches that occurs. `probability` is that of its last pitch after the others."""

    pitches: list[int]
    names: list[str]
    count: int  # type: ignore[assignment]
    probability: float


class Distribution(NamedTuple):
    """A count and a probability for each pitch of the alphabet. Counts never include the prior."""

    counts: list[int]
    probabilities: list[float]


class NgramCounts(NamedTuple):
    """The counts of short runs of notes in some music, as `ngrams` returns them.

    `ngrams` are those that occur, commonest first. `bigrams` has what follows each of the
    `alphabet`, and `sequences` what was counted in each work.
    """

    order: int
    notes: int
    alphabet: list[int]
    names: list[str]
    unigrams: Distribution
    bigrams: list[Distribution]
    ngrams: list[Ngram]
    after: Distribution | None
    sequences: list[list[int]]
    warnings: list[str]


def ngrams(
    music: Music,
    order: int = 2,
    *,
    prior: float = 0,
    smoothing: str = "none",
    pitch_classes: bool = False,
    start: Beat | None = None,
    stop: Beat | None = None,
    part: str | None = None,
    hearing: Hearing | None = None,
    melody: bool = False,
    chords: bool = False,
    after: Sequence[int | str] | None = None,
    plot: str | Path | None = None,
    progress: Progress | None = None,
) -> NgramCounts:
    """Count runs of `order` notes that start from beat `start` and before beat `stop`.

    It reads the single notes of all parts in time order; with `chords`, their notes too; with
    `melody`, only the top line. `after` asks what follows some notes, given by name or number.
    """
    check_ngram(order, prior, smoothing)
    earliest, latest = _beat(start, -np.inf), _beat(stop, np.inf)
    if earliest >= latest:
        raise PerformError(f"the region ends at beat {stop}, which is not after beat {start}")
    modulus = 12 if pitch_classes else 128
    context = [_pitch(each) % modulus for each in after or ()]
    picture = writable_plot(plot)

    reading = read(music, part=part, progress=progress, hearing=hearing)
    lines = [
        [note.pitch % modulus for note in notes if earliest <= note.beat < latest]
        for work in reading.works
        for notes in [counted_notes(melody_of(work) if melody else work, chords)]
    ]
    if not any(lines):
        where = "" if start is None and stop is None else " in that region"
        in_chords = not (chords or melody) and any(work.notes for work in reading.works)
        hint = "; chords are left out, unless you give --chords" if in_chords else ""
        raise PerformError(f"there are no notes to count{where}{hint}")
    alphabet = list(range(12)) if pitch_classes else sorted(set(context).union(*lines))
    names = {each: _name(each, pitch_classes) for each in alphabet}

    def model(order: int) -> Ngrams:
        return Ngrams(np.array(alphabet), lines, order, prior, cast(Smoothing, smoothing))

    def following(contexts: list[list[int]]) -> list[Distribution]:
        counts, chances = model(len(contexts[0]) + 1).after(contexts)
        return list(map(Distribution, counts.astype(int).tolist(), chances.tolist()))

    seen = sorted(model(order).seen(), key=lambda each: (-each[1], each[0]))
    report = NgramCounts(
        order,
        sum(map(len, lines)),
        alphabet,
        list(names.values()),
        following([[]])[0],
        following([[pitch] for pitch in alphabet]),
        [
            Ngram(gram, [names[each] for each in gram], count, chance)
            for gram, count, chance in seen
        ],
        following([context])[0] if context else None,
        lines,
        reading.warnings,
    )
    if picture:
        from perform.files.pictures.reports import draw_ngrams  # slow to import

        source = reading.works[0].title if len(lines) == 1 else f"{len(lines):,} works"
        title = f"{source}: {report.notes:,} notes"
        unigrams = report.unigrams.probabilities
        bigrams = [row.probabilities for row in report.bigrams]
        draw_ngrams(picture, title, report.names, unigrams, bigrams, reading.files)
    return report


def _beat(given: Beat | None, otherwise: float) -> Fraction | float:
    if given is None:
        return otherwise
    try:
        if "e" not in str(given).lower():  # Fraction would work out any power of ten
            return Fraction(str(given))
    except (ValueError, ZeroDivisionError):
        pass
    raise PerformError(f"a beat is a number such as 8, 2.5 or 7/3, not {given!r}")


def _pitch(given: int | str) -> int:
    text = str(given)
    if spelling := read_note(text):
        pitch = spelling.semitone
    else:
        pitch = int(text) if text.isdecimal() and len(text) <= 3 else -1
    if not 0 <= pitch < 128:
        raise PerformError(f"a note is a name such as F#4, or a number from 0 to 127, not {text!r}")
    return pitch


def _name(pitch: int, is_class: bool) -> str:
    return note_name(pitch).rstrip("-0123456789") if is_class else note_name(pitch)
