"""The first pass over the shards: the labels, the size, and which documents repeat earlier ones."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import xxhash
from distributed import Future

from fenlei.cluster.parts import Parts
from fenlei.cluster.shards import Shard, ShardReader
from fenlei.compute.arrays import Array, Flags
from fenlei.document import Document, digest_of, encode_text
from fenlei.sources.documents import documents_of
from fenlei.sources.report import ReadReport

_FINGERPRINT = np.dtype("V16")


@dataclass
class Survey:
    report: ReadReport
    labels: set[str] = field(default_factory=set)
    documents: int = 0
    characters: int = 0
    several_labels: bool = False
    first_unlabelled: str | None = None  # Its origin.


def documents_in(shards: Sequence[Shard], reader: ShardReader) -> Iterator[tuple[Document, bytes]]:
    """Each with its text's digest."""
    for shard in shards:
        for records in reader.records(shard):
            for document in documents_of(records, reader.options, reader.report):
                yield document, digest_of(encode_text(document.text))


def survey(parts: Parts, options: Mapping[str, Any]) -> tuple[list[Survey], list[Future[Flags]]]:
    """For each part its survey, and which of its documents are not repeats, as an import tells them.

    Each part checks one range of all fingerprints, so that no worker holds them all.
    """
    found = parts.map(_survey, parts.shards, options=options, ranges=len(parts.shards))
    summaries, owners, ranges = (parts.items(found, place) for place in range(3))
    fresh = parts.map(_in_order, owners, parts.exchanged(parts.map(_firsts, parts.exchanged(ranges))))
    return parts.gather(summaries), fresh


def _survey(shards: Sequence[Shard], options: Mapping[str, Any], ranges: int) -> tuple[Survey, Array, list[Array]]:
    """Also the range that each document's fingerprint lies in, and the fingerprints of each range."""
    reader, joined = ShardReader(options), bytearray()
    found = Survey(reader.report)
    for (text, labels, id, _, _, origin), digest in documents_in(shards, reader):
        found.labels.update(labels)
        found.characters += len(text)
        if len(labels) != 1:
            found.several_labels |= bool(labels)
            found.first_unlabelled = found.first_unlabelled or (None if labels else origin)
        joined += xxhash.xxh3_128_digest(digest + ascii((id or digest.hex()[:16], labels)).encode())
    fingerprints, owners = np.frombuffer(joined, _FINGERPRINT), np.frombuffer(joined, "<u4")[::4] % ranges
    found.documents = len(fingerprints)
    return found, owners, [fingerprints[owners == number] for number in range(ranges)]


def _firsts(pieces: Sequence[Array]) -> list[Flags]:
    fingerprints = np.concatenate(pieces)
    is_first = np.zeros(len(fingerprints), bool)
    is_first[np.unique(fingerprints, return_index=True)[1]] = True
    return np.split(is_first, np.cumsum([len(piece) for piece in pieces[:-1]], dtype=int))


def _in_order(owners: Array, firsts: Sequence[Flags]) -> Flags:
    fresh = np.empty(len(owners), bool)
    fresh[owners.argsort(kind="stable")] = np.concatenate(firsts)
    return fresh
