"""`linear` behind the common protocol."""

import bisect
import itertools
import random
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

import numpy as np

from fenlei.compute.arrays import Array, Floats, Longs
from fenlei.document import CORRECTION_WEIGHT, StoredDocument
from fenlei.features.vocabulary import table_of
from fenlei.methods.linear.gains import gains_of
from fenlei.methods.linear.members import Members
from fenlei.methods.linear.relearning import FORGET, FULLEST, Steps, relearn
from fenlei.methods.linear.shares import Shares
from fenlei.methods.linear.step import OFFSET, ridges_of
from fenlei.methods.protocol import Change, Method, Passage
from fenlei.methods.table.evidence import table_evidence
from fenlei.methods.table.rows import Rows
from fenlei.methods.table.scoring import Table, TextScorer, score_texts
from fenlei.settings import Settings
from fenlei.text.analyzers import Analyzer, fit_analyzer, load_analyzer, of_kinds
from fenlei.text.batch import Batch
from fenlei.text.folding import fold_table

if TYPE_CHECKING:
    from fenlei.methods.corpus import Corpus

# One step alone drags every score toward the newest label; re-solving other documents pulls them back.
_REPLAYED_CHARACTERS = 50_000
_FEWEST_REPLAYS, _MOST_REPLAYS = 8, 96
_STEPS_AT_ONCE = 512


@dataclass
class Linear(Method):
    sharpness = 4.0

    settings: Settings
    labels: list[str]
    analyzer: Analyzer
    table: Table
    members: Members
    label_costs: Floats  # By column. The last is for labels that come after the fit.
    sizes: Longs  # By column: the documents that have the label.
    shares: Shares
    slots_used: int
    replays: int
    cost: float  # That of the variation fitted.

    @classmethod
    def fit(cls, corpus: Corpus, settings: Settings) -> Self:
        from fenlei.methods.linear.training import train  # SciPy is slow to import, and scoring does without.

        analyzer = fit_analyzer(corpus.texts, settings).with_edges(settings)
        table, betas, weights = train(corpus, settings, analyzer)
        members = Members.of(corpus, betas)
        affordable = _REPLAYED_CHARACTERS * len(corpus) // (1 + int(corpus.lengths.sum()))
        return cls(
            settings,
            corpus.labels,
            analyzer,
            table,
            members,
            np.append(weights.label_costs, weights.label_costs.max()),
            np.bincount(corpus.memberships.indices),
            weights.shares,
            slots_used=int(np.count_nonzero(table.slots["key"])),
            replays=min(max(affordable, _FEWEST_REPLAYS), _MOST_REPLAYS),
            cost=settings.cost,
        )

    @classmethod
    def variations(cls, settings: Settings) -> list[Settings]:
        """Noisy labels want a low cost. Short queries, in which common words carry the sense, want a low contrast."""
        softer = replace(settings, cost=settings.cost / 3)
        flatter = replace(settings, cost=settings.cost * 2, contrast=settings.contrast * 0.4)
        return [softer, flatter] if settings.adapt else []

    def score(self, batch: Batch, scores: Floats, familiarity: Array) -> None:
        batch = self.analyzer.rewrite(batch)
        score_texts(self.table, fold_table(), batch.code_points(), batch.lengths, scores, familiarity)

    def score_one(self, text: str, scores: Floats) -> tuple[int, int]:
        scorer: TextScorer | None = self.__dict__.get("_text_scorer")
        if scorer is None or scorer.table is not self.table:
            scorer = self.__dict__["_text_scorer"] = TextScorer(self.table)
        return scorer.score(self.analyzer.rewritten(text), scores)

    def evidence(self, text: str, label: str) -> list[Passage]:
        (rewritten,), spans = self.analyzer.rewrite(Batch.of([text])).texts, self.analyzer.spans(text)
        weights = [passage.weight for passage in table_evidence(self.table, rewritten, self.labels.index(label))]
        terms = zip(spans.starts.tolist(), spans.stops.tolist(), weights, strict=True)
        totals = defaultdict[tuple[int, int], float](float)  # An edge shares its passage with its unit.
        for start, stop, weight in itertools.compress(terms, of_kinds(spans.keys, self.analyzer.kinds)):
            totals[start, stop] += weight
        return [Passage(*span, weight) for span, weight in totals.items()]

    def update(self, change: Change) -> None:
        self._count(change.removed, -1)
        self._withdraw_shares(change.removed)
        if change.labels != self.labels:
            self._set_labels(change.labels)
        self._count(change.added, 1)
        self.table = self.table._replace(gains=gains_of(self.sizes[self.table.columns], self.settings))
        if change.removed:
            self._take_steps(change.removed, forget=True)
            self.members.remove(change.removed)
        self.members.add(change.added)
        self._take_steps(change.added)

        changed = max(len(change.added), len(change.removed))
        wanted = round(self.replays * changed * self._greatest_gain(change.added))
        count = min(wanted, _MOST_REPLAYS + 8 * self.members.count)
        keys = self.members.replays(count, random.Random(change.seed))
        for start in range(0, len(keys), _STEPS_AT_ONCE):
            self._take_steps(change.fetch(keys[start : start + _STEPS_AT_ONCE]))
        self._take_steps([document for document in change.added if document.weight >= CORRECTION_WEIGHT])

    def _count(self, documents: Sequence[StoredDocument], step: int) -> None:
        np.add.at(self.sizes, self.table.columns[self._label_places(documents)], step)

    def _withdraw_shares(self, documents: Sequence[StoredDocument]) -> None:
        if documents and len(self.shares.share_keys):
            for document in itertools.compress(documents, self.members.places(documents) < self.members.fitted):
                columns = self.table.columns[self._label_places([document])].tolist()
                self.table = self.shares.withdrawn(self.table, self.analyzer.spans(document.text).keys, columns)

    def _greatest_gain(self, documents: Sequence[StoredDocument]) -> float:
        """A gain magnifies a step's drag too, which takes that many more replays to undo."""
        return float(self.table.gains[self._label_places(documents)].max(initial=1))

    def _set_labels(self, labels: list[str]) -> None:
        """A new label gets a new column. A label that is gone leaves its column unused until the next fit."""
        column_of, fresh = self._column_of(), itertools.count(len(self.sizes))
        columns = np.array([column_of[label] if label in column_of else next(fresh) for label in labels], np.int32)
        self.labels, self.sizes = labels, np.pad(self.sizes, (0, next(fresh) - len(self.sizes)))
        rows = self.table.rows.widened(len(self.sizes))
        priors = np.pad(self.table.priors, (0, rows.width - self.table.rows.width))
        self.table = self.table._replace(rows=rows, priors=priors, columns=columns)

    def _column_of(self) -> dict[str, int]:
        return dict(zip(self.labels, self.table.columns.tolist(), strict=True))

    def _label_places(self, documents: Sequence[StoredDocument]) -> list[int]:
        return [bisect.bisect_left(self.labels, label) for document in documents for label in document.labels]

    def _take_steps(self, documents: Sequence[StoredDocument], *, forget: bool = False) -> None:
        if not documents:
            return
        column_of, batch = self._column_of(), self.analyzer.rewrite(Batch.of([one.text for one in documents]))
        labels = [() if forget else document.labels for document in documents]
        offsets = np.array([0, *itertools.accumulate(map(len, labels))])
        columns = np.array([column_of[label] for own in labels for label in own], np.int32)
        ridges = np.full(len(documents), FORGET, np.float32)
        if not forget:
            weights = np.array([document.weight for document in documents])
            ridges = ridges_of(self.cost * weights, offsets, self.label_costs.take(columns, mode="clip"))
        steps = Steps(batch.code_points(), batch.lengths, self.members.places(documents), ridges, offsets, columns)
        done = 0
        while done < len(documents):
            done, self.slots_used, room = relearn(
                self.table, fold_table(), steps, self.members.betas, done, self.slots_used
            )
            if room:
                full = self.slots_used + room > FULLEST * len(self.table.slots)
                slots = table_of(self.table.slots, room) if full else self.table.slots
                self.table = self.table._replace(slots=slots, rows=self.table.rows.with_room(room))

    def to_arrays(self) -> dict[str, Array]:
        table, members = self.table, self.members
        return {
            **self.analyzer.to_arrays(),
            "slots": table.slots,
            **table.rows.trimmed()._asdict(),
            "unseen_squares": table.unseen_squares,
            "priors": table.priors,
            "columns": table.columns,
            "keys": members.keys[: members.count],
            "betas": members.betas[: members.count],
            "present": members.present[: members.count],
            "corrections": members.corrections,
            "label_costs": self.label_costs,
            "label_sizes": self.sizes,
            **self.shares._asdict(),
            "numbers": np.array([self.cost, table.lead]),
            "counters": np.array([members.fitted, self.replays]),
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], labels: list[str], settings: Settings) -> Self:
        rows, shares = Rows(*map(arrays.__getitem__, Rows._fields)), Shares(*map(arrays.__getitem__, Shares._fields))
        (cost, lead), (fitted, replays) = arrays["numbers"].tolist(), arrays["counters"].tolist()
        columns, sizes = arrays["columns"], arrays["label_sizes"]
        gains = gains_of(sizes.take(columns, mode="clip"), settings)
        table = Table(arrays["slots"], rows, arrays["unseen_squares"], arrays["priors"], columns, gains, OFFSET, lead)
        members = Members(
            arrays["keys"], arrays["betas"], arrays["present"], arrays["corrections"], len(arrays["keys"]), fitted
        )
        slots_used = table.check(len(labels))
        rows.check(members.betas)
        if len(members.betas) != members.count or not columns.max() < len(sizes) <= rows.width:
            raise ValueError("The arrays of the documents or labels differ in length.")
        analyzer, label_costs = load_analyzer(arrays, settings).with_edges(settings), arrays["label_costs"]
        return cls(settings, labels, analyzer, table, members, label_costs, sizes, shares, slots_used, replays, cost)
