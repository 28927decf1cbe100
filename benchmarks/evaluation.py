"""Held-out bits a note, six-way classification, and the gain from all cores.

    python benchmarks/evaluation.py [--models NAME ...] [--classifiers NAME ...]

Ten folds, with melody i in fold i % 10. Times are CPU time on one core with the scores parsed, and
the baseline is `ppm`, or for classifiers `intervals`. The gain from all cores is in wall time.
"""

import argparse
import os
from contextlib import contextmanager
from time import perf_counter, process_time

import joblib

import perform

CORPORA = {"chorales": "corpus:bach/bwv253..438", "Kinder": "corpus:essenFolksong/kinder0"}
CLASSES = ("kinder0", "han1", "altdeu10", "lux", "ryansMammoth", "oneills1850")


@contextmanager
def one_core():
    """Keep jobs to one core within the block."""
    os.environ["LOKY_MAX_CPU_COUNT"] = "1"
    yield
    del os.environ["LOKY_MAX_CPU_COUNT"]


def timed(clock, function, *arguments, **settings):
    """Return the function's result, and its seconds by the clock."""
    start = clock()
    return function(*arguments, **settings), clock() - start


def prediction(models) -> None:
    """Print each model's held-out bits a note and its time, on each corpus."""
    for name, music in CORPORA.items():
        perform.evaluate(music, "ngram")
        _, baseline = timed(process_time, perform.evaluate, music, "ppm")
        for model in models:
            report, seconds = timed(process_time, perform.evaluate, music, model)
            print(
                f"{name}, {model}: {report.bits_per_note:.3f} bits a note, "
                f"{seconds:.1f} s, {seconds / baseline:.1f} times ppm's time"
            )


def classification(classifiers) -> None:
    """Print each classifier's accuracy and its time."""
    sources, baseline = [f"corpus:{name}" for name in CLASSES], None
    perform.cross_classify(sources, ["intervals"], first=150, folds=2)
    for name in ("intervals", *classifiers):
        report, seconds = timed(process_time, perform.cross_classify, sources, [name], first=150)
        baseline = baseline or seconds
        print(
            f"six-way, {name}: {report.models[0].accuracy:.1%}, "
            f"{seconds:.1f} s, {seconds / baseline:.1f} times intervals' time"
        )


def all_cores() -> None:
    """Print how much faster all cores are than one, and whether the results agree."""
    with one_core():
        alone, slow = timed(perf_counter, perform.evaluate, CORPORA["chorales"], "rbm")
    shared, quick = timed(perf_counter, perform.evaluate, CORPORA["chorales"], "rbm")
    print(
        f"rbm on {joblib.cpu_count()} cores: {slow / quick:.2f} times as fast as on one, "
        f"with {'identical' if shared == alone else 'DIFFERENT'} results"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--models", nargs="*", default=["ngram", "rbm", "rbm-mixture"])
    parser.add_argument("--classifiers", nargs="*", default=["viewpoints", "grammar"])
    arguments = parser.parse_args()
    with one_core():
        prediction(arguments.models)
        classification(arguments.classifiers)
    all_cores()


if __name__ == "__main__":
    main()
