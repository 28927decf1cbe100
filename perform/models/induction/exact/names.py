"""Names motifs for what they are, and letters them in the order that they are first heard."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from fractions import Fraction

from perform.models.induction.exact.index import SearchIndex
from perform.models.induction.exact.motifs import FoundMotif
from perform.models.induction.exact.segments import Body
from perform.models.induction.text import letters

_KINDS = ("Section", "Subject", "Phrase", "Pattern", "Motif", "Chord")
_BARS_A_SECTION, _NOTES_A_SECTION, _NOTES_A_PHRASE, _NOTES_A_SUBJECT = 6, 24, 9, 5


def motif_names(
    index: SearchIndex, bodies: Sequence[Body], bar: Fraction, unnamed: Collection[FoundMotif]
) -> dict[FoundMotif, str]:
    """Return a name for each motif, in the order for writing: from the largest kind down."""
    first_heard: dict[FoundMotif, Fraction] = {}
    parts: dict[FoundMotif, set[int]] = defaultdict(set)
    for number, body in enumerate(bodies):
        since = first_heard[body.motif] - index.beats[body.start] if body.motif else 0
        its_parts = parts[body.motif] if body.motif else {index.lines[number].part}
        for start, _, _, match in body.items:
            if match:
                beat = since + index.beats[start]
                first_heard[match.motif] = min(beat, first_heard.get(match.motif, beat))
                parts[match.motif] |= its_parts

    kinds = {motif: _kind(motif, index, bar) for motif in first_heard if motif not in unnamed}
    # A subject opens the piece alone, and is taken up by another part.
    entries = sorted(
        Fraction(0) if events[0].pitches else events[0].length for _, events, _ in index.lines
    )
    subjects = [
        motif
        for motif, beat in first_heard.items()
        if beat <= entries[0]
        and motif in kinds
        and len(parts[motif]) > 1
        and motif.size >= _NOTES_A_SUBJECT
    ]
    if subjects and entries[0] < entries[-1]:
        kinds[max(subjects, key=lambda motif: (len(parts[motif]), motif.size))] = "Subject"

    names, so_far = {}, Counter[str]()
    for motif in sorted(kinds, key=lambda each: (_KINDS.index(kinds[each]), first_heard[each])):
        kind = kinds[motif]
        names[motif] = kind if kind == "Subject" else kind + letters(so_far[kind])
        so_far[kind] += 1
    return names


def _kind(motif: FoundMotif, index: SearchIndex, bar: Fraction) -> str:
    bars = (index.beats[motif.start + motif.size] - index.beats[motif.start]) / bar
    if bars >= _BARS_A_SECTION and motif.size >= _NOTES_A_SECTION:
        return "Section"
    if index.events[index.first_note(motif.start)].is_drum:
        return "Pattern"
    if bars >= 1 and motif.size >= _NOTES_A_PHRASE:
        return "Phrase"
    return "Motif" if motif.size > 1 else "Chord"
