"""A lift for small labels."""

import numpy as np

from fenlei.compute.arrays import Array, Floats
from fenlei.settings import Settings

_FEWEST = 3
# So many small labels halve the lift, since each is one more chance to win by noise.
_CROWD = 8


def gains_of(sizes: Array, settings: Settings) -> Floats:
    """A factor on each label's w·x, which is 1 for the size of a typical document's label.

    A new text shares less with a label of few documents than with one of many, even when it belongs there.
    With several labels a document, the thresholds see to that.
    """
    sizes, lift = sizes.astype(np.float64), 0 if settings.multi_label else settings.lift
    lift /= 1 + (lift / (sizes + _FEWEST + lift)).sum() / _CROWD
    typical = sizes @ sizes / sizes.sum()
    return ((1 + lift / (sizes + _FEWEST)) / (1 + lift / (typical + _FEWEST))).astype(np.float32)
