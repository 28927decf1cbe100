"""The steps from works to the text of a style grammar: its heading, knobs and rules."""

from collections.abc import Sequence
from statistics import median_low

from perform.models.induction.style.bar_rules import BUSY, DARING, BarRules
from perform.models.induction.style.families import Family, chosen_works, families_of
from perform.models.induction.style.form_rules import FormRules
from perform.models.induction.style.forms import Form
from perform.models.induction.style.rule_set import CountedAlternative, RuleSet, rule_text
from perform.models.induction.text import heading_text, rule_names
from perform.music.notes import Heading
from perform.music.work import Work
from perform.progress import Progress

_FEW_CELLS, _PLENTY_OF_CELLS = 20, 120
_USUAL_VELOCITY = 80
_REBAR = "rebar"


def style_grammar(works: Sequence[Work], title: str, progress: Progress | None = None) -> str:
    """Return the text of an endless grammar that plays new music in the works' style."""
    chosen = chosen_works(works)
    heading, families = families_of(chosen, title)
    cells = len({cell for family in families for tune in family.tunes for cell in tune.cells})
    rule_set, tunes = RuleSet(), []
    for done, family in enumerate(families):
        if progress:
            progress(done, len(families), f"{family.meter}, {family.key}")
        rule_set.open_section(_caption(family) if len(families) > 1 else "")
        alternatives = _write_family(rule_set, family, heading, is_scarce=cells < _PLENTY_OF_CELLS)
        name = rule_set.add("Tune", alternatives, _name(family) if len(families) > 1 else "Tune")
        tunes.append(CountedAlternative(_fitted(name, family, heading), len(family.tunes)))
    if progress:
        progress(len(families), len(families), title)
    velocity = median_low(note.velocity for work in chosen for note in work.notes)
    dynamic = f"velocity({velocity}) " if velocity != _USUAL_VELOCITY else ""
    piece = f"Piece -> {dynamic}loop Tune\n"
    if len(tunes) > 1:
        piece += rule_text("Tune", tunes)
    knobs = _knobs(rule_set, families, cells)
    return "\n".join(
        [_source_comment(works, chosen), heading_text(heading) + knobs, piece, str(rule_set)]
    )


def _write_family(
    rule_set: RuleSet, family: Family, heading: Heading, is_scarce: bool
) -> list[CountedAlternative]:
    """Add a family's rules, and return the alternatives for playing one of its tunes.

    Where material is scarce, edges may differ more, and bars with few alternatives get variations.
    """
    tolerance = 3 if is_scarce else 2
    forms = [Form(tune) for tune in family.tunes]
    places = [place for form in forms for place in form.places()]
    names = BarRules(rule_set, family.key, heading.voices, is_scarce).write(places, tolerance)
    return FormRules(rule_set, names).write(forms, tolerance - 1)


def _source_comment(works: Sequence[Work], chosen: Sequence[Work]) -> str:
    """Return the opening comment, which says so if only a part of the music was used."""
    used, given = (sum(len(work.notes) for work in each) for each in (chosen, works))
    source = f"{len(chosen)} works" if len(chosen) > 1 else "one work"
    if used < 0.9 * given or len(chosen) < len(works):
        source += f" ({used:,} of the {given:,} notes given)"
    return f"# The style of {source}. Weights count how often each way was heard.\n"


def _knobs(rule_set: RuleSet, families: Sequence[Family], cells: int) -> str:
    used = rule_set.knobs | {_REBAR for family in families if family.stretch != 1}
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
    """Return the name of a family's rule, as in ``Minor6over8``."""
    scale = str(family.key).split(maxsplit=1)[1]
    return rule_names([f"{scale} {family.meter.top}over{family.meter.bottom}"])[0]


def _fitted(name: str, family: Family, heading: Heading) -> str:
    """Return a use of the rule in its family's key, stretched to the heading's bar."""
    key = f"key({family.key}) " if family.key is not heading.key else ""
    if not (more := family.stretch - 1):
        return key + name
    times = f"{abs(more.numerator)}*" if abs(more.numerator) > 1 else ""
    return f"{key}{name}*(1 {'+' if more > 0 else '-'} {times}{_REBAR}/{more.denominator})"
