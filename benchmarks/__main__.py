"""Runs the suites, each a module of `benchmarks.suites` with a `run(corpora)` that prints Markdown."""

import argparse
import importlib
import os
import pkgutil
import platform
from pathlib import Path

from benchmarks import suites
from benchmarks.corpora import Corpora

available = [module.name for module in pkgutil.iter_modules(suites.__path__)]
parser = argparse.ArgumentParser("python -m benchmarks", description="Run fenlei and its peers side by side.")
parser.add_argument("corpora", type=Path, help="a folder with NAME/train.jsonl and NAME/test.jsonl")
parser.add_argument("suites", nargs="*", help=f"by default all of: {', '.join(available)}")
parser.add_argument("--only", default="", help="corpora to use, with commas between")
arguments = parser.parse_args()
if unknown := set(arguments.suites) - set(available):
    parser.error(f"no such suite: {', '.join(unknown)}")

print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}\n")
for name in arguments.suites or available:
    print(f"## {name}\n", flush=True)
    corpora = Corpora(arguments.corpora, set(filter(None, arguments.only.split(","))))
    importlib.import_module(f"benchmarks.suites.{name}").run(corpora)
