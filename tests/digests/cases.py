"""The rows of the two tables: each has a name, and makes an output to be digested."""

import dis
import gc
import inspect
import io
import re
import shlex
import shutil
import sys
import wave
from collections.abc import Callable
from contextlib import chdir, contextmanager, redirect_stderr, redirect_stdout
from functools import cache, partial
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import pytest
from typer.main import get_command

import perform
from perform.cli import app, main
from perform.derive.requests import Improvisation
from perform.music.notes import FigureNote
from perform.runners.continuator_jobs import AskForAnswer
from perform.runners.grammar_models import GrammarModels
from tests.digests import inputs, performances
from tests.harmony_rig import install_small_harmonizer
from tests.singing import RATE, sung

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
SEEDS, MACHINE = HERE / "seeds.txt", HERE / "machine.txt"

_DATE = re.compile(r"\d{4}-\d\d-\d\d([-T][\d:.+]+)?")
# A request's ticket is made from its style's path and time of saving, and from names of types.
_TICKET = re.compile(r'^(\["reply","[^"]+",)\d+(,.*"0"\]\])$', re.MULTILINE)
_CLIP = re.compile(r"\bp[0-9a-f]{10}\b")  # Matplotlib names these by the last bits of a layout
_MODULES = re.compile(r"\bperform(\.\w+)+\.(?=\w)")


class Row(NamedTuple):
    """`make` runs in the folder of the inputs, and gives bytes or text."""

    name: str
    table: Path
    make: Callable[[], bytes | str]


def digest(output):
    return sha256(output).hexdigest()[:16]


def read_table(table):
    lines = table.read_text().splitlines() if table.exists() else []
    return dict(line.split() for line in lines)


def differences(old, new):
    """The names that have another digest, or are in only one of the two."""
    return sorted(name for name in old | new if old.get(name) != new.get(name))


def outputs(chosen):
    """The name and the bytes of each row, made in a folder that stands in for the user's too."""
    thresholds = gc.get_threshold()
    with TemporaryDirectory() as temporary, pytest.MonkeyPatch.context() as patch:
        home = Path(temporary).resolve()
        for name in ("HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME", "PERFORM_TAKES"):
            patch.setenv(name, str(home))
        patch.setenv("COLUMNS", "100")
        patch.setattr("typer.rich_utils.MAX_WIDTH", 100)
        patch.setattr("typer.rich_utils.FORCE_TERMINAL", False)
        _write_inputs(home / "inputs")
        if any(row.table == MACHINE for row in chosen):
            install_small_harmonizer(patch, home)
        try:
            for row in chosen:
                with chdir(home / "inputs"):
                    made = row.make()
                yield row.name, made if isinstance(made, bytes) else _plain(made, home).encode()
        finally:
            gc.set_threshold(*thresholds)
            _performed.cache_clear()


def _plain(text, home):
    return text.replace(str(home), "HOME").replace(str(ROOT), "ROOT")


def _write_inputs(folder):
    shutil.copytree(ROOT / "tests/stored", folder, ignore=shutil.ignore_patterns("*.py", "__*"))
    shutil.copy(ROOT / "tests/live/conductor/format-1.take", folder)
    texts = inputs.GRAMMARS | inputs.FAULTY | inputs.PARSED
    texts |= {"improvised": inputs.IMPROVISED, "harmonized": inputs.HARMONIZED}
    for name, text in (texts | {"doubtful": inputs.DOUBTFUL}).items():
        (folder / f"{name}.grammar").write_bytes(text.encode())
    for name, text in (inputs.TUNES | inputs.PARSED).items():
        (path := folder / f"{name}.mid").parent.mkdir(exist_ok=True)
        perform.render(perform.parse(text), path, seed=4, bars=12)
    with wave.open(str(folder / "sung.wav"), "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        file.writeframes((sung(performances.RUN) * 30_000).astype("<i2").tobytes())


@contextmanager
def _output(ending):
    """A path to write to. No row sees what another wrote."""
    path = Path(f"out.{ending}")
    try:
        yield path
    finally:
        path.unlink(missing_ok=True)


def _contents(path):
    if path.suffix in (".svg", ".musicxml"):
        return _CLIP.sub("CLIP", _DATE.sub("DATE", path.read_text(encoding="utf-8")))
    return path.read_bytes()


def rendered(piece, ending, **options):
    with _output(ending) as out:
        perform.render(piece, out, **options)
        return _contents(out)


def said(line, status=0):
    """All that ``perform LINE`` prints."""
    out, err = io.StringIO(), io.StringIO()
    with pytest.MonkeyPatch.context() as patch, redirect_stdout(out), redirect_stderr(err):
        patch.setattr(sys, "argv", ["perform", *shlex.split(line)])
        with pytest.raises(SystemExit) as leaving:
            main()
    text = f"{out.getvalue()}--- stderr\n{err.getvalue()}"
    assert (leaving.value.code or 0) == status, f"perform {line}\n{text}"
    return text


def written(line, ending, option="-o"):
    """The file that the command writes."""
    with _output(ending) as out:
        said(f"{line} {option} {out}")
        return _contents(out)


def said_on_writing(line, ending):
    with _output(ending) as out:
        return said(f"{line} -o {out}")


def renders():
    shipped = {f"shipped/{path.stem}": path for path in ROOT.glob("grammars/*.grammar")}
    timed = {f"benchmark/{path.stem}": path for path in ROOT.glob("benchmarks/**/*.grammar")}
    small = {f"small/{name}": f"{name}.grammar" for name in inputs.GRAMMARS}
    learned = {f"learned/{name}": f"{name}.grammar" for name in ("improvised", "harmonized")}
    # The stored styles are tiny, and no draw of theirs falls near enough to a tie for rounding.
    for name, piece in (shipped | timed | small | learned).items():
        table = MACHINE if name in ("shipped/hymn", "learned/harmonized") else SEEDS
        of = partial(partial, rendered, piece)
        for ending in ("mid", "jsonl"):
            for seed, bars in ((1, 32), (2, 16), (3, 7)):
                bars = None if name in small and seed == 1 else bars
                make = of(ending, seed=seed, bars=bars)
                yield Row(f"render/{name}-{seed}.{ending}", table, make)
        for ending, bars in (("musicxml", 16), ("svg", 4), ("wav", 3)):
            yield Row(f"render/{name}-1.{ending}", MACHINE, of(ending, seed=1, bars=bars))
    for name, table, line, ending in (
        (
            "set.mid",
            SEEDS,
            "pitch.grammar --seed 1 --set up=5 --set Cell.2=0 --set tempo=77",
            "mid",
        ),
        ("patch.mid", SEEDS, "hardware --seed 1 --bars 8", "mid"),
        ("format-1.mid", SEEDS, "format-1.take", "mid"),
        ("format-1-cut.jsonl", SEEDS, "format-1.take --bars 2", "jsonl"),
        ("endless.jsonl", SEEDS, "endless.grammar --seed 1", "jsonl"),
        ("by-rule.svg", MACHINE, "plant --seed 1 --bars 4 --colour rule --no-plant", "svg"),
        ("in.mid", MACHINE, "duet --seed 1 --bars 16 --in player.mid", "mid"),
        ("in.jsonl", MACHINE, "duet --seed 2 --bars 16 --in player.mid", "jsonl"),
    ):
        yield Row(f"render/options/{name}", table, partial(written, f"render {line}", ending))


def _values(notes):
    return " ".join(f"{note.beat}:{note.pitch}*{note.length}!{note.velocity}" for note in notes)


def commissioned(piece, seed):
    """What the engine asks of the improviser and the harmonizer, and does with made-up replies."""
    asked = []

    def fill(_runner, job):
        is_line, where = isinstance(job, Improvisation), job.setting
        given = _values(job.so_far if is_line else job.melody)
        asked.append(f"{job.seed} {job.beats} {where.key} {[*where.meter]} {where.in_bar} {given}")
        return tuple(
            tuple(
                FigureNote(at, 1, low + (job.seed >> at) % 12, 80) for at in range(job.beats // 1)
            )
            for low in ([60] if is_line else [55, 48, 36])
        )

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(GrammarModels, "fill", fill)
        notes = perform.render(piece, seed=seed, bars=24).notes
    return "\n".join([*asked, _values(notes)])


def requests():
    for piece in ("improvised.grammar", "harmonized.grammar", "hymn"):
        for seed in (1, 2, 3):
            name = f"asked/{Path(piece).stem}-{seed}"
            yield Row(name, SEEDS, partial(commissioned, piece, seed))


CHORALE = "corpus:bach/bwv253"

WRITERS = {
    "harmonize/tune.mid": "harmonize good/arch.mid --seed 1",
    "harmonize/tune.jsonl": "harmonize good/arch.mid --seed 2 --key 'E minor'",
    "harmonize/chorale.musicxml": f"harmonize {CHORALE} --seed 1",
    "continue/bars.mid": "continue good/song.mid --bars 4 --seed 1",
    "continue/notes.jsonl": "continue player.mid --notes 24 --seed 2 --daring 0.8",
    "continue/taste.jsonl": "continue up.mid --seed 3 --taste ranking-1.taste",
    "continue/style.jsonl": "continue up.mid --seed 3 --style phrases-1.style",
    "continue/audio.jsonl": "continue sung.wav --seed 1",
    "keep/format-1.mid": "keep format-1.take --bars 2",
    "learn/exact-chorale.grammar": f"learn grammar {CHORALE} --exact",
    "learn/style.grammar": "learn grammar good",
    "learn/style-chorale.grammar": f"learn grammar {CHORALE} --part soprano",
    "learn/tunes.style": "learn style good",
    "learn/weights.grammar": "learn weights plain.grammar plain.mid",
    "learn/weights-endless.grammar": "learn weights endless.grammar plain.mid --prior 0",
    "learn/gla.taste": "learn taste good bad --seed 1 --steps 300",
    "learn/rcd.taste": "learn taste up.mid --seed 1 --algorithm rcd",
}

REPORTS = {
    "check/small": "check " + " ".join(f"{name}.grammar" for name in inputs.GRAMMARS),
    "check/shipped": "check canon hardware laptop keyboard-and-daw",
    "check/doubtful": "check doubtful.grammar",
    "expand/tree": "expand canon --seed 1 --bars 4",
    "expand/operators": "expand pitch.grammar --seed 1",
    "expand/growth": "expand growth.grammar --seed 1",
    "expand/plant": "expand plant --seed 1 --generations 3",
    "list": "list",
    "surprise": "surprise good/song.mid up.mid --style melody-1.style",
    "ngrams/chorale": f"ngrams {CHORALE} --pitch-classes",
    "ngrams/after": "ngrams good --melody --order 3 --smoothing backoff --after 'c4 d4'",
    "evaluate/experts": "evaluate good bad --folds 2 --against ngram",
    "evaluate/grammar": "evaluate good --folds 2 --model grammar --against ppm",
    "evaluate/rbm": "evaluate good --folds 2 --model rbm",
    "classify": "classify plain.mid up.mid --against melody-1.style plain.grammar",
    "cross-classify": "cross-classify good bad --folds 2",
    "parse/ambiguous": "parse branching.grammar good/rise.mid",
    "parse/none": "parse plain.grammar up.mid",
    "parse/opening": "parse operators.grammar operators.mid --opening --set odd=1",
    **{f"parse/{name}": f"parse {name}.grammar {name}.mid" for name in inputs.PARSED},
}

PLOTS = ("surprise", "ngrams/chorale", "cross-classify", "parse/operators")


def learned_exactly(piece):
    with _output("mid") as music:
        perform.render(piece, music, seed=1, bars=8)
        return written(f"learn grammar {music} --exact", "grammar")


def commands():
    for name, line in WRITERS.items():
        ending = name.rpartition(".")[2]
        yield Row(name, MACHINE, partial(written, line, ending))
        yield Row(f"{name}.txt", MACHINE, partial(said_on_writing, line, ending))
        if name.startswith("learn"):
            yield Row(f"{name}.json", MACHINE, partial(said_on_writing, f"{line} --json", ending))
    for piece in ("round", "pitch.grammar", "time.grammar", "chance.grammar", "plain.grammar"):
        name = f"learn/exact-{Path(piece).stem}.grammar"
        yield Row(name, SEEDS, partial(learned_exactly, piece))
    reports = {name: (line, 0) for name, line in REPORTS.items()}
    reports |= {f"check/{name}": (f"check {name}.grammar", 1) for name in inputs.FAULTY}
    reports["parse/refused"] = ("parse chance.grammar up.mid", 1)
    for name, (line, status) in reports.items():
        yield Row(f"report/{name}.txt", MACHINE, partial(said, line, status))
        yield Row(f"report/{name}.json", MACHINE, partial(said, f"{line} --json", status))
    for name in PLOTS:
        yield Row(f"report/{name}.svg", MACHINE, partial(written, REPORTS[name], "svg", "--plot"))
    fit = partial(written, "learn weights operators.grammar operators.mid", "grammar")
    yield Row("learn/weights-operators.grammar", MACHINE, fit)
    taste = WRITERS["learn/gla.taste"]
    yield Row("learn/gla.taste.svg", MACHINE, partial(written, taste, "svg", "--plot"))
    yield Row("learn/gla.taste.csv", MACHINE, partial(said, f"{taste} --csv"))
    for name, music in (("midi", "good"), ("score", CHORALE), ("audio", "sung.wav")):
        yield Row(f"report/notes/{name}.jsonl", MACHINE, partial(said, f"notes {music}"))


@cache
def _performed(script):
    """What a performance leaves, by the last part of each row's name. It may edit its inputs."""
    folder = Path.cwd().with_name(script.__name__)
    shutil.copytree(".", folder)
    with chdir(folder), pytest.MonkeyPatch.context() as patch:
        patch.setenv("PERFORM_TAKES", str(folder / "takes"))
        stage = script()
        (take,) = set(stage.takes)
        logged = take.read_text(encoding="utf-8").partition("\n")[2]  # the header is dated
        asks = [job for job in stage.worker.jobs if isinstance(job, AskForAnswer)]
        told = "\n".join([*stage.remarks, said("takes"), said("takes --json")])
        return {
            "port": "".join(
                f"{time:.6f} {port} {message.hex()}\n" for time, port, message in stage.port.sent()
            ),
            "take": _TICKET.sub(r"\1TICKET\2", logged),
            "asked": "".join(f"{ask.way} {ask.seed} {ask.beats}\n" for ask in asks),
            "remarks": _DATE.sub("DATE", told.replace(str(folder), "FOLDER")),
            "kept.mid": written("keep --bars 4", "mid"),
            **{f"take.{each}": rendered(take, each) for each in ("mid", "jsonl", "musicxml")},
        }


def performed(script, part):
    return _performed(script)[part]


def stages():
    notes = ("port", "take", "take.mid", "take.jsonl", "kept.mid")
    for script, lasting, others in (
        (performances.editing, notes, ()),
        (performances.set_list, notes, ()),
        (performances.crashing, (), notes),
        (performances.duet, (), (*notes, "asked")),
        (performances.jam, ("asked",), notes),
    ):
        for part in (*lasting, *others, "remarks", "take.musicxml"):
            table = SEEDS if part in lasting else MACHINE
            yield Row(f"stage/{script.__name__}/{part}", table, partial(performed, script, part))


def helps(command, words=()):
    line = " ".join([*words, "--help"])
    yield Row("/".join(["help", *(words or ["perform"])]) + ".txt", MACHINE, partial(said, line))
    for word, each in getattr(command, "commands", {}).items():
        yield from helps(each, (*words, word))


def _signature(function):
    """Without annotations, and with no module's name in a default."""
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:  # it is built in
        return "(...)"
    bare = inspect.Signature([each.replace(annotation=each.empty) for each in parameters])
    return re.sub(r" at 0x\w+", "", _MODULES.sub("", str(bare)))


def described(name):
    thing = getattr(perform, name)
    lines = [name + _signature(thing)]
    if inspect.isclass(thing):
        ours = [each for each in thing.__mro__ if each.__module__.startswith("perform")]
        names = {key for each in ours for key in (*vars(each), *inspect.get_annotations(each))}
        for each in ours:
            if code := getattr(vars(each).get("__init__"), "__code__", None):
                names |= _attributes_set_by(code)
        for key in sorted(key for key in names if not key.startswith("_")):
            member = getattr(thing, key, None)
            lines.append(f"  {key}{_signature(member) if callable(member) else ''}")
    return "\n".join(lines) + "\n"


def _attributes_set_by(code):
    return {each.argval for each in dis.get_instructions(code) if each.opname == "STORE_ATTR"}


def names():
    yield Row("python/__all__", MACHINE, lambda: "\n".join(sorted(perform.__all__)))
    for name in perform.__all__:
        yield Row(f"python/{name}.txt", MACHINE, partial(described, name))


def rows():
    return [*renders(), *requests(), *commands(), *stages(), *helps(get_command(app)), *names()]
