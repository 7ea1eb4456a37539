"""A command compiles only the kernels that it uses."""

import os
import subprocess
import sys

from fenlei import Classifier
from tests.samples import topic_corpus


def modules_compiled_by(cache, *arguments):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(cache)}
    subprocess.run([sys.executable, "-m", "fenlei", *arguments], env=environment, check=True, capture_output=True)
    return {f"{file.parent.name.rpartition('_')[0]}.{file.name.partition('.')[0]}" for file in cache.rglob("*.nbc")}


def test_listing_compiles_nothing_and_classifying_nothing_that_fits(tmp_path):
    (texts, labels), path, cache = topic_corpus(50), tmp_path / "model", tmp_path / "cache"
    with Classifier(path) as model:
        model.add_many(texts, labels)
    assert modules_compiled_by(cache, "list", path) == set()
    assert modules_compiled_by(cache, "classify", path, "--text", texts[0]) == {
        "compute.strings",
        "text.ngrams",
        "table.rows",
        "table.scoring",
        "decision.calibration",
        "results.json_lines",
    }
