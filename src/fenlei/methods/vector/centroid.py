"""`centroid`: the cosine with the mean of each label's vectors."""

import numpy as np

from fenlei.compute.arrays import Array
from fenlei.methods.vector.profiles import Profiles


class Centroid(Profiles):
    sharpness = 30.0

    def _lines(self) -> Array:
        squares, lines = self.moments[self.members.columns, 1], np.zeros((3, len(self.labels)))
        np.power(squares, -0.5, out=lines[0], where=squares > 0)
        return lines
