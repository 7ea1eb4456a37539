"""How training and a live change grow with the corpus, on one machine."""

import statistics
import sys
import tempfile
from pathlib import Path

from benchmarks.corpora import Corpora, Split
from benchmarks.generated import recombined, write_shards
from benchmarks.measuring import print_header, print_row, process, timed
from fenlei import Classifier

_DOCUMENTS = {"fudan": 98_040, "thucnews_titles": 2_000_000}
_CHANGES = 200


def run(corpora: Corpora) -> None:
    print_header("recombined from", "documents", "MB", "training s", "peak GB", "a change and a query, ms")
    for corpus in corpora.each(*_DOCUMENTS):
        whole = _DOCUMENTS[corpus.name]
        _costs(corpus.train, 3000)  # This compiles the kernels.
        tenth, full = (_costs(corpus.train, count) for count in (whole // 10, whole))
        print_row(corpus.name, f"{whole // 10:,}", *tenth)
        print_row(corpus.name, f"{whole:,}", *full)
        print_row("whole ÷ tenth", 10, *(large / small for large, small in zip(full, tenth, strict=True)))


def _costs(split: Split, count: int) -> tuple[float, float, float, float]:
    with tempfile.TemporaryDirectory() as folder:
        model, source = Path(folder, "model"), Path(folder, "source")
        size = write_shards(source, recombined(split, count), count, 1)
        # Only a small corpus tries several forms, which would flatter the ratio.
        seconds, peak = timed(process(sys.executable, "-m", "fenlei", "train", model, source, "--set", "adapt=false"))
        with Classifier(model) as live:
            times = [time for at, row in enumerate(recombined(split, _CHANGES, 1)) for time in _change(live, row, at)]
    return size / 1e6, seconds, peak / 1e9, 1000 * statistics.median(times)


def _change(model: Classifier, row: dict[str, str], number: int) -> tuple[float, float]:
    """The times to add a new document and to remove a fitted one."""
    return (
        timed(lambda: (model.add(row["text"], row["label"], id=row["id"]), model.classify(row["text"])))[0],
        timed(lambda: (model.remove(f"0-{number}"), model.classify(row["text"])))[0],
    )
