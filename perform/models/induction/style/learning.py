"""Learns a playable grammar of a style."""

from collections.abc import Sequence

from perform.models.induction.heading import heading_text
from perform.models.induction.spelling import stretch_text
from perform.models.induction.style.families import Family, chosen_works, families_of
from perform.models.induction.style.rulebook import Rulebook, rule_text
from perform.models.induction.style.rules import FamilyRules
from perform.models.induction.style.variation import KNOB
from perform.music.score import Heading
from perform.music.work import Work
from perform.progress import Progress

_FEW_CELLS, _PLENTY_OF_CELLS = 20, 120


def style_grammar(works: Sequence[Work], title: str, progress: Progress | None = None) -> str:
    """The text of an endless grammar that plays new music in the style of the works."""
    chosen = chosen_works(works)
    heading, families = families_of(chosen, title)
    cells = len({cell for family in families for tune in family.tunes for cell in tune.cells})
    book, pages, tunes, uses_knob = Rulebook(), [], [], False
    for done, family in enumerate(families):
        if progress:
            progress(done, len(families), f"{family.meter}, {family.key}")
        rules = FamilyRules(family, heading.voices, book, is_scarce=cells < _PLENTY_OF_CELLS)
        tunes.append((_fitted(rules.start, family, heading), len(family.tunes)))
        pages.append(_caption(family) * (len(families) > 1) + book.turn_page())
        uses_knob |= rules.uses_knob
    if progress:
        progress(len(families), len(families), title)
    daring = 0.3 if cells < _FEW_CELLS else 0.1
    knob = f"knob {KNOB} = {daring}   # variations that the music itself did not have\n"
    piece = f"Piece -> loop {tunes[0][0]}\n"
    if len(tunes) > 1:
        piece = "Piece -> loop Tune\n" + rule_text("Tune", tunes)
    opening = _credit(works, chosen) + heading_text(heading) + knob * uses_knob
    return "\n".join([opening, piece, *pages])


def _credit(works: Sequence[Work], chosen: Sequence[Work]) -> str:
    """Says so if only a part of the music was used."""
    used, given = (sum(len(work.notes) for work in each) for each in (chosen, works))
    source = f"{len(chosen)} works" if len(chosen) > 1 else "one work"
    if used < 0.9 * given or len(chosen) < len(works):
        source += f" ({used:,} of the {given:,} notes given)"
    return f"# The style of {source}. A weight is how often its alternative was heard.\n\n"


def _caption(family: Family) -> str:
    count = len(family.tunes)
    fitted = ", stretched to fit the bar" * (family.stretch != 1)
    return f"# {count} {'work' if count == 1 else 'works'} in {family.meter}{fitted}\n\n"


def _fitted(name: str, family: Family, heading: Heading) -> str:
    key = f"key({family.key}) " if family.key is not heading.key else ""
    return key + name + stretch_text(family.stretch)
