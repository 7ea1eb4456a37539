"""A live model to an export, with a report."""

import re
from pathlib import Path
from typing import NamedTuple

from fenlei.errors import FrozenError, InputError
from fenlei.export.loss import Loss, held_out_loss
from fenlei.export.writing import export_of, save
from fenlei.live.frozen import FrozenModel
from fenlei.live.model import LiveModel

_MOST_TO_MEASURE_ON = 50_000
_SIZE = re.compile(r"(\d{1,18}(?:\.\d+)?) *(?:([kmg])(i)?)?b?", re.IGNORECASE)


class ExportReport(NamedTuple):
    size: int  # In bytes.
    kept_terms: int
    terms: int
    loss: Loss | None  # None if no term was dropped, or if it was not measured.


def export(model: LiveModel, path: Path, max_size: int | str | None, *, measure: bool) -> ExportReport:
    if isinstance(model, FrozenModel):
        raise FrozenError(f"{model.path} is an export already. Copy it, or export the model that it came from.")
    budget, documents = None if max_size is None else _bytes(max_size), model.size()
    with model.follower.fit() as fit:
        exported, settings = export_of(fit, max_size=budget, documents=documents), fit.settings
    save(exported, path)
    loss = None
    if measure and exported.kept_terms < exported.terms:
        with model.reading() as reader:
            sample = reader.sample(_MOST_TO_MEASURE_ON)
        loss = held_out_loss(sample, settings, exported.kept_terms / exported.terms)
    return ExportReport(len(exported.content), exported.kept_terms, exported.terms, loss)


def _bytes(size: int | str) -> int:
    match = _SIZE.fullmatch(str(size).strip())
    if match is None:
        raise InputError(f"Give the size in bytes, or like 500kB or 2MB, not {size!r}.")
    number, prefix, binary = match.groups()
    return int(float(number) * (1024 if binary else 1000) ** " kmg".index((prefix or " ").lower()))
