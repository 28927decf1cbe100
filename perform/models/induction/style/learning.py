"""Learns a playable grammar of a style."""

from collections.abc import Sequence
from statistics import median_low

from perform.models.induction.style.bar_rules import BUSY, DARING, BarRules
from perform.models.induction.style.families import Family, chosen_works, families_of
from perform.models.induction.style.form_rules import FormRules
from perform.models.induction.style.forms import Form
from perform.models.induction.style.rulebook import CountedAlternative, Rulebook, rule_text
from perform.models.induction.text import heading_text, rule_names
from perform.music.notes import Heading
from perform.music.work import Work
from perform.progress import Progress

_FEW_CELLS, _PLENTY_OF_CELLS = 20, 120
_USUAL_VELOCITY = 80
_REBAR = "rebar"


def style_grammar(works: Sequence[Work], title: str, progress: Progress | None = None) -> str:
    """The text of an endless grammar that plays new music in the style of the works."""
    chosen = chosen_works(works)
    heading, families = families_of(chosen, title)
    cells = len({cell for family in families for tune in family.tunes for cell in tune.cells})
    book, tunes = Rulebook(), []
    for done, family in enumerate(families):
        if progress:
            progress(done, len(families), f"{family.meter}, {family.key}")
        book.open_page(_caption(family) if len(families) > 1 else "")
        ways = _write_family(book, family, heading, is_scarce=cells < _PLENTY_OF_CELLS)
        name = book.add("Tune", ways, _name(family) if len(families) > 1 else "Tune")
        tunes.append(CountedAlternative(_fitted(name, family, heading), len(family.tunes)))
    if progress:
        progress(len(families), len(families), title)
    velocity = median_low(note.velocity for work in chosen for note in work.notes)
    piece = f"Piece -> {f'velocity({velocity}) ' * (velocity != _USUAL_VELOCITY)}loop Tune\n"
    if len(tunes) > 1:
        piece += rule_text("Tune", tunes)
    knobs = _knobs(book, families, cells)
    return "\n".join([_credit(works, chosen), heading_text(heading) + knobs, piece, str(book)])


def _write_family(
    book: Rulebook, family: Family, heading: Heading, is_scarce: bool
) -> list[CountedAlternative]:
    """Where material is scarce, edges may differ more, and bars with few rivals get variations."""
    leeway = 3 if is_scarce else 2
    forms = [Form(tune) for tune in family.tunes]
    places = [place for form in forms for place in form.places()]
    names = BarRules(book, family.key, heading.voices, is_scarce).write(places, leeway)
    return FormRules(book, names).write(forms, leeway - 1)


def _credit(works: Sequence[Work], chosen: Sequence[Work]) -> str:
    """Says so if only a part of the music was used."""
    used, given = (sum(len(work.notes) for work in each) for each in (chosen, works))
    source = f"{len(chosen)} works" if len(chosen) > 1 else "one work"
    if used < 0.9 * given or len(chosen) < len(works):
        source += f" ({used:,} of the {given:,} notes given)"
    return f"# The style of {source}. Weights count how often each way was heard.\n"


def _knobs(book: Rulebook, families: Sequence[Family], cells: int) -> str:
    used = book.knobs | {_REBAR for family in families if family.stretch != 1}
    daring = 0.2 if cells < _FEW_CELLS else 0.1
    lines = {
        DARING: (f"{daring}", "variations that the music itself did not have"),
        BUSY: ("1.0 in 0..4", "bars with more notes than their rivals"),
        _REBAR: (
            "1 in 0..1",
            "1 stretches other meters to fit the bar; 0 leaves them as they were",
        ),
    }
    return "".join(
        f"{f'knob {knob} = {value}':24} # {meaning}\n"
        for knob, (value, meaning) in lines.items()
        if knob in used
    )


def _caption(family: Family) -> str:
    count = len(family.tunes)
    return f"{count} {'work' if count == 1 else 'works'} in {family.meter}, {family.key}"


def _name(family: Family) -> str:
    """As in ``Minor6over8``."""
    scale = str(family.key).split(maxsplit=1)[1]
    return rule_names([f"{scale} {family.meter.top}over{family.meter.bottom}"])[0]


def _fitted(name: str, family: Family, heading: Heading) -> str:
    key = f"key({family.key}) " if family.key is not heading.key else ""
    if not (more := family.stretch - 1):
        return key + name
    times = f"{abs(more.numerator)}*" * (abs(more.numerator) > 1)
    return f"{key}{name}*(1 {'+' if more > 0 else '-'} {times}{_REBAR}/{more.denominator})"
