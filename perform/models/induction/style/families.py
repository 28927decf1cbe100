"""Groups works into families that can share their bars, and makes one heading for them all."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from fractions import Fraction
from math import ceil, log2
from statistics import fmean, median_low
from typing import NamedTuple

from perform.errors import PerformError
from perform.models.analysis.quantize import work_on_grid
from perform.models.induction.style.bars import BarredTune, meter_of, pitched_parts, tune_of
from perform.models.induction.text import named_voices
from perform.music.general_midi import DRUM_CHANNEL
from perform.music.key import MusicalKey, key_of
from perform.music.notes import FASTEST_TEMPO, SLOWEST_TEMPO, Heading, Meter, Note, Voice
from perform.music.work import Work

MOST_NOTES = 30_000
"""More would make a file that nobody can read or edit."""

_MOST_IN_PARTS = 15_000  # from several works: a note takes more text when it has to name its voice
_FEW_BARS = 16  # so few are cut in halves, which gives more to choose from
_CHANNELS = [channel for channel in range(1, 17) if channel != DRUM_CHANNEL]


class Family(NamedTuple):
    """Tunes of one meter, scale and set of parts. `stretch` fits their bars to the heading's."""

    meter: Meter
    key: MusicalKey
    stretch: Fraction
    tunes: list[BarredTune]


class _FamilyKey(NamedTuple):
    meter: Meter
    scale: tuple[int, ...]
    parts: int
    has_drums: bool


def chosen_works(works: Sequence[Work]) -> list[Work]:
    """Return the works to learn from, quantized and without grace notes.

    If there are too many notes, evenly spaced works are chosen.
    """
    works = [work for work in works if any(map(_sounds, work.notes))]
    if not works:
        raise PerformError("there are no notes to learn a grammar from")
    total = sum(min(len(work.notes), MOST_NOTES) for work in works)
    most = MOST_NOTES if all(len(work.parts) == 1 for work in works) else _MOST_IN_PARTS
    count = max(1, len(works) * most // max(total, most))
    chosen: list[Work] = []
    room = 2 * MOST_NOTES  # the works that are picked may be longer than most
    for index in range(count):
        work = works[index * len(works) // count]
        if len(work.notes) <= room or not chosen:
            kept = [index for index, note in enumerate(work.notes) if _sounds(note)]
            chosen.append(work_on_grid(work.keeping(kept[:MOST_NOTES])))
            room -= len(chosen[-1].notes)
    return chosen


def _sounds(note: Note) -> bool:
    return note.length > 0 or note.channel == DRUM_CHANNEL


def families_of(works: Sequence[Work], title: str) -> tuple[Heading, list[Family]]:
    """Return the heading and the families. The largest comes first, and gives the heading."""
    alike: dict[_FamilyKey, list[Work]] = defaultdict(list)
    for work in works:
        parts = len(pitched_parts(work))
        has_drums = parts < len(work.parts)
        alike[_FamilyKey(meter_of(work), work.key.scale, parts, has_drums)].append(work)
    ranked = sorted(alike.items(), key=lambda each: -len(each[1]))
    (meter, *_), leading = ranked[0]
    key = Counter(work.key for work in leading).most_common(1)[0][0]
    tempo = min(max(median_low(work.tempo for work in leading), SLOWEST_TEMPO), FASTEST_TEMPO)
    families = []
    for shared, members in ranked:
        ratio = Fraction(meter.bar, shared.meter.bar)
        doublings = ceil(log2(ratio * Fraction(3, 4)))  # leaves a stretch from 2/3 to 4/3
        register = median_low(map(_register, members))
        tunes = [
            tune_of(work, 2 ** max(0, doublings), _octaves(work, key, register)) for work in members
        ]
        is_in_four = shared.meter.top in (4, 12) or shared.meter == (2, 2)
        if is_in_four and sum(len(tune.cells) for tune in tunes) <= _FEW_BARS:
            tunes = [tune.in_halves() for tune in tunes]
        stretch = ratio / Fraction(2) ** doublings
        families.append(Family(shared.meter, key_of(key.tonic, shared.scale), stretch, tunes))
    voices = _voices([members[0] for _, members in ranked])
    return Heading(title, voices, tempo, meter, key), families


def _register(work: Work) -> float:
    return fmean([note.pitch for note in work.notes if note.channel != DRUM_CHANNEL] or [0])


def _octaves(work: Work, key: MusicalKey, register: float) -> int:
    """What keeps a work near its family's register when it is moved to the tonic of `key`."""
    move = key.tonic.semitone - work.key.tonic.semitone
    return round((register - _register(work) - move) / 12) if move else 0


def _voices(works: Sequence[Work]) -> tuple[Voice, ...]:
    """A voice for each place from the top, as the first work that fills it has it; drums last."""
    parts: list[Voice] = []
    for work in works:
        parts += pitched_parts(work)[len(parts) :]
    if len({part.channel for part in parts}) < len(parts):
        parts = _on_free_channels(parts)
    if any(len(pitched_parts(work)) < len(work.parts) for work in works):
        drums, *others = named_voices([Voice("drums", DRUM_CHANNEL), *parts])
        return *others, drums
    return named_voices(parts)


def _on_free_channels(parts: Sequence[Voice]) -> list[Voice]:
    """Give each part a channel. When they run out, parts share: by instrument, if they can."""
    placed = [part._replace(channel=free) for part, free in zip(parts, _CHANNELS, strict=False)]
    by_program = {part.program: part for part in placed}
    return placed + [
        by_program.get(part.program, placed[-1])._replace(name=part.name)
        for part in parts[len(placed) :]
    ]
