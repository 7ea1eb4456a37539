"""A model's documents as a decision table, and the rules of its reduct, as text."""

import dataclasses
import itertools
from typing import Any

import numpy as np

from fenlei.classifier import Classifier
from fenlei.evaluation.training_set import corpus_of, spellings
from fenlei.features.rough.reducts import all_reducts, core, is_small
from fenlei.features.rough.rules import Rules
from fenlei.features.selection import CountTable
from fenlei.methods.terms import reduction
from fenlei.settings import METHODS
from fenlei.text.analyzers import fit_analyzer


def decision_rules(classifier: Classifier, count: int = 15) -> dict[str, Any]:
    """The core, a reduct, all reducts of a small table (else None), and each label's approximations and first rules.

    A model that selects no terms is read with the selection of `rough-knn`.
    """
    settings = classifier.settings
    if settings.selection == "none":
        settings = dataclasses.replace(settings, **METHODS["rough-knn"].defaults)  # type: ignore[arg-type]
    corpus = corpus_of(classifier)
    if not corpus.labels:
        return {"terms": 0, "core": [], "reduct": [], "reducts": None, "labels": {}}
    analyzer = fit_analyzer(corpus.texts, settings)
    counts = corpus.counts_by(analyzer)
    terms, table, columns = reduction(CountTable(counts.matrix, corpus.memberships), counts, corpus, settings)
    spelled = np.arange(len(terms)) if is_small(table) else columns
    name_of = dict(zip(spelled.tolist(), spellings(terms[spelled], counts, corpus, analyzer), strict=True))
    names, reduced = [name_of[column] for column in columns.tolist()], table.of_columns(columns)
    rules, labels, by_label = Rules(reduced), {}, corpus.memberships.tocsc()
    for number, label in enumerate(corpus.labels):
        members = by_label[:, [number]].toarray()[:, 0] > 0
        lower, upper = reduced.approximations(members)
        first = sorted(itertools.islice(rules.of_class(members), count), key=lambda rule: -rule.support)
        labels[label] = {
            "lower": int(lower.sum()),
            "upper": int(upper.sum()),
            "rules": [
                {
                    "conditions": [
                        {"term": names[column], "at_least" if reached else "below": level}
                        for column, level, reached in conditions
                    ],
                    "support": support,
                }
                for conditions, support in first
            ],
        }
    return {
        "terms": len(terms),
        "core": [name_of[column] for column in core(table).tolist()],
        "reduct": names,
        "reducts": [[name_of[column] for column in own] for own in all_reducts(table)] if is_small(table) else None,
        "labels": labels,
    }
