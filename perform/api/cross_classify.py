"""Compares classifiers on classes of melodies, by cross-validation."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from perform.errors import PerformError
from perform.files.atomic import writable_plot
from perform.files.read.melodies import melodies_of
from perform.files.read.music import Music, MusicRead, read
from perform.files.read.sources import files_of
from perform.models.analysis.melody import Melody
from perform.models.evaluation.classifiers import CLASSIFIERS, held_out_classes
from perform.models.evaluation.folds import assign_folds, check_folds, over_folds
from perform.models.evaluation.significance import mcnemar_test
from perform.models.numeric import Ints
from perform.models.transcription.hearing import Hearing
from perform.progress import Progress
from perform.wording import check_choice

MOST_CLASSES = 50


class ClassifierScore(NamedTuple):
    """One classifier's results on the held-out melodies.

    `confusion` has a row for each true class. `p_value` is for its gap from the first model.
    """

    model: str
    accuracy: float
    right: int
    confusion: list[list[int]]
    p_value: float | None


class CrossClassification(NamedTuple):
    """The result of `cross_classify`. `grouped` says that near-duplicates shared folds."""

    classes: list[str]
    melodies: int
    folds: int
    grouped: bool
    models: list[ClassifierScore]
    warnings: list[str]


def cross_classify(
    classes: Sequence[str | Path] | Mapping[str, Music],
    models: Sequence[str] = ("viewpoints", "intervals", "grammar"),
    *,
    first: int | None = None,
    folds: int = 10,
    group_duplicates: bool = False,
    part: str | None = None,
    hearing: Hearing | None = None,
    plot: str | Path | None = None,
    cluster: str | None = None,
    progress: Progress | None = None,
) -> CrossClassification:
    """Predict each melody's class after learning the other folds. A class is one source, or named.

    Only the `first` melodies of each class are used, and its melody i is in fold i % `folds`.
    """
    sources = classes if isinstance(classes, Mapping) else {str(each): each for each in classes}
    models = [models] if isinstance(models, str) else list(dict.fromkeys(models))
    if isinstance(classes, str) or not 2 <= len(sources) <= MOST_CLASSES:
        raise PerformError(f"name from 2 to {MOST_CLASSES} different classes of music")
    if first is not None and first < 2:
        raise PerformError(f"it takes at least 2 melodies of each class, not {first}")
    for model in models or [""]:
        check_choice("model", model, CLASSIFIERS)
    check_folds(folds)
    picture = writable_plot(plot)

    members, folds_of, warnings, inputs = [], [], [], []
    for name, music in sources.items():
        reading = _read_enough(partial(read, part=part, hearing=hearing), music, first, progress)
        melodies, passed_over = melodies_of(reading, first)
        members.append(melodies)
        folds_of.append(_folds(name, melodies, folds, group_duplicates))
        warnings += passed_over
        inputs += reading.files
    truth = np.repeat(np.arange(len(members)), [len(each) for each in members])
    fold_of = np.concatenate(folds_of)
    verdicts = [
        over_folds(
            partial(held_out_classes, CLASSIFIERS[model], members, folds_of),
            fold_of,
            doing=model,
            cluster=cluster,
            progress=progress,
        )
        for model in models
    ]
    scores = [_score(*each, verdicts[0], truth) for each in zip(models, verdicts, strict=True)]
    if picture:
        from perform.files.pictures.reports import draw_confusions  # slow to import

        matrices = [(f"{each.model}: {each.accuracy:.1%}", each.confusion) for each in scores]
        draw_confusions(picture, list(sources), matrices, inputs)
    used = int(fold_of.max()) + 1
    return CrossClassification(list(sources), len(truth), used, group_duplicates, scores, warnings)


def _read_enough(
    reader: Callable[..., MusicRead], music: Music, works: int | None, progress: Progress | None
) -> MusicRead:
    """A large collection is slow to parse, so stop at the file that has the last work wanted."""
    files = files_of(music) if works and isinstance(music, str | Path) else []
    if not works or len(files) < 2:
        return reader(music, progress=progress)
    reading = MusicRead([], [], files)
    for path in files:
        if len(reading.works) >= works:
            break
        if progress:
            progress(len(reading.works), works, f"reading {path.name}")
        try:
            more = reader(path)
        except PerformError as error:
            more = MusicRead([], [str(error)], [])
        reading.works.extend(more.works)
        reading.warnings.extend(more.warnings)
    if not reading.works:
        raise PerformError(reading.warnings[0])
    return reading


def _folds(name: str, melodies: Sequence[Melody], folds: int, group_duplicates: bool) -> Ints:
    try:
        return assign_folds(melodies, folds, group_duplicates)
    except PerformError as error:
        raise PerformError(f"{name}: {error}") from None


def _score(model: str, verdicts: Ints, first: Ints, truth: Ints) -> ClassifierScore:
    right, size = verdicts == truth, truth.max() + 1
    count = int(right.sum())
    confusion = np.bincount(truth * size + verdicts, minlength=size * size).reshape(size, size)
    p_value = None if verdicts is first else mcnemar_test(first == truth, right)
    return ClassifierScore(model, count / len(truth), count, confusion.tolist(), p_value)
