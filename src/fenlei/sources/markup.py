"""The title and the visible text of HTML, and the text of XML."""

import re

from resiliparse.extract.html2text import extract_plain_text
from resiliparse.parse.html import HTMLTree

from fenlei.errors import InputError
from fenlei.sources.decoding import declared

HTML_START = re.compile(
    r"\s*(<\?xml[^>]*>\s*)?(<!--.{0,2000}?-->\s*){0,9}<(!doctype html|html|head|title|body)\b", re.I | re.S
)
_XML_CHARSET = re.compile(rb"""\s*<\?xml[^>]*encoding\s*=\s*["']([\w.-]+)""")
_FRAME_TAG = re.compile(r"</?(?:frameset|frame|noframes)\b[^<>]*>", re.IGNORECASE)
_HTML_TAG = re.compile(r"</(?:p|a|div|span|b|li|td|font)>|<br\s*/?>", re.IGNORECASE)
_TELLING_TAGS = 10


def html_text(html: str, *, links: bool = False) -> str:
    if (unclosed := html.find("<!--", html.rfind("-->") + 1)) >= 0:  # Old pages end a comment with a bare ">".
        html = html[:unclosed] + html[unclosed:].replace("<!--", "<!")
    tree = HTMLTree.parse(html)
    if tree.body is None or tree.body.tag != "body":
        # All that a frameset says stands in <noframes>, which the parser would keep as raw text.
        tree = HTMLTree.parse(_FRAME_TAG.sub("", html))
    title = " ".join((tree.title or "").split())
    body = extract_plain_text(tree, list_bullets=False, links=links, skip_elements=["title"])
    return f"{title}\n{body}".strip()


def is_html(text: str) -> bool:
    """For a text that was sent as plain."""
    return bool(HTML_START.match(text)) or len(_HTML_TAG.findall(text)) >= _TELLING_TAGS


def xml_charset(content: bytes) -> str | None:
    found = _XML_CHARSET.match(content)
    return declared(found[1].decode()) if found else None


def xml_text(xml: str) -> str:
    from xml.etree import ElementTree

    try:
        root = ElementTree.fromstring(xml.lstrip())
    except ElementTree.ParseError as error:
        raise InputError(f"It is not well-formed XML ({error}). Mend it, or name it .html.") from None
    for element in root.iter():
        if element.tag.rpartition("}")[2].lower() in ("script", "style"):
            element.text = None
    # Feeds carry their articles as escaped HTML.
    pieces = (html_text(piece) if _HTML_TAG.search(piece) else piece.strip() for piece in root.itertext())
    return "\n".join(filter(None, pieces))
