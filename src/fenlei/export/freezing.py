"""Each method's weights in plain form, and how much each term matters."""

from typing import NamedTuple

import numpy as np

from fenlei.compute.arrays import Array, Floats, Ints, Longs
from fenlei.errors import InputError
from fenlei.features.space import Space
from fenlei.methods.linear.frozen import FrozenTable
from fenlei.methods.linear.method import Linear
from fenlei.methods.plain import Plain, runs
from fenlei.methods.protocol import Method
from fenlei.methods.table.plain import plain_table, unpack
from fenlei.methods.vector.bayes import Bayes
from fenlei.methods.vector.flp import Flp
from fenlei.methods.vector.frozen import FORM
from fenlei.methods.vector.profiles import Profiles
from fenlei.methods.vector.stepped import Stepped
from fenlei.text.analyzers import Analyzer
from fenlei.text.folding import ROLE_MASK
from fenlei.text.ngrams import SUBWORD

# A known word's row includes those of its subwords, which so serve unknown words alone.
_SUBWORD_WORTH = 0.1
_SMALLEST_SQUARE = np.float32(1e-30)


class Frozen(NamedTuple):
    plain: Plain
    worths: Array  # By term. Pruning drops the least first.
    analyzer: Analyzer


def freeze(method: Method) -> Frozen:
    if method.settings.concepts:
        raise InputError(
            "A concept space answers by comparing a text with the training documents' vectors, which an export "
            "leaves out. Copy the model's folder, or configure concepts=none first."
        )
    if isinstance(method, Linear | FrozenTable):
        return _of_linear(method)
    if isinstance(method, Stepped):
        return _of_stepped(method)
    if isinstance(method, Profiles):
        return _of_profiles(method)
    raise InputError(
        f"The method {method.settings.method} answers by comparing a text with the training documents, "
        "which an export leaves out. Copy the model's folder, or export a linear model."
    )


def _of_linear(method: Linear | FrozenTable) -> Frozen:
    """A term is worth the squared length of the SVM's weights for it: its row, without its weight in the text."""
    plain = plain_table(method.table)
    worths = plain.by_row(np.add, plain.weights**2) / plain.squares
    return Frozen(plain, worths * np.where(plain.keys & ROLE_MASK == SUBWORD, _SUBWORD_WORTH, 1), method.analyzer)


def _of_stepped(method: Stepped) -> Frozen:
    terms, zeros = _known_terms(method.space), np.zeros(len(method.labels))
    rows = unpack(method.weights.rows, method.weights.handles[terms], method.weights.columns.astype(np.int32))
    plain = _vectors(method, terms, method.factors.take(terms, mode="clip"), rows, zeros, zeros)
    return _with_worths(plain, method, terms)


def _of_profiles(method: Profiles) -> Frozen:
    method.refresh()
    terms, profiles, (scales, slopes, biases) = _known_terms(method.space), method.profiles, method.lines
    lists, label_of = profiles.lists[terms], np.full(len(method.moments), -1, np.int32)
    label_of[method.members.columns.in_order] = np.arange(len(method.labels))
    entries, owners = runs(lists["start"], lists["size"]), np.arange(len(terms)).repeat(lists["size"])
    labels, values = label_of[profiles.columns[entries]], profiles.values[entries]
    # Labels that came after the fit have columns out of order.
    kept = np.flatnonzero((labels >= 0) & (values > 0))
    kept = kept[(owners[kept] * len(scales) + labels[kept]).argsort(kind="stable")]
    owners, labels, weights = owners[kept], labels[kept], values[kept] * scales[labels[kept]]

    factors, projected = method.factors(terms), isinstance(method, Flp) and method.settings.norm == "projection"
    if isinstance(method, Flp):
        ratios = method.ratios(terms)
        factors, weights = (factors, weights * ratios[owners]) if projected else (factors * ratios, weights)
    rows = owners.searchsorted(np.arange(len(terms) + 1)), labels, weights.astype(np.float32)
    plain = _vectors(method, terms, factors, rows, slopes, biases)
    unit_length = isinstance(method, Flp) or method.settings.unit_length
    plain.parameters.update(unit_length=unit_length, centred=isinstance(method, Bayes), projected=projected)
    return _with_worths(plain, method, terms)


def _known_terms(space: Space) -> Ints:
    return np.flatnonzero(space.spreads[: space.vocabulary.size]).astype(np.int32)


def _vectors(
    method: Stepped | Profiles,
    terms: Ints,
    factors: Floats,
    rows: tuple[Longs, Ints, Floats],
    slopes: Array,
    biases: Array,
) -> Plain:
    parameters = {
        "weighting": method.settings.weighting,
        "selected": method.space.selected,
        "unit_length": True,
        "centred": False,
        "projected": False,
        "slopes": slopes.tolist(),
        "biases": biases.tolist(),
    }
    squares = np.maximum(factors**2, _SMALLEST_SQUARE).astype(np.float32)
    return Plain(FORM, method.space.vocabulary.keys()[terms], squares, *rows, parameters)


def _with_worths(plain: Plain, method: Stepped | Profiles, terms: Ints) -> Frozen:
    """A term is worth how far it sets the labels' scores apart, summed over the documents that have it."""
    weights = plain.weights.astype(np.float64)
    scatter = plain.by_row(np.add, weights**2) - plain.by_row(np.add, weights) ** 2 / len(method.labels)
    return Frozen(plain, scatter.clip(0) * plain.squares * method.space.spreads[terms], method.space.analyzer)
