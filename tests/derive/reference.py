"""The language as its manual tells it: eager, slow, and sharing nothing with the engine.

It plays any finite grammar that makes no choice. A `loop` must stand under a `truncate`.
"""

from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import count, groupby

from perform.language import syntax as s
from perform.language.arithmetic import known_value
from perform.language.parse import parse
from perform.music.key import MusicalKey
from perform.music.pitch import parts

LONG_ENOUGH = 16  # beats of a loop


class UnsupportedError(Exception):
    """The grammar asks for something that this evaluator leaves to tests of its own."""


@dataclass(frozen=True)
class Tone:
    start: Fraction
    length: Fraction
    key: MusicalKey
    step: int = 0
    octave: int = 0
    offset: int = 0
    fixed: bool = False
    drum: int | None = None
    own_key: bool = False
    voice: str | None = None
    drum_voice: str | None = None
    velocity: int | None = None
    accent: int = 0

    @property
    def semitone(self):
        turns, index = divmod(self.step, len(self.key.scale))
        above = self.key.scale[index] + 12 * (self.octave + turns) + self.offset
        return self.key.tonic.semitone + above

    @property
    def height(self):
        return self.semitone, self.offset, self.octave, self.length

    def spelled(self, key, semitone, flat):
        """The same tone as a step of `key`: the one above lowered, or the one below raised."""
        tone = replace(
            self, key=key, step=0, octave=(semitone - key.tonic.semitone) // 12, offset=0
        )
        steps = [replace(tone, step=step) for step in range(len(key.scale) + 1)]
        above = next(each for each in steps if each.semitone >= semitone)
        below = [each for each in steps if each.semitone <= semitone][-1]
        nearest = above if flat else below
        return replace(nearest, offset=semitone - nearest.semitone)


@dataclass(frozen=True)
class Music:
    tones: list[Tone]
    length: Fraction

    def each(self, change):
        return Music([change(tone) for tone in self.tones], self.length)

    def pitched(self, change):
        return self.each(lambda tone: tone if tone.drum else change(tone))

    def later(self, beats):
        return [replace(tone, start=tone.start + beats) for tone in self.tones]

    def stretched(self, factor):
        tones = [replace(t, start=t.start * factor, length=t.length * factor) for t in self.tones]
        return Music(tones, self.length * factor)

    def onsets(self):
        in_order = sorted(self.tones, key=lambda tone: tone.start)
        return [list(onset) for _, onset in groupby(in_order, lambda tone: tone.start)]

    def chords(self, change):
        tones = []
        for onset in self.onsets():
            chord = sorted((tone for tone in onset if not tone.drum), key=lambda t: t.height)
            if any(a != b and a.semitone == b.semitone for a in chord for b in chord):
                raise UnsupportedError("either note of a unison may count as the lower")
            tones += [tone for tone in onset if tone.drum]
            tones += change(chord) if len(chord) > 1 else chord
        return Music(tones, self.length)


SILENCE = Music([], Fraction(0))


def play(text):
    """Each note's beat, length, pitch, velocity and voice, in order."""
    grammar = parse(text)
    music = Reference(grammar).item(s.Use(0, grammar.start, ()), grammar.heading.key, {})
    return sorted(
        (
            tone.start,
            tone.length,
            tone.drum or _folded(tone.semitone, 0, 127),
            max(1, min(127, (80 if tone.velocity is None else tone.velocity) + tone.accent)),
            (tone.drum_voice or "drums") if tone.drum else (tone.voice or "a"),
        )
        for tone in music.tones
    )


def _folded(semitone, lowest, highest):
    while not lowest <= semitone <= highest:
        semitone += 12 if semitone < lowest else -12
    return semitone


class Reference:
    def __init__(self, grammar):
        self.grammar = grammar
        self.cursor = 0

    def number(self, node):
        return known_value(node, {name: knob.value for name, knob in self.grammar.knobs.items()})

    def aside(self, play):
        """Play, and put the cursor back."""
        cursor = self.cursor
        music = play()
        self.cursor = cursor
        return music

    def note(self, *tones):
        return Music(list(tones), Fraction(1)).pitched(
            lambda tone: replace(tone, step=tone.step + self.cursor)
        )

    def item(self, node, key, bound):
        plain = Tone(Fraction(0), Fraction(1), key)
        match node:
            case s.Degree():
                return self.note(Tone(plain.start, plain.length, key, *parts(node.pitch)))
            case s.ComputedDegree():
                return self.note(replace(plain, step=self.number(node.degree) - 1))
            case s.FixedPitch(note=note):
                fixed = replace(plain, fixed=True)
                return self.note(fixed.spelled(key, note.semitone, note.accidental < 0))
            case s.ChordSymbol(chord=chord):
                tones = [parts(tone.pitch) for tone in chord.in_key(key)]
                return self.note(*(Tone(0, 1, key, *each, fixed=chord.fixed) for each in tones))
            case s.Drum():
                return self.note(replace(plain, drum=node.note))
            case s.Rest():
                return Music([], Fraction(node.beats))
            case s.CursorMove():
                self.cursor += node.steps
                return SILENCE
            case s.Recall():
                music = bound[node.name].pitched(lambda tone: _recalled(tone, key))
                return music.pitched(lambda tone: replace(tone, step=tone.step + self.cursor))
            case s.Use():
                return self.item(self.grammar.rules[node.name].alternatives[0].item, key, bound)
            case s.Stretch():
                return self.item(node.item, key, bound).stretched(self.number(node.factor))
            case s.Braces():
                return self.aside(lambda: self.item(node.item, key, bound))
            case s.Branch():
                return Music(self.aside(lambda: self.item(node.item, key, bound)).tones, 0)
            case s.Together():
                sides = [self.aside(lambda e=e: self.item(e, key, bound)) for e in node.sides]
                tones = [tone for side in sides for tone in side.tones]
                return Music(tones, max(side.length for side in sides))
            case s.Apply():
                return self.applied(node.operators, node.item, key, bound)
        music = SILENCE
        for each in node.items:
            if isinstance(each, s.Bind):
                cursor, self.cursor = self.cursor, 0
                bound, self.cursor = {**bound, each.name: self.item(each.item, key, bound)}, cursor
            else:
                music = _followed(music, self.item(each, key, bound))
        return music

    def applied(self, operators, item, key, bound):
        if not operators:
            return self.item(item, key, bound)
        outer, *others = operators
        if isinstance(outer, s.Use):
            stack = self.grammar.rules[outer.name].alternatives[0].item.operators
            return self.applied((*stack, *others), item, key, bound)

        def draw(key=key):
            return self.applied(others, item, key, bound)

        numbers = [self.number(each) for each in outer.arguments]
        match outer.name, *outer.arguments:
            case "key", given:
                return draw(given.key).each(lambda tone: replace(tone, own_key=True))
            case "voice", given:
                drums = given.text if given.text in self.grammar.channel_given else None
                return draw().each(
                    lambda t: replace(
                        t, voice=t.voice or given.text, drum_voice=t.drum_voice or drums
                    )
                )
            case "truncate", _:
                return truncate(self.aside(draw), *numbers)
            case "rhythm", given:
                return rhythm(draw(), bound[given.name])
            case ("loop",):
                music = SILENCE
                while music.length < LONG_ENOUGH:
                    music = _followed(music, draw())
                return music
            case ("repeat" | "euclid", *_):
                music, sounding, slots = SILENCE, numbers[0], numbers[-1]
                for slot in range(slots):
                    drawn = draw()
                    sounds = slot * sounding % slots < sounding
                    music = _followed(music, drawn if sounds else Music([], drawn.length))
                return music
        if outer.name not in CHANGES:
            raise UnsupportedError(outer.name)
        return CHANGES[outer.name](draw(), *numbers)


def _followed(first, second):
    return Music(first.tones + second.later(first.length), first.length + second.length)


def _recalled(tone, key):
    if tone.own_key or tone.key is key:
        return tone
    if not tone.fixed:
        return replace(tone, key=key)
    flat = tone.offset < 0 if tone.offset else tone.key.signature()[0] < 0
    return tone.spelled(key, tone.semitone, flat)


def invert(music, degree=None):
    if degree is not None:
        step, octave, offset = degree - 1, 0, 0
    elif pitched := [tone for tone in music.tones if not tone.drum]:
        first = min(pitched, key=lambda tone: (tone.start, tone.height))
        step, octave, offset = first.step, first.octave, first.offset
    return music.pitched(
        lambda t: replace(
            t, step=2 * step - t.step, octave=2 * octave - t.octave, offset=2 * offset - t.offset
        )
    )


def revoice(music, times):
    def turned(chord):
        for _ in range(times):
            lowest, *others = sorted(chord, key=lambda tone: tone.height)
            chord = [*others, replace(lowest, octave=lowest.octave + 1)]
        return chord

    return music.chords(turned)


def arpeggio(music, each):
    def spread(chord):
        length = max(tone.length for tone in chord)
        return [
            replace(chord[n % len(chord)], start=chord[0].start + n * each, length=min(each, left))
            for n in range(-(-length // each))
            for left in [length - n * each]
        ]

    return music.chords(spread)


def truncate(music, beats):
    tones = [replace(t, length=min(t.length, beats - t.start)) for t in music.tones]
    return Music([tone for tone in tones if tone.length > 0], min(beats, music.length))


def skip(music, beats):
    tones = [tone for tone in music.later(-beats) if tone.start >= 0]
    return Music(tones, max(0, music.length - beats))


def reverse(music):
    extent = max([music.length, *(tone.start + tone.length for tone in music.tones)])
    return Music([replace(t, start=extent - t.start - t.length) for t in music.tones], extent)


def rotate(music, beats):
    turn = beats % music.length if music.length else 0
    return music.each(lambda t: replace(t, start=t.start - turn + music.length * (t.start < turn)))


def tie(music):
    tied = []
    for onset in music.onsets():
        if len({_sound(tone) for tone in onset}) < len(onset):
            raise UnsupportedError("either note of a unison may be tied")
        for tone in onset:
            held = [
                t for t in tied if _sound(t) == _sound(tone) and t.start + t.length == tone.start
            ]
            if held:
                tied.remove(held[0])
                tone = replace(held[0], length=held[0].length + tone.length)
            tied.append(tone)
    return Music(tied, music.length)


def _sound(tone):
    return (tone.drum, tone.drum_voice, "drum") if tone.drum else (tone.semitone, tone.voice)


def rhythm(music, pattern):
    slots = [(onset[0].start, max(tone.length for tone in onset)) for onset in pattern.onsets()]
    if not slots or slots[-1][0] >= pattern.length:
        raise UnsupportedError("a rhythm with no period of its own")
    cycle = ((turn * pattern.length + at, length) for turn in count() for at, length in slots)
    tones, end = [], 0
    for onset, (start, length) in zip(music.onsets(), cycle, strict=False):
        tones += [replace(tone, start=start, length=length) for tone in onset]
        end = start + length
    return Music(tones, end)


def crescendo(music, first, last):
    def ramped(tone):
        way = min(1, tone.start / music.length) if music.length else bool(tone.start)
        return (
            tone if tone.velocity else replace(tone, velocity=(first + (last - first) * way) // 1)
        )

    return music.each(ramped)


def fold(music, low, high):
    return music.pitched(
        lambda t: replace(t, octave=t.octave + (_folded(t.semitone, low, high) - t.semitone) // 12)
    )


CHANGES = {
    "same": lambda music: music,
    "transpose": lambda music, n: music.pitched(lambda t: replace(t, step=t.step + n)),
    "shift": lambda music, n: music.pitched(lambda t: replace(t, offset=t.offset + n)),
    "octave": lambda music, n: music.pitched(lambda t: replace(t, octave=t.octave + n)),
    "replace": lambda music, a, b: music.pitched(
        lambda t: t if (t.step + 1 - a) % len(t.key.scale) else replace(t, step=t.step + b - a)
    ),
    "augment": lambda music, k=2: music.stretched(k),
    "diminish": lambda music, k=2: music.stretched(Fraction(1, k)),
    "fit": lambda music, b: Music(
        music.stretched(b / Fraction(music.length or b)).tones, Fraction(b)
    ),
    "velocity": lambda music, v: music.each(lambda t: replace(t, velocity=t.velocity or v)),
    "accent": lambda music, n: music.each(lambda t: replace(t, accent=t.accent + n)),
    "legato": lambda music, k: music.each(lambda t: replace(t, length=t.length * k)),
    "range": fold,
} | {
    change.__name__: change
    for change in (invert, revoice, arpeggio, skip, reverse, rotate, tie, crescendo)
}
