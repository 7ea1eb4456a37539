"""`bayes`: multinomial naive Bayes.

ln P(w|c) = ln(1 + count / α) − ln(|V| + all counts in c / α). The index holds the first part, which is 0 for most
pairs. A score is the joint log-likelihood less its mean over the labels, which changes no probability.
"""

import numpy as np

from fenlei.compute.arrays import Array, Floats
from fenlei.features.vectors import Vectors
from fenlei.methods.vector.postings import LOGARITHM
from fenlei.methods.vector.profiles import Profiles


class Bayes(Profiles):
    sharpness = 0.7

    def _form(self) -> int:
        return LOGARITHM

    def _lines(self) -> Array:
        members, columns, lines = self.members, self.members.columns.in_order, np.zeros((3, len(self.labels)))
        lines[0] = 1
        lines[1] = -np.log(max(self.space.known_terms, 1) + self.moments[columns, 0].clip(0) / self.settings.smoothing)
        if self.settings.prior:
            weights = members.weights[: members.count].repeat(np.diff(members.label_offsets[: members.count + 1]))
            lines[2] = np.log(np.bincount(members.label_columns[: len(weights)], weights)[columns])
        lines[1:] -= lines[1:].mean(axis=1, keepdims=True)
        return lines

    def _score(self, vectors: Vectors, scores: Floats) -> None:
        super()._score(vectors, scores)
        scores -= scores.mean(axis=1, keepdims=True)

    def _blended_parts(self, vector: Vectors, blend: Array) -> Array:
        return super()._blended_parts(vector, blend - blend.mean())
