"""Where a string stands in a model's documents."""

from collections.abc import Iterable
from typing import NamedTuple

from fenlei.classifier import Classifier
from fenlei.compute.arrays import Array, Keys
from fenlei.document import Document, StoredDocument, checked_text
from fenlei.errors import InputError
from fenlei.methods.suffix.letters import fold_one, given_spans
from fenlei.methods.suffix.matching import positions_in
from fenlei.methods.suffix.method import Suffix


class Match(NamedTuple):
    id: str
    labels: tuple[str, ...]
    text: str
    spans: list[tuple[int, int]]  # Each occurrence is `text[start:stop]`.


class Found(NamedTuple):
    occurrences: int  # Overlapping ones too.
    documents: int
    matches: list[Match]  # The most occurrences first, and then the least recently changed.


def find(model: Classifier, string: str, *, limit: int | None = None) -> Found:
    """Count a string in all documents, and list at most `limit` of them. Case, width and kinds of blank do not matter.

    A `suffix` model answers from its index. Any other reads its documents.
    """
    letters, _ = fold_one(checked_text(string))
    if not len(letters):
        raise InputError("The string to find is empty. Give at least one visible character.")
    if limit is not None and (type(limit) is not int or limit < 0):
        raise InputError(f"limit must be a whole number from 0 up, not {limit!r}.")
    if model.settings.method == "suffix":
        with model._inspecting() as (method, fetch):
            if isinstance(method, Suffix):
                positions = method.occurrences(letters)
                keys = sorted(positions, key=lambda key: (-len(positions[key]), key))[:limit]
                matches = [_match(document, positions[document.key], letters) for document in fetch(keys)]
                return Found(sum(map(len, positions.values())), len(positions), matches)
    return _scan(model.documents(), letters, limit)


def _scan(documents: Iterable[Document], letters: Keys, limit: int | None) -> Found:
    searched = ((document, positions_in(fold_one(document.text)[0], letters)) for document in documents)
    holders = [(document, positions) for document, positions in searched if len(positions)]
    listed = sorted(holders, key=lambda holder: -len(holder[1]))[:limit]
    matches = [_match(document, positions, letters) for document, positions in listed]
    return Found(sum(len(positions) for _, positions in holders), len(holders), matches)


def _match(document: Document | StoredDocument, positions: Array, letters: Keys) -> Match:
    spans = given_spans(fold_one(document.text)[1], positions, positions + len(letters))
    return Match(str(document.id), document.labels, document.text, spans)
