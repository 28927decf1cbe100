"""Every offline command and its Python function, at a usual size and at ten times that.

    python benchmarks/commands.py [WORD…]

Times are processor seconds on one core, and a command's include its start-up. The baseline is
`import music21`. The inputs are drawn from grammars here, so no model was tuned on them. With
WORDs, only the rows that hold one are run.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import perform
from perform.runners.harmonizer import default_harmonizer

TUNE = """voice tune instrument=flute
Tune   -> loop ($a = Phrase  $a Vary $a)
Phrase -> Bar Bar Bar (1*4 | 5*4 | 3*2 2*2)
Bar    -> Half Half
Half   -> 1 2 | 3 (4 3)/2 | 5*2 | (6 5)/2 3 @2 | 2*3/2 1/2 | (1 2 3 4)/2 | 5, 7,
Vary   -> same @2 | transpose(2) | transpose(-1) | reverse
"""
Job = tuple[str, str, Callable[[], object]]


def prepare(size: int) -> None:
    """A tune of 32 bars, a fugue of 64, twenty short tunes and 32 s of sound, times `size`."""
    Path("tune.grammar").write_text(TUNE)
    rules = (f"Spare{n} -> 1 2 @3 | 3 5 Spare{n + 1}" for n in range(50 * size))
    Path("long.grammar").write_text("\n".join([*rules, f"Spare{50 * size} -> 1"]))
    Path("tunes").mkdir()
    for seed in range(20 * size):
        perform.render("tune.grammar", f"tunes/{seed}.mid", bars=16, seed=seed)
    perform.render("tune.grammar", "tune.mid", bars=32 * size, seed=1000)
    perform.render("tune.grammar", "tune.wav", bars=16 * size, seed=1001)
    perform.render("fugue", "fugue.mid", bars=64 * size, seed=1)
    perform.learn_style("tunes", "x.style")
    perform.learn_taste("tune.mid", "x.taste")
    for name, item in {
        "improvise": 'improvise("x.style", 16)',
        "best": 'best(32, "x.taste") repeat(16) degree(random(1, 8))/2',
    }.items():
        Path(f"{name}.grammar").write_text(f"Piece -> loop {item}")


def jobs(size: int) -> Iterator[Job]:
    bars, p = 64 * size, perform

    def render(piece: str, out: str) -> Job:
        line = f"render {piece} -o {out} --bars {bars} --seed 1"
        return f"render {piece} {out}", line, lambda: p.render(piece, out, bars=bars, seed=1)

    for suffix in ("mid", "musicxml", "png", "wav"):
        yield render("fugue", f"o.{suffix}")
    for piece in ("improvise.grammar", "best.grammar", "hymn"):
        yield render(piece, "o.mid")
    yield (
        "render --count",
        f"render fugue -o o.mid --count {8 * size}",
        lambda: p.render_seeds("fugue", "o.mid", 8 * size),
    )
    yield (
        "expand",
        f"expand fugue --bars {8 * size}",
        lambda: p.expand("fugue", bars=8 * size),
    )
    for line, call in [
        ("check long.grammar", lambda: p.check("long.grammar")),
        ("notes fugue.mid", lambda: p.read("fugue.mid")),
        ("notes tune.wav", lambda: p.read("tune.wav")),
        ("continue fugue.mid -o o.mid", lambda: p.continue_music("fugue.mid", "o.mid")),
        ("harmonize tune.mid -o o.mid", lambda: p.harmonize("tune.mid", "o.mid")),
        ("learn style tunes -o o.style", lambda: p.learn_style("tunes", "o.style")),
        ("learn grammar tunes -o o.grammar", lambda: p.learn_grammar("tunes", "o.grammar")),
        (
            "learn grammar fugue.mid --exact -o o.grammar",
            lambda: p.learn_grammar("fugue.mid", "o.grammar", exact=True),
        ),
        (
            "learn weights tune.grammar tunes -o o.grammar",
            lambda: p.learn_weights("tune.grammar", "tunes", "o.grammar"),
        ),
        ("learn taste tune.mid -o o.taste", lambda: p.learn_taste("tune.mid", "o.taste")),
        ("surprise tune.mid --style x.style", lambda: p.surprise("tune.mid", "x.style")),
        ("parse tune.grammar tune.mid", lambda: p.parse_melody("tune.grammar", "tune.mid")),
        ("ngrams fugue.mid", lambda: p.ngrams("fugue.mid")),
        ("evaluate tunes", lambda: p.evaluate("tunes")),
        (
            "classify tunes --against x.style tune.grammar",
            lambda: p.classify("tunes", ["x.style", "tune.grammar"]),
        ),
    ]:
        yield line.partition(" -o")[0], line, call


def process(*arguments: str) -> float:
    before = os.times()
    subprocess.run([sys.executable, *arguments], capture_output=True, check=True)
    return sum(os.times()[2:4]) - sum(before[2:4])


def main() -> None:
    os.environ["LOKY_MAX_CPU_COUNT"] = "1"  # so that all the work is counted
    default_harmonizer()
    rows: dict[str, list[float]] = {}
    with tempfile.TemporaryDirectory() as folder:
        for size in (1, 10):
            (here := Path(folder, str(size))).mkdir()
            os.chdir(here)
            prepare(size)
            for name, line, call in jobs(size):
                if any(word in name for word in sys.argv[1:] or [""]):
                    seconds = process("-m", "perform", *line.split())
                    began = time.process_time()
                    call()
                    rows.setdefault(name, []).extend([seconds, time.process_time() - began])
        os.chdir(Path(__file__).parent)
    print(f"import music21: {process('-c', 'import music21'):.2f} s")
    print(f"{'':48}{'command':>8}{'Python':>8}{'× 10':>8}{'Python':>8}{'growth':>8}")
    for name, times in rows.items():
        print(f"{name:48}{''.join(f'{each:8.2f}' for each in times)}{times[2] / times[0]:8.1f}")


if __name__ == "__main__":
    main()
