"""`train` and `add`."""

import shutil
from typing import TYPE_CHECKING, Annotated, Any

import typer

from fenlei.cli.cluster import Cluster, train_on
from fenlei.cli.inputs import Inputs, reads_sources
from fenlei.cli.options import Assignments, KeepLast, MaxAge, Model, limits, open_model, parse_assignments
from fenlei.cli.output import counted, note, printable
from fenlei.errors import ConflictError, InputError
from fenlei.settings import METHODS, Settings

if TYPE_CHECKING:
    from fenlei.classifier import Classifier

Batch = Annotated[str | None, typer.Option(help="Name this import, so that `remove --batch` can withdraw it.")]


@reads_sources
def train(
    model: Model,
    sources: Inputs,
    method: Annotated[str | None, typer.Option(help=f"One of: {', '.join(METHODS)}.")] = None,
    multi_label: Annotated[bool, typer.Option("--multi-label", help="A text may have any number of labels.")] = False,
    hierarchy: Annotated[str | None, typer.Option(metavar="SEP", help="Labels are paths, split by this.")] = None,
    assignments: Assignments = None,
    batch: Batch = None,
    keep_last: KeepLast = None,
    max_age: MaxAge = None,
    cluster: Cluster = None,
) -> None:
    """Create a model from labelled documents. With --cluster it is an export."""
    from fenlei.classifier import Classifier

    given = {"method": method, "multi_label": multi_label, "hierarchy": hierarchy}
    settings: dict[str, Any] = parse_assignments(assignments) | {name: value for name, value in given.items() if value}
    settings |= limits(keep_last, max_age)
    checked = Settings().changed(settings)
    if cluster is not None:
        if batch is not None or checked.keep_last or checked.max_age:
            raise InputError("A cluster trains an export, which holds no documents for --batch, keep_last or max_age.")
        train_on(cluster, model, sources, checked)
        return
    if model.is_file():
        raise ConflictError(f"{model} is a file. Give the new model's folder first, and then the sources.")
    try:
        model.mkdir(parents=True)
    except FileExistsError:
        raise ConflictError(f"{model} already exists. Extend it with `fenlei add`, or choose another path.") from None
    try:
        with Classifier(model, **settings) as classifier:
            _import(classifier, sources, batch, replace=False)
            if not len(classifier):
                raise InputError("The sources hold no document to train on. Check the paths.")
    except BaseException as error:
        shutil.rmtree(model)
        if isinstance(error, KeyboardInterrupt):
            note(f"Training was not finished, so {printable(str(model))} was removed again.")
        raise


@reads_sources
def add(
    model: Model,
    sources: Inputs,
    batch: Batch = None,
    replace: Annotated[bool, typer.Option("--replace", help="Overwrite known documents that differ.")] = False,
    keep_last: KeepLast = None,
    max_age: MaxAge = None,
) -> None:
    """Add labelled documents to a model. Known ones stay as they are."""
    with open_model(model) as classifier:
        _import(classifier, sources, batch, replace=replace, **limits(keep_last, max_age))


def _import(classifier: Classifier, sources: Inputs, batch: str | None, *, replace: bool, **changes: object) -> None:
    settings = classifier.settings
    documents = sources.documents(hierarchy=settings.hierarchy, multi_label=settings.multi_label)
    if batch is not None:
        documents = (document._replace(batch=batch) for document in documents)
    report = classifier.add_documents(documents, replace=replace, **changes)
    outcomes = {"repeated": report.repeated, "replaced": report.replaced, "retired": len(report.retired)}
    others = "".join(f", {count:,} {outcome}" for outcome, count in outcomes.items() if count)
    note(f"{counted(report.added, 'document')} added{others}. The model has {counted(len(classifier), 'document')}.")
    for warning in report.warnings():
        note(warning)
