"""The routes put together, and errors as responses."""

from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from pydantic import ValidationError
from starlette.exceptions import HTTPException
from starlette.responses import PlainTextResponse

import fenlei
from fenlei.classifier import Classifier
from fenlei.errors import ConflictError, FenleiError, NotFoundError, StoreError
from fenlei.server.answering import Render
from fenlei.server.classifying import add_classifying
from fenlei.server.documents import add_browsing, add_editing
from fenlei.server.guard import TOO_LARGE, Access, Guard
from fenlei.server.jobs import add_jobs
from fenlei.server.limits import LARGEST_BODY
from fenlei.server.messages import Error, Json
from fenlei.server.metrics import Metrics
from fenlei.server.page import page

_STATUSES: dict[type, int] = {NotFoundError: 404, ConflictError: 409, StoreError: 503}
_ERROR = {"description": "A refusal.", "content": {"application/json": {"schema": Error.model_json_schema()}}}
_PLAINER = {404: "There is no such route. /openapi.json lists them.", 413: TOO_LARGE}


def create_app(model: Classifier, access: Access, render: Render) -> Guard:
    assert model.path is not None
    app = FastAPI(
        title="fenlei",
        version=fenlei.__version__,
        docs_url=None,  # Those pages load their scripts from other sites.
        redoc_url=None,
        redirect_slashes=False,
        strict_content_type=False,  # The guard keeps other sites out.
        max_body_size=LARGEST_BODY,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},  # It would quote texts.
        default_response_class=Json,
        responses={"4XX": _ERROR, "5XX": _ERROR},
        generate_unique_id_function=lambda route: route.name,
        exception_handlers={
            **dict.fromkeys([FenleiError, HTTPException, Exception], _failure),
            **dict.fromkeys([RequestValidationError, ValidationError], _invalid),
        },
    )
    metrics = Metrics(model)
    add_classifying(app.router, model, render, metrics)
    add_browsing(app.router, model, read_only=access.read_only)
    add_editing(app.router, model, read_only=access.read_only)
    add_jobs(app.router, model.path)

    @app.get("/healthz")
    async def health() -> dict[str, str]:
        return {"status": "ok"}

    @app.get("/metrics", response_class=PlainTextResponse)
    def prometheus_metrics() -> Response:
        return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_LATEST)

    @app.get("/", include_in_schema=False)
    async def review_page() -> Response:
        return page()

    if access.token:
        spec = app.openapi()
        spec["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        spec["security"], spec["paths"]["/healthz"]["get"]["security"] = [{"token": []}], []
    return Guard(app, access, metrics)


async def _failure(_: Request, error: Exception) -> Response:
    if isinstance(error, FenleiError):
        return Json({"error": str(error)}, _STATUSES.get(type(error), 422))
    if isinstance(error, HTTPException):
        return Json({"error": _PLAINER.get(error.status_code, error.detail)}, error.status_code, error.headers)
    return Json({"error": "The server met a fault of its own. Its log says where."}, 500)


async def _invalid(_: Request, error: Any) -> Response:
    first = error.errors()[0]
    if isinstance(first.get("input"), bytes):
        return Json({"error": "The body must be JSON. Send it with Content-Type: application/json."}, 422)
    place = ".".join(map(str, first["loc"]))[:200] or "body"
    return Json({"error": f"{place}: {first['msg']}. /openapi.json describes the request."}, 422)
