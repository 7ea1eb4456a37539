"""A shard of answers for each shard of texts."""

import contextlib
import functools
import io
import os
import shutil
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import IO, Any, cast

from distributed import Client, WorkerPlugin, get_worker

from fenlei.cluster.shards import Shard, ShardReader, notes_of
from fenlei.errors import ConflictError, InputError
from fenlei.export.reading import opened, read_export
from fenlei.files import check_outside_models, written_whole
from fenlei.fitting.fit import Fit
from fenlei.live.model import LiveModel
from fenlei.sources.records import Records
from fenlei.sources.report import ReadReport

Write = Callable[[Fit, Iterable[Records], IO[bytes], str], None]  # The last is the form.


class SentModel(WorkerPlugin):
    """The model as it is now. Dask hands it to each worker once, also to one that joins later."""

    def __init__(self, path: Path) -> None:
        self.name = f"fenlei-{os.urandom(8).hex()}"
        self._fit: Fit | None = None
        if path.is_file():
            read_export(path)  # A damaged one fails here, and not on every worker.
            self._load = functools.partial(_from_export, path.read_bytes())
        else:
            with contextlib.closing(LiveModel(path, None)) as model, model.follower.fit() as fit:
                self._load = functools.partial(Fit.from_state, *fit.to_state(), fit.settings)

    def setup(self, worker: Any) -> None:
        """Loading waits for the first task, since here it would keep the worker from its heartbeat."""
        self._loading = threading.Lock()

    def fit(self) -> Fit:
        with self._loading:
            if self._fit is None:
                self._fit = self._load()
        return self._fit


def _from_export(content: bytes) -> Fit:
    return opened(io.BytesIO(content), "The export").fit


def targets_of(shards: Sequence[Shard], form: str | None) -> list[Path]:
    """The names of the answers' shards: those of the texts', in this form or else in their own."""
    names = [Path(shard.unpacked_name.with_suffix(f".{form or shard.form}")) for shard in shards]
    for name, count in Counter(names).most_common(1):
        if count > 1:
            raise InputError(f"The answers of {count} shards would be named {name}. Rename one of them.")
    return names


def classify_shards(
    client: Client, model: SentModel, targets: Mapping[Shard, Path], options: Mapping[str, Any], write: Write
) -> list[str]:
    """Write each shard's answers to its target. Returns the notes on what was met."""
    client.register_plugin(model)
    try:
        task = functools.partial(_classify, model=model.name, options={**options, "labels": "ignored"}, write=write)
        return notes_of(client.gather(client.map(task, list(targets), list(targets.values()), key=model.name)))
    finally:
        if client.status == "running":
            client.unregister_worker_plugin(model.name)


def _classify(shard: Shard, target: Path, model: str, options: Mapping[str, Any], write: Write) -> ReadReport:
    """A task that runs again replaces its file, so no record comes twice."""
    reader = ShardReader(options)
    with written_whole(target) as stream:
        write(cast(SentModel, get_worker().plugins[model]).fit(), reader.records(shard), stream, target.suffix[1:])
    return reader.report


@contextlib.contextmanager
def new_folder(folder: Path, names: Sequence[Path]) -> Iterator[list[Path]]:
    """Places for files of these names. The folder appears when the block ends well, with them and nothing else."""
    if os.path.lexists(folder):
        raise ConflictError(f"{folder} already exists. Name a new folder for the answers.")
    check_outside_models(folder)
    partial = folder.absolute().with_name(f".{os.urandom(6).hex()}.partial")
    try:
        partial.mkdir()
    except OSError as error:
        raise InputError(f"Cannot write {folder}: {error.strerror}. Check its folder and your access.") from None
    try:
        # A worker that is killed leaves half a file beside its target.
        places = [partial / f"{number}{name.suffix}" for number, name in enumerate(names)]
        yield places
        for place, name in zip(places, names, strict=True):
            (partial / "whole" / name).parent.mkdir(parents=True, exist_ok=True)
            place.rename(partial / "whole" / name)
        (partial / "whole").rename(folder)
    finally:
        shutil.rmtree(partial, ignore_errors=True)
