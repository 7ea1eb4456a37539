"""`centroid`: the cosine with the mean of each label's vectors.

By default the mean's weights are square roots, or a few common terms would make up most of its length.
"""

import numpy as np

from fenlei.compute.arrays import Array
from fenlei.methods.vector.postings import PLAIN, ROOT
from fenlei.methods.vector.profiles import Profiles


class Centroid(Profiles):
    sharpness = 60.0

    def _form(self) -> int:
        return ROOT if self.settings.square_root else PLAIN

    def _lines(self) -> Array:
        squares = self.moments[self.members.columns.in_order, 0 if self.settings.square_root else 1]
        lines = np.zeros((3, len(self.labels)))
        np.power(squares, -0.5, out=lines[0], where=squares > 0)
        return lines
