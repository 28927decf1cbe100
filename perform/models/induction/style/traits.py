"""The traits that decide whether one bar, phrase or change can replace another."""

from collections.abc import Hashable
from math import log2

from perform.models.induction.style.forms import Form, FormSpan, Role
from perform.models.induction.style.merge import Occurrence, Trait

_ANY = 1000
_JOINS = ((2, 0), (1, 3))  # from the note before to the first, and from the last to the one after
_TONIC_CHORD = (0, 2, 4)


def neighbours(form: Form, span: FormSpan) -> tuple[int, int]:
    """Return the top steps just before and after a span, or its own where there is none."""
    cells = form.tune.cells
    before, after = span.music.outer_steps(last=False)[0], span.music.outer_steps(last=True)[0]
    if span.first > 0 and cells[span.first - 1].pitched:
        before = cells[span.first - 1].outer_steps(last=True)[0]
    if span.last + 1 < len(cells) and cells[span.last + 1].pitched:
        after = cells[span.last + 1].outer_steps(last=False)[0]
    return before, after


def occurrence_of(form: Form, span: FormSpan, tolerance: int) -> Occurrence:
    """Describe a span for merging. Length, role and cadence must match; edges and pace nearly."""
    music, role, pitched = span.music, form.roles[span.last], span.music.pitched
    (first, first_bass), (last, last_bass) = (music.outer_steps(end) for end in (False, True))
    before, after = neighbours(form, span)
    traits = [
        Trait(first, tolerance + (span.first == 0)),
        Trait(last, tolerance),
        Trait(before, _ANY),
        Trait(after, _ANY),
        Trait(round(log2(1 + len({note.start for note in music.notes}))), 2),
    ]
    if not form.tune.is_melody:
        sharps = {(note.step % 7, note.accidental) for note in pitched}
        traits += [
            Trait(first_bass, tolerance + 1),
            Trait(last_bass, tolerance + 1),
            Trait(sum(accidental for _, accidental in sharps), 1),
            Trait(len({note.voice for note in music.notes}), 1),
        ]
    ending: Hashable = None
    if role is Role.CLOSE:
        ending = last, last_bass
    elif role is Role.CADENCE:
        goal = form.tune.cells[span.last].goal
        ending = goal % 7 in _TONIC_CHORD
        traits.append(Trait(goal, tolerance))
    elif role is Role.UPBEAT:
        ending = music.notes[0].start
    opens = span.first == 0 and not span.is_cell
    kind = role, ending, opens, music.length, bool(pitched), bool(music.notes), len(traits)
    return Occurrence(kind, tuple(traits), _JOINS)


def occurrence_of_change(echo: FormSpan, tolerance: int) -> Occurrence:
    """Describe an echo's change for merging, by how far it moves the two ends of its source."""
    source = echo.source or echo
    moves = (
        echo.music.outer_steps(last)[0] - source.music.outer_steps(last)[0]
        for last in (False, True)
    )
    return Occurrence((), tuple(Trait(move, tolerance) for move in moves))
