"""Folding and terms."""

import unicodedata
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fenlei import Classifier
from fenlei.features.counts import count_terms
from fenlei.text.analyzers import Analyzer, of_kinds
from fenlei.text.spans import TermSpans, term_spans


def terms(text):
    spans = term_spans(text)
    return dict(zip(spans.keys.tolist(), spans.counts.tolist(), strict=True))


def passages(text):
    spans = term_spans(text)
    spans = TermSpans(*(column[of_kinds(spans.keys, Analyzer.kinds)] for column in spans))
    return {text[start:stop]: count for start, stop, count in zip(spans.starts, spans.stops, spans.counts, strict=True)}


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Café NAÏVE", "cafe\u0301 nai\u0308ve"),
        ("Việt", "Vie\u0302\u0323t"),
        ("ＧＤＰ增长８％", "gdp增长8%"),
        ("ｶﾞｲﾄﾞ", "ガイド"),
        ("한국어", unicodedata.normalize("NFD", "한국어")),
        ("Straße ﬁnal", "STRASSE final"),
        ("a b c d e f g", "a\u00a0b\u3000c\u2028d\te\r\nf\0g"),
        ("\ufeffco\u00adoperate ❤\ufe0f", "cooperate ❤"),
        ("股票 上涨", "股票上涨"),
    ],
)
def test_spellings_of_one_text_fold_alike(one, other):
    assert terms(one) == terms(other)


@pytest.mark.parametrize(
    ("one", "other"), [("café", "cafe"), ("がき", "かき"), ("कि", "की"), ("ab c", "a bc"), ("上海", "海上")]
)
def test_different_texts_stay_apart(one, other):
    assert terms(one) != terms(other)


@given(st.text(st.characters(max_codepoint=0x2FFFF)))
def test_composed_and_decomposed_forms_fold_alike(text):
    assert terms(unicodedata.normalize("NFC", text)) == terms(unicodedata.normalize("NFD", text))


def test_units_are_characters_or_words_by_script():
    assert set(passages("猫iPhone 15")) == {"猫", "iPhone", "15", "猫iPhone", "iPhone 15"}


def test_marks_stay_with_their_letters():
    assert set(passages("हिन्दी भाषा")) == {"हिन्दी", "भाषा", "हिन्दी भाषा"}
    assert set(passages("ที่นี่ดี")) == {"ที่", "นี่", "ดี", "ที่นี่", "นี่ดี", "ที่นี่ดี"}
    assert set(passages("ทำดี")) == {"ท", "ำ", "ดี", "ทำ", "ำดี", "ทำดี"}


def test_every_character_gives_units_that_lie_in_the_text():
    for start in range(0, 0x34000, 0x100):
        text = "".join(map(chr, range(start, start + 0x100)))
        spans = term_spans(text)
        assert ((spans.starts >= 0) & (spans.starts < spans.stops) & (spans.stops <= len(text))).all()


@given(st.lists(st.sampled_from(["猫", "狗", "鱼", "cat", "dog", "ß"]), max_size=300))
def test_counts_equal_those_of_a_plain_count(units):
    expected = Counter(units) + Counter(f"{one} {other}" for one, other in zip(units, units[1:], strict=False))  # noqa: RUF007
    assert passages(" ".join(units)) == expected


def test_counting_a_corpus_in_chunks_equals_counting_each_text():
    chance = np.random.default_rng(0)
    texts = ["".join(map(chr, chance.integers(0x4E00, 0x4F00, 30_000))) + f" word{number}" for number in range(40)]
    counts = count_terms(texts)
    for row in (0, 17, 39):
        entries = counts.matrix[[row]]
        assert dict(zip(counts.keys[entries.indices].tolist(), entries.data.tolist(), strict=True)) == terms(texts[row])


def test_a_clause_matches_inside_a_longer_one_and_one_character_is_a_feature():
    model = Classifier()
    model.add_many(["股票上涨", "猫"], ["财经", "宠物"])
    assert model.classify_many(["今天股票上涨", "我的猫"]).best == ["财经", "宠物"]


def test_only_linear_tells_texts_apart_by_their_edges():
    texts, labels = ["猫狗鱼猫", "狗鱼猫狗", "鱼猫狗鱼"], ["cat", "dog", "fish"]
    probes = ["猫狗鱼猫狗鱼猫狗", "鱼猫狗鱼猫狗鱼猫"]  # The same units and pairs.
    linear, centroid = Classifier(), Classifier(method="centroid", weighting="binary")
    linear.add_many(texts, labels)
    centroid.add_many(texts, labels)
    np.testing.assert_allclose(*centroid.raw_scores(probes), atol=1e-6)
    assert linear.classify_many(["猫鱼狗猫", "狗猫鱼狗", "鱼狗猫鱼"]).best == labels
    assert (len(terms("猫")), len(terms(" "))) == (3, 0)


def test_an_unseen_form_of_a_word_is_known_by_its_pieces():
    texts, labels = ["доставка задерживается", "возврат платежа"], ["delivery", "refund"]
    model, without = Classifier(), Classifier(subwords=False)
    model.add_many(texts, labels)
    without.add_many(texts, labels)
    assert model.classify_many(["доставки", "платежи"]).best == labels
    assert without.classify("доставки").reason == "no known terms"
