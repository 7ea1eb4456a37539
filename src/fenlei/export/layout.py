"""The bytes of an export: a line that names the format, a line of JSON, the arrays, and the SHA-256 of all that."""

import hashlib
import json
import re
import zlib
from collections.abc import Mapping
from typing import IO, Any

import numpy as np

from fenlei.compute.arrays import Array
from fenlei.errors import StoreError

VERSION = 1
SIGNATURE = b"fenlei export "
_FIRST_LINE = re.compile(SIGNATURE + rb"(\d{1,9})\n")
_HASH_SIZE = 32
_TYPES = ("|u1", "|i1", "<u4", "<u8", "<f4")
_COMPRESSION = 4


def encoded(facts: Mapping[str, Any], arrays: Mapping[str, Array]) -> bytes:
    blocks = [zlib.compress(_planes(array), _COMPRESSION) for array in arrays.values()]
    listed = [
        {"name": name, "type": array.dtype.str, "length": len(array), "bytes": len(block)}
        for (name, array), block in zip(arrays.items(), blocks, strict=True)
    ]
    header = json.dumps({**facts, "arrays": listed}, allow_nan=False).encode()
    content = b"".join([SIGNATURE, b"%d\n" % VERSION, header, b"\n", *blocks])
    return content + hashlib.sha256(content).digest()


def decoded(file: IO[bytes], name: str) -> tuple[dict[str, Any], dict[str, Array]]:
    """The facts and the arrays. Raises `ValueError` or the like unless the file is as it was written."""
    first_line = _FIRST_LINE.fullmatch(file.readline(64))
    if first_line is None:
        raise StoreError(f"{name} is not a model: neither a folder nor a whole export. Check the path.")
    header, rest = file.readline(), memoryview(file.read())
    checksum = hashlib.sha256(first_line[0] + header)
    checksum.update(rest[:-_HASH_SIZE])
    if checksum.digest() != rest[-_HASH_SIZE:]:
        raise ValueError("its checksum does not match, so it was cut short or altered")
    if int(first_line[1]) > VERSION:
        raise StoreError(f"{name} has format {int(first_line[1])}, and this fenlei reads up to {VERSION}. Upgrade it.")
    facts, arrays = json.loads(header), {}
    for listed in facts.pop("arrays"):
        block, rest = rest[: listed["bytes"]], rest[listed["bytes"] :]
        if listed["type"] not in _TYPES:
            raise ValueError("an array has an unknown type")
        dtype = np.dtype(listed["type"])
        planes = zlib.decompressobj().decompress(block, listed["length"] * dtype.itemsize + 1)
        arrays[listed["name"]] = _from_planes(planes, dtype, listed["length"])
    return facts, arrays


def _planes(array: Array) -> bytes:
    """Every number's first byte, then every second byte, and so on: like bytes compress far better side by side."""
    return np.ascontiguousarray(array).view(np.uint8).reshape(-1, array.itemsize).T.tobytes()


def _from_planes(planes: bytes, dtype: np.dtype[Any], length: int) -> Array:
    return np.stack(list(np.frombuffer(planes, np.uint8).reshape(dtype.itemsize, length)), axis=1).view(dtype)[:, 0]
