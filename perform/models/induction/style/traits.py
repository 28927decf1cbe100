"""What decides whether one bar, phrase or change can stand in for another."""

from collections.abc import Hashable
from math import log2

from perform.models.induction.style.forms import Form, FormSpan, Role
from perform.models.induction.style.merging import Occurrence, Trait

_ANY = 1000
_JOINS = ((2, 0), (1, 3))  # from the note before to the first, and from the last to the one after
_TONIC_CHORD = (0, 2, 4)


def neighbours(form: Form, span: FormSpan) -> tuple[int, int]:
    """The top steps just before and after a span. Where there is none, its own stands in."""
    cells = form.tune.cells
    before, after = span.music.outer_steps(last=False)[0], span.music.outer_steps(last=True)[0]
    if span.first > 0 and cells[span.first - 1].pitched:
        before = cells[span.first - 1].outer_steps(last=True)[0]
    if span.last + 1 < len(cells) and cells[span.last + 1].pitched:
        after = cells[span.last + 1].outer_steps(last=False)[0]
    return before, after


def use_of(form: Form, span: FormSpan, leeway: int) -> Occurrence:
    """Its length, role and cadence must be matched; its edges and its pace nearly so."""
    music, role, pitched = span.music, form.roles[span.last], span.music.pitched
    (first, first_bass), (last, last_bass) = (music.outer_steps(end) for end in (False, True))
    before, after = neighbours(form, span)
    traits = [
        Trait(first, leeway + (span.first == 0)),
        Trait(last, leeway),
        Trait(before, _ANY),
        Trait(after, _ANY),
        Trait(round(log2(1 + len({tone.start for tone in music.tones}))), 2),
    ]
    if not form.tune.is_melody:
        sharps = {(tone.step % 7, tone.accidental) for tone in pitched}
        traits += [
            Trait(first_bass, leeway + 1),
            Trait(last_bass, leeway + 1),
            Trait(sum(accidental for _, accidental in sharps), 1),
            Trait(len({tone.voice for tone in music.tones}), 1),
        ]
    ending: Hashable = None
    if role is Role.CLOSE:
        ending = last, last_bass
    elif role is Role.CADENCE:
        goal = form.tune.cells[span.last].goal
        ending = goal % 7 in _TONIC_CHORD
        traits.append(Trait(goal, leeway))
    elif role is Role.UPBEAT:
        ending = music.tones[0].start
    opens = span.first == 0 and not span.is_cell
    sort = role, ending, opens, music.length, bool(pitched), bool(music.tones), len(traits)
    return Occurrence(sort, tuple(traits), _JOINS)


def use_of_change(echo: FormSpan, leeway: int) -> Occurrence:
    """Changes are alike if they move the ends of what they echo alike."""
    source = echo.source or echo
    moves = (
        echo.music.outer_steps(last)[0] - source.music.outer_steps(last)[0]
        for last in (False, True)
    )
    return Occurrence((), tuple(Trait(move, leeway) for move in moves))
