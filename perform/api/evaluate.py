"""Measures models of melody on held-out music."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from perform.errors import PerformError
from perform.files.read.melodies import melodies_of
from perform.files.read.music import Music, read
from perform.models.baselines.ngram import check_ngram
from perform.models.evaluation.folds import (
    assign_folds,
    check_folds,
    families,
    held_out_bits,
    over_folds,
)
from perform.models.evaluation.registry import MODELS
from perform.models.evaluation.significance import bootstrap_interval, sign_flip_test
from perform.models.transcription.hearing import Hearing
from perform.progress import Progress
from perform.wording import check_choice, check_range

LONGEST_CONTEXT = 16


class MelodyScore(NamedTuple):
    """How well one held-out melody was predicted. Fewer bits is better."""

    title: str
    fold: int
    notes: int
    bits_per_note: float


class Comparison(NamedTuple):
    """A second model's score, and a paired test of it against the first.

    `difference` is the first's bits a note less its own, and `interval` holds it with 95%
    confidence.
    """

    model: str
    bits_per_note: float
    difference: float
    interval: tuple[float, float]
    first_is_better_on: int
    p_value: float


class Evaluation(NamedTuple):
    """The result of `evaluate`. `near_duplicates` counts the melodies that have one."""

    model: str
    bits_per_note: float
    notes: int
    melodies: int
    folds: int
    near_duplicates: int
    grouped: bool
    against: Comparison | None
    by_melody: list[MelodyScore]
    warnings: list[str]


def evaluate(
    music: Music,
    model: str = "experts",
    *,
    folds: int = 10,
    against: str | None = None,
    group_duplicates: bool = False,
    past_only: bool = False,
    context: int | None = None,
    order: int | None = None,
    prior: float | None = None,
    smoothing: str | None = None,
    part: str | None = None,
    hearing: Hearing | None = None,
    cluster: str | None = None,
    progress: Progress | None = None,
) -> Evaluation:
    """Measure the bits a note that a model needs for the pitches of held-out melodies.

    Melody i is in fold i % `folds`.

    `context` is for the ``rbm`` models, and `order`, `prior` and `smoothing` are for ``ngram``.
    """
    names = [_checked_name(name, past_only) for name in ((model, against) if against else (model,))]
    settings = _settings(names, context=context, order=order, prior=prior, smoothing=smoothing)
    check_folds(folds)
    reading = read(music, part=part, progress=progress, hearing=hearing)
    melodies, warnings = melodies_of(reading)
    fold_of, family = assign_folds(melodies, folds, group_duplicates), families(melodies)
    notes, used = np.array([len(each) for each in melodies]), int(fold_of.max()) + 1
    if used < folds:
        warnings.append(f"there are only enough melodies for {used} folds")

    bits, *other = (
        over_folds(
            partial(held_out_bits, MODELS[name].learner(settings), melodies, fold_of),
            fold_of,
            doing=name,
            seconds=MODELS[name].seconds_a_note * notes.sum() * fold_of.max(),
            cluster=cluster,
            progress=progress,
        )
        for name in names
    )
    comparison = None
    if other:
        # Near-duplicates rise and fall together, so each family is one observation.
        gaps, sizes = (np.bincount(family, each).astype(float) for each in (bits - other[0], notes))
        comparison = Comparison(
            names[1],
            float(other[0].sum() / notes.sum()),
            float(gaps.sum() / notes.sum()),
            bootstrap_interval(gaps, sizes),
            int((bits < other[0]).sum()),
            sign_flip_test(gaps),
        )
    return Evaluation(
        names[0],
        float(bits.sum() / notes.sum()),
        int(notes.sum()),
        len(melodies),
        used,
        int((np.bincount(family)[family] > 1).sum()),
        group_duplicates,
        comparison,
        [
            MelodyScore(melody.title, int(fold), len(melody), float(each / len(melody)))
            for melody, fold, each in zip(melodies, fold_of, bits, strict=True)
        ],
        warnings,
    )


def _checked_name(name: str, past_only: bool) -> str:
    check_choice("model", name, MODELS)
    if past_only and name == "experts":
        return "experts-past"
    if past_only and MODELS[name].sees_rhythm:
        raise PerformError(f"{name} needs rhythm, so it cannot keep to past pitches")
    return name


def _settings(names: Sequence[str], **given: Any) -> dict[str, Any]:
    settings = {name: value for name, value in given.items() if value is not None}
    for setting in settings:
        takers = [name for name, model in MODELS.items() if setting in model.settings]
        if not set(names) & set(takers):
            raise PerformError(f"{setting} is a setting of {takers[0]}, not {' or '.join(names)}")
    check_range("a context", settings.get("context", 1), 1, LONGEST_CONTEXT, "notes")
    check_ngram(**{name: settings[name] for name in MODELS["ngram"].settings if name in settings})
    if settings.get("prior") == 0:
        raise PerformError("give a prior above 0, or a note that was never seen has no chance")
    return settings
