"""How the two sets of scores become one, and which texts need the second."""

from typing import NamedTuple

import numpy as np

from fenlei.compute.arrays import Array, Flags, Floats
from fenlei.settings import Settings
from fenlei.text.familiarity import Familiarity

# A text with no known term is answered if a document is this near to it, as one in another language may be.
_NEAR = 0.5


class Blend(NamedTuple):
    weight: float  # The concept space's share.
    sure_from: float = np.inf  # The n-grams answer alone from this `sureness`.
    border: float = 0.0  # Multi-label: about the score from which a label is accepted.

    @classmethod
    def usual(cls, settings: Settings) -> Blend:
        return cls(settings.concept_weight or (0.7 if settings.encoder else 0.1))

    def sureness(self, scores: Floats, settings: Settings) -> Floats:
        """The lead of the best label; or, where there can be several, the least distance of any from the border."""
        if settings.multi_label or scores.shape[1] < 2:
            return np.abs(scores - self.border).min(axis=1)
        best = np.partition(scores, -2, axis=1)[:, -2:]
        return best[:, 1] - best[:, 0]

    def answers(self, scores: Floats, settings: Settings) -> Flags:
        """About the labels that the scores lead to."""
        return scores >= (self.border if settings.multi_label else scores.max(axis=1, keepdims=True))

    def wanted(self, scores: Floats, familiarity: Array, settings: Settings) -> Flags:
        unsure = (familiarity == Familiarity.KNOWN) & (self.sureness(scores, settings) <= self.sure_from)
        return unsure | (familiarity == Familiarity.UNKNOWN)

    def mixed(self, scores: Floats, concept_scores: Floats) -> Floats:
        return scores + self.weight * (concept_scores - scores)


def familiarity_with_concepts(familiarity: Array, nearest: Floats) -> Array:
    return np.where(nearest >= _NEAR, Familiarity.KNOWN.value, familiarity)
