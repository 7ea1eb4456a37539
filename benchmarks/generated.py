"""Corpora of any size, recombined from a real one. They serve to measure cost, and say nothing about accuracy."""

import itertools
import random
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import orjson

from benchmarks.corpora import Split

_HAN = [chr(code) for code in range(0x4E00, 0x9FA6)]
_CHARACTERS_A_PIECE = 200


def recombined(split: Split, count: int, seed: int = 0) -> Iterator[dict[str, str]]:
    """Each text has the length and label of a real one, and is put together from pieces of that label's texts.

    Two random Han characters stand between each two pieces, so the vocabulary never stops growing.
    """
    chance, by_label, labels = random.Random(seed), defaultdict(list), split.labels
    for text, label in zip(split.texts, labels, strict=True):
        by_label[label].append(text)
    for number in range(count):
        row = chance.randrange(len(labels))
        length = len(split.texts[row])
        pieces = []
        for text in chance.choices(by_label[labels[row]], k=(parts := 2 + length // _CHARACTERS_A_PIECE)):
            start = chance.randint(0, max(len(text) - length // parts, 0))
            pieces += [text[start : start + max(length // parts - 1, 1)], *chance.choices(_HAN, k=2)]
        yield {"id": f"{seed}-{number}", "text": "".join(pieces[:-2]), "label": labels[row]}


def write_shards(folder: Path, rows: Iterable[Mapping[str, object]], count: int, shards: int) -> int:
    """So many rows, in order, as JSON Lines files. Returns their bytes."""
    folder.mkdir()
    lines = (orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE) for row in rows)
    for number in range(shards):
        with (folder / f"{number:03}.jsonl").open("wb") as file:
            file.writelines(itertools.islice(lines, -(-count // shards)))
    return sum(path.stat().st_size for path in folder.iterdir())
