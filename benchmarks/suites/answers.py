"""What sits above the methods: several labels, calibration, abstention, hierarchies and the audit."""

import random

from sklearn.metrics import roc_auc_score

from benchmarks.corpora import Corpora, Split, read_split
from benchmarks.measuring import print_header, print_row, race, trained
from benchmarks.peers import ScikitLearn
from fenlei import Classifier, Document
from fenlei.evaluation.auditing import audit
from fenlei.evaluation.evaluating import Evaluation


def run(corpora: Corpora) -> None:
    for table in (_several_labels, _calibration, _strangers, _hierarchy, _audit):
        table(corpora)


def _summary(model: Classifier, test: Split) -> dict:
    evaluation = Evaluation()
    evaluation.add(model, list(map(Document, test.texts, test.label_lists, strict=True)))
    return evaluation.summary()


def _cost(model: Classifier, texts: list[str]) -> float:
    """How much longer `classify_many` takes with the model's decision rule than with a plain best label."""
    with model._live.follower.fit() as fit:
        decider = fit.decider

    def classify(plain: bool) -> object:
        decider.plain = plain
        return model.classify_many(texts, threads=1).best

    plain, decided = race(lambda: classify(True), lambda: classify(False), seconds=0.5)
    return 100 * (decided / plain - 1)


def _several_labels(corpora: Corpora) -> None:
    scores = "micro-F1", "macro-F1", "precision at 1"
    print_header("several labels", *scores, "thresholds, + %", "and the lists, + %", "scikit-learn's micro-F1")
    for corpus in corpora.each("reuters", "duee_hier", "cooking"):
        model, texts = trained(corpus.train), corpus.test.texts
        summary = _summary(model, corpus.test)
        best, lists = race(
            lambda: model.classify_many(texts, threads=1).best,  # noqa: B023
            lambda: model.classify_many(texts, threads=1).accepted,  # noqa: B023
            seconds=0.5,
        )
        scores = 100 * summary["micro_f1"], 100 * summary["macro_f1"], f"{summary['precision_at_1']:.3f}"
        costs = round(_cost(model, texts)), round(100 * (lists / best - 1))
        print_row(corpus.name, *scores, *costs, _micro_f1(ScikitLearn(corpus).predict_several(texts), corpus.test))


def _micro_f1(accepted: list[list[str]], test: Split) -> float:
    right = sum(len(set(own) & set(true)) for own, true in zip(accepted, test.label_lists, strict=True))
    return 200 * right / sum(map(len, accepted + test.label_lists))


def _calibration(corpora: Corpora) -> None:
    print_header("calibration error", "fresh build", "last quarter added live")
    for corpus in corpora.each("banking77", "20news", "thucnews_titles"):
        count = len(corpus.train.ids)
        order = random.Random(0).sample(range(count), count)
        live = trained(corpus.train.take(order[: count * 3 // 4]))
        for id, text, labels in zip(*corpus.train.take(order[count * 3 // 4 :]), strict=True):
            live.add(text, labels, id=id)
        print_row(
            corpus.name,
            *(f"{_summary(model, corpus.test)['calibration_error']:.3f}" for model in (trained(corpus.train), live)),
        )


def _strangers(corpora: Corpora) -> None:
    for corpus in corpora.each("clinc150"):
        known, strangers = corpus.test.texts, read_split(corpus.folder / "oos_test.jsonl").texts
        confidences = [
            confidence or 0 for confidence in trained(corpus.train).classify_many(known + strangers).confidences
        ]
        area = roc_auc_score([True] * len(known) + [False] * len(strangers), confidences)
        print(f"\n{corpus.name}: confidence tells texts of no class from the others with AUROC {area:.3f}.")


def _hierarchy(corpora: Corpora) -> None:
    print_header(
        "hierarchy", "leaf, flat", "leaf, forced", "top level, flat", "top level", "stops at a parent, %", "time, + %"
    )
    for corpus in corpora.each("csl_hier", "clinc150"):
        model, (_, texts, label_lists) = trained(corpus.train), corpus.test
        flat = model.classify_many(texts).best
        model.configure(hierarchy="/", child_confidence=0)
        forced = model.classify_many(texts).best
        model.configure(child_confidence=0.5)
        stopping = model.classify_many(texts).best
        right = [
            sum(
                (answer or "").split("/")[:depth] == labels[0].split("/")[:depth]
                for answer, labels in zip(answers, label_lists, strict=True)
            )
            for answers, depth in ((flat, 2), (forced, 2), (flat, 1), (stopping, 1))
        ]
        stopped = sum("/" not in (answer or "/") for answer in stopping)
        print_row(corpus.name, *(100 * count / len(texts) for count in (*right, stopped)), round(_cost(model, texts)))


def _audit(corpora: Corpora) -> None:
    print_header("audit, 5% of labels flipped", "flips among the first 5%, %")
    for corpus in corpora.each("fudan_small", "banking77"):
        chance, labels, names = random.Random(0), corpus.train.labels, sorted(set(corpus.train.labels))
        flipped = chance.sample(range(len(labels)), len(labels) // 20)
        for row in flipped:
            labels[row] = chance.choice([name for name in names if name != labels[row]])
        model = Classifier()
        model.add_many(corpus.train.texts, labels, ids=range(len(labels)))
        first = {int(suspect.id) for suspect in audit(model).suspects[: len(flipped)]}
        print_row(corpus.name, 100 * len(first & set(flipped)) / len(flipped))
