"""Chooses the key and the octaves to write in. What the operators can find depends on them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import fmean

from perform.models.induction.exact.costs import WordCosts
from perform.models.induction.exact.index import SearchIndex
from perform.models.induction.exact.lines import MonoLine
from perform.models.induction.exact.motifs import Matcher
from perform.models.induction.exact.search import search, total_cost
from perform.music.key import SCALES, MusicalKey, key_of
from perform.music.pitch import note_name, read_note
from perform.music.work import ScoreBars

_EVENTS_TRIED, _MOST_OTHERS = 240, 3
_FEW_OUTSIDE, _ATONAL = 0.01, 0.3  # shares of the notes outside a scale
_WORTH_A_CHANGE = 0.95
_MIDDLE, _TOLERANCE = 6, 10  # semitones: above the tonic, and from there before an octave is said


def key_for(lines: Sequence[MonoLine], bars: ScoreBars, given: MusicalKey) -> MusicalKey:
    """Return the given key, unless a scale that fits the notes better shortens the opening."""
    classes = Counter(
        pitch % 12
        for line in lines
        for event in line.events
        for pitch in event.pitches
        if not event.is_drum
    )

    def outside(key: MusicalKey) -> float:
        return sum(classes[each] for each in classes.keys() - key.pitch_classes) / classes.total()

    if len(classes) < 5:
        return given
    keys = [key_of(given.tonic, scale) for scale in SCALES.values()]
    for semitone in range(60, 72):
        if tonic := read_note(note_name(semitone)):
            keys += [key_of(tonic, scale) for scale in SCALES.values()]
    fitting = {key.pitch_classes: key for key in reversed(keys) if outside(key) <= _FEW_OUTSIDE}
    others = [
        key
        for key in sorted(fitting.values(), key=lambda key: (len(key.scale), keys.index(key)))
        if key.pitch_classes != given.pitch_classes
        and (len(key.scale) < 12 or outside(given) > _ATONAL)
    ][:_MOST_OTHERS]
    if not others:
        return given
    share = max(1, _EVENTS_TRIED // min(len(lines), 4))
    opening = SearchIndex([each._replace(events=each.events[:share]) for each in lines[:4]], bars)

    def cost(key: MusicalKey) -> float:
        matcher = Matcher(opening, key, WordCosts())
        is_a_mode = (
            len(key.scale) == 7 and key.tonic == given.tonic and outside(given) > _FEW_OUTSIDE
        )
        favour = _WORTH_A_CHANGE if key is given or is_a_mode else 1
        return favour * total_cost(search(matcher), matcher)

    return min([*others, given], key=cost)


def in_middle_octaves(lines: Sequence[MonoLine], key: MusicalKey) -> Iterator[MonoLine]:
    """Move the first line by octaves near the unmarked degrees, and the others near it."""
    middle = None
    for line in lines:
        pitches = [pitch for event in line.events for pitch in event.pitches]
        if line.events[-1].is_drum:
            yield line
            continue
        above = fmean(pitches) - (key.tonic.semitone + _MIDDLE if middle is None else middle)
        octaves = round(above / 12) if abs(above) > _TOLERANCE else 0
        if not 0 <= min(pitches) - 12 * octaves <= max(pitches) - 12 * octaves <= 127:
            octaves = 0
        middle = fmean(pitches) - 12 * octaves if middle is None else middle
        events = [
            event._replace(pitches=tuple(pitch - 12 * octaves for pitch in event.pitches))
            for event in line.events
        ]
        yield MonoLine(line.part, events, octaves)
