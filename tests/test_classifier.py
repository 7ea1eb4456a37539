"""The front door: ids, overwriting, settings and bad input."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from fenlei import Classifier, ConflictError, Document, FenleiError, InputError, NotFoundError, SettingsError

TEXTS, LABELS = ["股市上涨", "球队夺冠", "银行降息"], ["财经", "体育", "财经"]


@pytest.fixture
def model():
    model = Classifier()
    model.add_many(TEXTS, LABELS, ids=[1, 2, 3], batch="first")
    return model


def stored(model):
    return sorted(model.documents())


def test_adding_the_same_texts_twice_changes_nothing():
    model = Classifier()
    assert model.add_many(TEXTS, LABELS) == model.add_many(TEXTS, LABELS)
    assert model.label_counts == {"体育": 1, "财经": 2}


def test_add_relabels_a_known_text(model):
    assert model.add("股市上涨", "时政") == "1"
    assert model.get(1) == Document("股市上涨", ("时政",), "1", 1.0, "first")


@pytest.mark.parametrize("ids", [None, [1, 2, 3]])
def test_an_import_undoes_no_correction_unless_it_replaces(model, caplog, ids):
    model.relabel(1, "时政")
    assert model.add_many(TEXTS, LABELS, ids=ids) == ["1", "2", "3"]
    assert model.get(1).labels == ("时政",)
    assert "left as they are (replace overwrites them): 1." in caplog.text
    model.add_many(TEXTS, LABELS, ids=ids, replace=True)
    assert (model.get(1).labels, model.get(1).weight, len(model)) == (("财经",), 1.0, 3)


@pytest.mark.parametrize("id", [None, "7"])
def test_one_text_under_two_labels_is_kept_each_time_and_reported(id):
    model, documents = Classifier(), [Document("苹果", (label,), id) for label in ("水果", "科技", "水果")]
    report = model.add_documents(documents)
    assert (report.added, report.conflicting, report.repeated) == (2, 1, 1)
    for replace in (False, True):
        assert model.add_documents(documents, replace=replace).ids == report.ids
        assert model.label_counts == {"水果": 1, "科技": 1}


def test_a_known_id_with_another_text_is_refused_whole(model):
    before = stored(model)
    with pytest.raises(ConflictError, match=r"Index 1: The id '1' already belongs to another text"):
        model.add_many(["新的", "别的"], ["a", "b"], ids=[9, 1])
    with pytest.raises(ConflictError, match="comes twice"):
        model.add_many(["新的", "别的"], ["a", "b"], ids=[9, 9], replace=True)
    assert stored(model) == before
    model.add("别的", "b", id=1, replace=True)
    assert model.get(1).text == "别的"


def test_a_document_that_an_import_relabels_in_passing_is_not_taken_for_one_of_its_rows(model):
    model.add_documents([Document(TEXTS[0], "时政"), Document(TEXTS[0], "娱乐", "1")], replace=True)
    assert (model.get(1).labels, len(model)) == (("娱乐",), 3)


def test_a_document_belongs_to_the_batch_that_inserted_it(model):
    model.add_many([*TEXTS, "新片上映"], [*LABELS, "娱乐"], batch="second")
    model.relabel(1, "时政")
    assert model.remove_batch("second") == 1
    assert model.batch_counts == {"first": 3}


def test_correct_relabels_every_copy(model):
    model.add("股市上涨", "财经", id="copy")
    model.correct("股市上涨", "时政")
    assert model.label_counts["时政"] == 2


@pytest.mark.parametrize(
    "change",
    [
        lambda m: m.remove(1, "nobody"),
        lambda m: m.relabel("nobody", "a"),
        lambda m: m.remove_batch("x"),
        lambda m: m.remove_label("财"),
    ],
)
def test_an_unknown_name_is_an_error_and_changes_nothing(model, change):
    before = stored(model)
    with pytest.raises(NotFoundError):
        change(model)
    assert stored(model) == before


def test_a_model_can_be_emptied_and_filled_again(model):
    model.remove_label("财经")
    assert model.classify("股市球队").probabilities == {"体育": 1}
    model.remove(2)
    assert (model.classify("球队").reason, model.raw_scores(["球队"]).shape) == ("no training documents", (1, 0))
    model.add("下雨", "天气")
    assert model.classify("下雨").label == "天气"


@pytest.mark.parametrize(
    "column", [tuple, iter, np.array, pd.Series, pl.Series, pa.array, lambda x: pa.chunked_array([x])]
)
def test_columns_of_any_library_are_taken(column):
    model = Classifier()
    assert model.add_many(column(TEXTS), column([7, 8, 7]), ids=column([1, 2, 3]), weights=column([1.0, 2.0, 1.0])) == [
        "1",
        "2",
        "3",
    ]
    assert model.classify_many(column(TEXTS)).best == ["7", "8", "7"]
    assert [document.id for document in model.documents(label=8)] == ["2"]


def test_every_record_gets_one_answer_in_order(model):
    texts = ["", None, float("nan"), pd.NA, "股市\n上涨", "\0球队\u2028", "\ud800银行"]
    predictions = model.classify_many(texts)
    assert predictions.best == [None, None, None, None, "财经", "体育", "财经"]
    assert predictions.to_arrow()["label"].to_pylist() == [one.label for one in predictions] == predictions.best
    assert list(predictions[-2:]) == [model.classify(text) for text in texts[-2:]]
    assert model.classify_many([]).best == []


def test_odd_labels_and_texts_survive_the_store(tmp_path):
    labels = ["real estate", "a,b", "TCP/IP", "007", "体育", '"q"\\', "a"]
    texts = [f"__label__x \0\ud800 word{number}" for number in range(len(labels))]
    with Classifier(tmp_path / "50% #1?") as model:
        model.add_many(texts, labels)
    with Classifier(tmp_path / "50% #1?") as model:
        assert model.classify_many(texts).best == labels
        assert [[document.text for document in model.documents(label=label)] for label in labels] == [
            [t] for t in texts
        ]


@pytest.mark.parametrize(
    "call",
    [
        lambda m: m.add(None, "a"),
        lambda m: m.add("x", " "),
        lambda m: m.add("x", 1.5),
        lambda m: m.add("x", []),
        lambda m: m.add("x", "\ud800"),
        lambda m: m.add("x", "a", weight=float("nan")),
        lambda m: m.add("x", "a", weight=0),
        lambda m: m.add("x" * 10_000_001, "a"),
        lambda m: m.add_many("ab", "cd"),
        lambda m: m.add_many(["a", "b"], ["c"]),
        lambda m: m.add_many(["a", "b"], ["c", None]),
        lambda m: m.add_many(["a", "b"], np.eye(2, dtype=int)),
        lambda m: m.add_documents([("text", "label")]),
        lambda m: m.search("x", count="a"),
        lambda m: m.classify(b"x"),
        lambda m: m.classify_many("x"),
        lambda m: m.classify_many(["x", 5]),
        lambda m: m.classify_many(["x" * 10_000_001]),
        lambda m: m.classify_many(["x", "x" * 10_000_001]),
        lambda m: m.classify_many(pd.DataFrame({"text": ["x"]})),
        lambda m: m.classify_many(["x"], threads=0),
    ],
)
def test_bad_input_is_an_input_error_and_changes_nothing(model, call):
    with pytest.raises(InputError):
        call(model)
    assert len(model) == 3


def test_settings_are_stored_and_a_contradiction_is_an_error(tmp_path):
    Classifier(tmp_path, cost=2).close()
    with pytest.raises(SettingsError, match=r"cost=2\.0, not 3\.0"):
        Classifier(tmp_path, cost=3)
    with Classifier(tmp_path) as model:
        assert model.settings.cost == 2


@pytest.mark.parametrize(
    "settings", [{"cots": 1}, {"cost": -1}, {"cost": "x"}, {"method": "x"}, {"subwords": "perhaps"}, {"faithful": True}]
)
def test_a_bad_setting_creates_nothing(tmp_path, settings):
    with pytest.raises(SettingsError):
        Classifier(tmp_path / "m", **settings)
    assert not list(tmp_path.iterdir())


def test_configure_gives_the_model_that_creation_gives(model):
    fresh = Classifier(cost=5)
    fresh.add_many(TEXTS, LABELS)
    model.configure(cost=5)
    np.testing.assert_array_equal(model.raw_scores(TEXTS), fresh.raw_scores(TEXTS))


def test_a_folder_of_other_files_is_not_made_a_model(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(ConflictError):
        Classifier(tmp_path)


def test_a_closed_model_says_so(model):
    model.classify("股市")
    model.close()
    for call in (lambda: model.classify("股市"), lambda: model.add("x", "y"), lambda: len(model)):
        with pytest.raises(FenleiError, match="closed"):
            call()
