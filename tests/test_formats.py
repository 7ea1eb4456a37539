"""What a released version stored opens whole. The files under formats/ are never made anew."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from fenlei import Classifier, Document


def test_a_model_of_format_1_opens_whole(tmp_path):
    shutil.copy(Path(__file__).with_name("formats") / "1.sqlite", tmp_path / "documents.sqlite")
    with Classifier(tmp_path, hierarchy="/", cost=3, multi_label=True) as model:
        assert list(model.documents()) == [
            Document("股市上涨", ("财经/股票",), "007", 1, "monday"),
            Document("Bank shares and football", ("体育", "财经/股票"), "c", 1, "monday"),
            Document("球队夺冠", ("体育/足球",), "b", 10, "monday"),
        ]
        model.add("下雨", "天气")
        assert model.classify_many(["股市", "下雨"]).best == ["财经/股票", "天气"]


@pytest.mark.parametrize("name", ["1-linear", "1-multi", "1-bayes", "1-flp"])
def test_an_export_answers_as_the_model_that_wrote_it(name):
    path = Path(__file__).with_name("formats") / f"export-{name}.bin"
    expected = json.loads(path.with_suffix(".json").read_text(encoding="utf-8"))
    with Classifier(path) as model:
        answers = model.classify_many(expected["texts"])
    assert answers.best == expected["best"]
    assert np.abs(answers.scores - expected["scores"]).max() < 0.02 * np.ptp(expected["scores"])
