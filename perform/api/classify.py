"""Finds the style or grammar under which each melody is likeliest."""

from collections.abc import Callable, Sequence
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import NamedTuple

import numpy as np

from perform.api.render import render
from perform.errors import PerformError
from perform.files.learned.style_melodies import read_style
from perform.files.paths import one_or_several, shipped, user_path
from perform.files.read.melodies import melodies_of
from perform.files.read.midi import read_midi
from perform.files.read.music import Music, read
from perform.files.write.midi import write_midi
from perform.jobs import map_jobs
from perform.models.analysis.melody import Melody
from perform.models.evaluation.scoring import MelodyBits, MelodyScorer
from perform.models.numeric import log_softmax
from perform.models.parsing.parser import Parser
from perform.models.style.style import Style
from perform.models.transcription.hearing import Hearing
from perform.music.general_midi import DRUM_CHANNEL
from perform.piece.piece import Piece, load
from perform.progress import Progress

_MOST_SAMPLES, _SAMPLE_BARS, _ENOUGH_NOTES = 100, 64, 5_000
_MOST_STEPS = 1_000_000
_BATCH = 20  # melodies in a job, since each job must carry its model


class Fit(NamedTuple):
    """How well one model explains one melody.

    `probability` is the model's share among those given, if all were as likely beforehand.
    `derived` says whether a grammar can produce the melody exactly.
    """

    model: str
    bits_per_note: float
    probability: float
    derived: bool


class ClassifiedMelody(NamedTuple):
    """One melody, with its fit under each model and the name of the likeliest."""

    title: str
    notes: int
    likeliest: str
    fits: list[Fit]


class Classification(NamedTuple):
    """The result of `classify`: the models' names, and each melody's fit under them."""

    models: list[str]
    melodies: list[ClassifiedMelody]
    warnings: list[str]


def classify(
    music: Music,
    against: Sequence[str | Path],
    *,
    part: str | None = None,
    hearing: Hearing | None = None,
    cluster: str | None = None,
    progress: Progress | None = None,
) -> Classification:
    """Score each melody's pitches and rhythm under ``.style`` files and grammars alike."""
    if not (names := list(dict.fromkeys(map(str, one_or_several(against))))):
        raise PerformError("name the styles or grammars to classify against")
    models = [
        read_style(name, progress) if name.lower().endswith(".style") else load(name)
        for name in names
    ]
    melodies, warnings = melodies_of(read(music, part=part, progress=progress, hearing=hearing))
    batches = [melodies[start : start + _BATCH] for start in range(0, len(melodies), _BATCH)]
    columns = []
    for name, model in zip(names, models, strict=True):
        if isinstance(model, Style):
            scorer = MelodyScorer(model)
        else:
            scorer = MelodyScorer(_style_of(name, model, progress), _parser(name, model, warnings))
        scored = map_jobs(scorer.bits, batches, doing=name, progress=progress, cluster=cluster)
        columns.append([each for batch in scored for each in batch])
        warnings += [
            f"{melody.title} takes too long to parse under {name}, so only its style counts"
            for melody, score in zip(melodies, columns[-1], strict=True)
            if score.gave_up
        ]
    classified = [
        _classified(melody, names, row) for melody, *row in zip(melodies, *columns, strict=True)
    ]
    return Classification(names, classified, warnings)


def is_model(name: str) -> bool:
    """Return whether a word on the command line names a style or a grammar, and not music."""
    path = user_path(name)
    if path.suffix.lower() in (".style", ".grammar", ".toml"):
        return True
    return name.lower() in shipped() and not path.exists()


def _style_of(name: str, piece: Piece, progress: Progress | None) -> Style:
    """Learn a style from the melodies that a piece plays, as read back from MIDI files."""
    samples: dict[Melody, None] = {}
    for seed in range(1 if piece.take else _MOST_SAMPLES):
        if progress:
            progress(seed, _MOST_SAMPLES, f"playing {name}")
        file = BytesIO()
        rendering = render(piece, bars=_SAMPLE_BARS, seed=None if piece.take else seed)
        if any(note.channel != DRUM_CHANNEL for note in rendering.notes):
            write_midi(file, rendering.heading, rendering.passages())
            samples[Melody.of(read_midi(file.getvalue(), name))] = None
        if sum(map(len, samples)) >= _ENOUGH_NOTES:
            break
    if not samples:
        raise PerformError(f"{name} plays no melody to compare with: only drums, or nothing")
    return Style.of(list(samples), progress)


def _parser(name: str, piece: Piece, warnings: list[str]) -> Callable[[], Parser] | None:
    if piece.take is not None:
        return None
    parser = partial(Parser, piece.grammar, piece.values({}), piece.library.motifs, _MOST_STEPS)
    try:
        parser()
    except PerformError:
        warnings.append(f"{name} is beyond the parser, so only the style of what it plays counts")
        return None
    return parser


def _classified(melody: Melody, names: list[str], scores: Sequence[MelodyBits]) -> ClassifiedMelody:
    logs = -np.log(2) * np.array([score.bits for score in scores])
    shares = np.exp(log_softmax(logs)).tolist()
    fits = [
        Fit(name, score.bits / len(melody), share, score.derived)
        for name, score, share in zip(names, scores, shares, strict=True)
    ]
    return ClassifiedMelody(melody.title, len(melody), names[logs.argmax()], fits)
