"""Renders a piece to notes or to a file."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from fractions import Fraction
from functools import cache, partial
from itertools import islice
from math import inf
from pathlib import Path
from typing import TYPE_CHECKING

from perform.api.file_channels import without_ports
from perform.api.piece import Piece, PieceLike, Settings, load
from perform.api.render_limits import Limits, limits_of, within
from perform.api.rendition import Rendering
from perform.api.studio import Studio
from perform.api.writing import Colour, Destination
from perform.derive.derivation import Derivation
from perform.derive.size import size_of
from perform.derive.timeline import Timeline
from perform.derive.whole import cut_at, passages
from perform.errors import PerformError
from perform.language.source import GrammarError
from perform.music.beat import exact
from perform.music.score import SLOWEST_TEMPO, Passage
from perform.progress import Progress

if TYPE_CHECKING:
    from perform.api.reading import Music
    from perform.files.pictures.turtle import Plant

_MOST_NOTES_ON_PLANTS = 30_000


def render(
    piece: PieceLike,
    out: Destination | None = None,
    *,
    bars: int | None = None,
    seed: int | None = None,
    settings: Settings | None = None,
    performer: "Music | None" = None,
    soundfont: Path | None = None,
    colour: Colour = "voice",
    plant: bool = True,
    progress: Progress | None = None,
) -> Rendering:
    """Give what the same seed would have played, and write it to `out` if there is one.

    Without `bars`, an endless piece stops at 64 bars, and one that ends is never cut. `performer`
    is music that stands in for a live player. A take gives back the notes that were sent.
    `colour` and `plant` are for pictures.
    """
    loaded = load(piece)
    if loaded.take is None:
        studio, limits = Studio(progress), limits_of(out)
        rendering = _derived(loaded, bars, seed, settings or {}, performer, studio, limits)
    elif settings or performer or seed not in (None, loaded.seed):
        raise PerformError(
            "a take is what was played: a seed, settings or a player cannot change it"
        )
    else:
        end, take = bars and bars * loaded.heading.meter.bar, loaded.take
        heard = list(cut_at(take, end)) if end else take

        def replay(remark: Callable[[str], object]) -> Sequence[Passage]:
            for warning in loaded.warnings:
                remark(f"warning: {warning}")
            return heard

        rendering = Rendering(loaded.heading, loaded.choose_seed(None), replay, loaded.files)
    if out is None:
        _ = rendering.notes  # so that a fault is raised here
    else:
        rendering.write(out, soundfont or loaded.patch.soundfont, colour=colour, plant=plant)
    return rendering


@contextmanager
def naming_seed(seed: int) -> Iterator[None]:
    """The seed is needed to meet a fault again, but the fault's place must come first."""
    try:
        yield
    except GrammarError as error:
        raise PerformError(f"{error}\nseed {seed}") from None


def _derived(
    piece: Piece,
    bars: int | None,
    seed: int | None,
    settings: Settings,
    performer: "Music | None",
    studio: Studio,
    limits: Limits,
) -> Rendering:
    grammar, chosen, (moves, own) = piece.grammar, piece.choose_seed(seed), piece.opening(settings)
    values = piece.values(settings)
    pace = Fraction(str(own.get("tempo", grammar.heading.tempo))) / grammar.heading.tempo
    heading, files, timeline, stand_in = piece.heading, piece.files, Timeline([*moves]), None
    size = cache(partial(size_of, grammar, values))

    def is_endless() -> bool:
        return size().items == inf

    if performer:
        from perform.api.stand_in import StandIn  # the models are slow to import

        stand_in = StandIn(piece, chosen, moves, own, performer, studio)
        heading, files = stand_in.heading, (*files, *stand_in.files)
        timeline = stand_in.perform(bars, is_endless())

    begin = partial(
        Derivation, grammar, chosen, timeline, library=piece.library, models=stand_in, studio=studio
    )
    paced = replace(without_ports(heading, piece.patch), tempo=exact(heading.tempo * pace))

    def garden() -> "list[Plant]":
        """Tracing is slow, so the opening is derived again for it. The seed makes it the same."""
        from perform.files.pictures.botany import has_branches
        from perform.files.pictures.turtle import plants_of

        if not has_branches(grammar):
            return []
        traced = begin(trace=True)
        derived = passages(traced, bars, size, lambda _: None)
        events = (event for passage in derived for event in passage.events)
        return plants_of(traced, islice(events, _MOST_NOTES_ON_PLANTS))

    def derive(remark: Callable[[str], object]) -> Iterator[Passage]:
        derived = passages(begin(), bars, size, remark)
        played = (_paced(piece.remapped(passage), pace) for passage in derived)
        for warning in stand_in.warnings if stand_in else ():
            remark(f"warning: {warning}")
        heard = stand_in.with_answers(played) if stand_in else played
        return within(limits, grammar, paced, heard, bars, is_endless)

    return Rendering(paced, chosen, derive, files, garden)


def _paced(passage: Passage, pace: Fraction) -> Passage:
    """A performed tempo moves the written changes of tempo in proportion."""
    if pace == 1:
        return passage
    changes = [
        each._replace(value=max(Fraction(SLOWEST_TEMPO), pace * each.value))
        if each.kind == "tempo"
        else each
        for each in passage.changes
    ]
    return passage._replace(changes=changes)
