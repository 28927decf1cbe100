"""The table of the models of melody that can be compared, by name."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple

from perform.models.analysis.melody import Learner, Predictor
from perform.models.baselines.ngram import learn_ngram
from perform.models.baselines.ppm import learn_ppm
from perform.models.baselines.rbm import learn_rbm, learn_rbm_mixture
from perform.models.pcfg.predictor import GrammarModel
from perform.models.style.experts import learn_experts


class Model(NamedTuple):
    """A kind of model: how to train it, what that costs, and the settings that it takes."""

    learn: Callable[..., Predictor]
    seconds_a_note: float
    """Roughly how long it takes to learn."""
    sees_rhythm: bool
    settings: tuple[str, ...] = ()

    def learner(self, given: Mapping[str, object]) -> Learner:
        """Return `learn` with those of the given settings that this model takes."""
        return partial(self.learn, **{name: given[name] for name in self.settings if name in given})


MODELS = {
    "experts": Model(learn_experts, 2e-4, True),
    "experts-past": Model(partial(learn_experts, past_only=True), 2e-4, False),
    "grammar": Model(GrammarModel, 4e-5, True),
    "ngram": Model(learn_ngram, 0, False, ("order", "prior", "smoothing")),
    "ppm": Model(learn_ppm, 1e-5, False),
    "rbm": Model(learn_rbm, 6e-5, False, ("context",)),
    "rbm-duration": Model(partial(learn_rbm, durations=True), 8e-5, True, ("context",)),
    "rbm-mixture": Model(learn_rbm_mixture, 14e-5, True, ("context",)),
}
