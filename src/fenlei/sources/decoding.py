"""Bytes to text. Resiliparse names the encoding, unless the user or the format does."""

import itertools
import re
from collections import Counter
from typing import IO

from resiliparse.parse.encoding import bytes_to_str, detect_encoding, map_encoding_to_html5

_BLOCK, _TELLING_BLOCKS = 1 << 16, 16
# The detector grows sure with each character that fits, and a single é is not enough for it.
_READINGS, _OPENING, _ASCII = 4, 1000, bytes(range(128))
# It takes UTF-8's plane 1, where the emoji are, for broken bytes. So it is shown them in plane 2.
_PLANE_1, _PLANE_2 = re.compile(rb"\xf0[\x90-\x9f]"), b"\xf0\xa0"


def declared(charset: str | None) -> str | None:
    """The codec for a charset's name, as browsers take it: text that says gb2312 may hold any Chinese character."""
    codec = map_encoding_to_html5(charset.encode("ascii", "ignore").decode(), fallback_utf8=False) if charset else None
    return "gb18030" if codec == "gbk" else codec


def decode(content: bytes, encoding: str | None = None, met: Counter[str] | None = None, *, html: bool = False) -> str:
    """The text, with Unix line ends. Its encoding is counted in `met`."""
    encoding = encoding or _detected(content, html=html)
    if met is not None:
        met["ascii" if content.isascii() else encoding] += 1
    text: str = bytes_to_str(content, encoding, errors="replace", fallback_encodings=())
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def stream_encoding(stream: IO[bytes]) -> str:
    """The encoding of a file that may not fit in memory."""
    blocks = iter(lambda: stream.read(_BLOCK), b"")
    telling = list(itertools.islice(itertools.filterfalse(bytes.isascii, blocks), _TELLING_BLOCKS))
    return _detected(b"".join(telling)) if telling else "ascii"


def _detected(content: bytes, *, html: bool = False) -> str:
    shown = content
    if not content.isascii():
        is_telling = len(content[:_OPENING].translate(None, _ASCII)) > _OPENING // 4
        shown = _PLANE_1.sub(_PLANE_2, content) * (1 if is_telling else _READINGS)
    # The HTML5 names lack some that it detects, such as Korean cp949, and would give UTF-8 for them.
    return detect_encoding(shown, max_len=0, html5_compatible=False, from_html_meta=html) or "utf-8"
