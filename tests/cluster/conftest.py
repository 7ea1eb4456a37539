"""A scheduler and two workers, each a process of its own, none of which may leave loopback."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.serving import require

collect_ignore = ["guard"]

_ON_LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
_FATAL_CALL = """
import importlib, itertools, os, signal
owner, calls = importlib.import_module(module), itertools.count(1)
function = getattr(owner, name)

def fatal(*arguments, **options):
    if next(calls) == call:
        os.kill(os.getpid(), signal.SIGKILL)
    return function(*arguments, **options)

setattr(owner, name, fatal)
"""


class Guard:
    """An environment in which Python notes each address that it uses, and refuses all but loopback."""

    def __init__(self, folder):
        self._log = folder / "addresses"
        path = os.pathsep.join(filter(None, [str(Path(__file__).with_name("guard")), os.environ.get("PYTHONPATH")]))
        own = {"PYTHONPATH": path, "ADDRESS_LOG": str(self._log), "DASK_TEMPORARY_DIRECTORY": str(folder)}
        self.environment = os.environ | own

    def check(self, processes):
        uses = [line.split() for line in self._log.read_text().splitlines()]
        assert {host for _, _, host in uses} == {"'127.0.0.1'"}
        assert len({process for process, _, _ in uses}) >= processes


class Cluster:
    def __init__(self, folder, held):
        from distributed import Client

        self.guard, self._held, self._workers = Guard(folder), held, {}
        contact = folder / "scheduler.json"
        scheduler = self._start("scheduler", "--port", "0", "--scheduler-file", contact)
        while not (contact.exists() and contact.read_text().endswith("}")):
            assert scheduler.poll() is None
            time.sleep(0.05)
        self.address = json.loads(contact.read_text())["address"]
        self.client = held.enter_context(Client(self.address, set_as_default=False))

    def _start(self, role, *arguments):
        command = [sys.executable, "-m", f"distributed.cli.dask_{role}", *_ON_LOOPBACK, *arguments]
        process = self._held.enter_context(subprocess.Popen(command, env=self.guard.environment))
        self._held.callback(process.kill)
        return process

    def fill_up(self):
        for _ in range(2 - len(self.client.nthreads())):
            worker = self._start("worker", self.address, "--no-nanny", "--nthreads", "1")
            self._workers[worker.pid] = worker
        self.client.wait_for_workers(2, timeout=60)

    @contextlib.contextmanager
    def losing_a_worker(self, module, name, call):
        """One worker is killed as it calls this function for the so-manieth time, which must be within the block."""
        address, pid = min(self.client.run(os.getpid).items())
        self.client.run(exec, _FATAL_CALL, {"module": module, "name": name, "call": call}, workers=[address])
        yield
        assert self._workers[pid].wait(5) == -signal.SIGKILL


@pytest.fixture
def guard(tmp_path):
    require("distributed", "cryptography")
    return Guard(tmp_path)


@pytest.fixture(scope="session")
def running_cluster(tmp_path_factory):
    require("distributed")
    with contextlib.ExitStack() as held:
        cluster = Cluster(tmp_path_factory.mktemp("cluster"), held)
        yield cluster
    cluster.guard.check(processes=3)


@pytest.fixture
def cluster(running_cluster):
    running_cluster.fill_up()
    return running_cluster
