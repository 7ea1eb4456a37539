"""The estimator inside scikit-learn's own tools."""

import pickle

import numpy as np
import pytest
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from fenlei.sklearn import TextClassifier
from tests.samples import topic_corpus

TEXTS, LABELS = topic_corpus(120, labels=12, signal=0.8)
NUMBERS = np.arange(120) % 12


def test_it_works_in_a_pipeline_a_grid_search_and_cross_validation():
    pipeline = make_pipeline(FunctionTransformer(np.char.upper), TextClassifier())
    search = GridSearchCV(
        pipeline, {"textclassifier__method": ["bayes", "knn"], "textclassifier__weighting": ["binary"]}, cv=2
    )
    assert search.fit(TEXTS, LABELS).best_score_ > 0.9
    assert search.best_estimator_[-1].model_.settings.weighting == "binary"
    assert cross_val_score(TextClassifier(cost=2), TEXTS, LABELS, cv=2, scoring="neg_log_loss").mean() > -0.5


def test_columns_follow_classes_which_keep_their_type():
    estimator = TextClassifier().fit(TEXTS, NUMBERS)
    np.testing.assert_array_equal(estimator.predict(TEXTS), NUMBERS)
    np.testing.assert_array_equal(estimator.predict_proba(TEXTS).argmax(axis=1), NUMBERS)
    assert estimator.predict([""])[0] in NUMBERS


def test_partial_fit_takes_new_classes_and_fit_starts_again():
    estimator = TextClassifier().partial_fit(TEXTS, NUMBERS, classes=[99]).partial_fit(["元宇宙"], [50])
    assert estimator.predict(["元宇宙"]).tolist() == [50]
    assert estimator.predict_proba(["元宇宙"])[0, -1] == 0
    assert estimator.fit(TEXTS[:2], ["a", "b"]).classes_.tolist() == ["a", "b"]


def test_an_indicator_matrix_gives_several_labels():
    indicators = np.column_stack([NUMBERS == 0, NUMBERS < 2, NUMBERS > 5]).astype(int)
    assert TextClassifier().fit(TEXTS, indicators).score(TEXTS, indicators) > 0.97


def test_a_pickled_estimator_gives_the_same_answers():
    estimator = TextClassifier(cost=2).fit(TEXTS, LABELS)
    np.testing.assert_array_equal(
        pickle.loads(pickle.dumps(estimator)).predict_proba(TEXTS), estimator.predict_proba(TEXTS)
    )


def test_it_must_be_fitted_first():
    with pytest.raises(NotFittedError):
        TextClassifier().predict(TEXTS)
