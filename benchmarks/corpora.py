"""The folder of corpora that a benchmark is given."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple


class Split(NamedTuple):
    ids: list[str]
    texts: list[str]
    label_lists: list[list[str]]

    @property
    def labels(self) -> list[str]:
        """Each document's only label."""
        return [labels[0] for labels in self.label_lists]

    def take(self, rows: range | list[int]) -> Split:
        return Split(*([column[row] for row in rows] for column in self))


class Corpus(NamedTuple):
    name: str
    folder: Path
    train: Split
    test: Split

    @property
    def single_label(self) -> bool:
        return all(len(labels) == 1 for labels in self.train.label_lists)


@dataclass
class Corpora:
    folder: Path
    only: set[str]

    def each(self, *names: str) -> Iterator[Corpus]:
        """The named corpora that are there, or all."""
        for name in names or sorted(path.parent.name for path in self.folder.glob("*/train.jsonl")):
            folder = self.folder / name
            if (not self.only or name in self.only) and (folder / "train.jsonl").exists():
                yield Corpus(name, folder, read_split(folder / "train.jsonl"), read_split(folder / "test.jsonl"))


def read_split(path: Path) -> Split:
    with path.open(encoding="utf-8", newline="\n") as file:
        rows = [json.loads(line) for line in file]
    return Split([row["id"] for row in rows], [row["text"] for row in rows], [row["labels"] for row in rows])
