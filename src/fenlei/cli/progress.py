"""A progress bar, on a terminal only."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator

_PATIENCE = 0.5


def with_progress[Item](items: Iterable[Item], title: str, share: Callable[[], float]) -> Iterator[Item]:
    """The items. A bar appears if they take a while, and goes when they end."""
    remaining, start = iter(items), time.monotonic()
    if not sys.stderr.isatty():
        yield from remaining
        return
    for item in remaining:
        yield item
        if time.monotonic() - start > _PATIENCE:
            break
    else:
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as progress:
        task = progress.add_task(title, total=1)
        for item in remaining:
            progress.update(task, completed=share())
            yield item
