"""`evaluate` and `compare`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from fenlei.cli.inputs import Inputs, in_batches, reads_sources
from fenlei.cli.options import AsJson, Assignments, Model, open_model, parse_assignments
from fenlei.cli.output import json_line, print_table
from fenlei.errors import InputError
from fenlei.settings import METHODS

_WIDEST_MATRIX, _CONFUSIONS_SHOWN = 20, 15
_FIGURES = ("accuracy", "micro_precision", "micro_recall", "micro_f1", "macro_precision", "macro_recall", "macro_f1")


def _check_report_path(path: Path | None) -> Path | None:
    """Before the work, and so that a slip of the hand overwrites no data file."""
    if path is not None and (path.suffix.lower() not in (".html", ".htm") or not path.parent.is_dir()):
        raise InputError(f"Cannot write a report to {path}. Name a .html file in a folder that exists.")
    return path


Report = Annotated[
    Path | None, typer.Option(metavar="FILE.html", callback=_check_report_path, help="Also write a report with charts.")
]


@reads_sources
def evaluate(model: Model, sources: Inputs, as_json: AsJson = False, report: Report = None) -> None:
    """Score a model on labelled documents."""
    from fenlei.evaluation.evaluating import Evaluation

    evaluation = Evaluation(explain_mistakes=report is not None)
    with open_model(model) as classifier:
        settings = classifier.settings
        for batch in in_batches(sources.documents(hierarchy=settings.hierarchy)):
            evaluation.add(classifier, batch)
    summary = evaluation.summary()
    if report is not None:
        from fenlei.evaluation.report import render_report

        report.write_bytes(render_report(f"Evaluation of {model.name}", {settings.method: evaluation}))
    if as_json:
        print(json_line(summary))
    else:
        _print_evaluation(summary, several_labels=bool(settings.multi_label))


@reads_sources
def compare(
    sources: Inputs,
    methods: Annotated[str, typer.Option(metavar="A,B", help="The methods to compare.")] = ",".join(METHODS),
    folds: Annotated[int, typer.Option(min=2, help="How many parts the documents are dealt into.")] = 10,
    assignments: Assignments = None,
    as_json: AsJson = False,
    report: Report = None,
) -> None:
    """Cross-validate several methods on labelled documents."""
    from fenlei.evaluation import comparing

    settings = parse_assignments(assignments)
    results = comparing.compare(
        sources.documents(hierarchy=settings.get("hierarchy", "")),
        [name.strip() for name in methods.split(",")],
        folds=folds,
        settings=settings,
        explain_mistakes=report is not None,
    )
    summaries = {method: result.summary() for method, result in results.items()}
    if report is not None:
        from fenlei.evaluation.report import render_report

        evaluations = {method: result.open_test for method, result in results.items()}
        report.write_bytes(render_report(f"{folds}-fold cross-validation", evaluations, summaries))
    if as_json:
        print(json_line({"folds": folds, "methods": summaries}))
        return
    shown = ("accuracy", "micro_f1", "macro_f1", "closed_micro_f1", "closed_macro_f1", "training_seconds")
    rows = [
        (method, *(_spread(figures[name]) for name in shown), _spread(figures["seconds_per_text"], 1e6, places=1))
        for method, figures in summaries.items()
    ]
    print_table([("method", *shown, "µs_per_text"), *rows])


def _spread(figure: Mapping[str, float], factor: float = 1, places: int = 3) -> str:
    return f"{factor * figure['mean']:.{places}f} ±{factor * figure['spread']:.{places}f}"


def _print_evaluation(summary: dict[str, Any], *, several_labels: bool) -> None:
    by_label = [{"label": label, **row} for label, row in summary["labels"].items()]
    for rows in (by_label, _confusion_rows(summary), summary["coverage"], summary["levels"]):
        if rows:
            print_table([rows[0].keys(), *(row.values() for row in rows)])
            print()
    names = ["documents", "abstained", *_FIGURES, *["precision_at_1"] * several_labels, "calibration_error"]
    print_table(
        [*((name, summary[name]) for name in names), ("µs_per_text", f"{1e6 * summary['seconds_per_text']:.1f}")]
    )
    if seen := summary["seen_in_training"]:
        unseen = summary["unseen"]
        others = f" Without them: accuracy {unseen['accuracy']:.3f}, macro_f1 {unseen['macro_f1']:.3f}."
        print(f"\n{seen:,} of the texts also stand in the training set.{others if unseen['documents'] else ''}")


def _confusion_rows(summary: dict[str, Any]) -> list[dict[str, Any]]:
    """The whole matrix where it fits a terminal, and else its largest mistakes."""
    labels, confusion = list(summary["labels"]), summary["confusion"]
    if len(labels) <= _WIDEST_MATRIX:
        headings = {label: str(number) for number, label in enumerate(labels, 1)} | {"": "none"}
        return [
            {"true \\ answer": f"{headings[label]:>2} {label}"}
            | {heading: confusion.get(label, {}).get(answer, "·") for answer, heading in headings.items()}
            for label in labels
        ]
    mistakes = [
        {"true": label, "answer": answer or "(none)", "documents": count}
        for label, row in confusion.items()
        for answer, count in row.items()
        if answer != label
    ]
    return sorted(mistakes, key=lambda row: -row["documents"])[:_CONFUSIONS_SHOWN]
