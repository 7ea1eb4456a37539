"""Scores to probabilities. Both forms keep the order of a text's scores."""

from typing import NamedTuple

import numpy as np

from fenlei.compute.arrays import Array, Flags, Floats, Longs
from fenlei.compute.jit import kernel, routine


class Softmax(NamedTuple):
    """For one label a text. A score's logit is a rising line that bends at the knots.

    It bends because a score far past the margin says little more than one just past it. One more logit,
    `stranger`, stands for a text of no known label; its probability is spread evenly over the labels.
    """

    slope: float
    first_knot: float = 0.0
    first_bend: float = 0.0  # What the slope gains at the knot.
    second_knot: float = 0.0
    second_bend: float = 0.0
    stranger: float = -1e30

    def probabilities(self, scores: Floats) -> Array:
        return _softmax(self, scores)


@routine
def _logit(softmax: Softmax, score: np.float32) -> np.float32:
    first = np.float32(softmax.first_bend) * max(score - np.float32(softmax.first_knot), np.float32(0))
    second = np.float32(softmax.second_bend) * max(score - np.float32(softmax.second_knot), np.float32(0))
    return np.float32(softmax.slope) * score + first + second


@kernel
def _softmax(softmax: Softmax, scores: Floats) -> Array:
    odds = np.empty(scores.shape)
    for text in range(len(scores)):
        row, highest = odds[text], softmax.stranger
        for label in range(len(row)):
            row[label] = _logit(softmax, scores[text, label])
            highest = max(highest, row[label])
        spread, total = np.exp(softmax.stranger - highest) / len(row), 0.0
        for label in range(len(row)):
            row[label] = np.exp(row[label] - highest) + spread
            total += row[label]
        for label in range(len(row)):
            row[label] = min(row[label] / total, 1.0)
    return odds


@kernel
def maybe_below(softmax: Softmax, scores: Floats, best: Longs, probability: float) -> Flags:
    """False where the best label surely has this probability. It bounds e⁻ˣ by (1 + x/32)⁻³², which vectorises."""
    doubtful = np.empty(len(scores), np.bool_)
    for text in range(len(scores)):
        row, total = scores[text], np.float32(0)
        top = _logit(softmax, row[best[text]])
        for label in range(len(row)):
            bound = np.float32(1) / (
                np.float32(1) + min(top - _logit(softmax, row[label]), np.float32(99)) / np.float32(32)
            )
            for _ in range(5):
                bound *= bound
            total += bound
        doubtful[text] = (total + np.exp(softmax.stranger - top)) * probability > 0.9999
    return doubtful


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
        return self.of_coupled(self.coupled(scores.astype(np.float64)))
