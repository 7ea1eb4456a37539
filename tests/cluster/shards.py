"""Rows as a folder of shards."""

import json
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from tests.samples import topic_corpus


def topic_rows(size, **options):
    texts, labels = topic_corpus(size, **options)
    return [{"id": f"d{at}", "text": text, "label": labels[at]} for at, text in enumerate(texts)]


def write_shards(folder, rows, count=4, suffixes=("jsonl", "parquet")):
    Path(folder).mkdir(parents=True)
    for number in range(count):
        path = Path(folder, f"part-{number}.{suffixes[number % len(suffixes)]}")
        own = rows[number * len(rows) // count : (number + 1) * len(rows) // count]
        if path.suffix == ".parquet":
            pq.write_table(pa.Table.from_pylist(own), path)
        else:
            path.write_text("".join(f"{json.dumps(row)}\n" for row in own))
    return folder


def names_here():
    return sorted(path.name for path in Path().iterdir())


def read_shards(folder):
    return [json.loads(line) for path in sorted(Path(folder).iterdir()) for line in path.read_text().splitlines()]
