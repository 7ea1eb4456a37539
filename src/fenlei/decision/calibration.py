"""Scores to probabilities. Both forms keep the order of a text's scores."""

from typing import NamedTuple

import numpy as np

from fenlei.compute.arrays import Array


class Softmax(NamedTuple):
    """For one label a text. A score's logit is a rising line that bends at the knots.

    It bends because a score far past the margin says little more than one just past it. One more logit,
    `stranger`, stands for a text of no known label; its probability is spread evenly over the labels.
    """

    slopes: list[float]
    knots: list[float]
    stranger: float

    def logits(self, scores: Array) -> Array:
        logits = scores * self.slopes[0]
        for knot, before, after in zip(self.knots, self.slopes, self.slopes[1:], strict=False):
            logits += np.maximum(scores - knot, 0) * (after - before)
        return logits

    def probabilities(self, scores: Array) -> Array:
        odds = self.logits(scores)
        highest = np.maximum(odds.max(axis=1, keepdims=True), self.stranger)
        np.exp(odds - highest, out=odds)
        odds += np.exp(self.stranger - highest) / scores.shape[1]
        odds /= odds.sum(axis=1, keepdims=True)
        return odds

    def surely_above(self, probability: float, best: Array, second: Array, label_count: int) -> Array:
        """True where the best label has this probability even if all others score like the second."""
        top = self.logits(best)
        against = np.logaddexp(self.logits(second) + np.log(max(label_count - 1, 1)), self.stranger)
        return np.logaddexp(top, against) - top <= -np.log(probability)


class Sigmoid(NamedTuple):
    """For several labels a text. A label's logit is slope · (score + coupling · the best score) + bias."""

    slope: float
    coupling: float
    bias: float

    def coupled(self, scores: Array) -> Array:
        return scores + self.coupling * scores.max(axis=1, keepdims=True)

    def of_coupled(self, coupled: Array) -> Array:
        return 0.5 + 0.5 * np.tanh((self.slope * coupled + self.bias) / 2)

    def probabilities(self, scores: Array) -> Array:
        return self.of_coupled(self.coupled(scores))
