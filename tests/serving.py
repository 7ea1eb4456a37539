"""Servers for tests, all on loopback, and the tools that some tests need."""

import contextlib
import os
import re
import shutil
import subprocess
import sys
import threading
from importlib.util import find_spec

import pytest

from fenlei import Classifier

NEWS = {
    "财经": ["股市午后大涨", "央行宣布降息", "银行股票上涨", "基金股市收益", "央行利率政策"],
    "体育": ["球队夺得冠军", "足球比赛进球", "篮球联赛决赛", "球队比赛获胜", "冠军球员训练"],
}


def require(*modules, program=None):
    """Skip where something is missing, but fail in CI. Gives the program's path."""
    path = program and shutil.which(program)
    if missing := [name for name in modules if not find_spec(name)] + [program] * bool(program and not path):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {', '.join(missing)}")
    return path


def news_model(path, **settings):
    model = Classifier(path, **settings)
    for label, texts in NEWS.items():
        model.add_many(texts, [label] * len(texts))
    return model


@contextlib.contextmanager
def in_thread(model, **access):
    """A client of a server in this process."""
    require("fastapi", "uvicorn", "prometheus_client", "httpx")
    import httpx
    import uvicorn

    from fenlei.cli.serve import json_lines
    from fenlei.server.app import create_app
    from fenlei.server.guard import Access
    from fenlei.server.running import listen

    app = create_app(model, Access(**access), json_lines)
    server = uvicorn.Server(uvicorn.Config(app, lifespan="off", ws="none", log_config=None))
    with listen("127.0.0.1", 0, Access()) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            with httpx.Client(base_url=url, trust_env=False, timeout=90, verify=False) as client:
                yield client
        finally:
            server.should_exit = server.force_exit = True
            thread.join()


@contextlib.contextmanager
def in_process(path, *options):
    """`fenlei serve` itself, and a client of it."""
    require("fastapi", "uvicorn", "prometheus_client", "httpx")
    import httpx

    command = [sys.executable, "-m", "fenlei", "serve", str(path), "--port", "0", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        try:
            url = next(found[0] for line in process.stdout if (found := re.search(r"http://127\.0\.0\.1:\d+", line)))
            with httpx.Client(base_url=url, trust_env=False, timeout=90, verify=False) as client:
                yield process, client
        finally:
            process.kill()
