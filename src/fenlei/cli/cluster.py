"""What `--cluster` does in `classify` and `train`."""

import importlib.util
import os
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from fenlei.cli.inputs import Inputs
from fenlei.cli.output import counted, note, printable
from fenlei.errors import ConflictError, FenleiError
from fenlei.settings import Settings

Cluster = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Work on a Dask cluster, shard by shard: tcp://HOST:PORT, or local."),
]


def classify_on(
    address: str, model: Path, sources: Inputs, form: str | None, output: Path, write: Callable[..., None]
) -> None:
    _check_extra()
    from fenlei.cluster.classifying import SentModel, classify_shards, new_folder, targets_of
    from fenlei.cluster.connection import connected
    from fenlei.cluster.shards import shards_of

    shards, sent = shards_of(sources.paths), SentModel(model.expanduser().absolute())
    with new_folder(output, targets_of(shards, form)) as places, connected(address) as client:
        notes = classify_shards(client, sent, dict(zip(shards, places, strict=True)), sources.options, write)
    for line in (*notes, f"Wrote {counted(len(shards), 'shard')} to {output}."):
        note(printable(line))


def train_on(address: str, model: Path, sources: Inputs, settings: Settings) -> None:
    _check_extra()
    from fenlei.cluster.connection import connected
    from fenlei.cluster.shards import shards_of
    from fenlei.cluster.training import check_settings, train
    from fenlei.files import written_whole

    check_settings(settings)
    if os.path.lexists(model):
        raise ConflictError(f"{model} already exists. Choose another path.")
    shards = shards_of(sources.paths)
    with written_whole(model) as stream, connected(address) as client:  # A bad path fails before the work.
        exported, documents, repeated, notes = train(client, shards, settings, sources.options)
        stream.write(exported.content)
    others = f", {repeated:,} repeated" if repeated else ""
    result = f"Trained on {counted(documents, 'document')}{others}. {model} is an export, which takes no changes."
    for line in (*notes, result):
        note(printable(line))


def _check_extra() -> None:
    if not importlib.util.find_spec("distributed"):
        raise FenleiError("The cluster's libraries are missing. In fenlei's folder, run: pip install '.[cluster]'")
