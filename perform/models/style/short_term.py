"""What has followed each context earlier in the same melody."""

import numpy as np

from perform.models.sequence import Ints
from perform.models.style.blending import Followers, Opinions, blended
from perform.models.style.line import PASSAGE
from perform.models.style.panel import CIRCLES

_FADED = 0.75 ** np.arange(2 * PASSAGE)  # by how many times the context has come since


def short_term_opinions(
    contexts: Ints, origins: Ints, heard: Ints, start: int, pitches: Ints
) -> Opinions:
    """For the notes from `start` on. The first three arguments cover the notes before it too."""
    experts, orders, notes = contexts.shape
    asked = notes - start
    is_earlier = np.arange(start, notes)[:, None] > np.arange(notes)
    is_alike = (contexts[:, :, start:, None] == contexts[:, :, None]) & is_earlier
    places, earlier = np.divmod(np.flatnonzero(is_alike), notes)
    later_ones = np.bincount(places).cumsum().take(places) - np.arange(len(places)) - 1
    symbols = ((heard - origins) % CIRCLES[:experts])[places // (orders * asked), earlier]
    followers = Followers(places, symbols, _FADED.take(later_ones))
    return blended(followers, np.ones((experts, orders, asked)), origins[:, start:], pitches)
