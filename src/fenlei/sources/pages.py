"""Single documents and web pages: bare, or behind their HTTP headers."""

import re
from collections.abc import Iterator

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
    yield Records(file.place, [page_text(file, file.content(), "text/html")])


def read_xml(file: File) -> Iterator[Records]:
    yield Records(file.place, [page_text(file, file.content(), "text/xml")])


def read_response(file: File) -> Iterator[Records]:
    content = file.content()
    end = _HEADERS_END.search(content)
    headers, body = (content[: end.start()], content[end.end() :]) if end else (content, b"")
    content_type = _CONTENT_TYPE.search(headers)
    yield Records(file.place, [page_text(file, body, content_type[1].decode("latin-1") if content_type else "")])


def page_text(file: File, content: bytes, content_type: str) -> str:
    named = _CHARSET.search(content_type)
    text = file.decode(content, declared(named[1]) if named else xml_charset(content), html=True)
    media_type = content_type.partition(";")[0].strip().lower()
    if media_type.endswith("/xml") and not HTML_START.match(text):
        return xml_text(text)
    return text if media_type == "text/plain" and not is_html(text) else html_text(text)
