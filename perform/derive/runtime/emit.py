"""Sends tones on their way: through the transform and the stages, to the output or a draw."""

from bisect import bisect_right
from collections.abc import Mapping
from typing import cast

from perform.derive.runtime.context import SILENCE, Context, Stage
from perform.derive.runtime.follow import PitchStep
from perform.derive.runtime.line import Line
from perform.derive.runtime.motif import Fitted, Motif
from perform.derive.runtime.scope import DerivedOutput
from perform.derive.runtime.tone import SOUNDS, Mark, Sound, Tone
from perform.music.beat import Ticks
from perform.music.notes import START, Change, ChangeKind, EventTuple, named
from perform.music.pitch import Pitch, parts

_AT_A_TIME = 251  # a prime, so that a motif between ticks stops between them, and is charged so


def play_motif(line: Line, context: Context, motif: Motif, cursor: int) -> bool:
    """Play a motif at the line's time, `cursor` steps up. Returns whether the line must wait."""
    fitted = motif.fitted.get(context.shape) or motif.fit(context.shape)
    tones, length, has_changes = fitted
    if len(tones) > _AT_A_TIME:
        return _play_in_parts(line, context, fitted, cursor, line.time, 0)
    start = line.time
    line.time = start + length
    if tones:
        emit(line, context, tones, has_changes, start, cursor)
    return False


def _play_in_parts(
    line: Line, context: Context, fitted: Fitted, cursor: int, start: Ticks, first: int
) -> bool:
    """Play a long motif a part at a time, so that it holds nothing up."""
    tones, length, has_changes = fitted
    while first < len(tones):
        if line.steps_left <= 0 or line.time >= line.horizon:
            return line.pause(_play_in_parts, context, fitted, cursor, start, first)
        last = tones[min(first + _AT_A_TIME, len(tones)) - 1]
        stop = bisect_right(tones, last[0], first, key=START)
        line.time = start + (min(length, tones[stop][0]) if stop < len(tones) else length)
        emit(line, context, tones[first:stop], has_changes, start, cursor)
        first = stop
    return False


def emit(
    line: Line, context: Context, tones: list[Tone], has_changes: bool, start: Ticks, cursor: int
) -> None:
    """Send tones that are counted from `start`. The line's time has already moved past them."""
    line.steps_left -= len(tones)
    if (stage := context.stage) is not None:
        if stage is SILENCE:
            return
        if stage.axis is not None:
            context.fold_mirrors()
    scope, sign = line.scope, context.sign
    shift = context.shift + sign * cursor if cursor else context.shift
    if scope.is_detailed:
        tones, has_changes = _with_step(tones, PitchStep(None, sign, shift)), True
    if has_changes:
        scope.has_changes = True
    elif context.stage is None and not scope.depth:
        _write(scope.output.events, tones, context.defaults.sounds, start, sign, shift)
        return
    resolved = context.defaults.resolved
    stage = context.stage
    if stage and stage.tables is not None and not (stage.next or scope.depth or has_changes):
        # One `range` round a whole voice is so common that its tones skip the general way.
        line.steps_left -= 1
        events, sounds, tables = scope.output.events, context.defaults.sounds, stage.tables
        for onset, length, pitch, mark, origin in tones:
            midi, voice, velocity, legato = sounds[mark]
            pitch = stage.sign * tables[resolved[mark].key][sign * pitch + shift] + stage.shift
            events.append((start + onset, voice, midi[pitch], length, velocity, origin, legato))
        return
    placed = [
        (start + onset, length, sign * pitch + shift, resolved[mark], origin)
        for onset, length, pitch, mark, origin in tones
    ]
    pass_through(line, stage, placed)


def pass_through(line: Line, stage: Stage | None, tones: list[Tone]) -> None:
    """Send tones through a stage and those after it, then to the output or the draw."""
    scope = line.scope
    while stage is not None:
        line.steps_left -= 1
        if not (tones := stage.apply(line, tones)):
            return
        tones = moved_on(line, stage, tones)
        stage = stage.next
    if scope.depth:
        line.steps_left -= len(tones)  # they will be copied again
        scope.tones += tones
        return
    if scope.has_changes or scope.is_detailed:
        tones = _sort_out(scope.output, tones)
    _write(scope.output.events, tones, SOUNDS, 0, 1, 0)


def _sort_out(output: DerivedOutput, tones: list[Tone]) -> list[Tone]:
    """Give the output all but the plain notes, and return those."""
    plain = []
    for tone in tones:
        mark = tone[3]
        if mark.traits.chart:
            output.charts.append(tone)
        elif mark.is_change:
            output.changes.append(_change(tone))
        elif output.tones is not None:
            output.tones.append(tone)
        elif follow := mark.traits.follow:
            written: list[EventTuple] = []
            _write(written, [tone], SOUNDS, 0, 1, 0)
            output.following.append((named(written[0]), follow))
        else:
            plain.append(tone)
    return plain


def _with_step(tones: list[Tone], step: PitchStep, stage: Stage | None = None) -> list[Tone]:
    """Have the tones remember a step that moves their pitches, after a stage's own work."""
    if stage and stage.axis is not None:
        step = PitchStep(None, -step.sign, step.sign * stage.axis + step.shift)
    tables, marked = stage.tables if stage else None, []
    if tables is None and step == (None, 1, 0):
        return tones
    semitones = parts(step.shift)[2]
    for start, length, pitch, mark, origin in tones:
        if semitones:
            mark = mark.but(shifted=(mark.traits.shifted + semitones) % 12)
        if follow := mark.traits.follow:
            look_up = None if tables is None else tables[follow.key].__getitem__
            mark = mark.but(follow=follow.then(step._replace(look_up=look_up)))
        marked.append((start, length, pitch, mark, origin))
    return marked


def moved_on(line: Line, stage: Stage, tones: list[Tone]) -> list[Tone]:
    """Return tones that leave a stage, under the transform that lies between it and the next."""
    sign, shift = stage.sign, stage.shift
    if line.scope.is_detailed:
        tones = _with_step(tones, PitchStep(None, sign, shift), stage)
    if sign == 1 and not shift:
        return tones
    return [
        (start, length, sign * pitch + shift, mark, origin)
        for start, length, pitch, mark, origin in tones
    ]


def _write(
    events: list[EventTuple],
    tones: list[Tone],
    sounds: Mapping[Mark, Sound],
    start: Ticks,
    sign: int,
    shift: Pitch,
) -> None:
    for onset, length, pitch, mark, origin in tones:
        midi, voice, velocity, legato = sounds[mark]
        events.append(
            (start + onset, voice, midi[sign * pitch + shift], length, velocity, origin, legato)
        )


def _change(tone: Tone) -> Change:
    traits = tone[3].traits
    kind = cast(ChangeKind, traits.kind)
    return Change(tone[0], traits.voice or 0, kind, traits.value, traits.number)
