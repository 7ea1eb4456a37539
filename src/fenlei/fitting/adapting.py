"""Choosing among a method's variations by held-out documents."""

from collections.abc import Sequence

import numpy as np

from fenlei.fitting.held_out import HeldOut

_SOFTNESS = 0.1
# A variation must win by this many standard errors, so that chance alone seldom changes a model's form.
_CLEAR_WIN = 1.0


def best_variation(results: Sequence[HeldOut]) -> int:
    """The place of the best among results on the same documents. The first stands unless another is clearly better."""
    return int(np.argmax([gain.mean() - _CLEAR_WIN * gain.std() / len(gain) ** 0.5 for gain in _gains(results)]))


def contenders(results: Sequence[HeldOut]) -> list[int]:
    """The places of the first and of those that are ahead of it. The rest are not worth more documents."""
    return [place for place, gain in enumerate(_gains(results)) if place == 0 or gain.mean() > 0]


def _gains(results: Sequence[HeldOut]) -> list[np.ndarray]:
    hits = [_soft_hits(held) for held in results]
    return [own - hits[0] for own in hits]


def _soft_hits(held: HeldOut) -> np.ndarray:
    """1 where the best label is true and 0 where not, with near ties in between: less noisy than a count."""
    true, other = (np.where(side, held.scores, -np.inf).max(axis=1) for side in (held.truth, ~held.truth))
    comparable = np.isfinite(true) & np.isfinite(other)
    margins = np.subtract(true, other, out=np.zeros_like(true), where=comparable)
    return 0.5 + 0.5 * np.tanh(margins / (_SOFTNESS * np.abs(margins).mean() or 1))
