"""Running kernels side by side. They release the GIL, so plain threads do."""

import functools
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@functools.cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(available_cores(), thread_name_prefix="fenlei")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)


def thread_map[Task, Result](
    work: Callable[[Task], Result], tasks: Sequence[Task], threads: int | None = None
) -> list[Result]:
    """``[work(task) for task in tasks]`` on up to `threads` threads, by default one a core.

    The caller works too and never waits for a helper that has not started, so calls may nest.
    """
    helpers = min(threads or available_cores(), len(tasks)) - 1
    if helpers < 1:
        return [work(task) for task in tasks]
    pending = iter(list(enumerate(tasks)))
    results: dict[int, Result] = {}

    def drain() -> None:
        try:
            for index, task in pending:
                results[index] = work(task)
        finally:
            list(pending)  # After an error or Ctrl-C the other threads find nothing left to do.

    futures = [_pool().submit(drain) for _ in range(helpers)]
    try:
        drain()
    finally:
        errors = [future.exception() for future in futures if not future.cancel()]
    for error in filter(None, errors):
        raise error
    return [results[index] for index in range(len(tasks))]
