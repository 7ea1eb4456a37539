"""What a job costs on two workers, against the same job without a cluster. For Linux."""

import itertools
import re
import statistics
import tempfile
import time
from pathlib import Path

from benchmarks.clustering import command, running_cluster
from benchmarks.corpora import Corpora
from benchmarks.generated import recombined, write_shards
from benchmarks.measuring import print_header, print_row, timed

_DOCUMENTS = {"fudan": 10_000, "thucnews_titles": 1_000_000}
_SHARDS = 8


def run(corpora: Corpora) -> None:
    for corpus in corpora.each(*_DOCUMENTS):
        count = _DOCUMENTS[corpus.name]
        with tempfile.TemporaryDirectory() as name:
            folder, shards = Path(name), Path(name, "shards")
            size = write_shards(shards, recombined(corpus.train, count), count, _SHARDS)
            title = f"{count:,} texts from {corpus.name}, {size / 1e6:.0f} MB"
            costs = ("s", "÷ no cluster", "CPU µs a text", "peak GB", "rounds", "s a round", "MB sent", "MB received")
            print_header(title, *costs)
            for method in ("bayes", "linear"):
                options = (shards, "--method", method)
                _print_job(
                    method, count, ("train", folder / method, *options), ("train", folder / f"{method}2", *options)
                )
            classify = ("classify", folder / "linear", shards, "--output")
            _print_job("classify", count, (*classify, folder / "answers"), (*classify, folder / "answers.jsonl"))


def _print_job(name: str, count: int, shared: tuple[object, ...], alone: tuple[object, ...]) -> None:
    """The CPU time is that of both workers. Memory and bytes are the most for one worker, and for one round."""
    with running_cluster(2) as client:
        before = sum(client.run(time.process_time).values())
        seconds, rounds = timed(lambda: command(*shared, "--cluster", client.scheduler.address))
        used = sum(client.run(time.process_time).values()) - before
        statuses = client.run(Path("/proc/self/status").read_text).values()
    peak = max(1024 * int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) for status in statuses)
    of_rounds: list[object] = [""] * 4
    if rounds:
        each = statistics.median(one.time - last.time for last, one in itertools.pairwise(rounds))
        sent, received = max(one.sent for one in rounds), max(one.received for one in rounds)
        of_rounds = [len(rounds), each, sent / 1e6, received / 1e6]
    print_row(name, seconds, seconds / timed(lambda: command(*alone))[0], 1e6 * used / count, peak / 1e9, *of_rounds)
