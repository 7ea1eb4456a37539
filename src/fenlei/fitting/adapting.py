"""Choosing among a method's variations by held-out documents."""

from collections.abc import Sequence

import numpy as np

from fenlei.fitting.held_out import HeldOut

_SOFTNESS = 0.1
# A variation must win by this many standard errors, so that chance alone seldom changes a model's form.
_CLEAR_WIN = 1.0


def best_variation(results: Sequence[HeldOut]) -> int:
    """The place of the best among results on the same documents. The first stands unless another is clearly better."""
    hits = [_soft_hits(held) for held in results]
    gains = [(own - hits[0]).mean() - _CLEAR_WIN * (own - hits[0]).std() / len(own) ** 0.5 for own in hits]
    return int(np.argmax(gains))


def _soft_hits(held: HeldOut) -> np.ndarray:
    """1 where the best label is true and 0 where not, with near ties in between: less noisy than a count."""
    true, other = (np.where(side, held.scores, -np.inf).max(axis=1) for side in (held.truth, ~held.truth))
    comparable = np.isfinite(true) & np.isfinite(other)
    margins = np.subtract(true, other, out=np.zeros_like(true), where=comparable)
    return 0.5 + 0.5 * np.tanh(margins / (_SOFTNESS * np.abs(margins).mean() or 1))
