"""Parses melodies under a grammar, and fits a grammar's weights to them."""

from math import log
from pathlib import Path
from typing import NamedTuple

from perform.errors import PerformError
from perform.files.atomic import writable, writable_plot, write_keeping_old
from perform.files.read.music import Music, read
from perform.models.analysis.melody import Melody
from perform.models.parsing.fitting import FittedWeight, Sample, fit_weights, reweighted
from perform.models.parsing.parser import BudgetError, Parser
from perform.models.parsing.reports import ParsedMelody, report
from perform.piece.piece import KnobSettings, Piece, PieceLike, load
from perform.progress import Progress

_MOST_NAMED = 10


class Parsing(NamedTuple):
    """The result of `parse_melody`: a report for each melody."""

    melodies: list[ParsedMelody]
    warnings: list[str]


class Weighting(NamedTuple):
    """A grammar with its weights fitted to some music, as `learn_weights` returns it.

    `text` is the new grammar. The bits are for each note of the melodies that were parsed.
    """

    text: str
    melodies: int
    parsed: int
    unparsed: list[str]
    bits_before: float
    bits_after: float
    rounds: int
    weights: list[FittedWeight]
    warnings: list[str]


def parse_melody(
    grammar: PieceLike,
    music: Music,
    *,
    part: str | None = None,
    settings: KnobSettings | None = None,
    opening: bool = False,
    plot: str | Path | None = None,
    progress: Progress | None = None,
) -> Parsing:
    """Give each melody's probability and likeliest derivation, or say how far it got.

    With `opening`, a melody need only be how the piece begins. `plot` draws the first one.
    """
    piece = load(grammar)
    picture = writable_plot(plot, piece.files)
    parser = _parser(piece, settings or {})
    reading = read(music, part=part, progress=progress)
    melodies, reports, warnings = list(map(Melody.of, reading.works)), [], [*reading.warnings]
    for done, melody in enumerate(melodies):
        if progress:
            progress(done, len(melodies), melody.title)
        try:
            reports.append(report(parser, melody, parser.find(melody, opening)))
        except BudgetError as error:
            if not done:
                raise
            warnings.append(f"{melody.title} is left out: {error}")
    if picture:
        from perform.files.pictures.derivation import draw_derivation  # slow to import

        draw_derivation(picture, reports[0], melodies[0], (*piece.files, *reading.files))
        if len(melodies) > 1:
            warnings.append(f"{plot} shows only the first of the {len(melodies):,} melodies")
    return Parsing(reports, warnings)


def learn_weights(
    grammar: PieceLike,
    music: Music,
    out: str | Path | None = None,
    *,
    part: str | None = None,
    opening: bool = False,
    prior: float = 0.1,
    progress: Progress | None = None,
) -> Weighting:
    """Give the grammar with the weights that make the melodies likeliest, and write it to `out`.

    Every alternative starts with `prior` uses, so that one never seen is rare but still possible.
    """
    if not 0 <= prior <= 1e6:
        raise PerformError(f"the prior is a number of uses from 0 to 1,000,000, not {prior}")
    piece, tell = load(grammar), progress or (lambda *_: None)
    path = writable(out, ".grammar", inputs=piece.files) if out else None
    parser = _parser(piece, {}, for_fitting=True)
    reading = read(music, part=part, progress=progress)
    sample = Sample(parser, list(map(Melody.of, reading.works)), opening, tell)
    failures = [f"{title}: {why}" for title, why in sample.unparsed]
    if len(failures) > _MOST_NAMED:
        failures[_MOST_NAMED:] = [f"and {len(failures) - _MOST_NAMED:,} more do not parse"]
    if not sample.forests:
        problem = f"{piece.grammar.source.name} derives none of the melodies"
        raise PerformError("\n".join([*failures, problem]))
    fit = fit_weights(parser.odds, sample.forests, sample.counts, prior, tell)
    text, weights = reweighted(piece.grammar, fit.weights)
    moved = write_keeping_old(path, text.encode(), (*piece.files, *reading.files)) if path else []
    adjusted = [f"{n:,} of the melodies parsed only {how}" for how, n in sample.adjusted.items()]
    bits_a_note = 1 / log(2) / max(1, sample.notes)
    return Weighting(
        text,
        len(reading.works),
        sum(sample.counts),
        [title for title, _ in sample.unparsed],
        abs(fit.before * bits_a_note),
        abs(fit.after * bits_a_note),
        fit.rounds,
        weights,
        [*reading.warnings, *failures, *adjusted, *moved],
    )


def _parser(piece: Piece, settings: KnobSettings, for_fitting: bool = False) -> Parser:
    if piece.take is not None:
        raise PerformError(f"{piece.path} is a take, which has no rules: name a grammar")
    values, motifs = piece.values(settings), piece.library.motifs
    return Parser(piece.grammar, values, motifs, for_fitting=for_fitting)
