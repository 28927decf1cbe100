"""Fixtures for all the tests."""

import gc
import subprocess
import sys
from itertools import count
from typing import NamedTuple

import pytest

from perform.cli import main
from tests.full_disk import Disk
from tests.jack_rig import JackServer, jack_is_installed

_tests = count()


@pytest.fixture(autouse=True)
def takes_folder(tmp_path_factory, monkeypatch):
    """No test logs a take among the user's own."""
    folder = tmp_path_factory.getbasetemp() / f"takes-{next(_tests)}"
    monkeypatch.setenv("PERFORM_TAKES", str(folder))
    return folder


@pytest.fixture
def disk(monkeypatch):
    """A `Disk` that has room until the test says otherwise."""
    return Disk(monkeypatch)


@pytest.fixture
def small_disk(tmp_path):
    """A real file system of 256 kB, where the tests may mount one."""
    (folder := tmp_path / "small").mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=256k", "tmpfs", folder]
    if sys.platform != "linux" or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("a tmpfs cannot be mounted here")
    yield folder
    subprocess.run(["umount", "--lazy", folder], check=True)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """JACK servers disturb one another, so one worker takes all the tests that need one."""
    for item in items:
        if "jack_server" in item.fixturenames:
            item.add_marker(pytest.mark.xdist_group("jack"))


class Result(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs ``perform ARGUMENTS`` in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)
    thresholds = gc.get_threshold()

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["perform", *map(str, arguments)])
        with pytest.raises(SystemExit) as leaving:
            main()
        return Result(leaving.value.code or 0, *capsys.readouterr())

    yield run
    gc.set_threshold(*thresholds)


@pytest.fixture(scope="session")
def jack_server():
    if not jack_is_installed():
        pytest.skip("jackd is not installed")
    with JackServer() as server:
        yield server


@pytest.fixture
def jack(jack_server, monkeypatch):
    """A private `JackServer`, which every process that the test starts will use."""
    for name in ("JACK_DEFAULT_SERVER", "PERFORM_MIDI_SYSTEM"):
        monkeypatch.setenv(name, jack_server.env[name])
    yield jack_server
    jack_server.close_clients()


@pytest.fixture(params=["jack", "jack-rtmidi"])
def either_jack(request, jack, monkeypatch):
    """The `jack` fixture twice: with ports through JACK-Client, and through RtMidi."""
    monkeypatch.setenv("PERFORM_MIDI_SYSTEM", request.param)
    return jack


@pytest.fixture
def no_midi_system(monkeypatch):
    """Processes that the test starts find no MIDI system at all."""
    monkeypatch.setenv("JACK_DEFAULT_SERVER", "perform-no-such-server")
    monkeypatch.setenv("PERFORM_MIDI_SYSTEM", "jack")


@pytest.fixture(scope="module")
def cluster():
    """The address of a Dask cluster on loopback."""
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        n_workers=1,
        threads_per_worker=2,
        processes=False,
        protocol="tcp://",
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    ) as local:
        yield local.scheduler_address
