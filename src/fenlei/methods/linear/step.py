"""One coordinate step of the one-against-rest squared-hinge SVM, shared by fitting and updating.

For each label it minimises ½‖w‖² + Σ Cᵢ·max(0, 1 − yᵢ·f(xᵢ))² with f(x) = w·x − 1, keeping w = Σ βᵢ·xᵢ,
where βᵢ = αᵢ·yᵢ (Hsieh et al., ICML 2008, algorithm 1). The fixed −1 puts a document that shares nothing
with a label on that label's margin. So most βᵢ are 0, and a new label starts out right for all other documents.
"""

import numpy as np

from fenlei.compute.arrays import Array, Floats
from fenlei.compute.jit import routine

OFFSET = -1.0
# A step for a smaller violation of the optimality conditions is not worth its writes.
NEGLIGIBLE = 0.003


@routine
def dual_change(score: float, beta: float, positive: bool, square: float, ridge: float) -> float:
    """The best change of one document's β for one label, given f(x), ‖x‖² and the ridge 1/(2Cᵢ)."""
    target = beta + ((1.0 if positive else -1.0) - score - ridge * beta) / (square + ridge)
    return (max(target, 0.0) if positive else min(target, 0.0)) - beta


def ridges_of(costs: Array, label_offsets: Array, label_costs: Floats) -> Floats:
    """1/(2Cᵢ), where Cᵢ is a document's cost times the mean cost of its labels, given as CSR rows."""
    sizes = np.diff(label_offsets)
    totals = np.bincount(np.arange(len(sizes)).repeat(sizes), label_costs, len(sizes))
    return (0.5 / costs / np.where(sizes, totals / np.maximum(sizes, 1), 1)).astype(np.float32)
