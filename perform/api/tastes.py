"""Learns what a musician likes in a melody, as a ranking of constraints."""

from collections.abc import Sequence
from pathlib import Path

from perform.derive.chance import given_or_new
from perform.errors import PerformError
from perform.files.atomic import writable, writable_plot
from perform.files.learned.taste import write_taste
from perform.files.paths import one_or_several
from perform.files.read.music import Music, MusicRead, read
from perform.files.read.sources import good_and_bad
from perform.models.taste.candidates import FARTHEST_REACH, REACH, Examples, ExampleTune
from perform.models.taste.constraints import FEWEST_NOTES
from perform.models.taste.gradual import GradualLearner
from perform.models.taste.learner import LearnedTaste, learn
from perform.models.transcription.hearing import Hearing
from perform.progress import Progress
from perform.wording import check_choice, check_range

_TOO_MANY_OUTSIDE = 0.25


def learn_taste(
    music: Music,
    out: str | Path | None = None,
    *,
    bad: Music = (),
    algorithm: str = "gla",
    reach: int = REACH,
    per_note: bool = False,
    steps: int = GradualLearner.steps,
    plasticity: float = GradualLearner.plasticity,
    noise: float = GradualLearner.noise,
    start: float = GradualLearner.start,
    seed: int | None = None,
    plot: str | Path | None = None,
    part: str | None = None,
    hearing: Hearing | None = None,
    progress: Progress | None = None,
) -> LearnedTaste:
    """Learn which melodies to prefer, as a ranking of constraints, and write it to `out`.

    The method is ``"gla"`` (gradual learning) or ``"rcd"`` (recursive constraint demotion).
    If `music` is a folder with ``good`` and ``bad`` in it, or there is `bad` music, every good
    tune should beat every bad one: in violations a note, with `per_note`. Otherwise each tune
    should beat its neighbours, which have one note moved by up to `reach` semitones.
    """
    learners = {"gla": GradualLearner(steps, plasticity, noise, start), "rcd": None}
    check_choice("algorithm", algorithm.lower(), learners)
    check_range("a neighbour's reach", reach, 1, FARTHEST_REACH, "semitones")
    taste_path, picture = None if out is None else writable(out, ".taste"), writable_plot(plot)

    liked, disliked = good_and_bad(one_or_several(music), one_or_several(bad))
    readings = {
        kind: read(sources, part=part, progress=progress, hearing=hearing)
        for kind, sources in (("good", liked), ("bad", disliked))
        if sources or kind == "good"
    }
    warnings = [warning for reading in readings.values() for warning in reading.warnings]
    tunes = {
        kind: _tunes(reading, f"{kind} tune" if disliked else "tune", warnings)
        for kind, reading in readings.items()
    }
    examples = Examples(tunes["good"], tunes.get("bad", ()), reach, per_note)
    if not (hearing and hearing.key):
        warnings += _doubts_about_keys(examples.good)
    learned = learn(examples, learners[algorithm.lower()], given_or_new(seed), progress)
    if len(learned.taste.tiers) == 1:
        warnings.append("these examples speak for no constraint, so the taste prefers nothing")

    inputs = [path for reading in readings.values() for path in reading.files]
    if taste_path:
        warnings += write_taste(taste_path, learned.taste, inputs)
    if picture:
        from perform.files.pictures.taste import draw_taste  # slow to import

        draw_taste(picture, learned, inputs)
    return learned._replace(warnings=warnings)


def _doubts_about_keys(tunes: Sequence[ExampleTune]) -> list[str]:
    """Three constraints turn on the key, and one that was estimated may be wrong."""
    return [
        f"{tune.title}: {outside} of its {len(tune.notes)} notes are outside {tune.key}: "
        "if that is not its key, give the right one with --key"
        for tune in tunes
        if (outside := tune.outside_its_key) > _TOO_MANY_OUTSIDE * len(tune.notes)
    ]


def _tunes(reading: MusicRead, kind: str, warnings: list[str]) -> list[ExampleTune]:
    """Those that are long enough. The others add to `warnings`."""
    tunes = [ExampleTune.of(work) for work in reading.works]
    short = [
        f"{tune.title}: too few notes: a {kind} needs {FEWEST_NOTES} with a pitch, "
        f"and this has {len(tune.notes)}"
        for tune in tunes
        if len(tune.notes) < FEWEST_NOTES
    ]
    if len(short) == len(tunes):
        raise PerformError("\n".join([*short[:10], *reading.warnings[:10]]))
    warnings.extend(short)
    return [tune for tune in tunes if len(tune.notes) >= FEWEST_NOTES]
