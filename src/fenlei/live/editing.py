"""Corrections, removals and new settings, each inside one transaction."""

from collections.abc import Iterable, Mapping

from fenlei.document import CORRECTION_WEIGHT, Document, StoredDocument, digest_of, encode_text
from fenlei.errors import NotFoundError, SettingsError
from fenlei.live.importing import Import, check_label_count
from fenlei.store.records import Reader, Writer


def configure(writer: Writer, changes: Mapping[str, object]) -> None:
    old = writer.settings()
    new = old.changed(changes)
    if new.multi_label is None and writer.previous.size:
        raise SettingsError("The setting multi_label must be true or false once a model has documents.")
    if old.multi_label and not new.multi_label and any(len(labels) != 1 for labels in writer.label_set_counts()):
        raise SettingsError("Some documents have several labels or none. Relabel or remove them first.")
    if new != old:
        writer.set_settings(new)
    if new.fitted_part() != old.fitted_part():
        writer.require_fit()


def document_with_id(reader: Reader, id: str) -> StoredDocument:
    document = reader.with_id(id)
    if document is None:
        raise NotFoundError(f"No document has the id {id!r}. `fenlei list` shows the ids.")
    return document


def relabel(writer: Writer, documents: list[StoredDocument], labels: tuple[str, ...]) -> None:
    check_label_count(writer.settings().multi_label, labels)
    for document in documents:
        writer.revise(document, labels, max(document.weight, CORRECTION_WEIGHT))


def correct(writer: Writer, text: str, labels: tuple[str, ...]) -> str:
    """Relabel every stored copy of the text, or add it; return its id."""
    copies = writer.with_digest(digest_of(encode_text(text)))
    if not copies:
        return Import(writer).run([Document(text, labels, weight=CORRECTION_WEIGHT)]).ids[0]
    relabel(writer, copies, labels)
    return copies[0].id


def remove(writer: Writer, ids: Iterable[str]) -> int:
    for id in dict.fromkeys(ids):
        writer.remove(document_with_id(writer, id).key)
    return writer.removed


def remove_batch(writer: Writer, name: str) -> int:
    for document in _some(writer.page(batch=name), "batch", name):
        writer.remove(document.key)
    return writer.removed


def remove_label(writer: Writer, name: str) -> int:
    for document in _some(writer.page(label=name), "label", name):
        if others := tuple(label for label in document.labels if label != name):
            writer.revise(document, others, document.weight)
        else:
            writer.remove(document.key)
    return writer.removed


def _some(documents: list[StoredDocument], what: str, name: str) -> list[StoredDocument]:
    if not documents:
        raise NotFoundError(f"No document has the {what} {name!r}. `fenlei info` shows those that there are.")
    return documents
