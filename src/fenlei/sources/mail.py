"""One mail message as text. It imports nothing heavy, since a filter starts anew for each message."""

import binascii
import email
import functools
import re
from collections import Counter
from collections.abc import Iterator
from email.message import Message

from fenlei.document import LONGEST_TEXT
from fenlei.errors import InputError
from fenlei.sources import limits
from fenlei.sources.decoding import declared, decode
from fenlei.sources.markup import html_text, is_html

# Only these count, so no filter's verdict and no mail reader's flag can stand in for the label.
_EVIDENCE = {
    *("from", "sender", "reply-to", "to", "cc", "return-path", "received", "message-id"),
    *("list-id", "organization", "x-mailer", "user-agent"),
}
_USED = {*_EVIDENCE, "subject", "content-type", "content-transfer-encoding", "content-disposition"}
_HEAD = re.compile(rb"(?:From .*\n)?(?:[!-9;-~]+:.*\n(?:[ \t].*\n)*+)++\r?\n")
_HEADER = re.compile(r"^([!-9;-~]+):(.*(?:\n[ \t].*)*)", re.M)
_VERDICT_IN_SUBJECT = re.compile(r"^\s*(\*+ ?spam ?\*+|[\[{(]spam\??[\]})]|\[垃圾邮件\])\s*", re.I)
_ENCODED_WORD = re.compile(rb"=\?([\w.:-]+)(?:\*[\w-]+)?\?([bq])\?([^?]*)\?=(?:\s+(?==\?))?", re.I)
_TOO_DEEP = f"The message nests its parts over {limits.DEEPEST_MESSAGE} deep. Take it out."


def message_text(content: bytes, *, encoding: str | None = None, met: Counter[str] | None = None) -> str:
    """The subject, the sender and routing headers, the text that a reader sees, and the names of attachments.

    `encoding` is for the parts that declare none. The encodings of the body are counted in `met`.
    """
    limits.check_size(len(content), "The message", "Take it out.")
    try:
        message = _parsed(content.removeprefix(b"\xef\xbb\xbf"))
        return "\n".join(_message_lines(message, encoding, met, 0)).strip()[:LONGEST_TEXT]
    except RecursionError:
        raise InputError(_TOO_DEEP) from None
    except InputError:
        raise
    except ValueError as error:  # The standard parser trusts the charset and the number in a parameter's name.
        raise InputError(f"A header of the message cannot be read ({error}). Take it out.") from None


def _parsed(content: bytes) -> Message:
    """Most messages have one part, and need not go through the standard parser, which is slow for each line."""
    if head := _HEAD.match(content):
        message = Message()
        for name, value in _HEADER.findall(head[0].decode("ascii", "surrogateescape")):
            if name.lower() in _USED:
                message.set_raw(name, value.strip())
        if message.get_content_maintype() not in ("multipart", "message"):
            message.set_payload(content[head.end() :].decode("ascii", "surrogateescape"))
            return message
    return email.message_from_bytes(content)


def _message_lines(message: Message, encoding: str | None, met: Counter[str] | None, depth: int) -> Iterator[str]:
    charset = next(filter(None, map(_charset, message.walk())), encoding)
    headers = [(name.lower(), value) for name, value in message.raw_items()]
    for name, value in headers:
        if name == "subject":
            yield _VERDICT_IN_SUBJECT.sub("", _header_text(value, charset))
    yield from (f"{name}: {_header_text(value, charset)}" for name, value in headers if name in _EVIDENCE)
    yield ""
    yield from _body(message, encoding, met, depth)


def _body(part: Message, encoding: str | None, met: Counter[str] | None, depth: int) -> Iterator[str]:
    if depth > limits.DEEPEST_MESSAGE:
        raise InputError(_TOO_DEEP)
    if part.is_multipart():
        read = _message_lines if part.get_content_maintype() == "message" else _body
        children = (child for child in part.get_payload() if isinstance(child, Message))
        texts = ["\n".join(read(child, encoding, met, depth + 1)) for child in children]
        # Alternatives should say the same, but one is often a stub.
        yield from [max(texts, key=len, default="")] if part.get_content_subtype() == "alternative" else texts
        return
    if _may_have_name(part) and (name := part.get_filename()):
        yield _header_text(name, encoding)
    # A multipart whose boundary never comes is one text.
    if part.get_content_maintype() in ("text", "multipart") and isinstance(
        content := part.get_payload(decode=True), bytes
    ):
        says_html = part.get_content_subtype() == "html"
        text = decode(content, _charset(part) or encoding, met, html=says_html)
        yield html_text(text, links=True) if says_html or is_html(text) else text


def _may_have_name(part: Message) -> bool:
    """Parsing parameters is slow, and few parts have a name."""
    return any("name" in value.lower() for name, value in part.raw_items() if name[:8].lower() == "content-")


def _charset(part: Message) -> str | None:
    return _charset_in(str(part.get("content-type", "")))


@functools.lru_cache(32)
def _charset_in(content_type: str) -> str | None:
    """Mail programs write us-ascii when they were told nothing."""
    part = Message()
    part.set_raw("content-type", content_type)
    charset = part.get_content_charset()
    return None if charset == "us-ascii" else declared(charset)


def _header_text(value: str, charset: str | None) -> str:
    """Unlike `email.header`, this joins the bytes of adjacent words and takes raw bytes beside them."""
    if value.isascii() and "=?" not in value:
        return " ".join(value.split())
    raw = value.encode("utf-8", "surrogateescape")
    pieces: list[tuple[str | None, bytearray]] = []
    position = 0
    for word in _ENCODED_WORD.finditer(raw):
        if word.start() > position:
            pieces.append((charset, bytearray(raw[position : word.start()])))
        codec, position = declared(word[1].decode()), word.end()
        if not pieces or pieces[-1][0] != codec:
            pieces.append((codec, bytearray()))
        pieces[-1][1].extend(_word_bytes(word[3], is_base64=word[2] in b"bB"))
    pieces.append((charset, bytearray(raw[position:])))
    return " ".join("".join(decode(bytes(content), codec) for codec, content in pieces).split())


def _word_bytes(payload: bytes, *, is_base64: bool) -> bytes:
    try:
        return binascii.a2b_base64(payload + b"==") if is_base64 else binascii.a2b_qp(payload, header=True)
    except binascii.Error:
        return payload
