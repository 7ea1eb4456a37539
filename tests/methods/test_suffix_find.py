"""Finding a string, by the suffix index and by reading the documents."""

import json

import pytest
import typer
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

from fenlei import Classifier, FenleiError
from fenlei.cli import find as command
from fenlei.evaluation.finding import find
from fenlei.methods.suffix import index

pieces = st.sampled_from(["a", "b", "ab", "股", "😀", "a" * 9, "abaab" * 8])
texts = st.lists(pieces, max_size=12).map("".join)


@pytest.fixture(params=["suffix", "linear"])
def method(request):
    return request.param


def model_of(texts, method="suffix", path=None):
    model = Classifier(path, method=method, refit_share=100)
    model.add_many(texts, ["x"] * len(texts), ids=range(len(texts)))
    return model


def spans(model, string):
    return {match.id: match.spans for match in find(model, string).matches}


def assert_finds_as_a_naive_search(model, string):
    expected = {
        one.id: [(at, at + len(string)) for at in range(len(one.text)) if one.text.startswith(string, at)]
        for one in model.documents()
        if string in one.text
    }
    assert spans(model, string) == expected
    assert find(model, string, limit=0) == (sum(map(len, expected.values())), len(expected), [])


def test_it_finds_the_papers_example(method):
    assert spans(model_of(["abab"], method), "ab") == {"0": [(0, 2), (2, 4)]}


@given(st.lists(texts, min_size=1, max_size=6), st.lists(texts | st.integers(0, 99), max_size=12), texts.filter(bool))
def test_counts_and_positions_equal_a_naive_search_through_adds_and_removes(first, changes, string):
    model = model_of(first)
    for number, change in enumerate(changes):
        ids = [document.id for document in model.documents()]
        if isinstance(change, str):
            model.add(change, "x", id=f"new{number}")
        elif ids:
            model.remove(ids[change % len(ids)])
        for length in (1, 3, 8, 9, None):
            assert_finds_as_a_naive_search(model, string[:length])


def test_a_corpus_too_large_for_one_segment_is_split(monkeypatch):
    monkeypatch.setattr(index, "_LARGEST_SEGMENT", 100)
    model = model_of([f"{number:b}" * 5 for number in range(40)])
    model.remove(7)
    with model._inspecting() as (suffix, _):
        assert len(suffix.index.segments) > 5
    assert_finds_as_a_naive_search(model, "1011")


def test_positions_are_in_the_text_as_given(method):
    text = "Straße  und\r\nＣＡＦＥ\u0301, und café"
    found = find(model_of([text], method), "UND Café").matches[0]
    assert [text[start:stop] for start, stop in found.spans] == ["und\r\nＣＡＦＥ\u0301", "und café"]
    assert spans(model_of([text], method), "as") == {"0": [(3, 5)]}


def test_a_match_never_runs_from_one_document_into_the_next(method):
    assert find(model_of(["ab", "ab", "ab"], method), "ba") == (0, 0, [])


def test_a_long_string_is_counted_in_a_repetitive_text(method):
    assert find(model_of(["啊" * 300_000] * 2, method), "啊" * 100_000, limit=0)[:2] == (400_002, 2)


def test_the_documents_with_most_occurrences_come_first(method):
    found = find(model_of(["猫", "猫猫猫", "狗", "猫和狗"], method), "猫", limit=2)
    assert (found.occurrences, found.documents, [match.id for match in found.matches]) == (5, 3, ["1", "0"])


@pytest.mark.parametrize("string", ["", "\u200d"])
def test_an_empty_string_is_an_error(string):
    with pytest.raises(FenleiError, match="empty"):
        find(model_of(["a"]), string)


def test_the_command_prints_a_table_or_json(tmp_path):
    model_of(["股票\x1b[2J股票", "买股票", "足球"], path=tmp_path / "m").close()
    app = typer.Typer()
    app.command()(command.find)
    table = CliRunner().invoke(app, [str(tmp_path / "m"), "股票", "--limit", "1"]).stdout.splitlines()
    assert table[0] == "3 occurrences in 2 documents"
    assert table[3].split() == ["0", "x", "2", "0,", "6", "股票\\x1b[2J股票"]
    assert table[4].startswith("… and 1 more")
    answer = json.loads(CliRunner().invoke(app, [str(tmp_path / "m"), "买股", "--json"]).stdout)
    assert answer == {"occurrences": 1, "documents": 1, "matches": [{"id": "1", "labels": ["x"], "spans": [[0, 2]]}]}
