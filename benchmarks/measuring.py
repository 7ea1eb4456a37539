"""Timing, scoring and printing."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from benchmarks.corpora import Split
from fenlei import Classifier


def trained(split: Split, path: Path | None = None) -> Classifier:
    model = Classifier(path)
    model.add_many(split.texts, split.label_lists, ids=split.ids)
    return model


def timed[Result](work: Callable[[], Result]) -> tuple[float, Result]:
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def process(*command: object, **environment: str) -> Callable[[], int]:
    """Runs the command, and gives its peak memory in bytes."""

    def start() -> int:
        child = subprocess.Popen(
            list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, env=os.environ | environment
        )
        _, child.returncode, usage = os.wait4(child.pid, 0)
        if child.returncode:
            raise subprocess.CalledProcessError(child.returncode, child.args)
        return usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)

    return start


def race(*sides: Callable[[], object], turns: int = 3, seconds: float = 2) -> list[float]:
    """Each side's median time, after a warm-up. They take turns, at least so many and for about so long."""
    warm_up = sum(timed(side)[0] for side in sides)
    rounds = [[timed(side)[0] for side in sides] for _ in range(max(turns, min(int(seconds / warm_up), 101)))]
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


def accuracy(predicted: Sequence[str | None], actual: Sequence[str]) -> float:
    """In percent."""
    return 100 * statistics.fmean(one == other for one, other in zip(predicted, actual, strict=True))


def print_header(*names: str) -> None:
    print()
    print_row(*names)
    print("|---" * len(names) + "|")


def print_row(*cells: object) -> None:
    print("|", " | ".join(f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in cells), "|", flush=True)
