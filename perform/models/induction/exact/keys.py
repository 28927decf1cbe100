"""Chooses the key to write a piece in. What `transpose` and `invert` can find depends on it."""

from collections import Counter
from collections.abc import Sequence

from perform.models.induction.exact.fabric import Fabric
from perform.models.induction.exact.motifs import Matcher
from perform.models.induction.exact.prices import Prices
from perform.models.induction.exact.search import search, total_price
from perform.models.induction.exact.strands import Strand
from perform.music.key import SCALES, Key, key_of
from perform.music.pitch import note_name, read_note

_EVENTS_TRIED, _MOST_RIVALS = 240, 3
_STRAYS, _ATONAL = 0.01, 0.3  # shares of the notes outside a scale
_WORTH_A_CHANGE = 0.95


def key_for(strands: Sequence[Strand], given: Key) -> Key:
    """The given key, unless a scale that fits the notes more closely makes the opening shorter."""
    classes = Counter(
        pitch % 12
        for _, events in strands
        for event in events
        for pitch in event.pitches
        if not event.is_drum
    )

    def outside(key: Key) -> float:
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
    opening = Fabric([Strand(part, events[:share]) for part, events in strands[:4]])

    def price(key: Key) -> float:
        matcher = Matcher(opening, key, Prices())
        is_a_mode = len(key.scale) == 7 and key.tonic == given.tonic and outside(given) > _STRAYS
        favour = _WORTH_A_CHANGE if key is given or is_a_mode else 1
        return favour * total_price(search(matcher), matcher)

    return min([*rivals, given], key=price)
