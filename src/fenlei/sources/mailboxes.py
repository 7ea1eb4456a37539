"""Files of one message or, as mbox, of many."""

import itertools
import re
from collections.abc import Iterator

from fenlei.sources import limits
from fenlei.sources.file import BLOCK, File
from fenlei.sources.mail import message_text
from fenlei.sources.records import Records

# Stricter than the standard `mailbox`, which cuts a message at any sentence that begins with "From ".
_NEXT_MESSAGE = re.compile(rb"\n(?=From [^\n]{0,300}\d:\d\d[^\n]{0,60}\n[!-9;-~]+:)")
_QUOTED_FROM = re.compile(rb"\n>(>*From )")


def read_message(file: File) -> Iterator[Records]:
    yield Records(file.place, [_text(file, file.content(way_out="Take it out."))])


def read_mbox(file: File) -> Iterator[Records]:
    messages = (_QUOTED_FROM.sub(rb"\n\1", message) for message in _messages(file))
    first = list(itertools.islice(messages, 2))
    if len(first) == 1 and file.suffix != ".mbox":
        yield Records(file.place, [_text(file, first[0])])
        return
    for number, message in enumerate(itertools.chain(first, messages), 1):
        with file.report.at(f"{file.place}, message {number}"):
            yield Records(file.place, [_text(file, message)], "message", [number])


def _messages(file: File) -> Iterator[bytes]:
    pending = bytearray()
    with file.open() as stream:
        while block := stream.read(BLOCK):
            searched, start = max(0, len(pending) - 1000), 0
            pending += block
            for cut in [found.end() for found in _NEXT_MESSAGE.finditer(pending, searched)]:
                yield bytes(pending[start:cut])
                start = cut
            del pending[:start]
            limits.check_size(len(pending), "A message", "Take it out.")
    yield bytes(pending)


def _text(file: File, content: bytes) -> str:
    return message_text(content, encoding=file.options.encoding, met=file.report.encodings)
