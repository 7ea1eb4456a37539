"""Whatever has happened to a file, reading it gives documents or an `InputError`."""

import contextlib
import io
import random
import tarfile
import zipfile
from email.message import EmailMessage

import pytest

from fenlei import InputError, read
from tests.sources.test_folders import FILES, as_zip
from tests.sources.test_pages_and_mail import PAGES, RESPONSE, as_warc
from tests.sources.test_tables import SAVED

TELLING = [
    *(bytes([code]) for code in b'\0\r\n\t ",;:[]{}\\<>&=\xff\x80'),
    *b"\\ud800 null 1e999 NaN [[]] {} =?utf-16?b? =?x?q? ?= <!-- &#0; __label__ sep= \xef\xbb\xbf".split(b" "),
    *(b"\nFrom a 1:11\nTo: b\n", b"; charset=idna", b"; charset*=x'y'%ff", b"; name*0*=utf-7''+2AA-", b"9" * 5000),
]


def as_tar(files):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w") as archive:
        for name, text in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(text.encode())
            archive.addfile(entry, io.BytesIO(text.encode()))
    return content.getvalue().rstrip(b"\0") + bytes(1024)


def mail_with_parts():
    message = EmailMessage()
    message["From"], message["Subject"] = "安 <ann@example.org>", "股市午后大涨"
    message.set_content("午饭 at noon", charset="gbk")
    message.add_alternative("<p>café</p>", subtype="html", cte="quoted-printable")
    message.set_boundary("inner")
    message.add_attachment(b"\0\1", "image", "png", filename="图.png")
    message.set_boundary("outer")
    return message.as_bytes()


SEEDS = {
    **SAVED,
    **PAGES,
    "crawl.warc": as_warc(RESPONSE, RESPONSE),
    "folder.zip": as_zip(FILES),
    "folder.tar": as_tar(FILES),
    "parts.eml": mail_with_parts(),
    "two.mbox": (b"From ann Mon Jan  1 10:00:00 2024\n" + mail_with_parts()) * 2,
    "fasttext.txt": "__label__a one\n__label__b __label__c 二\nthree __label__a\n",
    "lines.txt": "a,one, two\nb,three\na,four\nb,five, six, seven\n",
    "listed.jsonl": '{"id": 1.10, "text": "a", "labels": ["x", 2], "weight": 2, "batch": "b"}\n' * 2,
}


def mutated(content, chance):
    if content.startswith(b"PK") and chance.random() < 0.7:  # Otherwise a checksum would stop most of them.
        with zipfile.ZipFile(io.BytesIO(content)) as package:
            parts = {name: package.read(name) for name in package.namelist()}
        name = chance.choice(list(parts))
        return as_zip(parts | {name: mutated(parts[name], chance)})
    for _ in range(chance.randint(1, 3)):
        at, other = (chance.randrange(len(content) + 1) for _ in range(2))
        piece = chance.choice([chance.choice(TELLING), chance.randbytes(1), content[other : other + 20], b""])
        content = content[:at] + piece + content[at + chance.choice([0, len(piece), len(piece), 1, 9, other]) :]
    return content


@pytest.mark.parametrize("name", SEEDS)
def test_a_mangled_file_gives_documents_or_a_clear_error(save, name):
    chance, seed = random.Random(name), save(name, SEEDS[name]).read_bytes()
    for turn in range(30):
        with contextlib.suppress(InputError):
            documents = read(save(name, mutated(seed, chance)), skip_bad=bool(turn % 2))
            assert all(document.text.strip() for document in documents)
