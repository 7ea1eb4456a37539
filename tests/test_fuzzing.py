"""Odd texts and exports. CI runs these with bounds checks on."""

import contextlib
import random

import numpy as np
import pytest

from fenlei import Classifier, StoreError
from tests.samples import topic_corpus
from tests.test_export import rewritten

TURNS = 60
# Marks, joiners, surrogates, the ends of planes, and characters that fold to many others or to none.
ODD = "\0\n .'-a1ßİŉΐ\u0301\u0345\xad\u200d\ufe0f\ud800\udfff\uffff\U0010ffffﷺ㌖㎒ﬃ½ｶﾞ한\u1100\u1161\u11a8ำ่ກक्猫貓𠀀😀"
NONSENSE = [None, True, -1, 0, 1, 2**31, 2**64, 0.5, -1e30, 1e300, "", "x", [], [[]], [0], {}, {"x": 1}]


def odd_text(chance):
    def piece():
        letters = chance.choices(ODD, k=chance.randint(1, 3)) if chance.random() < 0.8 else chr(chance.randrange(2**17))
        return "".join(letters) * chance.choice([1, 1, 1, 2, 7, 33, 300])

    return "".join(piece() for _ in range(chance.choice([0, 1, 2, 5, 20])))


def spoil(value, chance):
    """Puts nonsense somewhere within nested JSON."""
    key = chance.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if isinstance(value[key], dict | list) and value[key] and chance.random() < 0.8:
        spoil(value[key], chance)
    else:
        value[key] = chance.choice(NONSENSE)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"analyzer": "words", "fold_traditional": True},
        {"method": "bayes", "analyzer": "statistical"},
        {"method": "suffix"},
    ],
    ids=str,
)
def test_any_text_is_learned_scored_and_explained(settings):
    chance, model = random.Random(0), Classifier(**settings)
    model.add_many([odd_text(chance) for _ in range(30)], [*"abc"] * 10, ids=range(30))
    texts = [odd_text(chance) for _ in range(TURNS)]
    scores = model.raw_scores(texts)
    assert np.isfinite(scores).all()
    for text, row in zip(texts, scores, strict=True):
        np.testing.assert_allclose(model.raw_scores([text])[0], row, rtol=1e-4, atol=1e-4)
        assert all(text[one.start : one.end] == one.text for one in model.explain(text).passages)
    for text in texts[: TURNS // 10]:
        assert model.get(model.add(text, "a")).text == text
        assert np.isfinite(model.raw_scores([text])).all()


@pytest.mark.parametrize("settings", [{}, {"multi_label": True}, {"method": "flp", "analyzer": "statistical"}], ids=str)
def test_an_export_with_nonsense_and_a_right_checksum_answers_or_is_refused(settings, tmp_path):
    chance, model, (texts, labels) = random.Random(0), Classifier(**settings), topic_corpus(40, han=True)
    model.add_many(texts, labels)
    model.correct(texts[0], "topic1")
    model.export(tmp_path / "whole")

    def change(facts, arrays):
        if chance.random() < 0.6:
            return spoil(facts, chance)
        name = chance.choice(list(arrays))
        content = bytearray(arrays[name].tobytes()) or bytearray(8)
        content[chance.randrange(len(content))] = chance.randrange(256)
        arrays[name] = np.frombuffer(content, arrays[name].dtype)[: chance.choice([None, None, None, -1, 0])]
        return None

    for _ in range(TURNS):
        with contextlib.suppress(StoreError), Classifier(rewritten(tmp_path / "whole", tmp_path / "x", change)) as odd:
            answers = odd.classify_many([*texts[:5], "", "unknown"])
            assert all(set(answer.labels) <= set(answer.probabilities) for answer in answers)
            odd.explain(texts[1])
