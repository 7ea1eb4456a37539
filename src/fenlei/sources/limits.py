"""What is too much to read. Each limit lies well above real use."""

from fenlei.errors import InputError

LARGEST_DOCUMENT = 100_000_000  # Bytes of one document, message or line, with its markup and attachments.
LARGEST_WHOLE_FILE = 2_000_000_000  # Bytes of a table that cannot be streamed: a workbook or a JSON array.
GREATEST_EXPANSION = 500  # Unpacked bytes for each packed one, once they pass LARGEST_DOCUMENT.
DEEPEST_ARCHIVE = 3
DEEPEST_MESSAGE = 100


def check_expansion(packed: int, unpacked: int) -> None:
    if unpacked > max(LARGEST_DOCUMENT, packed * GREATEST_EXPANSION):
        raise InputError(f"It unpacks to over {GREATEST_EXPANSION} times its size. If you trust it, unpack it first.")


def check_size(size: int, what: str, way_out: str, limit: int = LARGEST_DOCUMENT) -> None:
    if size > limit:
        raise InputError(f"{what} is over the limit of {limit // 1_000_000:,} MB. {way_out}")
