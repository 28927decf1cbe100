"""Chooses the key and the octaves to write in. What the operators can find depends on them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import fmean

from perform.models.induction.exact.index import SearchIndex
from perform.models.induction.exact.lines import MonoLine
from perform.models.induction.exact.motifs import Matcher
from perform.models.induction.exact.prices import Prices
from perform.models.induction.exact.search import search, total_price
from perform.music.key import SCALES, MusicalKey, key_of
from perform.music.pitch import note_name, read_note
from perform.music.work import ScoreBars

_EVENTS_TRIED, _MOST_RIVALS = 240, 3
_STRAYS, _ATONAL = 0.01, 0.3  # shares of the notes outside a scale
_WORTH_A_CHANGE = 0.95
_MIDDLE, _LEEWAY = 6, 10  # semitones: above the tonic, and from there before an octave is said


def key_for(strands: Sequence[MonoLine], bars: ScoreBars, given: MusicalKey) -> MusicalKey:
    """The given key, unless a scale that fits the notes more closely makes the opening shorter."""
    classes = Counter(
        pitch % 12
        for strand in strands
        for event in strand.events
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
    fitting = {key.pitch_classes: key for key in reversed(keys) if outside(key) <= _STRAYS}
    rivals = [
        key
        for key in sorted(fitting.values(), key=lambda key: (len(key.scale), keys.index(key)))
        if key.pitch_classes != given.pitch_classes
        and (len(key.scale) < 12 or outside(given) > _ATONAL)
    ][:_MOST_RIVALS]
    if not rivals:
        return given
    share = max(1, _EVENTS_TRIED // min(len(strands), 4))
    opening = SearchIndex([each._replace(events=each.events[:share]) for each in strands[:4]], bars)

    def price(key: MusicalKey) -> float:
        matcher = Matcher(opening, key, Prices())
        is_a_mode = len(key.scale) == 7 and key.tonic == given.tonic and outside(given) > _STRAYS
        favour = _WORTH_A_CHANGE if key is given or is_a_mode else 1
        return favour * total_price(search(matcher), matcher)

    return min([*rivals, given], key=price)


def in_home_octaves(strands: Sequence[MonoLine], key: MusicalKey) -> Iterator[MonoLine]:
    """Each strand moved to lie near the first, and that near the degrees that need no marks."""
    middle = None
    for strand in strands:
        pitches = [pitch for event in strand.events for pitch in event.pitches]
        if strand.events[-1].is_drum:
            yield strand
            continue
        above = fmean(pitches) - (key.tonic.semitone + _MIDDLE if middle is None else middle)
        octaves = round(above / 12) if abs(above) > _LEEWAY else 0
        if not 0 <= min(pitches) - 12 * octaves <= max(pitches) - 12 * octaves <= 127:
            octaves = 0
        middle = fmean(pitches) - 12 * octaves if middle is None else middle
        events = [
            event._replace(pitches=tuple(pitch - 12 * octaves for pitch in event.pitches))
            for event in strand.events
        ]
        yield MonoLine(strand.part, events, octaves)
