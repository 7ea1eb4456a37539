"""A batch of any size through a method, in chunks, on several threads."""

import numpy as np

from fenlei.compute.arrays import Array, Floats, Longs
from fenlei.compute.threads import available_cores, thread_map
from fenlei.decision.decider import Decider
from fenlei.document import checked_text
from fenlei.methods.protocol import Method
from fenlei.text.batch import Batch

# In characters. Below the first, a thread costs more than it gains. Above the second, a chunk leaves the cache.
_SMALLEST_CHUNK, _LARGEST_CHUNK = 10_000, 200_000
_SCORE, _STATUS, _ANSWER = np.dtype(np.float32), np.dtype(np.uint8), np.dtype(np.int64)


def score_batch(
    method: Method, batch: Batch, decider: Decider | None = None, threads: int | None = None
) -> tuple[Floats, Array, Longs]:
    """The scores, the statuses and, given a decider, the answers."""
    count = len(batch.texts)
    scores = np.empty((count, len(method.labels)), _SCORE)
    statuses, answers = np.empty(count, _STATUS), np.empty(count, _ANSWER)

    def run(part: Batch, scores: Floats, statuses: Array, answers: Longs) -> None:
        method.score(part, scores, statuses)
        if decider is not None:
            decider.choose(scores, statuses, answers)

    if count == 1:
        checked_text(batch.texts[0])
        run(batch, scores, statuses, answers)
    elif count:
        checked_text(batch.texts[int(batch.lengths.argmax())])
        total, threads = int(batch.lengths.sum()), threads or available_cores()
        rounds = total // (threads * _LARGEST_CHUNK) + 1
        chunks = batch.chunks(max(total // (threads * rounds) + 1, _SMALLEST_CHUNK))
        thread_map(lambda rows: run(batch.part(rows), scores[rows], statuses[rows], answers[rows]), chunks, threads)
    return scores, statuses, answers
