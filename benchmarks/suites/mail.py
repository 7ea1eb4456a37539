"""The mail filter beside bogofilter: on a stream, each message scored and then learned, and in bulk."""

import functools
import subprocess
import sys
import tempfile
from pathlib import Path

from sklearn.metrics import roc_auc_score

from benchmarks.corpora import Corpora
from benchmarks.measuring import print_header, print_row, race
from benchmarks.suites.server import served
from fenlei import Classifier
from fenlei.mail.cutoffs import Cutoffs
from fenlei.mail.filtering import Judgement, judge, learn
from fenlei.mail.models import Local

_FENLEI = [sys.executable, "-m", "fenlei"]

_call = functools.partial(subprocess.run, capture_output=True)


def run(corpora: Corpora) -> None:
    for corpus in corpora.each("spamassassin"):
        rows = [line.split("\t") for line in (corpus.folder / "stream.tsv").read_text().splitlines()]
        labels, paths = [label for label, _ in rows], [corpus.folder / path for _, path in rows]
        with tempfile.TemporaryDirectory() as name:
            model, bogofilter = Path(name, "model"), ["bogofilter", "-C", "-d", name]
            print_header(
                "stream",
                "1-ROCA %",
                "once both are known",
                "hams lost",
                "hams unsure",
                "spams missed",
                "of them unsure",
            )
            _print_outcome("fenlei", labels, _own_stream(model, labels, paths))
            _print_outcome("bogofilter", labels, _peer_stream(bogofilter, labels, paths))
            _print_speeds(model, bogofilter, paths)


def _own_stream(folder: Path, labels: list[str], paths: list[Path]) -> list[Judgement]:
    judgements = []
    with Classifier(folder) as model:
        for label, message in zip(labels, map(Path.read_bytes, paths), strict=True):
            judgements.append(judge(Local(model), message, Cutoffs()))
            learn(Local(model), message, label)
    return judgements


def _peer_stream(bogofilter: list[str], labels: list[str], paths: list[Path]) -> list[Judgement]:
    judgements = []
    for label, path in zip(labels, paths, strict=True):
        done = _call([*bogofilter, "-TT", "-I", path])  # It fails until it has a word list.
        verdict = {0: "spam", 1: "ham"}.get(done.returncode, "unsure")
        judgements.append(Judgement(verdict, float(done.stdout) if done.returncode < 3 else None))
        _call([*bogofilter, "-s" if label == "spam" else "-n", "-I", path], check=True)
    return judgements


def _print_outcome(name: str, labels: list[str], judgements: list[Judgement]) -> None:
    scores = [0.5 if one.probability is None else one.probability for one in judgements]
    count = [(label, one.verdict) for label, one in zip(labels, judgements, strict=True)].count
    is_spam, both_known = [label == "spam" for label in labels], max(map(labels.index, ("spam", "ham"))) + 1
    areas = (roc_auc_score(is_spam[start:], scores[start:]) for start in (0, both_known))
    missed = count(("spam", "ham")) + count(("spam", "unsure"))
    figures = count(("ham", "spam")), count(("ham", "unsure")), missed, count(("spam", "unsure"))
    print_row(name, *(f"{100 - 100 * area:.3f}" for area in areas), *figures)


def _print_speeds(model: Path, bogofilter: list[str], paths: list[Path]) -> None:
    def bulk() -> None:
        assert _call([*_FENLEI, "classify", model, *paths], check=True).stdout.count(b"\n") >= len(paths)

    def peer_bulk() -> None:
        assert _call([*bogofilter, "-T", "-B", *paths]).stdout.count(b"\n") >= len(paths)

    def one(*command: object) -> None:
        assert _call(command, input=paths[-1].read_bytes()).returncode < 3

    print_header("whole process", "fenlei s", "bogofilter s", "times as fast")
    own, peer = race(bulk, peer_bulk)
    print_row(f"{len(paths):,} messages", own, peer, peer / own)
    with served(model) as address:
        commands = [*_FENLEI, "filter", model], [*_FENLEI, "filter", "--server", address], [*bogofilter, "-p"]
        alone, asking, peer = race(*(functools.partial(one, *command) for command in commands))
    print_row("one message", alone, f"{peer:.3f}", f"{peer / alone:.3f}")
    print_row("one message, --server", asking, f"{peer:.3f}", f"{peer / asking:.3f}")
