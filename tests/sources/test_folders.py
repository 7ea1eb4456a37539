import gzip
import io
import os
import subprocess
import sys
import tarfile
import zipfile

import pytest

from fenlei import InputError, read
from fenlei.sources import limits

STORY = "朱镕基今天在北京考察银行改革工作，他要求各家银行加快改革的步伐。\n股市午后大涨。"
FILES = {"体育/2024/1.txt": "主队\t冠军\n客队\t亚军", "财经/1.txt": STORY}
CLUTTER = [".DS_Store", "财经/Thumbs.db", "财经/~$a.docx", ".git/config", "__MACOSX/财经/._1.txt"]
EXPECTED = [("体育/2024/1.txt", FILES["体育/2024/1.txt"], "体育"), ("财经/1.txt", STORY, "财经")]


def triples(*paths, **options):
    return [(one.id, one.text, *one.labels) for one in read(*paths, **options)]


def as_zip(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


@pytest.fixture
def news(save, tmp_path):
    for name, text in (FILES | dict.fromkeys(CLUTTER, "clutter")).items():
        save(f"news/{name}", text)
    return tmp_path / "news"


def test_the_first_level_is_the_label_and_the_path_the_id(news):
    assert triples(news) == EXPECTED


def test_a_hierarchy_takes_every_level(news):
    assert [one.labels for one in read(news, hierarchy=">")] == [("体育>2024",), ("财经",)]


@pytest.mark.parametrize("top", ["", "news/"])
def test_archives_read_like_the_folder(news, save, tmp_path, top):
    files = {top + name: text for name, text in (FILES | dict.fromkeys(CLUTTER, "clutter")).items()}
    with tarfile.open(tmp_path / "news.tar.gz", "w:gz") as archive:
        archive.add(news, top or ".")
    assert triples(save("news.zip", as_zip(files))) == triples(tmp_path / "news.tar.gz") == EXPECTED


def test_names_in_a_zip_from_chinese_windows_are_decoded(save):
    name = "财经新闻/央行宣布下调存款准备金率.txt"
    stand_in = "x" * len(name.encode("gbk"))
    content = as_zip({stand_in: STORY}).replace(stand_in.encode(), name.encode("gbk"))
    assert triples(save("news.zip", content)) == [(name, STORY, "财经新闻")]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "gb18030"])
def test_encodings_and_line_ends_change_nothing(save, encoding):
    [document] = read(save("a.txt", STORY.replace("\n", "\r\n").encode(encoding)))
    assert document.text == STORY


def test_a_stray_byte_spoils_only_itself(save):
    [document] = read(save("a.txt", (STORY * 9).encode("gbk") + b"\xa3\n" + STORY.encode("gbk")))
    assert document.text == f"{STORY * 9}\ufffd\n{STORY}"


def test_a_given_encoding_is_obeyed(save):
    assert next(read(save("a.txt", "貓".encode("big5")), encoding="big5")).text == "貓"
    with pytest.raises(InputError, match="no encoding 'base64'"):
        read("a.txt", encoding="base64")


def test_the_locale_changes_nothing(news):
    script = "import sys, fenlei; print(ascii([(d.id, d.text, *d.labels) for d in fenlei.read(sys.argv[1])]))"
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    done = subprocess.run([sys.executable, "-c", script, news], env=os.environ | locale, capture_output=True, text=True)
    assert done.stdout.strip() == ascii(EXPECTED)


def test_what_is_left_out_is_logged(news, save, caplog):
    save("news/财经/photo.png", b"\x89PNG\r\n")
    save("news/财经/blank.txt", "")
    (news / "财经" / "loop").symlink_to(news)
    assert triples(news) == EXPECTED
    assert all(name in caplog.text for name in ("photo.png", "blank.txt", "loop"))


def test_archives_nest_only_so_deep(save):
    content = as_zip(FILES)
    for _ in range(limits.DEEPEST_ARCHIVE):
        content = as_zip({"inner.zip": content})
    with pytest.raises(InputError, match="may nest"):
        list(read(save("outer.zip", content)))


@pytest.mark.parametrize("name", ["bomb.zip", "bomb.jsonl.gz"])
def test_an_archive_may_not_grow_out_of_proportion(save, monkeypatch, name):
    monkeypatch.setattr(limits, "LARGEST_DOCUMENT", 1_000_000)
    blanks = b"\n" * 5_000_000
    with pytest.raises(InputError, match="unpacks to over"):
        list(read(save(name, as_zip({"a/b.txt": blanks}) if name == "bomb.zip" else gzip.compress(blanks))))


def test_a_document_over_the_limit_is_refused(save):
    path = save("huge.txt", "word " * 300_000)
    os.truncate(path, limits.LARGEST_DOCUMENT + 1)
    with pytest.raises(InputError, match=r"huge.txt: The file is over the limit of 100 MB"):
        list(read(path))


@pytest.mark.parametrize("name", ["one.txt", "one.csv"])
@pytest.mark.parametrize(
    "text",
    [
        "Meet me at the café",
        "It costs £5 a month",
        "great 👍👍 food ❤️",
        "😀 café is nice",
        "😀股市午后大涨",
        "𝐛𝐨𝐥𝐝 move",
    ],
)
def test_utf8_with_a_single_accent_or_with_emoji_is_read_right(tmp_path, name, text):
    (tmp_path / name).write_text(f"text,label\n{text},a\n" if name.endswith("csv") else text, encoding="utf-8")
    assert [document.text for document in read(tmp_path / name, label="a")] == [text]
