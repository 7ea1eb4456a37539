"""What a concept space adds to the n-grams, and what the cascade saves.

Encoding is most of the work. Set FENLEI_VECTORS to a folder, and it is done once for all runs.
"""

import os
import random
import statistics
import tempfile
from collections import Counter
from pathlib import Path

from benchmarks.corpora import Corpora, Corpus, Split
from benchmarks.measuring import accuracy, print_header, print_row, race, timed
from fenlei import Classifier
from fenlei.document import digest_of, encode_text
from fenlei.features.concepts.encoder import encoder_named
from fenlei.store.vectors import VectorFile

ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
CORPORA = ("banking77", "clinc150", "csl_hier")
_FORMS = {
    "n-grams": {},
    "lsa": {"concepts": "lsa"},
    "encoder": {"concepts": ENCODER},
    "cascade": {"concepts": ENCODER, "cascade": True},
}
_EXAMPLES, _DRAWS = 5, 3
_CHARACTERS_TIMED, _CHANGES_TIMED = 25_000, 40


def run(corpora: Corpora) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(os.environ.get("FENLEI_VECTORS", scratch))
        for table in (print_accuracy, print_few_examples, print_speed):
            table(corpora, folder)


def print_accuracy(corpora: Corpora, folder: Path) -> None:
    print_header("accuracy", *_FORMS)
    for corpus in corpora.each(*CORPORA):
        kept = _encoded(corpus, folder, corpus.train, corpus.test)
        print_row(corpus.name, *(_accuracy(corpus.train, corpus.test, form) for form in _FORMS))
        kept.close()


def print_few_examples(corpora: Corpora, folder: Path) -> None:
    print_header(f"{_EXAMPLES} examples a class, mean of {_DRAWS} draws", *_FORMS)
    for corpus in corpora.each(*CORPORA):
        draws = [_few(corpus.train, seed) for seed in range(_DRAWS)]
        kept = _encoded(corpus, folder, *draws, corpus.test)
        print_row(
            corpus.name, *(statistics.fmean(_accuracy(few, corpus.test, form) for few in draws) for form in _FORMS)
        )
        kept.close()


def print_speed(corpora: Corpora, folder: Path) -> None:
    print_header("speed", "encoder, texts/s", "cascade, texts/s", "ratio", "refit, s", "a change and a query, ms")
    for corpus in corpora.each(*CORPORA):
        kept = _encoded(corpus, folder, corpus.train)
        cascade = _trained(corpus.train, "cascade")
        refit, whole = timed(lambda: _trained(corpus.train, "encoder"))  # noqa: B023
        kept.close()
        print_row(corpus.name, *speeds(whole, cascade, corpus.test), refit, change_ms(whole, corpus.test))


def speeds(whole: Classifier, cascade: Classifier, test: Split) -> tuple[int, int, float]:
    count = int(_CHARACTERS_TIMED / statistics.fmean(map(len, test.texts)))
    texts = random.Random(0).sample(test.texts, min(count, len(test.texts)))

    def classifying(model: Classifier):
        return lambda: (encoder_named(ENCODER).forget(), model.classify_many(texts))

    slow, quick = race(classifying(whole), classifying(cascade))
    return round(len(texts) / slow), round(len(texts) / quick), slow / quick


def change_ms(model: Classifier, test: Split) -> float:
    """The median of adding a new text, its encoding included, and classifying it."""
    encoder_named(ENCODER).forget()
    some = test.take(random.Random(1).sample(range(len(test.ids)), _CHANGES_TIMED))
    return 1000 * statistics.median(
        timed(lambda: (model.add(text, label), model.classify(text)))[0]  # noqa: B023
        for text, label in zip(some.texts, some.labels, strict=True)
    )


def _encoded(corpus: Corpus, folder: Path, *splits: Split) -> VectorFile:
    """While it is open, no model encodes these texts."""
    (folder / corpus.name).mkdir(parents=True, exist_ok=True)
    kept, texts = VectorFile(folder / corpus.name), [text for split in splits for text in split.texts]
    kept.put(ENCODER, encoder_named(ENCODER).stored_forms({digest_of(encode_text(text)): text for text in texts}))
    return kept


def _trained(split: Split, form: str) -> Classifier:
    model = Classifier(**_FORMS[form])
    model.add_many(split.texts, split.labels, ids=split.ids)
    return model


def _accuracy(train: Split, test: Split, form: str) -> float:
    with _trained(train, form) as model:
        return accuracy(model.classify_many(test.texts).best, test.labels)


def _few(split: Split, seed: int) -> Split:
    labels, taken, rows = split.labels, Counter(), []
    for row in random.Random(seed).sample(range(len(labels)), len(labels)):
        taken[labels[row]] += 1
        if taken[labels[row]] <= _EXAMPLES:
            rows.append(row)
    return split.take(rows)
