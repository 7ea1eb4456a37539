"""The manual's examples run, and its links lead somewhere."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def examples_of(page):
    return re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)


@pytest.mark.parametrize(
    "page",
    [
        "README.md",
        "README.zh.md",
        "docs/python.md",
        "docs/answers.md",
        "docs/concepts.md",
        "docs/export.md",
        "docs/live.md",
    ],
)
def test_the_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    examples = examples_of(page)
    assert examples
    for example in examples:
        exec(example, {})


def test_the_tutorial_runs_and_prints_what_it_shows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    blocks = re.findall(r"```(\w+)\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(encoding="utf-8"), re.DOTALL)
    assert {kind for kind, _ in blocks} == {"sh", "text", "python"}
    for kind, block in blocks:
        if kind == "sh":
            printed = subprocess.check_output(["sh", "-ec", block], stderr=subprocess.STDOUT, encoding="utf-8")
        elif kind == "text":
            # The last digit of a probability may differ between processors.
            shown, found = (re.sub(r"(\.\d\d)\d", r"\1", lines) for lines in (block, printed))
            assert shown in found
        else:
            exec(block, {})


@pytest.mark.parametrize("page", [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")], ids=lambda page: page.name)
def test_links_lead_to_pages_and_headings(page):
    for name, heading in re.findall(r"\]\(([\w./-]+\.md)(?:#([\w-]+))?\)", page.read_text(encoding="utf-8")):
        headings = re.findall(r"^#+ (.*)", (page.parent / name).read_text(encoding="utf-8"), re.MULTILINE)
        assert not heading or heading in [title.lower().replace(" ", "-") for title in headings]
