"""What is doubtful in a training set, and which unlabelled texts would teach a model most."""

import heapq
import itertools
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fenlei.classifier import Classifier
from fenlei.compute.arrays import Array, Longs
from fenlei.compute.threads import thread_map
from fenlei.document import CORRECTION_WEIGHT, Document
from fenlei.evaluation.duplicates import near_pairs
from fenlei.evaluation.training_set import corpus_of
from fenlei.fitting.held_out import HeldOut, held_out, joined, splits
from fenlei.methods.corpus import Corpus
from fenlei.settings import Settings
from fenlei.text.familiarity import Familiarity

SMALL_LABEL = 10
_OFTEN, _FEWEST_CONFUSIONS = 0.05, 3
_FOLDS = 10


class Suspect(NamedTuple):
    id: str
    labels: tuple[str, ...]
    suggested: str
    doubt: float  # How far a fit without the document puts the suggestion above its labels, in standard deviations.
    text: str


class Clash(NamedTuple):
    """Two documents that are alike and have different labels."""

    ids: tuple[str, str]
    labels: tuple[tuple[str, ...], tuple[str, ...]]
    similarity: float
    text: str


class Confusion(NamedTuple):
    label: str
    taken_for: str
    documents: int
    share: float


class Pick(NamedTuple):
    id: str | None
    between: tuple[str, ...]  # The two likeliest labels; none for a text with no known terms.
    margin: float
    text: str


@dataclass(frozen=True)
class Audit:
    suspects: list[Suspect]  # The most doubtful first. Corrections are never among them.
    duplicates: list[Clash]
    small_labels: dict[str, int]
    confusions: list[Confusion]


def audit(model: Classifier) -> Audit:
    sizes = model.label_counts
    small = {label: size for label, size in sizes.items() if size < SMALL_LABEL}
    if len(sizes) < 2:
        return Audit([], [], small, [])
    corpus = corpus_of(model)
    # Wrong labels blur the fits that judge the others, so a second round leaves the first one's worst out.
    first = _cross_validated(corpus, model.settings, np.empty(0, np.int64))
    doubts, _ = _doubts(first)
    wrong = (doubts > 0) & (corpus.weights[first.rows] < CORRECTION_WEIGHT)
    held = _cross_validated(
        corpus, model.settings, first.rows[wrong][doubts[wrong] > np.median(doubts[wrong]) if wrong.any() else []]
    )
    suspects, confusions = [], Counter[tuple[str, str]]()
    doubts, rivals = _doubts(held)
    for place in np.argsort(-doubts, kind="stable")[: np.count_nonzero(doubts > 0)].tolist():
        document, rival = corpus.documents[held.rows[place]], corpus.labels[rivals[place]]
        confusions.update((label, rival) for label in document.labels)
        if document.weight < CORRECTION_WEIGHT:
            suspects.append(Suspect(document.id, document.labels, rival, float(doubts[place]), document.text))
    often = [
        Confusion(*pair, count, count / sizes[pair[0]])
        for pair, count in confusions.items()
        if count >= _FEWEST_CONFUSIONS
    ]
    often = sorted((one for one in often if one.share >= _OFTEN), key=lambda one: -one.share)
    return Audit(suspects, _clashes(corpus), small, often)


def worth_labelling(model: Classifier, batches: Iterable[Sequence[Document]], count: int) -> list[Pick]:
    """The texts nearest to a tie between two labels, taken in turn from each such pair so that they are varied."""
    by_pair: defaultdict[frozenset[str], dict[str, Pick]] = defaultdict(dict)
    label_count = len(model.label_counts)
    for batch in batches:
        texts = [document.text for document in batch]
        predictions = model.classify_many(texts)
        probabilities = predictions.probabilities[:, :label_count]
        for document, row, known, reason, (guess, _) in zip(
            batch, probabilities, model.holds(texts), predictions.reasons, predictions.guesses, strict=True
        ):
            if known or reason == "empty text":
                continue
            columns = (-row).argsort()[: 2 if guess else 0].tolist()
            between = tuple(predictions.label_names[column] for column in columns)
            margin = float(row[columns[0]] - row[columns[1:]].sum()) if columns else 0.0
            by_pair[frozenset(between)].setdefault(document.text, Pick(document.id, between, margin, document.text))
        for pair, picks in by_pair.items():
            by_pair[pair] = dict(heapq.nsmallest(count, picks.items(), key=lambda item: item[1].margin))
    # Each further text of a pair counts as a little surer than it is.
    ranked = (
        (pick.margin + turn / count, pick) for picks in by_pair.values() for turn, pick in enumerate(picks.values())
    )
    return [pick for _, pick in itertools.islice(sorted(ranked, key=lambda item: item[0]), count)]


def _cross_validated(corpus: Corpus, settings: Settings, left_out: Longs) -> HeldOut:
    parts = [(np.setdiff1d(training, left_out), testing) for training, testing in splits(corpus, _FOLDS)]
    usable = [part for part in parts if corpus.memberships[part[0]].nnz]
    held = joined(thread_map(lambda part: held_out(corpus, settings, *part), usable, threads=2), corpus)
    judged = (held.familiarity == Familiarity.KNOWN) & held.truth.any(axis=1)
    return held.take(judged & np.isfinite(np.where(held.truth, held.scores, 0)).all(axis=1))


def _doubts(held: HeldOut) -> tuple[Array, Longs]:
    """How far each document's best other label stands above its own best, and which label that is."""
    others = np.where(held.truth, -np.inf, held.scores)
    margins = others.max(axis=1) - np.where(held.truth, held.scores, -np.inf).max(axis=1)
    finite = margins[np.isfinite(margins)]
    return margins / ((finite.std() if len(finite) else 0) or 1), others.argmax(axis=1)


def _clashes(corpus: Corpus) -> list[Clash]:
    numbers: dict[tuple[str, ...], int] = {}
    groups = np.array([numbers.setdefault(document.labels, len(numbers)) for document in corpus.documents])
    clashes = []
    for first, second, similarity in near_pairs(corpus.counts, groups):
        one, other = corpus.documents[first], corpus.documents[second]
        clashes.append(Clash((one.id, other.id), (one.labels, other.labels), similarity, one.text))
    return sorted(clashes, key=lambda clash: -clash.similarity)
