"""The rules by which documents enter a model, so that nothing is overwritten by accident."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from fenlei.document import Document, StoredDocument, at_origin, checked_document, digest_of, encode_text
from fenlei.errors import ConflictError, InputError
from fenlei.store.records import Writer


@dataclass
class ImportReport:
    """What became of the documents of one import."""

    ids: list[str] = field(default_factory=list, repr=False)
    added: int = 0
    repeated: int = 0  # Already there with the same labels.
    replaced: int = 0
    differing: int = 0  # Already there with other labels, and left so.
    conflicting: int = 0  # Added, though the import had given the same text other labels before.
    outdated: int = 0  # Retired earlier, and left out.
    retired: list[str] = field(default_factory=list, repr=False)  # The ids that `keep_last` or `max_age` removed.

    def warnings(self) -> list[str]:
        notes = {
            "Known documents with other labels, left as they are (replace overwrites them)": self.differing,
            "Texts that came again under other labels and were kept each time": self.conflicting,
            "Documents that were retired earlier, left out (replace brings them back)": self.outdated,
        }
        return [f"{note}: {count:,}." for note, count in notes.items() if count]


class Import:
    """One import. `replace` overwrites whatever differs; `relabel` only the labels of a known text."""

    def __init__(self, writer: Writer, *, replace: bool = False, relabel: bool = False) -> None:
        self._writer, self._replace, self._relabel = writer, replace, replace or relabel
        self._report = ImportReport()

    def run(self, documents: Iterable[Document]) -> ImportReport:
        """What it must remember is in the database, so it holds no more of a document than its id."""
        settings = self._writer.settings()
        several, unlabelled = False, None
        skip_retired = bool(settings.keep_last or settings.max_age) and not self._relabel
        for document in map(checked_document, documents):
            if len(document.labels) != 1:
                check_label_count(settings.multi_label, document.labels, document.origin)
                several, unlabelled = (
                    several or bool(document.labels),
                    unlabelled or (None if document.labels else document),
                )
            self._report.ids.append(self._take(document, skip_retired))
        self._report.conflicting = self._writer.count_conflicting()
        if settings.multi_label is None and self._report.ids:
            if unlabelled is not None:
                check_label_count(several, (), unlabelled.origin)
            self._writer.set_settings(settings.changed({"multi_label": several}))
        return self._report

    def _take(self, document: Document, skip_retired: bool) -> str:
        encoded = encode_text(document.text)
        digest = digest_of(encoded)
        id = base = document.id or digest.hex()[:16]
        copy = 1
        while met := self._writer.met(id):
            met_digest, met_labels, stored_id = met
            if met_digest != digest:
                message = f"The id {id!r} comes twice with different texts. Give each document its own id, or none."
                raise ConflictError(at_origin(document.origin, message))
            if met_labels == document.labels:
                self._report.repeated += 1
                return stored_id
            copy += 1
            id = f"{base}~{copy}"

        known = self._known(document, id, digest, is_copy=copy > 1)
        if known and known[0].digest == digest:
            stored_id = self._reconcile(document, known)
            self._writer.note_met(id, digest, document.labels, stored_id)
            return stored_id
        if skip_retired and self._writer.has_retired(id, digest):
            self._report.outdated += 1
            self._writer.note_met(id, digest, document.labels, id)
        else:
            self._insert(document, id, digest, encoded, displaced=known)
        return id

    def _known(self, document: Document, id: str, digest: bytes, *, is_copy: bool) -> list[StoredDocument]:
        """The stored documents that this one stands for: the one with its id or, without an id, those with its text."""
        if not self._writer.previous.size:
            return []
        if document.id is None:
            copies = self._writer.with_digest(digest)
            alike = [copy for copy in copies if copy.labels == document.labels]
            if self._relabel and is_copy:
                copies = alike
            if copies:
                return copies if self._relabel else alike or copies
        stored = self._writer.with_id(id)
        return [] if stored is None else [stored]

    def _reconcile(self, document: Document, known: list[StoredDocument]) -> str:
        differing = [
            stored
            for stored in known
            if stored.labels != document.labels or (self._replace and document.weight not in (stored.weight, 1))
        ]
        if not differing:
            self._report.repeated += 1
        elif not self._relabel:
            self._report.differing += 1
        else:
            self._report.replaced += 1
            for stored in differing:
                self._writer.revise(stored, document.labels, document.weight)
        return known[0].id

    def _insert(
        self, document: Document, id: str, digest: bytes, encoded: bytes, displaced: list[StoredDocument]
    ) -> None:
        if not displaced:
            self._report.added += 1
        elif self._replace:
            self._report.replaced += 1
            self._writer.remove(displaced[0].key)
        else:
            message = (
                f"The id {id!r} already belongs to another text. Use another id or none, or overwrite it with replace."
            )
            raise ConflictError(at_origin(document.origin, message))
        self._writer.insert(id, digest, document.labels, document.weight, document.batch, encoded)


def check_label_count(multi_label: bool | None, labels: tuple[str, ...], origin: str | None = None) -> None:
    if multi_label is False and len(labels) != 1:
        cause = f"It has {len(labels)} labels" if labels else "It has no label"
        way_out = "Give it one, or set multi_label=true."
        raise InputError(at_origin(origin, f"{cause}, and this model takes exactly one a document. {way_out}"))
