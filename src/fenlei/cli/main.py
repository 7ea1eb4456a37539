"""The list of commands, and how a run starts and ends."""

import contextlib
import gc
import io
import logging
import os
import sys
from typing import Annotated

import typer

import fenlei
from fenlei.cli import (
    audit,
    classify,
    demo,
    editing,
    evaluate,
    explain,
    export,
    find,
    importing,
    inspecting,
    serve,
    tune,
)
from fenlei.cli.filter import TRY_AGAIN, Verdict, filter_
from fenlei.cli.output import note, printable
from fenlei.errors import FenleiError

USER_ERROR = 2

app = typer.Typer(rich_markup_mode=None, pretty_exceptions_enable=False, add_completion=False, no_args_is_help=True)
for command in (
    importing.train,
    importing.add,
    editing.remove,
    editing.relabel,
    classify.classify,
    explain.explain,
    evaluate.evaluate,
    evaluate.compare,
    audit.audit,
    inspecting.info,
    inspecting.list_,
    find.find,
    editing.configure,
    tune.tune,
    editing.rebuild,
    export.export,
    serve.serve,
    filter_,
    demo.demo,
):
    app.command(command.__name__.rstrip("_"))(command)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"fenlei {fenlei.__version__}")
        raise typer.Exit


@app.callback()
def _fenlei(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    """Sort texts into categories, in any language, with a training set that can change at any time."""


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(printable(record.getMessage()))


def run(arguments: list[str]) -> int:
    """Run one command line; return its exit status."""
    if next((word for word in arguments if not word.startswith("-")), None) != "filter":
        return _run(arguments)
    # To a mailer 1 and 2 are verdicts, so no failure of any kind may end with them.
    try:
        return TRY_AGAIN if _run(arguments) else 0
    except Verdict as verdict:
        return verdict.status
    except BaseException as error:
        with contextlib.suppress(OSError):
            note(f"fenlei: the filter failed with {type(error).__name__}. The mailer should try again.")
        return TRY_AGAIN


def _run(arguments: list[str]) -> int:
    log, notes = logging.getLogger("fenlei"), _Notes()
    log.setLevel(logging.INFO)
    log.addHandler(notes)
    try:
        app(arguments, prog_name="fenlei")
    except SystemExit as ending:
        return int(ending.code or 0)
    except FenleiError as error:
        note(f"fenlei: {printable(str(error))}")
        return USER_ERROR
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        note(f"fenlei: {printable(place)}{error.strerror or error}.")
        return USER_ERROR
    finally:
        log.removeHandler(notes)
    return 0


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    # Work is spread over threads above BLAS, whose own idle ones would spin on the cores that the kernels need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Loading Numba makes many objects and no garbage; collecting would take a fifth of a short run.
    gc.set_threshold(100_000)
    status = run(sys.argv[1:])
    if status == TRY_AGAIN:
        os._exit(status)  # Failing once more to flush the output would change the status.
    gc.freeze()
    sys.exit(status)
