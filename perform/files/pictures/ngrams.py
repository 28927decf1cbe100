"""The unigram distribution beside the bigram matrix."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from perform.files.pictures.page import picture

_MOST_LABELS = 32


def draw_ngrams(
    path: Path,
    title: str,
    names: Sequence[str],
    unigrams: Sequence[float],
    bigrams: Sequence[Sequence[float]],
    inputs: Iterable[Path],
) -> None:
    """Both share the upright axis, on which pitch rises."""
    places = range(0, len(names), 1 + (len(names) - 1) // _MOST_LABELS)
    labels = [names[place] for place in places]
    with picture(path, 9.5, 6.4, inputs) as figure:
        bars, matrix = figure.subplots(1, 2, sharey=True, width_ratios=(1, 2.4))
        figure.suptitle(title[:100])
        bars.barh(range(len(names)), unigrams)
        bars.set(title="Unigrams", xlabel="probability", ylabel="note")
        bars.set_yticks(places, labels)
        image = matrix.imshow(bigrams, "Blues", origin="lower", aspect="auto", vmin=0)
        matrix.set(title="Bigrams", xlabel="next note")
        matrix.set_xticks(places, labels, rotation=90 * (len(names) > 12))
        matrix.tick_params(labelleft=True)
        figure.colorbar(image, label="probability of the next note")
