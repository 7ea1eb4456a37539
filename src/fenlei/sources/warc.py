"""The pages of a web crawl."""

import re
from collections.abc import Iterator

from fastwarc.warc import ArchiveIterator, WarcRecord, WarcRecordType

from fenlei.errors import InputError
from fenlei.sources import limits
from fenlei.sources.file import File, read_up_to
from fenlei.sources.pages import page_text
from fenlei.sources.records import Records

_KINDS = WarcRecordType.response | WarcRecordType.resource | WarcRecordType.conversion
_TEXT = re.compile(r"text/(html|plain|xml)|application/(xhtml\+)?xml|$", re.I)


def read_warc(file: File) -> Iterator[Records]:
    with file.open() as stream:
        for number, record in enumerate(ArchiveIterator(stream, record_types=_KINDS, parse_http=False), 1):
            place = f"{file.place}, record {number}"
            with file.report.at(place), file.library_errors(OSError):
                if (text := _text(file, record, place)) is not None:
                    # A crawl may hold an address twice, so it names a result but is no training id.
                    ids = [record.headers.get("WARC-Target-URI")] if file.options.labels == "ignored" else None
                    yield Records(file.place, [text], "record", [number], ids)


def _text(file: File, record: WarcRecord, place: str) -> str | None:
    if (length := record.content_length) <= limits.LARGEST_DOCUMENT:
        record.freeze()  # Apart from the stream, a page that cannot be decoded spoils no other.
        if record.content_length < length:
            raise InputError("The file ends within it. Copy the file again.")
    record.parse_http(auto_decode="all", quirks_mode=True)
    http = record.http_headers
    content_type = (record.headers if http is None else http).get("Content-Type") or ""
    if not _TEXT.match(content_type):
        file.report.pass_over(place, "not text")
    elif http is not None and (http.status_code or 200) >= 300:
        file.report.pass_over(place, "redirect or error page")
    else:
        content = read_up_to(limits.LARGEST_DOCUMENT + 1, record.reader.read)
        limits.check_size(len(content), "The page", "Take it out.")
        return page_text(file, content, content_type)
    return None
