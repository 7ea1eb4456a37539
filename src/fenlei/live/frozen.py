"""An export in a live model's place: it answers, holds no documents, and refuses every change."""

import contextlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NoReturn

from fenlei.decision.predictions import Prediction, Predictions
from fenlei.errors import FrozenError, StoreError
from fenlei.export.reading import read_export
from fenlei.fitting.fit import Fit
from fenlei.live.model import LiveModel
from fenlei.text.batch import Batch


class _Fixed:
    """A follower with no log to follow."""

    def __init__(self, fit: Fit) -> None:
        self._fit: Fit | None = fit

    def predict(self, texts: Sequence[str], threads: int | None) -> Predictions:
        return self._open().predict(Batch.of(texts), threads)

    def predict_one(self, text: str) -> Prediction:
        return self._open().predict_one(text)

    @contextlib.contextmanager
    def fit(self) -> Iterator[Fit]:
        yield self._open()

    def close(self) -> None:
        self._fit = None

    def _open(self) -> Fit:
        if (fit := self._fit) is None:
            raise StoreError("The model is closed. Open it again.")
        return fit


class FrozenModel(LiveModel):
    """Its store is an empty one in memory, so that looking for a document finds none."""

    def __init__(self, path: Path) -> None:
        fit, self._size = read_export(path)
        super().__init__(None, fit.settings.in_use())
        self.path, self._label_counts = path, dict(sorted(fit.label_counts.items()))
        self.follower = self._fixed = _Fixed(fit)  # type: ignore[assignment]

    def size(self) -> int:
        return self._size

    def label_counts(self) -> dict[str, int]:
        return dict(self._label_counts)

    def in_background(self) -> contextlib.AbstractContextManager[None]:  # type: ignore[override]
        return contextlib.nullcontext()

    def changing(self) -> NoReturn:
        raise FrozenError(f"{self.path} is an export, which cannot be changed. Change its model, and export again.")

    def rebuild(self) -> NoReturn:
        self.changing()

    def pages(self, size: int, *, label: str | None = None, batch: str | None = None) -> NoReturn:
        raise FrozenError(f"{self.path} is an export, which holds no documents. Use the model that it came from.")

    def close(self) -> None:
        self._store.close()
        self._fixed.close()
