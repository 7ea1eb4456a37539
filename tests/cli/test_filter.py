"""The mail filter."""

import email
import email.policy
import io
import mailbox
import os
import re
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fenlei import Classifier
from fenlei.cli.main import run
from fenlei.mail.header import with_header, without_header
from fenlei.sources.mail import message_text
from tests.samples import topic_corpus
from tests.serving import in_thread, require

OURS = re.compile(rb"^X-Fenlei: [^\n]*\n", re.M)


def message(body, *headers):
    return "\n".join([*headers, "From: a@example.org", "Subject: hello", "", body, ""]).encode()


BODIES, _ = topic_corpus(202, labels=2, signal=0.7, length=30)
SPAM, HAM, UNKNOWN = message(BODIES[200]), message(BODIES[201]), b"Subject: 000\n\n111\n"


@pytest.fixture
def model(tmp_path):
    with Classifier(tmp_path / "mail") as opened:
        opened.add_many([message_text(message(body)) for body in BODIES[:200]], ["spam", "ham"] * 100)
        yield opened


@pytest.fixture
def mail(capsysbinary, monkeypatch):
    def invoke(content, *arguments):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
        return run(["filter", *map(str, arguments)]), capsysbinary.readouterr().out

    return invoke


@pytest.fixture(params=["folder", "server"])
def target(request, model, monkeypatch):
    if request.param == "folder":
        yield [model.path]
        return
    monkeypatch.setenv("FENLEI_TOKEN", "secret")
    with in_thread(model, token="secret") as client:
        yield ["--server", client.base_url]


def test_the_status_and_the_header_give_the_verdict(mail, target):
    for content, status, verdict in (
        (SPAM, 0, b"spam"),
        (HAM, 1, b"ham"),
        (UNKNOWN, 2, b"unsure"),
        (b"", 2, b"unsure"),
    ):
        given_status, marked = mail(content, *target)
        assert (given_status, OURS.sub(b"", marked)) == (status, content)
        assert marked.startswith(b"X-Fenlei: " + verdict)
        assert mail(content, *target, "--exit-zero") == (0, marked)


def test_a_supplied_header_is_dropped_and_no_verdict_is_evidence(mail, model):
    forged = ("x-FENLEI : ham;\n\tprobability=0", "X-Fenlei: ham")
    assert mail(message(BODIES[200], *forged), model.path) == mail(SPAM, model.path)
    judged = mail(message(BODIES[201], "X-Spam-Flag: YES", "X-Bogosity: Spam"), model.path)[1]
    assert OURS.findall(judged) == OURS.findall(mail(HAM, model.path)[1])


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (b"From a Mon\nTo: b\n\nX-Fenlei: quoted\n", b"From a Mon\nX-Fenlei: ham\nTo: b\n\nX-Fenlei: quoted\n"),
        (b"To: b\r\nX-Fenlei: a\r\n b\r\n\r\nX-Fenlei: \xff\0", b"X-Fenlei: ham\r\nTo: b\r\n\r\nX-Fenlei: \xff\0"),
        (b"To: b\n\r\nX-Fenlei: spam\n\nhi", b"X-Fenlei: ham\nTo: b\n\r\n\nhi"),
        (b"\nX-Fenlei: body", b"X-Fenlei: ham\n\nX-Fenlei: body"),
        (b"X-Fenlei-Other: a", b"X-Fenlei: ham\nX-Fenlei-Other: a"),
    ],
)
def test_only_headers_are_touched(before, after):
    assert with_header(without_header(before), "ham") == after


@given(st.lists(st.sampled_from([b"From ", b"To:", b"\n", b"\r", b" ", b"\xff", b"\0", b"a"])).map(b"".join))
def test_any_bytes_come_out_the_same(content):
    assert OURS.sub(b"", with_header(without_header(content), "ham")) == content


@pytest.mark.parametrize("label", ["垃圾邮件", "a\r\nBcc: x@example.org\n\nbody", "长" * 500, "a; b"])
def test_a_label_stays_text_in_the_header(label):
    marked = with_header(HAM, "ham", label=label)
    parsed = email.message_from_bytes(marked, policy=email.policy.default)
    assert marked.isascii()
    assert parsed.keys() == ["X-Fenlei", "From", "Subject"]
    assert parsed["X-Fenlei"].split() == f"ham; label= {label}".split()


def test_a_model_that_does_not_know_both_sides_is_unsure(mail, tmp_path):
    Classifier(tmp_path / "empty").close()
    assert mail(SPAM, tmp_path / "empty") == (2, b"X-Fenlei: unsure\n" + SPAM)
    assert mail(SPAM, tmp_path / "new", "--learn", "spam")[0] == 0
    assert mail(HAM, tmp_path / "new") == (2, b"X-Fenlei: unsure\n" + HAM)


def test_a_message_counts_once_before_and_after_delivery(mail, model, target):
    sent = message(f"{BODIES[200]}\nFrom now on")
    added = b"From a Mon Jan  1\nReturn-Path: <a@example.org>\nReceived: by b\n\tfor c\nStatus: RO\nX-Fenlei: spam\n"
    delivered = (added + sent.replace(b"\nFrom now", b"\n>From now") + b"\n").replace(b"\n", b"\r\n")
    for _ in range(2):
        status, marked = mail(sent, *target, "--learn", "spam")
        assert (status, OURS.sub(b"", marked), model.label_counts) == (0, sent, {"ham": 100, "spam": 101})
    assert mail(delivered, *target, "--learn", "ham")[0] == 0
    assert model.label_counts == {"ham": 101, "spam": 100}
    assert mail(sent, *target)[0] == 1
    assert [mail(delivered, *target, "--forget")[0] for _ in range(2)] == [0, 75]
    mail(message(BODIES[0]), *target, "--learn", "ham")  # It came in by training, under another id.
    assert model.label_counts == {"ham": 101, "spam": 99}


def test_long_messages_that_differ_only_at_the_end_are_two(mail, model):
    for ending in ("one", "two", "one"):
        mail(message("long " * 1000 + ending), model.path, "--learn", "long")
    assert model.label_counts["long"] == 2


def test_every_failure_asks_the_mailer_to_try_again(mail, model, tmp_path, monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        failures = [
            [],
            ["--no-such-option"],
            [tmp_path / "missing"],
            [model.path, "--learn"],
            [model.path, "--learn", "spam", "--forget"],
            [model.path, "--spam-cutoff", "7"],
            ["--server", f"http://127.0.0.1:{closed.getsockname()[1]}"],
        ]
        assert [mail(SPAM, "-e", *arguments) for arguments in failures] == [(75, b"")] * len(failures)
    for fault in (MemoryError, KeyboardInterrupt):

        def fail(*_, fault=fault):
            raise fault

        monkeypatch.setattr(Classifier, "classify", fail)
        assert mail(SPAM, model.path) == (75, b"")


def test_with_a_server_it_imports_no_numpy_and_a_full_disk_is_a_failure(model):
    with in_thread(model) as client:
        command = [sys.executable, "-X", "importtime", "-m", "fenlei", "filter", "--server", str(client.base_url)]
        done = subprocess.run(command, input=HAM, capture_output=True)
        assert done.returncode == 1
        assert b"fenlei.mail" in done.stderr
        assert not re.search(rb"numpy|numba", done.stderr)
        if Path("/dev/full").exists():
            with Path("/dev/full").open("wb") as full:
                assert subprocess.run(command, input=HAM, stdout=full, stderr=subprocess.DEVNULL).returncode == 75


def test_the_manuals_procmail_recipe_sorts_mail_and_defers_it_on_failure(model, tmp_path):
    procmail = require(program="procmail")
    manual = (Path(__file__).parents[2] / "docs" / "mail.md").read_text("utf-8")
    recipe = re.search(r"```procmail\n(.*?)```", manual, re.S)[1]
    recipe = re.sub(r"FENLEI=.*", lambda _: f'FENLEI="{sys.executable} -m fenlei"', recipe)
    rules = tmp_path / "procmailrc"

    def deliver(content):
        places = [f"MAILDIR={tmp_path}", f"DEFAULT={tmp_path}/inbox", f"PYTHONPATH={os.environ.get('PYTHONPATH', '')}"]
        sent = b"From a@example.org Mon Jan  1 00:00:00 2024\n" + content
        return subprocess.run([procmail, "-m", *places, rules], input=sent, capture_output=True).returncode

    with in_thread(model) as client:
        rules.write_text(recipe.replace("http://127.0.0.1:8000", str(client.base_url)))
        assert [deliver(content) for content in (SPAM, HAM, UNKNOWN)] == [0, 0, 0]
    assert deliver(HAM) == 75
    for box, body in (("spam", BODIES[200]), ("inbox", BODIES[201]), ("unsure", "111")):
        assert [one.get_payload().strip() for one in mailbox.mbox(tmp_path / box)] == [body]
