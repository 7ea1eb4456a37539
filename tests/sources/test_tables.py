import bz2
import csv
import gzip
import io
import json
import lzma
import zipfile
from pathlib import Path
from xml.sax.saxutils import escape

import pyarrow
import pyarrow.parquet
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from fenlei import InputError, read

HEADER = ("id", "text", "label")
ROWS = [
    ("007", "央行宣布下调存款准备金率, 股市午后大涨", "real estate"),
    ("1.10", '朱镕基说: "银行改革要加快"; __label__x 也是文字', "a,b"),
    ("c", "新款手机芯片发布\n电池续航时间翻了一倍", "007"),
    ("d", "国足客场二比一战胜对手晋级下一轮", "1.10"),
    ("e", "网络协议的历史与今天的互联网", "TCP/IP"),
    ("f", "主队在加时赛进球夺得联赛冠军", "体育"),
]
PAIRS = [("央行宣布下调存款准备金率", "财经"), ('"国足" 客场战胜对手晋级', "体育"), ("股市午后大涨银行股领涨", "财经")]


def as_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def as_json_lines(rows):
    return "".join(json.dumps(dict(zip(HEADER, row, strict=True)), ensure_ascii=False) + "\n" for row in rows)


def as_workbook(**sheets):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return content.getvalue()


def as_open_document(rows):
    def cell(text):
        paragraphs = "".join(f"<text:p>{escape(line)}</text:p>" for line in text.split("\n"))
        return f'<table:table-cell office:value-type="string">{paragraphs}</table:table-cell>'

    body = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in rows)
    table = f'<office:spreadsheet><table:table table:name="data">{body}</table:table></office:spreadsheet>'
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as package:
        package.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        package.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        package.writestr("content.xml", f"<office:document-content>{table}</office:document-content>")
    return content.getvalue()


def as_parquet(rows, header=HEADER, kind=None, **options):
    columns = [pyarrow.array(column, kind) for column in zip(*rows, strict=True)]
    content = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.table(columns, names=header), content, **options)
    return content.getvalue()


def triples(path, **options):
    return [(one.id, one.text, *one.labels) for one in read(path, **options)]


def pairs(path, **options):
    return [(one.text, *one.labels) for one in read(path, **options)]


CSV = as_csv([HEADER, *ROWS])
SAVED = {
    "plain.csv": CSV,
    "UPPER.CSV": as_csv([(" ID", "Text ", "LABEL"), *ROWS]),
    "chinese.csv": as_csv([("编号", "正文", "类别"), *ROWS]),
    "semicolons.csv": as_csv([HEADER, *ROWS], delimiter=";"),
    "named separator.csv": "sep=|\n" + as_csv([HEADER, *ROWS], delimiter="|"),
    "old mac.csv": CSV.replace("\r\n", "\r").replace("\n", "\r"),
    "title.csv": as_csv([("Stories of 2024",), ("Category", "all"), (), HEADER, *ROWS]),
    "padded.csv": "".join(", ".join(as_csv([[cell]]).strip() for cell in row) + "\n" for row in [HEADER, *ROWS]),
    "gaps.csv": as_csv([HEADER, *ROWS[:2], (), ("", "", ""), (" ",), *ROWS[2:], ("", "", "")]),
    "joined.csv": as_csv([HEADER, *ROWS[:3], HEADER, *ROWS[3:]]),
    "marked.csv": CSV.encode("utf-8-sig"),
    "gb.csv": CSV.encode("gb18030"),
    "little.csv": CSV.encode("utf-16"),
    "big.csv": ("\ufeff" + CSV).encode("utf-16-be"),
    "packed.csv.gz": gzip.compress(CSV.encode()),
    "packed.csv.bz2": bz2.compress(CSV.encode()),
    "packed.csv.xz": lzma.compress(CSV.encode()),
    "title.txt": as_csv([("Stories of 2024",), (), HEADER, *ROWS]),
    "really csv.xls": CSV,
    "tabs.tsv": as_csv([HEADER, *ROWS], delimiter="\t"),
    "unicode text.txt": as_csv([HEADER, *ROWS], delimiter="\t").encode("utf-16"),
    "plain.jsonl": as_json_lines(ROWS),
    "marked.jsonl": "\ufeff" + as_json_lines(ROWS).replace("\n", "\r\n\r\n").strip(),
    "gb.jsonl": as_json_lines(ROWS).encode("gb18030"),
    "wide.jsonl": as_json_lines(ROWS).encode("utf-16"),
    "packed.jsonl.gz": gzip.compress(as_json_lines(ROWS).encode()),
    "lines.json": as_json_lines(ROWS),
    "list.json": json.dumps([dict(zip(HEADER, row, strict=True)) for row in ROWS], indent=2),
    "wrapped.json": json.dumps({"data": [dict(zip(HEADER, row, strict=True)) for row in ROWS]}),
    "plain.xlsx": as_workbook(data=[HEADER, *ROWS]),
    "notes.xlsx": as_workbook(notes=[("Read me",)], data=[("Stories",), (), HEADER, *ROWS[:2], (), *ROWS[2:]]),
    "plain.xls": Path(__file__).with_name("rows.xls").read_bytes(),
    "plain.ods": as_open_document([HEADER, *ROWS]),
    "plain.parquet": as_parquet(ROWS),
    "groups.PARQUET": as_parquet(ROWS, ("ID", " Text", "Label"), row_group_size=2, compression="zstd"),
    "categories.parquet": as_parquet(ROWS, kind=pyarrow.dictionary(pyarrow.int8(), pyarrow.string())),
    "bytes.parquet": as_parquet(ROWS, kind=pyarrow.large_binary()),
    "gaps.parquet": as_parquet([*ROWS[:2], (None, None, None), *ROWS[2:]]),
    "twice.parquet": as_parquet([(*row, "", "") for row in ROWS], (*HEADER, "note", "note")),
    "packed.parquet.gz": gzip.compress(as_parquet(ROWS)),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_table_gives_the_same_documents_however_it_is_saved(save, name):
    assert triples(save(name, SAVED[name])) == ROWS


@given(st.lists(st.text("ab ,;|\"\t\n'", max_size=8), min_size=1, max_size=5), st.sampled_from(",;\t|"))
def test_whatever_a_csv_writer_writes_is_read_back(tmp_path, middles, separator):
    rows = [(f"<{middle}>", "x") for middle in middles]
    (tmp_path / "t.csv").write_text(as_csv([("text", "label"), *rows], delimiter=separator))
    assert pairs(tmp_path / "t.csv") == rows


@pytest.mark.parametrize("line", ["{0}\t{1}\n", "{1}\t{0}\r\n", "__label__{1} {0}\n", "{0}\t__label__{1}\n"])
def test_lines_without_a_header_are_read_by_their_shape(save, line):
    assert pairs(save("train.txt", "".join(line.format(*pair) for pair in PAIRS))) == PAIRS


@pytest.mark.parametrize("title", ["", "Export of May\n", "Export of May{2}\n{2}\n"])
@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("line", ["{0}{2}{1}\n", "{1}{2}{0}\n", '"{0}"{2}{1}\n'])
def test_a_text_file_of_labelled_lines_may_have_a_title_and_commas_in_its_texts(save, title, separator, line):
    rows = [
        (f"Ticket {number} came{', again' * (number % 3)}; see {number}", f"kind {number % 2}") for number in range(20)
    ]
    content = title.format("", "", separator) + "".join(line.format(*row, separator) for row in rows)
    assert pairs(save("a.txt", content)) == rows


def test_prose_with_commas_is_one_document(save):
    prose = "".join(f"{start}, it rained, and day {day} ended.\n" for day, start in enumerate(["Then", "So", "Alas"]))
    assert pairs(save("a.txt", f"Diary\ntitle, text\n{prose}The end.\n")) == [
        (f"Diary\ntitle, text\n{prose}The end.\n",)
    ]


def test_fasttext_labels_only_lead_the_line(save):
    [document] = read(save("cooking.train", "__label__b __label__a why __label__c here\n"))
    assert (document.text, document.labels) == ("why __label__c here", ("a", "b"))


def test_a_label_that_is_also_a_column_name_does_not_make_a_header(save):
    rows = [("the first story of the day", "news"), ("what the second one holds", "content"), ("a third tale", "news")]
    assert pairs(save("t.tsv", as_csv(rows, delimiter="\t"))) == rows


def test_a_short_first_line_is_not_a_header(save):
    rows = [("hi", "greeting"), ("what will the weather be", "weather"), ("set an alarm for seven", "alarm")]
    assert pairs(save("t.txt", as_csv(rows, delimiter="\t"))) == rows


def test_a_header_of_unknown_names_is_not_a_document(save):
    rows = [("Die Aktien steigen am Nachmittag", "Geld"), ("Die Banken senken ihre Zinsen", "Geld")]
    rows += [("Der Verein gewinnt das Endspiel", "Sport")]
    assert pairs(save("t.csv", as_csv([("Meldung", "Ressort"), *rows], delimiter=";"))) == rows


def test_a_list_of_texts_keeps_its_commas(save):
    assert pairs(save("t.csv", "text\nyes, please\nno, thanks\n")) == [("yes, please",), ("no, thanks",)]


def test_title_and_body_are_joined_and_options_override_names(save):
    path = save("t.csv", "序号,标题,正文,类别,Other\n1,股市,午后大涨,财经,x;y\n")
    assert triples(path) == [(None, "股市\n午后大涨", "财经")]
    chosen = {"text_column": ["正文", 2], "label_column": "other", "id_column": "序号", "label_separator": ";"}
    assert triples(path, **chosen) == [("1", "午后大涨\n股市", "x", "y")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("text,category,class\nsome words,a,b\n", r"category or class \(it has: text, category, class\).*--label-col"),
        ("q,a,label\nwhere is it,over there now,x\n", r"q or a.*--text-column"),
        ("text,label\nfine,a\none, two,b\n", r"t.csv, row 3: It has 3 cells, not 2"),
        ('text,label\nfine,a\n"open,b\nmore,c\n', r"t.csv, row 3: Its quotation marks"),
    ],
)
def test_what_is_ambiguous_or_broken_is_named(save, content, message):
    with pytest.raises(InputError, match=message):
        list(read(save("t.csv", content)))


def test_json_numbers_stay_as_typed(save):
    path = save("t.jsonl", '{"id": 1.10, "text": "a", "labels": [2.50, 3]}\n{"id": 7, "text": "\\ud800", "label": 0}')
    assert triples(path) == [("1.10", "a", "2.50", "3"), ("7", "\ud800", "0")]


def test_spreadsheet_numbers_stay_as_shown(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(1, 1, HEADER)
        sheet.write_row(2, 1, [12, "some words", 3])
        sheet.write(3, 1, 7, book.add_format({"num_format": "000"}))
        sheet.write(3, 2, 2024)
        sheet.write(3, 3, 1.1, book.add_format({"num_format": "0.00"}))
    assert triples(tmp_path / "t.xlsx") == [("12", "some words", "3"), ("007", "2024", "1.10")]


def test_a_merged_label_belongs_to_each_of_its_rows(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column("B2", ["text", "one", "two"])
        sheet.write("C2", "label")
        sheet.merge_range("C3:C4", "both")
    assert pairs(tmp_path / "t.xlsx") == [("one", "both"), ("two", "both")]


def test_two_sheets_of_data_need_a_choice(save):
    path = save("t.xlsx", as_workbook(May=[HEADER, *ROWS[:2]], June=[HEADER, *ROWS[2:]]))
    with pytest.raises(InputError, match=r"May, June.*--sheet"):
        list(read(path))
    assert triples(path, sheet="june") == ROWS[2:]


@pytest.mark.parametrize("suffix", ["csv", "jsonl"])
def test_a_long_file_is_read_whole_though_its_first_megabytes_are_ascii(save, suffix):
    rows = [(str(number), "word\n" * 200, "a") for number in range(3000)] + ROWS
    content = as_csv([HEADER, *rows]) if suffix == "csv" else as_json_lines(rows)
    documents = list(read(save(f"t.{suffix}", content.encode("gb18030"))))
    assert [(one.id, one.text, *one.labels) for one in documents] == rows
    assert documents[-1].origin.endswith("row 3007" if suffix == "csv" else "line 3006")


@pytest.mark.parametrize(
    ("tail", "outcome"),
    [
        ('"two\r\nlines",b\r\n\r\n', ("two\nlines", "b")),
        ('a 5" disk,b', ('a 5" disk', "b")),
        ('"open,a\n"next",b\n', "row 3002: Its quotation marks"),
        ("\none, two,b\n", "row 3003: It has 3 cells"),
    ],
)
def test_the_end_of_a_long_file_is_read_as_strictly_as_a_short_one(save, tail, outcome):
    path = save("t.csv", as_csv([("text", "label"), *[('"word",\n' * 100, "a")] * 3000]) + tail)
    if isinstance(outcome, str):
        with pytest.raises(InputError, match=outcome):
            pairs(path)
    else:
        assert pairs(path) == [('"word",\n' * 100, "a")] * 3000 + [outcome]


@pytest.mark.parametrize("name", ["plain.xlsx", "plain.parquet", "packed.csv.gz", "list.json"])
def test_a_file_cut_short_is_refused_by_name(save, name):
    with pytest.raises(InputError, match=name):
        list(read(save(name, SAVED[name][: len(SAVED[name]) // 2])))


@pytest.mark.parametrize(
    ("cell", "labels"),
    [
        ("['a b' 'c'\n 'd']", ("a b", "c", "d")),
        ("""["men's" 'shoes']""", ("men's", "shoes")),
        ("[1, 2]", ("1", "2")),
        ("('a', 'b')", ("a", "b")),
        ("[draft]", ("[draft]",)),
        ("(1)", ("(1)",)),
    ],
)
def test_lists_as_data_frames_save_them_are_several_labels(save, cell, labels):
    quoted = cell.replace('"', '""')
    assert [one.labels for one in read(save("t.csv", f'text,label\nhello,"{quoted}"\n'))] == [labels]


def test_an_edited_result_is_read_back_only_where_its_label_columns_agree(save):
    header = "text,label,labels\n"
    agreed = save("a.csv", header + "hello,a/b,\"['a/b', 'a']\"\n")
    assert [one.labels for one in read(agreed, hierarchy="/")] == [("a/b",)]
    with pytest.raises(InputError, match="not among its labels"):
        list(read(save("b.csv", header + "hello,edited,['old']\n")))
    assert [one.labels for one in read(save("c.csv", header + "hello,edited,['old']\n"), label_column="label")] == [
        ("edited",)
    ]


def test_a_body_with_an_unusual_name_is_found_beside_a_title(save):
    rows = "".join(
        f"Help {row},My printer number {row} has stopped working again,http://example.org/{'x' * 99}{row},it\n"
        for row in range(3)
    )
    first = next(read(save("t.csv", "subject,ticket_words,link,category\n" + rows)))
    assert first.text.split("\n") == ["Help 0", "My printer number 0 has stopped working again"]
