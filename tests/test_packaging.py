"""The installed package, outside the checkout and with only the dependencies that it declares."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[1]


def run(*command, **options):
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "NUMBA"))}
    environment |= options.pop("env", {})
    done = subprocess.run(list(map(str, command)), capture_output=True, encoding="utf-8", env=environment, **options)
    assert done.returncode == 0, done.stderr
    return done


@pytest.fixture(scope="module")
def venv(tmp_path_factory):
    folder = tmp_path_factory.mktemp("venv")
    run(sys.executable, "-m", "venv", folder)
    return folder


def install(venv, requirement):
    programs = venv / ("Scripts" if os.name == "nt" else "bin")
    run(programs / "pip", "uninstall", "--yes", "fenlei")
    run(programs / "pip", "install", "--no-compile", requirement)
    return programs / "fenlei"


@pytest.mark.skipif(not (CHECKOUT / ".git").exists() and not os.environ.get("CI"), reason="needs a git checkout")
def test_an_install_from_git_runs_the_demo_and_says_when_it_compiles(venv, tmp_path):
    fenlei = install(venv, f"git+{CHECKOUT.as_uri()}")
    first, second = (run(fenlei, "demo", cwd=tmp_path, env={"NUMBA_CACHE_DIR": str(tmp_path)}) for _ in range(2))
    assert "游戏 games" in first.stdout
    assert first.stdout == second.stdout
    assert ("Compiling" in first.stderr, second.stderr) == (True, "")


def test_a_wheel_runs_the_demo_with_nowhere_to_keep_compiled_code(venv, tmp_path):
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", tmp_path, CHECKOUT)
    [wheel] = tmp_path.glob("*.whl")
    fenlei = install(venv, wheel)
    # A file in a folder's place stops even root from writing there.
    [package] = venv.glob("**/site-packages/fenlei")
    for module in list(package.rglob("__init__.py")):
        shutil.rmtree(module.with_name("__pycache__"), ignore_errors=True)
        module.with_name("__pycache__").touch()
    nowhere = dict.fromkeys(("HOME", "XDG_CACHE_HOME"), str(wheel))
    assert "游戏 games" in run(fenlei, "demo", cwd=tmp_path, env=nowhere).stdout
    for blocker in package.rglob("__pycache__"):
        blocker.unlink()
