"""Fitting probabilities to held-out scores. With few scores, both fits stay near the method's usual sharpness."""

import itertools

import numpy as np
from scipy.optimize import brentq, minimize
from scipy.special import expit, log_expit, logsumexp

from fenlei.compute.arrays import Array, Flags, Floats
from fenlei.decision.calibration import Sigmoid, Softmax

_KNOT_QUANTILES = (0.25, 0.6)  # Of the two best scores of each text.
_FEWEST_FOR_KNOTS = 100
_STRANGERS = 0.01  # The share of texts expected to belong under no known label.
_RIVALS = 64  # Labels further down a text's ranking carry no weight in the fit.


def fit_softmax(scores: Floats, truth: Flags, sharpness: float) -> Softmax:
    """`scores` is -inf where a label was not in the fit."""
    if not len(scores):
        return Softmax(float(sharpness))
    scores, truth, fitted = _rivals(scores, truth)
    knots: list[float] = []
    if len(scores) >= _FEWEST_FOR_KNOTS:
        knots = np.quantile(np.sort(scores, axis=1)[:, -2:], _KNOT_QUANTILES).tolist()
    edges = [-np.inf, *knots, np.inf]
    pieces = np.stack([scores.clip(low, high) for low, high in itertools.pairwise(edges)]) * sharpness

    def loss(log_slopes: Array) -> tuple[float, Array]:
        slopes, bends, level = np.exp(log_slopes), np.diff(log_slopes), log_slopes.mean()
        logits = np.where(fitted, np.einsum("p,ptl->tl", slopes, pieces), -np.inf)
        logits -= logits.max(axis=1, keepdims=True)
        odds = np.exp(logits)
        totals = odds.sum(axis=1, keepdims=True)
        gradient = slopes * np.einsum("tl,ptl->p", odds / totals - truth, pieces)
        gradient += 4 * level / len(slopes) - 2 * np.diff(bends, prepend=0, append=0)
        return np.log(totals).sum() - logits[truth].sum() + 2 * level**2 + (bends**2).sum(), gradient

    best = minimize(
        loss, np.zeros(len(pieces)), jac=True, method="L-BFGS-B", bounds=[(-12, 12)] * len(pieces), tol=1e-6
    )
    known = logsumexp(np.where(fitted, np.einsum("p,ptl->tl", np.exp(best.x), pieces), -np.inf), axis=1)
    stranger = brentq(lambda logit: expit(logit - known).mean() - _STRANGERS, known.min() - 10, known.max() + 10)
    slopes = sharpness * np.exp(best.x)
    bends = itertools.chain.from_iterable(zip(knots, np.diff(slopes).tolist(), strict=True))
    # Each piece above the first starts at its knot and not at 0, which raised every logit alike.
    return Softmax(float(slopes[0]), *bends)._replace(stranger=float(stranger - slopes[1:] @ knots))


def fit_sigmoid(scores: Floats, truth: Flags, sharpness: float) -> Sigmoid:
    if not len(scores):
        return Sigmoid(sharpness, 0.0, 0.0)
    scores, truth, fitted = _rivals(scores, truth)
    best_scores = np.broadcast_to(scores.max(axis=1, keepdims=True), scores.shape)
    own, best, truth = scores[fitted], best_scores[fitted], truth[fitted]

    def loss(parameters: Array) -> tuple[float, Array]:
        log_slope, coupling, bias = parameters
        slope = sharpness * np.exp(log_slope)
        scaled = slope * (own + coupling * best)
        errors = expit(scaled + bias) - truth
        gradient = [(errors * scaled).sum(), slope * (errors * best).sum(), errors.sum()] + 2 * pulls * parameters
        return (pulls * parameters**2).sum() - log_expit(np.where(truth, 1, -1) * (scaled + bias)).sum(), gradient

    pulls = np.array([2, 2, 0.05])
    found = minimize(
        loss, np.zeros(3), jac=True, method="L-BFGS-B", bounds=[(-12, 12), (-1, 0), (None, None)], tol=1e-7
    )
    return Sigmoid(float(sharpness * np.exp(found.x[0])), float(found.x[1]), float(found.x[2]))


def _rivals(scores: Floats, truth: Flags) -> tuple[Array, Flags, Flags]:
    """Each text's true labels and best others, as finite scores; and which of those were fitted."""
    if scores.shape[1] > 3 * _RIVALS:
        columns = np.argpartition(np.where(truth, -np.inf, -scores), _RIVALS, axis=1)[:, :_RIVALS]
        scores, truth = np.take_along_axis(scores, columns, axis=1), np.take_along_axis(truth, columns, axis=1)
    fitted = np.isfinite(scores)
    return np.where(fitted, scores, scores[fitted].min()).astype(np.float64), truth & fitted, fitted
