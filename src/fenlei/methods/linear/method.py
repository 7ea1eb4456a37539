"""`linear` behind the common protocol."""

import itertools
import random
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

import numpy as np

from fenlei.compute.arrays import Array, Floats
from fenlei.document import CORRECTION_WEIGHT, StoredDocument
from fenlei.features.vocabulary import table_of
from fenlei.methods.linear.members import Members
from fenlei.methods.linear.relearning import FORGET, FULLEST, Steps, relearn
from fenlei.methods.linear.step import OFFSET, ridges_of
from fenlei.methods.protocol import Change, Method, Passage
from fenlei.methods.table.evidence import table_evidence
from fenlei.methods.table.rows import Rows
from fenlei.methods.table.scoring import Table, score_texts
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
    slots_used: int
    columns_used: int
    replays: int
    cost: float  # That of the variation fitted.

    @classmethod
    def fit(cls, corpus: Corpus, settings: Settings) -> Self:
        from fenlei.methods.linear.training import train  # SciPy is slow to import, and scoring does without.

        analyzer = fit_analyzer(corpus.texts, settings).with_edges(settings)
        table, betas, label_costs = train(corpus, settings, analyzer)
        by_key = corpus.keys.argsort()
        corrections = np.flatnonzero(corpus.weights[by_key] >= CORRECTION_WEIGHT)
        members = Members(
            corpus.keys[by_key], betas[by_key], np.ones(len(corpus), bool), corrections, len(corpus), len(corpus)
        )
        affordable = _REPLAYED_CHARACTERS * len(corpus) // (1 + int(corpus.lengths.sum()))
        return cls(
            settings,
            corpus.labels,
            analyzer,
            table,
            members,
            np.append(label_costs, label_costs.max()),
            slots_used=int(np.count_nonzero(table.slots["key"])),
            columns_used=len(corpus.labels),
            replays=min(max(affordable, _FEWEST_REPLAYS), _MOST_REPLAYS),
            cost=settings.cost,
        )

    @classmethod
    def variations(cls, settings: Settings) -> list[Settings]:
        """Noisy labels want a low cost. Short queries, in which common words carry the sense, want a low contrast."""
        softer, flatter = replace(settings, cost=settings.cost / 5), replace(settings, contrast=settings.contrast * 0.4)
        return [softer, flatter] if settings.adapt else []

    def score(self, batch: Batch, scores: Floats, familiarity: Array) -> None:
        batch = self.analyzer.rewrite(batch)
        score_texts(self.table, fold_table(), batch.code_points(), batch.lengths, scores, familiarity)

    def evidence(self, text: str, label: str) -> list[Passage]:
        (rewritten,), spans = self.analyzer.rewrite(Batch.of([text])).texts, self.analyzer.spans(text)
        weights = [passage.weight for passage in table_evidence(self.table, rewritten, self._column_of()[label])]
        terms = zip(spans.starts.tolist(), spans.stops.tolist(), weights, strict=True)
        totals = defaultdict[tuple[int, int], float](float)  # An edge shares its passage with its unit.
        for start, stop, weight in itertools.compress(terms, of_kinds(spans.keys, self.analyzer.kinds)):
            totals[start, stop] += weight
        return [Passage(*span, weight) for span, weight in totals.items()]

    def update(self, change: Change) -> None:
        if change.labels != self.labels:
            self._set_labels(change.labels)
        if change.removed:
            self._take_steps(change.removed, forget=True)
            self.members.remove(change.removed)
        self.members.add(change.added)
        self._take_steps(change.added)

        changed = max(len(change.added), len(change.removed))
        count = min(self.replays * changed, _MOST_REPLAYS + 8 * self.members.count)
        keys = self.members.replays(count, random.Random(change.seed))
        for start in range(0, len(keys), _STEPS_AT_ONCE):
            self._take_steps(change.fetch(keys[start : start + _STEPS_AT_ONCE]))
        self._take_steps([document for document in change.added if document.weight >= CORRECTION_WEIGHT])

    def _set_labels(self, labels: list[str]) -> None:
        """A new label gets a new column. A label that is gone leaves its column unused until the next fit."""
        column_of, fresh = self._column_of(), itertools.count(self.columns_used)
        columns = np.array([column_of[label] if label in column_of else next(fresh) for label in labels], np.int32)
        self.labels, self.columns_used = labels, next(fresh)
        rows = self.table.rows.widened(self.columns_used)
        priors = np.pad(self.table.priors, (0, rows.width - self.table.rows.width))
        self.table = self.table._replace(rows=rows, priors=priors, columns=columns)

    def _column_of(self) -> dict[str, int]:
        return dict(zip(self.labels, self.table.columns.tolist(), strict=True))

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
            "lead": np.array([table.lead], np.float64),
            "keys": members.keys[: members.count],
            "betas": members.betas[: members.count],
            "present": members.present[: members.count],
            "corrections": members.corrections,
            "label_costs": self.label_costs,
            "cost": np.array([self.cost]),
            "counters": np.array([members.fitted, self.columns_used, self.replays]),
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], labels: list[str], settings: Settings) -> Self:
        rows = Rows(*(arrays[name] for name in Rows._fields))
        table = Table(
            arrays["slots"],
            rows,
            arrays["unseen_squares"],
            arrays["priors"],
            arrays["columns"],
            OFFSET,
            arrays["lead"].item(),
        )
        fitted, columns_used, replays = arrays["counters"].tolist()
        members = Members(
            arrays["keys"], arrays["betas"], arrays["present"], arrays["corrections"], len(arrays["keys"]), fitted
        )
        slots_used = table.check(len(labels))
        rows.check(members.betas)
        if len(members.betas) != members.count:
            raise ValueError("The documents' arrays differ in length.")
        analyzer, label_costs = load_analyzer(arrays, settings).with_edges(settings), arrays["label_costs"]
        return cls(
            settings,
            labels,
            analyzer,
            table,
            members,
            label_costs,
            slots_used,
            columns_used,
            replays,
            arrays["cost"].item(),
        )
