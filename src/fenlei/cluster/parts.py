"""Shards in one run for each worker, and tasks over those parts."""

import itertools
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from distributed import Client, Future

from fenlei.cluster.shards import Shard

_MERGED_AT_ONCE = 8


class Parts:
    def __init__(self, client: Client, shards: Sequence[Shard]) -> None:
        workers, sizes = sorted(client.nthreads()), np.array([shard.size + 1 for shard in shards])
        owners = ((sizes.cumsum() - sizes / 2) / sizes.sum() * len(workers)).astype(int).tolist()
        runs = itertools.groupby(zip(owners, shards, strict=True), lambda pair: workers[pair[0]])
        self._shards = {worker: [shard for _, shard in run] for worker, run in runs}
        self._client, self.shards = client, list(self._shards.values())

    def map(self, function: Callable[..., Any], *columns: Sequence[Any], **shared: Any) -> list[Future[Any]]:
        """A task for each part. It runs on the part's worker, which has its data, for as long as that lives."""
        return [
            self.submit(function, *own, **shared, workers=[worker], allow_other_workers=True)
            for worker, *own in zip(self._shards, *columns, strict=True)
        ]

    def items(self, sequences: Sequence[Future[Any]], place: int) -> list[Future[Any]]:
        """One item of each part's result, so that the others need not travel with it."""
        return self.map(operator.getitem, sequences, [place] * len(sequences))

    def exchanged(self, sequences: Sequence[Future[Any]]) -> list[list[Future[Any]]]:
        """Each part's result has an item for every part. Gives each part the items that are meant for it."""
        return [self.items(sequences, place) for place in range(len(sequences))]

    def merged(self, merge: Callable[..., Any], pieces: Sequence[Future[Any]], **shared: Any) -> Future[Any]:
        """`merge` takes a list of pieces and gives one. They go up a tree, so that no worker gets them all."""
        while True:
            starts = range(0, len(pieces), _MERGED_AT_ONCE)
            pieces = [self.submit(merge, pieces[start : start + _MERGED_AT_ONCE], **shared) for start in starts]
            if len(pieces) == 1:
                return pieces[0]

    def submit(self, function: Callable[..., Any], *arguments: Any, **options: Any) -> Future[Any]:
        # A pure task would be named by its arguments, and could be taken for one that read older files.
        return self._client.submit(function, *arguments, pure=False, **options)

    def gather(self, futures: Sequence[Future[Any]]) -> list[Any]:
        return self._client.gather(futures)
