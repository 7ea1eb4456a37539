"""Classifying for many requests at once."""

import asyncio
from collections.abc import Callable
from typing import NamedTuple

import orjson

from fenlei.classifier import Classifier
from fenlei.decision.predictions import Predictions
from fenlei.sources.records import Records

# Answers as JSON Lines, given `top` and whether a text can have several labels.
Render = Callable[[list[Records], Predictions, int | None, bool], bytes]

# Up to here a request takes a few milliseconds at most, and handing it to a thread would cost more than it saves.
_MOST_CHARACTERS, _MOST_TEXTS = 100_000, 500
_WORTH_RENDERING = 16  # For fewer texts, setting `Render` up takes longer than a dictionary for each.


class _Waiting(NamedTuple):
    texts: list[str]
    rows: asyncio.Future[bytes]


class Answering:
    """Requests that arrive in one turn of the event loop share one call of the model. None waits for company."""

    def __init__(self, model: Classifier, render: Render) -> None:
        self._model, self._render = model, render
        self._is_slow = bool(model.settings.concepts)
        self._waiting: dict[int | None, list[_Waiting]] = {}

    async def rows(self, texts: list[str], top: int | None) -> bytes:
        """The answers as JSON objects with commas between."""
        if self._is_slow or len(texts) > _MOST_TEXTS or sum(map(len, texts)) > _MOST_CHARACTERS:
            # Not among the routes' threads, all of which may hold changes that wait for a refit.
            return (await asyncio.to_thread(self._answer, [texts], top, None))[0]
        loop = asyncio.get_running_loop()
        if top not in self._waiting:
            self._waiting[top] = []
            loop.call_soon(self._answer_waiting, top)
        self._waiting[top].append(request := _Waiting(texts, loop.create_future()))
        return await request.rows

    def _answer_waiting(self, top: int | None) -> None:
        waiting = [request for request in self._waiting.pop(top) if not request.rows.cancelled()]
        try:
            answers = self._answer([request.texts for request in waiting], top, 1)
        except Exception as error:
            for request in waiting:
                request.rows.set_exception(error)
        else:
            for request, rows in zip(waiting, answers, strict=True):
                request.rows.set_result(rows)

    def _answer(self, requests: list[list[str]], top: int | None, threads: int | None) -> list[bytes]:
        predictions = self._model.classify_many([text for texts in requests for text in texts], threads=threads)
        if len(predictions) < _WORTH_RENDERING:
            ids = (str(number) for texts in requests for number in range(1, len(texts) + 1))
            lines = [orjson.dumps({"id": id, **one.to_dict(top)}) for id, one in zip(ids, predictions, strict=True)]
        else:
            runs = [Records("", texts, "line", range(1, len(texts) + 1)) for texts in requests]
            lines = self._render(runs, predictions, top, self._model.several_labels).split(b"\n")
        done, answers = 0, []
        for texts in requests:
            answers.append(b",".join(lines[done : (done := done + len(texts))]))
        return answers
