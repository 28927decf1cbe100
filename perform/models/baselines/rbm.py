"""A restricted Boltzmann machine over a window of notes (Cherla and others, 2013).

Each pitch or duration in the window is one softmax unit, and the last unit is the pitch to come.
Its chances are exact: they follow from the window's free energy with each pitch in turn.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from perform.models.analysis.melody import Melody
from perform.models.numeric import Adam, Floats, Ints, Singles, entropy, log_softmax

_HIDDEN, _BATCH, _EPOCHS, _FEWEST_STEPS = 64, 256, 30, 100
_RATE, _DECAY = 0.15, 1e-4
_DURATIONS = 15  # the commonest have a state each


@dataclass(frozen=True)
class Window:
    """The encoding of a note and the `context` notes before it as the states of visible units.

    A unit's state 0 stands for what is before the melody, or is too rare to have its own.
    """

    alphabet: Ints
    context: int
    durations: tuple[Fraction, ...]

    @property
    def width(self) -> int:
        """The number of states that each unit has."""
        return 1 + max(len(self.alphabet), len(self.durations))

    def states(self, melody: Melody) -> Ints:
        """Return a row for each note: the state of each unit."""
        pitches = self.alphabet.searchsorted(melody.pitches) + 1
        views = [pitches]
        if self.durations:
            state_of = {length: state for state, length in enumerate(self.durations, 1)}
            views.append(np.array([state_of.get(each, 0) for each in melody.lengths], np.int64))
        padded = np.pad(views, ((0, 0), (self.context, 0)))
        past = [view[at : at + len(melody)] for view in padded for at in range(self.context)]
        return np.column_stack([*past, pitches])


@dataclass(frozen=True)
class BoltzmannMachine:
    """A trained restricted Boltzmann machine, as a `Predictor`."""

    window: Window
    weights: Singles
    """By visible unit, state and hidden unit. The last hidden unit is always on: it is the bias."""

    @property
    def alphabet(self) -> Ints:
        """The pitches that it can predict, rising."""
        return self.window.alphabet

    def predict(self, melodies: Sequence[Melody]) -> list[Floats]:
        """Return an array for each melody: the chance of each pitch, by note and pitch."""
        return [self._chances(self.window.states(melody)[:, :-1]) for melody in melodies]

    def _chances(self, past: Ints) -> Floats:
        drive = self.weights[np.arange(past.shape[1]), past].sum(axis=1, dtype=float)
        fits = [
            np.logaddexp(0, drive[:, :-1] + pitch[:-1]).sum(axis=1) + pitch[-1]
            for pitch in self.weights[-1, 1 : 1 + len(self.alphabet)]
        ]
        chances: Floats = np.exp(log_softmax(np.column_stack(fits)))
        return chances


@dataclass(frozen=True)
class Mixture:
    """A `Predictor` that averages some machines' chances, with the surer weighing more."""

    alphabet: Ints
    machines: tuple[BoltzmannMachine, ...]

    def predict(self, melodies: Sequence[Melody]) -> list[Floats]:
        """Return an array for each melody: the chance of each pitch, by note and pitch."""
        mixed = []
        for rows in zip(*(each.predict(melodies) for each in self.machines), strict=True):
            chances = np.array(rows)
            trust = 1 / (1e-9 + entropy(chances)[..., None])
            mixed.append((trust * chances).sum(axis=0) / trust.sum(axis=0))
        return mixed


def learn_rbm(
    melodies: Sequence[Melody], alphabet: Ints, *, context: int = 4, durations: bool = False
) -> BoltzmannMachine:
    """Train a machine on the pitches of the last `context` notes, and perhaps their `durations`."""
    lengths = Counter(length for melody in melodies for length in melody.lengths if durations)
    window = Window(alphabet, context, tuple(each for each, _ in lengths.most_common(_DURATIONS)))
    states = np.vstack([window.states(melody) for melody in melodies])
    return BoltzmannMachine(window, _trained(states, window.width))


def learn_rbm_mixture(melodies: Sequence[Melody], alphabet: Ints, *, context: int = 4) -> Mixture:
    """Train a mixture of two machines: one of pitch, and one of pitch and duration."""
    machines = (learn_rbm(melodies, alphabet, context=context, durations=d) for d in (False, True))
    return Mixture(alphabet, tuple(machines))


def _trained(states: Ints, width: int) -> Singles:
    """Return weights learned by one-step contrastive divergence, with Adam at a falling rate."""
    random, (count, units) = np.random.default_rng(0), states.shape
    cells = states + width * np.arange(units)
    weights = 0.1 * random.standard_normal((units * width, _HIDDEN + 1), np.float32)
    weights[:, -1] = np.log(np.bincount(cells.ravel(), minlength=units * width) + 0.5)
    # Few notes need a firmer hand, or the machine learns them by heart.
    decay = np.full(_HIDDEN + 1, max(_DECAY, 0.8 / count), np.float32)
    decay[-1] = 0
    steps = max(_FEWEST_STEPS, _EPOCHS * count // _BATCH)
    optimizer = Adam(weights)
    for step in range(steps):
        visible = np.zeros((units * width, _BATCH), np.float32)
        visible[cells[random.integers(count, size=_BATCH)].T, np.arange(_BATCH)] = 1
        gradient = decay * weights - _divergence(weights, visible, width, random)
        optimizer.step(gradient, _RATE * (1 - step / steps))
    return weights.reshape(units, width, -1)


def _divergence(
    weights: Singles, visible: Singles, width: int, random: np.random.Generator
) -> Singles:
    """Return how much more the units fire together on the data than on its reconstruction."""
    hidden = _hidden(weights, visible)
    fired = (random.random(hidden.shape, np.float32) < hidden).astype(np.float32)
    drive = (weights @ fired).reshape(-1, width, _BATCH)
    sums = np.exp(drive - drive.max(axis=1, keepdims=True))
    for state in range(1, width):  # several times quicker than cumsum along this axis
        sums[:, state] += sums[:, state - 1]
    passed = sums >= random.random((len(sums), 1, _BATCH), np.float32) * sums[:, -1:]
    reconstructed = np.diff(passed, axis=1, prepend=False).reshape(visible.shape).astype(np.float32)
    slope: Singles = (
        visible @ hidden.T - reconstructed @ _hidden(weights, reconstructed).T
    ) / _BATCH
    return slope


def _hidden(weights: Singles, visible: Singles) -> Singles:
    """Return the chance that each hidden unit fires. It needs no bias: one state is always on."""
    drive = weights.T @ visible
    chances: Singles = (0.5 + 0.5 * np.tanh(0.5 * drive)).astype(np.float32, copy=False)
    chances[-1] = 1
    return chances
