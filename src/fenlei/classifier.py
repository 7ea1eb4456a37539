"""The one front door."""

import contextlib
import itertools
import logging
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from fenlei.document import (
    Document,
    StoredDocument,
    as_list,
    checked_labels,
    checked_name,
    checked_text,
    digest_of,
    encode_text,
)
from fenlei.errors import InputError, NotTextError, SettingsError
from fenlei.live import editing
from fenlei.live.importing import Import, ImportReport
from fenlei.live.model import LiveModel
from fenlei.settings import Settings, checked_values

if TYPE_CHECKING:
    from fenlei.compute.arrays import Floats
    from fenlei.decision.predictions import Prediction, Predictions
    from fenlei.explaining import Explanation
    from fenlei.live.exporting import ExportReport
    from fenlei.methods.protocol import Method

Name = str | int
Labels = Name | Iterable[Name]

_PAGE = 256


class Classifier:
    """A model with a live training set. Threads may share one, and processes may open the same path.

    >>> model = Classifier()
    >>> _ = model.add_many(["股市上涨", "球队夺冠"], ["财经", "体育"])
    >>> model.classify("今天股市大涨").label
    '财经'
    """

    def __init__(
        self,
        path: str | os.PathLike[str] | None = None,
        *,
        method: str | None = None,
        multi_label: bool | None = None,
        hierarchy: str | None = None,
        create: bool = True,
        **settings: object,
    ) -> None:
        """Open the model at `path`, or create it unless `create` is false. Without a path it lives in memory.

        Settings are stored at creation. On reopening, one that contradicts the model is an error.
        A file that `export` wrote opens read-only, and `frozen` is then true.
        """
        given = {"method": method, "multi_label": multi_label, "hierarchy": hierarchy, **settings}
        wanted = checked_values({name: value for name, value in given.items() if value is not None})
        self.path = None if path is None else Path(path).expanduser().absolute()
        self.frozen = self.path is not None and os.path.isfile(self.path)  # noqa: PTH113 (Path's can raise.)
        if self.path is not None and self.frozen:
            from fenlei.live.frozen import FrozenModel

            self._live: LiveModel = FrozenModel(self.path)
        else:
            self._live = LiveModel(self.path, wanted if create else None)
        try:
            stored = self.settings
            for name, value in wanted.items():
                if getattr(stored, name) is None:
                    self.configure(**{name: value})
                elif value != getattr(stored, name):
                    raise SettingsError(
                        f"{path} has {name}={getattr(stored, name)!r}, not {value!r}. "
                        "Leave the setting out, or change it with configure."
                    )
        except BaseException:
            self.close()
            raise

    @property
    def settings(self) -> Settings:
        with self._live.reading() as reader:
            return reader.settings()

    def configure(self, **settings: object) -> None:
        """Change stored settings, refitting only if one of them needs it."""
        with self._live.changing() as writer:
            editing.configure(writer, settings)

    def add(
        self,
        text: str,
        label: Labels,
        *,
        id: Name | None = None,
        batch: str | None = None,
        weight: float = 1.0,
        replace: bool = False,
    ) -> str:
        """Add a document and return its id. A known text with another label is relabelled."""
        document = Document(text, label, id, weight, batch)  # type: ignore[arg-type]
        with self._live.changing() as writer:
            return Import(writer, replace=replace, relabel=True).run([document]).ids[0]

    def add_many(
        self,
        texts: Iterable[str],
        labels: Iterable[Labels],
        *,
        ids: Iterable[Name] | None = None,
        batch: str | None = None,
        weights: Iterable[float] | None = None,
        replace: bool = False,
    ) -> list[str]:
        """Add documents, all or none, and return their ids. Known ones stay as they are unless `replace` is set."""
        given = {"texts": texts, "labels": labels, "ids": ids, "weights": weights}
        columns = {
            name: as_list(column, name)
            for name, column in given.items()
            if column is not None or name in ("texts", "labels")
        }
        if len({len(column) for column in columns.values()}) > 1:
            lengths = ", ".join(f"{len(column)} {name}" for name, column in columns.items())
            raise InputError(f"The columns differ in length: {lengths}.")
        documents = map(
            Document,
            columns["texts"],
            columns["labels"],
            columns.get("ids", itertools.repeat(None)),
            columns.get("weights", itertools.repeat(1.0)),
            itertools.repeat(batch),
            map("Index {}".format, itertools.count()),
        )
        report = self.add_documents(documents, replace=replace)
        for warning in report.warnings():
            logging.getLogger("fenlei").warning(warning)
        return report.ids

    def add_documents(
        self, documents: Iterable[Document], *, replace: bool = False, **settings: object
    ) -> ImportReport:
        """`add_many` for a stream of documents, with a report of what became of them.

        Settings, such as `keep_last`, are stored with the documents or not at all.
        """
        with self._live.changing() as writer:
            if settings:
                editing.configure(writer, settings)
            report = Import(writer, replace=replace).run(documents)
        report.retired = writer.retired
        return report

    def correct(self, text: str, label: Labels) -> str:
        """Store a person's correction of any text, with a weight that makes it stick. Returns its id."""
        with self._live.changing() as writer:
            return editing.correct(writer, checked_text(text), checked_labels(label))

    def relabel(self, id: Name, label: Labels) -> None:
        """Store a person's correction of a stored document, with a weight that makes it stick."""
        with self._live.changing() as writer:
            editing.relabel(writer, [editing.document_with_id(writer, checked_name(id, "id"))], checked_labels(label))

    def remove(self, *ids: Name) -> int:
        """Remove documents, all or none. Returns how many."""
        with self._live.changing() as writer:
            return editing.remove(writer, [checked_name(id, "id") for id in ids])

    def remove_batch(self, name: str) -> int:
        """Remove the documents that this batch inserted. Returns how many."""
        with self._live.changing() as writer:
            return editing.remove_batch(writer, checked_name(name, "batch name"))

    def remove_label(self, name: Name) -> int:
        """Strip a label, and remove the documents left with none. Returns how many had it."""
        with self._live.changing() as writer:
            return editing.remove_label(writer, checked_name(name, "label"))

    def classify(self, text: str) -> Prediction:
        return self._live.follower.predict_one(checked_text(text))

    def classify_many(self, texts: Iterable[str], *, threads: int | None = None) -> Predictions:
        """One answer for each text, in order. By default it uses every core."""
        if threads is not None and (type(threads) is not int or threads < 1):
            raise InputError(f"threads must be a whole number from 1 up, not {threads!r}.")
        listed = as_list(texts, "texts")
        with contextlib.suppress(NotTextError):
            return self._live.follower.predict(listed, threads)
        return self._live.follower.predict(_checked_texts(listed), threads)

    def raw_scores(self, texts: Iterable[str]) -> Floats:
        """The method's own scores, texts by labels, the labels in sorted order."""
        return self.classify_many(texts).scores

    def explain(self, text: str, *, label: Name | None = None, neighbours: int = 5) -> Explanation:
        """The passages for and against the answer, or another label, and the nearest training documents."""
        from fenlei.explaining import explain

        return explain(self._live, checked_text(text), _name(label, "label"), max(neighbours, 0))

    @contextlib.contextmanager
    def _inspecting(self) -> Iterator[tuple[Method | None, Callable[[Sequence[int]], list[StoredDocument]]]]:
        """For reports on one method's insides: the method, which no update touches during the block, and `fetch`."""
        with self._live.follower.fit() as fit, self._live.reading() as reader:
            yield fit.method, reader.fetch

    def _sample(self, count: int) -> list[StoredDocument]:
        """Documents in the order of their texts' hashes, so a larger sample starts with every smaller one."""
        with self._live.reading() as reader:
            return reader.sample(count)

    def get(self, id: Name) -> Document:
        with self._live.reading() as reader:
            return _public(editing.document_with_id(reader, checked_name(id, "id")))

    def documents(self, *, label: str | None = None, batch: str | None = None) -> Iterator[Document]:
        """The documents, the least recently changed first. The model may be changed along the way."""
        for page in self._live.pages(_PAGE, label=_name(label, "label"), batch=_name(batch, "batch name")):
            yield from map(_public, page)

    def search(
        self, words: str = "", *, label: str | None = None, batch: str | None = None, skip: int = 0, count: int = 50
    ) -> list[Document]:
        """The documents with these words in their text or as their id, the most recently changed first."""
        if not all(type(number) is int and 0 <= number < 2**63 for number in (skip, count)):
            raise InputError(f"skip and count must be whole numbers from 0 up, not {skip!r} and {count!r}.")
        label, batch = _name(label, "label"), _name(batch, "batch name")
        with self._live.reading() as reader:
            return list(map(_public, reader.search(checked_text(words), label, batch, skip, count)))

    def copies(self, text: str) -> list[Document]:
        """The documents that have exactly this text."""
        with self._live.reading() as reader:
            return list(map(_public, reader.with_digest(digest_of(encode_text(checked_text(text))))))

    def holds(self, texts: Iterable[str]) -> list[bool]:
        """Whether each text stands in the training set."""
        digests = [digest_of(encode_text(checked_text(text))) for text in as_list(texts, "texts")]
        with self._live.reading() as reader:
            return list(map(reader.holds, digests))

    @property
    def several_labels(self) -> bool:
        """Whether an answer's `labels` can hold more than its `label`."""
        with self._live.follower.fit() as fit:
            return bool(fit.settings.multi_label or fit.settings.hierarchy)

    @property
    def thresholds(self) -> dict[str, float]:
        """In a multi-label model, the probability that each label must reach; by the percentile rule, the raw score."""
        if not self.settings.multi_label:
            return {}
        with self._live.follower.fit() as fit:
            return fit.decider.thresholds()

    @property
    def label_counts(self) -> dict[str, int]:
        """The number of documents under each label, the labels in sorted order."""
        return self._live.label_counts()

    @property
    def batch_counts(self) -> dict[str, int]:
        with self._live.reading() as reader:
            return reader.batch_counts()

    def rebuild(self) -> None:
        """Fit today's documents afresh, and erase every trace of removed texts."""
        self._live.rebuild()

    def export(
        self, path: str | os.PathLike[str], *, max_size: int | str | None = None, measure: bool = True
    ) -> ExportReport:
        """Write one read-only file without the training texts, of at most `max_size` bytes, or "2MB".

        If terms are dropped, `measure` reports what that costs, which takes one more fit.
        """
        from fenlei.live.exporting import export

        return export(self._live, Path(path).expanduser(), max_size, measure=measure)

    def in_background(self) -> contextlib.AbstractContextManager[None]:
        """For servers: during the block a child process does the refitting, and classifying does not wait for it."""
        return self._live.in_background()

    def close(self) -> None:
        self._live.close()

    def __len__(self) -> int:
        return self._live.size()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Classifier({'' if self.path is None else repr(str(self.path))})"


def _checked_texts(texts: Sequence[Any]) -> Sequence[str]:
    """A missing value, as a data frame gives for an empty cell, is an empty text."""
    checked: list[str] = []
    try:
        for text in texts:
            missing = not isinstance(text, str) and str(text) in ("None", "nan", "<NA>")
            checked.append("" if missing else checked_text(text))
    except InputError as error:
        raise InputError(f"Index {len(checked)}: {error}") from None
    return checked


def _name(name: Name | None, what: str) -> str | None:
    return None if name is None else checked_name(name, what)


def _public(document: StoredDocument) -> Document:
    return Document(document.text, document.labels, document.id, document.weight, document.batch)
