"""The commands that edit and inspect a model, and how every command starts and fails."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.samples import topic_corpus


@pytest.fixture
def trained(cli):
    rows = [
        {"id": f"{row:03}", "text": text, "label": label}
        for row, (text, label) in enumerate(zip(*topic_corpus(40), strict=True))
    ]
    Path("train.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    assert cli("train", "m", "train.jsonl", "--batch", "monday").status == 0
    return cli


def info(cli):
    return cli("info", "m", "--json").rows[0]


def test_relabel_and_remove_change_the_model(trained):
    assert trained("relabel", "m", "007", "体育").status == 0
    [row] = trained("list", "m", "--label", "体育").rows
    assert row["id"] == "007"
    assert trained("classify", "m", "--text", row["text"]).rows[0]["label"] == "体育"
    trained("remove", "m", "007", "001")
    trained("remove", "m", "--label", "topic0")
    assert trained("rebuild", "m").status == 0
    assert info(trained)["labels"] == {"topic1": 9, "topic2": 10, "topic3": 9}
    trained("remove", "m", "--batch", "monday")
    assert info(trained)["documents"] == 0


def test_configure_stores_a_setting(trained):
    assert "cost=2.0" in trained("configure", "m", "cost=2").out
    assert info(trained)["settings"]["cost"] == 2


def test_a_listed_model_trains_to_the_same_model(trained):
    trained("relabel", "m", "007", "体育")
    listing = trained("list", "m").out
    Path("again.jsonl").write_text(listing, encoding="utf-8")
    trained("train", "copy", "again.jsonl")
    assert trained("list", "copy").out == listing


def test_control_characters_never_reach_the_terminal(trained):
    trained("relabel", "m", "007", "\x1b[2Jx")
    for arguments in (("info", "m"), ("list", "m", "--format", "table")):
        assert "\\x1b[2Jx" in trained(*arguments).out


@pytest.mark.parametrize(
    "line",
    ["info absent", "classify absent --text x", "rebuild absent", "add absent train.jsonl", "remove m nobody",
     "remove m",
     "relabel m nobody x", "configure m cost", "configure m cots=1", "train m train.jsonl", "evaluate m absent"],
)  # fmt: skip
def test_a_users_error_is_one_line_with_status_2(trained, line):
    outcome = trained(*line.split())
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (2, "", 1)
    assert not Path("absent").exists()
    assert info(trained)["documents"] == 40


def test_the_demo_shows_a_correction_changing_the_answer(cli):
    before, after = cli("demo").out.split("model.correct")
    assert "游戏" not in before
    assert after.count("游戏 games") == 3


@pytest.mark.parametrize(
    ("arguments", "module"), [("--help", "numpy"), ("info m", "numba"), ("classify m --text x", "scipy.sparse")]
)
def test_a_command_imports_nothing_heavy_that_it_does_not_need(trained, arguments, module):
    code = f"import sys; from fenlei.cli.main import run; sys.exit(run(sys.argv[1:]) or {module!r} in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code, *arguments.split()], capture_output=True).returncode == 0


def test_output_is_utf8_whatever_the_locale(trained):
    trained("relabel", "m", "007", "体育")
    environment = os.environ | {"LC_ALL": "C", "PYTHONIOENCODING": "ascii"}
    assert "体育".encode() in subprocess.check_output([sys.executable, "-m", "fenlei", "info", "m"], env=environment)
