"""`evaluate`."""

from fenlei.cli.inputs import Sources, in_batches, read_sources
from fenlei.cli.options import AsJson, Model, open_model
from fenlei.cli.output import json_line, print_table
from fenlei.document import at_origin, checked_document
from fenlei.errors import InputError


def evaluate(model: Model, sources: Sources, as_json: AsJson = False) -> None:
    """Score a model on labelled documents."""
    from fenlei.evaluation.metrics import Tally

    tally = Tally()
    with open_model(model) as classifier:
        for batch in in_batches(map(checked_document, read_sources(sources))):
            for document, prediction in zip(batch, classifier.classify_many([one.text for one in batch]), strict=True):
                if not document.labels:
                    raise InputError(at_origin(document.origin, "It has no label to compare the answer with."))
                tally.add(document.labels, prediction.labels)
    if not tally.documents:
        raise InputError("The sources hold no document to evaluate on. Check the paths.")
    summary = tally.summary()
    if as_json:
        print(json_line(summary))
        return
    by_label = summary.pop("labels")
    print_table(
        [
            ("label", "precision", "recall", "f1", "documents"),
            *((name, *row.values()) for name, row in by_label.items()),
        ]
    )
    print()
    print_table(summary.items())
