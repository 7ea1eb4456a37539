"""Answers as JSON Lines. A dictionary for each would take longer than classifying a short text."""

import functools
import itertools
import json
from collections.abc import Callable, Hashable, Iterable
from typing import IO, Any, NamedTuple

import numpy as np
import orjson
from numba import types

from fenlei.cli.output import json_line
from fenlei.compute.arrays import Array, Longs
from fenlei.compute.jit import kernel, routine
from fenlei.decision.predictions import Predictions
from fenlei.sources.records import Records

_QUOTE, _BACKSLASH, _COMMA, _BLANK = b'"\\, '
_FEW_LABELS = 100
# For pieces of some twenty bytes, these are several times as fast as a loop.
_memcpy = types.ExternalFunction("memcpy", types.uintp(types.uintp, types.uintp, types.intp))
_memchr = types.ExternalFunction("memchr", types.uintp(types.uintp, types.intc, types.intp))
_OPENING = np.frombuffer(b'{"id": ', np.uint8)


class Fragments(NamedTuple):
    """Pieces of JSON end to end, and which of them each row or cell takes."""

    text: Array
    ends: Longs
    picks: Longs

    @staticmethod
    def of(pieces: Iterable[str], picks: Array) -> Fragments:
        encoded = [piece.encode() for piece in pieces]
        ends = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
        return Fragments(np.frombuffer(b"".join(encoded), np.uint8), ends, picks.astype(np.int64, copy=False).ravel())

    @staticmethod
    def by_value(values: list[Any], piece: Callable[[Any], str]) -> Fragments:
        numbers: dict[Hashable, int] = dict(zip(set(values), itertools.count()))
        return Fragments.of(map(piece, numbers), np.fromiter(map(numbers.__getitem__, values), np.int64, len(values)))

    def size(self) -> int:
        return int(np.diff(self.ends)[self.picks].sum())


class JsonLines:
    def __init__(self, stream: IO[bytes], top: int | None, *, several_labels: bool) -> None:
        self._stream, self._top, self._several_labels = stream, top, several_labels

    def render(self, batch: list[Records], answers: Predictions) -> Array:
        order, ranked = _ranked(answers.probabilities, self._top)
        numbers = orjson.dumps(ranked.ravel(), option=orjson.OPT_SERIALIZE_NUMPY)
        ids = _json_strings([id for records in batch for id in records.shown_ids()])
        if self._several_labels:
            labels = [(best, *accepted) for best, accepted in zip(answers.best, answers.accepted, strict=True)]
            heads = Fragments.by_value(labels, lambda key: _head(*key))
        else:
            heads = Fragments.by_value(answers.best, lambda label: _head(label, *filter(None, [label])))
        keys = Fragments.of(map(_key, answers.label_names), order)
        tails = Fragments.by_value(answers.reasons, lambda reason: f'}}, "reason": {json_line(reason)}}}\n')
        size = len(ids) + len(numbers) + len(answers) * len(_OPENING) + order.size
        lines = np.empty(size + heads.size() + keys.size() + tails.size(), np.uint8)
        ids_array, numbers_array = np.frombuffer(ids, np.uint8), np.frombuffer(numbers, np.uint8)
        return lines[: _splice(ids_array, heads, keys, numbers_array, tails, _OPENING, lines)]

    def write(self, rendered: Array) -> None:
        self._stream.write(rendered.data)
        self._stream.flush()

    def finish(self) -> None:
        pass


@functools.lru_cache(maxsize=1 << 16)
def _head(label: str | None, *labels: str) -> str:
    return f', "label": {json_line(label)}, "labels": {json_line(labels)}, "probabilities": {{'


@functools.lru_cache(maxsize=1 << 16)
def _key(label: str) -> str:
    return f"{json_line(label)}: "


def _json_strings(strings: list[str]) -> bytes:
    try:
        encoded = orjson.dumps(strings)
        if encoded.isascii() or len(encoded.decode().splitlines()) == 1:
            return encoded
    except orjson.JSONEncodeError:
        pass
    return json.dumps(strings, separators=(",", ":")).encode()  # Escapes lone surrogates and U+2028.


def _ranked(probabilities: Array, top: int | None) -> tuple[Longs, Array]:
    """Each row's columns and its values, best first."""
    probabilities = np.ascontiguousarray(probabilities, np.float64)
    if probabilities.shape[1] <= _FEW_LABELS:
        order, ranked = _ranked_by_counting(probabilities)
        return order[:, :top], ranked[:, :top]
    order = (-probabilities).argsort(axis=1, kind="stable")[:, :top]
    return order, np.take_along_axis(probabilities, order, axis=1)


@kernel
def _ranked_by_counting(values: Array) -> tuple[Longs, Array]:
    """Comparing all pairs has no branch to mispredict."""
    order, ranked = np.zeros(values.shape, np.int64), np.zeros(values.shape)
    for row in range(len(values)):
        for column in range(values.shape[1]):
            own, rank = values[row, column], 0
            for other in range(values.shape[1]):
                rank += (values[row, other] > own) | (values[row, other] == own) & (other < column)
            order[row, rank], ranked[row, rank] = column, own
    return order, ranked


@routine
def _copy(source: Array, start: int, stop: int, lines: Array, at: int) -> int:
    _memcpy(lines.ctypes.data + np.uintp(at), source.ctypes.data + np.uintp(start), stop - start)
    return at + stop - start


@routine
def _put(fragments: Fragments, index: int, lines: Array, at: int) -> int:
    pick = fragments.picks[index]
    return _copy(fragments.text, fragments.ends[pick], fragments.ends[pick + 1], lines, at)


@routine
def _string_end(text: Array, start: int) -> int:
    end = start + 1
    while text[end] != _QUOTE:
        end += 2 if text[end] == _BACKSLASH else 1
    return end + 1


@routine
def _number_end(text: Array, start: int) -> int:
    comma = _memchr(text.ctypes.data + np.uintp(start), _COMMA, len(text) - start)
    return int(np.intp(comma - text.ctypes.data)) if comma else len(text) - 1


@kernel
def _splice(
    ids: Array, heads: Fragments, keys: Fragments, numbers: Array, tails: Fragments, opening: Array, lines: Array
) -> int:
    """Deal the items of two JSON lists, `ids` and `numbers`, out among the fragments. Returns the length written."""
    rows = len(heads.picks)
    width = len(keys.picks) // max(rows, 1)
    at, id_start, number_start = 0, 1, 1
    for row in range(rows):
        id_end = _string_end(ids, id_start)
        at = _copy(ids, id_start, id_end, lines, _copy(opening, 0, len(opening), lines, at))
        id_start = id_end + 1
        at = _put(heads, row, lines, at)
        for column in range(width):
            if column:
                lines[at], lines[at + 1] = _COMMA, _BLANK
                at += 2
            at = _put(keys, row * width + column, lines, at)
            number_end = _number_end(numbers, number_start)
            at = _copy(numbers, number_start, number_end, lines, at)
            number_start = number_end + 1
        at = _put(tails, row, lines, at)
    return at
