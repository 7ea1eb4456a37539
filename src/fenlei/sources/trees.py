"""What the paths in a folder or an archive mean: which files count, and under which labels."""

import os
import unicodedata
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, NamedTuple

from fenlei.sources.decoding import decode
from fenlei.sources.report import ReadReport

_SYSTEM_NAMES = {"thumbs.db", "ehthumbs.db", "desktop.ini", "__macosx", "$recycle.bin", "icon\r", "__pycache__"}
_MAILDIR_PARTS = ("cur", "new")
_BUFFER = 4096  # Long reads go past it, and a larger one is filled in vain at each jump within an archive.


class Member(NamedTuple):
    parts: tuple[str, ...]  # The path below the folder.
    place: str
    opener: Callable[[], IO[bytes]]
    is_mail: bool = False


def folder_members(folder: Path, report: ReadReport) -> list[Member]:
    found = list(_walk(str(folder), (), {os.path.realpath(folder)}, report))
    paths = readable_names(["/".join(parts) for parts, _ in found])
    return [
        Member(tuple(path.split("/")), place, disk_opener(place)) for path, (_, place) in zip(paths, found, strict=True)
    ]


def disk_opener(place: str) -> Callable[[], IO[bytes]]:
    return lambda: open(place, "rb", _BUFFER)  # noqa: PTH123


def _walk(
    folder: str, parts: tuple[str, ...], above: set[str], report: ReadReport
) -> Iterator[tuple[tuple[str, ...], str]]:
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError as error:
        report.reject(folder, f"{error.strerror}. Check your access to it.")
        return
    for entry in entries:
        if entry.is_file():
            yield (*parts, entry.name), entry.path
        elif _is_hidden(entry.name) and not any(Path(entry.path, part).is_dir() for part in _MAILDIR_PARTS):
            continue
        elif entry.is_dir() and (real := os.path.realpath(entry.path)) not in above:
            yield from _walk(entry.path, (*parts, entry.name), above | {real}, report)
        else:
            report.pass_over(entry.path, "broken link, loop or device")


def readable_names(names: list[str]) -> list[str]:
    """File names as text. Those in a foreign encoding, as Windows leaves in a zip, are decoded together."""
    foreign = [name for name in names if not name.isascii() and name.encode(errors="ignore").decode() != name]
    raw = b"\0\n".join(name.encode(errors="surrogateescape") for name in foreign)
    decoded = dict(zip(foreign, decode(raw).split("\0\n"), strict=False)) if foreign else {}
    return [unicodedata.normalize("NFC", decoded.get(name, name)) for name in names]


def documents_among(members: list[Member]) -> list[Member]:
    """Without hidden and system files, and with each Maildir as a plain folder of its messages."""
    maildirs = {
        member.parts[:-2]
        for member in members
        if member.parts[-2:-1] in (("cur",), ("new",)) and _is_maildir_name(member.parts[-1])
    }
    kept = []
    for member in members:
        *folders, name = member.parts
        if tuple(folders[:-1]) in maildirs and folders and folders[-1] in _MAILDIR_PARTS:
            # Subfolders are named .Work.Travel, and the flags after the colon change as a message is read.
            folders = [level for own in folders[:-1] for level in (own[1:].split(".") if own[0] == "." else [own])]
            member = member._replace(parts=(*folders, name.partition(":2,")[0]), is_mail=True)
        elif tuple(folders) in maildirs or (folders[-1:] == ["tmp"] and tuple(folders[:-1]) in maildirs):
            continue
        if not any(map(_is_hidden, member.parts)):
            kept.append(member)
    if () in maildirs and len(maildirs) > 1:
        return [one._replace(parts=("INBOX", *one.parts)) if len(one.parts) == 1 else one for one in kept]
    return kept


def _is_maildir_name(name: str) -> bool:
    seconds, _, rest = name.partition(".")
    return ":2," in name or (len(seconds) >= 9 and seconds.isdecimal() and "." in rest)


def _is_hidden(name: str) -> bool:
    return name.startswith((".", "~$")) or name.lower() in _SYSTEM_NAMES
