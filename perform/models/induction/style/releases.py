"""Gives notes the lengths that one would write, so that bars which were meant alike are alike."""

from itertools import groupby

from perform.models.induction.style.cells import DRUM_VOICE, Tone
from perform.music.beat import TICKS_PER_BEAT, Ticks, next_multiple

LATE_RELEASE = TICKS_PER_BEAT // 4

_WRITTEN, _ROUND = TICKS_PER_BEAT // 48, TICKS_PER_BEAT // 4


def released(tones: list[Tone], is_played: bool) -> list[Tone]:
    """A drum lasts until its next stroke or the next beat. Lengths in a score are as meant."""
    kept = []
    coming: dict[tuple[int, int], Ticks] = {}
    for (start, voice), group in groupby(reversed(tones), lambda tone: tone[:2]):
        chord = list(group)
        longest = max(tone.length for tone in chord)
        lanes = [(voice, tone.step if voice == DRUM_VOICE else 0) for tone in chord]
        for lane, tone in zip(lanes, chord, strict=True):
            if voice == DRUM_VOICE:
                end = next_multiple(start, TICKS_PER_BEAT)
                end = min(end, coming.get(lane, end))
            elif is_played:
                length = longest if 4 * tone.length >= 3 * longest else tone.length
                end = _meant_end(start, start + length, coming.get(lane, start))
            else:
                end = tone.end
            kept.append(tone._replace(length=end - start))
        coming |= dict.fromkeys(lanes, start)
    return kept[::-1]


def _meant_end(start: Ticks, end: Ticks, following: Ticks) -> Ticks:
    """Without the overlaps of legato, or the small gaps that a sequencer leaves."""
    gap = following - start
    if 0 < end - following <= min(LATE_RELEASE, gap):
        return following
    if not end % _WRITTEN:
        return end
    rounded = next_multiple(end - _WRITTEN if end - start > _WRITTEN else end, _ROUND)
    if end <= following and (rounded > following or 5 * (following - end) <= gap):
        return following
    return rounded
