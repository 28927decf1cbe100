"""Trains the model of harmony on chorales, and measures how well it predicts others."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from perform.models.harmony.chorale import LOWEST, REST, SOPRANO, VOICES, Chorale
from perform.models.harmony.experts import HarmonyExperts
from perform.models.harmony.features import CHOICES, ModelInput, features_of, pasts
from perform.models.harmony.side_info import SideInfo, harmonizer_info, listener_info
from perform.models.numeric import Adam, Flags, Floats, Ints
from perform.progress import Progress

EPOCHS = 6
_BATCH, _RATE, _DECAY = 512, 0.006, 0.3
_SUBSAMPLING = 10  # of the many trivial tokens, an epoch takes one in so many


class _Examples(NamedTuple):
    """Training examples, in small integers: a row for each token (one voice at one sixteenth)."""

    voices: Ints
    sung: Ints
    is_trivial: Flags
    """A note that is merely held through an odd sixteenth."""
    inputs: NDArray[Any]
    contexts: NDArray[Any]
    views: NDArray[Any]


def train(
    chorales: Sequence[Chorale], progress: Progress | None = None, epochs: int = EPOCHS
) -> HarmonyExperts:
    """Return a model trained on the chorales. The same chorales give the same weights.

    Each token is learned twice: with a listener's side information, and with a harmonizer's.
    """
    random = np.random.default_rng(0)
    examples = _Examples(*map(np.concatenate, zip(*_examples(chorales), strict=True)))
    trivial, informative = np.flatnonzero(examples.is_trivial), np.flatnonzero(~examples.is_trivial)
    shares = np.where(examples.is_trivial, _SUBSAMPLING, 1).astype(np.float32) / _BATCH
    experts = HarmonyExperts.untrained(random)
    optimizer = Adam(experts.weights, _DECAY)
    # One thread is the quickest for matrices so small, and gives the same sums every time.
    with threadpool_limits(1):
        for epoch in range(epochs):
            some_trivial = random.choice(trivial, len(trivial) // _SUBSAMPLING, replace=False)
            order = random.permutation(np.append(informative, some_trivial))
            for start in range(0, len(order), _BATCH):
                rows, done = order[start : start + _BATCH], epoch + start / len(order)
                voices, sung, _, inputs, contexts, views = (column[rows] for column in examples)
                features = ModelInput(inputs, contexts, views)
                gradient = experts.gradient(voices, features, sung, shares[rows], random)
                optimizer.step(gradient, _RATE * (1 - done / epochs))
                if progress:
                    progress(done, epochs, "learning harmony from the chorales")
    return experts


def surprises(experts: HarmonyExperts, chorale: Chorale) -> Floats:
    """Return each token's negative log probability in nats, by sixteenth and voice.

    The model is given the earlier sixteenths, the voices above, and the place in the bar.
    """
    past, info = pasts(chorale.pitches), listener_info(chorale.pitches, chorale.places)
    nats = np.empty(chorale.pitches.shape)
    for voice in range(len(VOICES)):
        log_chances = experts.log_chances(voice, features_of(voice, past, info))
        nats[:, voice] = -log_chances[np.arange(len(past)), _sung(voice, past)]
    return nats


def _sung(voice: int, past: Ints) -> Ints:
    pitches: Ints = past[:, 0, voice]
    return np.where(pitches == REST, len(CHOICES[voice]) - 1, pitches - int(LOWEST[voice]))


def _examples(chorales: Sequence[Chorale]) -> Iterator[_Examples]:
    def of_voice(voice: int, past: Ints, info: SideInfo) -> _Examples:
        inputs, contexts, views = features_of(voice, past, info)
        is_trivial = (info.place % 2 == 1) & (past[:, 0, voice] == past[:, 1, voice])
        small = inputs.astype(np.int16), contexts.astype(np.int16), views.astype(np.uint8)
        return _Examples(np.full(len(past), voice), _sung(voice, past), is_trivial, *small)

    for pitches, places, pauses, key in chorales:
        past, listening = pasts(pitches), listener_info(pitches, places)
        harmonizing = harmonizer_info(pitches[:, SOPRANO], places, pauses, key)
        for voice in range(len(VOICES)):
            yield of_voice(voice, past, listening)
            if voice != SOPRANO:  # a harmonizer moves its voices only on eighths
                yield of_voice(voice, past[::2], harmonizing.at(slice(None, None, 2)))
