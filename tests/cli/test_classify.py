import csv
import datetime
import io
import json
import subprocess
import sys
from pathlib import Path

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest
import xlsxwriter

from fenlei import Classifier

MONEY, SPORT = '财"经', "体育\\"
AWKWARD = ["股市", "", "球队\0", "股市\u2028上涨\x85", "  ", "球队"]
AWKWARD_LABELS = [MONEY, None, SPORT, MONEY, None, SPORT]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("classify") / "model"
    with Classifier(path) as classifier:
        classifier.add_many(["股市上涨", "球队夺冠", "新款手机"], [MONEY, SPORT, "科技"])
    return path


def csv_rows(text):
    return list(csv.reader(io.StringIO(text, newline="")))


@pytest.mark.parametrize("top", [None, 2])
def test_json_lines_say_what_the_library_says(cli, model, top):
    texts = [*AWKWARD, "股市\ud800"]
    ids = ['a"b', "c\\", "\u2028", "体育", "\n", "\ud800", "007"]
    lines = (json.dumps({"id": id, "text": text}) for id, text in zip(ids, texts, strict=True))
    Path("t.jsonl").write_text("\n".join(lines))
    rows = cli("classify", model, "t.jsonl", *(["--top", top] if top else [])).rows
    with Classifier(model) as classifier:
        expected = [
            {"id": id, **one.to_dict(top)} for id, one in zip(ids, classifier.classify_many(texts), strict=True)
        ]
    assert json.dumps(rows) == json.dumps(expected)


@pytest.mark.parametrize("labels", [7, 120])
def test_probabilities_come_best_first_and_equal_ones_by_name(cli, labels):
    with Classifier("m", method="bayes") as classifier:
        classifier.add_many([f"word{number}" for number in range(labels)], range(labels))
        expected = [list(classifier.classify(text).probabilities.items()) for text in ("word5", "")]
    rows = cli("classify", "m", "--text", "word5", "--text", "").rows
    assert [list(row["probabilities"].items()) for row in rows] == expected


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_every_line_gets_one_answer(cli, model, line_end):
    content = line_end.join(AWKWARD).encode("utf-8-sig") + b"\xed\xa0\x80"
    Path("t.txt").write_bytes(content)
    for outcome in (cli("classify", model, "-", stdin=content), cli("classify", model, "t.txt", "--lines")):
        assert [(row["id"], row["label"]) for row in outcome.rows] == list(zip("123456", AWKWARD_LABELS, strict=True))


def test_a_pipe_in_another_encoding_needs_its_name(cli, model):
    assert "give --encoding" in cli("classify", model, "-", stdin="股市".encode("gbk")).err
    assert cli("classify", model, "-", "--encoding", "gbk", stdin="股市".encode("gbk")).rows[0]["label"] == MONEY


def test_answers_keep_their_order_over_many_batches(cli, model):
    Path("t.csv").write_text("text,note\n" + f"股市,{'x' * 300}\n,y\n球队,z\n" * 20_000, encoding="utf-8")
    rows = cli("classify", model, "t.csv").rows
    assert [row["label"] for row in rows] == [MONEY, None, SPORT] * 20_000
    assert [row["id"] for row in rows] == list(map(str, range(2, 60_002)))


def test_a_text_over_the_limit_is_named(cli, model):
    Path("t.csv").write_text("text\nshort\n" + "x" * 10_000_001)
    assert "t.csv, row 3: A text has 10,000,001 characters" in cli("classify", model, "t.csv").err


def test_files_are_named_by_their_paths(cli, model):
    for name, text in {"a/1.txt": "股市", "b/1.txt": "", "b/t.csv": "text\n球队"}.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text, encoding="utf-8")
    rows = csv_rows(cli("classify", model, "a/1.txt", "b/1.txt", "--format", "csv").out)
    assert [row[:2] for row in rows] == [["id", "label"], ["a/1.txt", MONEY], ["b/1.txt", ""]]
    assert [row["id"] for row in cli("classify", model, "b").rows] == ["1.txt", "t.csv:2"]


def test_a_pipe_is_answered_line_by_line_and_may_close(model):
    command = [sys.executable, "-m", "fenlei", "classify", model, "-"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        for text, label in (("股市\n", MONEY), ("球队\n", SPORT)):
            process.stdin.write(text.encode())
            process.stdin.flush()
            assert json.loads(process.stdout.readline())["label"] == label
        process.stdout.close()
        process.stdin.write(b"more\n")
        process.stdin.close()
        assert [line for line in process.stderr if not line.startswith(b"Compiling")] == []


def test_a_table_on_the_terminal_cannot_drive_it(cli, model):
    shown = cli("classify", model, "--text", "股市\x1b[2J", "--format", "table", "--top", 2).out
    assert shown.startswith(f"1  {MONEY}")
    assert shown.endswith("股市\\x1b[2J\n")


def test_a_workbook_keeps_its_columns_and_text_stays_text(cli, model):
    day = datetime.datetime(2024, 5, 6, 7, 8)
    with xlsxwriter.Workbook("t.xlsx", {"strings_to_formulas": False, "default_date_format": "yyyy-mm-dd"}) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["text", "Label", "code", "price", "day"])
        sheet.write_row(1, 0, ["股市", "=1+1", "007", 2.5, day])
    assert cli("classify", model, "t.xlsx", "--output", "sorted.xlsx").status == 0
    header, row = openpyxl.load_workbook("sorted.xlsx").active.rows
    assert [cell.value for cell in header] == ["text", "Label", "code", "price", "day", "predicted_label", "confidence"]
    assert [cell.value for cell in row[:6]] == ["股市", "=1+1", "007", 2.5, day, MONEY]
    assert row[1].data_type == "s"
    assert 1 / 3 < row[6].value <= 1


def test_markup_and_controls_do_not_break_a_workbook(cli, model):
    cli("classify", model, "--text", "<r>a & b</r>", "--text", "球队\0\ud800", "--output", "t.xlsx")
    _, first, second = openpyxl.load_workbook("t.xlsx").active.values
    assert (first[1], second[2]) == ("<r>a & b</r>", SPORT)


def test_a_csv_file_opens_safely_in_excel(cli, model):
    Path("t.csv").write_text('text,=A1,change\n"股市,\n上涨",@SUM(1),-2.5\n球队,-2+3,007\n', encoding="utf-8")
    cli("classify", model, "t.csv", "--output", "sorted.csv", "--top", 2)
    content = Path("sorted.csv").read_bytes().decode()
    assert content.startswith("\ufeff")
    header, *rows = csv_rows(content[1:])
    assert header == ["text", "'=A1", "change", "label", "confidence", "label_2", "confidence_2"]
    assert [row[:4] for row in rows] == [["股市,\n上涨", "'@SUM(1)", "-2.5", MONEY], ["球队", "'-2+3", "007", SPORT]]


def test_parquet_keeps_its_types(cli, model):
    table = pyarrow.table({"text": [None, "球队"], "count": pyarrow.array([1, None], "int8"), "tags": [["a"], []]})
    pyarrow.parquet.write_table(table, "t.parquet")
    cli("classify", model, "t.parquet", "--output", "sorted.parquet")
    written = pyarrow.parquet.read_table("sorted.parquet")
    assert written.select(table.column_names).equals(table)
    assert written["label"].to_pylist() == [None, SPORT]


@pytest.mark.parametrize("name", ["sorted.csv", "sorted.jsonl", "sorted.xlsx", "sorted.parquet"])
def test_a_failed_run_leaves_the_old_output(cli, model, name):
    Path("t.jsonl").write_text(f'{{"text": "{"words " * 2000}"}}\n' * 600 + "{broken\n")
    Path(name).write_text("old")
    assert cli("classify", model, "t.jsonl", "--output", name).status == 2
    assert {path.name for path in Path().iterdir()} == {"t.jsonl", name}
    assert Path(name).read_text() == "old"


def test_the_output_never_replaces_an_input_or_a_model(cli, model):
    Path("in").mkdir()
    Path("in/t.csv").write_text("text\nwords\n")
    Path("link.csv").symlink_to("in/t.csv")
    database = model / "documents.sqlite"
    for source, output in [("in/t.csv", "in/t.csv"), ("in", "in/t.csv"), ("in/t.csv", "link.csv"), ("in", database)]:
        assert cli("classify", model, source, "--output", output, "--format", "csv").status == 2
    assert Path("in/t.csv").read_text() == "text\nwords\n"
    assert database.read_bytes().startswith(b"SQLite")


@pytest.mark.parametrize("name", ["sorted.csv", "sorted.jsonl", "sorted.xlsx", "sorted.parquet"])
def test_no_records_still_make_a_file(cli, model, name):
    assert cli("classify", model, "-", "--output", name).status == 0
    assert Path(name).exists()


@pytest.mark.parametrize("command", ["explain", "audit"])
def test_other_commands_read_unlabelled_sources_too(cli, model, command):
    Path("t.csv").write_text("text\n股市球队\n", encoding="utf-8")
    assert '"id": "2"' in cli(command, model, "t.csv", "--json").out


def test_several_labels_are_all_written(cli):
    with Classifier("m", multi_label=True) as classifier:
        classifier.add_many(["股市上涨", "球队夺冠", "新款手机"], [["a", "b"], ["c"], ["d"]])
    assert sorted(cli("classify", "m", "--text", "股市上涨").rows[0]["labels"]) == ["a", "b"]
    header, row = csv_rows(cli("classify", "m", "--text", "股市上涨", "--format", "csv").out)
    assert sorted(json.loads(row[header.index("labels")])) == ["a", "b"]
