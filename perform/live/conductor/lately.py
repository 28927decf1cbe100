"""The phrases that have sounded lately, so that a mark knows which one is meant."""

from collections import deque
from dataclasses import dataclass, field

from perform.api.piece import Piece
from perform.derive.library import STAGE_TASTE
from perform.derive.trace import Step, Trace
from perform.live.conductor.rig import PARTNER
from perform.live.conductor.sender import Queued
from perform.models.taste.constraints import FEWEST_NOTES
from perform.music.general_midi import DRUM_CHANNEL
from perform.music.key import Key
from perform.music.score import Heading

_PHRASES_KEPT, _NOTES_KEPT = 12, 128
_SECONDS_TO_REACT = 1.2  # a phrase younger than this had not begun when the hand set out
_BARS_OF_A_PLAIN_PHRASE = 2


@dataclass
class Sung:
    """A phrase's top line, with the name of the taste that chose it, or that could have."""

    source: object
    taste: str
    key: Key
    began: float
    pitches: list[int] = field(default_factory=list)
    last_start: float = -1.0
    last_end: float = 0.0


class Lately:
    """A phrase is what a `best` kept, or an answer. Failing those, it is the first voice's bars."""

    def __init__(self) -> None:
        self._chosen: deque[Sung] = deque(maxlen=_PHRASES_KEPT)
        self._plain: deque[Sung] = deque(maxlen=_PHRASES_KEPT)

    def forget(self) -> None:
        self._chosen.clear()
        self._plain.clear()

    def sounded(self, struck: Queued, piece: Piece, now: float) -> None:
        note, origin, heading = struck.note, struck.event[5], piece.heading
        is_traced = piece.needs_thought or piece.listens  # the way back takes time to follow
        pitched = [voice.name for voice in heading.voices if voice.channel != DRUM_CHANNEL]
        if note.voice == PARTNER:
            last = next((each for each in reversed(self._chosen) if each.source is PARTNER), None)
            goes_on = last if last and note.start <= last.last_end + 1 else None
            phrase = goes_on or _begun(self._chosen, Sung(PARTNER, STAGE_TASTE, heading.key, now))
        elif struck.voice not in pitched:
            return
        elif is_traced and isinstance(origin, Trace) and (chosen := _chosen(origin, heading, now)):
            phrase = _found(self._chosen, chosen)
        elif struck.voice == pitched[0]:
            bars = struck.event[0] // (_BARS_OF_A_PLAIN_PHRASE * heading.meter.bar)
            phrase = _found(self._plain, Sung(bars, STAGE_TASTE, heading.key, now))
        else:
            return
        if note.start == phrase.last_start:
            phrase.pitches[-1] = max(phrase.pitches[-1], note.pitch)
        else:
            phrase.pitches = [*phrase.pitches[-_NOTES_KEPT:], note.pitch]
        phrase.last_start, phrase.last_end = note.start, note.end

    def just_heard(self, now: float, since_beat: float) -> list[Sung]:
        """The phrase that a mark made `now` is meant for, and then those before it."""
        for phrases in (self._chosen, self._plain):
            heard = [each for each in reversed(phrases) if len(each.pitches) >= FEWEST_NOTES]
            settled = [each for each in heard if each.began <= now - _SECONDS_TO_REACT] or heard
            if settled and (phrases is self._plain or settled[0].last_end >= since_beat):
                return settled
        return []


def _begun(phrases: deque[Sung], phrase: Sung) -> Sung:
    phrases.append(phrase)
    return phrase


def _found(phrases: deque[Sung], like: Sung) -> Sung:
    return next((each for each in phrases if each.source == like.source), None) or _begun(
        phrases, like
    )


def _chosen(origin: Trace, heading: Heading, now: float) -> Sung | None:
    steps = list(origin.steps())
    chooser = next(filter(_chooses, steps), None)
    if chooser is None:
        return None
    keys = (each for step in reversed(steps) for each in step.arguments if isinstance(each, Key))
    files = (each for each in chooser.arguments if isinstance(each, str))
    # A bound draw is another phrase each time that it is played.
    playing = origin.ways[0] if chooser not in origin.ways[0].path() else None
    return Sung((chooser, playing), next(files, STAGE_TASTE), next(keys, heading.key), now)


def _chooses(step: Step) -> bool:
    return step.cause[:2] in (("operator", "best"), ("recall", "answer"))
