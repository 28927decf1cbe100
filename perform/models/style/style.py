"""A style: melodies, and all that has been learned from them."""

from collections.abc import Sequence

from perform.models.analysis.melody import Melody
from perform.models.style.corpus import Corpus
from perform.models.style.experts import PitchExperts
from perform.models.style.improviser import Improviser
from perform.models.style.key_finder import key_number
from perform.models.style.melody_arrays import PITCHES, MelodyArrays
from perform.models.style.register import home_keys_of, register_for
from perform.models.style.rhythm import RhythmModel
from perform.models.style.training import TrainedWeights, train
from perform.music.beat import Exact
from perform.music.key import MusicalKey
from perform.music.notes import Figure, FigureNote, Meter
from perform.progress import Progress
from perform.wording import check_size

MOST_NOTES, MOST_MELODIES = 500_000, 20_000


def check_style_size(sizes: Sequence[int]) -> None:
    """Raise an error if melodies, of so many notes each, are too much for one style."""
    check_size("a style", len(sizes), MOST_MELODIES, "melodies")
    check_size("a style", sum(sizes), MOST_NOTES, "notes of melody")


class Style:
    """The models of pitch and rhythm that are learned from some melodies.

    It needs at least one line, and no line may be empty. With no `trained`, it learns one.
    """

    def __init__(
        self,
        lines: Sequence[MelodyArrays],
        keys: Sequence[int],
        trained: TrainedWeights | None = None,
        progress: Progress | None = None,
    ) -> None:
        self.lines, self.keys = lines, keys
        corpus = Corpus(lines, keys, progress)
        self.predictor = PitchExperts(PITCHES, corpus, trained or train(corpus, None, progress))
        """Predicts every MIDI pitch."""
        self.rhythm = RhythmModel(lines)
        self._homes = home_keys_of(lines, keys)

    @staticmethod
    def of(melodies: Sequence[Melody], progress: Progress | None = None) -> "Style":
        """Learn a style from melodies."""
        lines = [MelodyArrays.of(melody) for melody in melodies]
        return Style(lines, [key_number(melody.key) for melody in melodies], None, progress)

    def improvise(
        self,
        seed: int,
        beats: Exact,
        key: MusicalKey,
        meter: Meter,
        in_bar: Exact = 0,
        so_far: Sequence[FigureNote] = (),
    ) -> Figure:
        """Improvise exactly so many `beats`, all in `key`, starting `in_bar` beats into a bar.

        It carries on from `so_far`: the voice's earlier notes, on beats before 0.
        """
        if beats <= 0:
            return Figure((), beats)
        heard = sorted(
            (note for note in so_far if note.beat < 0 and not note.is_drum),
            key=lambda note: (note.beat, note.pitch),
        )
        top_line = list({note.beat: note for note in heard}.values())
        register = register_for(self._homes, key, top_line[-1].pitch if top_line else None)
        improviser = Improviser(self.predictor, self.rhythm, register, seed)
        return improviser.figure(beats, meter, in_bar, top_line)
