"""Running fenlei's commands on a cluster, and listening to its rounds."""

import contextlib
import io
import logging
import sys
from collections.abc import Iterator
from logging.handlers import BufferingHandler
from typing import NamedTuple

from distributed import Client, LocalCluster

from fenlei.cli.main import run


class Round(NamedTuple):
    time: float
    number: int
    worst: float
    sent: int
    received: int


@contextlib.contextmanager
def running_cluster(workers: int) -> Iterator[Client]:
    private = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_kwargs": {"dashboard": False}}
    with (
        LocalCluster(n_workers=workers, threads_per_worker=1, memory_limit=0, **private) as cluster,
        Client(cluster) as client,
    ):
        yield client


def command(*arguments: object) -> list[Round]:
    """Runs it in this process. Returns its rounds, if it has any."""
    log, heard = logging.getLogger("fenlei.cluster"), BufferingHandler(sys.maxsize)
    log.setLevel(logging.DEBUG)
    log.addHandler(heard)
    with contextlib.redirect_stderr(io.StringIO()) as notes:
        status = run(list(map(str, arguments)))
    log.removeHandler(heard)
    if status:
        raise SystemExit(notes.getvalue())
    return [Round(record.created, *record.args) for record in heard.buffer if record.levelno == logging.DEBUG]
