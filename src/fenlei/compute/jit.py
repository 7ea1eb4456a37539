"""The decorators that compile fenlei's hot loops."""

import functools
import inspect
import logging
import sys
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

import numba
from numba.core import event

# Reordering sums lets loops vectorise; infinities and NaN keep their meaning.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "fastmath": {"contract", "reassoc", "arcp", "nsz"}}


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that Python calls. It releases the GIL and is cached on disk."""
    return _cached(function, nogil=True)


def kernel_with_gil[Function: Callable[..., Any]](function: Function) -> Function:
    """A kernel that keeps the GIL, because it calls CPython."""
    return _cached(function, nogil=False)


def _cached[Function: Callable[..., Any]](function: Function, *, nogil: bool) -> Function:
    # Numba names a cache entry after the function, and notices edits to its own file only.
    function.__qualname__ += f"_{_source_stamp(function.__module__):08x}"
    compiled = numba.njit(function, nogil=nogil, no_cfunc_wrapper=True, **_OPTIONS)
    try:
        compiled.enable_caching()
    except RuntimeError:
        logging.getLogger("fenlei").debug("No writable cache folder for %s.", function.__name__)
    return cast(Function, compiled)


def routine[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that only kernels call. It cannot allocate, so it counts no references."""
    compiled = numba.njit(
        function, _nrt=False, forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True, **_OPTIONS
    )
    return cast(Function, compiled)


def for_types_of[Function: Callable[..., Any]](compiled: Function, *arguments: object) -> Function:
    """A kernel for arguments of these very types. Not looking at their types again saves microseconds a call."""
    return cast(Function, cast(Any, compiled).compile(tuple(map(numba.typeof, arguments))))


@functools.cache
def _source_stamp(module_name: str) -> int:
    """A checksum of a module's source and that of the fenlei modules that it imports from."""
    module = sys.modules[module_name]
    stamp = zlib.crc32(Path(inspect.getfile(module)).read_bytes(), bool(numba.config.BOUNDSCHECK))
    origins = {
        value.__name__ if inspect.ismodule(value) else str(getattr(value, "__module__", ""))
        for value in vars(module).values()
    }
    for origin in sorted(origins - {module_name}):
        if origin.startswith("fenlei."):
            stamp = zlib.crc32(_source_stamp(origin).to_bytes(4), stamp)
    return stamp


class _CompileNotice(event.Listener):
    """Says once why the program pauses."""

    said = False

    def on_start(self, compiling: event.Event) -> None:
        if not self.said and compiling.data["dispatcher"].py_func.__module__.startswith("fenlei."):
            self.said = True
            logging.getLogger("fenlei").info("Compiling for this machine; later runs start at once.")

    def on_end(self, compiling: event.Event) -> None:
        pass


event.register("numba:compile", _CompileNotice())
