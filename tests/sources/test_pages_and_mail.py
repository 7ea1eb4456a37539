import base64
import gzip
import subprocess
import sys

import pytest

from fenlei import InputError, read
from fenlei.sources.mail import message_text

PAGE = "<html><head>{}<title>股市</title><style>p {{}}</style></head><p>朱镕基 &amp; 银行<script>var x</script></html>"
VISIBLE = "股市\n朱镕基 & 银行"
RESPONSE = b"HTTP/1.1 200 OK\r\nContent-Type: text/html; charset=gbk\r\n\r\n" + PAGE.format("").encode("gbk")
XML = '<?xml version="1.0" encoding="gb2312"?><a><title>股市</title><b><![CDATA[朱镕基 & 银行]]></b></a>'
PAGES = {
    "plain.html": PAGE.format(""),
    "no suffix": PAGE.format(""),
    "declared.HTM": PAGE.format('<meta charset="gb2312">').encode("gbk"),
    "wide.html": PAGE.format("").encode("utf-16"),
    "response.html": RESPONSE,
    "headers alone": RESPONSE.partition(b"\r\n")[2],
    "frames.html": "<title>股市</title><frameset><frame src=a><noframes><p>朱镕基 &amp; 银行</noframes></frameset>",
    "open comment.html": "<!-- by hand>" + PAGE.format(""),
    "declared.xml": XML.encode("gbk"),
}


def texts(path, **options):
    return [one.text for one in read(path, **options)]


def message(subject="Lunch", body="At noon."):
    return f"From: ann@example.org\nSubject: {subject}\n\n{body}\n"


@pytest.mark.parametrize("name", PAGES)
def test_a_page_gives_its_title_and_visible_text(save, name):
    assert texts(save(name, PAGES[name])) == [VISIBLE]


def as_warc(*responses):
    head = b"WARC/1.0\r\nWARC-Type: response\r\nContent-Type: application/http; msgtype=response\r\n"
    return b"".join(b"%sContent-Length: %d\r\n\r\n%s\r\n\r\n" % (head, len(one), one) for one in responses)


def test_a_long_packed_page_of_a_warc_is_read_whole(save):
    words = " ".join(map(str, range(100_000)))
    response = b"HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\n\r\n" + gzip.compress(f"<p>{words}".encode())
    assert texts(save("crawl.warc", as_warc(response))) == [words]


def test_a_warc_cut_within_a_page_is_refused(save):
    with pytest.raises(InputError, match="record 2: The file ends within it"):
        texts(save("crawl.warc", as_warc(RESPONSE, RESPONSE)[:-30]))


@pytest.mark.parametrize("lie", [b"Content-Encoding: gzip", b"Content-Encoding: utf-8", b"Transfer-Encoding: chunked"])
def test_a_page_that_a_server_sent_amiss_spoils_no_other(save, lie):
    amiss, unix = RESPONSE.replace(b"OK", b"OK\r\n" + lie), RESPONSE.replace(b"\r\n", b"\n")
    path = save("crawl.warc", as_warc(amiss, RESPONSE, unix))
    with pytest.raises(InputError, match="record 1: It cannot be read"):
        texts(path)
    assert texts(path, skip_bad=True) == [VISIBLE] * 2


def test_a_warc_gives_its_pages(save, caplog):
    image = b"HTTP/1.1 200 OK\r\nContent-Type: image/png\r\n\r\n\x89PNG"
    packed = b"".join(gzip.compress(as_warc(one)) for one in (RESPONSE, image, RESPONSE))
    assert texts(save("crawl.warc.gz", packed)) == [VISIBLE] * 2
    assert "record 2" in caplog.text


def test_xml_entities_cannot_multiply(save):
    entities = "".join(f'<!ENTITY e{level + 1} "{f"&e{level};" * 10}">' for level in range(10))
    with pytest.raises(InputError, match=r"a\.xml"):
        texts(save("a.xml", f'<!DOCTYPE a [<!ENTITY e0 "ha">{entities}]><a>&e10;</a>'))


def test_mail_that_says_gb2312_may_hold_more():
    name = "朱镕基𠀀".encode("gb18030")
    first, second = (base64.b64encode(part) for part in (name[:3], name[3:]))
    content = b"Subject: =?gb2312?B?%s?=\n =?GB2312?b?%s?=\nFrom: %s <a@b.cn>\n" % (first, second, name)
    content += b"Content-Type: text/plain; charset=gb2312\n\n" + name
    assert message_text(content) == "朱镕基𠀀\nfrom: 朱镕基𠀀 <a@b.cn>\n\n朱镕基𠀀"


def test_routing_is_evidence_and_verdicts_are_not():
    headers = "X-Spam-Flag: YES\nX-Bogosity: Spam\nStatus: RO\nReceived: from\n\trelay.example.org\n"
    text = message_text((headers + message("*****SPAM***** Lunch")).encode())
    assert text == "Lunch\nreceived: from relay.example.org\nfrom: ann@example.org\n\nAt noon."


def test_parts_give_their_text_and_attachments_their_names():
    content = (
        b"Subject: Menu\nContent-Type: multipart/mixed; boundary=out\n\n"
        b"--out\nContent-Type: multipart/alternative; boundary=in\n\n--in\n\nstub\n"
        b"--in\nContent-Type: text/html; charset=iso-8859-1\nContent-Transfer-Encoding: quoted-printable\n\n"
        b"<p>caf=E9 &amp; tea</p>\n--in--\n"
        b"--out\nContent-Type: application/pdf; name=menu.pdf\nContent-Transfer-Encoding: base64\n\nJVBERi0=\n--out--\n"
    )
    assert message_text(content) == "Menu\n\ncafé & tea\nmenu.pdf"


@pytest.mark.parametrize("depth", [150, 3000])
def test_a_message_nests_only_so_deep(depth):
    with pytest.raises(InputError, match="nests"):
        message_text(b"Content-Type: message/rfc822\n\n" * depth)


@pytest.mark.parametrize(
    "parameter", ["name*=idna''%ff", "name*=utf-7''+2AA-", "charset*=a\0b''x", f"name*{'9' * 5000}=x"], ids=range(4)
)
def test_a_parameter_that_cannot_be_decoded_is_a_clear_error(parameter):
    with pytest.raises(InputError, match="header of the message cannot be read"):
        message_text(f"Content-Type: text/plain; {parameter}\n\nAt noon.".encode())


def test_an_mbox_is_cut_between_messages_only(save):
    start = "From ann@example.org Tue Aug  6 12:52:21 2002\n"
    path = save("Inbox", f"{start}{message(body='Hi.')}\nFrom here on, soup.\n>From me\n\n{start}{message('Tea')}")
    assert texts(path) == [
        "Lunch\nfrom: ann@example.org\n\nHi.\n\nFrom here on, soup.\nFrom me",
        "Tea\nfrom: ann@example.org\n\nAt noon.",
    ]


def test_maildir_folders_are_labels_and_flags_are_no_part_of_an_id(save, tmp_path):
    for name in ("cur/1700000000.M1.host:2,S", ".Junk/new/1700000001.M2.host", "tmp/1700000002.M3.host", "dovecot.log"):
        save(f"Maildir/{name}", message())
    found = {(one.id, *one.labels) for one in read(tmp_path / "Maildir")}
    assert found == {("INBOX/1700000000.M1.host", "INBOX"), ("Junk/1700000001.M2.host", "Junk")}


def test_reading_a_message_imports_nothing_heavy():
    script = (
        "import sys; from fenlei.sources.mail import message_text; message_text(b'Content-Type: text/html\\n\\n<p>x');"
        "print(sorted({'numpy', 'pyarrow', 'numba'} & sys.modules.keys()))"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "[]\n"
