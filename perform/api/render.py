"""Renders a piece to notes or to a file."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from fractions import Fraction
from functools import cache, cached_property, partial
from itertools import islice
from math import inf
from pathlib import Path
from typing import TYPE_CHECKING, Literal, get_args

from perform.derive.derivation import Derivation
from perform.derive.passages import cut_at, passages
from perform.derive.size import size_of
from perform.derive.timeline import Timeline
from perform.errors import PerformError
from perform.files.write.export import Colour, Destination, PlantSource, write
from perform.files.write.formats import Limits, checked_format
from perform.files.write.limits import within
from perform.language.source import GrammarError
from perform.music.bars import BarGrid
from perform.music.beat import exact, to_beats
from perform.music.memo import Memo
from perform.music.notes import SLOWEST_TEMPO, Heading, Note, Passage
from perform.piece.file_channels import without_ports
from perform.piece.piece import KnobSettings, Piece, PieceLike, load
from perform.progress import Progress
from perform.runners.grammar_models import GrammarModels

if TYPE_CHECKING:
    from perform.files.pictures.plants import Plant
    from perform.files.read.music import Music

RenderClock = Literal["internal", "player"]

_MOST_NOTES_ON_PLANTS = 30_000


class Rendering:
    """The music that one seed of a piece gave, or that a take holds, ready to be written.

    `remarks` say what the user should know, such as that it was cut.

    A recording cannot be made again, so writing one keeps the old file under a numbered name.
    """

    def __init__(
        self,
        heading: Heading,
        seed: int,
        derive: Callable[[Callable[[str], object]], Iterable[Passage]],
        inputs: tuple[Path, ...],
        plants: PlantSource = list,
        is_recording: bool = False,
    ) -> None:
        self.heading = heading
        self.seed = seed
        self.remarks: list[str] = []
        self._derive = derive
        self._inputs = inputs
        self._plants = plants
        self._is_recording = is_recording

    def passages(self) -> Iterator[Passage]:
        """Yield the music in the engine's own form.

        It is derived anew each time, and never kept.
        """
        self.remarks.clear()
        yield from self._derive(self.remarks.append)

    @cached_property
    def notes(self) -> list[Note]:
        """Every note, in time order, as written: swing acts only on MIDI and sound."""
        voices, beats = self.heading.voices, Memo(to_beats)
        return [
            Note(beats[start], beats[length], pitch, velocity, *voices[voice][:2], origin.rule)
            for passage in self.passages()
            for start, voice, pitch, length, velocity, origin, _ in passage.events
        ]

    def write(
        self,
        out: Destination,
        soundfont: Path | None = None,
        *,
        colour: Colour = "voice",
        plant: bool = True,
    ) -> None:
        """Write MIDI, a score, sound, a picture or JSON lines, whole or not at all.

        A picture is coloured by voice or by rule, and shows the `plant` of a piece that branches.
        """
        keep_old = self.remarks.append if self._is_recording else None
        plants = self._plants if plant else list
        lost = write(
            out, self.heading, self.passages(), self._inputs, soundfont, colour, plants, keep_old
        )
        self.remarks += lost


def render(
    piece: PieceLike,
    out: Destination | None = None,
    *,
    bars: int | None = None,
    seed: int | None = None,
    settings: KnobSettings | None = None,
    performer: "Music | None" = None,
    clock: RenderClock | None = None,
    soundfont: Path | None = None,
    colour: Colour = "voice",
    plant: bool = True,
    progress: Progress | None = None,
) -> Rendering:
    """Render a piece to the notes that its seed would play, and write them to any `out`.

    Without `bars`, an endless piece stops at 64 bars, and one that ends is never cut. `performer`
    is music that stands in for a live player, whose tempo the band follows if `clock` is "player".
    A take gives back the notes that were sent. `colour` and `plant` are for pictures.
    """
    loaded = with_clock(load(piece), clock, performer)
    if loaded.take is None:
        runner = GrammarModels(progress)
        limits = checked_format(Path(out)).limits if isinstance(out, str | Path) else Limits()
        rendering = _derived(loaded, bars, seed, settings or {}, performer, runner, limits)
    elif settings or performer or seed not in (None, loaded.seed):
        raise PerformError(
            "a take is what was played: a seed, settings or a player cannot change it"
        )
    else:
        end, take = bars and BarGrid.played(loaded.heading).barline(bars), loaded.take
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


def with_clock(piece: Piece, clock: RenderClock | None, performer: "Music | None") -> Piece:
    """Return the piece with `clock` in the place of its patch's, if one is given."""
    if clock is None:
        return piece
    if clock not in get_args(RenderClock):
        raise PerformError(f"the clock of a render is internal or player, not {clock}")
    if clock == "player" and not performer:
        raise PerformError("there is no player to follow: give a recording, with --in MUSIC")
    return replace(piece, patch=replace(piece.patch, clock_source=clock))


@contextmanager
def naming_seed(seed: int) -> Iterator[None]:
    """Add the seed to a grammar's error, so that the user can meet the fault again.

    It goes last, since the fault's place must come first.
    """
    try:
        yield
    except GrammarError as error:
        raise PerformError(f"{error}\nseed {seed}") from None


def _derived(
    piece: Piece,
    bars: int | None,
    seed: int | None,
    settings: KnobSettings,
    performer: "Music | None",
    runner: GrammarModels,
    limits: Limits,
) -> Rendering:
    """Return the rendering of a grammar. Its notes are derived only when they are asked for."""
    grammar, chosen, (moves, own) = piece.grammar, piece.choose_seed(seed), piece.opening(settings)
    values = piece.values(settings)
    pace = Fraction(str(own.get("tempo", grammar.heading.tempo))) / grammar.heading.tempo
    heading, files, timeline, recorded = piece.heading, piece.files, Timeline([*moves]), None
    size = cache(partial(size_of, grammar, values))

    def is_endless() -> bool:
        return size().items == inf

    if performer:
        from perform.runners.recorded_player import RecordedPlayer  # the models are slow to import

        recorded = RecordedPlayer(piece, chosen, moves, own, performer, runner)
        timeline = recorded.perform(bars, is_endless())
        heading, files = recorded.heading, (*files, *recorded.files)

    begin = partial(
        Derivation, grammar, chosen, timeline, library=piece.library, models=recorded, runner=runner
    )
    paced = replace(without_ports(heading, piece.patch), tempo=exact(heading.tempo * pace))

    def plants() -> "list[Plant]":
        """Tracing is slow, so the opening is derived again for it. The seed makes it the same."""
        from perform.files.pictures.plants import has_branches, plants_of

        if not has_branches(grammar):
            return []
        traced = begin(trace=True)
        derived = passages(traced, bars, size, lambda _: None)
        events = (event for passage in derived for event in passage.notes)
        return plants_of(traced, islice(events, _MOST_NOTES_ON_PLANTS))

    def derive(remark: Callable[[str], object]) -> Iterator[Passage]:
        derived = passages(begin(), bars, size, remark)
        played = (_paced(piece.remapped(passage), pace) for passage in derived)
        for warning in recorded.warnings if recorded else ():
            remark(f"warning: {warning}")
        heard = recorded.with_answers(played) if recorded else played
        if recorded and recorded.followed:
            heard = recorded.followed.applied_to(heard)
            if skipped := round(recorded.skipped_seconds, 3):
                remark(f"the band starts with the first note, {skipped} s into the recording")
        return within(limits, grammar, paced, heard, bars, is_endless)

    return Rendering(paced, chosen, derive, files, plants)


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
