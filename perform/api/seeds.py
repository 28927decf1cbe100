"""Renders many seeds of one piece, on all cores or on a cluster."""

import itertools
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from perform.api.render import RenderClock, naming_seed, render, with_clock
from perform.derive.library import Library, StyleFile
from perform.errors import PerformError
from perform.files.atomic import replacing
from perform.files.learned.style import read_phrases
from perform.files.patch.schema import Patch
from perform.files.paths import user_path
from perform.files.read.music import Music, read
from perform.files.write.export import Colour
from perform.files.write.formats import checked_format
from perform.jobs import map_jobs
from perform.language.parse import parse
from perform.language.source import Source
from perform.piece.guests import continuator_of
from perform.piece.library import with_drums_of
from perform.piece.piece import KnobSettings, Piece, PieceLike, load
from perform.progress import Progress
from perform.runners.grammar_models import GrammarModels, check_styles

MOST_SEEDS = 100_000


class SeedFile(NamedTuple):
    """One file that `render_seeds` wrote, with the remarks of its render."""

    path: Path
    seed: int
    remarks: list[str]


@dataclass(frozen=True)
class _RenderJob:
    """A render for a worker process. It may not share our disk, so files go as their bytes."""

    source: Source
    patch: Patch
    library: Library
    styles: dict[str, bytes]
    continuator_style: bytes | None
    performer: list[tuple[str, bytes]]
    suffix: str
    bars: int | None
    settings: KnobSettings | None
    soundfont: Path | None
    colour: Colour
    plant: bool

    def __call__(self, seed: int) -> tuple[bytes, list[str]]:
        with TemporaryDirectory() as folder:
            names = (Path(folder, str(number)) for number in itertools.count())

            def unpacked(suffix: str, data: bytes) -> Path:
                (path := next(names).with_suffix(suffix)).write_bytes(data)
                return path

            styles = {
                name: StyleFile(str(unpacked(".style", data)), 0)
                for name, data in self.styles.items()
            }
            patch = self.patch
            if patch.continuator and self.continuator_style is not None:
                style = unpacked(".style", self.continuator_style)
                patch = replace(patch, continuator=replace(patch.continuator, style=style))
            grammar = with_drums_of(self.library, parse(self.source.text, self.source.name))
            draft = next(names).with_suffix(self.suffix)
            with naming_seed(seed):
                rendering = render(
                    Piece(grammar, None, patch, self.library._replace(styles=styles)),
                    draft,
                    bars=self.bars,
                    seed=seed,
                    settings=self.settings,
                    performer=[unpacked(*file) for file in self.performer],
                    soundfont=self.soundfont,
                    colour=self.colour,
                    plant=self.plant,
                )
            return draft.read_bytes(), rendering.remarks


def render_seeds(
    piece: PieceLike,
    out: str | Path,
    count: int,
    *,
    bars: int | None = None,
    seed: int | None = None,
    settings: KnobSettings | None = None,
    performer: Music | None = None,
    clock: RenderClock | None = None,
    soundfont: Path | None = None,
    colour: Colour = "voice",
    plant: bool = True,
    cluster: str | None = None,
    progress: Progress | None = None,
) -> list[SeedFile]:
    """Write what `render` would for `count` seeds in a row, from `seed`, as ``NAME-SEED.mid``."""
    if not 1 <= count <= MOST_SEEDS:
        raise PerformError(f"the number of seeds is from 1 to {MOST_SEEDS:,}, not {count}")
    loaded, out = with_clock(load(piece), clock, performer), user_path(out)
    suffix, library = checked_format(out).extensions[0], loaded.library
    if loaded.take is not None:
        raise PerformError("a take is what was played, so it has no other seeds")
    check_styles(loaded)
    GrammarModels(progress).prepare((), loaded.harmonizes)  # or each worker would train one
    played = read(performer, progress=progress).files if performer else []
    soundfont = soundfont or loaded.patch.soundfont
    continuator_style = continuator_of(loaded).style if played else None
    if continuator_style:
        read_phrases(continuator_style)  # a fault is told under the file's own name
    job = _RenderJob(
        loaded.grammar.source,
        loaded.patch,
        Library(dict(library.motifs), {}, dict(library.tastes)),
        {name: Path(style.path).read_bytes() for name, style in library.styles.items()},
        continuator_style.read_bytes() if continuator_style else None,
        [(path.suffix, path.read_bytes()) for path in played],
        suffix,
        bars,
        settings,
        soundfont and soundfont.absolute(),
        colour,
        plant,
    )
    first = loaded.choose_seed(seed)
    seeds, written = range(first, first + count), []
    results = map_jobs(job, seeds, doing="rendering", progress=progress, cluster=cluster)
    for each, (data, remarks) in zip(seeds, results, strict=True):
        written.append(SeedFile(out.with_stem(f"{out.stem}-{each}"), each, remarks))
        with replacing(written[-1].path, (*loaded.files, *played)) as file:
            file.write(data)
    return written
