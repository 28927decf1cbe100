"""Draws a rhythm in a style, for a meter that the style may never have used."""

from collections.abc import Iterator
from random import Random

from perform.models.style.line import PULSES
from perform.models.style.rhythm import Rhythm, Step, Walk

_PLAIN = 1e-4  # the weight of going to the next beat, which is always possible


def draw_steps(
    rhythm: Rhythm, walk: Walk, pulses: int, closes: bool, random: Random
) -> Iterator[Step]:
    """Steps that fill so many `pulses`. If it `closes`, the last note is long and on a beat."""
    while pulses > 0:
        to_beat = min(walk.beat - walk.in_bar % walk.beat, walk.bar - walk.in_bar)
        choices = {Step(to_beat, to_beat): _PLAIN}
        for step, chance in rhythm.next_steps(walk).items():
            if _fits(rhythm, walk, step := _shortened(step, walk.bar)):
                choices[step] = choices.get(step, 0) + chance
        [step] = random.choices([*choices], [*choices.values()])
        if closes and pulses - step.gap < walk.beat:
            is_last = walk.in_bar % walk.beat == 0 or to_beat >= pulses
            step = Step(pulses, pulses, True) if is_last else Step(to_beat, to_beat)
        yield step
        walk.take(step)
        pulses -= step.gap


def _shortened(step: Step, bar: int) -> Step:
    """A part in a score may rest or hold for pages; a soloist may not."""
    length = min(step.length, bar + (step.length - 1) % bar + 1)
    return Step(length + (step.gap - step.length) % bar, length, step.fermata)


def _fits(rhythm: Rhythm, walk: Walk, step: Step) -> bool:
    end = walk.in_bar + step.gap
    if rhythm.knows(walk.beat, walk.bar, 0):
        return rhythm.knows(walk.beat, walk.bar, end % walk.bar)
    # In a strange meter a note must make the bar and its beats plain.
    if end > walk.bar:
        return False
    if end % walk.beat == 0 or end == walk.bar:
        return True
    is_within_a_beat = end // walk.beat == walk.in_bar // walk.beat
    if rhythm.knows(walk.beat, 0):
        is_dotted = walk.in_bar % walk.beat == 0
        return (is_within_a_beat or is_dotted) and rhythm.knows(walk.beat, end % walk.beat)
    return (
        is_within_a_beat and end % (PULSES // 4) == 0 and walk.beat % step.gap in (0, step.gap // 2)
    )
