"""The concept space. `test_contract.py` holds lsa to every method's promises."""

import contextlib
import json
import pickle
import shutil
import sqlite3
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy.optimize import minimize

from fenlei import Classifier
from fenlei.document import Document
from fenlei.errors import InputError, SettingsError, StoreError
from fenlei.evaluation.auditing import audit
from fenlei.evaluation.comparing import compare
from fenlei.evaluation.tuning import tune
from fenlei.features.concepts.encoder import Encoder, encoder_named
from fenlei.features.concepts.lsa import fit_lsa
from fenlei.methods.concepts.svm import ConceptSvm
from tests.samples import accuracy, topic_corpus
from tests.serving import in_process, require

MINILM = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
REQUESTS = {
    "money": ["my card was charged twice", "how do I open a savings account", "send 50 dollars to my brother"],
    "weather": ["will it rain tomorrow", "how hot is it outside", "is a storm coming this weekend"],
    "food": ["book a table for dinner", "how do I cook rice", "order a pizza for me"],
}


def requests_model(path=None, **settings):
    model = Classifier(path, concepts=MINILM, **settings)
    model.add_documents(Document(text, (label,)) for label, texts in REQUESTS.items() for text in texts)
    return model


def save_encoder(folder, seed=0):
    """A tiny one, in which a topic's words lie near each other."""
    require("sentence_transformers")
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer.modules import StaticEmbedding
    from tokenizers import Tokenizer, models, pre_tokenizers

    texts, labels = topic_corpus(400, signal=1)
    topics = {word: int(label[-1]) for text, label in zip(texts, labels, strict=True) for word in text.split()}
    tokenizer = Tokenizer(models.WordLevel({word: at for at, word in enumerate([*topics, "?"])}, unk_token="?"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    vectors = np.random.default_rng(seed).normal(0, 0.1, (len(topics) + 1, 16)).astype(np.float32)
    vectors[np.arange(len(topics)), list(topics.values())] += 1
    SentenceTransformer(modules=[StaticEmbedding(tokenizer, vectors)]).save(str(folder), create_model_card=False)
    encoder_named.cache_clear()


@pytest.fixture
def tiny(tmp_path):
    save_encoder(tmp_path / "encoder")
    return str(tmp_path / "encoder")


@pytest.fixture
def encoded(monkeypatch):
    """The texts that went through a network."""
    texts, run = [], Encoder._run
    monkeypatch.setattr(Encoder, "_run", lambda self, some: (texts.extend(some), run(self, some))[1])
    return texts


@pytest.fixture
def model(tiny, tmp_path):
    with Classifier(tmp_path / "m", concepts=tiny) as model:
        model.add_many(*topic_corpus(100), ids=range(100))
    encoder_named.cache_clear()  # As in another process.
    with Classifier(tmp_path / "m") as model:
        yield model


def stored_vectors(model):
    with contextlib.closing(sqlite3.connect(model.path / "vectors.sqlite")) as connection:
        return {vector for (vector,) in connection.execute("SELECT vector FROM vectors WHERE length(digest)")}


def test_the_svm_reaches_the_optimum_of_its_dual():
    chance = np.random.default_rng(0)
    vectors, positive = chance.normal(size=(40, 8)).astype(np.float32), chance.random((40, 1)) < 0.3
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    svm = ConceptSvm.empty(8, 1)
    svm.add(np.arange(40), vectors, np.ones(40, np.float32), positive)
    svm.descend(10_000)
    signs, gram = np.where(positive[:, 0], 1, -1), np.expm1(3 * vectors @ vectors.T) / np.expm1(3)
    matrix = gram * np.outer(signs, signs) + np.eye(40) / 8
    alphas = minimize(lambda a: a @ matrix @ a / 2 - a @ (1 + signs), np.zeros(40), bounds=[(0, None)] * 40).x
    np.testing.assert_allclose(svm.score(vectors)[0][:, 0], gram @ (alphas * signs) - 1, atol=0.06)


def test_lsa_links_words_that_keep_the_same_company():
    texts, labels = topic_corpus(2000, labels=40, signal=1)
    space = fit_lsa(texts)
    vectors = space.vectors([text.split()[0] for text in texts[:200]])
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    cosines, same = vectors @ vectors.T, np.equal.outer(labels[:200], labels[:200])
    assert cosines[same & (cosines < 0.99)].mean() > 0.05 + cosines[~same].mean()
    assert not space.vectors(["Привет"]).any()


def test_a_real_encoder_knows_paraphrases_and_other_languages():
    require("sentence_transformers")
    with requests_model() as model:
        texts = ["is snow forecast", "I am hungry, any sushi nearby?", "明天会下雨吗", "我的卡被扣了两次钱"]
        assert model.classify_many(texts).best == ["weather", "food", "weather", "money"]
        assert model.explain("明天会下雨吗").neighbours[0].text == "will it rain tomorrow"
        model.add("play some jazz", "music")
        assert model.classify("来点爵士乐").label == "music"
        odd = model.classify_many(["", "Ⰰⰱⰲ", "rain \0\ud800", "rain " * 100_000])
        assert odd.best == [None, None, "weather", "weather"]


def test_one_example_a_label_is_enough_with_an_encoder(tiny):
    plain, joined, test = Classifier(), Classifier(concepts=tiny), topic_corpus(200, seed=1, length=8)
    for model in (plain, joined):
        model.add_many(*topic_corpus(4))
    assert accuracy(joined, *test) > max(accuracy(plain, *test) + 0.2, 0.85)


def test_stored_documents_are_never_encoded_again(model, encoded):
    model.relabel(0, "topic1")
    model.remove(1)
    model.remove_label("topic3")
    model.configure(cost=0.5, cascade=True)
    assert encoded == []
    audit(model)
    tune(model, 1, dry_run=True)
    text = topic_corpus(1, seed=1)[0][0]
    model.add(text, "new")
    encoder_named.cache_clear()
    model.configure(cost=2)
    assert encoded.count(text) == 1 and not set(encoded) & set(topic_corpus(100)[0])


def test_compare_encodes_each_text_once(tiny, encoded):
    texts, labels = topic_corpus(40)
    documents = [Document(text, (label,)) for text, label in zip(texts, labels, strict=True)]
    results = compare(documents, ["linear", "bayes"], folds=2, settings={"concepts": tiny})
    assert results["linear"].summary()["accuracy"]["mean"] > 0.9
    assert [encoded.count(text) for text in texts] == [1] * 40


@pytest.mark.parametrize("multi_label", [False, True])
def test_the_cascade_encodes_at_most_its_share_and_answers_as_well(tiny, encoded, multi_label):
    model, test = Classifier(concepts=tiny, multi_label=multi_label), topic_corpus(400, seed=1, signal=0.3)
    model.add_many(*topic_corpus(200, signal=0.3))
    whole = accuracy(model, *test)
    model.configure(cascade=True, cascade_share=0.3)
    encoder_named(tiny).forget()
    encoded.clear()
    assert accuracy(model, *test) >= whole - 0.02
    assert 0 < len(encoded) / 400 < 0.3


def test_the_cascade_takes_less_than_its_share_where_more_would_change_nothing(tiny, encoded):
    model = Classifier(concepts=tiny, cascade=True, cascade_share=0.8)
    model.add_many(*topic_corpus(400, signal=0.9))
    encoded.clear()
    assert accuracy(model, *topic_corpus(400, seed=1, signal=0.9)) == 1
    assert 0.1 < len(encoded) / 400 < 0.5


@pytest.mark.parametrize("cascade", [False, True])
def test_an_explanation_leaves_only_the_prior_unexplained(model, cascade):
    model.configure(cascade=cascade, concept_weight=0.75)
    texts = topic_corpus(12, seed=1, signal=0.3)[0]
    explanations = [model.explain(text) for text in texts]
    mixed = [any(passage.text == one.text for passage in one.passages) for one in explanations]
    assert 0 < sum(mixed) < 12 if cascade else all(mixed)
    model.configure(concepts="none")
    for one, is_mixed in zip(explanations, mixed, strict=True):
        prior = model.explain(one.text, label=one.label).base + 1
        assert one.base + 1 == pytest.approx(prior * (0.25 if is_mixed else 1), abs=0.001)


def test_several_labels_and_a_hierarchy(tiny):
    texts, labels = topic_corpus(200, signal=0.8)
    model = Classifier(concepts=tiny, multi_label=True, hierarchy="/")
    pairs = [(row, row + step) for row in range(196) for step in (0, 1 + row // 4 % 3)]
    model.add_many(
        [f"{texts[one]} {texts[other]}" for one, other in pairs],
        [{f"all/{labels[one]}", f"all/{labels[other]}"} for one, other in pairs],
    )
    probes = topic_corpus(4, seed=1, signal=0.8)[0]
    assert set(model.classify(f"{probes[0]} {probes[2]}").labels) == {"all", "all/topic0", "all/topic2"}


def test_a_stream_keeps_few_vectors(model):
    model.configure(keep_last=100)
    for seed in range(1, 4):
        model.add_many(*topic_corpus(100, seed=seed))
    assert len(stored_vectors(model)) == 100


def test_rebuild_erases_the_vector_of_a_removed_text(model):
    before = stored_vectors(model)
    model.remove(0)
    model.rebuild()
    [gone] = before - stored_vectors(model)
    assert not any(gone in path.read_bytes() for path in model.path.iterdir())
    model.configure(concepts="none")
    model.rebuild()
    assert not (model.path / "vectors.sqlite").exists()


def test_damaged_vectors_refuse_a_change_until_a_rebuild(model):
    before = stored_vectors(model)
    (model.path / "vectors.sqlite").write_bytes(b"nonsense" * 100)
    assert accuracy(model, *topic_corpus(40, seed=1)) > 0.9
    with pytest.raises(StoreError, match="rebuild the model"):
        model.add("new", "topic0")
    model.rebuild()
    assert (len(model), stored_vectors(model)) == (100, before)


def test_another_encoder_under_the_same_name_is_refused_until_a_rebuild(model, tiny):
    save_encoder(tiny, seed=1)
    with pytest.raises(SettingsError, match="has changed"):
        model.classify_many(topic_corpus(4, seed=1)[0])
    model.rebuild()
    assert accuracy(model, *topic_corpus(40, seed=1)) > 0.9


@pytest.mark.parametrize("lacking", ["extra", "folder"])
def test_without_the_encoder_nothing_is_lost_and_the_way_out_is_named(model, tiny, monkeypatch, lacking):
    if lacking == "extra":
        monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    else:
        shutil.rmtree(tiny)
    text = topic_corpus(1, seed=1)[0][0]
    for use in (lambda: model.add(text, "topic1"), lambda: model.classify(text), model.rebuild):
        with pytest.raises(SettingsError, match=r"\[concepts\]" if lacking == "extra" else "Cannot load"):
            use()
    model.relabel(0, "topic1")
    model.configure(concepts="none")
    assert (len(model), model.classify(text).label) == (100, "topic0")


def test_a_setting_that_cannot_be_met_is_not_stored(model, tiny, tmp_path):
    with pytest.raises(SettingsError, match="Cannot load"):
        model.configure(concepts=str(tmp_path / "absent"))
    with pytest.raises(SettingsError, match="is for linear"):
        Classifier(method="bayes", concepts="lsa")
    assert model.settings.concepts == tiny


class _Touching:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


@pytest.mark.parametrize("carrier", ["module", "transformer", "pickle"])
def test_an_encoders_own_code_is_not_run(tiny, tmp_path, carrier):
    folder, mark = Path(tiny), tmp_path / "ran"
    (folder / "own.py").write_text(f"open({str(mark)!r}, 'w').close()\nclass Own: pass\n")
    if carrier == "module":
        (folder / "modules.json").write_text(json.dumps([{"idx": 0, "name": "0", "path": "", "type": "own.Own"}]))
    elif carrier == "transformer":
        (folder / "modules.json").unlink()
        classes = {"AutoConfig": "own.Own", "AutoModel": "own.Own"}
        (folder / "config.json").write_text(json.dumps({"model_type": "own", "auto_map": classes}))
    else:
        (folder / "model.safetensors").unlink()
        (folder / "pytorch_model.bin").write_bytes(pickle.dumps(_Touching(mark), 2))
    with pytest.raises(SettingsError, match="Cannot load"):
        Classifier(concepts=tiny).add("text", "label")
    assert not mark.exists()


def test_export_is_refused_with_the_reason(tmp_path):
    model = Classifier(concepts="lsa")
    model.add_many(*topic_corpus(20))
    with pytest.raises(InputError, match="concepts=none"):
        model.export(tmp_path / "frozen")
    assert not list(tmp_path.iterdir())


def test_a_folder_is_found_again_from_anywhere(cli, tiny):
    rows = [json.dumps({"text": text, "label": label}) for text, label in zip(*topic_corpus(8), strict=True)]
    Path("rows.jsonl").write_text("\n".join(rows))
    assert cli("train", "m", "rows.jsonl", "--set", "concepts=encoder").status == 0
    assert cli("info", "m", "--json", "--terms").rows[0]["settings"]["concepts"] == tiny
    failed = cli("train", "other", "rows.jsonl", "--set", "concepts=./absent")
    assert (failed.status, Path("other").exists()) == (2, False)


def test_a_server_answers_and_learns(model):
    texts, labels = topic_corpus(30, labels=5, seed=1, signal=0.9)
    with in_process(model.path) as (_, client):
        documents = [{"text": text, "labels": [label]} for text, label in zip(texts[5:], labels[5:], strict=True)]
        client.post("/v1/documents", json={"documents": documents}).raise_for_status()
        rows = client.post("/v1/classify", json={"texts": texts[:5]}).json()["predictions"]
    assert [row["label"] for row in rows] == labels[:5]
    assert len(stored_vectors(model)) > 115


def test_a_model_without_concepts_imports_none_of_their_code():
    code = (
        "import sys, fenlei; model = fenlei.Classifier(); model.add('a', 'b'); model.classify('a'); "
        "sys.exit(any(name.startswith(('torch', 'fenlei.methods.concepts')) for name in sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
