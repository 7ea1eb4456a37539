"""Stratified cross-validation of several methods on the same folds."""

import logging
import statistics
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from fenlei.classifier import Classifier
from fenlei.document import Document, checked_document, digest_of, encode_text
from fenlei.errors import InputError, SettingsError
from fenlei.evaluation.evaluating import Evaluation
from fenlei.evaluation.metrics import label_scores
from fenlei.settings import Settings, checked_values


@dataclass
class MethodResult:
    open_test: Evaluation  # Every document, answered by the fold that did not train on it.
    folds: list[dict[str, float]] = field(default_factory=list)

    def summary(self) -> dict[str, dict[str, float]]:
        """Each figure's mean and standard deviation over the folds."""
        columns = {name: [fold[name] for fold in self.folds] for name in self.folds[0]}
        return {
            name: {"mean": statistics.fmean(values), "spread": statistics.stdev(values)}
            for name, values in columns.items()
        }


def compare(
    documents: Iterable[Document],
    methods: Sequence[str],
    *,
    folds: int = 10,
    settings: Mapping[str, object] | None = None,
    explain_mistakes: bool = False,
) -> dict[str, MethodResult]:
    """Each fold builds a whole model from its training part. A setting goes to the methods that have it."""
    own_settings = _settings_by_method(methods, checked_values(settings or {}))
    documents = list(map(checked_document, documents))
    fold_of = stratified_folds(documents, folds)
    several = {"multi_label": True} if any(len(document.labels) > 1 for document in documents) else {}
    results = {}
    for method, chosen in own_settings.items():
        results[method] = result = MethodResult(Evaluation(explain_mistakes=explain_mistakes))
        for fold in range(folds):
            logging.getLogger("fenlei").debug("%s, fold %d of %d", method, fold + 1, folds)
            training = [one._replace(id=str(row)) for row, one in enumerate(documents) if fold_of[row] != fold]
            testing = [one for row, one in enumerate(documents) if fold_of[row] == fold]
            if not fold:
                _run_fold(
                    several | chosen, training[:: len(training) // 20 + 1], testing[:2], Evaluation()
                )  # Compiles.
            result.folds.append(_run_fold(several | chosen, training, testing, result.open_test))
    return results


def stratified_folds(documents: Sequence[Document], count: int) -> list[int]:
    """Each document's fold. Distinct texts are dealt out label by label, so copies of a text stay together."""
    digests = [digest_of(encode_text(document.text)) for document in documents]
    in_order = dict.fromkeys(
        digest for _, digest in sorted(zip((one.labels for one in documents), digests, strict=True))
    )
    if not 2 <= count <= len(in_order):
        raise InputError(
            f"Cannot make {count} folds of {len(in_order)} distinct texts. Ask for fewer folds, and at least 2."
        )
    fold_of = {digest: place % count for place, digest in enumerate(in_order)}
    return [fold_of[digest] for digest in digests]


def _settings_by_method(methods: Sequence[str], settings: dict[str, Any]) -> dict[str, dict[str, Any]]:
    chosen = {}
    for method in methods:
        in_use = Settings().changed({"method": method}).in_use()
        chosen[method] = {name: value for name, value in settings.items() if name in in_use} | {"method": method}
        Settings().changed(chosen[method])
    for name in settings.keys() - {name for own in chosen.values() for name in own}:
        raise SettingsError(f"None of the methods {', '.join(methods)} has the setting {name}. Leave it out.")
    return chosen


def _run_fold(
    settings: dict[str, Any], training: list[Document], testing: list[Document], open_test: Evaluation
) -> dict[str, float]:
    closed_test, first, seconds_before = Evaluation(), len(open_test.outcomes), open_test.seconds
    with Classifier(**settings) as model:
        start = time.perf_counter()
        model.add_documents(training)
        figures = {"training_seconds": time.perf_counter() - start}
        open_test.add(model, testing)
        closed_test.add(model, training)
    figures["seconds_per_text"] = (open_test.seconds - seconds_before) / len(testing)
    for prefix, outcomes in (("", open_test.outcomes[first:]), ("closed_", closed_test.outcomes)):
        scores = label_scores((outcome.true, outcome.answer) for outcome in outcomes)
        figures |= {prefix + name: value for name, value in scores.items() if isinstance(value, float)}
    return figures
