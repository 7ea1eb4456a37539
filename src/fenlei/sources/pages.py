"""Single documents and web pages: bare, behind their HTTP headers, or in a WARC file."""

import re
from collections.abc import Iterator

from fenlei.sources import limits
from fenlei.sources.decoding import declared
from fenlei.sources.file import File
from fenlei.sources.markup import HTML_START, html_text, is_html, xml_charset, xml_text
from fenlei.sources.records import Records

_HEADERS_END = re.compile(rb"\n\r*\n|\n(?=\s*<)")
_CONTENT_TYPE = re.compile(rb"^content-type:(.*)", re.I | re.M)
_CHARSET = re.compile(r"""charset\s*=\s*["']?([\w.-]+)""", re.I)


def read_text(file: File) -> Iterator[Records]:
    yield Records(file.place, [file.decode(file.content())])


def read_html(file: File) -> Iterator[Records]:
    yield Records(file.place, [_page_text(file, file.content(), "text/html")])


def read_xml(file: File) -> Iterator[Records]:
    yield Records(file.place, [_page_text(file, file.content(), "text/xml")])


def read_response(file: File) -> Iterator[Records]:
    content = file.content()
    end = _HEADERS_END.search(content)
    headers, body = (content[: end.start()], content[end.end() :]) if end else (content, b"")
    content_type = _CONTENT_TYPE.search(headers)
    yield Records(file.place, [_page_text(file, body, content_type[1].decode("latin-1") if content_type else "")])


def read_warc(file: File) -> Iterator[Records]:
    from fastwarc.warc import ArchiveIterator, WarcRecordType

    kinds = WarcRecordType.response | WarcRecordType.resource | WarcRecordType.conversion
    with file.open() as stream:
        for number, record in enumerate(ArchiveIterator(stream, record_types=kinds, auto_decode="all"), 1):
            place, http = f"{file.place}, record {number}", record.http_headers
            content_type = (record.headers if http is None else http).get("Content-Type") or ""
            if not re.match(r"text/(html|plain|xml)|application/(xhtml\+)?xml|$", content_type, re.I):
                file.report.pass_over(place, "not text")
            elif http is not None and (http.status_code or 200) >= 300:
                file.report.pass_over(place, "redirect or error page")
            else:
                with file.report.at(place):
                    content = record.reader.read(limits.LARGEST_DOCUMENT + 1)
                    limits.check_size(len(content), "The page", "Take it out.")
                    # A crawl may hold an address twice, so it names a result but is no training id.
                    ids = [record.headers.get("WARC-Target-URI")] if file.options.labels == "ignored" else None
                    yield Records(file.place, [_page_text(file, content, content_type)], "record", [number], ids)


def _page_text(file: File, content: bytes, content_type: str) -> str:
    named = _CHARSET.search(content_type)
    text = file.decode(content, declared(named[1]) if named else xml_charset(content), html=True)
    media_type = content_type.partition(";")[0].strip().lower()
    if media_type.endswith("/xml") and not HTML_START.match(text):
        return xml_text(text)
    return text if media_type == "text/plain" and not is_html(text) else html_text(text)
