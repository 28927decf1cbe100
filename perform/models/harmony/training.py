"""Fits the experts to chorales, and measures how well they predict others."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from perform.models.harmony.choir import LOWEST, REST, SOPRANO, VOICES, Chorale
from perform.models.harmony.cues import Cues, harmonizers_cues, listeners_cues
from perform.models.harmony.experts import HarmonyExperts
from perform.models.harmony.views import CHOICES, Sight, look, pasts
from perform.models.numeric import Adam, Flags, Floats, Ints
from perform.progress import Progress

EPOCHS = 6
_BATCH, _RATE, _DECAY = 512, 0.006, 0.3
_THINNING = 10  # of the many dull tokens, an epoch takes one in so many


class _Lessons(NamedTuple):
    """A row for each token, in small integers."""

    voices: Ints
    sung: Ints
    is_dull: Flags
    """A note that is merely held through an odd sixteenth."""
    inputs: NDArray[Any]
    contexts: NDArray[Any]
    views: NDArray[Any]


def train(
    chorales: Sequence[Chorale], progress: Progress | None = None, epochs: int = EPOCHS
) -> HarmonyExperts:
    """Each token is learned twice: as a listener meets it, and as a harmonizer does."""
    random = np.random.default_rng(0)
    lessons = _Lessons(*map(np.concatenate, zip(*_lessons(chorales), strict=True)))
    dull, telling = np.flatnonzero(lessons.is_dull), np.flatnonzero(~lessons.is_dull)
    shares = np.where(lessons.is_dull, _THINNING, 1).astype(np.float32) / _BATCH
    experts = HarmonyExperts.untrained(random)
    descent = Adam(experts.weights, _DECAY)
    # One thread is the quickest for matrices so small, and gives the same sums every time.
    with threadpool_limits(1):
        for epoch in range(epochs):
            some_dull = random.choice(dull, len(dull) // _THINNING, replace=False)
            order = random.permutation(np.append(telling, some_dull))
            for start in range(0, len(order), _BATCH):
                rows, done = order[start : start + _BATCH], epoch + start / len(order)
                sight = Sight(lessons.inputs[rows], lessons.contexts[rows], lessons.views[rows])
                gradient = experts.gradient(
                    lessons.voices[rows], sight, lessons.sung[rows], shares[rows], random
                )
                descent.step(gradient, _RATE * (1 - done / epochs))
                if progress:
                    progress(done, epochs, "learning harmony from the chorales")
    return experts


def surprises(experts: HarmonyExperts, chorale: Chorale) -> Floats:
    """Each token's nats, given the earlier sixteenths, the voices above, and the bar."""
    past, cues = pasts(chorale.pitches), listeners_cues(chorale.pitches, chorale.places)
    nats = np.empty(chorale.pitches.shape)
    for voice in range(len(VOICES)):
        log_chances = experts.log_chances(voice, look(voice, past, cues))
        nats[:, voice] = -log_chances[np.arange(len(past)), _sung(voice, past)]
    return nats


def _sung(voice: int, past: Ints) -> Ints:
    pitches: Ints = past[:, 0, voice]
    return np.where(pitches == REST, len(CHOICES[voice]) - 1, pitches - int(LOWEST[voice]))


def _lessons(chorales: Sequence[Chorale]) -> Iterator[_Lessons]:
    def lesson(voice: int, past: Ints, cues: Cues) -> _Lessons:
        inputs, contexts, views = look(voice, past, cues)
        is_dull = (cues.place % 2 == 1) & (past[:, 0, voice] == past[:, 1, voice])
        small = inputs.astype(np.int16), contexts.astype(np.int16), views.astype(np.uint8)
        return _Lessons(np.full(len(past), voice), _sung(voice, past), is_dull, *small)

    for pitches, places, pauses, key in chorales:
        past, listening = pasts(pitches), listeners_cues(pitches, places)
        harmonizing = harmonizers_cues(pitches[:, SOPRANO], places, pauses, key)
        for voice in range(len(VOICES)):
            yield lesson(voice, past, listening)
            if voice != SOPRANO:  # a harmonizer moves its voices only on eighths
                yield lesson(voice, past[::2], harmonizing.at(slice(None, None, 2)))
