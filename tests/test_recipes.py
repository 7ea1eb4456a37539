"""The recipes for data frames, as the manual prints them."""

import os
import shutil
import subprocess
import sys
from importlib.util import find_spec

import pytest

from fenlei import Classifier
from tests.test_docs import examples_of

PANDAS, POLARS, SPARK = examples_of("docs/recipes.md")
LABELS = ["财经", None, "体育"]
SESSION = """
from pyspark.sql import SparkSession
local = {"spark.driver.bindAddress": "127.0.0.1", "spark.driver.host": "127.0.0.1", "spark.ui.enabled": "false"}
spark = SparkSession.builder.master("local[2]").config(map=local).getOrCreate()
"""


def test_pandas():
    exec(PANDAS, names := {})
    assert names["news"]["label"].dropna().to_dict() == {7: "财经", 5: "体育"}
    assert names["news"]["confidence"].min() > 0.5


def test_polars():
    exec(POLARS, names := {})
    assert names["news"]["label"].to_list() == LABELS


@pytest.mark.skipif(not os.environ.get("CI") and not (find_spec("pyspark") and shutil.which("java")), reason="no Spark")
def test_spark(tmp_path):
    model = Classifier()
    model.add_many(["股市上涨", "球队夺冠"], ["财经", "体育"])
    model.export(tmp_path / "news.bin")
    Classifier(tmp_path / "news.bin").classify_many(["Compiled here once, and not by each worker."])
    script = f"{SESSION}\n{SPARK}\nprint(ascii([row.label for row in news.collect()]))\nspark.stop()"
    local = {"SPARK_LOCAL_IP": "127.0.0.1", "SPARK_LOCAL_HOSTNAME": "localhost", "PYSPARK_PYTHON": sys.executable}
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, env=os.environ | local, capture_output=True, text=True
    )
    assert done.stdout.splitlines()[-1:] == [ascii(LABELS)], done.stderr
