"""The files of a job. The client lists them, and a worker reads each by the same path."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from fenlei.errors import ClusterError, InputError
from fenlei.sources.archives import COMPRESSIONS
from fenlei.sources.reading import Reading
from fenlei.sources.records import Records
from fenlei.sources.report import ReadReport
from fenlei.sources.trees import documents_among, folder_members

_FORMS = {".parquet": "parquet", ".pq": "parquet", ".jsonl": "jsonl", ".ndjson": "jsonl"}


class Shard(NamedTuple):
    path: Path  # Absolute.
    name: PurePosixPath  # Below the folder that all of the job's shards share.
    size: int  # In bytes.

    @property
    def unpacked_name(self) -> PurePosixPath:
        return self.name.with_suffix("") if self.name.suffix.lower() in COMPRESSIONS else self.name

    @property
    def form(self) -> str | None:
        return _FORMS.get(self.unpacked_name.suffix.lower())


def shards_of(sources: Sequence[Path]) -> list[Shard]:
    """In the order in which one machine would read them."""
    sources = [Path(os.path.abspath(source)) for source in sources]  # noqa: PTH100
    paths = list(dict.fromkeys(path for source in sources for path in _files(source)))
    if not paths:
        raise InputError("There is no shard. Give Parquet or JSON Lines files, or folders of them.")
    base = sources[0] if len(sources) == 1 and sources[0].is_dir() else os.path.commonpath([s.parent for s in sources])
    shards = [Shard(path, PurePosixPath(path.relative_to(base)), path.stat().st_size) for path in paths]
    for shard in shards:
        if shard.form is None:
            raise InputError(f"{shard.path}: A cluster reads only .parquet and .jsonl files. Convert it, or move it.")
    return shards


def _files(source: Path) -> list[Path]:
    if source.is_file():
        return [source]
    if not source.is_dir():
        raise InputError(f"There is no file or folder {source}. Check the path.")
    members = documents_among(folder_members(source, ReadReport()))
    # Spark and its like leave _SUCCESS and _temporary/ beside the shards.
    return [Path(member.place) for member in members if not any(part.startswith("_") for part in member.parts)]


class ShardReader:
    """Reads shards on a worker, each as if it had been named alone, with one report on all."""

    def __init__(self, options: Mapping[str, Any]) -> None:
        self._given, first = options, Reading((), **options)
        self.options, self.report = first.options, first.report

    def records(self, shard: Shard) -> Iterator[Records]:
        if not shard.path.is_file() or shard.path.stat().st_size != shard.size:
            raise ClusterError(
                f"A worker finds {shard.path} missing or changed. Put the shards where every machine has them "
                "under the same path, and leave them as they are during the job."
            )
        reading = Reading([shard.path], **self._given)
        reading.report = self.report
        for records in reading.records():
            records.path = str(shard.name)  # A row without an id is known by this and its number.
            yield records


def notes_of(reports: Iterable[ReadReport]) -> list[str]:
    whole = ReadReport()
    for report in reports:
        whole.choices += report.choices
        whole.encodings += report.encodings
        whole.bad += report.bad
        for reason, places in report.passed_over.items():
            whole.passed_over[reason] += places
    return whole.notes()
