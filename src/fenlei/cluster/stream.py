"""The second pass over the shards: a part's documents, a window at a time, and what the client needs of them."""

import itertools
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from fenlei.cluster.shards import Shard, ShardReader
from fenlei.cluster.survey import documents_in
from fenlei.compute.arrays import Flags
from fenlei.document import CORRECTION_WEIGHT, StoredDocument
from fenlei.methods.corpus import Corpus
from fenlei.settings import Settings

# A window is shuffled, which the solver needs where a shard is sorted by label.
_WINDOW_CHARACTERS, _CHARACTERS_A_DOCUMENT = 100_000_000, 250


class Job(NamedTuple):
    settings: Settings
    options: Mapping[str, Any]  # For reading.
    labels: list[str]  # Of all parts, sorted.
    sampled: float  # The share of the texts that go to the client.


@dataclass
class Tally:
    documents: int = 0
    unlabelled: int = 0
    label_counts: Counter[str] = field(default_factory=Counter)
    corrections: list[StoredDocument] = field(default_factory=list)
    sample: list[StoredDocument] = field(default_factory=list)


def windows(shards: Sequence[Shard], fresh: Flags, job: Job, tally: Tally) -> Iterator[Corpus]:
    """The fresh documents. The tally is filled in along the way."""
    window: list[StoredDocument] = []
    size, sampled_below = 0, job.sampled * 2**32
    for document, digest in itertools.compress(documents_in(shards, ShardReader(job.options)), fresh):
        stored = StoredDocument(len(window), "", digest, document.labels, document.weight, None, 0.0, document.text)
        window.append(stored)
        # However few have a label, the sample gets one of them.
        if int.from_bytes(digest[:4]) < sampled_below or (stored.labels and not tally.label_counts):
            tally.sample.append(stored)
        if stored.weight >= CORRECTION_WEIGHT:
            tally.corrections.append(stored)
        tally.documents += 1
        tally.unlabelled += not stored.labels
        for label in stored.labels:
            tally.label_counts[label] += 1
        size += len(stored.text) + _CHARACTERS_A_DOCUMENT
        if size >= _WINDOW_CHARACTERS:
            yield Corpus.of(window)
            window, size = [], 0
    if window:
        yield Corpus.of(window)
