"""The one scorer for the exports of `bayes`, `centroid`, `flp`, `maxent` and `perceptron`.

With v a text's weighted vector, score = v · rows + slope · Σ v + bias.
"""

import numpy as np

from fenlei.compute.arrays import Array, Floats
from fenlei.features.space import Space
from fenlei.features.vectors import FORMULAS, Vectors, weighted
from fenlei.features.vocabulary import Vocabulary
from fenlei.methods.frozen import FrozenMethod
from fenlei.methods.plain import Plain, numbers
from fenlei.methods.protocol import Passage
from fenlei.methods.table.rows import pack
from fenlei.methods.vector.stepping import Weights, linear_scores
from fenlei.settings import Settings
from fenlei.text.analyzers import Analyzer
from fenlei.text.batch import Batch

FORM = "vector"
_SWITCHES = ("selected", "unit_length", "centred", "projected")


class FrozenVectors(FrozenMethod):
    def __init__(self, plain: Plain, labels: list[str], analyzer: Analyzer, settings: Settings) -> None:
        """Raises `ValueError` on parameters that do not fit."""
        parameters, vocabulary, terms = plain.parameters, Vocabulary(len(plain.keys)), len(plain.keys)
        if (
            parameters.keys() != {*_SWITCHES, "weighting", "slopes", "biases"}
            or parameters["weighting"] not in FORMULAS
        ):
            raise ValueError("its parameters are unknown")
        self.settings, self.labels, self._weighting = settings, labels, parameters["weighting"]
        selected, self._unit_length, self._centred, projected = (bool(parameters[name]) for name in _SWITCHES)
        vocabulary.add(plain.keys)
        self._space = Space(analyzer, vocabulary, np.ones(terms + 1, np.int32), 1, terms, selected)
        self._factors = np.sqrt(plain.squares)
        self._slopes, self._biases = (numbers(parameters, name, len(labels)) for name in ("slopes", "biases"))
        self._weights = self._packed(plain, plain.weights)
        self._squared = self._packed(plain, plain.weights**2) if projected else None

    def score(self, batch: Batch, scores: Floats, familiarity: Array) -> None:
        vectors = self._vectors(batch, familiarity)
        self._products(vectors, scores)
        scores += self._biases
        if self._squared is not None:
            scores /= self._projection_norms(vectors, self._squared)

    def evidence(self, text: str, label: str) -> list[Passage]:
        vector = self._vectors(Batch.of([text]), np.empty(1, np.uint8))
        parts = np.empty((len(vector.terms), len(self.labels)), np.float32)
        self._products(vector._replace(offsets=np.arange(len(parts) + 1)), parts)
        if self._squared is not None:
            parts /= self._projection_norms(vector, self._squared)
        return list(map(Passage, *self._space.places(text), parts[:, self.labels.index(label)].tolist(), strict=True))

    def _packed(self, plain: Plain, weights: Floats) -> Weights:
        return Weights(*pack(plain.offsets, plain.labels, weights, len(self.labels)), np.arange(len(self.labels)))

    def _vectors(self, batch: Batch, familiarity: Array) -> Vectors:
        counts = self._space.counts(batch, familiarity)
        return weighted(counts, self._weighting, self._factors[counts.terms], unit_length=self._unit_length)

    def _products(self, vectors: Vectors, products: Floats) -> None:
        linear_scores(self._weights, vectors, products)
        if self._slopes.any():
            masses = np.diff(np.append(0, vectors.values.cumsum(dtype=np.float64))[vectors.offsets])
            products += masses.astype(np.float32)[:, None] * self._slopes
        if self._centred:
            products -= products.mean(axis=1, keepdims=True)

    def _projection_norms(self, vectors: Vectors, squared: Weights) -> Array:
        squares = np.empty((len(vectors.offsets) - 1, len(self.labels)), np.float32)
        linear_scores(squared, vectors._replace(values=np.ones_like(vectors.values)), squares)
        return np.where(squares > 0, np.sqrt(squares), np.inf)
