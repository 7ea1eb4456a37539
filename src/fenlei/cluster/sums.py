"""`bayes`, `centroid` and `flp` over parts: each sums its own documents, and the sums are added."""

from collections.abc import Sequence

from distributed import Future

from fenlei.cluster.parts import Parts
from fenlei.cluster.shards import Shard
from fenlei.cluster.stream import Job, Tally, windows
from fenlei.compute.arrays import Flags
from fenlei.methods.protocol import Method
from fenlei.methods.vector.totals import Totals, merged_totals, method_of, totals_of
from fenlei.settings import Settings


def read_part(shards: Sequence[Shard], fresh: Flags, job: Job) -> tuple[Tally, Totals]:
    tally = Tally()
    pages = (window.documents[rows] for window in windows(shards, fresh, job, tally) for rows in window.pages())
    return tally, totals_of(pages, job.labels, job.settings)


def fit(parts: Parts, totals: Sequence[Future[Totals]], labels: list[str], settings: Settings) -> Future[Method]:
    return parts.submit(method_of, parts.merged(merged_totals, totals), labels, settings)
