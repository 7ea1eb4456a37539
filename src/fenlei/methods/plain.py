"""A method's weights by term, in a form that owes nothing to how any scorer lays them out in memory."""

from typing import Any, NamedTuple

import numpy as np

from fenlei.compute.arrays import Array, Floats, Ints, Keys, Longs


class Plain(NamedTuple):
    """For each term a key, a square and a sparse row. docs/export.md gives each form's formula."""

    form: str
    keys: Keys
    squares: Floats  # The square of what the term weighs in a text's norm.
    offsets: Longs
    labels: Ints  # Places among the sorted labels.
    weights: Floats
    parameters: dict[str, Any]  # What JSON can hold.

    @property
    def sizes(self) -> Longs:
        return np.diff(self.offsets)

    def of_terms(self, terms: Longs) -> Plain:
        """These terms, in this order."""
        sizes = self.sizes[terms]
        offsets = np.append(0, sizes.cumsum())
        entries = runs(self.offsets[terms], sizes)
        return Plain(
            self.form,
            self.keys[terms],
            self.squares[terms],
            offsets,
            self.labels[entries],
            self.weights[entries],
            self.parameters,
        )

    def of_entries(self, kept: Array) -> Plain:
        """All terms, with only the flagged entries of their rows."""
        entries = np.flatnonzero(kept)
        return self._replace(
            offsets=entries.searchsorted(self.offsets), labels=self.labels[entries], weights=self.weights[entries]
        )

    def by_row(self, operation: np.ufunc, values: Array) -> Array:
        """One value for each entry, reduced to one for each term; 0 for an empty row."""
        reduced, filled = np.zeros(len(self.keys), values.dtype), self.sizes > 0
        reduced[filled] = operation.reduceat(values, self.offsets[:-1][filled])
        return reduced


def runs(starts: Longs, sizes: Array) -> Longs:
    """The ranges of these sizes from these starts, end to end."""
    return np.arange(sizes.sum()) + (starts - (sizes.cumsum() - sizes)).repeat(sizes)


def numbers(parameters: dict[str, Any], name: str, *shape: int) -> Floats:
    """A parameter as an array. Raises `ValueError` unless it is finite and has this shape."""
    values = np.array(parameters[name], np.float64)
    if values.shape != shape or not (np.abs(values) <= np.finfo(np.float32).max).all():
        raise ValueError(f"its parameter {name} is not what it must be")
    return values.astype(np.float32)
