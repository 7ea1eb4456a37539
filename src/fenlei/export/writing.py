"""A fit to a file, pruned by default or to a budget."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fenlei.errors import ConflictError, InputError, StoreError
from fenlei.export.freezing import Frozen, freeze
from fenlei.export.layout import SIGNATURE, encoded
from fenlei.export.quantising import quantised
from fenlei.features.vocabulary import tie_breakers
from fenlei.files import written_whole
from fenlei.fitting.fit import Fit
from fenlei.text.ngrams import FEATURE_VERSION

# By default the least terms go that together have this share of the worth, but a small model stays whole.
_SPARED_WORTH, _SMALL_MODEL = 0.02, 100_000
_CLOSE_TO_BUDGET = 0.98


class Exported(NamedTuple):
    content: bytes
    kept_terms: int
    terms: int


def save(exported: Exported, path: Path) -> None:
    """Write the file whole or not at all. It replaces nothing but an earlier export."""
    try:
        if path.exists() and not _is_export(path):
            raise ConflictError(f"{path} exists and is not an export. Choose another name.")
        with written_whole(path) as stream:
            stream.write(exported.content)
    except OSError as error:
        raise StoreError(
            f"Cannot write {path}: {error.strerror}. Check the disk's free space and your access."
        ) from None


def export_of(
    fit: Fit, *, max_size: int | None = None, share: float | None = None, documents: int | None = None
) -> Exported:
    """As many terms as fit in `max_size` bytes, or this `share` of them, or else all that matter.

    `documents` is the size of the training set, which in a multi-label fit the labels' counts overstate.
    """
    if fit.method is None:
        raise InputError("The model has no labelled document, so there is nothing to export. Add some first.")
    frozen = freeze(fit.method)
    ranked = np.lexsort((tie_breakers(frozen.plain.keys), -frozen.worths))
    facts = _facts(fit, frozen, fit.label_counts.total() + fit.unlabelled if documents is None else documents)

    def with_terms(count: int) -> Exported:
        arrays = quantised(frozen.plain.of_terms(ranked[:count])) | frozen.analyzer.to_arrays()
        return Exported(encoded(facts, arrays | {"corrections": fit.corrections.to_array()}), count, len(ranked))

    if max_size is not None:
        return _within(max_size, with_terms, len(ranked))
    if share is not None:
        return with_terms(round(share * len(ranked)))
    totals = frozen.worths[ranked].cumsum(dtype=np.float64)
    needed = int((totals < (1 - _SPARED_WORTH) * totals[-1:].sum()).sum()) + 1
    return with_terms(min(max(needed, _SMALL_MODEL), len(ranked)))


def _within(budget: int, with_terms: Callable[[int], Exported], terms: int) -> Exported:
    """Size grows smoothly with the terms kept, so interpolating between two tries soon lands near the budget."""
    small, large = with_terms(min(1, terms)), with_terms(terms)
    if len(large.content) <= budget:
        return large
    if len(small.content) > budget:
        raise InputError(f"The smallest export of this model takes {len(small.content):,} bytes. Allow more.")
    while len(small.content) < _CLOSE_TO_BUDGET * budget and (gap := large.kept_terms - small.kept_terms) > 1:
        aim = (1 + _CLOSE_TO_BUDGET) / 2 * budget
        step = int(gap * (aim - len(small.content)) / (len(large.content) - len(small.content)))
        tried = with_terms(small.kept_terms + min(max(step, 1), gap - 1))
        small, large = (tried, large) if len(tried.content) <= budget else (small, tried)
    return small


def _facts(fit: Fit, frozen: Frozen, documents: int) -> dict[str, object]:
    hashing, unicode = FEATURE_VERSION.split("/")
    calibration, thresholds, precise_from = fit.policy.calibration, fit.policy.thresholds, fit.policy.precise_from
    return {
        "hashing": int(hashing),
        "unicode": unicode,
        "settings": fit.settings.in_use(),
        "documents": documents,
        "unlabelled": fit.unlabelled,
        "labels": dict(sorted(fit.label_counts.items())),
        "calibration": calibration._asdict(),
        "thresholds": thresholds and thresholds._asdict(),
        "precise_from": precise_from,
        "form": frozen.plain.form,
        "parameters": frozen.plain.parameters,
    }


def _is_export(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return SIGNATURE.startswith(file.read(len(SIGNATURE)))
