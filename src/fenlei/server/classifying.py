"""The routes that ask the model."""

import json
from typing import Any

import orjson
from fastapi import APIRouter, Request, Response
from starlette.routing import Route

from fenlei.classifier import Classifier
from fenlei.errors import InputError
from fenlei.server.answering import Answering, Render
from fenlei.server.limits import EXCERPT, LONGEST_EXPLAINED
from fenlei.server.messages import Answers, Explained, Json, Texts, ToExplain
from fenlei.server.metrics import Metrics

_SHADED = 20_000
_TEXTS = {"required": True, "content": {"application/json": {"schema": Texts.model_json_schema()}}}


def add_classifying(router: APIRouter, model: Classifier, render: Render, metrics: Metrics) -> Route:
    """Returns the route that classifies."""
    answering = Answering(model, render)

    @router.post("/v1/classify", response_model=Answers, openapi_extra={"requestBody": _TEXTS})
    async def classify(request: Request) -> Response:
        """One answer for each text, in order."""
        asked = Texts.model_validate(_parsed(await request.body()))
        rows = await answering.rows(asked.texts, asked.top)
        metrics.texts.inc(len(asked.texts))
        return Response(b'{"predictions": [%b]}' % rows, media_type="application/json")

    route = router.routes[-1]
    assert isinstance(route, Route)

    @router.post("/v1/explain", response_model=Explained)
    def explain(asked: ToExplain) -> Response:
        """The answer, the passages that decided it, and the nearest training documents."""
        if len(asked.text) > LONGEST_EXPLAINED:
            raise InputError(f"The text is over the limit of {LONGEST_EXPLAINED:,} characters to explain. Shorten it.")
        found = model.explain(asked.text, label=asked.label, neighbours=asked.neighbours)
        answer = found.to_dict()
        del answer["passages"][asked.passages :]
        for neighbour in answer["neighbours"]:
            neighbour["text"] = neighbour["text"][:EXCERPT]
        return Json({**answer, "shaded": found.shaded(_SHADED)})

    return route


def _parsed(body: bytes) -> Any:
    try:
        return orjson.loads(body)
    except orjson.JSONDecodeError:
        try:
            return json.loads(body)  # Slower, but it takes a lone surrogate and a byte order mark.
        except ValueError, RecursionError:
            raise InputError('The body is not JSON in UTF-8. Send {"texts": ["…"]}.') from None
