"""fenlei as a scikit-learn estimator over raw texts."""

import dataclasses
from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d

from fenlei.classifier import Classifier
from fenlei.compute.arrays import Array
from fenlei.document import Document, as_list
from fenlei.errors import InputError
from fenlei.settings import Settings

_SETTINGS = [field.name for field in dataclasses.fields(Settings)]


class TextClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Takes fenlei's settings as its parameters; one left at None has the method's default.

    `y` is a column of labels, or a matrix of zeros and ones for several labels a text. The live model is `model_`.
    scikit-learn has no abstention, so `predict` gives the likeliest label, and for an unknown text the commonest.
    """

    model_: Classifier
    classes_: Array

    def __init__(self, method: str = "linear", **settings: object) -> None:
        self.__dict__.update(dict.fromkeys(_SETTINGS), method=method)
        self.set_params(**settings)

    @classmethod
    def _get_param_names(cls) -> list[str]:
        return sorted(_SETTINGS)

    def fit(self, X: Iterable[str], y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        self.__dict__.pop("model_", None)
        return self.partial_fit(X, y, sample_weight=sample_weight)

    def partial_fit(
        self, X: Iterable[str], y: Any, classes: ArrayLike | None = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Add documents. New classes may come at any time, so `classes` is optional."""
        try:
            texts, targets = as_list(X, "texts"), y.toarray() if issparse(y) else np.asarray(y)
        except ValueError as error:
            raise InputError(
                f"X must be a column, and y a column or a matrix from MultiLabelBinarizer. {error}"
            ) from None
        weights = np.ones(len(texts)) if sample_weight is None else np.asarray(sample_weight, float)
        check_consistent_length(texts, targets, weights)
        several = targets.ndim == 2 and targets.shape[1] > 1
        if several and not np.isin(targets, (0, 1)).all():
            raise InputError("A y with several columns must hold only 0 and 1. MultiLabelBinarizer makes one.")
        met = np.arange(targets.shape[1]) if several else column_or_1d(targets)
        known = [self.classes_] if hasattr(self, "model_") else []
        all_classes = np.unique(np.concatenate([met, *known, *([] if classes is None else [classes])]))
        labels = [np.flatnonzero(row) for row in targets] if several else met.astype(all_classes.dtype)[:, None]

        settings: dict[str, Any] = {**self._given(), "multi_label": several}
        model = self.model_ if known else Classifier(**settings)
        # Every row counts, as in any estimator, so repeated texts get ids of their own.
        first_id = getattr(self, "n_samples_seen_", 0) if known else 0
        model.add_documents(
            Document(text, tuple(map(str, own)), str(id), weight)
            for id, (text, own, weight) in enumerate(zip(texts, labels, weights.tolist(), strict=True), first_id)
            if weight
        )
        self.model_ = model
        self.classes_, self.n_samples_seen_ = all_classes, first_id + len(texts)
        return self

    def predict_proba(self, X: Iterable[str]) -> Array:
        check_is_fitted(self)
        predictions = self.model_.classify_many(X)
        return self._by_class(predictions.probabilities, predictions.label_names)

    def predict(self, X: Iterable[str]) -> Array:
        check_is_fitted(self)
        predictions, names = self.model_.classify_many(X), list(map(str, self.classes_))
        if self.model_.settings.multi_label:
            return np.array([[name in accepted for name in names] for accepted in predictions.accepted], int)
        sizes = self.model_.label_counts
        column_of = {name: column for column, name in enumerate(names)}
        columns = np.array([column_of[label] for label in sizes])[predictions.scores.argmax(axis=1)]
        groundless = [reason not in (None, "low confidence") for reason in predictions.reasons]
        columns[groundless] = column_of[max(sizes, key=sizes.__getitem__)]
        return self.classes_[columns]

    def _given(self) -> dict[str, Any]:
        return {name: value for name, value in self.get_params().items() if value is not None}

    def _by_class(self, matrix: Array, names: list[str]) -> Array:
        """Columns in the order of `classes_`, with zeros for a class that has no document."""
        column_of = {name: column for column, name in enumerate(names)}
        return np.pad(matrix, ((0, 0), (0, 1)))[:, [column_of.get(str(label), -1) for label in self.classes_]]

    def __repr__(self) -> str:
        return f"TextClassifier({', '.join(f'{name}={value!r}' for name, value in self._given().items())})"

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array, tags.classifier_tags.multi_label = True, False, True
        return tags

    def __getstate__(self) -> dict[str, Any]:
        """A pickle holds the settings and the documents, from which loading builds the model afresh."""
        state = dict(self.__dict__)
        if "model_" in state:
            state["model_"] = (self.model_.settings.in_use(), list(self.model_.documents()))
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(dict.fromkeys(_SETTINGS), **state)
        if "model_" in state:
            settings, documents = state["model_"]
            self.model_ = Classifier(**settings)
            self.model_.add_documents(documents)
