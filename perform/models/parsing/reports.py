"""Says what a parse found."""

from math import exp, log
from typing import NamedTuple

from perform.models.analysis.melody import Melody
from perform.models.parsing.parser import Parse, Parser
from perform.models.parsing.tree import ParseStep, unrolled
from perform.music.pitch import note_name
from perform.wording import counted

_DEEPEST_INDENT, _LONGEST_TEXT, _MOST_PITCHES = 20, 40, 8


class ParsedMelody(NamedTuple):
    """The report on one melody.

    Logs are natural. What a melody with no derivation lacks is `None`.
    """

    title: str
    summary: str
    notes: int
    pitches: tuple[int, ...]
    reached: int
    """How many notes, from the first, some derivation matched."""
    probability: float
    """It may round to 0 for a long melody, which its log never does."""
    log_probability: float | None
    bits_per_note: float | None
    exact: bool
    """If not, the probability is a lower bound."""
    semitones: int
    """How far the melody was moved up."""
    delay: str
    """How many beats later it was made to start, as a fraction."""
    lengths: bool
    """Whether the notes' lengths were matched."""
    opening: bool
    """Whether it was taken as only the start of the piece."""
    derivation_log_probability: float | None
    derivation: list[ParseStep]

    def __str__(self) -> str:
        rows = [self._row(step) for step in unrolled(self.derivation)]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        table = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
        return "\n".join([self.summary, *table])

    def _row(self, step: ParseStep) -> tuple[str, ...]:
        indent = "│ " * min(step.depth, _DEEPEST_INDENT)
        deeper = f"[{step.depth}] " if step.depth > _DEEPEST_INDENT else ""
        text = step.text if len(step.text) <= _LONGEST_TEXT else step.text[:_LONGEST_TEXT] + "…"
        first, last = step.first_note + 1, step.first_note + step.notes
        span = (
            "" if not step.notes else f"note {first}" if first == last else f"notes {first}-{last}"
        )
        names = map(note_name, self.pitches[step.first_note : last])
        return (
            indent + deeper + step.name + (f" -> {text}" if text else ""),
            f"{step.probability:.3g}" if step.probability < 1 else "",
            span,
            " ".join(names) if step.notes <= _MOST_PITCHES else "",
        )


def report(parser: Parser, melody: Melody, parse: Parse) -> ParsedMelody:
    """Make the report on a parse, with its summary and its likeliest derivation."""
    matching, total = parse.matching, parse.log_probability
    best, steps = parser.derivation(parse)
    bits = abs(total) / log(2) / max(1, len(melody))
    if parse.is_derived:
        what = "that the piece opens so" if matching.opening else ""
        bound = "" if parse.is_exact else "at least"
        figure = " ".join(filter(None, ["probability", bound, _chance(total), what]))
        allowances = matching.allowances
        move = f" (moved by {matching.semitones:+} semitones)" if matching.semitones else ""
        lines = [
            f"{counted(len(melody), 'note')}, {figure} ({bits:.2f} bits a note)",
            *([f"It parses only {', and '.join(allowances)}{move}."] if allowances else []),
            f"The likeliest derivation has probability {_chance(best)}.",
        ]
    else:
        lines = [obstacle(melody, parse)]
    return ParsedMelody(
        melody.title,
        f"{melody.title}: " + "\n".join(lines),
        len(melody),
        melody.pitches,
        len(melody) if parse.is_derived else parse.reached,
        exp(total),
        total if parse.is_derived else None,
        bits if parse.is_derived else None,
        parse.is_exact,
        matching.semitones,
        str(matching.delay),
        matching.lengths,
        matching.opening,
        best if parse.is_derived else None,
        steps,
    )


def obstacle(melody: Melody, parse: Parse) -> str:
    """Say how far a melody with no derivation got."""
    note, semitones = parse.reached, parse.matching.semitones
    verdict = "no derivation" if parse.is_exact else "no derivation was found"
    if not melody.pitches:
        return f"{verdict}: it has no notes"
    if note == len(melody):
        return f"{verdict}: every note fits, but the piece cannot end there; try --opening"
    moved = f"moved by {semitones:+} semitones, " if semitones else ""
    fits = f"{moved}it fits as far as note {note} of {len(melody)}, but " if note else ""
    culprit = f"{note_name(melody.pitches[note])} on beat {melody.onsets[note]}"
    return f"{verdict}: {fits}nothing gives note {note + 1}, {culprit}"


def _chance(log_probability: float) -> str:
    """Write a probability, even one too small for a float."""
    if log_probability > -600:
        return f"{exp(log_probability):.4g}"
    exponent, rest = divmod(log_probability / log(10), 1)
    return f"{10**rest:.4g}e{exponent:.0f}"
