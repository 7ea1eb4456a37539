"""Whole processes: starting up, and training from a file."""

import sys
import tempfile
from pathlib import Path

from benchmarks.corpora import Corpora
from benchmarks.measuring import print_header, print_row, process, race, timed

_ONE_KERNEL = """
import numba, numpy

@numba.njit(cache=True)
def total(values):
    result = 0.0
    for value in values:
        result += value
    return result

total(numpy.ones(3))
"""


def run(corpora: Corpora) -> None:
    fenlei = Path(sys.executable).with_name("fenlei")
    for corpus in corpora.each("fudan"):
        with tempfile.TemporaryDirectory() as folder:
            model, script = Path(folder, "model"), Path(folder, "one_kernel.py")
            script.write_text(_ONE_KERNEL)
            process(fenlei, "demo")()
            seconds, peak = timed(process(fenlei, "train", model, corpus.folder / "train.jsonl"))
            size = sum(file.stat().st_size for file in model.iterdir())
            print(
                f"`fenlei train` on {corpus.name}: {seconds:.1f} s, at most {peak / 1e9:.2f} GB; "
                f"the model takes {size / 1e6:.0f} MB."
            )

            classify = (fenlei, "classify", model, "--text", "股市午后大涨")
            print_header("command", "s", "peer", "÷ peer")
            for name, command, peer_name, peer in (
                ("`--help`", (fenlei, "--help"), "`import numpy`", ("-c", "import numpy")),
                ("`classify --text`", classify, "one cached Numba function", (script,)),
            ):
                own, other = race(process(*command), process(sys.executable, *peer), turns=7)
                print_row(name, own, peer_name, own / other)
            first, _ = timed(process(*classify, NUMBA_CACHE_DIR=str(Path(folder, "cache"))))
            print_row("the same, compiling", first, "`classify --text`", first / own)
