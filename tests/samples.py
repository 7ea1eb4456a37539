"""Small generated corpora whose right answers are known by construction."""

import random

_HAN = [chr(code) for code in range(0x4E00, 0x4E00 + 3000)]


def topic_corpus(size, *, labels=4, seed=0, length=12, signal=0.5, han=False):
    """Texts and labels. Each word comes from its label's own list with chance `signal`, else from a common one."""
    spelling = random.Random(0)

    def word():
        letters, count = (_HAN, 2) if han else ("abcdefghijklmnopqrstuvwxyz", 6)
        return "".join(spelling.choices(letters, k=count))

    common, *own = ([word() for _ in range(40)] for _ in range(labels + 1))
    chance, texts, names = random.Random(seed), [], []
    for number in range(size):
        words = [chance.choice(own[number % labels] if chance.random() < signal else common) for _ in range(length)]
        texts.append(("" if han else " ").join(words))
        names.append(f"topic{number % labels}")
    return texts, names


def accuracy(model, texts, labels):
    return sum(best == label for best, label in zip(model.classify_many(texts).best, labels, strict=True)) / len(texts)
