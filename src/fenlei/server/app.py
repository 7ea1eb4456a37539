"""The routes put together."""

from fastapi import FastAPI, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.responses import PlainTextResponse

import fenlei
from fenlei.classifier import Classifier
from fenlei.server.answering import Render
from fenlei.server.classifying import add_classifying
from fenlei.server.documents import add_browsing, add_editing
from fenlei.server.failures import EXPECTED, response_to
from fenlei.server.guard import Access, Guard
from fenlei.server.jobs import add_jobs
from fenlei.server.limits import LARGEST_BODY
from fenlei.server.messages import Error, Json
from fenlei.server.metrics import Metrics
from fenlei.server.page import page

_ERROR = {"description": "A refusal.", "content": {"application/json": {"schema": Error.model_json_schema()}}}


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
        exception_handlers=dict.fromkeys([*EXPECTED, Exception], response_to),
    )
    metrics = Metrics(model)
    shortcut = add_classifying(app.router, model, render, metrics)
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
    return Guard(app, shortcut, access, metrics)
