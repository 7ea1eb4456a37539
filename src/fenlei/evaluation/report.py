"""Evaluations as one HTML file that needs nothing else."""

from collections.abc import Mapping
from typing import Any

import jinja2

from fenlei.evaluation.evaluating import Evaluation


def render_report(
    title: str, evaluations: Mapping[str, Evaluation], comparison: Mapping[str, Any] | None = None
) -> bytes:
    """A section for each evaluation, after a table of the methods' figures over folds if there is one."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("fenlei.evaluation", ""), autoescape=True, undefined=jinja2.StrictUndefined
    )
    environment.filters["percent"] = lambda fraction: f"{100 * fraction:.1f}"
    sections = [(name, evaluation.summary(), evaluation.mistakes) for name, evaluation in evaluations.items()]
    page = environment.get_template("report.html").render(title=title, sections=sections, comparison=comparison)
    return page.encode("utf-8", "replace")
