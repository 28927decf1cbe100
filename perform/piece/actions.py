"""All that a performer can do, by the names that patches, OSC and the keyboard share."""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

from perform.errors import PerformError, did_you_mean
from perform.files.patch.schema import MEASURES, MOST_PATIENCE, Assignment, Trigger
from perform.language.knobs import HEAVIEST, find_setting, weight_names
from perform.language.syntax import Grammar, Knob, Number
from perform.music.beat import Exact, exact


class Action(NamedTuple):
    """One command of a performer.

    `takes` names what follows it; in brackets, that may be left out.
    """

    takes: str
    help: str
    is_local: bool = False  # it can name a file, so it is not for patches or the network
    yields_to_knob: bool = False  # grammars may have had a knob of its name before it came


ACTIONS = {
    "play": Action("", "play, or go on after a pause"),
    "pause": Action("", "stand still, and release the notes"),
    "play-pause": Action("", "whichever of the two applies"),
    "stop": Action("", "stop, and go back to the start"),
    "rewind": Action("", "go back to the start, and play on"),
    "end": Action("", "end at the next barline"),
    "panic": Action("", "silence everything now"),
    "tap": Action("", "tap the tempo"),
    "nudge": Action("MS", "move the beat earlier, or with a minus later"),
    "mute": Action("VOICE", "mute or unmute a voice, on the next beat"),
    "solo": Action("VOICE", "solo a voice or stop soloing it, on the next beat"),
    "scene": Action("SCENE", "go to a scene of the patch"),
    "hold": Action("[RULE]", "repeat this draw, or let it go"),
    "redraw": Action("[RULE]", "draw anew, even what is held"),
    "seed": Action("[N]", "change the seed at the next barline, by default to the next"),
    "key": Action(
        "[KEY]",
        "play in a key, such as D minor, from the barline; alone, as written",
        yields_to_knob=True,
    ),
    "transpose": Action(
        "SEMITONES", "play so much higher than the key, from the barline", yields_to_knob=True
    ),
    "undo": Action("", "go back to the text before the last save"),
    "redo": Action("", "take back an undo"),
    "save": Action("", "write the knobs and weights into the grammar's file"),
    "keep": Action("[BARS]", "write the last eight bars to a MIDI file"),
    "next": Action("", "go to the next piece of the set, at the barline"),
    "previous": Action("", "go to the piece before"),
    "learn": Action("[CONTROL]", "give a control to the next knob or key moved; alone, cancel"),
    "answer": Action("", "end the player's phrase now"),
    "forget": Action("[all]", "unlearn the player's last phrase, or all of them"),
    "mode": Action("MODE", "set the continuator to answer, trade, accompany or off"),
    "role": Action(
        "[ROLE]",
        "accompany with bass, chords or counter; alone, with what is missing",
        yields_to_knob=True,
    ),
    "save-style": Action("[FILE]", "write what the continuator has learned", is_local=True),
    "make-grammar": Action("", "turn the phrases just played into a grammar, and play that"),
    "good": Action("", "mark the phrase just heard as good, for the taste to learn from"),
    "bad": Action("", "mark it as bad"),
    "save-taste": Action("[FILE]", "write the taste that the marks have made", is_local=True),
    "open": Action("PIECE", "play another piece, from the barline", is_local=True),
    "out": Action("PORT", "change the output port", is_local=True),
    "in": Action("[PORT]", "change the input port; alone, close it", is_local=True),
    "quit": Action("", "release everything and leave"),
}

NUMBERS = ("MS", "N", "BARS", "SEMITONES")
"""What an action `takes` if it is a whole number."""

_MEASURE_STEPS = 32

PASS = "pass"
"""``pass:VOICE`` or ``pass:VOICE:NUMBER`` sends a controller straight to a voice."""


class SettingRange(NamedTuple):
    """The values that a knob, a weight or one of Perform's own settings may take."""

    lowest: Exact | float
    highest: Exact | float
    usual: tuple[Exact | float, Exact | float]  # what a controller sweeps, unless a patch says


OWN_SETTINGS = {
    "tempo": SettingRange(4, 10_000, (40, 240)),
    "answer.daring": SettingRange(0, 1, (0, 1)),
    "answer.length": SettingRange(0.25, 4, (0.25, 4)),
    "answer.develop": SettingRange(0, 1, (0, 1)),
    "answer.patience": SettingRange(0.5, MOST_PATIENCE, (0.5, MOST_PATIENCE)),
    "clock.inertia": SettingRange(0, 1, (0, 1)),
}
"""What can be set beside a grammar's knobs and weights. A knob of the same name comes first."""

ANSWER_SETTINGS = [name.removeprefix("answer.") for name in OWN_SETTINGS if "answer." in name]
"""Those that are attributes of the continuator's `TurnTaking`."""


def is_own_setting(grammar: Grammar, name: str) -> bool:
    """Tell whether a name is one of Perform's own settings, and no knob hides it."""
    return name in OWN_SETTINGS and name not in grammar.knobs


def check_whole_name(grammar: Grammar, name: str) -> None:
    """Raise a `PerformError` if a name is only the end of an own setting's, as its slider shows."""
    for whole in () if name in grammar.knobs else OWN_SETTINGS:
        if whole.endswith(f".{name}"):
            raise PerformError(f"there is no knob {name}: did you mean {whole}?")


def span_of(grammar: Grammar, name: str) -> SettingRange:
    """Return the range of a setting, or raise a `PerformError` if there is no such setting."""
    if is_own_setting(grammar, name):
        return OWN_SETTINGS[name]
    setting = find_setting(grammar, name)
    if isinstance(setting, Knob):
        return SettingRange(setting.lowest, setting.highest, (setting.lowest, setting.highest))
    weights = [each.weight for each in grammar.rules[name.partition(".")[0]].alternatives]
    heaviest = max(weight.value if isinstance(weight, Number) else 1 for weight in weights)
    return SettingRange(0, HEAVIEST, (0, max(10, 2 * heaviest)))


def read_control(grammar: Grammar, control: str) -> tuple[str, str]:
    """Split ``mute:bass`` into action and target. A knob or a weight has the action "set"."""
    action, _, target = (part.strip() for part in control.partition(":"))
    if control not in grammar.knobs and action.lower() in (*ACTIONS, PASS):
        return action.lower(), target
    if (
        control in OWN_SETTINGS
        or control in grammar.knobs
        or control.partition(".")[0] in grammar.rules
    ):
        span_of(grammar, control)
        return "set", control
    known = [*grammar.knobs, *OWN_SETTINGS, *ACTIONS, *weight_names(grammar)]
    raise PerformError(f"unknown control {action}{did_you_mean(action, known)}")


def swept(
    grammar: Grammar, name: str, position: Fraction, span: tuple[float, float] | None = None
) -> Exact:
    """Return the value at a point of a sweep. A knob with steps gets an equal share for each."""
    first, last = (Fraction(str(end)) for end in span or span_of(grammar, name).usual)
    if name in grammar.knobs and grammar.knobs[name].whole:
        low, high = sorted((first, last))
        way = position if first <= last else 1 - position
        return exact(min(high, low + way * (high - low + 1) // 1))
    return exact(first + (last - first) * position)


def driven(
    grammar: Grammar,
    controls: Mapping[Trigger, Assignment],
    measures: Sequence[float],
    positions: dict[str, int],
) -> Iterator[tuple[str, Exact]]:
    """Yield new values for the settings that the player's density, loudness and register drive.

    They move in coarse steps, which `positions` remembers, so that the timeline stays short.
    """
    for name, measure in zip(MEASURES, measures, strict=True):
        assignment, position = controls.get(Trigger(name)), round(measure * _MEASURE_STEPS)
        if assignment and positions.get(name) != position:
            positions[name] = position
            target, span, _ = assignment
            yield target, swept(grammar, target, Fraction(position, _MEASURE_STEPS), span)
