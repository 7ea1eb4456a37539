"""The limit of any scoring loop: one pass that only decodes UTF-8 and hashes the code points."""

from collections.abc import Callable

import numba
import numpy as np


def bare_pass(texts: list[str]) -> Callable[[], object]:
    encoded = [text.encode() for text in texts]
    content, stops = np.frombuffer(b"".join(encoded), np.uint8), np.cumsum(list(map(len, encoded)), dtype=np.uint64)
    return lambda: _hashes(content, stops)


@numba.njit
def _hashes(content, stops):
    hashes, at, one = np.empty(len(stops), np.uint64), np.uint64(0), np.uint64(1)
    for text, stop in enumerate(stops):
        run = np.uint64(0)
        while at < stop:
            code = np.int64(content[at])
            at += one
            if code >= 0x80:
                more = 1 if code < 0xE0 else 2 if code < 0xF0 else 3
                code &= 0x3F >> more
                for _ in range(more):
                    code = code << 6 | content[at] & 0x3F
                    at += one
            run = (run ^ np.uint64(code)) * np.uint64(0x100000001B3)
        hashes[text] = run
    return hashes
