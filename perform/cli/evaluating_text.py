"""The reports of n-grams, evaluation and classification, as lines of text."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from perform.api.classifying import Classification
    from perform.api.cross_classifying import CrossClassification
    from perform.api.evaluating import Evaluation
    from perform.api.ngrams import Distribution, NgramCounts

_SIGNIFICANT = 0.05


def of_ngrams(report: NgramCounts, after: str, top: int) -> Iterator[str]:
    yield f"{report.notes:,} note{'s' * (report.notes != 1)}"
    yield from _distribution("note", report.names, report.unigrams)
    if report.after:
        yield from _distribution(f"after {after}", report.names, report.after)
    elif not report.ngrams:
        yield f"\nno work has {report.order} notes in a row"
    elif report.order > 1:
        listed = report.ngrams[: top or None]
        yield from _table(
            (f"{report.order}-gram", "count", "probability of its last note"),
            *((" ".join(each.names), each.count, f"{each.probability:.4f}") for each in listed),
        )
        if others := len(report.ngrams) - len(listed):
            yield f"and {others:,} more: --top 0 lists them all"


def _distribution(heading: str, names: Sequence[str], figures: Distribution) -> Iterator[str]:
    chances = (f"{each:.4f}" for each in figures.probabilities)
    return _table(
        (heading, "count", "probability"), *zip(names, figures.counts, chances, strict=True)
    )


def of_evaluation(report: Evaluation) -> Iterator[str]:
    yield f"{report.model}: {report.bits_per_note:.3f} bits a note"
    if rival := report.against:
        yield f"{rival.model}: {rival.bits_per_note:.3f} bits a note"
    yield f"{report.melodies:,} melodies, {report.notes:,} notes, {report.folds} folds"
    if report.near_duplicates:
        how = "share their folds" if report.grouped else "--group-duplicates keeps in one fold"
        yield f"{report.near_duplicates:,} melodies have near-duplicates, which {how}"
    if rival:
        low, high = rival.interval
        better = report.model if rival.difference < 0 else rival.model
        verdict = f"{better} is better" if rival.p_value < _SIGNIFICANT else "that could be luck"
        yield f"{report.model} needs fewer bits for {rival.first_is_better_on:,} of the melodies"
        yield (
            f"the difference is {rival.difference:+.3f} (95% interval {low:+.3f} to {high:+.3f}), "
            f"p {_p_value(rival.p_value)}: {verdict}"
        )


def of_classification(report: Classification) -> Iterator[str]:
    yield "bits a note for pitch and rhythm; * where a grammar derives the melody"
    yield from _table(
        ("melody", "likeliest", *report.models),
        *(
            (
                " ".join(verdict.title.split())[:40],
                verdict.likeliest,
                *(f"{'*' if fit.derived else ''}{fit.bits_per_note:.2f}" for fit in verdict.fits),
            )
            for verdict in report.melodies
        ),
        words=2,
    )
    if len(report.melodies) > 1:
        wins = Counter(verdict.likeliest for verdict in report.melodies)
        yield "\n" + ", ".join(f"{model} {wins[model]:,}" for model in report.models)


def of_cross_classification(report: CrossClassification) -> Iterator[str]:
    yield f"{report.melodies:,} melodies, {len(report.classes)} classes, {report.folds} folds"
    yield from _table(
        ("model", "right", "accuracy", f"p against {report.models[0].model}"),
        *(
            (model, right, f"{accuracy:.1%}", "" if p is None else _p_value(p).removeprefix("= "))
            for model, accuracy, right, _, p in report.models
        ),
    )
    labels = [f"{number} {name}" for number, name in enumerate(report.classes, 1)]
    for score in report.models:
        yield from _table(
            (f"{score.model} takes it for", *range(1, len(labels) + 1)),
            *((label, *row) for label, row in zip(labels, score.confusion, strict=True)),
        )


def _p_value(chance: float) -> str:
    return "< 0.001" if chance < 0.001 else f"= {chance:.3f}"


def _table(*rows: Sequence[object], words: int = 1) -> Iterator[str]:
    """After a blank line. The first columns hold `words`, and the rest are set to the right."""
    cells = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    yield ""
    for row in cells:
        yield "  ".join(
            cell.ljust(widths[at]) if at < words else cell.rjust(widths[at])
            for at, cell in enumerate(row)
        ).rstrip()
