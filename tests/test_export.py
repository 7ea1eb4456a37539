import hashlib
import json
import random
import zlib

import numpy as np
import pytest

from fenlei import Classifier, ConflictError, FrozenError, InputError, SettingsError, StoreError
from fenlei.export import layout
from tests.samples import accuracy, topic_corpus
from tests.serving import in_process

FORMS = [
    *({"method": name} for name in ("linear", "bayes", "centroid", "flp", "maxent", "perceptron")),
    *({"method": name, "faithful": True} for name in ("bayes", "centroid", "flp", "maxent")),
    {"analyzer": "statistical", "fold_traditional": True},
    {"selection": "chi-square", "terms": 30},
    {"multi_label": True},
]
QUERIES = [*topic_corpus(40, labels=20, seed=1)[0], *topic_corpus(20, seed=1, han=True)[0], "元宇宙", "", "ѣѣѣ"]


def trained(path=None, size=200, **settings):
    model = Classifier(path, refit_share=100, **settings)
    for corpus in (topic_corpus(size, labels=20), topic_corpus(size // 4, han=True)):
        model.add_many(*corpus)
    return model


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    path = tmp_path_factory.mktemp("export") / "small.bin"
    with Classifier() as model:
        model.add_many(["股市上涨", "bank shares", "球队夺冠", "football final"], ["财经", "财经", "体育", "体育"])
        model.export(path)
    return path


def rewritten(source, target, change):
    """A copy with other facts or arrays, and a checksum that matches."""
    with source.open("rb") as file:
        facts, arrays = layout.decoded(file, "")
    change(facts, arrays)
    target.write_bytes(layout.encoded(facts, arrays))
    return target


@pytest.mark.parametrize("settings", FORMS, ids=lambda settings: "-".join(map(str, settings.values())))
def test_an_export_scores_and_explains_as_its_model_after_any_history(settings, tmp_path):
    with trained(**settings) as model:
        model.remove_label("topic7")
        model.add("元宇宙 很热", "a new label")
        model.correct(QUERIES[0], "topic3")
        model.export(tmp_path / "x")
        with Classifier(tmp_path / "x") as frozen:
            live, own = model.classify_many(QUERIES), frozen.classify_many(QUERIES)
            tolerance = 0.02 * float(np.ptp(live.scores))
            assert np.abs(live.scores - own.scores).max() < tolerance
            assert (own.reasons, own.best[0]) == (live.reasons, "topic3")
            assert (len(frozen), frozen.label_counts) == (len(model), model.label_counts)
            assert (frozen.settings, frozen.thresholds) == (model.settings, model.thresholds)
            before, after = (one.explain(QUERIES[1], label="topic1") for one in (model, frozen))
            assert after.base == pytest.approx(before.base, abs=tolerance)
            assert after.passages
            assert not after.neighbours


@pytest.mark.parametrize("method", ["knn", "suffix", "rough-knn"])
def test_methods_that_need_their_documents_say_so(method, tmp_path):
    with trained(method=method, size=40) as model, pytest.raises(InputError, match=f"{method}.*training documents"):
        model.export(tmp_path / "x")
    assert not list(tmp_path.iterdir())


def test_an_empty_model_has_nothing_to_export(tmp_path):
    with pytest.raises(InputError, match="nothing to export"):
        Classifier().export(tmp_path / "x")


def test_every_change_is_refused(exported, tmp_path):
    before = exported.read_bytes()
    with Classifier(exported) as model:
        for change in (
            lambda: model.add("a", "b"),
            lambda: model.add_many(["a"], ["b"]),
            lambda: model.correct("a", "b"),
            lambda: model.relabel("a", "b"),
            lambda: model.remove("a"),
            lambda: model.remove_batch("a"),
            lambda: model.remove_label("体育"),
            lambda: model.configure(min_confidence=0.5),
            lambda: list(model.documents()),
            lambda: model.export(tmp_path / "x"),
            model.rebuild,
        ):
            with pytest.raises(FrozenError, match="is an export"):
                change()
    with pytest.raises(StoreError, match="closed"):
        model.classify("股市")
    with pytest.raises(SettingsError):
        Classifier(exported, method="bayes")
    assert (exported.read_bytes(), list(exported.parent.iterdir())) == (before, [exported])


def test_the_documented_layout_reads_it_and_no_text_is_in_it(exported):
    content = exported.read_bytes()
    first, header, rest = content[:-32].split(b"\n", 2)
    assert (first, content[-32:]) == (b"fenlei export 1", hashlib.sha256(content[:-32]).digest())
    arrays = {}
    for listed in json.loads(header)["arrays"]:
        planes, rest = zlib.decompress(rest[: listed["bytes"]]), rest[listed["bytes"] :]
        numbers = b"".join(planes[at :: listed["length"]] for at in range(listed["length"]))
        arrays[listed["name"]] = np.frombuffer(numbers, listed["type"])
    assert not rest
    assert arrays["sizes"].sum() == len(arrays["steps"]) == len(arrays["labels"]) > 0
    everything = header + b"".join(array.tobytes() for array in arrays.values())
    assert not any(word in everything for word in (b"bank", b"football", "股市".encode(), rb"\u80a1"))


def test_a_budget_is_kept_and_its_loss_is_that_of_new_texts(tmp_path):
    new = topic_corpus(2000, labels=20, seed=5, signal=0.3)
    with Classifier() as model:
        model.add_many(*topic_corpus(1500, labels=20, signal=0.3))
        whole = model.export(tmp_path / "x")
        assert (whole.kept_terms, whole.loss) == (whole.terms, None)
        report = model.export(tmp_path / "x", max_size="8kB")
        assert 7000 < report.size == (tmp_path / "x").stat().st_size <= 8000
        assert report.loss.right_before == pytest.approx(accuracy(model, *new), abs=0.05)
        assert report.loss.right_after == pytest.approx(accuracy(Classifier(tmp_path / "x"), *new), abs=0.1)
        assert report.loss.right_after < report.loss.right_before
        for size, message in ((100, "smallest export"), ("much", "like 500kB"), (-1, "like 500kB")):
            with pytest.raises(InputError, match=message):
                model.export(tmp_path / "x", max_size=size)


def test_it_replaces_nothing_but_an_export(tmp_path):
    (tmp_path / "notes").write_text("mine")
    with trained(tmp_path / "m", size=40) as model:
        for name in ("notes", "m", "m/x", "m/documents.sqlite"):
            with pytest.raises(ConflictError):
                model.export(tmp_path / name)
    assert (tmp_path / "notes").read_text() == "mine"


def test_a_truncated_or_altered_file_is_a_clear_error(exported, tmp_path):
    content, path = exported.read_bytes(), tmp_path / "x"
    places = [*range(20), *random.Random(0).sample(range(len(content)), 200), len(content) - 1]
    flipped = (content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :] for at in places)
    for damaged in (*flipped, *(content[:at] for at in places), content + b"\n"):
        path.write_bytes(damaged)
        with pytest.raises(StoreError, match=r"is damaged|is not a model"):
            Classifier(path)


@pytest.mark.parametrize(
    "change",
    [
        lambda _, arrays: arrays["labels"].fill(2),
        lambda _, arrays: arrays["labels"].fill(0),
        lambda _, arrays: arrays["sizes"].fill(2**31),
        lambda _, arrays: arrays["keys"].fill(0),
        lambda _, arrays: arrays["squares"].fill(0),
        lambda _, arrays: arrays["scales"].fill(np.nan),
        lambda _, arrays: arrays.update(steps=arrays["steps"][1:]),
        lambda _, arrays: arrays.update(corrections=np.frombuffer(b'[[1, 2, [["nowhere"]]]]', np.uint8)),
        lambda facts, _: facts["parameters"].update(priors=[0]),
        lambda facts, _: facts["parameters"].update(unseen_squares=[]),
        lambda facts, _: facts["calibration"].update(slope="steep"),
        lambda facts, _: facts.pop("labels"),
    ],
)
def test_arrays_are_checked_whatever_the_checksum_says(change, exported, tmp_path):
    with pytest.raises(StoreError, match="is damaged"):
        Classifier(rewritten(exported, tmp_path / "x", change))


def test_another_unicode_version_opens_and_a_later_format_asks_for_an_upgrade(exported, tmp_path, monkeypatch):
    other = rewritten(exported, tmp_path / "x", lambda facts, _: facts.update(unicode="99.0.0"))
    assert Classifier(other).classify("股市").label == "财经"
    with monkeypatch.context() as later:
        later.setattr(layout, "VERSION", layout.VERSION + 1)
        rewritten(exported, other, lambda *_: None)
    with pytest.raises(StoreError, match="Upgrade"):
        Classifier(other)


def test_the_commands(cli, tmp_path):
    texts, labels = topic_corpus(300)
    rows = (json.dumps({"text": text, "label": label}) for text, label in zip(texts, labels, strict=True))
    (tmp_path / "d.jsonl").write_text("\n".join(rows))
    cli("train", "m", "d.jsonl")
    assert "had not seen" in cli("export", "m", "x", "--max-size", "8kB").err
    assert cli("export", "m", "x", "--json").rows[0]["size"] == (tmp_path / "x").stat().st_size
    assert cli("classify", "x", "--text", texts[0]).rows[0]["label"] == labels[0]
    summary = json.loads(cli("evaluate", "x", "d.jsonl", "--json", "--report", "r.html").out)
    assert (summary["accuracy"], summary["seen_in_training"]) == (1, None)
    assert cli("info", "x", "--json").rows[0]["documents"] == 300
    assert cli("explain", "x", "--text", texts[0], "--json").rows[0]["passages"]
    for refused in (["add", "x", "d.jsonl"], ["list", "x"], ["audit", "x"], ["rebuild", "x"], ["find", "x", "a"]):
        status, out, err = cli(*refused)
        assert (status, out, "is an export" in err) == (2, "", True)


def test_the_server_answers_from_it_and_refuses_changes(exported):
    with in_process(exported) as (_, client):
        assert client.post("/v1/classify", json={"texts": ["股市"]}).json()["predictions"][0]["label"] == "财经"
        assert client.get("/v1/model").json()["read_only"]
        assert client.get("/v1/documents").json()["documents"] == []
        refusal = client.post("/v1/corrections", json={"text": "股市", "labels": "体育"})
        assert (refusal.status_code, "is an export" in refusal.json()["error"]) == (403, True)
