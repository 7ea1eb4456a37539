"""Labels as paths in a tree."""

import numpy as np

from fenlei.compute.arrays import Array, Longs
from fenlei.document import lineage


class Tree:
    """The nodes are the labels, in their columns, and after them the ancestors that have no document of their own."""

    def __init__(self, labels: list[str], separator: str) -> None:
        lineages = [lineage(label, separator) for label in labels]
        self.names = list(dict.fromkeys([*labels, *sorted(name for line in lineages for name in line)]))
        node_of = {name: node for node, name in enumerate(self.names)}
        self.lineages = [[node_of[name] for name in lineage(name, separator)] for name in self.names]
        self._parents = np.array([line[1] if len(line) > 1 else -1 for line in self.lineages])
        self._inner = np.unique(self._parents[self._parents >= 0])
        place_of = {node: place for place, node in enumerate(self._inner.tolist())}
        self._under = np.zeros((len(labels), len(self._inner)))
        for column, line in enumerate(self.lineages[: len(labels)]):
            self._under[column, [place_of[node] for node in line if node in place_of]] = 1

    def masses(self, probabilities: Array) -> Array:
        """Each node's probability: its own and that of everything under it."""
        masses = np.empty((len(probabilities), len(self.names)), probabilities.dtype)
        masses[:, : probabilities.shape[1]] = probabilities
        masses[:, self._inner] = np.minimum(probabilities @ self._under, 1)
        return masses

    def deepest_sure(self, masses: Array, sure: float) -> Longs:
        """From the likeliest top node, follow the likeliest child for as long as it is this sure."""
        nodes = np.where(self._parents < 0, masses, -1).argmax(axis=1)
        rows = np.arange(len(nodes))
        while len(rows):
            children = np.where(self._parents == nodes[rows, None], masses[rows], -1)
            going_on = children.max(axis=1) >= sure
            rows = rows[going_on]
            nodes[rows] = children[going_on].argmax(axis=1)
        return nodes
