"""The SVM of `linear/step.py` over dense vectors, with a Gaussian kernel: f(x) = Σ βᵢ·k(xᵢ, x) − 1.

For unit vectors, k = (e^(γ·cosine) − 1) / (e^γ − 1): 1 for equal ones and 0 for unrelated ones, so that a new label
starts out right for most documents. It keeps every document's scores, and always re-solves those that are furthest
off. Fitting and updating are therefore the same loop, with other budgets.
"""

from dataclasses import dataclass

import numpy as np

from fenlei.compute.arrays import Array, Flags, Floats, Longs, with_room
from fenlei.compute.jit import kernel
from fenlei.compute.threads import thread_map
from fenlei.methods.linear.step import NEGLIGIBLE, OFFSET, dual_change

_GAMMA, _COST = 3.0, 4.0
_TOLERANCE = 0.05
_LARGEST_BLOCK, _SWEEPS = 512, 8
_ROWS_AT_ONCE = 1024


@dataclass
class ConceptSvm:
    """Parallel arrays with room to grow. A removed document keeps its place, as zeros, until the next fit."""

    keys: Longs
    vectors: Floats
    weights: Floats
    positive: Flags  # This and the next two are documents by labels.
    betas: Floats
    sums: Floats  # f + 1.
    count: int = 0

    @classmethod
    def empty(cls, dimensions: int, labels: int) -> ConceptSvm:
        vectors, by_label = np.zeros((0, dimensions), np.float32), np.zeros((0, labels), np.float32)
        return cls(np.zeros(0, np.int64), vectors, np.zeros(0, np.float32), by_label > 0, by_label, by_label.copy())

    def score(self, vectors: Floats) -> tuple[Floats, Floats]:
        """f, texts by labels; and each text's cosine with its nearest document."""
        sums, nearest = np.zeros((len(vectors), self.betas.shape[1]), np.float32), np.zeros(len(vectors), np.float32)
        for rows in self._pieces():
            cosines = vectors @ self.vectors[rows].T
            nearest = np.maximum(nearest, cosines.max(axis=1))
            sums += _likeness(cosines) @ self.betas[rows]
        return sums + np.float32(OFFSET), nearest

    def cosines(self, vector: Floats) -> Floats:
        return self.vectors[: self.count] @ vector

    def add(self, keys: Longs, vectors: Floats, weights: Floats, positive: Flags) -> None:
        sums, stop = self.score(vectors)[0] - OFFSET, self.count + len(keys)
        new = {"keys": keys, "vectors": vectors, "weights": weights, "positive": positive, "betas": 0, "sums": sums}
        for name, values in new.items():
            setattr(self, name, with_room(getattr(self, name), stop))
            getattr(self, name)[self.count : stop] = values
        self.count = stop

    def remove(self, keys: list[int]) -> None:
        rows = np.flatnonzero(np.isin(self.keys[: self.count], keys))
        self._spread(rows, -self.betas[rows])
        self.vectors[rows] = self.weights[rows] = self.betas[rows] = 0

    def set_labels(self, columns: list[int]) -> None:
        """Give each label's former column, or -1 for a new one."""
        for name in ("positive", "betas", "sums"):
            setattr(self, name, np.pad(getattr(self, name), ((0, 0), (0, 1))).take(columns, axis=1))

    def descend(self, steps: int, block: int = _LARGEST_BLOCK) -> None:
        """Re-solve at most so many documents, a block at a time."""
        block = min(block, _LARGEST_BLOCK)
        for _ in range(0, steps, block):
            violations = _violations(self.sums, self.betas, self.positive, self.weights[: self.count])
            rows = (-violations).argsort(kind="stable")[:block]
            rows = rows[violations[rows] > _TOLERANCE]
            if not len(rows):
                return
            likeness, betas = _likeness(self.vectors[rows] @ self.vectors[rows].T), self.betas[rows].T.copy()
            _solve_block(likeness, self.sums[rows].T.copy(), betas, self.positive[rows], self.weights[rows])
            self._spread(rows, betas.T - self.betas[rows])
            self.betas[rows] = betas.T

    def to_arrays(self) -> dict[str, Array]:
        return {name: array[: self.count] for name, array in vars(self).items() if name != "count"}

    def check(self, dimensions: int, labels: int) -> None:
        shapes = [array.shape for array in self.to_arrays().values()]
        if shapes != [(self.count, *row) for row in ((), (dimensions,), (), (labels,), (labels,), (labels,))]:
            raise ValueError("The concept space's arrays do not fit each other.")

    def _spread(self, rows: Longs, changes: Floats) -> None:
        """Bring every document's scores up to date with a change of these documents' β."""
        changed = self.vectors[rows].T.copy()

        def update(piece: slice) -> None:
            self.sums[piece] += _likeness(self.vectors[piece] @ changed) @ changes

        thread_map(update, self._pieces())

    def _pieces(self) -> list[slice]:
        return [slice(at, min(at + _ROWS_AT_ONCE, self.count)) for at in range(0, self.count, _ROWS_AT_ONCE)]


def _likeness(cosines: Floats) -> Floats:
    """k, in place."""
    cosines *= _GAMMA
    np.exp(cosines, out=cosines)
    cosines -= 1
    cosines *= np.float32(1 / np.expm1(_GAMMA))
    return cosines


@kernel
def _violations(sums: Floats, betas: Floats, positive: Flags, weights: Floats) -> Floats:
    """How far each document is from the optimum, in its worst label."""
    violations = np.zeros(len(weights), np.float32)
    for document in range(len(weights)):
        if weights[document] > 0:
            ridge, largest = 0.5 / _COST / weights[document], 0.0
            for label in range(sums.shape[1]):
                score, beta = sums[document, label] + OFFSET, betas[document, label]
                largest = max(largest, abs(dual_change(score, beta, positive[document, label], 1.0, ridge)))
            violations[document] = largest * (1 + ridge)
    return violations


@kernel
def _solve_block(likeness: Floats, sums: Floats, betas: Floats, positive: Flags, weights: Floats) -> None:
    """Sweep some documents while the others stand still. `sums` and `betas` are labels by documents."""
    for label in range(len(sums)):
        own_sums, own_betas = sums[label], betas[label]
        for _ in range(_SWEEPS):
            for at in range(len(weights)):
                score, ridge = own_sums[at] + OFFSET, 0.5 / _COST / weights[at]
                change = np.float32(dual_change(score, own_betas[at], positive[at, label], likeness[at, at], ridge))
                if abs(change) > NEGLIGIBLE * min(weights[at], 1):
                    own_betas[at] += change
                    for other in range(len(weights)):
                        own_sums[other] += change * likeness[at, other]
