"""CPU seconds to write scores and pictures, beside music21 left to make the notation itself.

Run it with ``python benchmarks/exports.py``. Deriving the notes is counted; imports are not.
"""

import gc
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from music21 import note, stream

import perform

EIGHT_VOICES = Path(__file__).parent / "grammars" / "eight.grammar"


def by_music21(piece: str | Path, out: Path, bars: int) -> None:
    """The least that gives a score: no key, chords, clefs, marks or drum staff."""
    parts: dict[str, stream.Part] = {}
    for each in perform.render(piece, bars=bars, seed=1).notes:
        part = parts.setdefault(each.voice, stream.Part())
        part.coreInsert(each.beat, note.Note(each.pitch, quarterLength=each.length))
    for part in parts.values():
        part.coreElementsChanged()
    stream.Score(list(parts.values())).write("musicxml", out)


def by_perform(piece: str | Path, out: Path, bars: int) -> None:
    perform.render(piece, out, bars=bars, seed=1)


def main() -> None:
    writers = [
        ("music21", by_music21, ".musicxml"),
        *((suffix, by_perform, suffix) for suffix in (".musicxml", ".png", ".svg")),
    ]
    print("| Piece | Bars | Notes |", *(f"{name} |" for name, _, _ in writers))
    print("|---" * (3 + len(writers)) + "|")
    with TemporaryDirectory() as folder:
        for _, write, suffix in writers:
            write("blues", Path(folder, f"warm{suffix}"), 1)
        for piece, bars in (
            ("blues", 64),
            ("blues", 640),
            (EIGHT_VOICES, 64),
            (EIGHT_VOICES, 2400),
        ):
            notes = len(perform.render(piece, bars=bars, seed=1).notes)
            row = [Path(piece).stem, bars, f"{notes:,}"]
            for _, write, suffix in writers:
                if write is by_music21 and notes > 20_000:
                    row.append("not run")
                    continue
                gc.collect()  # or one writer pays for the litter of another
                began = time.process_time()
                write(piece, Path(folder, f"out{suffix}"), bars)
                row.append(f"{time.process_time() - began:.2f}")
            print("|", *(f"{each} |" for each in row), flush=True)


if __name__ == "__main__":
    main()
