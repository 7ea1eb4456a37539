import subprocess
import sys
from pathlib import Path

import pytest

from fenlei import Classifier

MIXED = (
    '{"text": "股市上涨", "label": "财经"}\n{broken\n{"text": "球队夺冠"}\n{"text": "比赛结束", "labels": ["体育"]}\n'
)


def save(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text, encoding="utf-8")


def stored(cli, model="m"):
    return {(row["id"], *row["labels"]) for row in cli("list", model).rows}


def test_the_summary_tells_what_was_chosen_met_and_left_out(cli):
    Path("t.csv").write_bytes(
        "正文,类别\n股市午后大涨,财经\n,财经\n股市午后大涨,财经\n球队夺得冠军,体育\n".encode("gbk")
    )
    notes = cli("train", "m", "t.csv").err
    assert "t.csv: text from '正文', labels from '类别'." in notes
    assert "Encodings met: gb18030 (1)." in notes
    assert "Skipped 1 empty: t.csv, row 3" in notes
    assert "2 documents added, 1 repeated." in notes


def test_a_bad_row_stops_the_whole_import(cli):
    save({"t.jsonl": MIXED, "one/a/1.txt": "some words"})
    failed = cli("train", "m", "t.jsonl")
    assert (failed.status, Path("m").exists()) == (2, False)
    assert failed.err.startswith("fenlei: t.jsonl, line 2: It is not valid JSON")
    cli("train", "m", "one")
    assert cli("add", "m", "t.jsonl").status == 2
    assert stored(cli) == {("a/1.txt", "a")}


def test_skip_bad_goes_on_and_lists_them(cli):
    save({"t.jsonl": MIXED + '{"text": "两个标签", "labels": ["a", "b"]}\n{"label": "a"}'})
    notes = cli("train", "m", "t.jsonl", "--skip-bad", "--set", "multi_label=false").err
    assert all(f"t.jsonl, line {number}: " in notes for number in (2, 3, 5, 6))
    assert {label for _, label in stored(cli)} == {"财经", "体育"}


def test_a_table_without_labels_lists_its_columns(cli):
    save({"t.csv": "标题,正文,日期\n股市,午后大涨,2024-01-02\n球队,夺得冠军,2024-01-02\n新机,今天发布,2024-01-03\n"})
    assert "t.csv has no label column (it has: 标题, 正文, 日期). Name one with" in cli("train", "m", "t.csv").err


def test_files_of_one_name_in_different_folders_stay_apart(cli):
    save({f"{name}/1.txt": f"all about {name}" for name in ("sport", "money", "art", "law")})
    cli("train", "m", "sport", "money")
    assert cli("add", "m", "art").status == 2  # One folder's name may mean anything.
    cli("add", "m", "art", "--label", "painting")
    cli("add", "m", "law/1.txt", "--label", "law")
    labels = {"sport": "sport", "money": "money", "art": "painting", "law": "law"}
    assert stored(cli) == {(f"{name}/1.txt", label) for name, label in labels.items()}


def test_two_trees_with_the_same_paths_never_overwrite_each_other(cli):
    save({"may/a/1.txt": "first words", "june/a/1.txt": "other words"})
    cli("train", "both", "may", "june")
    assert stored(cli, "both") == {("may/a/1.txt", "a"), ("june/a/1.txt", "a")}
    cli("train", "m", "may")
    assert cli("add", "m", "june").status == 2
    cli("add", "m", "june", "--no-ids")
    assert len(stored(cli)) == 2


def test_a_readme_beside_the_label_folders_is_passed_over_aloud(cli):
    save({"news/README.md": "About these", "news/a/1.txt": "some words"})
    assert "outside any label's folder: news/README.md" in cli("train", "m", "news").err
    assert stored(cli) == {("a/1.txt", "a")}


def test_a_labelled_folder_holds_documents_even_if_they_have_tabs(cli):
    save({"scores/1.txt": "home side\t2\naway side\t1\n"})
    cli("train", "m", "scores", "--label", "sport")
    assert stored(cli) == {("scores/1.txt", "sport")}


def test_skip_bad_passes_a_useless_table_in_a_folder(cli):
    save({"news/a/1.txt": "some words", "news/sizes.csv": "1,2\n3,4\n"})
    assert "news/sizes.csv has no text column" in cli("train", "m", "news", "--skip-bad").err
    assert stored(cli) == {("a/1.txt", "a")}


def test_row_numbers_are_not_ids(cli):
    save({"a.csv": "text,label\nfirst words,a\n", "b.csv": "text,label\nother words,b\n"})
    cli("train", "m", "a.csv")
    cli("add", "m", "b.csv")
    assert {label for _, label in stored(cli)} == {"a", "b"}


def test_what_list_writes_trains_the_same_documents(cli):
    save({"t.csv": 'id,text,label\n007,股市上涨\u2028了,"a,b"\n1.10,球队夺冠,007\n'})
    cli("train", "m", "t.csv", "--batch", "monday")
    cli("relabel", "m", "007", "real estate")
    listed = cli("list", "m")
    save({"copy.jsonl": listed.out})
    cli("train", "copy", "copy.jsonl")
    assert cli("list", "copy").rows == listed.rows
    assert {(row["weight"], row["batch"]) for row in listed.rows} == {(1, "monday"), (10, "monday")}


def test_any_documents_survive_listing_and_training(cli):
    odd = [
        "007",
        "1.10",
        " a ",
        "a,b",
        '["x"]',
        "[]",
        "null",
        "=1+1",
        "a\r\nb\rc",
        "\0\x1b\x7f\x85\u2028",
        "\ufeffa",
        "😀",
    ]
    with Classifier("m", multi_label=True) as model:
        model.add_many(["__label__x twice"] * 2, odd[:2])
        for number, name in enumerate(odd):
            model.add(f"{name} \ud800", odd[number : number + number % 3], id=name, batch=name, weight=1e-6 * 7**number)
        Path("copy.jsonl").write_bytes(subprocess.check_output([sys.executable, "-m", "fenlei", "list", "m"]))
        assert cli("train", "copy", "copy.jsonl").status == 0
        with Classifier("copy") as copy:
            assert list(copy.documents()) == list(model.documents())


@pytest.mark.parametrize("source", ["missing.csv", "m", "photo.png"])
def test_a_source_that_cannot_be_read_is_one_line(cli, source):
    save({"one/a/1.txt": "some words"})
    Path("photo.png").write_bytes(b"\x89PNG\r\n")
    cli("train", "m", "one")
    failed = cli("add", "m", source, "--label", "a")
    assert (failed.status, failed.err.count("\n"), source in failed.err) == (2, 1, True)


def test_nested_folders_give_label_paths_in_a_hierarchy(cli):
    save({"news/sport/other/1.txt": "a match", "news/money/other/1.txt": "a bank", "more/sport/golf/1.txt": "a hole"})
    cli("train", "m", "news", "--hierarchy", ">")
    cli("add", "m", "more")
    assert {label for _, label in stored(cli)} == {"sport>other", "money>other", "sport>golf"}


def test_an_empty_list_means_none_of_these_but_an_empty_cell_is_bad(cli):
    save({"t.csv": "id,text,labels\n1,a match,a;b\n2,a bank,[]\n3,a hole,\"['c', 'a']\"\n4,a gap,\n"})
    notes = cli("train", "m", "t.csv", "--multi-label", "--label-separator", ";", "--skip-bad").err
    assert "t.csv, row 5: It has no label" in notes
    assert stored(cli) == {("1", "a", "b"), ("2",), ("3", "a", "c")}
