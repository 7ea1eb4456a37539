"""`serve`."""

import io
from importlib.util import find_spec
from typing import TYPE_CHECKING, Annotated

import typer

from fenlei.cli.options import KeepLast, MaxAge, Model, limits
from fenlei.errors import FenleiError, SettingsError

if TYPE_CHECKING:
    from fenlei.decision.predictions import Predictions
    from fenlei.sources.records import Records

Token = Annotated[
    str | None,
    typer.Option(envvar="FENLEI_TOKEN", help="The server's secret. Other users can see options, so use the variable."),
]

_EXTRA = ("fastapi", "uvicorn", "prometheus_client")


def serve(
    model: Model,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any that is free.")] = 8000,
    host: Annotated[str, typer.Option(help="Any address but loopback needs a token.")] = "127.0.0.1",
    token: Token = None,
    read_only: Annotated[bool, typer.Option("--read-only", help="Refuse every change.")] = False,
    create: Annotated[bool, typer.Option("--create", help="Start an empty model if there is none.")] = False,
    keep_last: KeepLast = None,
    max_age: MaxAge = None,
) -> None:
    """Serve a model over HTTP, with a page to try and correct it."""
    if not all(map(find_spec, _EXTRA)):
        raise FenleiError("The server's libraries are missing. In fenlei's folder, run: pip install '.[server]'")
    from fenlei.classifier import Classifier
    from fenlei.server import running
    from fenlei.server.guard import Access

    access, wanted = Access(token, read_only), limits(keep_last, max_age)
    if wanted and read_only:
        raise SettingsError("--keep-last and --max-age delete documents. Leave them out, or --read-only.")
    with running.listen(host, port, access) as listener, Classifier(model, create=create) as classifier:
        if wanted:
            classifier.configure(**wanted)
        access = Access(token, read_only or classifier.frozen)
        running.serve(classifier, listener, access, json_lines)


def json_lines(batch: list[Records], answers: Predictions, top: int | None, several_labels: bool) -> bytes:
    """The server's rows are those of `classify`."""
    from fenlei.cli.results.json_lines import JsonLines

    return JsonLines(io.BytesIO(), top, several_labels=several_labels).render(batch, answers).tobytes()
