"""Scores to probabilities that mean what they say."""

from dataclasses import dataclass

import numpy as np

from fenlei.compute.arrays import Array, Flags, Floats


@dataclass(frozen=True)
class Calibration:
    """A softmax of the scores times one fitted factor."""

    sharpness: float

    def probabilities(self, scores: Floats) -> Array:
        return np.exp(_log_softmax(scores.astype(np.float64) * self.sharpness))

    @classmethod
    def fit(cls, scores: Floats, truth: Flags, usual_sharpness: float) -> "Calibration":
        """The likeliest factor for held-out scores. With few of them it stays near the method's usual one."""
        if not len(scores):
            return cls(usual_sharpness)
        from scipy.optimize import minimize_scalar  # Slow to import, and answering does without.

        wide = scores.astype(np.float64)

        def loss(log_ratio: float) -> float:
            log_probabilities = _log_softmax(wide * (usual_sharpness * np.exp(log_ratio)))
            return float(2 * log_ratio**2 - log_probabilities[truth].sum())

        best = minimize_scalar(loss, bounds=(-10, 10), method="bounded", options={"xatol": 1e-3})
        return cls(usual_sharpness * float(np.exp(best.x)))


def _log_softmax(logits: Array) -> Array:
    shifted = logits - logits.max(axis=-1, keepdims=True, initial=-np.inf)
    return shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True))
