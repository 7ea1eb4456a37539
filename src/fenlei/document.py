"""A training document, and the checks that turn what users pass into one."""

import hashlib
import numbers
import reprlib
from collections.abc import Iterable, Mapping, Sequence, Set
from typing import Any, NamedTuple

from fenlei.errors import InputError

LONGEST_TEXT = 10_000_000
LONGEST_NAME = 4096
LIGHTEST, HEAVIEST = 1e-6, 1e6
# A correction is stored with this weight, and any document this heavy counts as one.
CORRECTION_WEIGHT = 10.0


class Document(NamedTuple):
    text: str
    labels: tuple[str, ...] = ()
    id: str | None = None
    weight: float = 1.0
    batch: str | None = None
    origin: str | None = None  # Where it was read, for messages: "news.jsonl, line 7".


class StoredDocument(NamedTuple):
    """One version of a document. It never changes: relabelling removes it and adds another."""

    key: int  # Later versions have higher keys.
    id: str
    digest: bytes
    labels: tuple[str, ...]
    weight: float
    batch: str | None
    time: float
    text: str


def encode_text(text: str) -> bytes:
    """UTF-8 that also carries lone surrogates, which Python strings can hold."""
    return text.encode("utf-8", "surrogatepass")


def digest_of(encoded_text: bytes) -> bytes:
    return hashlib.sha256(encoded_text).digest()[:16]


def checked_document(document: Document) -> Document:
    """The document with its labels sorted and integers made strings; an error names its origin."""
    if not isinstance(document, Document):
        raise InputError(
            f"Give each document as a fenlei.Document, not {reprlib.repr(document)}. fenlei.read gives a file's."
        )
    text, labels, id, weight, batch, origin = document
    try:
        return Document(
            checked_text(text),
            checked_labels(labels),
            None if id is None else checked_name(id, "id"),
            _checked_weight(weight),
            None if batch is None else checked_name(batch, "batch name"),
            origin,
        )
    except InputError as error:
        raise InputError(at_origin(origin, str(error))) from None


def at_origin(origin: str | None, message: str) -> str:
    return f"{origin}: {message}" if origin else message


def checked_text(text: object) -> str:
    if not isinstance(text, str):
        raise InputError(f"A text must be a string, not {reprlib.repr(text)}.")
    if len(text) > LONGEST_TEXT:
        raise InputError(f"A text has {len(text):,} characters; the limit is {LONGEST_TEXT:,}. Split or shorten it.")
    return str(text)


def checked_name(name: object, what: str) -> str:
    """A label, an id or a batch name, as a string."""
    if not isinstance(name, str):
        if isinstance(name, bool) or not isinstance(name, numbers.Integral):
            raise InputError(f"The {what} must be a string or an integer, not {reprlib.repr(name)}.")
        return str(int(name))
    if not name.strip():
        raise InputError(f"The {what} is blank.")
    if len(name) > LONGEST_NAME:
        raise InputError(f"The {what} {reprlib.repr(name)} is over the limit of {LONGEST_NAME} characters.")
    try:
        return name.encode().decode()  # Also turns NumPy's strings and string enums into plain ones.
    except UnicodeEncodeError:
        raise InputError(f"The {what} {name!r} is not valid Unicode. Rename it.") from None


def checked_labels(labels: Any) -> tuple[str, ...]:
    """One label or several, as a sorted tuple."""
    if isinstance(labels, str | bytes | Mapping) or not isinstance(labels, Iterable):
        return (checked_name(labels, "label"),)
    return tuple(sorted({checked_name(label, "label") for label in labels}))


def lineage(label: str, separator: str) -> list[str]:
    """The label, its parent, and so on up. Without a separator it stands alone."""
    if not separator:
        return [label]
    parts = label.split(separator)
    paths = (
        separator.join(parts[:depth]).rstrip() for depth in range(len(parts) - 1, 0, -1) if parts[depth - 1].strip()
    )
    return [label, *paths]


def _checked_weight(weight: Any) -> float:
    if (
        isinstance(weight, bool)
        or not isinstance(weight, float | numbers.Real)
        or not LIGHTEST <= float(weight) <= HEAVIEST
    ):
        raise InputError(f"A weight must be a number from {LIGHTEST:g} to {HEAVIEST:g}, not {reprlib.repr(weight)}.")
    return float(weight)


def as_list(column: Any, what: str) -> Sequence[Any]:
    """The values of a list, an iterable, or a NumPy, pandas, Polars or Arrow column."""
    if type(column) is list:
        return column
    is_table = hasattr(column, "columns")
    if is_table or isinstance(column, str | bytes | Mapping | Set) or not isinstance(column, Iterable):
        raise InputError(f"Give the {what} as a list or as one column, not as {type(column).__name__}.")
    if _is_indicator_matrix(column):
        raise InputError(
            f"The {what} are a matrix of zeros and ones. Give each row's own values, such as a list of names."
        )
    for conversion in ("to_pylist", "to_list", "tolist"):
        if hasattr(column, conversion):
            return list(getattr(column, conversion)())
    return list(column)


def _is_indicator_matrix(column: Any) -> bool:
    is_matrix = getattr(column, "ndim", 1) > 1 and column.dtype.kind in "biuf" and column.shape[1] > 1
    return is_matrix and {*column.flat} <= {0, 1}
