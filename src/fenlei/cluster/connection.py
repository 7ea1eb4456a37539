"""A client for one job, on a cluster that is running or on one that is started for it."""

import contextlib
import logging
import pkgutil
import re
from collections.abc import Iterator
from concurrent.futures import CancelledError

import dask.config
from distributed import Client, KilledWorker, LocalCluster
from distributed.comm.core import CommClosedError

import fenlei
from fenlei.errors import ClusterError, InputError

_LOOPBACK = "127.0.0.1"
# With no host, or with inproc://, Dask would look for this machine's address by way of one on the internet.
_ADDRESS = re.compile(r"((tcp|tls)://)?([\w.-]+|\[[\da-fA-F:]+\]):\d{1,5}")
_log = logging.getLogger("fenlei")


@contextlib.contextmanager
def connected(address: str) -> Iterator[Client]:
    """`address` is a scheduler's, or "local". The cluster then has a worker, and this version of fenlei."""
    if address != "local" and not _ADDRESS.fullmatch(address):
        raise InputError(f"Give the cluster as local, or as a scheduler's tcp://HOST:PORT, not as {address!r}.")
    with contextlib.ExitStack() as held:
        try:
            client = held.enter_context(Client(held.enter_context(_local()) if address == "local" else address))
        except (OSError, TypeError) as error:  # The second is for TLS without certificates.
            raise ClusterError(f"Cannot reach the cluster {address} ({error}). Check the address.") from None
        if not client.nthreads():
            _log.info("Waiting for a worker to join %s.", address)
            client.wait_for_workers(1)
        _check_versions(client)
        try:
            yield client
        except KilledWorker as error:
            raise ClusterError(
                f"{error.allowed_failures + 1} workers died on one task, perhaps for lack of memory. See their logs."
            ) from None
        except CancelledError, CommClosedError:
            raise ClusterError(
                f"The cluster {address} dropped the job. See its scheduler's log, and run it again."
            ) from None


@contextlib.contextmanager
def _local() -> Iterator[LocalCluster]:
    """A worker for each core. Whoever reaches a worker can run code in it, so other users are kept out by TLS."""
    # Dask always opens an HTTP port on the scheduler and on each worker; these leave it nothing to serve.
    with (
        dask.config.set({f"distributed.{node}.http.routes": [] for node in ("scheduler", "worker")}),
        LocalCluster(
            host=_LOOPBACK,
            security=True,
            dashboard_address=f"{_LOOPBACK}:0",
            scheduler_kwargs={"dashboard": False},
            threads_per_worker=1,
            memory_limit=0,
            silence_logs=logging.CRITICAL,
        ) as cluster,
    ):
        yield cluster


def _check_versions(client: Client) -> None:
    """Another version might hash terms otherwise, and the sums would be wrong without a sign."""
    name = "fenlei:__version__"
    try:
        versions = {*client.run(pkgutil.resolve_name, name).values()}
        versions.add(client.run_on_scheduler(pkgutil.resolve_name, name))
    except ImportError:
        versions = {"none"}
    for version in versions - {fenlei.__version__}:
        raise ClusterError(
            f"The scheduler and every worker need fenlei {fenlei.__version__}, and one has {version}. Install it there."
        )
