"""A harmonizer that is cheap to train, and a cache in which `default_harmonizer` finds it."""

from functools import cache

import perform
from perform.files import harmony_cache
from perform.models.harmony.choir import Chorale
from perform.models.harmony.harmonizer import Harmonizer
from perform.models.harmony.training import train

FEW_CHORALES = "corpus:bach/bwv253..257"


@cache
def few_works():
    return perform.read(FEW_CHORALES).works


@cache
def small_harmonizer():
    """Trained once a test run, in under a second."""
    return Harmonizer(train([Chorale.of(work) for work in few_works()], epochs=4))


def install_small_harmonizer(monkeypatch, folder):
    """Make it the default in this process and its children, by moving the cache into `folder`."""
    harmonizer = small_harmonizer()
    monkeypatch.setenv("XDG_CACHE_HOME", str(folder / "cache"))
    monkeypatch.setenv("HOME", str(folder))  # where macOS looks
    harmony_cache.keep(harmonizer.experts)
    return harmonizer
